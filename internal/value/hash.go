package value

import (
	"iter"
	"slices"
)

// Pair is one entry of a Hash.
type Pair struct {
	Key   Value
	Value Value
}

// Hash maps any values to values, and keeps the order of insertion. Keys match
// exactly: 'a' is not 'A', and 1 is not 1.0. A nil *Hash reads as empty.
// Reading never writes, so a finished Hash may be shared between goroutines.
type Hash struct {
	pairs []Pair
	index keyIndex // nil while small
}

// NewHash returns an empty Hash with room for size entries.
func NewHash(size int) *Hash {
	if size == 0 || size > smallHash {
		return &Hash{pairs: make([]Pair, 0, size)}
	}
	small := &struct {
		Hash
		room [smallHash]Pair
	}{}
	small.pairs = small.room[:0]
	return &small.Hash
}

// smallHash is the size up to which a hash and its entries take one allocation.
const smallHash = 2

// Kind implements Value.
func (*Hash) Kind() Kind { return KindHash }

// Len returns the number of entries.
func (h *Hash) Len() int { return len(h.Pairs()) }

// Pairs returns the entries in order. The caller must not change them.
func (h *Hash) Pairs() []Pair {
	if h == nil {
		return nil
	}
	return slices.Clip(h.pairs)
}

// All iterates over the entries in order.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, p := range h.Pairs() {
			if !yield(p.Key, p.Value) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (h *Hash) Keys() Array {
	out := make(Array, h.Len())
	for i, p := range h.Pairs() {
		out[i] = p.Key
	}
	return out
}

// Values returns the values in order.
func (h *Hash) Values() Array {
	out := make(Array, h.Len())
	for i, p := range h.Pairs() {
		out[i] = p.Value
	}
	return out
}

// Get returns the value under key, or Undef and false.
func (h *Hash) Get(key Value) (Value, bool) { return h.at(h.find(key)) }

// Field is Get for a String key.
func (h *Hash) Field(name string) (Value, bool) { return h.at(h.findString(name)) }

// Set stores v under key; an existing key keeps its place. Only the code that
// is building a Hash may call it.
func (h *Hash) Set(key, v Value) {
	if i := h.find(key); i >= 0 {
		h.pairs[i].Value = v
		return
	}
	h.add(Pair{key, v})
}

// add appends an entry whose key is new.
func (h *Hash) add(p Pair) {
	h.pairs = append(h.pairs, p)
	if h.index.hasRoomFor(len(h.pairs)) {
		h.index.enter(p.Key, len(h.pairs)-1)
	} else {
		h.index = newKeyIndex(h.pairs)
	}
}

// SetField is Set for a String key. It returns h, so that calls chain.
func (h *Hash) SetField(name string, v Value) *Hash {
	h.Set(String(name), v)
	return h
}

// Delete removes key. Only the code that is building a Hash may call it.
func (h *Hash) Delete(key Value) {
	if i := h.find(key); i >= 0 {
		h.pairs = slices.Delete(h.pairs, i, i+1)
		h.index = newKeyIndex(h.pairs)
	}
}

// Clone returns a shallow copy that the caller may change.
func (h *Hash) Clone() *Hash { return h.cloneWithRoom(0) }

func (h *Hash) cloneWithRoom(room int) *Hash {
	if h == nil {
		return NewHash(room)
	}
	out := &Hash{pairs: append(make([]Pair, 0, len(h.pairs)+room), h.pairs...)}
	if h.index.count() == len(h.pairs) {
		out.index = slices.Clone(h.index)
	} else {
		out.index = newKeyIndex(out.pairs)
	}
	return out
}

// Merge returns a new Hash with the entries of h and then of other, which wins.
func (h *Hash) Merge(other *Hash) *Hash {
	out := h.cloneWithRoom(other.Len())
	for _, p := range other.Pairs() {
		out.Set(p.Key, p.Value)
	}
	return out
}

// Extend is Merge without copying h, so that a hash can be built an entry at a
// time in linear time. It returns nil if h has any of other's keys.
//
// The result shares storage with h, which still reads as before. So h must come
// from the caller's own Merge or Extend, be extended only once, and be known to
// no other goroutine.
func (h *Hash) Extend(other *Hash) *Hash {
	for _, p := range other.Pairs() {
		if h.find(p.Key) >= 0 {
			return nil
		}
	}
	out := *h
	for _, p := range other.Pairs() {
		out.add(p)
	}
	return &out
}

func (h *Hash) at(i int) (Value, bool) {
	if i < 0 {
		return Undef, false
	}
	return h.pairs[i].Value, true
}

func (h *Hash) find(key Value) int {
	if s, ok := key.(String); ok {
		return h.findString(string(s))
	}
	if h != nil && h.index != nil {
		return h.index.find(h.pairs, key)
	}
	return slices.IndexFunc(h.Pairs(), func(p Pair) bool { return sameKey(p.Key, key) })
}

func (h *Hash) findString(name string) int {
	if h != nil && h.index != nil {
		return h.index.findString(h.pairs, name)
	}
	for i, p := range h.Pairs() {
		if s, ok := p.Key.(String); ok && string(s) == name {
			return i
		}
	}
	return -1
}
