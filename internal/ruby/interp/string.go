package interp

import (
	"math"
	"strings"
	"unsafe"

	"bunraku/internal/value/rubyfmt"
)

// String is a String in UTF-8, which may be invalid, or a binary one. Ruby's
// US-ASCII strings are taken as UTF-8, so what could tell the two apart declines.
type String struct {
	Header
	binary bool
	// room counts the bytes after the text that belong to this string alone, and that appends may fill.
	room uint32
	text string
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

// hasHighBytes reports whether the string is binary and not ASCII, so that Ruby may refuse to join it with others.
func (s *String) hasHighBytes() bool { return s.binary && !rubyfmt.IsASCII(s.text) }

// With returns a new string in the encoding of s.
func (s *String) With(text string) *String { return &String{text: text, binary: s.binary} }

// WithEach returns an array of new strings in the encoding of s.
func (s *String) WithEach(texts []string) *Array {
	made, items := make([]String, len(texts)), make([]Object, len(texts))
	for i, text := range texts {
		made[i] = String{text: text, binary: s.binary}
		items[i] = &made[i]
	}
	return NewArray(items)
}

// Copy implements Copier.
func (s *String) Copy() Object { return s.With(s.text) }

// Set replaces the bytes, and keeps the encoding.
func (s *String) Set(vm *VM, text string) {
	vm.modify(&s.Header, s)
	vm.AllowBytes(len(text))
	s.text = text
	s.room = 0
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

// joined returns a new string of some others.
func joined(vm *VM, parts []String) *String {
	length, binary := 0, false
	for i := range parts {
		length += len(parts[i].text)
		binary = binary || parts[i].binary
	}
	out := NewString("")
	if binary {
		for i := range parts {
			out.Append(vm, &parts[i])
		}
		return out
	}
	vm.AllowBytes(length)
	var text strings.Builder
	text.Grow(length)
	for i := range parts {
		text.WriteString(parts[i].text)
	}
	out.text = text.String()
	return out
}

// leastRoom spares a short string from growing at each append.
const leastRoom = 32

func (s *String) appendBytes(vm *VM, text string) {
	switch {
	case text == "":
	case len(text) <= int(s.room):
		copy(s.lengthen(len(text)), text)
	default:
		copy(s.move(vm, len(text)), text)
	}
}

func (s *String) appendByte(vm *VM, b byte) {
	vm.modify(&s.Header, s)
	if s.room > 0 {
		s.lengthen(1)[0] = b
	} else {
		s.move(vm, 1)[0] = b
	}
}

// lengthen takes bytes from the room into the text, and returns them to be filled.
// No text that was handed out reaches that far, so none changes.
func (s *String) lengthen(more int) []byte {
	start, length := unsafe.StringData(s.text), len(s.text)
	s.text = unsafe.String(start, length+more)
	s.room -= uint32(more)
	return unsafe.Slice(start, length+more)[length:]
}

// move is lengthen into new memory, which has as much room again.
func (s *String) move(vm *VM, more int) []byte {
	needed := len(s.text) + more
	vm.AllowBytes(needed)
	room := min(max(needed, leastRoom-needed), math.MaxInt32)
	buffer := make([]byte, needed+room)
	length := copy(buffer, s.text)
	s.text = unsafe.String(&buffer[0], needed)
	s.room = uint32(room)
	return buffer[length:needed]
}

// Equal is ==. Text that is not ASCII differs from the same bytes in another encoding.
func (s *String) Equal(other *String) bool {
	return s.text == other.text && (s.binary == other.binary || rubyfmt.IsASCII(s.text))
}
