package interp

import (
	"slices"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// Array is an Array.
type Array struct {
	Header
	items []Object
	// origin is set for an array that stands for one of Puppet's.
	origin *arrayOrigin
	// bytes stands in for the items of String#bytes until they are needed as a slice.
	bytes string
	// deletions is set while items may have gaps.
	deletions *deletions
}

type arrayOrigin struct {
	source value.Array
	// importer converts the items when one is first read, and is then dropped.
	importer *VM
	// stamp is imports.changes when the array was made. While they agree, it equals its source.
	stamp int
}

func (a *Array) awaitsImport() bool { return a.origin != nil && a.origin.importer != nil }

// NewArray returns an array that takes over items.
func NewArray(items []Object) *Array { return &Array{items: items} }

// ArrayOf returns an array of its arguments.
func ArrayOf(items ...Object) *Array { return NewArray(items) }

// BytesOf returns an array of the bytes of some text, as integers.
func BytesOf(text string) *Array { return &Array{bytes: text} }

// Strings returns an array of new strings in UTF-8.
func Strings(texts []string) *Array {
	items := make([]Object, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewArray(items)
}

// Class implements Object.
func (*Array) Class() *Class { return ArrayClass }

// Len returns the number of items.
func (a *Array) Len() int {
	if a.awaitsImport() {
		return len(a.origin.source)
	}
	if a.deletions != nil {
		return len(a.items) - a.deletions.gaps
	}
	return len(a.items) + len(a.bytes)
}

// Items returns the array's own items. To change them in place, call VM.Modify
// first. A block may change the array, so a loop that yields asks again each round.
func (a *Array) Items() []Object {
	if a.awaitsImport() {
		a.items = a.origin.importer.ImportAll(a.origin.source)
		a.origin.importer.imports.items += len(a.items)
		a.origin.importer = nil
	}
	if a.deletions != nil {
		a.closeGaps()
	}
	if a.bytes != "" {
		a.items = make([]Object, len(a.bytes))
		for i := range a.items {
			a.items[i] = Int(a.bytes[i])
		}
		a.bytes = ""
	}
	return a.items
}

// At is [] with one index, which may count from the end.
func (a *Array) At(i int) Object {
	if uint(i) < uint(len(a.bytes)) {
		return smallIntegers[a.bytes[i]]
	}
	return a.item(i)
}

func (a *Array) item(i int) Object {
	items := a.Items()
	if i < 0 {
		i += len(items)
	}
	if uint(i) < uint(len(items)) {
		return items[i]
	}
	return Nil
}

// SetItems replaces the items, and takes over the slice.
func (a *Array) SetItems(vm *VM, items []Object) {
	vm.Modify(a)
	vm.checkCount(len(items))
	a.items, a.origin, a.bytes, a.deletions = items, nil, "", nil
}

// Push adds items at the end.
func (a *Array) Push(vm *VM, items ...Object) {
	vm.Modify(a)
	vm.checkCount(a.Len() + len(items))
	vm.allocate(len(items) * limit.ItemSize)
	a.items = append(a.Items(), items...)
}

// Copy implements Copier.
func (a *Array) Copy() Object { return NewArray(slices.Clone(a.Items())) }
