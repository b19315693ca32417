package core

import (
	"math/big"
	"strconv"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

func stringNumbers() table {
	return table{
		"to_i": plain(stringToInteger),
		"hex":  plain(func(c *Call, s *String) Object { return integerAtStart(c, s, 16) }),
		"oct":  plain(func(c *Call, s *String) Object { return integerAtStart(c, s, octalUnlessPrefixed) }),
		"to_f": plain(stringToFloat),
	}
}

func radixArg(c *Call, i int) int {
	radix := c.Int(i)
	if radix < 2 || radix > 36 {
		c.Unknown()
	}
	return radix
}

func stringToInteger(c *Call, s *String) Object {
	if c.Has(0) {
		return integerAtStart(c, s, radixArg(c, 0))
	}
	return integerAtStart(c, s, 10)
}

func integerAtStart(c *Call, s *String, radix int) Object {
	n, _ := leadingInteger(c, s.Text(), radix)
	return n
}

// octalUnlessPrefixed is the radix of oct. A radix of 0 is that of Integer(), which is decimal unless prefixed.
const octalUnlessPrefixed = -8

// leadingInteger returns the integer that text starts with, or 0, and reports whether that is all of the text.
func leadingInteger(c *Call, text string, radix int) (n Object, whole bool) {
	text = strings.TrimLeft(text, rubyfmt.Space)
	sign := ""
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		sign, text = text[:1], text[1:]
	}
	text, radix = cutRadix(text, radix)
	isDigitAt := func(i int) bool { return i < len(text) && digitValue(text[i]) < radix }
	end := 0
	for isDigitAt(end) || end > 0 && isDigitAt(end+1) && text[end] == '_' {
		end++
	}
	if end == 0 {
		return Int(0), false
	}
	whole = strings.TrimLeft(text[end:], rubyfmt.Space) == ""
	digits := sign + strings.ReplaceAll(text[:end], "_", "")
	small, err := strconv.ParseInt(digits, radix, 64)
	if err == nil {
		return Int(small), whole
	}
	spendSquared(c, len(digits)/8)
	large, _ := new(big.Int).SetString(digits, radix)
	return interp.Integer(large), whole
}

// cutRadix drops a prefix such as 0x where the radix allows it, and returns the radix that is meant.
func cutRadix(text string, radix int) (string, int) {
	if len(text) > 1 && text[0] == '0' {
		named := [...]int{0, 2, 8, 10, 16}[strings.IndexByte("bodx", lowerByte(text[1]))+1]
		if named != 0 && (radix <= 0 || radix == named) {
			return text[2:], named
		}
		if radix == 0 {
			return text, 8
		}
	}
	if radix == 0 {
		return text, 10
	}
	return text, max(radix, -radix)
}

// digitValue returns more than any radix for what is no digit.
func digitValue(b byte) int {
	switch {
	case isDigit(b):
		return int(b - '0')
	case isLetter(b):
		return int(lowerByte(b)-'a') + 10
	}
	return farthest
}

func stringToFloat(c *Call, s *String) Object {
	requirePlainFloat(c, s.Text())
	return Float(rubyops.ToFloat(s.Text()))
}

// requirePlainFloat declines numbers that Ruby reads in ways of its own: very long ones, and hexadecimal ones.
func requirePlainFloat(c *Call, text string) {
	const longest = 50
	text = strings.TrimLeft(text, rubyfmt.Space+"+-")
	length := len(text) - len(strings.TrimLeft(text, "0123456789._eE+-"))
	if length > longest || strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		c.Unknown()
	}
}
