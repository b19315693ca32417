package py

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Entry is one key of a Dict with its value.
type Entry struct {
	Key   Value
	Value Value
}

// Dict is a mapping that keeps the order of insertion. As in Python, 1, 1.0
// and True are one key. The zero Dict is empty and ready.
type Dict struct {
	entries []Entry
	index   map[string]int
}

// TypeName implements Value.
func (*Dict) TypeName() string { return "dict" }

// Len returns the number of entries.
func (d *Dict) Len() int { return len(d.entries) }

// Entries returns the entries in order. The caller must not change them.
func (d *Dict) Entries() []Entry { return d.entries }

// Keys returns the keys in order.
func (d *Dict) Keys() []Value {
	keys := make([]Value, len(d.entries))
	for i, e := range d.entries {
		keys[i] = e.Key
	}
	return keys
}

// Get returns the value under key.
func (d *Dict) Get(key Value) (Value, bool) {
	if i, ok := d.index[HashKey(key)]; ok {
		return d.entries[i].Value, true
	}
	return nil, false
}

// Set stores v under key, and returns d. An existing key keeps its place.
func (d *Dict) Set(key, v Value) *Dict {
	hashed := HashKey(key)
	if i, ok := d.index[hashed]; ok {
		d.entries[i].Value = v
		return d
	}
	CheckSize(len(d.entries))
	if d.index == nil {
		d.index = map[string]int{}
	}
	d.index[hashed] = len(d.entries)
	d.entries = append(d.entries, Entry{key, v})
	return d
}

// join is Set for a key that two templates may both give. Neither value is lost.
func (d *Dict) join(key, v Value) {
	at, taken := d.index[HashKey(key)]
	if !taken {
		d.Set(key, v)
		return
	}
	earlier, wasMapping := d.entries[at].Value.(*Dict)
	later, isMapping := v.(*Dict)
	if wasMapping && isMapping {
		for _, e := range later.entries {
			earlier.join(e.Key, e.Value)
		}
	} else if !Identical(d.entries[at].Value, v) {
		Raise("two keys both give %s, with different values", Repr(key))
	}
}

// Update stores every entry of other, and returns d.
func (d *Dict) Update(other *Dict) *Dict {
	for _, e := range other.entries {
		d.Set(e.Key, e.Value)
	}
	return d
}

// Delete removes key.
func (d *Dict) Delete(key Value) {
	hashed := HashKey(key)
	at, ok := d.index[hashed]
	if !ok {
		return
	}
	delete(d.index, hashed)
	// A loop over the old entries may be under way, so they are left as they are.
	d.entries = slices.Concat(d.entries[:at], d.entries[at+1:])
	for k, i := range d.index {
		if i > at {
			d.index[k] = i - 1
		}
	}
}

// Clone returns a shallow copy.
func (d *Dict) Clone() *Dict {
	return &Dict{entries: slices.Clone(d.entries), index: maps.Clone(d.index)}
}

// Hashable reports whether v can be a key.
func Hashable(v Value) bool {
	switch v := v.(type) {
	case NoneType, Bool, Int, Float, Str, Unsafe, Time:
		return true
	case Tuple:
		return !slices.ContainsFunc(v, func(item Value) bool { return !Hashable(item) })
	}
	return false
}

// HashKey returns a string that only keys equal to v share.
func HashKey(v Value) string {
	var out strings.Builder
	writeKey(&out, v, 0)
	return out.String()
}

func writeKey(out *strings.Builder, v Value, depth int) {
	checkDepth(depth)
	CheckText(out.Len())
	switch v := v.(type) {
	case Str:
		out.WriteString("s" + strconv.Itoa(len(v)) + ":" + string(v))
	case Unsafe:
		writeKey(out, Str(v), depth)
	case Bool:
		n, _ := AsInt(v)
		writeKey(out, Int{n}, depth)
	case Float:
		if f := float64(v); f == math.Trunc(f) && !math.IsInf(f, 0) {
			whole, _ := big.NewFloat(f).Int(nil)
			writeKey(out, Int{whole}, depth)
			return
		}
		out.WriteString("=" + Repr(v) + ";")
	case NoneType, Int, Time:
		out.WriteString("=" + Repr(v) + ";")
	case Tuple:
		out.WriteByte('(')
		for _, item := range v {
			writeKey(out, item, depth+1)
		}
		out.WriteByte(')')
	default:
		Raise("a value of type %s cannot be a key", Defined(v).TypeName())
	}
}
