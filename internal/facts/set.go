// Package facts describes the machine, with the names and values of Facter 4.
// A fact is resolved when it is first read, from /proc, /sys or a system call
// where they can answer. A cloud's metadata service is asked only if a setting says so.
//
//	set.go        Set, and the precedence of the sources of facts
//	sources.go    Options, and the folders that facter.conf and modules add
//	external.go   facts.d and FACTER_ variables
//	custom.go     the facts of modules' Ruby files
//	cache.go      keeping facts between runs, as the ttls of facter.conf say
//	reach.go      the names that Ruby files cannot define, which spares loading them
//	spelling.go   finding a fact by the name that it has in a template
//	core.go       the groups of core facts, and their legacy names
//	cloud.go      the cloud that the firmware names, and its metadata
//	legacy.go     what to use in place of each legacy fact
//	machine.go    what core facts read, which tests replace
//	os.go, network.go, hardware.go, storage.go, virtual.go, software.go, darwin.go
//	machine_*.go  what Linux and macOS each ask their kernel
//	              the core facts
package facts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// FacterVersion is the version of Facter whose facts we match.
const FacterVersion = "4.3.0"

// source is one origin of facts.
type source interface {
	// fact returns nil for a fact that the source lacks.
	fact(name string) value.Value
	// now is fact as the machine is at this moment.
	now(name string) value.Value
	all() *value.Hash
}

// Set holds the facts of one node. It is safe for concurrent use.
type Set struct {
	sources []source // the first to have a fact wins
	all     func() *value.Hash
	// custom is the source that can fail. It is nil for facts that were given.
	custom *custom
	// unknown is set once a fact has been read that Unknown refuses.
	unknown atomic.Pointer[error]
}

func newSet(sources ...source) *Set {
	s := &Set{sources: sources}
	s.all = sync.OnceValue(s.resolveAll)
	return s
}

// FromHash returns the Set that holds just the given facts. As in Puppet, a null among them is an empty string.
func FromHash(facts *value.Hash) *Set { return Verbatim(withoutNulls(facts)) }

func withoutNulls(facts *value.Hash) *value.Hash {
	if !hasNull(facts) {
		return facts
	}
	return plain(facts).(*value.Hash)
}

func hasNull(v value.Value) bool {
	switch v := v.(type) {
	case value.Array:
		return slices.ContainsFunc(v, hasNull)
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return hasNull(p.Value) })
	}
	return v == value.Undef
}

// Verbatim is FromHash with each null left undef, as rspec-puppet leaves it.
func Verbatim(facts *value.Hash) *Set {
	return &Set{sources: []source{fixed{facts}}, all: sync.OnceValue(facts.Clone)}
}

// Gather returns the facts of this machine. It reads external facts at once,
// since they may replace any other, and the rest as they are asked for.
func Gather(ctx context.Context, opts Options) (*Set, error) {
	return gather(ctx, opts, thisMachine(ctx))
}

func gather(ctx context.Context, opts Options, m *machine) (*Set, error) {
	places, err := findPlaces(opts, m)
	if err != nil {
		return nil, err
	}
	m.ruby = opts.Settings.String(setting.Ruby)
	external, err := readExternal(ctx, places, opts.warn)
	if err != nil {
		return nil, err
	}
	given := value.NewHash(0).
		SetField("puppetversion", value.String(opts.Settings.Release().Version)).
		SetField("bunraku_version", value.String(settings.Version())).
		Merge(external).Merge(fromEnvironment(m.environ))
	if path := opts.Settings.String(setting.ExtraFacts); path != "" {
		if given, err = withExtra(ctx, given, path, opts.warn); err != nil {
			return nil, err
		}
	}
	if !opts.NoClientFacts {
		given.SetField("clientcert", value.String(opts.Settings.String(setting.Certname))).
			SetField("clientversion", value.String(opts.Settings.Release().Version)).
			SetField("clientnoop", value.Bool(opts.Settings.Bool(setting.Noop)))
		if implementation := opts.Settings.Implementation(); implementation != "" {
			given.SetField("implementation", value.String(implementation))
		}
	}
	everything := newCore(m, places.cache)
	visible := everything.without(places.blocked, !opts.Settings.Bool(setting.IncludeLegacyFacts))
	m.metadata = metadataConfig{
		ctx: ctx, chosen: opts.Settings.IsSet(setting.CloudMetadata), on: opts.Settings.Bool(setting.CloudMetadata),
		url: opts.Settings.String(setting.CloudMetadataURL), blocked: visible.blocked,
	}
	modules := newCustom(opts, places, fixed{given}, everything)
	set := newSet(fixed{given}, modules, visible)
	set.custom = modules
	return set, nil
}

// With returns a Set in which the given facts replace those of s.
func (s *Set) With(facts *value.Hash) *Set {
	set := newSet(append([]source{fixed{withoutNulls(facts)}}, s.sources...)...)
	set.custom = s.custom
	return set
}

// Fact returns a top-level fact, or Undef and false. It resolves no other, so
// prefer it to All.
func (s *Set) Fact(name string) (value.Value, bool) {
	for _, source := range s.sources {
		if v := source.fact(name); v != nil {
			return v, true
		}
	}
	if err := s.Unknown(name); err != nil {
		s.unknown.CompareAndSwap(nil, &err)
	}
	return value.Undef, false
}

// Unknown returns an error for a fact that the Set lacks, but that the node may well have.
func (s *Set) Unknown(name string) error {
	if !isMetadataFact(name) {
		return nil
	}
	reasons, _ := s.Fact(unknownFacts)
	reason := dig(reasons, name)
	if reason == nil {
		return nil
	}
	return fmt.Errorf("The fact '%s' is not known: %s", name, reason)
}

// Now is Fact for the machine as it is at this moment. What Fact gives stays as it was.
func (s *Set) Now(name string) (value.Value, bool) {
	for _, source := range s.sources {
		v := source.now(name)
		if v != nil {
			return v, true
		}
	}
	return value.Undef, false
}

// Err returns why a fact that has been read could not be resolved. That fact
// read as undefined, so whatever was made from the Set must not be used.
func (s *Set) Err() error {
	if err := s.unknown.Load(); err != nil {
		return *err
	}
	if s.custom == nil {
		return nil
	}
	return s.custom.err()
}

// Settle resolves every fact, so that none depends on what happens to the
// machine afterwards. A fact that fails counts for Err only once it is read.
func (s *Set) Settle() {
	if s.custom != nil {
		s.custom.settle()
	}
	for _, source := range s.sources {
		if source != s.custom {
			source.all()
		}
	}
}

// Query returns what a dotted name such as os.release.major leads to, or Undef.
// A part that holds a dot may be in quotes.
func (s *Set) Query(query string) value.Value {
	if v, ok := s.Fact(query); ok {
		return v
	}
	quoted := false
	parts := strings.FieldsFunc(query, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == '"' || r == '.' && !quoted
	})
	var v value.Value = value.Undef
	for i, part := range parts {
		items, _ := v.(value.Array)
		hash, _ := v.(*value.Hash)
		if index, err := strconv.ParseUint(part, 10, 31); err == nil && int(index) < len(items) {
			v = items[index]
		} else if v, _ = hash.Field(part); i == 0 {
			v, _ = s.Fact(part)
		}
	}
	return v
}

// All resolves every fact. The caller must not change the result.
func (s *Set) All() *value.Hash { return s.all() }

func (s *Set) resolveAll() *value.Hash {
	byName := map[string]value.Value{}
	for _, source := range slices.Backward(s.sources) {
		for name, v := range source.all().All() {
			byName[name.String()] = v
		}
	}
	out := value.NewHash(len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		out.SetField(name, byName[name])
	}
	return out
}

// fixed is facts that are known already.
type fixed struct{ facts *value.Hash }

func (f fixed) all() *value.Hash { return f.facts }

func (f fixed) now(name string) value.Value { return f.fact(name) }

func (f fixed) fact(name string) value.Value {
	if v, ok := f.facts.Field(name); ok {
		return v
	}
	return nil
}
