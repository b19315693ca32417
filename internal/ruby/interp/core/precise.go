package core

import (
	"math"
	"math/big"
)

// Go's pow, exp and log may differ from the C library's in the last digit. The C library's
// are within 0.55 of a unit in the last place, so they give the nearest float unless the
// true value is almost half-way between two. These functions find the true value.

// precision is in bits.
const precision = 128

func precise(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

// nearest rounds x, and declines if the C library might round it the other way.
func nearest(c *Call, x *big.Float) float64 {
	const safe = 0.44
	c.Spend(precision)
	f, _ := x.Float64()
	if x.Sign() == 0 {
		return f
	}
	if math.IsInf(f, 0) || math.Abs(f) < 0x1p-1000 {
		c.Unknown()
	}
	missed, _ := precise(0).Sub(x, precise(f)).Float64()
	unit := math.Abs(math.Nextafter(f, math.Copysign(math.Inf(1), missed)) - f)
	if math.Abs(missed) > safe*unit {
		c.Unknown()
	}
	return f
}

// logNearOne sums the series of 2 atanh((x-1)/(x+1)), for x from a half to two.
func logNearOne(x float64) *big.Float {
	term := precise(0).Sub(precise(x), precise(1))
	term.Quo(term, precise(0).Add(precise(x), precise(1)))
	square := precise(0).Mul(term, term)
	sum := precise(0)
	for n := 1.0; n < precision*2/3; n += 2 {
		sum.Add(sum, precise(0).Quo(term, precise(n)))
		term.Mul(term, square)
	}
	return sum.Add(sum, sum)
}

// preciseLog takes a finite number above zero.
func preciseLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	whole := precise(0).Mul(logNearOne(2), precise(float64(exponent)))
	return whole.Add(whole, logNearOne(fraction))
}

// preciseExp sums the series for a small part of x, and squares the sum up again.
func preciseExp(c *Call, x *big.Float) *big.Float {
	const halvings, terms, largest = 16, 16, 700
	if precise(0).Abs(x).Cmp(precise(largest)) > 0 {
		c.Unknown()
	}
	part := precise(0).SetMantExp(x, -halvings)
	sum, term := precise(1), precise(1)
	for n := 1.0; n < terms; n++ {
		term.Quo(term.Mul(term, part), precise(n))
		sum.Add(sum, term)
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

func floatPower(c *Call, base, exponent float64) float64 {
	whole := exponent == math.Trunc(exponent)
	switch {
	case math.IsNaN(base+exponent) || math.IsInf(base+exponent, 0) || base < 0 && !whole || base == 0 && exponent < 0:
		c.Unknown()
	case exponent == 2:
		return base * base
	case base == 0 || exponent == 0:
		return math.Pow(base, exponent)
	}
	logarithm := preciseLog(math.Abs(base))
	size := nearest(c, preciseExp(c, logarithm.Mul(logarithm, precise(exponent))))
	if base < 0 && math.Mod(exponent, 2) != 0 {
		return -size
	}
	return size
}
