package interp

import (
	"strings"

	"bunraku/internal/limit"
	"bunraku/internal/value/rubyfmt"
)

// String is a String in UTF-8, which may be invalid, or a binary one. Ruby's
// US-ASCII strings are taken as UTF-8, so what could tell the two apart declines.
type String struct {
	Header
	binary bool
	text   string
	// grown holds text, and room after it, if the last change was an append.
	grown *strings.Builder
}

// NewString returns a string in UTF-8.
func NewString(text string) *String { return &String{text: text} }

// NewBytes returns a binary string, whose encoding is ASCII-8BIT.
func NewBytes(bytes string) *String { return &String{text: bytes, binary: true} }

// Class implements Object.
func (*String) Class() *Class { return StringClass }

// Text returns the bytes.
func (s *String) Text() string { return s.text }

// Binary reports whether the encoding is ASCII-8BIT.
func (s *String) Binary() bool { return s.binary }

// With returns a new string in the encoding of s.
func (s *String) With(text string) *String { return &String{text: text, binary: s.binary} }

// Copy implements Copier.
func (s *String) Copy() Object { return s.With(s.text) }

// Set replaces the bytes, and keeps the encoding.
func (s *String) Set(vm *VM, text string) {
	vm.modify(&s.Header, s)
	vm.AllowBytes(len(text))
	s.text = text
	s.grown = nil
}

// SetBinary is force_encoding.
func (s *String) SetBinary(vm *VM, binary bool) {
	vm.modify(&s.Header, s)
	s.binary = binary
}

// Append is <<. It declines where Ruby finds the encodings incompatible.
func (s *String) Append(vm *VM, other *String) {
	vm.modify(&s.Header, s)
	if s.binary != other.binary && !rubyfmt.IsASCII(other.text) {
		if !rubyfmt.IsASCII(s.text) {
			Decline("joining binary text with UTF-8")
		}
		s.binary = other.binary
	}
	s.appendBytes(vm, other.text)
}

// leastRoom spares a short string from growing at each append.
const leastRoom = 32

func (s *String) appendBytes(vm *VM, text string) {
	s.makeRoom(vm, len(text))
	s.grown.WriteString(text)
	s.text = s.grown.String()
}

func (s *String) appendByte(vm *VM, b byte) {
	vm.modify(&s.Header, s)
	s.makeRoom(vm, 1)
	s.grown.WriteByte(b)
	s.text = s.grown.String()
}

func (s *String) makeRoom(vm *VM, more int) {
	if s.grown == nil || s.grown.Cap()-s.grown.Len() < more {
		s.grow(vm, more)
	}
}

func (s *String) grow(vm *VM, more int) {
	needed := len(s.text) + more
	vm.AllowBytes(needed)
	s.grown = &strings.Builder{}
	s.grown.Grow(max(min(2*needed, limit.Size.Value()), leastRoom))
	s.grown.WriteString(s.text)
}

// Equal is ==. Text that is not ASCII differs from the same bytes in another encoding.
func (s *String) Equal(other *String) bool {
	return s.text == other.text && (s.binary == other.binary || rubyfmt.IsASCII(s.text))
}
