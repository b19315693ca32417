package interp

import (
	"slices"

	"bunraku/internal/value"
)

// conversion is the entries of one of Puppet's hashes, made when they are first read. The hashes
// that were copied or merged from it share them, so each has the very objects that the others do.
type conversion struct {
	source  *value.Hash
	entries []entry
}

func (c *conversion) get(vm *VM) []entry {
	if c.entries == nil {
		c.entries = vm.importEntries(c.source)
	}
	return c.entries
}

func (vm *VM) importEntries(source *value.Hash) []entry {
	entries := make([]entry, source.Len())
	for i, pair := range source.Pairs() {
		key := vm.Import(pair.Key)
		text, isString := key.(*String)
		if isString {
			text.Freeze()
		}
		entries[i] = entry{KeyOf(key), key, vm.Import(pair.Value)}
	}
	vm.imports.items += len(entries)
	return entries
}

// mostParts bounds the hashes that one unread hash is merged from.
const mostParts = 16

// isUnread reports whether a hash holds just what Puppet gave, none of which has been read or changed since.
func (h *Hash) isUnread() bool {
	return h.importer != nil && h.partial == nil && h.stamp == h.importer.imports.changes
}

// sharedParts returns what an unread hash is made of.
func (h *Hash) sharedParts() []*conversion {
	if h.parts == nil {
		h.parts = []*conversion{{source: h.source}}
	}
	return slices.Clip(h.parts)
}

// MergeUnread is merge! without a block, if that needs no entry to be read. It reports whether it did so.
// Functions often merge large hashes only to hand the result back to Puppet.
func (h *Hash) MergeUnread(vm *VM, other *Hash) bool {
	isNew := h.importer == nil && h.entries == nil && h.index == nil
	if h.imported || !isNew && !h.isUnread() || !other.isUnread() || len(h.parts)+len(other.parts) >= mostParts {
		return false
	}
	vm.Modify(h)
	h.parts = append(slices.Clip(h.parts), other.sharedParts()...)
	h.source, h.importer, h.stamp = nil, vm, other.stamp
	return true
}

// joinParts gives a merged hash its source.
func (h *Hash) joinParts() {
	h.source = h.parts[0].source
	for _, part := range h.parts[1:] {
		h.importer.AllowItems(2 * (h.source.Len() + part.source.Len()))
		h.source = h.source.Merge(part.source)
	}
}

// exportUnread gives a mere copy an identity of its own, or a later function would get it and its original as one object.
func (h *Hash) exportUnread() *value.Hash {
	if len(h.parts) == 1 && h.source == h.parts[0].source {
		h.source = h.source.Clone()
	}
	return h.source
}

func (h *Hash) loadParts(vm *VM) {
	parts := h.parts
	h.entries = slices.Clone(parts[0].get(vm))
	for _, part := range parts[1:] {
		part.get(vm)
	}
	h.importer, h.parts = nil, nil
	for _, part := range parts[1:] {
		for _, e := range part.entries {
			at := h.search(e.id)
			if at < 0 {
				h.add(e)
			} else {
				h.entries[at].value = e.value
			}
		}
	}
}
