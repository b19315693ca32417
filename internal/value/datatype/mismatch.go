package datatype

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// Assert returns nil if v is a t, and else an error in Puppet's words: the
// subject, and then "expects a String value, got Integer" or the like.
func Assert(subject string, t *Type, v value.Value) error {
	if ok, err := Instance(t, v); ok || err != nil {
		return err
	}
	lines := mapped(Mismatches(t, v), func(text string) string { return subject + " " + text })
	if len(lines) == 1 {
		return errors.New(strings.TrimSpace(lines[0]))
	}
	return errors.New(" " + strings.Join(lines, "\n  "))
}

// Mismatches says in which ways v, which is not a t, falls short of it. Each
// text begins with where in v the fault is, if it is inside.
func Mismatches(t *Type, v value.Value) []string { return TypeMismatches(t, InferDetailed(v)) }

// ParameterMismatches is Mismatches for a parameter that is given by name. Puppet
// refuses such a value only if it can say what is wrong with it, so the result
// may be empty: a bare Optional takes anything, though only undef is one.
func ParameterMismatches(t *Type, v value.Value) []string {
	if t.find(func(part *Type) bool { return part.base == BaseOptional && part.elem == nil }) == nil {
		return Mismatches(t, v)
	}
	return mapped(describe(t, InferDetailed(v), ""), fault.String)
}

// TypeMismatches is Mismatches for a value of which only the type is known.
func TypeMismatches(expected, actual *Type) []string {
	faults := describe(expected, actual, "")
	if len(faults) == 0 {
		faults = []fault{{kind: wrongType, expected: expected, actual: actual}}
	}
	return mapped(faults, fault.String)
}

type faultKind uint8

const (
	wrongType faultKind = iota
	wrongString
	wrongSize
	wrongCount
	// otherFault has its text ready.
	otherFault
)

// fault is one way in which a type falls short of another.
type fault struct {
	kind faultKind
	// path leads to the place, through choices of variants. Each step ends in stepEnd.
	path             string
	expected, actual *Type
	allowed, given   size
	text             string
}

const (
	stepEnd     = "\x00"
	variantStep = "variant "
)

func step(path, format string, args ...any) string {
	return path + fmt.Sprintf(format, args...) + stepEnd
}

// place returns the path without its choices of variants.
func (f fault) place() string {
	steps := slices.DeleteFunc(strings.Split(f.path, stepEnd), func(s string) bool { return strings.HasPrefix(s, variantStep) })
	return strings.Join(steps, stepEnd)
}

func (f fault) String() string { return strings.ReplaceAll(f.path, stepEnd, " ") + f.message() }

func typeFault(kind faultKind, path string, expected, actual *Type) []fault {
	return []fault{{kind: kind, path: path, expected: expected.normalized(), actual: actual.normalized()}}
}

func textFault(path, format string, args ...any) fault {
	return fault{kind: otherFault, path: path, text: fmt.Sprintf(format, args...)}
}

func describe(expected, actual *Type, path string) []fault {
	if missing := expected.find(func(t *Type) bool { return t.base == BaseReference }); missing != nil {
		return []fault{textFault(path, "references an unresolved type '%s'", missing.name)}
	}
	if covers(expected, actual) {
		return nil
	}
	return describeAs(expected.normalized(), expected, actual, path)
}

// describeAs looks into expected, but names it as written.
func describeAs(expected, written, actual *Type, path string) []fault {
	if strings.Count(path, stepEnd) > limit.Nesting.Value() { // an alias that is its own variant
		return typeFault(wrongType, path, written, actual)
	}
	switch expected.base {
	case BaseAlias:
		return describeAs(expected.meaning().normalized(), expected, actual, path)
	case BaseOptional:
		if actual.base == BaseUndef || expected.elem == nil {
			return nil
		}
		if written.base != BaseAlias {
			written = expected
		}
		if expected.elem != written {
			return describeAs(expected.elem, written, actual, path)
		}
	case BaseVariant:
		return describeVariant(expected, written, actual, path)
	case BaseEnum, BasePattern:
		return typeFault(wrongString, path, written, actual)
	case BaseArray, BaseTuple:
		if actual.base == BaseArray || actual.base == BaseTuple {
			return describeArray(expected, written, actual, path)
		}
	case BaseHash, BaseStruct:
		if actual.base == BaseHash || actual.base == BaseStruct {
			return describeHash(expected, written, actual, path)
		}
	case BaseCallable:
		if actual.base == BaseCallable && expected.elem != nil && actual.elem != nil {
			if allowed, given := expected.elem.tupleSize(), actual.elem.tupleSize(); !given.covers(allowed) {
				return []fault{{kind: wrongCount, path: path, allowed: allowed, given: given}}
			}
		}
	}
	if covers(expected, actual) {
		return nil
	}
	return typeFault(wrongType, path, written, actual)
}

func describeVariant(expected, written, actual *Type, path string) []fault {
	choices := expected.types
	if written.base == BaseOptional {
		choices = append([]*Type{Bare(BaseUndef)}, choices...)
	}
	var faults []fault
	for i, choice := range choices {
		own := describe(choice, actual, step(path, variantStep+"%d", i))
		if len(own) == 0 {
			return nil
		}
		faults = append(faults, own...)
	}
	if faults = mergeFaults(faults, len(choices)); len(faults) != 1 {
		return faults
	}
	if written.base == BaseAlias {
		return typeFault(wrongType, path, written, actual)
	}
	_, inner, _ := strings.Cut(faults[0].path[len(path):], stepEnd)
	faults[0].path = path + inner
	return faults
}

// mergeFaults makes one fault of several if each of the alternatives has a
// like fault in the same place, and else drops repeats.
func mergeFaults(faults []fault, alternatives int) []fault {
	for _, kinds := range [][]faultKind{{wrongSize, wrongCount}, {wrongType, wrongString}} {
		alike := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !slices.Contains(kinds, f.kind) })
		if len(alike) == 0 || len(alike) != alternatives || !every(alike, func(f fault) bool { return f.place() == alike[0].place() }) {
			continue
		}
		merged := alike[0]
		for _, f := range alike[1:] {
			merged.allowed = size{min(merged.allowed.min, f.allowed.min), max(merged.allowed.max, f.allowed.max)}
			if f.expected != nil {
				merged.expected = variantOf(merged.expected, f.expected).normalized()
			}
		}
		return []fault{merged}
	}
	return distinct(faults, func(f fault) string { return f.place() + f.message() })
}

func describeArray(expected, written, actual *Type, path string) (faults []fault) {
	if allowed, given := expected.tupleSize(), actual.tupleSize(); !allowed.covers(given) {
		return []fault{{kind: wrongSize, path: path, allowed: allowed, given: given}}
	}
	if actual.base == BaseArray {
		return typeFault(wrongType, path, written, arrayOf(actual.elem, nil))
	}
	for i, given := range actual.types {
		elem := expected.elem
		if len(expected.types) > 0 {
			i = min(i, len(expected.types)-1)
			elem = expected.types[i]
		}
		faults = append(faults, describe(orBare(elem, BaseAny), given, step(path, "index %d", i))...)
	}
	return faults
}

func describeHash(expected, written, actual *Type, path string) (faults []fault) {
	if expected.base == BaseStruct && actual.base == BaseStruct {
		return describeStruct(expected, actual, path)
	}
	entries := func(t *Type) size {
		if t.base == BaseStruct {
			return t.structSize()
		}
		return t.size.orAny()
	}
	if allowed, given := entries(expected), entries(actual); !allowed.covers(given) {
		return []fault{{kind: wrongSize, path: path, allowed: allowed, given: given}}
	}
	if actual.base == BaseHash {
		return typeFault(wrongType, path, written, hashOf(actual.key, actual.elem, nil))
	}
	for _, m := range actual.members {
		faults = append(faults, describe(expected.key, m.keyType(), step(path, "key of entry '%s'", m.name))...)
		faults = append(faults, describe(expected.elem, m.value, step(path, "entry '%s'", m.name))...)
	}
	return faults
}

func describeStruct(expected, actual *Type, path string) (faults []fault) {
	for _, m := range expected.members {
		if given, ok := actual.member(m.name); ok {
			faults = append(faults, describe(m.value, given.value, step(path, "entry '%s'", m.name))...)
		} else if !m.optional {
			faults = append(faults, textFault(path, "expects a value for key '%s'", m.name))
		}
	}
	for _, m := range actual.members {
		if _, ok := expected.member(m.name); !ok {
			faults = append(faults, textFault(path, "unrecognized key '%s'", m.name))
		}
	}
	return faults
}
