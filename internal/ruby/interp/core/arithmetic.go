package core

import (
	"math"
	"math/big"

	"bunraku/internal/ruby/interp"
)

// operator is an arithmetic operator for each kind of number. The first reports false if it overflows.
type operator struct {
	small func(a, b Int) (Int, bool)
	large func(result, a, b *big.Int) *big.Int
	float func(a, b float64) float64
}

func (op operator) call(c *Call) (Object, error) {
	left, right := c.Self, c.Arg(0)
	a, leftIsSmall := left.(Int)
	b, rightIsSmall := right.(Int)
	if leftIsSmall && rightIsSmall {
		result, fits := op.small(a, b)
		if fits {
			return result, nil
		}
	}
	switch {
	case !isNumber(right):
		return nil, cannotCoerce(c)
	case isInteger(left) && isInteger(right):
		x, y := largeOperands(c, left, right)
		return interp.Integer(op.large(new(big.Int), x, y)), nil
	}
	return Float(op.float(toFloat(left), toFloat(right))), nil
}

// largeOperands converts two integers, and counts the work and the room that their product would take.
func largeOperands(c *Call, left, right Object) (x, y *big.Int) {
	x, y = toBig(left), toBig(right)
	c.AllowBytes((x.BitLen() + y.BitLen()) / 8)
	c.Spend(len(x.Bits()) * len(y.Bits()) / wordProductsPerStep)
	return x, y
}

// wordProductsPerStep is how many multiplications of machine words count as one step.
const wordProductsPerStep = 4096

// spendSquared counts work that grows with the square of a number's length in words.
func spendSquared(c *Call, words int) { c.Spend(words * words / wordProductsPerStep) }

func cannotCoerce(c *Call) error {
	return c.Raise(interp.TypeError, operandName(c, c.Arg(0))+" can't be coerced into "+c.Self.Class().Name())
}

func addIntegers(a, b Int) (Int, bool)      { return a + b, (a+b > a) == (b > 0) }
func subtractIntegers(a, b Int) (Int, bool) { return a - b, (a-b < a) == (b > 0) }

func multiplyIntegers(a, b Int) (Int, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

// add returns the sum of two integers.
func add(left, right Object) Object {
	a, leftIsSmall := left.(Int)
	b, rightIsSmall := right.(Int)
	sum, fits := addIntegers(a, b)
	if leftIsSmall && rightIsSmall && fits {
		return sum
	}
	return interp.Integer(new(big.Int).Add(toBig(left), toBig(right)))
}

// divideIntegers rounds the quotient down, so that the modulo has the divisor's sign.
func divideIntegers(c *Call, left, right Object) (quotient, modulo Object, err error) {
	if right == Int(0) {
		return nil, nil, dividedByZero(c)
	}
	a, leftIsSmall := left.(Int)
	b, rightIsSmall := right.(Int)
	if leftIsSmall && rightIsSmall && a != math.MinInt64 {
		if a%b != 0 && (a < 0) != (b < 0) {
			return a/b - 1, a%b + b, nil
		}
		return a / b, a % b, nil
	}
	x, y := largeOperands(c, left, right)
	q, m := new(big.Int).QuoRem(x, y, new(big.Int))
	if m.Sign()*y.Sign() < 0 {
		q.Sub(q, big.NewInt(1))
		m.Add(m, y)
	}
	return interp.Integer(q), interp.Integer(m), nil
}

func dividedByZero(c *Call) error { return c.Raise(interp.ZeroDivisionError, "divided by 0") }

func bothIntegers(c *Call) bool { return isInteger(c.Arg(0)) && isInteger(c.Self) }

func divide(c *Call) (Object, error) {
	switch {
	case bothIntegers(c):
		quotient, _, err := divideIntegers(c, c.Self, c.Arg(0))
		return quotient, err
	case !isNumber(c.Arg(0)):
		return nil, cannotCoerce(c)
	}
	return floatDivide(c)
}

// exactFloat converts a number, and declines an integer that would be rounded.
func exactFloat(c *Call, v Object) float64 {
	if !isNumber(v) || isInteger(v) && math.Abs(toFloat(v)) >= 1<<53 {
		c.Unknown()
	}
	return toFloat(v)
}

func floatDivide(c *Call) (Object, error) {
	return Float(exactFloat(c, c.Self) / exactFloat(c, c.Arg(0))), nil
}

// finiteOperands reads the operands of a division of floats, and declines those at which Ruby's methods part ways.
func finiteOperands(c *Call) (a, b float64) {
	a, b = exactFloat(c, c.Self), exactFloat(c, c.Arg(0))
	if b == 0 || math.IsNaN(a+b) || math.IsInf(a+b, 0) {
		c.Unknown()
	}
	return a, b
}

func floatModulo(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest*b < 0 {
		rest += b
	}
	return rest
}

func modulo(c *Call) (Object, error) {
	switch {
	case bothIntegers(c):
		_, rest, err := divideIntegers(c, c.Self, c.Arg(0))
		return rest, err
	case !isNumber(c.Arg(0)):
		return nil, cannotCoerce(c)
	}
	return Float(floatModulo(finiteOperands(c))), nil
}

func floorDivide(c *Call) (Object, error) {
	if bothIntegers(c) {
		return divide(c)
	}
	a, b := finiteOperands(c)
	return floatToInteger(c, math.Floor(a/b))
}

func divideWithModulo(c *Call) (Object, error) {
	if bothIntegers(c) {
		quotient, rest, err := divideIntegers(c, c.Self, c.Arg(0))
		return interp.ArrayOf(quotient, rest), err
	}
	a, b := finiteOperands(c)
	rest := math.Mod(a, b)
	whole := math.Round((a - rest) / b)
	if rest*b < 0 {
		whole--
	}
	quotient, err := floatToInteger(c, whole)
	return interp.ArrayOf(quotient, Float(floatModulo(a, b))), err
}

func remainder(c *Call) (Object, error) {
	x, y := largeOperands(c, c.Self, c.Arg(0))
	if y.Sign() == 0 {
		return nil, dividedByZero(c)
	}
	return interp.Integer(new(big.Int).Rem(x, y)), nil
}

// maxPowerBits bounds a power or a shift. It is less than the size at which Ruby gives up and answers Infinity.
const maxPowerBits = 1 << 22

func power(c *Call) (Object, error) {
	switch {
	case !isNumber(c.Arg(0)):
		return nil, cannotCoerce(c)
	case !bothIntegers(c):
		return Float(floatPower(c, exactFloat(c, c.Self), exactFloat(c, c.Arg(0)))), nil
	}
	base, exponent := toBig(c.Self), countArg(c, 0)
	if exponent > maxPowerBits || base.BitLen()*exponent > maxPowerBits {
		c.Unknown()
	}
	spendSquared(c, base.BitLen()*exponent/64)
	return interp.Integer(new(big.Int).Exp(base, big.NewInt(int64(exponent)), nil)), nil
}
