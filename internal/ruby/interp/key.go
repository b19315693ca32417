package interp

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/limit"
	"bunraku/internal/value/rubyfmt"
)

// Key is shared by exactly the objects that are eql?, so it serves as a key of a Go map.
type Key struct {
	kind keyKind
	text string
}

// String returns text that only equal keys share. It holds the object's content, so it must not be shown.
func (k Key) String() string { return string(rune(k.kind)) + k.text }

type keyKind uint8

// The zero kind is that of no object.
const (
	stringKey keyKind = iota + 1
	bytesKey
	symbolKey
	integerKey
	floatKey
	constantKey
	arrayKey
	hashKey
	rangeKey
	libraryKey
)

// Keyed is an object of a library that can be a hash's key.
type Keyed interface {
	// HashKey returns text that only the objects of its class that are eql? to it share.
	HashKey() string
}

// KeyOf returns an object's key, and declines if Ruby would have to ask the object.
func KeyOf(v Object) Key { return keyAt(v, 0) }

func keyAt(v Object, depth int) Key {
	if limit.Nesting.Passed(depth) {
		Decline("a key that is nested too deeply")
	}
	switch v := v.(type) {
	case *String:
		if v.binary && !rubyfmt.IsASCII(v.text) {
			return Key{bytesKey, v.text}
		}
		return Key{stringKey, v.text}
	case Symbol:
		return Key{symbolKey, string(v)}
	case Int:
		return Key{integerKey, strconv.FormatInt(int64(v), 10)}
	case *BigInt:
		return Key{integerKey, v.Value.String()}
	case Float:
		return floatKeyOf(float64(v))
	case NilValue, Bool:
		return Key{constantKey, v.Class().name}
	case *Class:
		return identityKey(v)
	case *Instance:
		return v.key()
	case *Array:
		return Key{arrayKey, joinKeys(depth, v.Items()...)}
	case *Range:
		return Key{rangeKey, joinKeys(depth, v.From, v.To, Bool(v.Exclusive))}
	case *Hash:
		var pairs []string
		for key, item := range v.All() {
			pairs = append(pairs, joinKeys(depth, key, item))
		}
		slices.Sort(pairs)
		return Key{hashKey, strings.Join(pairs, "")}
	case *Regexp:
		return Key{libraryKey, "Regexp " + v.Inspect()}
	case Keyed:
		return Key{libraryKey, describe(v.(Object)) + " " + v.HashKey()}
	}
	Decline("%s as a key", describe(v))
	return Key{}
}

func identityKey(v Object) Key { return Key{constantKey, fmt.Sprintf("%p", v)} }

// instanceKeys holds, by its hash, one object for each key that has been made of objects with a hash of their own.
type instanceKeys map[Key][]*Instance

// firstHashes holds the hash that each of those objects had when it was first used as a key.
type firstHashes map[*Instance]Key

func (all *firstHashes) requireSame(o *Instance, hash Key) {
	if *all == nil {
		*all = firstHashes{}
	}
	first, found := (*all)[o]
	if found && first != hash {
		Decline("a key that has changed")
	}
	(*all)[o] = hash
}

// AskForKeys has hashes call the methods hash and eql? of a class's instances, and not go by their identity.
func (vm *VM) AskForKeys(class *Class) { vm.membersOf(class).hashing = vm }

// key is the identity of the first object that was eql? to this one.
func (o *Instance) key() Key {
	vm := dispatchClass(o).hashingVM()
	if vm == nil {
		return identityKey(o)
	}
	// Array's methods ask eql? without asking hash.
	if vm.HasMethod(dispatchClass(o), "eql?") && !vm.HasMethod(dispatchClass(o), "hash") {
		Decline("a method eql? without a method hash")
	}
	known, hash := StateOf[instanceKeys](vm), KeyOf(vm.mustSend(o, "hash"))
	StateOf[firstHashes](vm).requireSame(o, hash)
	for _, earlier := range (*known)[hash] {
		if KeyOf(vm.mustSend(earlier, "hash")) != hash {
			Decline("a key that has changed")
		}
		if earlier == o || Truthy(vm.mustSend(o, "eql?", earlier)) {
			return identityKey(earlier)
		}
	}
	if *known == nil {
		*known = instanceKeys{}
	}
	(*known)[hash] = append((*known)[hash], o)
	return identityKey(o)
}

// hashingVM returns the VM in which code has given a class's instances a method hash, or nil.
func (c *Class) hashingVM() *VM {
	for _, class := range c.ancestors() {
		if class.own != nil && class.own.hashing != nil {
			return class.own.hashing
		}
	}
	return nil
}

// floatKeyOf declines for the two floats that Ruby tells apart in some hashes and not in others.
func floatKeyOf(f float64) Key {
	if math.IsNaN(f) || f == 0 && math.Signbit(f) {
		Decline("%v as a key", f)
	}
	return Key{floatKey, strconv.FormatFloat(f, 'g', -1, 64)}
}

func joinKeys(depth int, items ...Object) string {
	var out []byte
	for _, item := range items {
		key := keyAt(item, depth+1)
		out = append(out, byte(key.kind))
		out = strconv.AppendInt(out, int64(len(key.text)), 10)
		out = append(out, ':')
		out = append(out, key.text...)
		if limit.Size.Passed(len(out)) {
			stop("makes too large a key", limit.Size)
		}
	}
	return string(out)
}
