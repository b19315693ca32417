package value

import "slices"

const (
	// LargeCopy is the number of items, at any depth, from which a value is not copied without end.
	LargeCopy = 500
	// mostCopied is how many items are copied of one such value before it is not copied again.
	mostCopied = 20_000
	// mostLarge bounds the values that are remembered, each of which stays in memory.
	mostLarge = 64
)

// Copier copies a value where Puppet does. Values here never change, but Ruby can tell one collection
// from another that equals it: YAML gives an anchor to one that it meets twice.
//
// Code often takes a large value once for each of its entries, so after some copies of one the last is given again.
// The zero Copier is ready for use. It is not safe for concurrent use.
type Copier struct {
	large map[Address]*copies
}

type copies struct {
	items int
	last  Value
}

// Address tells an array or a hash from another that equals it. An empty array and any other value have the zero Address.
type Address struct {
	hash   *Hash
	first  *Value
	length int
}

// AddressOf returns the address of a value.
func AddressOf(v Value) Address {
	switch v := v.(type) {
	case *Hash:
		return Address{hash: v, length: v.Len()}
	case Array:
		if len(v) > 0 {
			return Address{first: &v[0], length: len(v)}
		}
	}
	return Address{}
}

// Len returns the number of items or entries.
func (a Address) Len() int { return a.length }

// Copy returns an equal value whose arrays and hashes are all new.
func (c *Copier) Copy(v Value) Value {
	at := AddressOf(v)
	if at == (Address{}) {
		return v
	}
	made := c.large[at]
	if made != nil && made.items >= mostCopied {
		return made.last
	}
	out, items := copyDeeply(v)
	if items < LargeCopy {
		return out
	}
	if made == nil {
		if c.large == nil || len(c.large) == mostLarge {
			c.large = map[Address]*copies{}
		}
		made = &copies{}
		c.large[at] = made
	}
	made.items += items
	made.last = out
	return out
}

func isCollection(v Value) bool {
	switch v.(type) {
	case Array, *Hash:
		return true
	}
	return false
}

// copyDeeply also counts the items. A hash shares all the storage that need not differ.
func copyDeeply(v Value) (out Value, items int) {
	inner := func(item *Value) {
		if isCollection(*item) {
			var more int
			*item, more = copyDeeply(*item)
			items += more
		}
	}
	switch original := v.(type) {
	case Array:
		if len(original) == 0 {
			return v, 0
		}
		list := slices.Clone(original)
		for i := range list {
			inner(&list[i])
		}
		return list, items + len(list)
	case *Hash:
		hash := &Hash{}
		if original != nil {
			hash.pairs, hash.index = slices.Clip(original.pairs), original.index
		}
		if slices.ContainsFunc(hash.pairs, func(p Pair) bool { return isCollection(p.Value) }) {
			hash.pairs = slices.Clone(hash.pairs)
			for i := range hash.pairs {
				inner(&hash.pairs[i].Value)
			}
		}
		return hash, items + len(hash.pairs)
	}
	return v, 0
}
