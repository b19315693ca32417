package compiler

import "bunraku/internal/catalog"

// slabs are those of one compile.
type slabs struct {
	resources  slab[declared]
	attributes slab[attribute]
	lists      slab[*attribute]
	tags       slab[string]
	bodies     slab[body]
	finished   slab[catalog.Resource]
	params     slab[catalog.Param]
}

// slabLength is how many items are allocated at a time.
const slabLength = 128

// slab hands out small things that last as long as the compile, for a fraction of the cost of allocating each.
type slab[T any] struct{ free []T }

// take returns zeroed items, with no spare room after them.
func (s *slab[T]) take(count int) []T {
	if count > len(s.free) {
		if count > slabLength/2 {
			return make([]T, count)
		}
		s.free = make([]T, slabLength)
	}
	taken := s.free[:count:count]
	s.free = s.free[count:]
	return taken
}

// empty returns a list with room for some items.
func (s *slab[T]) empty(room int) []T { return s.take(room)[:0] }

// hold returns a pointer to a copy of an item.
func (s *slab[T]) hold(item T) *T {
	held := &s.take(1)[0]
	*held = item
	return held
}
