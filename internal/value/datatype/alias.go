package datatype

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/value"
)

// NewAlias returns an alias without a meaning yet. Register it before
// evaluating its body, which may then refer to it, and pass that to Define.
func NewAlias(name string) *Type { return &Type{base: BaseAlias, name: name} }

// Define gives an alias its meaning, once. If that is an Object type without a
// name, t becomes the Object type itself, under its own name.
func (t *Type) Define(body *Type) error {
	if body.base == BaseObject && body.object != nil && body.name == "" {
		*t = Type{base: BaseObject, name: t.name, object: body.object}
		return nil
	}
	t.elem = body.normalized()
	isReal := func(part *Type) bool {
		return part.base != BaseVariant && (part.base != BaseAlias || part.elem == nil)
	}
	if t.find(isReal) == nil {
		t.elem = nil
		return fmt.Errorf("Type alias '%s' cannot be resolved to a real type", t.name)
	}
	if t.elem.base == BaseVariant && slices.Contains(t.elem.types, t) {
		t.elem = variantOf(slices.DeleteFunc(slices.Clone(t.elem.types), func(part *Type) bool { return part == t })...)
	}
	return nil
}

// DefineAsObject is Define for a body that is written as Object[{...}]. The alias
// becomes that type whatever name the body gives it, and even if it is empty.
func (t *Type) DefineAsObject(body *Type) {
	*t = Type{base: BaseObject, name: t.name, object: cmp.Or(body.object, &objectSpec{})}
}

// Resolved returns what an alias means in the end. Any other type is itself.
func (t *Type) Resolved() *Type {
	for t.base == BaseAlias {
		t = t.meaning()
	}
	return t
}

func (t *Type) meaning() *Type {
	if t.elem == nil {
		return Bare(BaseReference)
	}
	return t.elem
}

// find returns the first type, from t inwards, that is wanted.
func (t *Type) find(wanted func(*Type) bool) *Type {
	seen := map[*Type]bool{}
	var search func(*Type) *Type
	search = func(t *Type) *Type {
		if wanted(t) {
			return t
		}
		if seen[t] {
			return nil
		}
		seen[t] = true
		for _, part := range t.parts() {
			if found := search(part); found != nil {
				return found
			}
		}
		return nil
	}
	return search(t)
}

var (
	dataType = sync.OnceValue(func() *Type {
		return treeAlias("Data", Bare(BaseString), BaseScalarData, BaseUndef)
	})
	richKeyType = sync.OnceValue(func() *Type {
		choices := []*Type{Bare(BaseString), Bare(BaseNumeric)}
		return &Type{base: BaseAlias, name: "RichDataKey", elem: &Type{base: BaseVariant, types: choices}}
	})
	richDataType = sync.OnceValue(func() *Type {
		return treeAlias("RichData", richKeyType(), BaseScalar, BaseSemVerRange, BaseBinary, BaseSensitive,
			BaseType, BaseTypeSet, BaseURI, BaseObject, BaseUndef, BaseDefault)
	})
)

// treeAlias returns the alias for arrays and hashes, at any depth, of some leaves.
func treeAlias(name string, key *Type, leaves ...Base) *Type {
	t := NewAlias(name)
	t.elem = &Type{base: BaseVariant, types: append(mapped(leaves, Bare), hashOf(key, t, nil), arrayOf(t, nil))}
	return t
}

func (t *Type) isBuiltInAlias() bool {
	_, ok := Core(t.name)
	return ok
}

// normalized returns the simplest spelling, which aliases and messages use.
func (t *Type) normalized() *Type {
	switch t.base {
	case BaseAlias:
		return t
	case BaseCollection:
		return Bare(BaseCollection)
	case BaseArray:
		if t.elem.base == BaseAny { // Puppet forgets the size here, so an alias of Array[Any, 1] allows []
			return Bare(BaseArray)
		}
	}
	if !t.hasParts() {
		return t
	}
	n := t.withParts((*Type).normalized)
	switch {
	case n.base == BaseVariant:
		return normalVariant(n.types)
	case n.base == BaseOptional && n.elem.base == BaseNotUndef, n.base == BaseNotUndef && n.elem.base == BaseOptional:
		return wrap(n.base, n.elem.elem).normalized()
	case n.base == BaseOptional && n.elem.allowsUndef(), n.base == BaseNotUndef && !n.elem.allowsUndef():
		return n.elem
	}
	return n
}

func normalVariant(choices []*Type) *Type {
	if len(choices) == 1 {
		return choices[0]
	}
	if slices.ContainsFunc(choices, func(t *Type) bool { return t.base == BaseUndef || t.base == BaseOptional }) {
		var defined []*Type
		for _, t := range choices {
			if t.base == BaseOptional && t.elem != nil {
				defined = append(defined, t.elem)
			} else if t.base != BaseUndef && t.base != BaseOptional {
				defined = append(defined, t)
			}
		}
		return wrap(BaseOptional, variantOf(defined...)).normalized()
	}
	flat := variantOf(choices...)
	if flat.base != BaseVariant {
		return flat
	}
	choices = mergeLast(flat.types, func(t *Type) bool { return t.base == BaseNotUndef && t.elem != nil }, mergeNotUndefs)
	choices = mergeLast(choices, func(t *Type) bool { return t.literals() != nil && !t.foldCase }, mergeEnums)
	choices = mergeLast(choices, func(t *Type) bool { return t.literals() != nil && t.foldCase }, mergeEnums)
	choices = mergeLast(choices, func(t *Type) bool { return t.base == BasePattern }, mergePatterns)
	for _, base := range []Base{BaseInteger, BaseFloat, BaseTimespan, BaseTimestamp} {
		if isRange := func(t *Type) bool { return t.base == base }; several(choices, isRange) {
			ranges, others := partition(choices, isRange)
			choices = append(mergeRanges(ranges), others...)
		}
	}
	return variantOf(choices...)
}

func partition(types []*Type, wanted func(*Type) bool) (chosen, others []*Type) {
	for _, t := range types {
		if wanted(t) {
			chosen = append(chosen, t)
		} else {
			others = append(others, t)
		}
	}
	return chosen, others
}

// mergeLast replaces several wanted types with one, at the end.
func mergeLast(types []*Type, wanted func(*Type) bool, merge func([]*Type) *Type) []*Type {
	if !several(types, wanted) {
		return types
	}
	chosen, others := partition(types, wanted)
	return append(others, merge(chosen))
}

func several(types []*Type, wanted func(*Type) bool) bool {
	first := slices.IndexFunc(types, wanted)
	return first >= 0 && slices.ContainsFunc(types[first+1:], wanted)
}

// literals returns the strings that an Enum or a one-value String lists.
func (t *Type) literals() []string {
	if t.base == BaseString && t.exact != nil {
		return []string{t.exact.String()}
	}
	if len(t.words) == 0 {
		return nil
	}
	return t.words
}

func mergeNotUndefs(types []*Type) *Type {
	return wrap(BaseNotUndef, variantOf(mapped(types, (*Type).Elem)...).normalized())
}

func mergeEnums(types []*Type) *Type {
	words := slices.Concat(mapped(types, (*Type).literals)...)
	if types[0].foldCase {
		words = mapped(words, strings.ToLower)
	}
	return enumOf(words, types[0].foldCase)
}

func mergePatterns(types []*Type) *Type {
	merged := &Type{}
	for _, t := range types {
		merged.patterns = append(merged.patterns, t.patterns...)
	}
	return patternOf(merged.patterns)
}

// mergeRanges joins ranges that touch, working from the last as Puppet does.
func mergeRanges(ranges []*Type) (merged []*Type) {
	for len(ranges) > 0 {
		grown := ranges[len(ranges)-1]
		var apart []*Type
		for _, other := range ranges[:len(ranges)-1] {
			if endsBefore(grown, other) || endsBefore(other, grown) {
				apart = append(apart, other)
			} else {
				grown = spanning(grown, other)
			}
		}
		merged, ranges = append(merged, grown), apart
	}
	return merged
}

// endsBefore reports whether there is a gap after a and before b.
func endsBefore(a, b *Type) bool {
	if a.to == nil || b.from == nil {
		return false
	}
	if last, ok := a.to.(value.Int); ok && last < math.MaxInt64 {
		return orderNumbers(last+1, b.from) < 0
	}
	return orderNumbers(a.to, b.from) < 0
}

// spanning returns the smallest range that holds two ranges of one base.
func spanning(a, b *Type) *Type {
	out := between(a.base, a.from, a.to)
	if a.from != nil && (b.from == nil || orderNumbers(b.from, a.from) < 0) {
		out.from = b.from
	}
	if a.to != nil && (b.to == nil || orderNumbers(b.to, a.to) > 0) {
		out.to = b.to
	}
	return out
}
