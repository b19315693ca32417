package value

import (
	"hash/maphash"
	"math/bits"
)

// indexedFrom is the size at which an index beats a scan. Most hashes are smaller.
const indexedFrom = 9

var keySeed = maphash.MakeSeed()

// keyIndex finds a Hash's entries by open addressing. Unlike a Go map it holds
// no pointers and is copied in one move, and hashes are copied all the time.
//
// Its first element counts the entries. Each other is a slot, which holds an
// entry's position plus one, or zero. A position past a Hash's end belongs to a
// longer one that Extend made from it.
type keyIndex []int32

// newKeyIndex returns nil for a short list. It leaves room for the list's capacity.
func newKeyIndex(pairs []Pair) keyIndex {
	if len(pairs) < indexedFrom {
		return nil
	}
	index := make(keyIndex, 1+1<<bits.Len(uint(2*cap(pairs))))
	for i, p := range pairs {
		index.enter(p.Key, i)
	}
	return index
}

func (x keyIndex) count() int {
	if x == nil {
		return 0
	}
	return int(x[0])
}

func (x keyIndex) hasRoomFor(entries int) bool { return 2*entries < len(x) }

// slot returns the slot for a hash code, or for one past another slot's code.
func (x keyIndex) slot(code uint64) *int32 { return &x[1+code&uint64(len(x)-2)] }

func (x keyIndex) enter(key Value, position int) {
	code := hashCode(key)
	for *x.slot(code) != 0 {
		code++
	}
	*x.slot(code) = int32(position + 1)
	x[0]++
}

func (x keyIndex) find(pairs []Pair, key Value) int {
	for code := hashCode(key); ; code++ {
		i := int(*x.slot(code)) - 1
		if i < 0 || i < len(pairs) && sameKey(pairs[i].Key, key) {
			return i
		}
	}
}

// findString is find without making a Value of the name.
func (x keyIndex) findString(pairs []Pair, name string) int {
	for code := maphash.String(keySeed, name); ; code++ {
		i := int(*x.slot(code)) - 1
		if i < 0 {
			return i
		}
		if i >= len(pairs) {
			continue
		}
		if s, ok := pairs[i].Key.(String); ok && string(s) == name {
			return i
		}
	}
}

func hashCode(key Value) uint64 {
	switch key := key.(type) {
	case String:
		return maphash.String(keySeed, string(key))
	case Int:
		return maphash.Comparable(keySeed, key)
	}
	return maphash.String(keySeed, Identity(key))
}

// sameKey is Equal, except that a NaN finds itself.
func sameKey(a, b Value) bool {
	return Equal(a, b) || a.Kind() == KindFloat && b.Kind() == KindFloat && a.String() == b.String()
}
