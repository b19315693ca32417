package syntax

import (
	"sync"

	"bunraku/internal/slab"
)

// scratch is the memory that one parse leaves to the next, since most files are small.
type scratch struct {
	tokens, open []token

	nodes      lists[Node]
	entries    lists[Entry]
	attributes lists[Attribute]
	params     lists[*Param]

	// Only leaves come from slabs. A branch would keep its neighbours' trees in
	// memory, and those would keep theirs, back to the first file.
	literals  slab.Of[Literal]
	names     slab.Of[Name]
	typeNames slab.Of[TypeName]
	variables slab.Of[Variable]
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// lists holds the items of the lists that are being read, the innermost last.
type lists[T any] struct{ items []T }

// begin returns what end needs.
func (l *lists[T]) begin() int { return len(l.items) }

func (l *lists[T]) add(item T) { l.items = append(l.items, item) }

// end returns the items since begin, or nil if there are none.
func (l *lists[T]) end(start int) []T {
	if start == len(l.items) {
		return nil
	}
	list := make([]T, len(l.items)-start)
	copy(list, l.items[start:])
	clear(l.items[start:])
	l.items = l.items[:start]
	return list
}
