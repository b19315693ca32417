package datatype

import (
	"slices"
	"unicode/utf8"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

// Instance reports whether v is of type t. It fails only if a pattern gives no
// answer in time, or if t is an Init of something that cannot be made.
func Instance(t *Type, v value.Value) (bool, error) {
	var c checker
	ok := c.instance(t, v, nil)
	return ok && c.err == nil, c.err
}

// is is Instance for this package's own types, which cannot fail.
func is(t *Type, v value.Value) bool { return new(checker).instance(t, v, nil) }

// checker holds the state of one question about types.
type checker struct {
	err error
	// open lists the comparisons with aliases that are under way.
	open []comparison
	// ignoresInit makes every Init hold nothing but other Init types.
	ignoresInit bool
}

func (c *checker) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *checker) matchesAny(patterns []*regexp.Regexp, s string) bool {
	for _, re := range patterns {
		if c.err != nil {
			return false
		}
		found, err := re.Matches(s)
		if c.note(err); found {
			return true
		}
	}
	return len(patterns) == 0
}

// trail lists the aliases and Init types opened for one value. Meeting one again adds nothing.
type trail struct {
	opened *Type
	outer  *trail
}

func (step *trail) has(t *Type) bool {
	for ; step != nil; step = step.outer {
		if step.opened == t {
			return true
		}
	}
	return false
}

func (c *checker) instance(t *Type, v value.Value, opened *trail) bool {
	switch t.base {
	case BaseAny, BaseUnit:
		return true
	case BaseAlias:
		return !opened.has(t) && c.instance(t.meaning(), v, &trail{t, opened})
	case BaseOptional:
		return v == value.Undef || t.elem != nil && c.instance(t.elem, v, opened)
	case BaseNotUndef:
		return v != value.Undef && (t.elem == nil || c.instance(t.elem, v, opened))
	case BaseVariant:
		for _, choice := range t.types {
			if c.instance(choice, v, opened) {
				return true
			}
		}
		return false
	case BaseInit:
		return !opened.has(t) && c.instance(c.initSources(t), v, &trail{t, opened})
	case BaseIterable:
		if t.elem == nil || t.elem.base == BaseAny {
			_, ok := Iterate(v)
			return ok
		}
		return c.assignable(t, Infer(v))
	}
	switch v := v.(type) {
	case value.String:
		return c.stringInstance(t, string(v))
	case value.Array:
		return c.arrayInstance(t, v)
	case *value.Hash:
		return c.hashInstance(t, v)
	}
	return c.otherInstance(t, v)
}

func (c *checker) stringInstance(t *Type, s string) bool {
	switch t.base {
	case BaseScalar, BaseScalarData:
		return true
	case BaseString:
		if t.exact != nil {
			return t.exact.String() == s
		}
		return t.size == nil || t.size.allows(utf8.RuneCountInString(s))
	case BaseEnum:
		if t.foldCase {
			return slices.ContainsFunc(t.words, func(word string) bool { return compareFolded(word, s) == 0 })
		}
		_, found := slices.BinarySearch(t.words, s)
		return found
	case BasePattern:
		return c.matchesAny(t.patterns, s)
	}
	return false
}

func (c *checker) arrayInstance(t *Type, items value.Array) bool {
	switch t.base {
	case BaseCollection:
		return t.size.allows(len(items))
	case BaseArray:
		return t.size.allows(len(items)) &&
			(t.elem.base == BaseAny || every(items, func(item value.Value) bool { return c.instance(t.elem, item, nil) }))
	case BaseTuple:
		if length := t.tupleSize(); !length.allows(len(items)) {
			return false
		}
		for i, item := range items {
			if len(t.types) > 0 && !c.instance(t.position(i), item, nil) {
				return false
			}
		}
		return true
	}
	return false
}

func (c *checker) hashInstance(t *Type, h *value.Hash) bool {
	switch t.base {
	case BaseCollection:
		return t.size.allows(h.Len())
	case BaseHash:
		return t.size.allows(h.Len()) && (t.key.base == BaseAny && t.elem.base == BaseAny || every(h.Pairs(), func(p value.Pair) bool {
			return c.instance(t.key, p.Key, nil) && c.instance(t.elem, p.Value, nil)
		}))
	case BaseStruct:
		found := 0
		return every(t.members, func(m member) bool {
			v, ok := h.Field(m.name)
			if !ok {
				return m.optional
			}
			found++
			return c.instance(m.value, v, nil)
		}) && found == h.Len()
	}
	return false
}

func (c *checker) otherInstance(t *Type, v value.Value) bool {
	kind := v.Kind()
	switch t.base {
	case BaseUndef:
		return kind == value.KindUndef
	case BaseDefault:
		return kind == value.KindDefault
	case BaseBoolean:
		return kind == value.KindBool && (t.exact == nil || t.exact == v)
	case BaseInteger:
		return kind == value.KindInt && t.holds(v)
	case BaseFloat:
		return kind == value.KindFloat && t.holds(v)
	case BaseTimespan:
		return kind == value.KindTimespan && t.holds(v)
	case BaseTimestamp:
		return kind == value.KindTimestamp && t.holds(v)
	case BaseNumeric:
		return kind == value.KindInt || kind == value.KindFloat
	case BaseScalarData:
		return kind == value.KindInt || kind == value.KindFloat || kind == value.KindBool
	case BaseBinary:
		return kind == value.KindBinary
	case BaseSensitive:
		secret, ok := v.(*value.Sensitive)
		return ok && c.instance(t.elem, secret.Unwrap(), nil)
	case BaseType:
		other, ok := AsType(v)
		return ok && (t.elem == nil || c.assignable(t.elem, other))
	case BaseSemVer:
		return kind == value.KindSemVer && (len(t.args) == 0 ||
			slices.ContainsFunc(t.args, func(r value.Value) bool { return r.(*SemVerRange).Includes(v) }))
	case BaseURI, BaseObject:
		if _, isType := AsType(v); isType { // to Puppet a type is itself an object
			return t.base == BaseObject && t.object == nil
		}
		if opaque, ok := v.(Opaque); ok && t == lookupContextType() && opaque.TypeName() == t.name {
			return true // A Hiera backend's is checked at each of its calls.
		}
		own := Infer(v)
		if t.base == BaseObject && t.object != nil && t.object == own.object && t.fields.Len() == 0 {
			return true
		}
		return c.assignable(t.Generalize(), own) && every(t.fields.Pairs(), func(p value.Pair) bool {
			part, _ := Member(v, p.Key.String())
			return c.fits(p.Value, part)
		})
	case BaseScalar, BaseRegexp, BaseSemVerRange, BaseIterator, BaseCallable:
		return c.assignable(t, Infer(v))
	}
	return false
}

// holds reports whether a number or time is within t's bounds.
func (t *Type) holds(v value.Value) bool {
	return (t.from == nil || orderNumbers(t.from, v) <= 0) && (t.to == nil || orderNumbers(v, t.to) <= 0)
}

// fits matches one part of a URI or Error against a type, pattern or value.
func (c *checker) fits(pattern, v value.Value) bool {
	switch pattern := pattern.(type) {
	case *Type:
		return c.instance(pattern, v, nil)
	case *regexp.Regexp:
		return v.Kind() == value.KindString && c.matchesAny([]*regexp.Regexp{pattern}, v.String())
	}
	return Equals(pattern, v)
}
