// Package rubyfmt turns values into text, and text into numbers and times, as
// Ruby does. Puppet's functions and templates pass these results on unchanged.
//
//	text.go      to_s, inspect, letter case and strip
//	number.go    Integer(), Float(), and how sprintf rounds
//	sprintf.go   sprintf
//	strftime.go  Time#strftime
//	strptime.go  reading times, and time zones
package rubyfmt

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Inspector is a value whose inspect differs from its String.
type Inspector interface {
	Inspect() string
}

// String is to_s.
func String(v value.Value) string {
	switch v := v.(type) {
	case value.Array, *value.Hash:
		return Inspect(v)
	case *regexp.Regexp:
		return v.Embedded()
	}
	return v.String()
}

// Inspect is inspect, as of Ruby 3.1.
func Inspect(v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case value.String:
		return InspectString(string(v))
	case value.Symbol:
		return inspectSymbol(string(v))
	case value.Array:
		for _, item := range v {
			parts = append(parts, Inspect(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Hash:
		for key, item := range v.All() {
			parts = append(parts, Inspect(key)+"=>"+Inspect(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case *value.Sensitive:
		return "#<" + v.String() + ">"
	case Inspector:
		return v.Inspect()
	case value.Singleton:
		if v == value.Default {
			return ":default"
		}
		return "nil"
	}
	return v.String()
}

// inspectSymbol quotes any name that is not a word. Ruby also leaves its operators and variables bare.
func inspectSymbol(name string) string {
	notInWord := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, notInWord) {
		return ":" + InspectString(name)
	}
	return ":" + name
}

// InspectString is inspect for a string in UTF-8.
func InspectString(s string) string { return inspect(s, true) }

// InspectBytes is inspect for a binary string.
func InspectBytes(s string) string { return inspect(s, false) }

func inspect(s string, isText bool) string {
	const special, letters = "\"\\\n\r\t\f\v\b\a\x1b", `"\nrtfvbae`
	if isShownAsItIs(s) {
		return `"` + s + `"`
	}
	var out strings.Builder
	out.WriteByte('"')
	for s != "" {
		r, size := rune(s[0]), 1
		if isText {
			r, size = utf8.DecodeRuneInString(s)
		}
		switch at := strings.IndexRune(special, r); {
		case at >= 0:
			out.Write([]byte{'\\', letters[at]})
		case r == '#' && len(s) > 1 && strings.IndexByte("{$@", s[1]) >= 0:
			out.WriteString(`\#`)
		case size == 1 && (r > 0x7f || (r < ' ' || r == 0x7f) && !isText):
			fmt.Fprintf(&out, `\x%02X`, s[0])
		case unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) || r == 0x85:
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\u{%X}`, r)
		default:
			fmt.Fprintf(&out, `\u%04X`, r)
		}
		s = s[size:]
	}
	out.WriteByte('"')
	return out.String()
}

func isShownAsItIs(s string) bool {
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '#' {
			return false
		}
	}
	return true
}

// IsASCII is ascii_only?.
func IsASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		if binary.LittleEndian.Uint64([]byte(s[:8]))&0x8080808080808080 != 0 {
			return false
		}
	}
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Upcase is upcase, which turns ß into SS.
func Upcase(s string) string {
	if IsASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

// Downcase is downcase, which knows no final sigma.
func Downcase(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und, cases.HandleFinalSigma(false)).String(s)
}

// Capitalize is capitalize.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	if size <= 1 {
		return Upcase(s[:size]) + Downcase(s[size:])
	}
	return cases.Title(language.Und).String(s[:size]) + Downcase(s[size:])
}

// Space is what Ruby counts as white space.
const Space = " \t\n\v\f\r"

// Strip is strip.
func Strip(s string) string { return StripRight(StripLeft(s)) }

// StripLeft is lstrip.
func StripLeft(s string) string { return strings.TrimLeft(s, Space+"\x00") }

// StripRight is rstrip.
func StripRight(s string) string { return strings.TrimRight(s, Space+"\x00") }
