package datatype

import (
	"slices"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Callable is a lambda as a value.
type Callable interface {
	value.Value
	CallableType() *Type
}

// Opaque is an instance of an Object type that has no attributes, such as Puppet::LookupContext.
type Opaque interface {
	value.Value
	TypeName() string
}

// Infer returns the type of v, with one type for all the elements of a
// collection: type(v, 'reduced').
func Infer(v value.Value) *Type {
	if t, ok := AsType(v); ok {
		return wrap(BaseType, t)
	}
	switch v := v.(type) {
	case value.String:
		return stringOf(string(v))
	case value.Int:
		return between(BaseInteger, v, v)
	case value.Float:
		return between(BaseFloat, v, v)
	case value.Bool:
		return &Type{base: BaseBoolean, exact: v}
	case value.Array:
		return arrayOf(commonOf(v), exactly(len(v)))
	case *value.Hash:
		return hashOf(commonOf(v.Keys()), commonOf(v.Values()), exactly(v.Len()))
	case *regexp.Regexp:
		return &Type{base: BaseRegexp, patterns: []*regexp.Regexp{v}}
	case *value.Sensitive:
		return wrap(BaseSensitive, Infer(v.Unwrap()).Generalize())
	case Timespan:
		return between(BaseTimespan, v, v)
	case Timestamp:
		return between(BaseTimestamp, v, v)
	case *URI:
		return v.exactType()
	case *Object, *value.Deferred:
		return asObject(v).exactType()
	case *Iterator:
		return wrap(BaseIterator, v.elem())
	case Callable:
		return v.CallableType()
	case Opaque:
		return builtInObject(v.TypeName())
	}
	if _, isSymbol := v.(value.Symbol); isSymbol {
		return &Type{base: BaseRuntime, args: value.Strings([]string{"ruby", "Symbol"})}
	}
	if v.Kind() == value.KindObject {
		return Bare(BaseRuntime)
	}
	t, _ := Core(v.Kind().String())
	return t
}

// InferDetailed returns the type of v, with a type for each element: type(v).
func InferDetailed(v value.Value) *Type {
	switch v := v.(type) {
	case value.Array:
		if len(v) > 0 {
			return tupleOf(mapped(v, InferDetailed), nil)
		}
	case *value.Hash:
		if v.Len() > 0 {
			return inferStruct(v)
		}
	case *SemVer:
		return &Type{base: BaseSemVer, args: value.Array{rangeBetween(v, v, false)}}
	}
	return Infer(v)
}

func inferStruct(h *value.Hash) *Type {
	if !every(h.Pairs(), func(p value.Pair) bool { return p.Key.Kind() == value.KindString && p.Key.String() != "" }) {
		return hashOf(anyOf(h.Keys()), anyOf(h.Values()), exactly(h.Len()))
	}
	return &Type{base: BaseStruct, members: mapped(h.Pairs(), func(p value.Pair) member {
		return member{name: p.Key.String(), value: InferDetailed(p.Value)}
	})}
}

func anyOf(items value.Array) *Type {
	if len(items) == 0 {
		return Bare(BaseUnit)
	}
	return variantOf(mapped(items, InferDetailed)...)
}

func commonOf(items value.Array) *Type {
	t := Bare(BaseUnit)
	for _, item := range items {
		t = common(t, Infer(item))
	}
	return t
}

// common returns a type that holds both a and b. As in Puppet, it overlooks Undef.
func common(a, b *Type) *Type {
	switch {
	case a.base == BaseUndef && b.base != BaseUnit, a.base == BaseUnit:
		return b
	case b.base == BaseUndef, covers(a, b):
		return a
	case covers(b, a):
		return b
	case a.literals() != nil && b.literals() != nil:
		return enumOf(slices.Concat(a.literals(), b.literals()), false)
	case a.base == b.base:
		if t := commonOfBase(a, b); t != nil {
			return t
		}
	}
	for _, t := range []*Type{Bare(BaseNumeric), Bare(BaseScalarData), Bare(BaseScalar), dataType(), richDataType()} {
		if covers(t, a) && covers(t, b) {
			return t
		}
	}
	return Bare(BaseAny)
}

func commonOfBase(a, b *Type) *Type {
	switch a.base {
	case BaseArray:
		return arrayOf(common(a.elem, b.elem), nil)
	case BaseHash:
		return hashOf(common(a.key, b.key), common(a.elem, b.elem), nil)
	case BaseType:
		return wrap(BaseType, common(orBare(a.elem, BaseAny), orBare(b.elem, BaseAny)))
	case BaseInteger, BaseFloat:
		return spanning(a, b)
	case BaseString:
		if a.size != nil && b.size != nil {
			return &Type{base: BaseString, size: &size{min(a.size.min, b.size.min), max(a.size.max, b.size.max)}}
		}
		return Bare(BaseString)
	case BasePattern:
		return mergePatterns([]*Type{a, b})
	case BaseVariant:
		return variantOf(a, b)
	case BaseResource:
		if a.name == b.name {
			return ResourceType(a.name)
		}
		return Bare(BaseResource)
	case BaseClass, BaseRegexp, BaseCallable:
		return Bare(a.base)
	}
	return nil
}

// Generalize returns t without the bounds and values in it: type(v, 'generalized').
func (t *Type) Generalize() *Type {
	switch t.base {
	case BaseInteger, BaseFloat, BaseString, BaseBoolean, BaseTimespan, BaseTimestamp, BaseURI, BaseCollection:
		return Bare(t.base)
	case BaseEnum:
		if len(t.words) == 0 {
			return Bare(BaseString)
		}
		return &Type{base: BaseString, size: lengths(t.words)}
	case BaseAlias:
		return t
	case BaseObject:
		return &Type{base: BaseObject, name: t.name, object: t.object}
	}
	general := t.withParts((*Type).Generalize)
	if t.base == BaseArray || t.base == BaseHash && !t.size.isZero() {
		general.size = nil
	}
	if t.base == BaseVariant {
		return variantOf(general.types...)
	}
	return general
}
