package datatype

import "bunraku/internal/value"

// Attributes returns the attributes of an *Object or a *value.Deferred by name.
// Those of the kind "reference" are left out unless they are asked for.
func Attributes(object value.Value, withReferences bool) *value.Hash {
	o := asObject(object)
	values := o.values.Clone()
	for _, a := range o.typ.attributes() {
		if a.reference && !withReferences {
			values.Delete(value.String(a.name))
		}
	}
	return values
}

// Alternatives returns the choices of a Variant, or the patterns of a Pattern
// or Regexp type.
func (t *Type) Alternatives() value.Array {
	var out value.Array
	for _, choice := range t.types {
		out = append(out, choice)
	}
	for _, pattern := range t.patterns {
		out = append(out, pattern)
	}
	return out
}
