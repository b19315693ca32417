package core

import (
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

// characters is a string's text, with what is needed to find a character in it.
type characters struct {
	text string
	// wide is set if some character takes more than one byte.
	wide bool
}

// lastMeasured is the last long text that a VM looked through. It keeps a loop over a string's indexes linear.
type lastMeasured characters

// measuredFrom is the length at which remembering beats looking again.
const measuredFrom = 128

// charactersOf declines for a string that is not valid in its encoding.
func charactersOf(c *Call, s *String) characters {
	text := s.Text()
	if s.Binary() {
		return characters{text: text}
	}
	if len(text) < measuredFrom {
		return measure(c, text)
	}
	last := interp.StateOf[lastMeasured](c.VM)
	// A string that has only been appended to needs no second look at its start.
	added, grown := strings.CutPrefix(text, last.text)
	c.Spend(len(added) / bytesPerStep)
	*last = lastMeasured{text: text, wide: measure(c, added).wide || grown && last.wide}
	return characters(*last)
}

func measure(c *Call, text string) characters {
	wide := !rubyfmt.IsASCII(text)
	if wide && !utf8.ValidString(text) {
		interp.Decline("%s on text that is not UTF-8", c.Name)
	}
	return characters{text: text, wide: wide}
}

// validText returns the bytes of a string that is valid in its encoding.
func validText(c *Call, s *String) string { return charactersOf(c, s).text }

// textOf returns the bytes of a string that is to be sought in another, or put into it.
// It declines unless they mean the same in the other's encoding.
func textOf(c *Call, self *String, v Object) string {
	other, ok := v.(*String)
	if !ok {
		c.Unknown()
	}
	if rubyfmt.IsASCII(other.Text()) {
		return other.Text()
	}
	if other.Binary() != self.Binary() {
		interp.Decline("binary text together with UTF-8")
	}
	return measureIn(c, other)
}

func measureIn(c *Call, s *String) string {
	if s.Binary() {
		return s.Text()
	}
	return measure(c, s.Text()).text
}

func textArg(c *Call, self *String, i int) string { return textOf(c, self, c.Arg(i)) }

func (t characters) length() int { return t.index(len(t.text)) }

// index returns how many characters come before a byte.
func (t characters) index(offset int) int {
	if !t.wide {
		return offset
	}
	return utf8.RuneCountInString(t.text[:offset])
}

// offset returns the byte at which a character begins, or the length for one beyond the end.
func (t characters) offset(index int) int {
	if !t.wide {
		return min(index, len(t.text))
	}
	for at := range t.text {
		if index == 0 {
			return at
		}
		index--
	}
	return len(t.text)
}

// codes returns the number of each character.
func (t characters) codes() []rune {
	if t.wide {
		return []rune(t.text)
	}
	codes := make([]rune, len(t.text))
	for i := range codes {
		codes[i] = rune(t.text[i])
	}
	return codes
}

// split returns each character.
func (t characters) split() []string {
	if t.wide {
		return strings.Split(t.text, "")
	}
	pieces := make([]string, len(t.text))
	for i := range pieces {
		pieces[i] = t.text[i : i+1]
	}
	return pieces
}

// fromCodes returns the bytes of characters in the encoding of s.
func fromCodes(s *String, codes []rune) string {
	if !s.Binary() {
		return string(codes)
	}
	bytes := make([]byte, len(codes))
	for i, code := range codes {
		bytes[i] = byte(code)
	}
	return string(bytes)
}

// stringsLike returns an array of new strings in the encoding of s.
func stringsLike(c *Call, s *String, texts []string) *Array {
	c.AllowItems(len(texts))
	return s.WithEach(texts)
}

// isPrintableASCII reports whether inspect shows text alike in UTF-8, in US-ASCII and as binary.
func isPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\x1b' && (r < '\a' || r > '\r') })
}

func isDigit[T byte | rune](b T) bool  { return b >= '0' && b <= '9' }
func isLetter[T byte | rune](b T) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// binaryForASCII is set once a VM has let a binary string stand for one in US-ASCII.
type binaryForASCII bool

// asciiString returns a string that Ruby makes in US-ASCII. With most control characters, that
// is shown as a binary string is, and then only the method encoding could tell the two apart.
func asciiString(c *Call, text string) *String {
	if isPrintableASCII(text) {
		return interp.NewString(text)
	}
	*interp.StateOf[binaryForASCII](c.VM) = true
	return interp.NewBytes(text)
}

// description returns what inspect gives for an object that Ruby begins to describe in a binary string.
func description(text string) *String {
	if rubyfmt.IsASCII(text) {
		return interp.NewBytes(text)
	}
	return interp.NewString(text)
}
