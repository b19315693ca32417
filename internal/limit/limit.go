// Package limit names the bounds past which input is refused, so that a mistake
// in it is an error and not the end of a machine's memory.
//
//	limit.go  the bounds
//	growth.go  noticing that the heap has grown too much
//	heap.go   keeping one compile from being charged with the memory of others
//
// The bounds are the one state that a whole process shares. A program's command line
// sets them once, before any input is read, and that spares every parser an argument.
package limit

import (
	"fmt"
	"sync/atomic"
)

// Limit is one bound. As an error it gives its setting and value, to follow a
// phrase that says what passed it.
type Limit uint8

// The limits.
const (
	Size Limit = iota
	Memory
	Nesting
	CodeNesting
	Recursion
	Steps
	Expansion
	Resources
	PatternSeconds
	ArchiveSize
	ArchiveEntries
	// Count is the number of limits.
	Count
)

// ItemSize is what one item of an array or hash counts towards Size, besides its text.
const ItemSize = 16

// Definition describes a limit as a setting.
type Definition struct {
	Name    string
	Default int
	// Most is the highest value allowed. For depths it keeps within the stack.
	Most int
	Doc  string
}

var definitions = [Count]Definition{
	Size:           {"max_size", 128 << 20, 2 << 30, "The most bytes of a manifest or template, or of a value that one builds."},
	Memory:         {"max_memory", 640 << 20, 1 << 40, "The most bytes that the values of one compile may hold together."},
	Nesting:        {"max_nesting", 200, 2000, "How deep data files and Jinja may nest."},
	CodeNesting:    {"max_code_nesting", 2000, 50_000, "How deep Puppet code and patterns may nest."},
	Recursion:      {"max_recursion", 2000, 10_000, "How deep calls, templates, classes, lookups and the values that code builds may nest."},
	Steps:          {"max_steps", 5_000_000, 1 << 40, "The most calls and rounds of loops in one compile, template or call of a Ruby function."},
	Expansion:      {"max_expansion", 1_000_000, 1 << 30, "The most values that aliases, substitutions or a glob's braces may stand for, matches in one text, or items in Jinja."},
	Resources:      {"max_resources", 300_000, 1 << 30, "The most resources in a catalog."},
	PatternSeconds: {"max_pattern_seconds", 3, 1 << 20, "The most seconds that one match of a pattern may take."},
	ArchiveSize:    {"max_archive_size", 512 << 20, 1 << 40, "The most bytes that an archive may expand to."},
	ArchiveEntries: {"max_archive_entries", 100_000, 1 << 30, "The most entries in an archive."},
}

// changed holds 0 for a limit at its default.
var changed [Count]atomic.Int64

// Definition returns the limit's name, default and meaning.
func (l Limit) Definition() Definition { return definitions[l] }

// Value returns the bound in force.
func (l Limit) Value() int {
	if n := changed[l].Load(); n != 0 {
		return int(n)
	}
	return definitions[l].Default
}

// Set changes the bound for the whole process.
func (l Limit) Set(n int) { changed[l].Store(int64(n)) }

// Passed reports whether n is more than the limit allows.
func (l Limit) Passed(n int) bool { return n > l.Value() }

func (l Limit) Error() string {
	return fmt.Sprintf("the limit %s is %d", definitions[l].Name, l.Value())
}
