package core

import (
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var (
	encodingClass            = interp.BuiltinClass("Encoding", interp.ObjectClass)
	undefinedConversionError = interp.BuiltinClass("Encoding::UndefinedConversionError", interp.EncodingError)
	invalidByteSequenceError = interp.BuiltinClass("Encoding::InvalidByteSequenceError", interp.EncodingError)
	compatibilityError       = interp.BuiltinClass("Encoding::CompatibilityError", interp.EncodingError)
)

// encoding is an Encoding, by its name.
type encoding string

const (
	utf8Encoding   encoding = "UTF-8"
	binaryEncoding encoding = "ASCII-8BIT"
	asciiEncoding  encoding = "US-ASCII"
	// utf8OrASCII is the encoding of text in ASCII, for which the interpreter does not know which of the two Ruby has.
	utf8OrASCII encoding = ""
)

func (encoding) Class() *interp.Class { return encodingClass }

func encodingDefinitions() []interp.Definition {
	return []interp.Definition{
		{Class: undefinedConversionError}, {Class: invalidByteSequenceError}, {Class: compatibilityError},
		{
			Class: encodingClass,
			Constants: map[string]interp.Constant{
				"UTF_8": constant(utf8Encoding), "ASCII_8BIT": constant(binaryEncoding), "BINARY": constant(binaryEncoding),
				"US_ASCII": constant(asciiEncoding), "ASCII": constant(asciiEncoding),
			},
			ClassMethods: methods(table{
				"find":             func(c *Call) (Object, error) { return encodingOf(c, c.Arg(0)), nil },
				"default_external": always(utf8Encoding),
			}),
			Methods: methods(table{
				"== === eql? equal?": plain(encodingEqual),
				"to_s name":          plain(func(_ *Call, e encoding) Object { return frozen(interp.NewString(e.name())) }),
				"inspect":            plain(func(_ *Call, e encoding) Object { return interp.NewString("#<Encoding:" + e.name() + ">") }),
				"ascii_compatible?":  always(Bool(true)),
				"dummy?":             always(Bool(false)),
			}),
		},
	}
}

func (e encoding) name() string {
	if e == utf8OrASCII {
		interp.Decline("the encoding of text in ASCII")
	}
	return string(e)
}

func encodingEqual(c *Call, e encoding) Object {
	other, ok := c.Arg(0).(encoding)
	if !ok || e == binaryEncoding || other == binaryEncoding {
		return Bool(ok && e == other)
	}
	return Bool(e.name() == other.name())
}

// encodingOf reads an Encoding or the name of one.
func encodingOf(c *Call, v Object) encoding {
	switch v := v.(type) {
	case encoding:
		return v
	case *String:
		name := v.Text()
		if name != string(utf8Encoding) && name != string(binaryEncoding) {
			name = mapASCII(name, upperByte)
		}
		switch name {
		case "UTF-8":
			return utf8Encoding
		case "ASCII-8BIT", "BINARY":
			return binaryEncoding
		case "US-ASCII", "ASCII":
			return asciiEncoding
		}
	}
	c.Unknown()
	return ""
}

func stringEncodings() table {
	return table{
		"encoding":        plain(stringEncoding),
		"force_encoding":  plain(func(c *Call, s *String) Object { return forceEncoding(c, s, c.Arg(0)) }),
		"b":               plain(func(_ *Call, s *String) Object { return interp.NewBytes(s.Text()) }),
		"ascii_only?":     plain(func(_ *Call, s *String) Object { return Bool(rubyfmt.IsASCII(s.Text())) }),
		"valid_encoding?": plain(func(_ *Call, s *String) Object { return Bool(s.Binary() || utf8.ValidString(s.Text())) }),
		"encode":          on(func(c *Call, s *String) (Object, error) { return encode(c, s.With(s.Text())) }),
		"encode!":         on(encode),
	}
}

func stringEncoding(c *Call, s *String) Object {
	if s.Binary() && rubyfmt.IsASCII(s.Text()) && bool(*interp.StateOf[binaryForASCII](c.VM)) {
		c.Unknown()
	}
	return encodingOfString(s)
}

func encodingOfString(s *String) encoding {
	switch {
	case s.Binary():
		return binaryEncoding
	case rubyfmt.IsASCII(s.Text()):
		return utf8OrASCII
	}
	return utf8Encoding
}

func forceEncoding(c *Call, s *String, name Object) Object {
	to := encodingOf(c, name)
	if to != utf8Encoding && to != binaryEncoding && !isPrintableASCII(s.Text()) {
		c.Unknown()
	}
	if s.Frozen() || s.Binary() != (to == binaryEncoding) {
		s.SetBinary(c.VM, to == binaryEncoding)
	}
	return s
}

// encode changes s. No two of the known encodings share a character beyond ASCII.
func encode(c *Call, s *String) (Object, error) {
	options := c.Options()
	place, isXML := options.Get("xml")
	if isXML {
		return escapeXML(c, s, place), nil
	}
	to, from := encodingOf(c, c.Arg(0)), encodingOfString(s)
	if c.Has(1) {
		from = encodingOf(c, c.Arg(1))
	}
	replacesInvalid, replacesUndefined := replaces(c, options, "invalid"), replaces(c, options, "undef")
	replacement := "?"
	if to == utf8Encoding {
		replacement = string(utf8.RuneError)
	}
	chosen, found := options.Get("replace")
	if found {
		replacement = textOf(c, interp.NewString(""), chosen)
	}
	text := s.Text()
	if options.Flag("universal_newline") {
		if !rubyfmt.IsASCII(text) && (from != to || !utf8.ValidString(text)) {
			c.Unknown()
		}
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	switch {
	case rubyfmt.IsASCII(text), from == to && (!replacesInvalid || to == binaryEncoding):
	case to != utf8Encoding && !rubyfmt.IsASCII(replacement), from == utf8OrASCII, from == asciiEncoding:
		c.Unknown()
	case from == to:
		text = replaceInvalid(c, text, replacement)
	case from == utf8Encoding && !utf8.ValidString(text):
		c.Unknown()
	case !replacesUndefined:
		return nil, c.RaiseUnworded(undefinedConversionError)
	default:
		text = replaceBeyondASCII(c, characters{text: text, wide: from == utf8Encoding}, replacement)
	}
	s.Set(c.VM, text)
	return forceEncoding(c, s, to), nil
}

// escapeXML is encode with the option xml, from UTF-8 to UTF-8.
func escapeXML(c *Call, s *String, place Object) Object {
	if s.Binary() || encodingOf(c, c.ArgOr(0, utf8Encoding)) != utf8Encoding || place != Symbol("text") && place != Symbol("attr") {
		c.Unknown()
	}
	escapes, quote := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;"}, ""
	if place == Symbol("attr") {
		escapes, quote = append(escapes, `"`, "&quot;", "'", "&apos;"), `"`
	}
	s.Set(c.VM, quote+strings.NewReplacer(escapes...).Replace(validText(c, s))+quote)
	return s
}

func replaces(c *Call, options *interp.Options, name string) bool {
	v, found := options.Get(name)
	if found && v != Symbol("replace") {
		c.Unknown()
	}
	return found
}

func replaceBeyondASCII(c *Call, text characters, replacement string) string {
	var out strings.Builder
	for _, code := range text.codes() {
		if code < utf8.RuneSelf {
			out.WriteByte(byte(code))
		} else {
			grow(c, &out, replacement)
		}
	}
	return out.String()
}

func scrub(c *Call, s *String) string {
	replacement := string(utf8.RuneError)
	if given(c, 0) {
		replacement = textArg(c, s, 0)
	}
	if s.Binary() {
		return s.Text()
	}
	return replaceInvalid(c, s.Text(), replacement)
}

// replaceInvalid replaces each longest run of bytes that could have begun a character, and each stray byte.
func replaceInvalid(c *Call, text, replacement string) string {
	var out strings.Builder
	for text != "" {
		code, size := utf8.DecodeRuneInString(text)
		if code != utf8.RuneError || size > 1 {
			out.WriteString(text[:size])
			text = text[size:]
			continue
		}
		for size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
			size++
		}
		grow(c, &out, replacement)
		text = text[size:]
	}
	return out.String()
}
