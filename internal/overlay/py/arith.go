package py

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"bunraku/internal/limit"
)

// maxBits bounds an integer that arithmetic makes.
const maxBits = 1 << 16

// IsNumber reports whether v is an integer, a float or a boolean.
func IsNumber(v Value) bool { return Is[Int](v) || Is[Float](v) || Is[Bool](v) }

// AsInt returns the number in an integer or a boolean.
func AsInt(v Value) (*big.Int, bool) {
	switch v := v.(type) {
	case Int:
		return v.Big, true
	case Bool:
		if v {
			return big.NewInt(1), true
		}
		return new(big.Int), true
	}
	return nil, false
}

// ToFloat returns a number as a float.
func ToFloat(v Value) float64 {
	if f, ok := v.(Float); ok {
		return float64(f)
	}
	n, ok := AsInt(v)
	if !ok {
		Raise("expected a number, got %s", Defined(v).TypeName())
	}
	f, _ := new(big.Float).SetInt(n).Float64()
	if math.IsInf(f, 0) {
		Raise("the integer is too large for a float")
	}
	return f
}

// Truncate returns a number without its fraction.
func Truncate(v Value) Int {
	if n, ok := AsInt(v); ok {
		return Int{n}
	}
	f := ToFloat(v)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		Raise("%s is not an integer", floatRepr(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return Int{n}
}

// Arith returns "a op b" for one of + - * / // % and **.
func Arith(op string, a, b Value) Value {
	x, xWhole := AsInt(a)
	y, yWhole := AsInt(b)
	switch {
	case xWhole && yWhole:
		return intArith(op, x, y)
	case IsNumber(a) && IsNumber(b):
		return Float(floatArith(op, ToFloat(a), ToFloat(b)))
	case op == "%" && Is[Str](a):
		return Str(Percent(Text(a), b))
	case op == "+" && Defined(a).TypeName() == Defined(b).TypeName() && isJoinable(a):
		return join(a, b)
	case op == "*" && yWhole && isJoinable(a):
		return repeat(a, Index(b))
	case op == "*" && xWhole && isJoinable(b):
		return repeat(b, Index(a))
	}
	Raise("the operator %s does not apply to %s and %s", op, Defined(a).TypeName(), Defined(b).TypeName())
	return nil
}

func isJoinable(v Value) bool { return Is[Str](v) || Is[*List](v) || Is[Tuple](v) }

// Like returns items as the kind of sequence that model is.
func Like(model Value, items []Value) Value {
	switch model.(type) {
	case Tuple:
		return Tuple(NewList(items...).Items)
	case Str:
		var out strings.Builder
		for _, char := range items {
			out.WriteString(Text(char))
		}
		return Str(out.String())
	}
	return NewList(items...)
}

func join(a, b Value) Value {
	if s, ok := a.(Str); ok {
		CheckText(len(s) + len(Text(b)))
		return s + Str(Text(b))
	}
	return Like(a, slices.Concat(Items(a), Items(b)))
}

func repeat(v Value, times int) Value {
	times = min(max(times, 0), limit.Size.Value()+1)
	if s, ok := v.(Str); ok {
		CheckText(len(s) * times)
		return Str(strings.Repeat(string(s), times))
	}
	CheckSize(Len(v) * times)
	return Like(v, slices.Repeat(Items(v), times))
}

func intArith(op string, x, y *big.Int) Value {
	if y.Sign() == 0 && (op == "/" || op == "//" || op == "%") {
		Raise("division by zero")
	}
	result := new(big.Int)
	switch op {
	case "+":
		result.Add(x, y)
	case "-":
		result.Sub(x, y)
	case "*":
		result.Mul(x, y)
	case "/":
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		if x.Sign() == 0 {
			f = math.Copysign(0, float64(y.Sign()))
		}
		return Float(f)
	case "**":
		if y.Sign() < 0 {
			return Float(floatArith(op, ToFloat(Int{x}), ToFloat(Int{y})))
		}
		if x.BitLen() > 1 && (y.BitLen() > 20 || (x.BitLen()-1)*int(y.Int64()) > maxBits) {
			Raise("the result is past the limit of %d bits", maxBits)
		}
		result.Exp(x, y, nil)
	default:
		_, rest := result.QuoRem(x, y, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != y.Sign() { // Python rounds down, not towards zero
			result.Sub(result, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == "%" {
			result = rest
		}
	}
	if result.BitLen() > maxBits {
		Raise("the result is past the limit of %d bits", maxBits)
	}
	return Int{result}
}

func floatArith(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		result := math.Pow(x, y)
		if !isFinite(result) && isFinite(x) && isFinite(y) {
			Raise("%s ** %s is not a finite number", floatRepr(x), floatRepr(y))
		}
		return result
	}
	if y == 0 {
		Raise("division by zero")
	}
	if op == "/" {
		return x / y
	}
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest != 0 && (rest < 0) != (y < 0) {
		rest += y
		quotient--
	}
	if op == "%" {
		return math.Copysign(rest, y)
	}
	// The quotient is whole but for the rounding of the division, and a half goes down.
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 {
		whole++
	}
	return math.Copysign(whole, x/y)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// Round returns Python's round(v, digits): half goes to the even neighbour.
func Round(v Value, digits int) Value {
	if Is[Float](v) && (isNaN(v) || math.IsInf(ToFloat(v), 0)) {
		return v
	}
	digits = min(max(digits, -400), 400)
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(digits, -digits))), nil))
	if digits < 0 {
		scale.Inv(scale)
	}
	scaled, _ := exact(v).Rat(nil)
	scaled.Mul(scaled, scale)
	whole, rest := new(big.Int).DivMod(scaled.Num(), scaled.Denom(), new(big.Int))
	if side := rest.Lsh(rest, 1).Cmp(scaled.Denom()); side > 0 || side == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	scaled.SetInt(whole).Quo(scaled, scale)
	if !Is[Float](v) {
		return Int{scaled.Num()}
	}
	f, _ := scaled.Float64()
	return Float(math.Copysign(f, ToFloat(v)))
}
