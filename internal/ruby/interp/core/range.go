package core

import (
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func rangeDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class:        interp.RangeClass,
		ClassMethods: methods(table{"new": newRange}),
		Methods: methods(table{
			"begin":            plain(func(_ *Call, r *Range) Object { return r.From }),
			"end":              plain(func(_ *Call, r *Range) Object { return r.To }),
			"exclude_end?":     plain(func(_ *Call, r *Range) Object { return Bool(r.Exclusive) }),
			"==":               plain(rangeEqual),
			"eql?":             sameKey,
			"to_s":             plain(func(c *Call, r *Range) Object { return rangeText(c, r, c.ToString) }),
			"inspect":          plain(inspectRange),
			"each":             iterator(on(func(c *Call, r *Range) (Object, error) { return r, countRange(c, r, yielder(c)) })),
			"step":             on(rangeStep),
			"%":                on(func(c *Call, r *Range) (Object, error) { c.Arg(0); return rangeStep(c, r) }),
			"to_a entries":     on(rangeToArray),
			"first":            on(rangeFirst),
			"last":             on(rangeLast),
			"min":              on(rangeMin),
			"max":              on(rangeMax),
			"minmax":           on(rangeMinMax),
			"size":             plain(rangeSize),
			"count":            on(rangeCount),
			"===":              plain(func(c *Call, r *Range) Object { return Bool(covers(c, r, c.Arg(0))) }),
			"cover?":           plain(rangeCovers),
			"include? member?": on(rangeIncludes),
		}),
	}}
}

func newRange(c *Call) (Object, error) {
	r := &Range{From: c.Arg(0), To: c.Arg(1), Exclusive: interp.Truthy(c.ArgOr(2, interp.Nil))}
	if !interp.IsNil(r.From) && !interp.IsNil(r.To) {
		_, ok := c.Compare(r.From, r.To)
		if !ok {
			return nil, c.Raise(interp.ArgumentError, "bad value for range")
		}
	}
	return r, nil
}

func rangeEqual(c *Call, r *Range) Object {
	other, ok := c.Arg(0).(*Range)
	return Bool(ok && r.Exclusive == other.Exclusive && c.Same(r.From, other.From) && c.Same(r.To, other.To))
}

func rangeText(c *Call, r *Range, show func(Object) *String) *String {
	dots := ".."
	if r.Exclusive {
		dots = "..."
	}
	from := show(r.From)
	text := from.With(from.Text() + dots)
	text.Append(c.VM, show(r.To))
	return text
}

func inspectRange(c *Call, r *Range) Object {
	text := rangeText(c, r, func(end Object) *String {
		if interp.IsNil(end) && interp.IsNil(r.From) != interp.IsNil(r.To) {
			return interp.NewString("")
		}
		return interp.NewString(c.Inspect(end))
	})
	if interp.IsNil(r.From) && !interp.IsNil(r.To) {
		return description(text.Text())
	}
	return text
}

// countRange visits a range's elements.
func countRange(c *Call, r *Range, visit func(Object) error) error {
	switch from := r.From.(type) {
	case *String:
		return countStrings(c, from, r.To, r.Exclusive, visit)
	case Symbol:
		to, _ := r.To.(Symbol)
		if to != "" {
			return countStrings(c, c.ToString(from), c.ToString(to), r.Exclusive, func(name Object) error {
				return visit(Symbol(c.ToS(name)))
			})
		}
	case Int, *interp.BigInt:
		to, isFloat := r.To.(Float)
		if !isFloat {
			return countNumbers(c, r, Int(1), visit)
		}
		if to > 1<<63 {
			return countNumbers(c, &Range{From: from, To: interp.Nil}, Int(1), visit)
		}
	}
	return countSuccessors(c, r, visit)
}

// countSuccessors visits a range of any objects that have succ.
func countSuccessors(c *Call, r *Range, visit func(Object) error) error {
	if !c.RespondsTo(r.From, "succ") {
		c.Unknown()
	}
	for item := r.From; ; {
		c.Spend(1)
		order := mustOrder(c, item, r.To)
		if order > 0 || order == 0 && r.Exclusive {
			return nil
		}
		err := visit(item)
		if err != nil || order == 0 {
			return err
		}
		item, err = c.Send(item, "succ")
		if err != nil {
			return err
		}
	}
}

func rangeStep(c *Call, r *Range) (Object, error) {
	by := c.ArgOr(0, Int(1))
	if !isNumber(by) || toFloat(by) <= 0 || c.Has(1) {
		c.Unknown()
	}
	if !c.HasBlock() {
		return EnumeratorOf(c), nil
	}
	if isNumber(r.From) {
		return r, countNumbers(c, r, by, yielder(c))
	}
	every, isSmall := by.(Int)
	if !isSmall || interp.IsNil(r.From) {
		c.Unknown()
	}
	seen := Int(-1)
	return r, countRange(c, r, func(item Object) error {
		seen++
		if seen%every != 0 {
			return nil
		}
		return yielder(c)(item)
	})
}

func rangeToArray(c *Call, r *Range) (Object, error) {
	if interp.IsNil(r.To) {
		return nil, c.Raise(interp.RangeError, "cannot convert endless range to an array")
	}
	return toArray(c)
}

func rangeFirst(c *Call, r *Range) (Object, error) {
	if interp.IsNil(r.From) || c.Has(0) && countArg(c, 0) == 0 && !isInteger(r.From) {
		c.Unknown()
	}
	if c.Has(0) {
		return first(c)
	}
	return r.From, nil
}

func rangeLast(c *Call, r *Range) (Object, error) {
	if interp.IsNil(r.To) {
		c.Unknown()
	}
	if !c.Has(0) {
		return r.To, nil
	}
	count := countArg(c, 0)
	if isInteger(r.From) && isInteger(r.To) {
		start := add(r.To, Int(-count))
		if mustOrder(c, start, r.From) > 0 {
			r = &Range{From: start, To: r.To, Exclusive: r.Exclusive}
		}
	}
	items, err := collect(c, r)
	return interp.NewArray(items[max(len(items)-count, 0):]), err
}

// isEmptyRange reports whether a range's ends leave nothing between them.
func isEmptyRange(c *Call, r *Range) bool {
	if interp.IsNil(r.From) || interp.IsNil(r.To) {
		return false
	}
	order := mustOrder(c, r.From, r.To)
	return order > 0 || order == 0 && r.Exclusive
}

func rangeMin(c *Call, r *Range) (Object, error) {
	switch {
	case interp.IsNil(r.From) || interp.IsNil(r.To) && c.HasBlock():
		c.Unknown()
	case c.HasBlock():
		return extreme(-1)(c)
	case c.Has(0):
		return rangeFirst(c, r)
	}
	return orNil(r.From, !isEmptyRange(c, r)), nil
}

func rangeMax(c *Call, r *Range) (Object, error) {
	switch {
	case interp.IsNil(r.From) || interp.IsNil(r.To):
		c.Unknown()
	case c.HasBlock() || c.Has(0) || r.Exclusive && !isNumber(r.To):
		return extreme(1)(c)
	case !r.Exclusive:
		return orNil(r.To, !isEmptyRange(c, r)), nil
	case !isInteger(r.From) || !isInteger(r.To):
		c.Unknown()
	}
	return orNil(add(r.To, Int(-1)), !isEmptyRange(c, r)), nil
}

func rangeMinMax(c *Call, r *Range) (Object, error) {
	if c.HasBlock() || c.Has(0) {
		c.Unknown()
	}
	least, _ := rangeMin(c, r)
	most, err := rangeMax(c, r)
	return interp.ArrayOf(least, most), err
}

func integerRangeSize(r *Range) Object {
	size := add(r.To, negated(r.From))
	if !r.Exclusive {
		size = add(size, Int(1))
	}
	if toFloat(size) < 0 {
		return Int(0)
	}
	return size
}

func rangeSize(c *Call, r *Range) Object {
	switch r.From.(type) {
	case *String, Symbol:
		return interp.Nil
	}
	if !isInteger(r.From) || !isInteger(r.To) {
		c.Unknown()
	}
	return integerRangeSize(r)
}

func rangeCount(c *Call, r *Range) (Object, error) {
	switch {
	case interp.IsNil(r.From) || interp.IsNil(r.To):
		c.Unknown()
	case !c.Has(0) && !c.HasBlock() && isInteger(r.From) && isInteger(r.To):
		return integerRangeSize(r), nil
	}
	return count(c)
}

// covers reports whether a value lies between a range's ends.
func covers(c *Call, r *Range, v Object) bool {
	if !interp.IsNil(r.From) {
		order, ok := c.Compare(r.From, v)
		if !ok || order > 0 {
			return false
		}
	}
	if interp.IsNil(r.To) {
		return true
	}
	order, ok := c.Compare(v, r.To)
	return ok && (order < 0 || order == 0 && !r.Exclusive)
}

func rangeCovers(c *Call, r *Range) Object {
	inner, isRange := c.Arg(0).(*Range)
	if !isRange {
		return Bool(covers(c, r, c.Arg(0)))
	}
	if !isInteger(r.From) || !isInteger(r.To) || !isInteger(inner.From) || !isInteger(inner.To) {
		c.Unknown()
	}
	last := add(inner.From, add(integerRangeSize(inner), Int(-1)))
	return Bool(!isEmptyRange(c, inner) && covers(c, r, inner.From) && covers(c, r, last))
}

func rangeIncludes(c *Call, r *Range) (Object, error) {
	if isNumber(r.From) || isNumber(r.To) {
		return Bool(covers(c, r, c.Arg(0))), nil
	}
	from, isText := r.From.(*String)
	_, isName := r.From.(Symbol)
	if !isText && !isName || r.From.Class() != r.To.Class() || isText && !rubyfmt.IsASCII(from.Text()) {
		c.Unknown()
	}
	requireCore(c, c.Arg(0))
	return includes(c)
}
