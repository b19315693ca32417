package interp

import (
	"math/big"

	"bunraku/internal/value/regexp"
)

// Object is any Ruby value. It is never Go's nil. Its dynamic type must be
// comparable, since Go's == is Ruby's equal?.
type Object interface {
	Class() *Class
}

type (
	// NilValue is the type of Nil.
	NilValue struct{}
	// Bool is true or false.
	Bool bool
	// Int is an Integer that fits in 64 bits.
	Int int64
	// Float is a Float.
	Float float64
	// Symbol is a Symbol.
	Symbol string
)

// Nil is nil.
var Nil Object = NilValue{}

// BigInt is an Integer that does not fit in 64 bits. Make one with Integer.
type BigInt struct{ Value *big.Int }

// Integer returns n as an Int if it fits, and else as a *BigInt that keeps n.
func Integer(n *big.Int) Object {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return &BigInt{Value: n}
}

// smallIntegers spares the commonest numbers a call into Go's runtime as they become objects.
var smallIntegers = func() (all [256]Object) {
	for i := range all {
		all[i] = Int(i)
	}
	return all
}()

func boxed(n Int) Object {
	if uint64(n) < uint64(len(smallIntegers)) {
		return smallIntegers[n]
	}
	return n
}

// Range is a Range. Either end may be Nil.
type Range struct {
	From, To  Object
	Exclusive bool
}

// Regexp is a Regexp.
type Regexp struct{ *regexp.Regexp }

// MatchData is the result of a search that succeeded.
type MatchData struct {
	*regexp.Match
	Pattern *Regexp
	// Binary is set if the subject was a binary string.
	Binary bool
}

// Capture returns group i as a new string, or Nil if it took no part.
func (m *MatchData) Capture(i int) Object {
	if i < 0 || i >= m.Len() {
		return Nil
	}
	text, found := m.Group(i)
	if !found {
		return Nil
	}
	return &String{text: text, binary: m.Binary}
}

// Instance is an object of a class that has nothing but instance variables.
type Instance struct {
	Header
	class     *Class
	singleton *Class
	variables variables
}

// hasInstance is an Instance, or an object that embeds one.
type hasInstance interface {
	Mutable
	instance() *Instance
}

func (o *Instance) instance() *Instance { return o }

// NewInstance returns an object on which initialize has not been called.
func NewInstance(class *Class) *Instance { return &Instance{class: class} }

// Class implements Object.
func (NilValue) Class() *Class { return NilClass }

// Class implements Object.
func (b Bool) Class() *Class {
	if b {
		return TrueClass
	}
	return FalseClass
}

// Class implements Object.
func (Int) Class() *Class { return IntegerClass }

// Class implements Object.
func (*BigInt) Class() *Class { return IntegerClass }

// Class implements Object.
func (Float) Class() *Class { return FloatClass }

// Class implements Object.
func (Symbol) Class() *Class { return SymbolClass }

// Class implements Object.
func (*Range) Class() *Class { return RangeClass }

// Class implements Object.
func (*Regexp) Class() *Class { return RegexpClass }

// Class implements Object.
func (*MatchData) Class() *Class { return MatchDataClass }

// Class implements Object.
func (o *Instance) Class() *Class { return o.class }

// IsNil reports whether v is nil.
func IsNil(v Object) bool {
	_, isNil := v.(NilValue)
	return isNil
}

// Truthy reports whether a condition holds for v: all but nil and false do.
func Truthy(v Object) bool {
	switch v := v.(type) {
	case NilValue:
		return false
	case Bool:
		return bool(v)
	}
	return true
}

// Header is embedded in every object that can change or be frozen.
type Header struct {
	frozen bool
	// imported marks an object that stands for one of Puppet's values.
	imported bool
	// kept marks an object that outlives the call that made it.
	kept bool
}

func (h *Header) header() *Header { return h }

// Freeze forbids any further change.
func (h *Header) Freeze() { h.frozen = true }

// Frozen reports whether Freeze has been called.
func (h *Header) Frozen() bool { return h.frozen }

// Mutable is an object that embeds a Header. Whatever changes one calls VM.Modify first.
type Mutable interface {
	Object
	Freeze()
	Frozen() bool
	header() *Header
}

// Copier is an object that dup and clone can copy. The copy is not frozen.
type Copier interface {
	Copy() Object
}

// variables holds instance variables in the order in which they were first set.
type variables []variable

type variable struct {
	name  string
	value Object
}

func (all variables) get(name string) (Object, bool) {
	for i := range all {
		if all[i].name == name {
			return all[i].value, true
		}
	}
	return Nil, false
}

func (all *variables) set(name string, v Object) {
	for i := range *all {
		if (*all)[i].name == name {
			(*all)[i].value = v
			return
		}
	}
	*all = append(*all, variable{name, v})
}
