// Package datatype is Puppet's type system, with the values that only it can make.
//
//	type.go          Type, and the core types by name
//	parameterize.go  T[...]
//	alias.go         aliases, which may be recursive, and their normal form
//	parse.go         type expressions from text
//	text.go          types and objects as text
//	instance.go      whether a value is of a type
//	assignable.go    whether one type holds another
//	infer.go         the type of a value
//	mismatch*.go     why a value is not of a type, or a call fits no signature
//	compare.go       == and < between values
//	new*.go          T.new
//	format*.go       String(value, format)
//	object.go        Object types and their instances, Error and Deferred
//	iterator.go      what can be iterated
//	time*.go, semver*.go, uri.go  the other values
//	rich.go          all of these in the wire format
//	attributes.go    an object's attributes, and a type's alternatives
//	error.go         making an Error
//
// A Type is immutable once made (an alias, once defined), so it may be shared
// between goroutines.
package datatype

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Base says which core type a Type is a form of.
type Base uint8

// The bases, in the order of baseNames.
const (
	BaseAny Base = iota
	BaseUndef
	BaseDefault
	BaseScalar
	BaseScalarData
	BaseNumeric
	BaseInteger
	BaseFloat
	BaseString
	BaseEnum
	BasePattern
	BaseBoolean
	BaseRegexp
	BaseSemVer
	BaseTimespan
	BaseTimestamp
	BaseSemVerRange
	BaseBinary
	BaseURI
	BaseCollection
	BaseArray
	BaseHash
	BaseTuple
	BaseStruct
	BaseVariant
	BaseOptional
	BaseNotUndef
	BaseType
	BaseSensitive
	BaseIterable
	BaseIterator
	BaseInit
	BaseCallable
	BaseCatalogEntry
	BaseResource
	BaseClass
	BaseRuntime
	BaseObject
	BaseTypeSet
	BaseAlias
	BaseReference
	// BaseUnit is the element of an empty collection. It fits every type.
	BaseUnit
)

var baseNames = [...]string{
	"Any", "Undef", "Default", "Scalar", "ScalarData", "Numeric", "Integer", "Float", "String", "Enum",
	"Pattern", "Boolean", "Regexp", "SemVer", "Timespan", "Timestamp", "SemVerRange", "Binary", "URI",
	"Collection", "Array", "Hash", "Tuple", "Struct", "Variant", "Optional", "NotUndef", "Type", "Sensitive",
	"Iterable", "Iterator", "Init", "Callable", "CatalogEntry", "Resource", "Class", "Runtime", "Object",
	"TypeSet", "TypeAlias", "TypeReference", "Unit",
}

func (b Base) String() string { return baseNames[b] }

// Type is a data type. Which fields count depends on its base.
type Type struct {
	base Base
	// foldCase makes an Enum ignore case.
	foldCase bool
	// name is that of an alias, reference, object, resource type or class.
	name string
	// from and to bound numbers and times. Nil leaves that end open.
	from, to value.Value
	// size bounds a string or collection, or is nil.
	size *size
	// elem is what the type wraps: an Array's element, a Hash's value, an
	// alias's meaning, a Callable's Tuple of parameters, the T of Optional[T].
	elem *Type
	key  *Type
	// block and returns belong to a Callable.
	block, returns *Type
	// types are the choices of a Variant, or the positions of a Tuple.
	types    []*Type
	members  []member
	words    []string // of an Enum, sorted
	patterns []*regexp.Regexp
	// exact is the one String or Boolean allowed, or a resource's title.
	exact value.Value
	// args are Init's extra arguments, SemVer's ranges, or Runtime's two names.
	args value.Array
	// fields constrain the parts of a URI or the attributes of an Error.
	fields *value.Hash
	object *objectSpec
}

// member is one entry of a Struct.
type member struct {
	name     string
	optional bool // whether the key may be missing
	value    *Type
}

// size is an inclusive range of lengths.
type size struct{ min, max int64 }

const unlimited = math.MaxInt64

func exactly(n int) *size { return &size{int64(n), int64(n)} }

// orAny reads a missing size as any size.
func (s *size) orAny() size {
	if s == nil {
		return size{0, unlimited}
	}
	return *s
}

func (s *size) allows(n int) bool { return s == nil || s.min <= int64(n) && int64(n) <= s.max }

func (s size) covers(other size) bool { return s.min <= other.min && other.max <= s.max }

func (s *size) isZero() bool { return s != nil && s.max == 0 }

// Resolver finds the type of a name that is not a core type's. It returns nil
// if there is none. A nil Resolver knows no names.
type Resolver func(name string) (*Type, error)

var bareTypes = sync.OnceValue(func() *[len(baseNames)]Type {
	var all [len(baseNames)]Type
	for i := range all {
		all[i].base = Base(i)
	}
	anything := &all[BaseAny]
	all[BaseArray].elem, all[BaseSensitive].elem = anything, anything
	all[BaseHash].key, all[BaseHash].elem = anything, anything
	all[BaseAlias].name, all[BaseReference].name = "UnresolvedAlias", "UnresolvedReference"
	return &all
})

// Bare returns a base's type without parameters.
func Bare(base Base) *Type { return &bareTypes()[base] }

// Core returns the built-in type of a name, in any letter case.
func Core(name string) (*Type, bool) {
	for base, known := range baseNames[:BaseUnit] {
		if len(known) == len(name) && strings.EqualFold(known, name) {
			return Bare(Base(base)), true
		}
	}
	switch strings.ToLower(name) {
	case "data":
		return dataType(), true
	case "richdata":
		return richDataType(), true
	case "richdatakey":
		return richKeyType(), true
	case "puppet::lookupkey":
		return &Type{base: BaseAlias, name: "Puppet::LookupKey", elem: richKeyType()}, true
	case "puppet::lookupvalue":
		return &Type{base: BaseAlias, name: "Puppet::LookupValue", elem: richDataType()}, true
	case "error":
		return errorType(), true
	case "deferred":
		return deferredType(), true
	case "puppet::lookupcontext":
		return lookupContextType(), true
	case "annotation":
		return annotationType(), true
	}
	return nil, false
}

// AsType returns the type that v is, if it is one. A resource reference is.
func AsType(v value.Value) (*Type, bool) {
	switch v := v.(type) {
	case *Type:
		return v, true
	case value.Ref:
		if v.Type == "Class" {
			return &Type{base: BaseClass, name: strings.ToLower(v.Title)}, true
		}
		return &Type{base: BaseResource, name: v.Type, exact: value.String(v.Title)}, true
	}
	return nil, false
}

// Value undoes AsType: the type of one resource or class is a value.Ref.
func (t *Type) Value() value.Value {
	switch {
	case t.base == BaseClass && t.name != "":
		return value.NewRef("Class", t.name)
	case t.base == BaseResource && t.exact != nil:
		return value.Ref{Type: t.name, Title: t.exact.String()}
	}
	return t
}

// ResourceType returns the type of all resources of one kind, such as File.
func ResourceType(name string) *Type { return &Type{base: BaseResource, name: value.TypeName(name)} }

// Reference returns the placeholder for a name that nothing defines. It has no instances.
func Reference(name string) *Type { return &Type{base: BaseReference, name: name} }

// Kind implements value.Value.
func (*Type) Kind() value.Kind { return value.KindType }

// Base returns the core type that t is a form of.
func (t *Type) Base() Base { return t.base }

// Name returns the name of an alias, object, resource type, class or unresolved
// reference. It is empty for every other type, and for the bare Resource and Class.
func (t *Type) Name() string { return t.name }

// Elem returns the type that t wraps, or nil: the T of Optional[T], Type[T]
// or Array[T], or a Hash's values.
func (t *Type) Elem() *Type { return t.elem }

// Identity implements value.Identifier. Variants in any order are the same.
func (t *Type) Identity() string {
	w := writer{identity: true}
	w.typ(t)
	return string(w.out)
}

// PlainlyDiffers implements value.Distinguisher for the keys of a Struct, such as Optional['name'].
func (t *Type) PlainlyDiffers(v value.Value) bool {
	other, isType := v.(*Type)
	if !isType || t.base != BaseOptional || other.base != BaseOptional || t.elem == nil || other.elem == nil {
		return false
	}
	a, b := t.elem, other.elem
	return a.base == BaseString && b.base == BaseString && a.exact != nil && b.exact != nil && a.exact != b.exact
}

// same reports whether two types are written alike, which is stricter than ==.
func same(a, b *Type) bool {
	return a == b || a != nil && b != nil && a.base == b.base && a.Identity() == b.Identity()
}

func wrap(base Base, elem *Type) *Type { return &Type{base: base, elem: elem} }

func stringOf(s string) *Type { return &Type{base: BaseString, exact: value.String(s)} }

func between(base Base, from, to value.Value) *Type { return &Type{base: base, from: from, to: to} }

func enumOf(words []string, foldCase bool) *Type {
	words = slices.Clone(words)
	slices.Sort(words)
	return &Type{base: BaseEnum, words: slices.Compact(words), foldCase: foldCase}
}

func patternOf(patterns []*regexp.Regexp) *Type {
	return &Type{base: BasePattern, patterns: distinct(patterns, (*regexp.Regexp).Identity)}
}

func arrayOf(elem *Type, length *size) *Type {
	if length.isZero() {
		elem = Bare(BaseUnit)
	}
	return &Type{base: BaseArray, elem: elem, size: length}
}

func hashOf(key, elem *Type, length *size) *Type {
	if length.isZero() {
		key, elem = Bare(BaseUnit), Bare(BaseUnit)
	}
	return &Type{base: BaseHash, key: key, elem: elem, size: length}
}

func tupleOf(types []*Type, length *size) *Type {
	return &Type{base: BaseTuple, types: types, size: length}
}

// variantOf flattens inner Variants and drops repeats. One choice is its own type.
func variantOf(choices ...*Type) *Type {
	flat := make([]*Type, 0, len(choices))
	for _, t := range choices {
		if t.base == BaseVariant {
			flat = append(flat, t.types...)
		} else {
			flat = append(flat, t)
		}
	}
	if mayRepeat(flat) {
		flat = distinct(flat, (*Type).Identity)
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return &Type{base: BaseVariant, types: flat}
}

// mayRepeat is false if the types plainly differ, which spares writing them out.
func mayRepeat(types []*Type) bool {
	const few = 16
	if len(types) > few {
		return true
	}
	for i, t := range types {
		if slices.ContainsFunc(types[:i], func(other *Type) bool { return other.base == t.base && (t.base != BaseAlias || other.name == t.name) }) {
			return true
		}
	}
	return false
}

// tupleSize returns how many elements a Tuple allows.
func (t *Type) tupleSize() size {
	if t.size != nil || len(t.types) == 0 {
		return t.size.orAny()
	}
	return *exactly(len(t.types))
}

// position returns the type of a Tuple's element. The last type repeats.
func (t *Type) position(i int) *Type { return t.types[min(i, len(t.types)-1)] }

// structSize returns how many entries a Struct allows.
func (t *Type) structSize() size {
	s := size{max: int64(len(t.members))}
	for _, m := range t.members {
		if !m.optional {
			s.min++
		}
	}
	return s
}

func (t *Type) member(name string) (member, bool) {
	if i := slices.IndexFunc(t.members, func(m member) bool { return m.name == name }); i >= 0 {
		return t.members[i], true
	}
	return member{}, false
}

func (m member) keyType() *Type {
	if m.optional {
		return wrap(BaseOptional, stringOf(m.name))
	}
	return stringOf(m.name)
}

// parts returns the types directly inside t, an alias's meaning among them.
func (t *Type) parts() []*Type {
	parts := append([]*Type{t.key, t.elem, t.block, t.returns}, t.types...)
	for _, m := range t.members {
		parts = append(parts, m.value)
	}
	return slices.DeleteFunc(parts, func(part *Type) bool { return part == nil })
}

func (t *Type) hasParts() bool {
	return cmp.Or(t.key, t.elem, t.block, t.returns) != nil || len(t.types) > 0 || len(t.members) > 0
}

// withParts returns a copy of t with change applied to each type directly inside.
func (t *Type) withParts(change func(*Type) *Type) *Type {
	out := *t
	for _, part := range []**Type{&out.key, &out.elem, &out.block, &out.returns} {
		if *part != nil {
			*part = change(*part)
		}
	}
	out.types = mapped(t.types, change)
	out.members = mapped(t.members, func(m member) member { m.value = change(m.value); return m })
	return &out
}

func mapped[From, To any](items []From, change func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func distinct[T any](items []T, identity func(T) string) []T {
	if len(items) < 2 {
		return items
	}
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		id := identity(item)
		repeat := seen[id]
		seen[id] = true
		return repeat
	})
}
