package core

import (
	"math"

	"bunraku/internal/ruby/interp"
)

var (
	mathModule      = interp.BuiltinModule("Math")
	mathDomainError = interp.BuiltinClass("Math::DomainError", interp.StandardError)
)

func mathDefinitions() []interp.Definition {
	return []interp.Definition{{Class: mathDomainError}, {
		Class:     mathModule,
		Constants: map[string]interp.Constant{"PI": constant(Float(math.Pi)), "E": constant(Float(math.E))},
		Functions: methods(table{
			"sqrt":  func(c *Call) (Object, error) { return Float(math.Sqrt(magnitudeArg(c, 0))), nil },
			"exp":   exponential,
			"log":   logarithm,
			"log2":  binaryLogarithm,
			"log10": decimalLogarithm,
		}),
	}}
}

// magnitudeArg reads a finite number that is not negative.
func magnitudeArg(c *Call, i int) float64 {
	x := exactFloat(c, c.Arg(i))
	if !isFinite(x) || math.Signbit(x) {
		c.Unknown()
	}
	return x
}

func exponential(c *Call) (Object, error) {
	x := exactFloat(c, c.Arg(0))
	if !isFinite(x) {
		c.Unknown()
	}
	return Float(nearest(c, preciseExp(c, precise(x)))), nil
}

func naturalLogarithm(c *Call, x float64) float64 {
	if x == 0 {
		return math.Inf(-1)
	}
	if x == 10 {
		// This one is too near half-way for nearest, but the C library's is known.
		return math.Ln10
	}
	return nearest(c, preciseLog(x))
}

func logarithm(c *Call) (Object, error) {
	result := naturalLogarithm(c, magnitudeArg(c, 0))
	if c.Has(1) {
		result /= naturalLogarithm(c, magnitudeArg(c, 1))
	}
	return Float(result), nil
}

func binaryLogarithm(c *Call) (Object, error) {
	x := magnitudeArg(c, 0)
	if x == 0 {
		return Float(math.Inf(-1)), nil
	}
	natural := preciseLog(x)
	return Float(nearest(c, natural.Quo(natural, preciseLog(2)))), nil
}

// decimalLogarithm knows only the powers of ten, since the C library's log10 is less exact than its others.
func decimalLogarithm(c *Call) (Object, error) {
	const largestExact = 22
	x := magnitudeArg(c, 0)
	for exponent := range largestExact + 1 {
		if math.Pow10(exponent) == x {
			return Float(exponent), nil
		}
	}
	return unknown(c)
}
