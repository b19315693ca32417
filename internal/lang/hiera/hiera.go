// Package hiera finds the value of a key in three layers of data: global,
// environment and module. Each layer's hiera.yaml lists levels, and each level
// has a backend and the locations that it reads.
//
//	hiera.go        Engine, Query, and the state of one compile
//	search.go       the walk through layers, levels and locations
//	options.go      lookup_options
//	narrow.go       reading one entry of a large hash
//	key.go          dotted keys; split.go offers their syntax to get()
//	interpolate.go  %{...}
//	merge.go        merge strategies; deep.go has the deep one
//	merge_again.go  not merging the same large values twice
//	merge_many.go   the same merges over many levels in one pass
//	layer.go        finding each layer's configuration
//	config.go       hiera.yaml version 5; config_legacy.go has 3 and 4
//	location.go     paths, mapped paths and URIs; glob.go has globs
//	backend.go      asking one location, natively or through a function
//	files.go        data files, parsed once; eyaml.go decrypts their values, with eyaml/
//	stat.go         looking only once at the files among the code
//	context.go      Puppet::LookupContext, which a backend function is given
//	functions.go    lookup, the hiera functions, and the backends as functions
//	explain.go      the account that --explain prints
//	record.go       what one compile looked up, and the levels that lost
//	survey.go       every data file that a hiera.yaml can reach; places.go has their folders
package hiera

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/limit"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Engine looks keys up for one environment. Compiles may share it concurrently,
// and then parse each file once.
type Engine struct {
	settings *settings.Settings
	env      *settings.Environment
	stats    *stats
	data     fileCache[*dataFile]
	configs  fileCache[*config]
	// providers holds the data_provider of each metadata.json, which is nearly always undef.
	providers fileCache[value.Value]
}

// New returns an Engine. It reads nothing until the first lookup.
func New(s *settings.Settings, env *settings.Environment) *Engine {
	return &Engine{settings: s, env: env, stats: newStats(env)}
}

// Found is a value and where it was written.
type Found struct {
	// Value is nil for a key that was not found.
	Value value.Value
	// Pos is the key's line in the file of highest priority. It has only a
	// file, or nothing, if a backend function gave the value.
	Pos diag.Pos
	// Merged lists the other places that were merged in.
	Merged []diag.Pos
}

func (f Found) exists() bool { return f.Value != nil }

// Parameter looks up a class parameter, whose key is "class::parameter". A
// value that is found may be undef.
func (e *Engine) Parameter(scope fn.Scope, key string) (Found, bool, error) {
	found, err := e.begin(scope).lookup(key, nil)
	return found, found.exists(), err
}

// Query is one call of lookup.
type Query struct {
	// Names are tried in order.
	Names []string
	// Type, if not nil, is what the value must be.
	Type *datatype.Type
	// Merge is a strategy's name or hash. Nil or undef leaves it to lookup_options.
	Merge value.Value
	// Overrides are tried before the data, and Defaults after it. Both also
	// stand for variables in interpolations.
	Overrides, Defaults *value.Hash
	// Default, if not nil, gives the value when no name has one.
	Default func() (value.Value, error)
	// Explain, if not nil, is told of every step.
	Explain *Explanation
}

// NotFoundError is the error of a Query that has no answer.
type NotFoundError struct{ Names []string }

func (e *NotFoundError) Error() string {
	if len(e.Names) == 1 {
		return "Function lookup() did not find a value for the name '" + e.Names[0] + "'"
	}
	return "Function lookup() did not find a value for any of the names ['" + strings.Join(e.Names, "', '") + "']"
}

// Lookup answers a query.
func (e *Engine) Lookup(scope fn.Scope, q Query) (value.Value, error) {
	s := e.begin(scope)
	v, err := s.answer(q)
	if q.Explain != nil {
		q.Explain.root.hide(s.secrets)
	}
	return v, err
}

// session is what one compile keeps between lookups.
type session struct {
	*Engine
	rules
	layers    map[layerID]*layer // nil for a layer that does not exist
	options   map[optionsID]*keyOptions
	decrypted map[secretID]string
	// secrets holds each string that had something decrypted in it, which no explanation shows.
	secrets       map[string]bool
	functionFiles fileCache[value.Value]
	copier        value.Copier
	// merges holds the last merge of large values, by the first of them.
	merges map[value.Address]lastMerge
	// pending holds the keys being resolved, to find recursion.
	pending []string
	// nested counts the lookups that the outermost one has led to.
	nested int
	// outer is the search whose backend function is running, if any.
	outer *search
	// record is nil unless Engine.Record was called.
	record *Record
}

// rules are the settings that lookups obey, read once for a compile.
type rules struct {
	strict                           string
	strictVariables, bindsGlobally   bool
	warnsOfVariables, warnsOfOldWays bool
}

func rulesOf(s *settings.Settings) rules {
	strict, silenced := s.String(setting.Strict), s.List(setting.DisableWarnings)
	return rules{
		strict:           strict,
		strictVariables:  s.Bool(setting.StrictVariables),
		bindsGlobally:    s.String(setting.DataBindingTerminus) != "none",
		warnsOfVariables: strict != "off" && !slices.Contains(silenced, "undefined_variables"),
		warnsOfOldWays:   strict != "off" && !slices.Contains(silenced, "deprecations"),
	}
}

// search is the circumstances of a lookup. Nested lookups copy it.
type search struct {
	*session
	scope               fn.Scope
	overrides, defaults *value.Hash
	explain             *Explanation
	// legacyCall marks a call of hiera() or its kin, and firstLevels holds the
	// levels that it puts before a version 3 hierarchy.
	legacyCall  bool
	firstLevels []string
	globalOnly  bool
	// legacyScope adds Hiera 3's variables, such as calling_class.
	legacyScope bool
	// inLocation is set while a level's paths are interpolated, where an unknown variable is never an error.
	inLocation bool
	// local is the variable of a mapped path.
	local *value.Pair
	// reads, if not nil, collects the variables that a hierarchy depends on.
	reads *[]variableRead
	// caller is the place of the function call that asks, if one does.
	caller diag.Pos
}

func (e *Engine) begin(scope fn.Scope) *search {
	state := scope.State(e, func() any {
		return &session{Engine: e, rules: rulesOf(e.settings),
			layers: map[layerID]*layer{}, options: map[optionsID]*keyOptions{}, decrypted: map[secretID]string{}, secrets: map[string]bool{}}
	}).(*session)
	s := &search{session: state, scope: scope}
	if outer := state.outer; outer != nil {
		s.explain, s.legacyCall, s.firstLevels, s.globalOnly = outer.explain, outer.legacyCall, outer.firstLevels, outer.globalOnly
	}
	return s
}

func (s *search) answer(q Query) (value.Value, error) {
	s.overrides, s.defaults = q.Overrides, q.Defaults
	if q.Explain != nil {
		s.explain = q.Explain
	}
	how, err := parseStrategy(q.Merge)
	if err != nil {
		return nil, err
	}
	for _, name := range q.Names {
		if v, ok := q.Overrides.Field(name); ok {
			return q.checked("Value found for key '"+name+"' in override hash", Found{Value: v})
		}
		if found, err := s.lookup(name, how); err != nil {
			return nil, err
		} else if found.exists() {
			return q.checked("Found value", found)
		}
	}
	for _, name := range q.Names {
		if v, ok := q.Defaults.Field(name); ok {
			return q.checked("Value found for key '"+name+"' in default values hash", Found{Value: v})
		}
	}
	if q.Default == nil {
		return nil, &NotFoundError{q.Names}
	}
	v, err := q.Default()
	if err != nil {
		return nil, err
	}
	return q.checked("Default value", Found{Value: v})
}

func (q *Query) checked(subject string, found Found) (value.Value, error) {
	if q.Type == nil {
		return found.Value, nil
	}
	if err := assertType(subject, q.Type, found.Value); err != nil {
		return nil, withOrigin(err, found.Pos)
	}
	return found.Value, nil
}

func assertType(subject string, t *datatype.Type, v value.Value) error {
	return datatype.Assert(subject+" has wrong type,", t, v)
}

// withOrigin says which data an error is about, and leaves its position to be
// that of the code that asked.
func withOrigin(err error, origin diag.Pos) error {
	if origin.IsZero() {
		return err
	}
	return &diag.Error{Message: err.Error(), Cause: err, Hint: "The value is set at " + origin.LineOnly().String()}
}

// enter marks a key as being resolved until leave is called.
func (s *session) enter(name string) error {
	if slices.Contains(s.pending, name) {
		return fmt.Errorf("Recursive lookup detected in [%s]", strings.Join(s.pending, ", "))
	}
	if limit.Recursion.Passed(len(s.pending) + 1) {
		return fmt.Errorf("Lookups are nested too deeply, from '%s': %w", s.pending[0], limit.Recursion)
	}
	if s.nested++; len(s.pending) == 0 {
		s.nested = 0
	} else if limit.Expansion.Passed(s.nested) {
		return fmt.Errorf("The value of '%s' is made of too many lookups: %w", s.pending[0], limit.Expansion)
	}
	s.pending = append(s.pending, name)
	return nil
}

func (s *session) leave() { s.pending = s.pending[:len(s.pending)-1] }

func (s *search) deprecated(id, message string, pos diag.Pos) {
	if s.warnsOfOldWays {
		s.scope.WarnOnce("hiera:"+id, message, pos)
	}
}
