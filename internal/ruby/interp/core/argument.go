package core

import (
	"fmt"

	"bunraku/internal/ruby/interp"
)

// isCore reports whether v is of a class that is known to have no implicit conversion to another.
func isCore(v Object) bool {
	switch v.(type) {
	case interp.NilValue, Bool, Int, *interp.BigInt, Float, Symbol, *String, *Array, *Hash, *Range, *interp.Regexp:
		return true
	}
	return false
}

// convertsBy reports whether an object has an implicit conversion such as to_ary. Only a library's can.
func convertsBy(c *Call, v Object, method string) bool {
	switch v.(type) {
	case *interp.Instance, *interp.Exception, *interp.Class, *interp.Proc:
		return false
	}
	return !isCore(v) && c.RespondsTo(v, method)
}

func requireCore(c *Call, v Object) {
	if !isCore(v) {
		c.Unknown()
	}
}

// asArray returns v if it is an array. It declines for an object that Ruby would convert with to_ary.
func asArray(c *Call, v Object) (*Array, bool) {
	array, ok := v.(*Array)
	if !ok && convertsBy(c, v, "to_ary") {
		c.Unknown()
	}
	return array, ok
}

// typeName is how most of Ruby's messages about conversion name a value.
func typeName(c *Call, v Object) string {
	requireCore(c, v)
	switch v.(type) {
	case interp.NilValue, Bool:
		return c.Inspect(v)
	}
	return v.Class().Name()
}

// operandName is how messages about comparison and arithmetic name the second value.
func operandName(c *Call, v Object) string {
	switch v := v.(type) {
	case Symbol, Float:
		return c.Inspect(v)
	case Int:
		if isFixnum(v) {
			return c.Inspect(v)
		}
	}
	return typeName(c, v)
}

// isFixnum reports whether Ruby holds an integer without an object, which shows in a few messages.
func isFixnum(n Int) bool { return n >= -1<<62 && n < 1<<62 }

// required returns argument i, or Ruby's TypeError if it is not a T.
func required[T Object](c *Call, i int) (T, error) {
	v, ok := c.Arg(i).(T)
	if !ok {
		message := fmt.Sprintf("no implicit conversion of %s into %s", typeName(c, c.Arg(i)), v.Class().Name())
		return v, c.Raise(interp.TypeError, message)
	}
	return v, nil
}

func comparisonFailed(c *Call, a, b Object) error {
	return c.Raise(interp.ArgumentError, fmt.Sprintf("comparison of %s with %s failed", a.Class().Name(), operandName(c, b)))
}

// farthest is beyond any index or count, and can be added to one without overflow.
const farthest = 1 << 60

// indexOf reads an Integer, or a Float as Ruby truncates it. It declines one for which
// some of Ruby's methods raise, since they keep it in 32 bits or reserve room for it.
func indexOf(c *Call, v Object) int { return integerBelow(c, v, 1<<31) }

// placeOf is indexOf for a method that takes any size. One that builds that much then stops at a limit.
func placeOf(c *Call, v Object) int { return integerBelow(c, v, farthest) }

func integerBelow(c *Call, v Object, bound int) int {
	switch v := v.(type) {
	case Int:
		if v > Int(-bound) && v < Int(bound) {
			return int(v)
		}
	case Float:
		if v > Float(-bound) && v < Float(bound) {
			return int(v)
		}
	}
	c.Unknown()
	return 0
}

// sizeArg reads how much a method is to build.
func sizeArg(c *Call, i int) int {
	n := placeOf(c, c.Arg(i))
	if n < 0 {
		c.Unknown()
	}
	return n
}

func indexArg(c *Call, i int) int { return indexOf(c, c.Arg(i)) }

func indexOr(c *Call, i, otherwise int) int {
	if !c.Has(i) {
		return otherwise
	}
	return indexArg(c, i)
}

// countArg reads an argument that may not be negative.
func countArg(c *Call, i int) int {
	n := indexArg(c, i)
	if n < 0 {
		c.Unknown()
	}
	return n
}

// given reports whether argument i was given, and is not nil.
func given(c *Call, i int) bool { return c.Has(i) && !interp.IsNil(c.Arg(i)) }

// absolute returns the place of an index that may count from the end.
func absolute(index, length int) int {
	if index < 0 {
		return index + length
	}
	return index
}

// section is the part of a sequence that the arguments of [] name. It may lie beyond either end.
type section struct {
	start, count int
	// single is set for one index, which names an element and not a part.
	single bool
}

// sectionOf reads an index, an index and a count, or a range.
func sectionOf(c *Call, args []Object, length int) section {
	if len(args) == 2 {
		return section{start: absolute(placeOf(c, args[0]), length), count: placeOf(c, args[1])}
	}
	if len(args) != 1 {
		c.Unknown()
	}
	r, isRange := args[0].(*Range)
	if !isRange {
		return section{start: absolute(placeOf(c, args[0]), length), count: 1, single: true}
	}
	start, end := 0, length
	if !interp.IsNil(r.From) {
		start = absolute(placeOf(c, r.From), length)
	}
	if !interp.IsNil(r.To) {
		end = absolute(placeOf(c, r.To), length)
		if !r.Exclusive {
			end++
		}
	}
	return section{start: start, count: max(end-start, 0)}
}

// within returns the section's bounds in a sequence. It reports false where [] gives nil.
func (s section) within(length int) (from, to int, ok bool) {
	if s.start < 0 || s.start > length || s.count < 0 || s.single && s.start == length {
		return 0, 0, false
	}
	return s.start, min(s.start+s.count, length), true
}

// allowProduct is AllowBytes or AllowItems for a size that is a product, and returns it.
func allowProduct(allow func(int), a, b int) int {
	if a != 0 && b > farthest/a {
		allow(farthest)
	}
	allow(a * b)
	return a * b
}

// itemsPerStep and bytesPerStep are how much a method may scan for one step.
const (
	itemsPerStep = 32
	bytesPerStep = 512
)

// scanned returns an array's items, and counts the work of one pass over them.
func scanned(c *Call, a *Array) []Object {
	c.Spend(a.Len() / itemsPerStep)
	return a.Items()
}

// dig goes on with the second argument, from the value that the first gave.
func dig(c *Call, v Object) (Object, error) {
	rest := c.Rest(1)
	if len(rest) == 0 || interp.IsNil(v) {
		return v, nil
	}
	switch v.(type) {
	case Bool, Int, Float, Symbol, *String:
		return nil, c.Raise(interp.TypeError, v.Class().Name()+" does not have #dig method")
	}
	return c.Send(v, "dig", rest...)
}
