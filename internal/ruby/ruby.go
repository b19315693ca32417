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

// Own is an object that only Ruby has, on its way between two pieces of Ruby code
// or through a function that hands it back, as lookup does with a default.
// Other code is given its text.
type Own interface {
	value.Value
	// OnlyInRuby does nothing but mark the type.
	OnlyInRuby()
}

// ForPuppet returns v with the text of each Own in its place. A symbol stays
// one, as in Puppet, since a template or to_yaml may yet be given it.
func ForPuppet(v value.Value) value.Value { return withTexts(v, isOwn) }

// Plain is ForPuppet with text in place of symbols too.
func Plain(v value.Value) value.Value { return withTexts(v, isOwnOrSymbol) }

func isOwn(v value.Value) bool {
	_, is := v.(Own)
	return is
}

func isOwnOrSymbol(v value.Value) bool {
	_, isSymbol := v.(value.Symbol)
	return isSymbol || isOwn(v)
}

// withTexts replaces what passes a test, and copies only what it changes.
func withTexts(v value.Value, test func(value.Value) bool) value.Value {
	if !holds(v, test) {
		return v
	}
	switch v := v.(type) {
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = withTexts(item, test)
		}
		return items
	case *value.Hash:
		hash := value.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(withTexts(key, test), withTexts(item, test))
		}
		return hash
	case *value.Sensitive:
		return value.NewSensitive(withTexts(v.Unwrap(), test))
	case *value.Deferred:
		return &value.Deferred{Name: v.Name, Arguments: withTexts(v.Arguments, test).(value.Array)}
	}
	return value.String(v.String())
}

func holds(v value.Value, test func(value.Value) bool) bool {
	switch v := v.(type) {
	case value.String, value.Bool, value.Int, value.Ref:
		return false
	case value.Array:
		return slices.ContainsFunc(v, func(item value.Value) bool { return holds(item, test) })
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return holds(p.Key, test) || holds(p.Value, test) })
	case *value.Sensitive:
		return holds(v.Unwrap(), test)
	case *value.Deferred:
		return holds(v.Arguments, test)
	}
	return test(v)
}
