package eval

import (
	"slices"
	"strings"

	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

// place is one variable: a frame's, or else a scope's own.
type place struct {
	frame *frame
	vars  *variables
	owner Container
	name  string
}

// locate returns the variable that a name stands for. A fact is none.
func (s *Scope) locate(name string) (place, bool) {
	scope, next := s, (*Scope).outer
	if cut := strings.LastIndex(name, "::"); cut >= 0 {
		scope, next = s.ev.classNamed(name[:cut]), func(s *Scope) *Scope { return s.inherited }
		name = name[cut+2:]
	}
	for ; scope != nil && !isReserved(name); scope = next(scope) {
		for f := scope.frame; f != nil; f = f.parent {
			if f.index(name) >= 0 {
				return place{frame: f, name: name}, true
			}
		}
		if _, ok := scope.vars.get(name); ok {
			return place{vars: scope.vars, owner: scope.owner, name: name}, true
		}
	}
	return place{}, false
}

// value returns undef for a parameter that has none yet.
func (p place) value() (v value.Value) {
	if p.frame != nil {
		v = p.frame.vars[p.frame.index(p.name)].value
	} else {
		v, _ = p.vars.get(p.name)
	}
	if v == nil {
		return value.Undef
	}
	return v
}

func (p place) set(v value.Value) {
	if p.frame != nil {
		p.frame.vars[p.frame.index(p.name)].value = v
		p.frame.changed = true
		return
	}
	p.vars.set(p.name, v)
	p.owner.Mutated(p.name, v)
}

// alias is an assignment such as $a = $b or $a = $b['key'], perhaps by way of a conditional, after which Puppet has one object in two places.
// Values here never change, so this is all that tells such a pair from two that are only equal.
type alias struct {
	scope *Scope
	// frame is nil for a variable of the scope itself.
	frame  *frame
	target *syntax.Variable
	// source is a *syntax.Variable or a *syntax.Access.
	source  syntax.Node
	earlier *alias
	// places is nil until ends has been asked.
	places []place
}

// aliases holds those that are not a frame's. Few compiles change anything in place, and only those index them.
type aliases struct {
	latest  *alias
	byPlace map[place][]*alias
	// chosen is the expression that gave the value of the last if, case or selector to end, or nil.
	chosen syntax.Node
}

// sourceOf returns the variable or the part that gave the value of an expression that has just been evaluated, or nil.
func (s *Scope) sourceOf(n syntax.Node) syntax.Node {
	switch n := n.(type) {
	case *syntax.Variable, *syntax.Access:
		return n
	case *syntax.Paren:
		return s.sourceOf(n.X)
	case *syntax.Assign:
		return s.sourceOf(n.Target)
	case *syntax.Block:
		if len(n.Statements) > 0 {
			return s.sourceOf(n.Statements[len(n.Statements)-1])
		}
	case *syntax.If, *syntax.Case, *syntax.Selector:
		return s.ev.shared.chosen
	}
	return nil
}

// noteAlias follows each assignment.
func (s *Scope) noteAlias(n *syntax.Assign, v value.Value) {
	kind := v.Kind()
	target, isPlain := n.Target.(*syntax.Variable)
	if !isPlain || kind != value.KindArray && kind != value.KindHash && kind != value.KindString {
		return
	}
	source := s.sourceOf(n.Value)
	if source == nil {
		return
	}
	latest := &s.ev.shared.latest
	if s.frame != nil {
		latest = &s.frame.aliases
	}
	*latest = &alias{scope: s, frame: s.frame, target: target, source: source, earlier: *latest}
}

// within returns the scope as the assignment saw it.
func (a *alias) within() *Scope {
	scope := a.scope.Snapshot()
	scope.frame = a.frame
	return scope
}

// ends returns the variable that was assigned and, for $a = $b, the other one.
func (a *alias) ends() []place {
	if a.places == nil {
		a.places = a.findEnds()
	}
	return a.places
}

func (a *alias) findEnds() []place {
	scope := a.within()
	target, _ := scope.locate(a.target.Name)
	named, isVariable := a.source.(*syntax.Variable)
	if !isVariable {
		return []place{target}
	}
	source, found := scope.locate(named.Name)
	if found && source == target {
		// In $a = $a, the name meant another variable until then.
		source, found = a.hidden(named.Name)
	}
	if !found {
		return []place{target}
	}
	return []place{target, source}
}

// hidden is locate for the variable that the assigned one hides.
func (a *alias) hidden(name string) (place, bool) {
	scope := a.within()
	if scope.frame != nil {
		scope.frame = scope.frame.parent
	} else if scope = scope.outer(); scope == nil {
		return place{}, false
	}
	return scope.locate(name)
}

// aliasesOf returns the assignments that have a variable at either end, and that have not ended with their frame.
func (s *Scope) aliasesOf(p place) []*alias {
	all := &s.ev.shared
	if all.byPlace == nil {
		all.byPlace = map[place][]*alias{}
	}
	for ; all.latest != nil; all.latest = all.latest.earlier {
		for _, end := range all.latest.ends() {
			all.byPlace[end] = append(all.byPlace[end], all.latest)
		}
	}
	found := slices.Clip(all.byPlace[p])
	for f := s.frame; f != nil; f = f.parent {
		for a := f.aliases; a != nil; a = a.earlier {
			if slices.Contains(a.ends(), p) {
				found = append(found, a)
			}
		}
	}
	return found
}
