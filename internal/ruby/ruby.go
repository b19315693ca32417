// Package ruby holds what the tiers that run a module's Ruby have in common.
//
//	ruby.go     the values that only Ruby has
//	scope.go    Scope, the one way from any tier to the compile
//	block.go    the type of a block
//
// Beneath it, interp is Ruby in Go, erb turns a template into Ruby, and child
// is the process that runs real Ruby.
package ruby

import (
	"slices"

	"bunraku/internal/value"
)

// Own is a value that only Ruby has, on its way between two pieces of Ruby code
// or through a function that hands it back, as lookup does with a default.
// Other code is given its text, by Plain.
type Own interface {
	value.Value
	// OnlyInRuby does nothing but mark the type.
	OnlyInRuby()
}

// Symbol is a Ruby symbol.
type Symbol string

// Kind implements value.Value.
func (Symbol) Kind() value.Kind { return value.KindObject }

func (s Symbol) String() string { return string(s) }

// OnlyInRuby implements Own.
func (Symbol) OnlyInRuby() {}

// Plain returns v with the text of each Own in its place.
func Plain(v value.Value) value.Value {
	if !holdsOwn(v) {
		return v
	}
	switch v := v.(type) {
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = Plain(item)
		}
		return items
	case *value.Hash:
		hash := value.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(Plain(key), Plain(item))
		}
		return hash
	case *value.Sensitive:
		return value.NewSensitive(Plain(v.Unwrap()))
	}
	return value.String(v.String())
}

func holdsOwn(v value.Value) bool {
	switch v := v.(type) {
	case value.String:
		return false
	case value.Array:
		return slices.ContainsFunc(v, holdsOwn)
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return holdsOwn(p.Key) || holdsOwn(p.Value) })
	case *value.Sensitive:
		return holdsOwn(v.Unwrap())
	case Own:
		return true
	}
	return false
}
