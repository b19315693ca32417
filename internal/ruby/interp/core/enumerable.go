package core

import (
	"slices"

	"bunraku/internal/ruby/interp"
)

func enumerableDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.EnumerableModule, Methods: methods(
		sharedWithArray(), enumerableSearches(), enumerableGroups(), enumerableOrders(), table{
			"to_a entries":            toArray,
			"find_all":                iterator(keeping(true)),
			"filter_map":              iterator(filterMap),
			"flat_map collect_concat": iterator(flatMap),
			"compact":                 compact,
			"grep":                    grep(true),
			"grep_v":                  grep(false),
			"each_entry":              iterator(eachElement),
			"each_with_index":         iterator(eachWithIndex),
			"each_with_object":        iteratorWith(1, 1, eachWithObject),
			"reverse_each":            iterator(reverseEach),
			"cycle":                   iteratorWith(0, 1, cycle),
			"inject reduce":           inject,
		})}}
}

// sharedWithArray has the methods that Array defines again, to the same effect.
func sharedWithArray() table {
	return table{
		"map collect":   iterator(mapElements),
		"select filter": iterator(keeping(true)),
		"reject":        iterator(keeping(false)),
		"take":          func(c *Call) (Object, error) { return collectFirst(c, c.Self, countArg(c, 0)) },
		"first":         first,
		"take_while":    iterator(takeWhile),
		"drop":          drop,
		"drop_while":    iterator(dropWhile),
		"all?":          allHold,
		"any?":          anyHolds,
		"none?":         noneHolds,
		"one?":          oneHolds,
		"count":         count,
		"find_index":    findIndex,
		"to_h":          toHash,
		"uniq":          unique,
		"zip":           zip,
		"sum":           sum,
		"sort":          sortElements,
		"min":           extreme(-1),
		"max":           extreme(1),
	}
}

func toArray(c *Call) (Object, error) {
	items, err := collect(c, c.Self)
	return interp.NewArray(items), err
}

func mapElements(c *Call) (Object, error) {
	var results []Object
	array, isArray := c.Self.(*Array)
	if isArray {
		results = make([]Object, 0, array.Len())
	}
	err := walk(c, func(e element) error {
		result, err := e.yieldSpread(c)
		results = append(results, result)
		return err
	})
	return interp.NewArray(results), err
}

// keeping makes select or reject, from the answer of the block that keeps an element.
func keeping(wanted bool) interp.Native {
	return func(c *Call) (Object, error) {
		return gather(c, func(e element, into *Array) error {
			held, err := e.holdsPacked(c)
			if held == wanted {
				into.Push(c.VM, e.value)
			}
			return err
		})
	}
}

func filterMap(c *Call) (Object, error) {
	return gather(c, func(e element, into *Array) error {
		result, err := e.yieldSpread(c)
		if err == nil && interp.Truthy(result) {
			into.Push(c.VM, result)
		}
		return err
	})
}

func flatMap(c *Call) (Object, error) {
	return gather(c, func(e element, into *Array) error {
		result, err := e.yieldSpread(c)
		if err != nil {
			return err
		}
		inner, isArray := asArray(c, result)
		if isArray {
			into.Push(c.VM, scanned(c, inner)...)
		} else {
			into.Push(c.VM, result)
		}
		return nil
	})
}

func compact(c *Call) (Object, error) {
	items, err := collect(c, c.Self)
	return interp.NewArray(slices.DeleteFunc(items, interp.IsNil)), err
}

func grep(wanted bool) interp.Native {
	return func(c *Call) (Object, error) {
		pattern := c.Arg(0)
		_, isRegexp := pattern.(*interp.Regexp)
		if !c.HasBlock() && isRegexp {
			// Without a block, Ruby leaves $~ as it was.
			defer c.SetMatch(c.LastMatch())
		}
		return gather(c, func(e element, into *Array) error {
			held, err := c.CaseEqual(pattern, e.value)
			if err != nil || held != wanted {
				return err
			}
			result := e.value
			if c.HasBlock() {
				result, err = e.yieldPacked(c)
			}
			into.Push(c.VM, result)
			return err
		})
	}
}

func eachElement(c *Call) (Object, error) {
	return c.Self, walk(c, func(e element) error {
		_, err := e.yieldPacked(c)
		return err
	})
}

func eachWithIndex(c *Call) (Object, error) {
	list, isArray := c.Self.(*Array)
	if isArray {
		return list, c.YieldItems(list, true)
	}
	index := Int(-1)
	return c.Self, walk(c, func(e element) error {
		index++
		_, err := c.Yield(e.value, index)
		return err
	})
}

func eachWithObject(c *Call) (Object, error) {
	memo := c.Arg(0)
	return memo, walk(c, func(e element) error {
		_, err := c.Yield(e.value, memo)
		return err
	})
}

func reverseEach(c *Call) (Object, error) {
	items, err := collect(c, c.Self)
	if err != nil {
		return nil, err
	}
	slices.Reverse(items)
	return c.Self, yieldEach(c, interp.NewArray(items))
}

// yieldEach yields the items of an array that the block may change.
func yieldEach(c *Call, a *Array) error { return c.YieldItems(a, false) }

func cycle(c *Call) (Object, error) {
	rounds := farthest
	if given(c, 0) {
		rounds = indexArg(c, 0)
	}
	var err error
	seen, isArray := c.Self.(*Array)
	if !isArray && rounds > 0 {
		seen = interp.ArrayOf()
		rounds--
		err = walk(c, func(e element) error {
			seen.Push(c.VM, e.value)
			_, err := e.yieldPacked(c)
			return err
		})
	}
	for ; err == nil && rounds > 0 && seen.Len() > 0; rounds-- {
		err = yieldEach(c, seen)
	}
	return interp.Nil, err
}

func takeWhile(c *Call) (Object, error) {
	return gather(c, func(e element, into *Array) error {
		held, err := e.holdsSpread(c)
		if held {
			into.Push(c.VM, e.value)
		}
		return stopIf(!held, err)
	})
}

func drop(c *Call) (Object, error) {
	count := countArg(c, 0)
	items, err := collect(c, c.Self)
	return interp.NewArray(items[min(count, len(items)):]), err
}

func dropWhile(c *Call) (Object, error) {
	dropping := true
	return gather(c, func(e element, into *Array) (err error) {
		if dropping {
			dropping, err = e.holdsPacked(c)
		}
		if !dropping {
			into.Push(c.VM, e.value)
		}
		return err
	})
}

func inject(c *Call) (Object, error) {
	combine := func(memo, item Object) (Object, error) { return c.Yield(memo, item) }
	operands := c.Len()
	if !c.HasBlock() {
		operands--
		name := c.NameArg(max(operands, 0))
		combine = func(memo, item Object) (Object, error) { return c.Send(memo, name, item) }
	}
	var memo Object
	if operands > 0 {
		memo = c.Arg(0)
	}
	err := walk(c, func(e element) (err error) {
		if memo == nil {
			memo = e.value
			return nil
		}
		memo, err = combine(memo, e.value)
		return err
	})
	return orNil(memo, memo != nil), err
}
