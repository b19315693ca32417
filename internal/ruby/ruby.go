// Package ruby holds what the tiers that run a module's Ruby have in common.
//
//	ruby.go   the values that only Ruby has
//
// Beneath it, interp is Ruby in Go, erb turns a template into Ruby, and child
// is the process that runs real Ruby.
package ruby

import "bunraku/internal/value"

// Symbol is a Ruby symbol on its way through a function that may hand it back,
// as lookup does with a default. Puppet code never sees one.
type Symbol string

// Kind implements value.Value.
func (Symbol) Kind() value.Kind { return value.KindObject }

func (s Symbol) String() string { return string(s) }
