package json

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The characters with a short escape, and the letter for each.
const (
	shortEscaped = "\"\\\b\f\n\r\t"
	shortLetters = `"\bfnrt`
)

// string reads the literal that starts at the parser's position.
func (p *parser) string() (string, error) {
	opening := p.at
	p.at++
	var out []byte // nil until the first escape, so that most strings are not copied
	for start := p.at; p.at < len(p.text); {
		switch c := p.text[p.at]; {
		case c == '"':
			rest := p.text[start:p.at]
			p.at++
			if out == nil {
				return rest, nil
			}
			return string(out) + rest, nil
		case c == '\\':
			out = append(out, p.text[start:p.at]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			out, start = utf8.AppendRune(out, r), p.at
		case c < ' ':
			return "", p.fail("a string holds a raw control character or line break")
		default:
			p.at += plainLength(p.text[p.at:])
		}
	}
	p.at = opening
	return "", p.fail("the string is not closed")
}

func (p *parser) escape() (rune, error) {
	if first, ok := p.codeUnit(); ok {
		if !utf16.IsSurrogate(first) {
			return first, nil
		}
		second, _ := p.codeUnit()
		if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
			return r, nil
		}
		return 0, p.fail("half of a surrogate pair is missing")
	}
	if p.skip(`\/`) {
		return '/', nil
	}
	if p.at+1 < len(p.text) {
		if i := strings.IndexByte(shortLetters, p.text[p.at+1]); i >= 0 {
			p.at += 2
			return rune(shortEscaped[i]), nil
		}
	}
	return 0, p.fail("unknown escape in a string")
}

func (p *parser) codeUnit() (rune, bool) {
	hex, ok := strings.CutPrefix(p.text[p.at:], `\u`)
	if !ok || len(hex) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(hex[:4], 16, 16)
	if err != nil {
		return 0, false
	}
	p.at += len(`\u0000`)
	return rune(unit), true
}

// AppendString appends s as a string literal. Only what must be escaped is.
func AppendString(out []byte, s string) []byte {
	return append(AppendEscaped(append(out, '"'), s), '"')
}

// AppendEscaped is AppendString without the quotes.
func AppendEscaped(out []byte, s string) []byte {
	for {
		plain := plainLength(s)
		out = append(out, s[:plain]...)
		if plain == len(s) {
			return out
		}
		c := s[plain]
		s = s[plain+1:]
		if c == '\n' {
			out = append(out, '\\', 'n')
		} else if short := strings.IndexByte(shortEscaped, c); short >= 0 {
			out = append(out, '\\', shortLetters[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
}

// plainLength counts the bytes before the first quote, backslash or control
// character. Most of a catalog is such bytes, so it tests eight at a time.
func plainLength(s string) int {
	if len(s) < 8 {
		i := 0
		for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
			i++
		}
		return i
	}
	last := len(s) - 8
	for i := 0; ; i += 8 {
		// The last eight may overlap those before them.
		i = min(i, last)
		if special := specialBytes(binary.LittleEndian.Uint64([]byte(s[i : i+8]))); special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
		if i == last {
			return len(s)
		}
	}
}

// specialBytes sets the high bit of the first byte that is not plain, and of none before it.
func specialBytes(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Taking n from a byte sets its high bit only if it was less than n, or had that bit.
	special := (word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)
	return special &^ word & highs
}
