package py

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ToStr returns Python's str(v).
func ToStr(v Value) string {
	switch v := v.(type) {
	case Str:
		return string(v)
	case Unsafe:
		return string(v)
	case Time:
		return v.ISO(" ")
	case Undefined:
		if v.Quiet {
			return ""
		}
	}
	return Repr(v)
}

// Repr returns Python's repr(v).
func Repr(v Value) string {
	var out strings.Builder
	writeRepr(&out, v, 0)
	return out.String()
}

func writeRepr(out *strings.Builder, v Value, depth int) {
	checkDepth(depth)
	CheckText(out.Len())
	switch v := v.(type) {
	case *List:
		writeItems(out, "[", v.Items, "]", depth)
	case Tuple:
		closer := ")"
		if len(v) == 1 {
			closer = ",)"
		}
		writeItems(out, "(", v, closer, depth)
	case Set:
		if v.Members.Len() == 0 {
			out.WriteString("set()")
			return
		}
		writeItems(out, "{", v.Members.Keys(), "}", depth)
	case *Dict:
		out.WriteByte('{')
		for i, e := range v.entries {
			if i > 0 {
				out.WriteString(", ")
			}
			writeRepr(out, e.Key, depth+1)
			out.WriteString(": ")
			writeRepr(out, e.Value, depth+1)
		}
		out.WriteByte('}')
	default:
		out.WriteString(scalarRepr(v))
	}
}

func writeItems(out *strings.Builder, opener string, items []Value, closer string, depth int) {
	out.WriteString(opener)
	for i, item := range items {
		if i > 0 {
			out.WriteString(", ")
		}
		writeRepr(out, item, depth+1)
	}
	out.WriteString(closer)
}

func scalarRepr(v Value) string {
	switch v := v.(type) {
	case NoneType:
		return "None"
	case Bool:
		if v {
			return "True"
		}
		return "False"
	case Int:
		return v.Big.String()
	case Float:
		return floatRepr(float64(v))
	case Str:
		return quote(string(v))
	case Unsafe:
		return quote(string(v))
	case Time:
		return v.repr()
	}
	// Python would print an address, which no configuration file wants.
	Raise("a value of type %s cannot be printed", Defined(v).TypeName())
	return ""
}

func floatRepr(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func quote(s string) string {
	mark := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		mark = '"'
	}
	var out strings.Builder
	out.WriteRune(mark)
	for i, r := range s {
		switch short := strings.IndexRune("\n\r\t", r); {
		case r == mark || r == '\\':
			out.WriteString(`\` + string(r))
		case short >= 0:
			out.WriteString(`\` + "nrt"[short:short+1])
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			fmt.Fprintf(&out, `\udc%02x`, s[i])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			out.WriteString(hexEscape(r, "x"))
		}
	}
	out.WriteRune(mark)
	return out.String()
}

// asciiRepr returns Python's ascii(v).
func asciiRepr(v Value) string {
	var out strings.Builder
	for _, r := range Repr(v) {
		if r < utf8.RuneSelf {
			out.WriteRune(r)
		} else {
			out.WriteString(hexEscape(r, "x"))
		}
	}
	return out.String()
}

// hexEscape returns the shortest of \xNN, \uNNNN and \UNNNNNNNN. verb is "x"
// or "X", for the case of the digits.
func hexEscape(r rune, verb string) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02`+verb, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04`+verb, r)
	}
	return fmt.Sprintf(`\U%08`+verb, r)
}
