package datatype

import (
	"slices"
	"unicode/utf8"

	"bunraku/internal/value"
)

// Assignable reports whether every instance of from is one of to. It fails as Instance does.
func Assignable(to, from *Type) (bool, error) {
	var c checker
	ok := c.assignable(to, from)
	return ok && c.err == nil, c.err
}

// covers is Assignable where a failure can only change the wording of a message.
func covers(to, from *Type) bool { return new(checker).assignable(to, from) }

func (t *Type) allowsUndef() bool { return covers(t, Bare(BaseUndef)) }

type comparison struct{ to, from *Type }

func (c *checker) assignable(to, from *Type) bool {
	if to.base == BaseAny || to.base == BaseUnit || from.base == BaseUnit {
		return true
	}
	switch from.base {
	case BaseAlias:
		// Recursive types agree if nothing but the same question is left.
		return to == from || slices.Contains(c.open, comparison{to, from}) || c.opening(to, from, to, from.meaning())
	case BaseVariant:
		if to.base == BaseVariant && len(to.types) == 0 || to.base == BaseNotUndef && to.elem == nil && len(from.types) == 0 {
			return true
		}
		return len(from.types) > 0 && every(from.types, func(choice *Type) bool { return c.assignable(to, choice) })
	case BaseOptional:
		return to.allowsUndef() && (from.elem == nil || c.assignable(to, from.elem))
	case BaseNotUndef:
		if from.elem != nil && !from.elem.allowsUndef() {
			return c.assignable(to, from.elem)
		}
	}
	return c.holdsPlain(to, from)
}

// opening compares the meaning of an alias, and notes that it is doing so.
func (c *checker) opening(to, from, openedTo, openedFrom *Type) bool {
	c.open = append(c.open, comparison{to, from})
	ok := c.assignable(openedTo, openedFrom)
	c.open = c.open[:len(c.open)-1]
	return ok
}

// looping reports whether an alias or an Init leads back to itself while from stays the same.
func (c *checker) looping(to, from *Type) bool {
	for _, open := range slices.Backward(c.open) {
		if open.from != from {
			break
		}
		if open.to == to {
			return true
		}
	}
	return false
}

// holdsPlain is assignable for a from that is not an alias or a choice.
func (c *checker) holdsPlain(to, from *Type) bool {
	switch to.base {
	case BaseAlias:
		return !c.looping(to, from) && c.opening(to, from, to.meaning(), from)
	case BaseVariant:
		return slices.ContainsFunc(to.types, func(choice *Type) bool { return c.assignable(choice, from) })
	case BaseOptional:
		return from.base == BaseUndef || to.elem == nil || c.assignable(to.elem, from)
	case BaseNotUndef:
		return from.base != BaseAny && from.base != BaseUndef && (to.elem == nil || c.assignable(to.elem, from))
	case BaseScalar:
		return from.base >= BaseScalar && from.base <= BaseSemVerRange
	case BaseScalarData:
		return from.base >= BaseScalarData && from.base <= BaseBoolean
	case BaseNumeric:
		return from.base >= BaseNumeric && from.base <= BaseFloat
	case BaseCatalogEntry:
		return from.base >= BaseCatalogEntry && from.base <= BaseClass
	case BaseString, BaseEnum, BasePattern:
		return from.base >= BaseString && from.base <= BasePattern && c.holdsStrings(to, from)
	case BaseCollection:
		return from.base >= BaseCollection && from.base <= BaseStruct && to.size.orAny().covers(from.collectionSize())
	case BaseArray, BaseTuple:
		return (from.base == BaseArray || from.base == BaseTuple) && c.holdsArrays(to, from)
	case BaseHash, BaseStruct:
		return (from.base == BaseHash || from.base == BaseStruct) && c.holdsHashes(to, from)
	case BaseIterable:
		elem, ok := from.iterated()
		return ok && (to.elem == nil || to.elem.base == BaseAny || elem != nil && c.assignable(to.elem, elem))
	case BaseInit:
		if from.base != BaseInit {
			return !c.ignoresInit && !c.looping(to, from) && c.opening(to, from, c.initSources(to), from)
		}
	}
	return to.base == from.base && c.holdsOwnBase(to, from)
}

func (c *checker) holdsOwnBase(to, from *Type) bool {
	switch to.base {
	case BaseInteger, BaseFloat, BaseTimespan, BaseTimestamp:
		return (to.from == nil || from.from != nil && to.holds(from.from)) && (to.to == nil || from.to != nil && to.holds(from.to))
	case BaseBoolean, BaseRegexp, BaseClass:
		return to.exact == nil && to.patterns == nil && to.name == "" || same(to, from)
	case BaseRuntime:
		return to.args == nil || same(to, from)
	case BaseReference:
		return to.name == from.name
	case BaseResource:
		return to.name == "" || to.name == from.name && (to.exact == nil || to.exact == from.exact)
	case BaseType, BaseSensitive, BaseIterator, BaseInit:
		return to.elem == nil || from.elem != nil && c.assignable(to.elem, from.elem)
	case BaseSemVer:
		return len(to.args) == 0 || len(from.args) > 0 && every(from.args, func(inner value.Value) bool {
			return slices.ContainsFunc(to.args, func(r value.Value) bool { return r.(*SemVerRange).covers(inner.(*SemVerRange)) })
		})
	case BaseCallable:
		return c.holdsCallables(to, from)
	case BaseURI:
		return c.holdsFields(to, from)
	case BaseObject:
		return to.object == nil || from.descendsFrom(to) && c.holdsFields(to, from)
	}
	return true
}

func (c *checker) holdsFields(to, from *Type) bool {
	return every(to.fields.Pairs(), func(p value.Pair) bool {
		given, ok := from.fields.Get(p.Key)
		wider, isType := p.Value.(*Type)
		if narrower, both := given.(*Type); both && isType {
			return c.assignable(wider, narrower)
		}
		return ok && c.fits(p.Value, given)
	})
}

// holdsStrings compares two of String, Enum and Pattern.
func (c *checker) holdsStrings(to, from *Type) bool {
	if to.size == nil && to.exact == nil && len(to.words)+len(to.patterns) == 0 || same(to, from) {
		return true
	}
	if words := from.literals(); words != nil {
		if from.foldCase && to.base == BaseEnum && !to.foldCase {
			return false
		}
		return every(words, func(word string) bool { return c.stringInstance(to, word) })
	}
	return to.size != nil && to.size.covers(from.size.orAny())
}

func (t *Type) collectionSize() size {
	switch {
	case t.base == BaseStruct:
		return *exactly(len(t.members))
	case t.base == BaseTuple && t.size == nil:
		return *exactly(len(t.types))
	}
	return t.size.orAny()
}

// holdsArrays compares two of Array and Tuple.
func (c *checker) holdsArrays(to, from *Type) bool {
	if to.base == BaseArray {
		return to.size.orAny().covers(from.collectionSize()) &&
			every(from.parts(), func(elem *Type) bool { return c.assignable(to.elem, elem) })
	}
	given := from.tupleSize()
	switch {
	case !to.tupleSize().covers(given):
		return false
	case len(to.types) == 0:
		return true
	case from.base == BaseArray:
		return every(to.types[:min(int64(len(to.types)), given.max)], func(t *Type) bool { return c.assignable(t, from.elem) })
	}
	for i, elem := range from.types {
		if !c.assignable(to.position(i), elem) {
			return false
		}
	}
	return true
}

// holdsHashes compares two of Hash and Struct.
func (c *checker) holdsHashes(to, from *Type) bool {
	switch {
	case to.base == BaseHash && from.base == BaseHash:
		return to.size.orAny().covers(from.size.orAny()) && c.assignable(to.key, from.key) && c.assignable(to.elem, from.elem)
	case to.base == BaseHash:
		return to.size.allows(len(from.members)) && every(from.members, func(m member) bool {
			return c.instance(to.key, value.String(m.name), nil) && c.assignable(to.elem, m.value)
		})
	case from.base == BaseHash:
		return to.structSize().covers(from.size.orAny()) && every(to.members, func(m member) bool {
			return m.optional || c.assignable(m.value, from.elem) && c.assignable(Bare(BaseString), from.key)
		})
	}
	found := 0
	return every(to.members, func(m member) bool {
		other, ok := from.member(m.name)
		if !ok {
			return m.optional
		}
		found++
		return (m.optional || !other.optional) && c.assignable(m.value, other.value)
	}) && found == len(from.members)
}

// holdsCallables asks that from takes every call that to does.
func (c *checker) holdsCallables(to, from *Type) bool {
	if to.returns != nil && !c.assignable(to.returns, orBare(from.returns, BaseAny)) {
		return false
	}
	return to.elem == nil || from.elem != nil && c.assignable(from.elem, to.elem) &&
		c.assignable(orBare(from.block, BaseUndef), orBare(to.block, BaseUndef))
}

func orBare(t *Type, base Base) *Type {
	if t == nil {
		return Bare(base)
	}
	return t
}

// iterated reports whether t's instances can be iterated, and the type of
// what that gives, which is nil if unknown.
func (t *Type) iterated() (*Type, bool) {
	pair := func(key, v *Type) *Type { return tupleOf([]*Type{key, v}, exactly(2)) }
	switch t.base {
	case BaseString, BaseEnum:
		return &Type{base: BaseString, size: exactly(1)}, true
	case BaseInteger:
		return Bare(BaseInteger), true
	case BaseArray, BaseIterable, BaseIterator, BaseCollection:
		return t.elem, true
	case BaseTuple:
		return variantOf(t.types...), true
	case BaseHash:
		return pair(t.key, t.elem), true
	case BaseStruct:
		return pair(variantOf(mapped(t.members, member.keyType)...), variantOf(t.parts()...)), true
	case BaseType:
		return t.elem, t.elem != nil && (t.elem.base == BaseEnum || t.elem.isFiniteRange())
	}
	return nil, false
}

func (t *Type) isFiniteRange() bool { return t.base == BaseInteger && t.from != nil && t.to != nil }

func lengths(words []string) *size {
	counts := mapped(words, func(word string) int64 { return int64(utf8.RuneCountInString(word)) })
	return &size{slices.Min(counts), slices.Max(counts)}
}
