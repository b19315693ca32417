package interp

import (
	"iter"
	"slices"

	"bunraku/internal/value"
)

// indexedFrom is the size at which a map beats a scan.
const indexedFrom = 17

// scansBeforeIndex is about how many scans cost as much as building the map. Many hashes are
// copied, asked a few times and dropped.
const scansBeforeIndex = 12

// Hash is a Hash. The zero Hash is empty and ready for use.
type Hash struct {
	Header
	// Default is the value of a missing key, and DefaultProc computes it. Either may be Go's nil.
	Default     Object
	DefaultProc *Proc

	// entries are in the order of insertion. A deleted one has no key.
	entries []entry
	deleted int
	// first is an index before which every entry is deleted. It keeps a loop of shift linear.
	first int
	index map[Key]int
	scans int
	// walkers counts the iterations in progress, during which no key may be added.
	walkers int
	// source, importer and stamp are as in Array.
	stamp    int
	source   *value.Hash
	importer *VM
	// partial stands in for the source until more than single keys are needed.
	partial PartialSource
	// parts is set for an unread hash that has been copied, or is a copy. A copy has no source until it is needed.
	parts []*conversion
	// singleton is set once the hash has methods of its own.
	singleton *Class
}

type entry struct {
	id         Key
	key, value Object
}

// NewHash returns an empty hash.
func NewHash() *Hash { return &Hash{} }

// NewHashWithRoom returns an empty hash that is about to get some entries.
func NewHashWithRoom(entries int) *Hash { return &Hash{entries: slices.Grow([]entry(nil), entries)} }

// Class implements Object.
func (*Hash) Class() *Class { return HashClass }

// Len returns the number of entries.
func (h *Hash) Len() int {
	if h.importer != nil {
		h.complete()
		return h.source.Len()
	}
	return len(h.entries) - h.deleted
}

// Get returns the value under a key, or Nil and false. It ignores any default.
func (h *Hash) Get(key Object) (Object, bool) { return h.get(KeyOf(key)) }

// Field is Get for a String key.
func (h *Hash) Field(name string) (Object, bool) { return h.get(Key{stringKey, name}) }

// Index is [], which gives the default for a missing key.
func (h *Hash) Index(vm *VM, key Object) (Object, error) {
	v, found := h.Get(key)
	switch {
	case found:
		return v, nil
	case h.DefaultProc != nil:
		return vm.CallProc(h.DefaultProc, h, key)
	case h.Default != nil:
		return h.Default, nil
	}
	return Nil, nil
}

// Set is []=. As in Ruby, a string that becomes a key is copied and frozen.
func (h *Hash) Set(vm *VM, key, v Object) {
	vm.Modify(h)
	id := KeyOf(key)
	at := h.find(id)
	if at >= 0 {
		h.entries[at].value = v
		return
	}
	if h.walkers > 0 {
		Decline("adding a key to a hash during an iteration")
	}
	vm.checkCount(2 * h.Len())
	text, isString := key.(*String)
	if isString && !text.frozen {
		text = text.With(text.text)
		text.Freeze()
		key = text
	}
	h.add(entry{id, key, v})
}

// Delete removes a key, and returns what Get would have.
func (h *Hash) Delete(vm *VM, key Object) (Object, bool) {
	vm.Modify(h)
	id := KeyOf(key)
	at := h.find(id)
	if at < 0 {
		return Nil, false
	}
	removed := h.entries[at].value
	h.entries[at] = entry{}
	h.deleted++
	for h.first < len(h.entries) && h.entries[h.first].key == nil {
		h.first++
	}
	delete(h.index, id)
	if h.walkers == 0 && h.deleted > len(h.entries)/2 {
		h.compact()
	}
	return removed, true
}

// Clear removes every entry.
func (h *Hash) Clear(vm *VM) {
	vm.Modify(h)
	h.entries, h.index, h.importer, h.partial, h.parts = nil, nil, nil, nil, nil
	h.deleted, h.first = 0, 0
}

// All iterates in order. The loop may delete keys and change values.
func (h *Hash) All() iter.Seq2[Object, Object] {
	return func(yield func(Object, Object) bool) {
		h.load()
		h.walkers++
		defer func() { h.walkers-- }()
		for i := h.first; i < len(h.entries); i++ {
			next := h.entries[i]
			if next.key != nil && !yield(next.key, next.value) {
				return
			}
		}
	}
}

// Copy implements Copier. The copy has the same default.
func (h *Hash) Copy() Object {
	if h.isUnread() {
		return &Hash{Default: h.Default, DefaultProc: h.DefaultProc, parts: h.sharedParts(), importer: h.importer, stamp: h.stamp}
	}
	h.load()
	return &Hash{
		Default: h.Default, DefaultProc: h.DefaultProc,
		entries: slices.Clone(h.entries), deleted: h.deleted,
	}
}

func (h *Hash) get(id Key) (Object, bool) {
	if h.partial != nil && id.kind == stringKey {
		v, found := h.partial.Field(id.text)
		return h.importer.Import(v), found
	}
	if h.importer != nil && id.kind == stringKey && !h.sourceHas(id.text) {
		return Nil, false
	}
	at := h.find(id)
	if at < 0 {
		return Nil, false
	}
	return h.entries[at].value, true
}

// sourceHas spares a large hash from being converted only to say that it lacks a key.
func (h *Hash) sourceHas(name string) bool {
	h.complete()
	_, found := h.source.Field(name)
	return found
}

// find declines at a key that has changed since it was added, which Ruby would no longer find.
func (h *Hash) find(id Key) int {
	at := h.search(id)
	if at >= 0 && (id.kind == arrayKey || id.kind == hashKey) && KeyOf(h.entries[at].key) != id {
		Decline("a key that has changed")
	}
	return at
}

func (h *Hash) search(id Key) int {
	h.load()
	h.scans++
	if h.index == nil && len(h.entries) >= indexedFrom && h.scans > scansBeforeIndex {
		h.index = make(map[Key]int, len(h.entries))
		for i, e := range h.entries {
			if e.key != nil {
				h.index[e.id] = i
			}
		}
	}
	if h.index == nil {
		for i := range h.entries {
			if h.entries[i].id == id {
				return i
			}
		}
		return -1
	}
	at, found := h.index[id]
	if !found {
		return -1
	}
	return at
}

func (h *Hash) add(e entry) {
	if h.index != nil {
		h.index[e.id] = len(h.entries)
	}
	h.entries = append(h.entries, e)
}

func (h *Hash) compact() {
	h.entries = slices.DeleteFunc(h.entries, func(e entry) bool { return e.key == nil })
	h.deleted, h.first = 0, 0
	h.index = nil
}

func (h *Hash) complete() {
	if h.partial != nil {
		h.source = h.partial.Whole()
		h.partial = nil
	}
	if h.source == nil && h.parts != nil {
		h.joinParts()
	}
}

// load converts the entries of the source, if that is still to be done.
func (h *Hash) load() {
	vm := h.importer
	if vm == nil {
		return
	}
	if h.parts != nil {
		h.loadParts(vm)
		return
	}
	h.complete()
	h.entries = vm.importEntries(h.source)
	h.importer = nil
}
