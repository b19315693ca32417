// Package slab allocates small things that last about as long as each other, for a fraction of the cost of allocating each.
package slab

// length is how many items are allocated at a time.
const length = 128

// Of hands out items of one type. One that is still in use keeps its neighbours in memory.
type Of[T any] struct{ free []T }

// Take returns zeroed items, with no spare room after them.
func (s *Of[T]) Take(count int) []T {
	if count > len(s.free) {
		if count > length/2 {
			return make([]T, count)
		}
		s.free = make([]T, length)
	}
	taken := s.free[:count:count]
	s.free = s.free[count:]
	return taken
}

// Empty returns a list with room for some items.
func (s *Of[T]) Empty(room int) []T { return s.Take(room)[:0] }

// Hold returns a pointer to a copy of an item.
func (s *Of[T]) Hold(item T) *T {
	held := &s.Take(1)[0]
	*held = item
	return held
}
