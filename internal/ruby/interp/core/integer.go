package core

import (
	"math/big"
	"strconv"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
)

func integerDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class:        interp.IntegerClass,
		ClassMethods: methods(table{"sqrt": integerRoot}),
		Methods: methods(numberMethods(), table{
			"to_s inspect":              integerToString,
			"to_i to_int ord numerator": itself,
			"denominator":               always(Int(1)),
			"integer?":                  always(Bool(true)),
			"even?":                     func(c *Call) (Object, error) { return Bool(!isOdd(c.Self)), nil },
			"odd?":                      func(c *Call) (Object, error) { return Bool(isOdd(c.Self)), nil },
			"succ next":                 func(c *Call) (Object, error) { return add(c.Self, Int(1)), nil },
			"pred":                      func(c *Call) (Object, error) { return add(c.Self, Int(-1)), nil },
			"~":                         func(c *Call) (Object, error) { return add(negated(c.Self), Int(-1)), nil },
			"&":                         bitwise(func(a, b Int) Int { return a & b }, (*big.Int).And),
			"|":                         bitwise(func(a, b Int) Int { return a | b }, (*big.Int).Or),
			"^":                         bitwise(func(a, b Int) Int { return a ^ b }, (*big.Int).Xor),
			"<<":                        func(c *Call) (Object, error) { return shifted(c, placeOf(c, c.Arg(0))), nil },
			">>":                        func(c *Call) (Object, error) { return shifted(c, -placeOf(c, c.Arg(0))), nil },
			"[]":                        func(c *Call) (Object, error) { return Int(toBig(c.Self).Bit(countArg(c, 0))), nil },
			"allbits?":                  func(c *Call) (Object, error) { return Bool(masked(c).Cmp(toBig(c.Arg(0))) == 0), nil },
			"anybits?":                  func(c *Call) (Object, error) { return Bool(masked(c).Sign() != 0), nil },
			"nobits?":                   func(c *Call) (Object, error) { return Bool(masked(c).Sign() == 0), nil },
			"bit_length":                bitLength,
			"size":                      plain(func(*Call, Int) Object { return Int(8) }),
			"remainder":                 remainder,
			"pow":                       modularPower,
			"gcd":                       func(c *Call) (Object, error) { return interp.Integer(commonDivisor(c)), nil },
			"lcm":                       commonMultiple,
			"gcdlcm":                    divisorAndMultiple,
			"digits":                    plain(integerDigits),
			"chr":                       plain(character),
			"floor":                     roundInteger(roundDown),
			"ceil":                      roundInteger(roundUp),
			"truncate":                  roundInteger(roundToZero),
			"round":                     roundInteger(roundHalfUp),
			"times":                     iterator(on(times)),
			"upto":                      iteratorWith(1, 1, countTo(1)),
			"downto":                    iteratorWith(1, 1, countTo(-1)),
		}),
	}}
}

func integerToString(c *Call) (Object, error) {
	radix := 10
	if c.Has(0) {
		radix = radixArg(c, 0)
	}
	n, isSmall := c.Self.(Int)
	if isSmall {
		return interp.NewString(strconv.FormatInt(int64(n), radix)), nil
	}
	spendSquared(c, len(toBig(c.Self).Bits()))
	return interp.NewString(toBig(c.Self).Text(radix)), nil
}

func isOdd(v Object) bool {
	n, isSmall := v.(Int)
	if isSmall {
		return n%2 != 0
	}
	return toBig(v).Bit(0) == 1
}

func bitwise(small func(a, b Int) Int, large func(result, a, b *big.Int) *big.Int) interp.Native {
	return func(c *Call) (Object, error) {
		a, leftIsSmall := c.Self.(Int)
		b, rightIsSmall := c.Arg(0).(Int)
		if leftIsSmall && rightIsSmall {
			return small(a, b), nil
		}
		x, y := largeOperands(c, c.Self, c.Arg(0))
		return interp.Integer(large(new(big.Int), x, y)), nil
	}
}

func masked(c *Call) *big.Int { return new(big.Int).And(largeOperands(c, c.Self, c.Arg(0))) }

// shifted moves the receiver's bits to the left, or to the right by a negative count.
func shifted(c *Call, count int) Object {
	n, isSmall := c.Self.(Int)
	switch {
	case isSmall && count <= 0:
		return n >> -count
	case isSmall && count < 63 && n<<count>>count == n:
		return n << count
	case count < 0:
		return interp.Integer(new(big.Int).Rsh(toBig(c.Self), uint(-count)))
	}
	bits := toBig(c.Self).BitLen() + count
	c.AllowBytes(bits / 8)
	if bits > maxPowerBits {
		// Such a number is made at once, and takes minutes to print.
		c.Unknown()
	}
	return interp.Integer(new(big.Int).Lsh(toBig(c.Self), uint(count)))
}

func bitLength(c *Call) (Object, error) {
	n := toBig(c.Self)
	if n.Sign() < 0 {
		n = new(big.Int).Not(n)
	}
	return Int(n.BitLen()), nil
}

func modularPower(c *Call) (Object, error) {
	if !c.Has(1) {
		return power(c)
	}
	base, modulus := largeOperands(c, c.Self, c.Arg(1))
	exponent := toBig(c.Arg(0))
	if exponent.Sign() < 0 || modulus.Sign() <= 0 {
		c.Unknown()
	}
	c.Spend(exponent.BitLen() * (1 + len(modulus.Bits())*len(modulus.Bits())/wordProductsPerStep))
	return interp.Integer(new(big.Int).Exp(base, exponent, modulus)), nil
}

func commonDivisor(c *Call) *big.Int {
	x, y := largeOperands(c, c.Self, c.Arg(0))
	return new(big.Int).GCD(nil, nil, x, y)
}

func commonMultiple(c *Call) (Object, error) {
	product := new(big.Int).Mul(largeOperands(c, c.Self, c.Arg(0)))
	if product.Sign() == 0 {
		return Int(0), nil
	}
	return interp.Integer(product.Quo(product.Abs(product), commonDivisor(c))), nil
}

func divisorAndMultiple(c *Call) (Object, error) {
	multiple, err := commonMultiple(c)
	return interp.ArrayOf(interp.Integer(commonDivisor(c)), multiple), err
}

func integerRoot(c *Call) (Object, error) {
	n, _ := largeOperands(c, c.Arg(0), c.Arg(0))
	if n.Sign() < 0 {
		c.Unknown()
	}
	return interp.Integer(new(big.Int).Sqrt(n)), nil
}

func integerDigits(c *Call, n Int) Object {
	radix := Int(indexOr(c, 0, 10))
	if n < 0 || radix < 2 {
		c.Unknown()
	}
	digits := []Object{n % radix}
	for n /= radix; n > 0; n /= radix {
		digits = append(digits, n%radix)
	}
	return interp.NewArray(digits)
}

func character(c *Call, n Int) Object {
	switch {
	case n < 0 || n > utf8.MaxRune:
	case c.Has(0):
		if encodingOf(c, c.Arg(0)) == utf8Encoding && utf8.ValidRune(rune(n)) {
			return interp.NewString(string(rune(n)))
		}
	case n < utf8.RuneSelf:
		return asciiString(c, string(rune(n)))
	case n < 256:
		return interp.NewBytes(string([]byte{byte(n)}))
	}
	c.Unknown()
	return nil
}

// rounding reports whether to go on to the next multiple of a unit, from a number that is some rest above the last.
type rounding func(negative bool, rest, unit *big.Int) bool

func roundDown(bool, *big.Int, *big.Int) bool          { return false }
func roundUp(_ bool, rest, _ *big.Int) bool            { return rest.Sign() > 0 }
func roundToZero(negative bool, rest, _ *big.Int) bool { return negative && rest.Sign() > 0 }

func roundHalfUp(negative bool, rest, unit *big.Int) bool {
	order := new(big.Int).Lsh(rest, 1).Cmp(unit)
	return order > 0 || order == 0 && !negative
}

func roundInteger(up rounding) interp.Native {
	return func(c *Call) (Object, error) { return roundedInteger(c, c.Self, indexOr(c, 0, 0), up), nil }
}

// roundedInteger rounds to a number of decimal places, of which only a negative one changes an integer.
func roundedInteger(c *Call, v Object, places int, up rounding) Object {
	const mostPlaces = 18
	if places < -mostPlaces {
		c.Unknown()
	}
	if places >= 0 {
		return v
	}
	n := toBig(v)
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(-places)), nil)
	rest := new(big.Int).Mod(n, unit)
	if rest.Sign() == 0 && n.BitLen() >= 62 {
		// Ruby's ceil moves a large integer that is already a multiple.
		c.Unknown()
	}
	result := new(big.Int).Sub(n, rest)
	if up(n.Sign() < 0, rest, unit) {
		result.Add(result, unit)
	}
	return interp.Integer(result)
}

func times(c *Call, n Int) (Object, error) {
	return n, countIntegers(c, 0, max(n, 0)-1, 1, yielder(c))
}

func countTo(direction Int) interp.Native {
	return func(c *Call) (Object, error) {
		to := c.Arg(0)
		if !isInteger(to) {
			c.Unknown()
		}
		first, firstIsSmall := c.Self.(Int)
		if last, isSmall := to.(Int); isSmall && firstIsSmall {
			return c.Self, countIntegers(c, first, last, direction, yielder(c))
		}
		return c.Self, countNumbers(c, &Range{From: c.Self, To: to}, direction, yielder(c))
	}
}
