package core

import (
	"math"
	"math/big"

	"bunraku/internal/ruby/interp"
)

func floatDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class: interp.FloatClass,
		Constants: map[string]interp.Constant{
			"INFINITY": constant(Float(math.Inf(1))),
			"NAN":      constant(Float(math.NaN())),
			"EPSILON":  constant(Float(0x1p-52)),
			"MAX":      constant(Float(math.MaxFloat64)),
			"MIN":      constant(Float(0x1p-1022)),
			"DIG":      constant(Int(15)),
		},
		Methods: methods(numberMethods(), table{
			"to_s inspect": inspect,
			"to_i to_int":  on(func(c *Call, x Float) (Object, error) { return floatToInteger(c, math.Trunc(float64(x))) }),
			"quo":          floatDivide,
			"nan?":         plain(func(_ *Call, x Float) Object { return Bool(math.IsNaN(float64(x))) }),
			"finite?":      plain(func(_ *Call, x Float) Object { return Bool(isFinite(float64(x))) }),
			"infinite?":    plain(infiniteSign),
			"next_float":   plain(func(_ *Call, x Float) Object { return Float(math.Nextafter(float64(x), math.Inf(1))) }),
			"prev_float":   plain(func(_ *Call, x Float) Object { return Float(math.Nextafter(float64(x), math.Inf(-1))) }),
			"floor":        roundFloat(math.Floor, roundDown, floorAt),
			"ceil":         roundFloat(math.Ceil, roundUp, ceilAt),
			"truncate":     roundFloat(math.Trunc, roundToZero, truncateAt),
			"round":        roundFloat(math.Round, roundHalfUp, roundAt),
		}),
	}}
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func infiniteSign(_ *Call, x Float) Object {
	return orNil(Int(math.Copysign(1, float64(x))), math.IsInf(float64(x), 0))
}

// floatToInteger converts a float that has no fraction.
func floatToInteger(c *Call, x float64) (Object, error) {
	switch {
	case !isFinite(x):
		return nil, c.Raise(interp.FloatDomainError, c.Inspect(Float(x)))
	case math.Abs(x) < 1<<63:
		return Int(x), nil
	}
	n, _ := big.NewFloat(x).Int(nil)
	return interp.Integer(n), nil
}

// roundFloat makes round and its like, from how they round to an integer, to tens and to decimal places.
func roundFloat(whole func(float64) float64, up rounding, fraction func(x, scale float64) float64) interp.Native {
	const mostPlaces, mostDigits = 14, 1e14
	return on(func(c *Call, self Float) (Object, error) {
		x, places := float64(self), indexOr(c, 0, 0)
		switch {
		case places == 0:
			return floatToInteger(c, whole(x))
		case !isFinite(x) || places > mostPlaces:
			c.Unknown()
		case places < 0:
			if c.Name == "round" {
				x = math.Trunc(x)
			}
			n, _ := floatToInteger(c, whole(x))
			return roundedInteger(c, n, places, up), nil
		case x == math.Trunc(x):
			return self, nil
		}
		scale := math.Pow10(places)
		// Ruby has other rules where the result has more digits than a float, and where it has none.
		if math.Abs(x)*scale >= mostDigits || math.Abs(x)*scale < 1 && x < 0 {
			c.Unknown()
		}
		return Float(fraction(x, scale)), nil
	})
}

func floorAt(x, scale float64) float64 {
	units := math.Floor(x * scale)
	if (units+1)/scale <= x {
		units++
	}
	return units / scale
}

func ceilAt(x, scale float64) float64 { return math.Ceil(x*scale) / scale }

func truncateAt(x, scale float64) float64 {
	if x < 0 {
		return ceilAt(x, scale)
	}
	return floorAt(x, scale)
}

// roundAt rounds halves away from zero, where a half is what prints as one.
func roundAt(x, scale float64) float64 {
	size := math.Abs(x)
	units := math.Round(size * scale)
	if (units+0.5)/scale <= size {
		units++
	}
	return math.Copysign(units/scale, x)
}
