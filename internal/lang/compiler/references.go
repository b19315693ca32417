package compiler

import (
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// reference reads a reference, or the text of one.
func reference(v value.Value) (value.Ref, error) {
	if ref, ok := asReference(v); ok {
		return ref, nil
	}
	ref, ok := catalog.ParseRef(v.String())
	if !ok || ref.Title == "" {
		return ref, fmt.Errorf("No title provided and %s is not a valid resource reference", rubyText(value.String(v.String())))
	}
	return ref, nil
}

// asReference returns the key of a reference. A bare type such as File is one without a title.
func asReference(v value.Value) (value.Ref, bool) {
	if ref, ok := v.(value.Ref); ok {
		return value.Ref{Type: ref.Type, Title: ref.Title}, true
	}
	name := typeNameOf(v)
	return value.Ref{Type: name}, name != ""
}

func isReference(v value.Value) bool {
	_, ok := asReference(v)
	return ok
}

func isIterator(v value.Value) bool { return v.Kind() == value.KindIterator }

// holds reports whether v, or anything in its arrays and hashes, passes a test, which no plain scalar does.
func holds(v value.Value, test func(value.Value) bool) bool {
	switch v := v.(type) {
	case value.String, value.Bool, value.Int, value.Singleton:
		return false
	case value.Array:
		return slices.ContainsFunc(v, func(item value.Value) bool { return holds(item, test) })
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return holds(p.Key, test) || holds(p.Value, test) })
	}
	return test(v)
}

// mapReferences replaces the references in v. It copies only what it changes.
func mapReferences(v value.Value, replace func(value.Ref) value.Value) value.Value {
	if !holds(v, isReference) {
		return v
	}
	switch v := v.(type) {
	case value.Array:
		out := make(value.Array, len(v))
		for i, item := range v {
			out[i] = mapReferences(item, replace)
		}
		return out
	case *value.Hash:
		out := value.NewHash(v.Len())
		for key, item := range v.All() {
			out.Set(mapReferences(key, replace), mapReferences(item, replace))
		}
		return out
	}
	ref, _ := asReference(v)
	return replace(ref)
}

// passed returns an attribute's value as code sees it again.
func passed(v value.Value) value.Value {
	return mapReferences(v, func(ref value.Ref) value.Value {
		if ref.Title == "" {
			return datatype.ResourceType(ref.Type)
		}
		ref.Passed = true
		return ref
	})
}

// catalogValue returns an attribute's value with text for references and symbols, so that a
// catalog is the same whether or not it has crossed the wire. As in Puppet, an
// array that has references among its leaves is flattened.
func catalogValue(name string, v value.Value) value.Value {
	if _, isText := v.(value.String); isText {
		return v
	}
	v = ruby.Plain(v)
	if items, isArray := v.(value.Array); isArray && isRelationship(name) {
		v = related(v)
	} else if isArray && holds(v, isReference) && slices.ContainsFunc(value.Flatten(items), isReference) {
		v = value.Flatten(v)
	}
	return mapReferences(v, func(ref value.Ref) value.Value { return value.String(ref.Label()) })
}
