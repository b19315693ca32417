package rubyfmt

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"bunraku/internal/value"
)

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
)

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

// ParseInteger is Integer(s, radix). A radix of 0 is read from the prefix.
// A number beyond 64 bits is an error.
func ParseInteger(s string, radix int) (int64, error) {
	sign, number := cutSign(strings.ToLower(strings.Trim(s, Space)))
	if len(number) > 1 && number[0] == '0' {
		at := strings.IndexByte("bodx", number[1])
		if named := []int{0, 2, 8, 10, 16}[at+1]; at >= 0 && (radix == 0 || radix == named) {
			radix, number = named, number[2:]
		} else if radix == 0 {
			radix = 8
		}
	}
	if radix == 0 {
		radix = 10
	}
	number, ok := withoutUnderscores(number, hexDigits+"ghijklmnopqrstuvwxyz")
	n, err := strconv.ParseInt(sign+number, radix, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is outside the range of an Integer", s)
	case err != nil || !ok || strings.ContainsAny(number, "+-"):
		return 0, fmt.Errorf("invalid value for Integer(): %s", InspectString(s))
	}
	return n, nil
}

// withoutUnderscores reports false unless each underscore stands between two digits.
func withoutUnderscores(s, digits string) (string, bool) {
	for i := range len(s) {
		if s[i] == '_' && (i == 0 || i+1 == len(s) || strings.IndexByte(digits, s[i-1]) < 0 || strings.IndexByte(digits, s[i+1]) < 0) {
			return s, false
		}
	}
	return strings.ReplaceAll(s, "_", ""), true
}

// ParseFloat is Float(s).
func ParseFloat(s string) (float64, error) {
	sign, number := cutSign(strings.ToLower(strings.Trim(s, Space)))
	allowed := digits
	if strings.HasPrefix(number, "0x") {
		if allowed = hexDigits; !strings.Contains(number, "p") {
			number += "p0"
		}
	}
	number, ok := withoutUnderscores(number, allowed)
	_, fraction, pointed := strings.Cut(number, ".")
	ok = ok && strings.IndexAny(number, digits+".") == 0 && (!pointed || strings.IndexAny(fraction, allowed) == 0)
	f, err := strconv.ParseFloat(sign+number, 64)
	if !ok || err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("invalid value for Float(): %s", InspectString(s))
	}
	return f, nil
}

// Truncate is Float#to_i. A number beyond 64 bits is an error.
func Truncate(f float64) (int64, error) {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f), nil
	}
	return 0, fmt.Errorf("%s is outside the range of an Integer", value.Float(f))
}

// decimalExponent returns the power of ten of a number's first digit.
func decimalExponent(x float64) int {
	_, text, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(text)
	return exponent
}

// halfToEven returns x, unless it is almost half-way between two numbers of some significant digits.
// Ruby's sprintf finds up to 14 digits with floats, and takes a rest that is within their error for
// a half, which goes to the even digit. So 2.675 gives 2.68 and 5.025 gives 5.02, unlike in C.
func halfToEven(x float64, significant int) (even float64, nearHalf bool) {
	const mostDigits = 14
	exponent := decimalExponent(x)
	if significant < 1 || significant > mostDigits || x < 1e-300 {
		return x, false
	}
	rest := x * math.Pow10(-exponent)
	if exponent > 0 {
		rest = x / math.Pow10(exponent)
	}
	slack := (2*rest + 7) * 0x1p-52 * math.Pow10(significant-1)
	var whole int64
	for i := range significant {
		if i > 0 {
			// The conversion keeps the product from being fused with the subtraction.
			rest = float64(rest * 10)
		}
		whole = whole*10 + int64(rest)
		rest -= math.Floor(rest)
	}
	if math.Abs(rest-0.5) > slack {
		return x, false
	}
	even, _ = strconv.ParseFloat(fmt.Sprintf("%de%d", whole+whole%2, exponent+1-significant), 64)
	return even, true
}
