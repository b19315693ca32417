package eval

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

// Container is the class, define or node that a scope is the body of.
type Container interface {
	fn.Catalog
	// Module returns the module that defines the container, or "".
	Module() string
	// EnclosingClass returns the name of the nearest class among this container
	// and those that declared it, or "" for the top level.
	EnclosingClass() string
	// Mutated is told when the value of one of the scope's variables is changed in place.
	Mutated(name string, v value.Value)
	// Evaluate evaluates a declaration, default, override, collector or arrow.
	Evaluate(n syntax.Node) (value.Value, error)
	// Attribute returns the value of ref[name].
	Attribute(ref value.Ref, name value.Value, pos diag.Pos) (value.Value, error)
	// IsResourceType reports whether a name in lower case is a native, Ruby or defined type.
	IsResourceType(name string) (bool, error)
	// ResourceTypeNames lists such types, for suggestions.
	ResourceTypeNames(near string) []string
}

// Scope holds the variables of the top level, or of one class, define or node.
type Scope struct {
	ev    *Evaluator
	owner Container
	// inherited is the scope of a class's parent. global is the nearest node
	// or top scope among those that led here, which may be this one.
	inherited, global *Scope
	// vars is shared with the scope's snapshots.
	vars *variables
	locals
}

// locals is the part of a scope that comes and goes. As in Puppet it is seen by
// whatever runs meanwhile: a class included in a top-level lambda sees its variables.
type locals struct {
	frame *frame
	match value.Array
}

// frame holds the variables of one lambda, function or template.
type frame struct {
	parent *frame
	vars   []binding
	// callee and pending name what has the frame and the parameter whose default is being evaluated.
	callee  string
	pending int32
	// changed is set once Ruby code has changed one of the variables in place.
	changed bool
	aliases *alias
	inline  [2]binding
}

func newFrame(parent *frame) *frame {
	f := &frame{parent: parent}
	f.vars = f.inline[:0]
	return f
}

func (f *frame) index(name string) int { return indexOf(f.vars, name) }

// NewScope returns the scope of a define that was declared in s.
func (s *Scope) NewScope(owner Container) *Scope {
	made := &struct {
		Scope
		own variables
	}{Scope: Scope{ev: s.ev, owner: owner, global: s.global}}
	made.vars = &made.own
	return &made.Scope
}

// Reserve readies a new scope for its variables.
func (s *Scope) Reserve(parameters int) {
	const others = 8
	s.vars.reserve(parameters + others)
}

// NewClass returns the scope of a class that was declared in s or, if inherits
// is set, whose parent's scope s is.
func (s *Scope) NewClass(name string, owner Container, inherits bool) *Scope {
	class := s.NewScope(owner)
	if inherits {
		class.inherited = s
	}
	s.ev.classes[name] = class
	return class
}

// NewNode returns the scope of a node statement.
func (e *Evaluator) NewNode(owner Container) *Scope {
	node := e.top.NewScope(owner)
	node.global = node
	return node
}

// Bind sets a variable that the language provides, such as $title or $trusted.
func (s *Scope) Bind(name string, v value.Value) { s.vars.set(name, v) }

// Snapshot returns a scope that goes on seeing the variables of the lambdas
// that are running now.
func (s *Scope) Snapshot() *Scope {
	snapshot := *s
	return &snapshot
}

// isTop holds for a snapshot of the top scope too.
func (s *Scope) isTop() bool { return s.owner == s.ev.top.owner }

// outer returns the scope to look in next, or nil.
func (s *Scope) outer() *Scope {
	switch {
	case s.inherited != nil:
		return s.inherited
	case s.isTop():
		return nil
	case s.global.owner == s.owner:
		return s.ev.top
	}
	return s.global
}

// find returns a variable's value, which is nil for a parameter that has none yet.
func (s *Scope) find(name string) (value.Value, bool) {
	if name == "" {
		return nil, false
	}
	if isGroup(name) {
		return s.group(name), true
	}
	if strings.IndexByte(name, ':') >= 0 {
		return s.ev.qualified(strings.TrimPrefix(name, "::"))
	}
	for scope := s; scope != nil; scope = scope.outer() {
		if v, ok := scope.own(name); ok {
			return v, true
		}
	}
	return nil, false
}

func isGroup(name string) bool { return name[0] <= '9' && strings.Trim(name, "0123456789") == "" }

func (s *Scope) group(name string) value.Value {
	for scope := s; scope != nil; scope = scope.outer() {
		if scope.match != nil {
			if i, err := strconv.Atoi(name); err == nil && i < len(scope.match) {
				return scope.match[i]
			}
			break
		}
	}
	return value.Undef
}

func (s *Scope) own(name string) (value.Value, bool) {
	for f := s.frame; f != nil; f = f.parent {
		if i := f.index(name); i >= 0 {
			return f.vars[i].value, true
		}
	}
	return s.lasting(name)
}

// lasting returns a variable of the scope itself, as opposed to one of its lambdas.
func (s *Scope) lasting(name string) (value.Value, bool) {
	if v, ok := s.vars.get(name); ok || !s.isTop() {
		return v, ok
	}
	if name == "facts" {
		return s.ev.Facts.All(), true
	}
	return s.ev.Facts.Fact(name)
}

func (e *Evaluator) qualified(name string) (value.Value, bool) {
	cut := strings.LastIndex(name, "::")
	if cut < 0 {
		return e.top.lasting(name)
	}
	class, leaf := strings.ToLower(name[:cut]), name[cut+2:]
	if class == "settings" && leaf != "name" && leaf != "title" {
		return e.setting(leaf)
	}
	for scope := e.classes[class]; scope != nil; scope = scope.inherited {
		if v, ok := scope.vars.get(leaf); ok {
			return v, true
		}
		if v, ok := scope.own(leaf); ok {
			return v, true
		}
	}
	return nil, false
}

// classNamed returns the scope that qualifies a variable, or nil. No name is the top scope.
func (e *Evaluator) classNamed(name string) *Scope {
	if name == "" {
		return e.top
	}
	return e.classes[strings.ToLower(strings.TrimPrefix(name, "::"))]
}

func (e *Evaluator) setting(name string) (value.Value, bool) {
	if name != "all_local" {
		return e.Settings.Setting(name)
	}
	all := value.NewHash(0)
	for _, name := range e.Settings.Names() {
		v, _ := e.Settings.Setting(name)
		all.SetField(name, v)
	}
	return all, true
}

// Variable implements fn.Variables.
func (s *Scope) Variable(name string) (value.Value, bool) {
	if v, ok := s.find(name); ok && v != nil {
		return v, true
	}
	return value.Undef, false
}

// Lookup implements fn.Variables.
func (s *Scope) Lookup(name string, pos diag.Pos) (value.Value, error) {
	v, ok := s.find(name)
	switch {
	case ok && v != nil:
		return v, nil
	case ok:
		return nil, s.unevaluated(name, pos)
	case isAlwaysDefined(name):
		return value.Undef, nil
	case s.ev.StrictVariables || s.ev.Strict == Refuse:
		return nil, Suggest(Errorf(pos, "Unknown variable: '%s'.", name), name, s.variableNames(name))
	case slices.Contains(s.ev.Silenced, "undefined_variables"):
		return value.Undef, nil
	}
	return value.Undef, s.ev.Doubt(pos, "Unknown variable: '%s'.", name)
}

// Exists reports whether a variable has a value, even undef.
func (s *Scope) Exists(name string) bool {
	if name != "" && isGroup(name) {
		return s.match != nil
	}
	if strings.TrimPrefix(name, "::") == "facts" {
		return true
	}
	// Unlike reading it, asking after a class's variable finds those of outer scopes too.
	if cut := strings.LastIndex(name, "::"); cut > 0 {
		if class := s.ev.classNamed(name[:cut]); class != nil && class.Exists(name[cut+2:]) {
			return true
		}
	}
	_, ok := s.find(name)
	return ok || isAlwaysDefined(strings.TrimPrefix(name, "::"))
}

func isAlwaysDefined(name string) bool { return name == "module_name" || name == "caller_module_name" }

func isReserved(name string) bool {
	return name == "facts" || name == "trusted" || name == "server_facts"
}

// variableNames lists the variables that a misspelt name may have meant.
func (s *Scope) variableNames(near string) []string {
	prefix, scope := "", s
	if cut := strings.LastIndex(near, "::"); cut >= 0 {
		prefix, scope = near[:cut+2], s.ev.classNamed(near[:cut])
	}
	var names []string
	if scope != nil {
		for name := range scope.Visible().All() {
			names = append(names, prefix+name.String())
		}
	}
	return names
}

// Visible implements fn.Variables. Those that are undef are left out.
func (s *Scope) Visible() *value.Hash {
	var all *value.Hash
	if outer := s.outer(); outer != nil {
		all = outer.Visible()
	} else {
		facts := s.ev.Facts.All()
		all = facts.Clone().SetField("facts", facts)
	}
	put := func(name string, v value.Value) {
		if v == nil || v == value.Undef {
			all.Delete(value.String(name))
		} else {
			all.SetField(name, v)
		}
	}
	lasting := s.vars.list()
	slices.SortFunc(lasting, func(a, b binding) int { return strings.Compare(a.name, b.name) })
	for _, b := range lasting {
		put(b.name, b.value)
	}
	var frames []*frame
	for f := s.frame; f != nil; f = f.parent {
		frames = append(frames, f)
	}
	for _, f := range slices.Backward(frames) {
		for _, b := range f.vars {
			put(b.name, b.value)
		}
	}
	return all
}

// SetVariable implements fn.Variables.
func (s *Scope) SetVariable(name string, v value.Value) error {
	switch {
	case name == "" || isGroup(name):
		return fmt.Errorf("Cannot assign to a numeric match result variable '$%s'", name)
	case isReserved(name):
		return fmt.Errorf("Attempt to assign to a reserved variable name: '%s'", name)
	case s.frame != nil:
		if s.frame.index(name) >= 0 {
			return reassigned(name)
		}
		s.frame.vars = append(s.frame.vars, binding{name, v})
		return nil
	}
	if _, bound := s.lasting(name); bound {
		return reassigned(name)
	}
	s.vars.set(name, v)
	return nil
}

func reassigned(name string) error {
	if name == "name" || name == "title" {
		return fmt.Errorf("Cannot reassign built in (or already assigned) variable '$%s'", name)
	}
	return fmt.Errorf("Cannot reassign variable '$%s'", name)
}

// SetMatch implements fn.Variables.
func (s *Scope) SetMatch(groups value.Array) { s.match = groups }

// Fact implements fn.Variables.
func (s *Scope) Fact(name string) (value.Value, bool) { return s.ev.Facts.Fact(name) }
