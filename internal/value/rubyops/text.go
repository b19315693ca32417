package rubyops

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

// Join is Array#join, which also joins the arrays inside.
func Join(items value.Array, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		if inner, ok := item.(value.Array); ok {
			parts[i] = Join(inner, separator)
		} else {
			parts[i] = rubyfmt.String(item)
		}
	}
	return strings.Join(parts, separator)
}

// Chomp is chomp.
func Chomp(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }

// Chop is chop, which takes CR LF as one character.
func Chop(s string) string {
	if rest, ok := strings.CutSuffix(s, "\r\n"); ok {
		return rest
	}
	_, size := utf8.DecodeLastRuneInString(s)
	return s[:len(s)-size]
}

// ToInteger is String#to_i: the number that s starts with, or 0. One beyond 64
// bits is an error.
func ToInteger(s string) (int64, error) {
	sign, rest := cutSign(s)
	if len(rest) > 2 && rest[0] == '0' && rest[1]|0x20 == 'd' {
		rest = rest[2:]
	}
	digits, _ := cutDigits(rest)
	n, err := strconv.ParseInt(sign+"0"+digits, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.80s is outside of Puppet Integer range", sign+digits)
	}
	return n, nil
}

// ToFloat is String#to_f: the number that s starts with, or 0.
func ToFloat(s string) float64 {
	sign, rest := cutSign(s)
	number, rest := cutDigits(rest)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		if fraction, after := cutDigits(after); fraction != "" {
			number, rest = number+"."+fraction, after
		}
	}
	if number == "" {
		return 0
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' && !strings.Contains(rubyfmt.Space, rest[1:2]) {
		exponentSign, after := cutSign(rest[1:])
		if exponent, _ := cutDigits(after); exponent != "" {
			number += "e" + exponentSign + exponent
		}
	}
	f, _ := strconv.ParseFloat(sign+"0"+number, 64) // too large a number is infinite, as in Ruby
	return f
}

func cutSign(s string) (sign, rest string) {
	s = strings.TrimLeft(s, rubyfmt.Space)
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

// cutDigits reads digits with single underscores between them, and drops those.
func cutDigits(s string) (digits, rest string) {
	isDigit := func(i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }
	end := 0
	for isDigit(end) || end > 0 && isDigit(end+1) && s[end] == '_' {
		end++
	}
	return strings.ReplaceAll(s[:end], "_", ""), s[end:]
}
