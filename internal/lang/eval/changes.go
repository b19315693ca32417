package eval

import (
	"slices"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

// Mutate implements fn.Variables.
func (s *Scope) Mutate(name string, v value.Value) {
	if changed, found := s.locate(name); found {
		s.spread(changed, v, map[place]bool{})
	}
}

// spread gives a value to a variable, and to all that hold the same object under Puppet.
func (s *Scope) spread(to place, v value.Value, done map[place]bool) {
	done[to] = true
	old := to.value()
	to.set(v)
	for _, a := range s.aliasesOf(to) {
		for _, end := range a.ends() {
			// A name may have come to mean another variable since the assignment.
			if !done[end] && value.Same(end.value(), old) {
				s.spread(end, v, done)
			}
		}
		part, isPart := a.source.(*syntax.Access)
		if !isPart {
			continue
		}
		scope := a.within()
		if held := scope.peek(part); held != nil && value.Same(held, old) {
			scope.storeAt(part, v)
		}
	}
}

// noteChanges lists the arguments of a call that has ended, and whose parameters now hold something else.
func (c *closure) noteChanges(f *frame, args []value.Value) {
	c.changes = nil
	if !f.changed {
		return
	}
	for i, p := range c.params[:min(len(c.params), len(args))] {
		now := f.vars[i].value
		if !p.Rest && !value.Same(args[i], now) {
			c.changes = append(c.changes, fn.Change{Argument: i, Value: now})
		}
	}
}

// Changes implements fn.Changer.
func (c *closure) Changes() []fn.Change { return c.changes }

// applyChanges passes what a function has changed in place on to the variables that its arguments name.
func (s *Scope) applyChanges(arguments []syntax.Node, changes []fn.Change) {
	for _, change := range changes {
		node, item := s.argumentAt(arguments, change.Argument)
		switch {
		case node == nil:
		case item < 0 && change.Value == nil:
			s.storeIn(node, change.Items...)
		case item < 0:
			s.storeAt(node, change.Value)
		case change.Value != nil:
			s.storeIn(node, value.Pair{Key: value.Int(item), Value: change.Value})
		}
	}
}

// argumentAt returns the expression that gave an argument, or nil. For *$list it
// returns $list, and which of its items the argument is. Otherwise the item is -1.
func (s *Scope) argumentAt(arguments []syntax.Node, index int) (node syntax.Node, item int) {
	for _, argument := range arguments {
		splat, isSplat := unparen(argument).(*syntax.Splat)
		if !isSplat && index == 0 {
			return argument, -1
		}
		if !isSplat {
			index--
			continue
		}
		items, isArray := s.peek(splat.X).(value.Array)
		if !isArray {
			break
		}
		if index < len(items) {
			return splat.X, index
		}
		index -= len(items)
	}
	return nil, 0
}

// storeAt gives a value to $name, or to a part such as $name['key'][0]. It leaves any other expression alone.
func (s *Scope) storeAt(n syntax.Node, v value.Value) {
	switch n := unparen(n).(type) {
	case *syntax.Variable:
		s.Mutate(n.Name, v)
	case *syntax.Access:
		if len(n.Keys) != 1 {
			return
		}
		if key := s.peek(n.Keys[0]); key != nil {
			s.storeIn(n.X, value.Pair{Key: key, Value: v})
		}
	}
}

// storeIn is storeAt for some items of an array or a hash.
func (s *Scope) storeIn(container syntax.Node, items ...value.Pair) {
	switch whole := s.peek(container).(type) {
	case *value.Hash:
		changed := whole.Clone()
		for _, item := range items {
			if _, isThere := whole.Get(item.Key); isThere {
				changed.Set(item.Key, item.Value)
			}
		}
		s.storeAt(container, changed)
	case value.Array:
		changed := slices.Clone(whole)
		for _, item := range items {
			index, isIndex := item.Key.(value.Int)
			if index < 0 {
				index += value.Int(len(whole))
			}
			if isIndex && index >= 0 && int(index) < len(whole) {
				changed[index] = item.Value
			}
		}
		s.storeAt(container, changed)
	}
}

// peek evaluates an expression a second time, if that can have no effect. It returns nil for any other.
func (s *Scope) peek(n syntax.Node) value.Value {
	if !s.isMereReading(n) {
		return nil
	}
	v, _ := s.Eval(n)
	return v
}

func (s *Scope) isMereReading(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Variable:
		// To read $facts whole would resolve them all, and they never change.
		return !isFacts(n) && s.Exists(n.Name)
	case *syntax.Literal, *syntax.Name, *syntax.Paren, *syntax.Negate, *syntax.Access, *syntax.Interpolation:
		only := true
		syntax.Children(n, func(child syntax.Node) { only = only && s.isMereReading(child) })
		return only
	}
	return false
}
