package core

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"bunraku/internal/ruby/interp"
)

func numericDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.NumericClass, Methods: methods(table{
		"+@ real":   itself,
		"real?":     always(Bool(true)),
		"integer?":  always(Bool(false)),
		"finite?":   always(Bool(true)),
		"infinite?": always(interp.Nil),
		"nonzero?":  func(c *Call) (Object, error) { return orNil(c.Self, toFloat(c.Self) != 0), nil },
		"step":      numberStep,
	})}}
}

// numberMethods has what Integer and Float do alike.
func numberMethods() table {
	return table{
		"+":             operator{addIntegers, (*big.Int).Add, func(a, b float64) float64 { return a + b }}.call,
		"-":             operator{subtractIntegers, (*big.Int).Sub, func(a, b float64) float64 { return a - b }}.call,
		"*":             operator{multiplyIntegers, (*big.Int).Mul, func(a, b float64) float64 { return a * b }}.call,
		"/":             divide,
		"% modulo":      modulo,
		"**":            power,
		"div":           floorDivide,
		"divmod":        divideWithModulo,
		"fdiv":          floatDivide,
		"-@":            func(c *Call) (Object, error) { return negated(c.Self), nil },
		"abs magnitude": absoluteValue,
		"== ===":        equal,
		"eql?":          identicalNumber,
		"<=>":           compare,
		"<":             numberRelation(isLess),
		"<=":            numberRelation(isAtMost),
		">":             numberRelation(isMore),
		">=":            numberRelation(isAtLeast),
		"zero?":         func(c *Call) (Object, error) { return Bool(toFloat(c.Self) == 0), nil },
		"positive?":     func(c *Call) (Object, error) { return Bool(toFloat(c.Self) > 0), nil },
		"negative?":     func(c *Call) (Object, error) { return Bool(toFloat(c.Self) < 0), nil },
		"to_f":          func(c *Call) (Object, error) { return Float(toFloat(c.Self)), nil },
	}
}

func isNumber(v Object) bool {
	_, isFloat := v.(Float)
	return isFloat || isInteger(v)
}

func isInteger(v Object) bool {
	switch v.(type) {
	case Int, *interp.BigInt:
		return true
	}
	return false
}

// toFloat converts a number.
func toFloat(v Object) float64 {
	switch v := v.(type) {
	case Int:
		return float64(v)
	case Float:
		return float64(v)
	}
	f, _ := toBig(v).Float64()
	return f
}

// toBig converts an Integer. The result may be shared, and must not be changed.
func toBig(v Object) *big.Int {
	switch v := v.(type) {
	case Int:
		return big.NewInt(int64(v))
	case *interp.BigInt:
		return v.Value
	}
	interp.Decline("an instance of %s as an integer", v.Class().Name())
	return nil
}

func negated(v Object) Object {
	switch v := v.(type) {
	case Float:
		return -v
	case Int:
		if v != math.MinInt64 {
			return -v
		}
	}
	return interp.Integer(new(big.Int).Neg(toBig(v)))
}

func absoluteValue(c *Call) (Object, error) {
	if math.Signbit(toFloat(c.Self)) {
		return negated(c.Self), nil
	}
	return c.Self, nil
}

func identicalNumber(c *Call) (Object, error) {
	return Bool(c.Self.Class() == c.Arg(0).Class() && c.Equal(c.Self, c.Arg(0))), nil
}

func numberRelation(test func(order int) bool) interp.Native {
	return func(c *Call) (Object, error) {
		other := c.Arg(0)
		a, isFloat := c.Self.(Float)
		b, bothFloats := other.(Float)
		if isFloat && bothFloats && !math.IsNaN(float64(a+b)) {
			return Bool(test(cmp.Compare(a, b))), nil
		}
		order, ok := c.Compare(c.Self, other)
		if !ok && !isNumber(other) {
			return nil, comparisonFailed(c, c.Self, other)
		}
		return Bool(ok && test(order)), nil
	}
}

func numberStep(c *Call) (Object, error) {
	if !c.HasBlock() {
		if c.Len() > 2 || slices.ContainsFunc(c.Rest(0), func(v Object) bool { return !isNumber(v) }) || toFloat(c.ArgOr(1, Int(1))) == 0 {
			c.Unknown()
		}
		return EnumeratorOf(c), nil
	}
	options := c.Options()
	to, _ := options.Get("to")
	by, found := options.Get("by")
	if c.Has(0) && !interp.IsNil(to) || c.Has(1) && found {
		c.Unknown()
	}
	if !found {
		by = c.ArgOr(1, Int(1))
	}
	return c.Self, countNumbers(c, &Range{From: c.Self, To: c.ArgOr(0, to)}, by, yielder(c))
}

// yielder returns a visitor that calls the block.
func yielder(c *Call) func(Object) error {
	return func(item Object) error {
		_, err := c.Yield(item)
		return err
	}
}

// countNumbers visits a range of numbers in steps.
func countNumbers(c *Call, r *Range, by Object, visit func(Object) error) error {
	endless := interp.IsNil(r.To)
	if !isNumber(r.From) || !isNumber(by) || toFloat(by) == 0 || !endless && !isNumber(r.To) {
		c.Unknown()
	}
	if !isInteger(r.From) || !isInteger(by) || !endless && !isInteger(r.To) {
		return countFloats(c, r, toFloat(by), visit)
	}
	direction := toBig(by).Sign()
	for n := r.From; ; n = add(n, by) {
		if !endless {
			order := mustOrder(c, n, r.To) * direction
			if order > 0 || order == 0 && r.Exclusive {
				return nil
			}
		}
		c.Spend(1)
		err := visit(n)
		if err != nil {
			return err
		}
	}
}

// countIntegers visits the integers from one to another, both included, going up or down by one.
func countIntegers(c *Call, from, to, direction Int, visit func(Object) error) error {
	if cmp.Compare(from, to) == int(direction) {
		return nil
	}
	for n := from; ; n += direction {
		c.Spend(1)
		err := visit(n)
		if err != nil || n == to {
			return err
		}
	}
}

// countFloats multiplies rather than adds, and allows for rounding at the last step, as Ruby does.
func countFloats(c *Call, r *Range, by float64, visit func(Object) error) error {
	const epsilon = 0x1p-52
	from, to := toFloat(r.From), math.Copysign(math.Inf(1), by)
	if !interp.IsNil(r.To) {
		to = toFloat(r.To)
	}
	steps := (to - from) / by
	if math.IsNaN(steps) || math.IsInf(from, 0) || math.IsInf(by, 0) || r.Exclusive {
		c.Unknown()
	}
	slack := min((math.Abs(from)+math.Abs(to)+math.Abs(to-from))/math.Abs(by)*epsilon, 0.5)
	for i := 0.0; steps >= 0 && i <= math.Floor(steps+slack); i++ {
		// The conversion keeps the product from being fused with the sum.
		x := float64(i*by) + from
		if by > 0 && x > to || by < 0 && x < to {
			x = to
		}
		c.Spend(1)
		err := visit(Float(x))
		if err != nil {
			return err
		}
	}
	return nil
}
