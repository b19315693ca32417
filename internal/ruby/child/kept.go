package child

import (
	"bunraku/internal/value"
)

const (
	// keptSize is the size on the wire from which a value is worth keeping.
	keptSize = 2 << 10
	// maxKeptBytes and maxSeen bound the memory that both sides give to this.
	maxKeptBytes = 64 << 20
	maxSeen      = 4096
)

// keptValues are the large arrays and hashes that one child has. Code often
// passes one in a loop, and Ruby copies a value far faster than it decodes one.
// Values do not change once they are made, so each is known by its address.
type keptValues struct {
	// seen holds those that were sent once. The second time they are kept.
	seen    map[value.Address]bool
	numbers map[value.Address]int
	values  []value.Value
	bytes   int
}

// note records that a value of some size is being sent in full. It returns
// the number under which Ruby should keep it, if it should.
func (k *keptValues) note(v value.Value, size int) (number int, keep bool) {
	at := value.AddressOf(v)
	if size < keptSize || k.bytes+size > maxKeptBytes {
		return 0, false
	}
	if !k.seen[at] {
		if k.seen == nil || len(k.seen) >= maxSeen {
			k.seen = map[value.Address]bool{}
		}
		k.seen[at] = true
		return 0, false
	}
	if k.numbers == nil {
		k.numbers = map[value.Address]int{}
	}
	k.numbers[at] = len(k.values)
	k.values = append(k.values, v)
	k.bytes += size
	return len(k.values) - 1, true
}

// forgetFrom undoes the keeping of values whose message was not sent.
func (k *keptValues) forgetFrom(count int) {
	for _, v := range k.values[count:] {
		delete(k.numbers, value.AddressOf(v))
	}
	k.values = k.values[:count]
}

// sharedCollection is a collection that one message holds more than once. It becomes one
// object in Ruby, as it is in Puppet, which shows when it is written as YAML.
type sharedCollection struct {
	number int
	sent   bool
}

// repeatsIn finds those of a message. What Ruby has kept is not looked into.
func (k *keptValues) repeatsIn(message value.Value) map[value.Address]*sharedCollection {
	seen, repeats := map[value.Address]bool{}, map[value.Address]*sharedCollection{}
	var visit func(v value.Value)
	visit = func(v value.Value) {
		at := value.AddressOf(v)
		if at.Len() == 0 || repeats[at] != nil {
			return
		}
		if seen[at] {
			repeats[at] = &sharedCollection{number: len(repeats)}
			return
		}
		seen[at] = true
		if _, isKept := k.numbers[at]; isKept {
			return
		}
		items, _ := v.(value.Array)
		for _, item := range items {
			visit(item)
		}
		hash, _ := v.(*value.Hash)
		for _, item := range hash.All() {
			visit(item)
		}
	}
	visit(message)
	return repeats
}
