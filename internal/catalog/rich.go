package catalog

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// The keys that mark a hash as standing for a value that JSON cannot hold.
const (
	typeKey  = "__ptype"
	valueKey = "__pvalue"
)

func tagged(typeName string, v value.Value) *value.Hash {
	return value.NewHash(2).SetField(typeKey, value.String(typeName)).SetField(valueKey, v)
}

// ToRichData returns v in Puppet's rich data encoding, which JSON can hold. Secrets
// are in the clear. Text that is not UTF-8 becomes a Binary, so no byte is lost.
func ToRichData(v value.Value) (value.Value, error) {
	if isPlain(v) {
		return v, nil
	}
	switch v := v.(type) {
	case value.Singleton:
		return value.NewHash(1).SetField(typeKey, value.String("Default")), nil
	case value.String:
		return ToRichData(value.Binary(v))
	case value.Binary:
		return tagged("Binary", value.String(v.String())), nil
	case value.Ref:
		return value.String(v.Label()), nil
	case value.Array:
		return mapItems(v, ToRichData)
	case *value.Hash:
		return hashToData(v)
	case *value.Sensitive:
		return mapValues(tagged("Sensitive", refsAsTypes(v.Unwrap())), ToRichData)
	case *value.Deferred:
		call := value.NewHash(3).SetField(typeKey, value.String("Deferred")).SetField("name", value.String(v.Name))
		if v.Arguments != nil {
			call.SetField("arguments", refsAsTypes(v.Arguments))
		}
		return mapValues(call, ToRichData)
	case value.Rich:
		return mapValues(v.RichData(), ToRichData)
	}
	return nil, fmt.Errorf("a catalog cannot hold a value of type %s", v.Kind())
}

// isPlain reports whether a value is its own encoding.
func isPlain(v value.Value) bool {
	switch v := v.(type) {
	case value.Bool, value.Int, value.Float:
		return true
	case value.String:
		return utf8.ValidString(string(v))
	case value.Array:
		return !slices.ContainsFunc(v, func(item value.Value) bool { return !isPlain(item) })
	case *value.Hash:
		return !slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return hasOddKey(p) || !isPlain(p.Value) })
	}
	return v == value.Undef
}

// hasOddKey reports whether an entry's key cannot be that of a JSON object.
func hasOddKey(p value.Pair) bool {
	key, isText := p.Key.(value.String)
	return !isText || key == typeKey || !utf8.ValidString(string(key))
}

// refsAsTypes is for what a Sensitive or Deferred holds, where Puppet writes a
// reference as the type that it is, not as its label.
func refsAsTypes(v value.Value) value.Value {
	convert := func(item value.Value) (value.Value, error) { return refsAsTypes(item), nil }
	switch v := v.(type) {
	case value.Ref:
		if t, ok := datatype.AsType(v); ok {
			return t
		}
	case value.Array:
		items, _ := mapItems(v, convert)
		return items
	case *value.Hash:
		entries, _ := mapValues(v, convert)
		return entries
	}
	return v
}

func hashToData(h *value.Hash) (value.Value, error) {
	if !slices.ContainsFunc(h.Pairs(), hasOddKey) {
		return mapValues(h, ToRichData)
	}
	flat := make(value.Array, 0, 2*h.Len())
	for key, item := range h.All() {
		flat = append(flat, key, item)
	}
	return mapValues(tagged("Hash", flat), ToRichData)
}

// FromRichData undoes ToRichData. A reference stays a String.
func FromRichData(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case value.Array:
		return mapItems(v, FromRichData)
	case *value.Hash:
		fields, err := mapValues(v, FromRichData)
		if err != nil {
			return nil, err
		}
		if typeName, rich := fields.Field(typeKey); rich {
			return revive(typeName.String(), fields)
		}
		return fields, nil
	}
	return v, nil
}

func revive(typeName string, fields *value.Hash) (value.Value, error) {
	content, _ := fields.Field(valueKey)
	switch typeName {
	case "Default":
		return value.Default, nil
	case "Sensitive":
		return value.NewSensitive(content), nil
	case "Symbol":
		return content, nil
	case "Binary":
		raw, err := base64.StdEncoding.DecodeString(content.String())
		if err != nil {
			return nil, fmt.Errorf("a Binary is not in base 64: %w", err)
		}
		return value.Binary(raw), nil
	case "Hash":
		return hashFromPairs(content)
	case "Deferred":
		name, named := fields.Field("name")
		arguments, _ := fields.Field("arguments")
		list, isList := arguments.(value.Array)
		if !named || !isList && arguments != value.Undef {
			return nil, errors.New("a Deferred needs a name and a list of arguments")
		}
		return &value.Deferred{Name: name.String(), Arguments: list}, nil
	}
	return datatype.FromRich(fields, nil)
}

func hashFromPairs(content value.Value) (value.Value, error) {
	flat, ok := content.(value.Array)
	if !ok || len(flat)%2 != 0 {
		return nil, errors.New("a Hash in rich data needs a list of keys and values")
	}
	out := value.NewHash(len(flat) / 2)
	for pair := range slices.Chunk(flat, 2) {
		out.Set(pair[0], pair[1])
	}
	return out, nil
}

type converter func(value.Value) (value.Value, error)

func mapItems(items value.Array, convert converter) (value.Array, error) {
	out := make(value.Array, len(items))
	for i, item := range items {
		var err error
		if out[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func mapValues(h *value.Hash, convert converter) (*value.Hash, error) {
	out := value.NewHash(h.Len())
	for key, item := range h.All() {
		converted, err := convert(item)
		if err != nil {
			return nil, err
		}
		out.Set(key, converted)
	}
	return out, nil
}
