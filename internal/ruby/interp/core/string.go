package core

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func stringDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class: interp.StringClass,
		Methods: methods(stringBasics(), stringChanges(), stringSearches(), stringPieces(), stringTransforms(),
			stringNumbers(), stringEncodings()),
		ClassMethods: methods(table{"new": newString, "try_convert": tryConvert(interp.StringClass)}),
	}}
}

func stringBasics() table {
	return table{
		"== ===":        on(stringEqual),
		"eql?":          sameKey,
		"<=>":           compare,
		"inspect":       inspect,
		"to_s to_str":   itself,
		"to_sym intern": plain(toSymbol),
		"+":             on(stringPlus),
		"*":             plain(stringTimes),
		"%":             on(stringFormat),
		"+@":            plain(unfrozenString),
		"-@":            plain(frozenString),
		"length size":   plain(func(c *Call, s *String) Object { return Int(charactersOf(c, s).length()) }),
		"bytesize":      plain(func(_ *Call, s *String) Object { return Int(len(s.Text())) }),
		"empty?":        plain(func(_ *Call, s *String) Object { return Bool(s.Text() == "") }),
		"casecmp":       plain(caseCompare),
		"casecmp?":      plain(caseEqual),
		"ord":           plain(firstCode),
		"chr":           plain(func(c *Call, s *String) Object { return s.With(s.Text()[:charactersOf(c, s).offset(1)]) }),
		"getbyte":       plain(getByte),
		"byteslice":     plain(byteSlice),
		"sum":           plain(byteSum),
		"dump":          plain(dump),
		"ljust":         justify(func(int) int { return 0 }),
		"rjust":         justify(func(missing int) int { return missing }),
		"center":        justify(func(missing int) int { return missing / 2 }),
		"upto":          iteratorWith(1, 2, on(stringUpto)),
	}
}

func newString(c *Call) (Object, error) {
	if c.Self != interp.StringClass {
		c.Unknown()
	}
	options := c.Options()
	made := interp.NewBytes("")
	if c.Has(0) {
		original := interp.ArgAs[*String](c, 0)
		made = original.With(original.Text())
	}
	name, found := options.Get("encoding")
	if found {
		forceEncoding(c, made, name)
	}
	return made, nil
}

func stringEqual(c *Call, s *String) (Object, error) {
	other := c.Arg(0)
	if convertsBy(c, other, "to_str") {
		c.Unknown()
	}
	return Bool(c.Equal(s, other)), nil
}

func toSymbol(c *Call, s *String) Object {
	if s.Binary() && !rubyfmt.IsASCII(s.Text()) {
		c.Unknown()
	}
	return Symbol(validText(c, s))
}

func stringPlus(c *Call, s *String) (Object, error) {
	other, err := required[*String](c, 0)
	if err != nil {
		return nil, err
	}
	if s.Binary() != other.Binary() {
		sum := s.With(s.Text())
		sum.Append(c.VM, other)
		return sum, nil
	}
	c.AllowBytes(len(s.Text()) + len(other.Text()))
	return s.With(s.Text() + other.Text()), nil
}

func stringTimes(c *Call, s *String) Object {
	count := sizeArg(c, 0)
	allowProduct(c.AllowBytes, len(s.Text()), count)
	return s.With(strings.Repeat(s.Text(), count))
}

func stringFormat(c *Call, s *String) (Object, error) {
	args, isArray := asArray(c, c.Arg(0))
	if isArray {
		return format(c, s, args.Items())
	}
	return format(c, s, []Object{c.Arg(0)})
}

func unfrozenString(_ *Call, s *String) Object {
	if s.Frozen() {
		return s.Copy()
	}
	return s
}

func frozenString(_ *Call, s *String) Object {
	if s.Frozen() {
		return s
	}
	return frozen(s.With(s.Text()))
}

func caseCompare(c *Call, s *String) Object {
	return Int(cmp.Compare(mapASCII(validText(c, s), lowerByte), mapASCII(textArg(c, s, 0), lowerByte)))
}

func caseEqual(c *Call, s *String) Object {
	mine, theirs := validText(c, s), textArg(c, s, 0)
	if s.Binary() || rubyfmt.IsASCII(mine) && rubyfmt.IsASCII(theirs) {
		return Bool(mapASCII(mine, lowerByte) == mapASCII(theirs, lowerByte))
	}
	requireSettledCase(c, mine+theirs)
	return Bool(cases.Fold().String(mine) == cases.Fold().String(theirs))
}

func firstCode(c *Call, s *String) Object {
	text := charactersOf(c, s)
	if text.text == "" {
		c.Unknown()
	}
	if !text.wide {
		return Int(text.text[0])
	}
	code, _ := utf8.DecodeRuneInString(text.text)
	return Int(code)
}

func getByte(c *Call, s *String) Object {
	at := absolute(indexArg(c, 0), len(s.Text()))
	if at < 0 || at >= len(s.Text()) {
		return interp.Nil
	}
	return Int(s.Text()[at])
}

func byteSlice(c *Call, s *String) Object {
	from, to, ok := sectionOf(c, c.Rest(0), len(s.Text())).within(len(s.Text()))
	return orNil(s.With(s.Text()[from:to]), ok)
}

func byteSum(c *Call, s *String) Object {
	bits := indexOr(c, 0, 16)
	if bits > 1<<20 || bits < 0 {
		c.Unknown()
	}
	c.Spend(len(s.Text()) / bytesPerStep)
	total := 0
	for _, b := range []byte(s.Text()) {
		total += int(b)
	}
	if bits > 0 && bits < 63 {
		total &= 1<<bits - 1
	}
	return Int(total)
}

func dump(c *Call, s *String) Object {
	text := charactersOf(c, s)
	if !text.wide {
		return s.With(rubyfmt.InspectBytes(text.text))
	}
	var out strings.Builder
	for rest := text.text; rest != ""; {
		end := strings.IndexFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf })
		if end < 0 {
			end = len(rest)
		}
		quoted := rubyfmt.InspectBytes(rest[:end])
		out.WriteString(quoted[1 : len(quoted)-1])
		code, size := utf8.DecodeRuneInString(rest[end:])
		switch {
		case code > 0xffff:
			fmt.Fprintf(&out, `\u{%X}`, code)
		case size > 0:
			fmt.Fprintf(&out, `\u%04X`, code)
		}
		rest = rest[end+size:]
	}
	c.AllowBytes(out.Len())
	return s.With(`"` + out.String() + `"`)
}

// justify makes ljust and its like, from how much of the padding goes on the left.
func justify(onLeft func(missing int) int) interp.Native {
	return plain(func(c *Call, s *String) Object {
		filler := characters{text: " "}
		if c.Has(1) {
			filler = charactersOf(c, s.With(textArg(c, s, 1)))
		}
		if filler.text == "" {
			c.Unknown()
		}
		missing := max(placeOf(c, c.Arg(0))-charactersOf(c, s).length(), 0)
		c.AllowBytes(len(s.Text()) + missing)
		padding := func(n int) string {
			return strings.Repeat(filler.text, n/filler.length()) + filler.text[:filler.offset(n%filler.length())]
		}
		left := onLeft(missing)
		return s.With(padding(left) + s.Text() + padding(missing-left))
	})
}
