// Package py holds the values that Jinja templates and overrides are made of.
// They act and print as Python's do.
//
//	value.go       the types, truth, and iteration
//	dict.go        the ordered mapping
//	fault.go       how an operation fails, and the limits on size and depth
//	repr.go        str() and repr()
//	compare.go     == and <
//	arith.go       the arithmetic operators
//	percent.go     the % operator on strings
//	format.go      str.format and its specifications
//	random.go      the generator of random numbers, for a seed
//	time.go        dates and strftime
//	json.go        JSON, read and written as Python does
//	yamlread.go    YAML 1.1, read as PyYAML does
//	yamlwrite.go   and written
//	puppet.go      values that come from Puppet code
//	yamlscalar.go  one YAML scalar, for a reader that keeps positions
//
// Lists and mappings are shared by reference, so a value belongs to one render.
package py

import (
	"math/big"
	"unicode/utf8"
)

// Value is any Python value.
type Value interface {
	// TypeName returns Python's name for the type, for messages.
	TypeName() string
}

type (
	// NoneType is the type of None.
	NoneType struct{}
	// Bool is True or False. In arithmetic it is 1 or 0.
	Bool bool
	// Int is an integer of any size. The number is never changed.
	Int struct{ Big *big.Int }
	// Float is a double-precision number.
	Float float64
	// Str is text. Bytes that are not UTF-8 count as one character each.
	Str string
	// Unsafe is a string that is never treated as a template. It exists only
	// in variables and overrides that have not been expanded yet.
	Unsafe string
	// List is a sequence that may be changed in place.
	List struct{ Items []Value }
	// Tuple is a sequence that is never changed.
	Tuple []Value
	// Set is YAML's !!set. Unlike Python's, it keeps the written order.
	Set struct{ Members *Dict }
)

// Undefined stands for a variable, key or attribute that does not exist. It
// may be passed around and tested; any other use fails with Why.
type Undefined struct {
	Why string
	// Quiet marks the result of "x if false", which prints as nothing.
	Quiet bool
}

// None is Python's None.
var None Value = NoneType{}

// TypeName implements Value.
func (NoneType) TypeName() string { return "NoneType" }

// TypeName implements Value.
func (Bool) TypeName() string { return "bool" }

// TypeName implements Value.
func (Int) TypeName() string { return "int" }

// TypeName implements Value.
func (Float) TypeName() string { return "float" }

// TypeName implements Value.
func (Str) TypeName() string { return "str" }

// TypeName implements Value.
func (Unsafe) TypeName() string { return "str" }

// TypeName implements Value.
func (*List) TypeName() string { return "list" }

// TypeName implements Value.
func (Tuple) TypeName() string { return "tuple" }

// TypeName implements Value.
func (Set) TypeName() string { return "set" }

// TypeName implements Value.
func (Undefined) TypeName() string { return "undefined" }

// Error makes an Undefined the error that its use gives.
func (u Undefined) Error() string { return u.Why }

// NewInt returns i as an Int.
func NewInt(i int) Int { return Int{big.NewInt(int64(i))} }

// NewList returns a List that owns items.
func NewList(items ...Value) *List {
	CheckSize(len(items))
	return &List{Items: items}
}

// StrList returns a List of the given strings.
func StrList(items []string) *List {
	out := make([]Value, len(items))
	for i, item := range items {
		out[i] = Str(item)
	}
	return NewList(out...)
}

// IsNone reports whether v is None. Values must not be compared with ==,
// which panics on a Tuple.
func IsNone(v Value) bool { return Is[NoneType](v) }

// Is reports whether v has the type T.
func Is[T Value](v Value) bool {
	_, ok := v.(T)
	return ok
}

// Defined returns v, and fails if it is Undefined.
func Defined(v Value) Value {
	if u, ok := v.(Undefined); ok {
		Check(u)
	}
	return v
}

// Truth reports whether a condition holds for v.
func Truth(v Value) bool {
	switch v := v.(type) {
	case NoneType:
		return false
	case Bool:
		return bool(v)
	case Int:
		return v.Big.Sign() != 0
	case Float:
		return v != 0
	case Str:
		return v != ""
	case *List, Tuple, *Dict, Set:
		return Len(v) > 0
	case Undefined:
		if v.Quiet {
			return false
		}
	}
	Defined(v)
	return true
}

// Len returns the number of characters or items in v.
func Len(v Value) int {
	switch v := v.(type) {
	case Str:
		return utf8.RuneCountInString(string(v))
	case *Dict:
		return v.Len()
	}
	return len(Items(v))
}

// Iterable reports whether Items accepts v.
func Iterable(v Value) bool {
	switch v.(type) {
	case Str, *List, Tuple, *Dict, Set:
		return true
	}
	return false
}

// Sequence returns the items of a list or tuple.
func Sequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Items returns what iterating over v yields. The caller must not change it.
func Items(v Value) []Value {
	if items, ok := Sequence(v); ok {
		return items
	}
	switch v := v.(type) {
	case *Dict:
		return v.Keys()
	case Set:
		return v.Members.Keys()
	case Str:
		var chars []Value
		for rest := string(v); rest != ""; {
			_, size := utf8.DecodeRuneInString(rest)
			chars, rest = append(chars, Str(rest[:size])), rest[size:]
		}
		return chars
	case Undefined:
		if v.Quiet {
			return nil
		}
	}
	Raise("a value of type %s cannot be iterated", Defined(v).TypeName())
	return nil
}

// Index returns v, an integer or boolean, as an int.
func Index(v Value) int {
	n, ok := AsInt(v)
	if !ok {
		Raise("expected an integer, got %s", Defined(v).TypeName())
	}
	if n.BitLen() > 62 {
		Raise("the integer is too large")
	}
	return int(n.Int64())
}

// Text returns v, which must be a string.
func Text(v Value) string {
	s, ok := v.(Str)
	if !ok {
		Raise("expected a string, got %s", Defined(v).TypeName())
	}
	return string(s)
}
