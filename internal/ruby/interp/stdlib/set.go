package stdlib

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
)

var setClass = interp.BuiltinClass("Set", interp.ObjectClass, interp.EnumerableModule)

// set is a Set, whose members are the keys of a hash.
type set struct {
	interp.Header
	members *interp.Hash
}

// Class implements interp.Object.
func (*set) Class() *interp.Class { return setClass }

// Copy implements interp.Copier.
func (s *set) Copy() object { return s.copy() }

func (s *set) copy() *set { return &set{members: s.members.Copy().(*interp.Hash)} }

func setLibrary() interp.Library {
	return interp.Library{Features: []string{"set"}, Definitions: definitions{
		{Class: setClass, Methods: setQueries(), ClassMethods: methods{
			"new": func(c *call) (object, error) { return newSet(c, c.ArgOr(0, interp.Nil)) },
			"[]":  func(c *call) (object, error) { return setOf(c, c.Rest(0)), nil },
		}},
		{Class: setClass, Methods: setChanges()},
		{Class: interp.EnumerableModule, Methods: methods{"to_set": func(c *call) (object, error) { return newSet(c, c.Self) }}},
	}}
}

func setQueries() methods {
	return aliased(methods{
		"size length":          intGetter(func(s *set) int { return s.members.Len() }),
		"empty?":               predicate(func(s *set) bool { return s.members.Len() == 0 }),
		"to_a":                 getter(func(s *set) object { return interp.NewArray(s.items()) }),
		"to_set":               returnSelf,
		"include? member? ===": method(func(c *call, s *set) (object, error) { return interp.Bool(s.has(c.Arg(0))), nil }),
		"each":                 method(eachMember),
		"join":                 method(func(c *call, s *set) (object, error) { return c.Forward(interp.NewArray(s.items()), "join", 0) }),
		"inspect to_s": method(func(c *call, s *set) (object, error) {
			list := c.Inspect(interp.NewArray(s.items()))
			return newText(c, "#<Set: {"+list[1:len(list)-1]+"}>"), nil
		}),
		"== eql?": method(func(c *call, s *set) (object, error) {
			other, isSet := c.Arg(0).(*set)
			return interp.Bool(isSet && s.members.Len() == other.members.Len() && s.within(c, other)), nil
		}),
		"subset? <=":         setRelation(func(c *call, a, b *set) bool { return a.within(c, b) }),
		"superset? >=":       setRelation(func(c *call, a, b *set) bool { return b.within(c, a) }),
		"proper_subset? <":   setRelation(func(c *call, a, b *set) bool { return a.within(c, b) && !b.within(c, a) }),
		"proper_superset? >": setRelation(func(c *call, a, b *set) bool { return b.within(c, a) && !a.within(c, b) }),
		"intersect?":         withItems(func(_ *call, s *set, items []object) object { return interp.Bool(slices.ContainsFunc(items, s.has)) }),
		"disjoint?":          withItems(func(_ *call, s *set, items []object) object { return interp.Bool(!slices.ContainsFunc(items, s.has)) }),
		"| + union":          withItems(func(c *call, s *set, items []object) object { return s.copy().add(c, items...) }),
		"- difference":       withItems(func(c *call, s *set, items []object) object { return s.copy().remove(c, items...) }),
		"& intersection":     withItems(intersection),
		"^": withItems(func(c *call, s *set, items []object) object {
			return setOf(c, items).add(c, s.items()...).remove(c, s.common(items)...)
		}),
	})
}

func setChanges() methods {
	return aliased(methods{
		"add <<":   method(func(c *call, s *set) (object, error) { return s.add(c, c.Arg(0)), nil }),
		"delete":   method(func(c *call, s *set) (object, error) { return s.remove(c, c.Arg(0)), nil }),
		"clear":    method(func(c *call, s *set) (object, error) { return s.remove(c, s.items()...), nil }),
		"merge":    withItems(func(c *call, s *set, items []object) object { return s.add(c, items...) }),
		"subtract": withItems(func(c *call, s *set, items []object) object { return s.remove(c, items...) }),
		"add?": method(func(c *call, s *set) (object, error) {
			if s.has(c.Arg(0)) {
				return interp.Nil, nil
			}
			return s.add(c, c.Arg(0)), nil
		}),
		"delete?": method(func(c *call, s *set) (object, error) {
			if !s.has(c.Arg(0)) {
				return interp.Nil, nil
			}
			return s.remove(c, c.Arg(0)), nil
		}),
		"delete_if reject!":       setFilter("select"),
		"keep_if select! filter!": setFilter("reject"),
	})
}

// itemsOf lists what an enumerable holds.
func itemsOf(c *call, v object) ([]object, error) {
	if !interp.IsA(v, interp.EnumerableModule) {
		c.Unknown()
	}
	listed, err := c.Send(v, "to_a")
	if err != nil {
		return nil, err
	}
	array, isArray := listed.(*interp.Array)
	if !isArray {
		c.Unknown()
	}
	return array.Items(), nil
}

func withItems(body func(c *call, s *set, items []object) object) interp.Native {
	return method(func(c *call, s *set) (object, error) {
		items, err := itemsOf(c, c.Arg(0))
		if err != nil {
			return nil, err
		}
		c.Spend(len(items))
		return body(c, s, items), nil
	})
}

func setRelation(holds func(c *call, a, b *set) bool) interp.Native {
	return method(func(c *call, s *set) (object, error) { return interp.Bool(holds(c, s, interp.ArgAs[*set](c, 0))), nil })
}

// setFilter removes the members that a method of arrays picks with the block.
func setFilter(picker string) interp.Native {
	return method(func(c *call, s *set) (object, error) {
		if !c.HasBlock() {
			c.Unknown()
		}
		picked, err := c.SendBlock(interp.NewArray(s.items()), picker, c.Block())
		if err != nil {
			return nil, err
		}
		unwanted := picked.(*interp.Array).Items()
		if len(unwanted) == 0 && strings.HasSuffix(c.Name, "!") {
			return interp.Nil, nil
		}
		return s.remove(c, unwanted...), nil
	})
}

func newSet(c *call, source object) (object, error) {
	if interp.IsNil(source) {
		return setOf(c, nil), nil
	}
	items, err := itemsOf(c, source)
	if err != nil {
		return nil, err
	}
	made := setOf(c, nil)
	for _, item := range items {
		if c.HasBlock() {
			item, err = c.Yield(item)
		}
		if err != nil {
			return nil, err
		}
		made.add(c, item)
	}
	return made, nil
}

func setOf(c *call, items []object) *set { return (&set{members: interp.NewHash()}).add(c, items...) }

func (s *set) items() []object {
	items := make([]object, 0, s.members.Len())
	for item := range s.members.All() {
		items = append(items, item)
	}
	return items
}

func (s *set) has(item object) bool {
	_, found := s.members.Get(item)
	return found
}

func (s *set) within(c *call, other *set) bool {
	c.Spend(s.members.Len())
	return len(other.common(s.items())) == s.members.Len()
}

// common returns those of some items that are members.
func (s *set) common(items []object) []object {
	return slices.DeleteFunc(slices.Clone(items), func(item object) bool { return !s.has(item) })
}

func (s *set) add(c *call, items ...object) *set {
	c.Modify(s)
	for _, item := range items {
		s.members.Set(c.VM, item, interp.Bool(true))
	}
	return s
}

func (s *set) remove(c *call, items ...object) *set {
	c.Modify(s)
	for _, item := range items {
		s.members.Delete(c.VM, item)
	}
	return s
}

// intersection has the order of the argument, unless that is the larger of two sets.
func intersection(c *call, s *set, items []object) object {
	other, isSet := c.Arg(0).(*set)
	if isSet && len(items) > s.members.Len() {
		return setOf(c, other.common(s.items()))
	}
	return setOf(c, s.common(items))
}

func eachMember(c *call, s *set) (object, error) {
	if !c.HasBlock() {
		return enumerator(c)
	}
	for item := range s.members.All() {
		if _, err := c.Yield(item); err != nil {
			return nil, err
		}
	}
	return s, nil
}
