package py

import (
	"math/big"

	"bunraku/internal/value"
)

// FromPuppet converts a Puppet value. Secrets are revealed, as Unsafe strings:
// a password may hold "{{". Types that Python lacks become their text.
func FromPuppet(v value.Value) (out Value, err error) {
	err = Catch(func() { out = fromPuppet(v) })
	return out, err
}

func fromPuppet(v value.Value) Value {
	switch v := v.(type) {
	case value.Bool:
		return Bool(v)
	case value.Int:
		return Int{big.NewInt(int64(v))}
	case bigLiteral:
		return v.toInt()
	case value.Float:
		return Float(v)
	case value.Binary:
		return Unsafe(v)
	case *value.Sensitive:
		return MarkUnsafe(fromPuppet(v.Unwrap()))
	case *value.Deferred:
		Raise("the Deferred call of %s has no value yet", v.Name)
	case value.Array:
		items := make([]Value, len(v))
		for i, item := range v {
			items[i] = fromPuppet(item)
		}
		return NewList(items...)
	case *value.Hash:
		out := &Dict{}
		for key, item := range v.All() {
			out.Set(fromPuppet(key), fromPuppet(item))
		}
		return out
	}
	if v == value.Undef {
		return None
	}
	return Str(v.String())
}

// MarkUnsafe returns a copy of v whose strings, keys too, are never treated as templates.
func MarkUnsafe(v Value) Value {
	mark := func(leaf Value) Value {
		if s, ok := leaf.(Str); ok {
			return Unsafe(s)
		}
		return leaf
	}
	return MapLeaves(v, mark, mark)
}

// MarkPlain returns a copy of v with a Str for each Unsafe.
func MarkPlain(v Value) Value { return MapLeaves(v, Plain, Plain) }

// Plain returns the Str of an Unsafe, and any other value as it is.
func Plain(v Value) Value {
	if s, ok := v.(Unsafe); ok {
		return Str(s)
	}
	return v
}
