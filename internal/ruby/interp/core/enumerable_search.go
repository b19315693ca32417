package core

import "bunraku/internal/ruby/interp"

func enumerableSearches() table {
	return table{
		"find detect":      iteratorWith(0, 1, findElement),
		"include? member?": includes,
	}
}

func first(c *Call) (Object, error) {
	if c.Has(0) {
		return collectFirst(c, c.Self, countArg(c, 0))
	}
	array, isArray := c.Self.(*Array)
	if isArray {
		return array.At(0), nil
	}
	found, err := collectFirst(c, c.Self, 1)
	return found.At(0), err
}

func findElement(c *Call) (Object, error) {
	ifNone := c.ArgOr(0, interp.Nil)
	var found Object
	err := walk(c, func(e element) error {
		held, err := e.holdsPacked(c)
		if held {
			found = e.value
		}
		return stopIf(held, err)
	})
	switch {
	case found != nil || err != nil:
		return found, err
	case interp.IsNil(ifNone):
		return interp.Nil, nil
	}
	return c.Send(ifNone, "call")
}

func includes(c *Call) (Object, error) {
	sought, found := c.Arg(0), false
	err := walk(c, func(e element) error {
		found = c.Same(e.value, sought)
		return stopIf(found, nil)
	})
	return Bool(found), err
}

// elementTest returns the test of all? and its like: a pattern, the block, or the element's own truth.
func elementTest(c *Call) func(element) (bool, error) {
	switch {
	case c.Has(0):
		pattern := c.Arg(0)
		return func(e element) (bool, error) { return c.CaseEqual(pattern, e.value) }
	case c.HasBlock():
		return func(e element) (bool, error) { return e.holdsSpread(c) }
	}
	return func(e element) (bool, error) { return interp.Truthy(e.value), nil }
}

// countUpTo counts the elements for which a test gives the wanted answer, and stops at the most that matter.
func countUpTo(c *Call, test func(element) (bool, error), wanted bool, most int) (int, error) {
	found := 0
	err := walk(c, func(e element) error {
		held, err := test(e)
		if held == wanted {
			found++
		}
		return stopIf(found == most, err)
	})
	return found, err
}

func allHold(c *Call) (Object, error) {
	failures, err := countUpTo(c, elementTest(c), false, 1)
	return Bool(failures == 0), err
}

func anyHolds(c *Call) (Object, error) {
	found, err := countUpTo(c, elementTest(c), true, 1)
	return Bool(found > 0), err
}

func noneHolds(c *Call) (Object, error) {
	found, err := countUpTo(c, elementTest(c), true, 1)
	return Bool(found == 0), err
}

func oneHolds(c *Call) (Object, error) {
	found, err := countUpTo(c, elementTest(c), true, 2)
	return Bool(found == 1), err
}

// equalityTest returns the test of count and index: a value to be equal to, or the block.
func equalityTest(c *Call) func(element) (bool, error) {
	if !c.Has(0) {
		return elementTest(c)
	}
	sought := c.Arg(0)
	return func(e element) (bool, error) { return c.Same(e.value, sought), nil }
}

func count(c *Call) (Object, error) {
	test := equalityTest(c)
	if !c.Has(0) && !c.HasBlock() {
		array, isArray := c.Self.(*Array)
		if isArray {
			return Int(array.Len()), nil
		}
		test = func(element) (bool, error) { return true, nil }
	}
	found, err := countUpTo(c, test, true, -1)
	return Int(found), err
}

func findIndex(c *Call) (Object, error) {
	if !c.Has(0) && !c.HasBlock() {
		return EnumeratorOf(c), nil
	}
	test := equalityTest(c)
	index, found := -1, false
	err := walk(c, func(e element) (err error) {
		index++
		found, err = test(e)
		return stopIf(found, err)
	})
	return orNil(Int(index), found), err
}
