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
	// source is the Puppet value that the array stands for, if any. Its items
	// are converted by importer, which is then dropped, when one is first read.
	source   value.Array
	importer *VM
	// stamp is imports.changes when the array was made. While they agree, it equals its source.
	stamp int
}

// NewArray returns an array that takes over items.
func NewArray(items []Object) *Array { return &Array{items: items} }

// ArrayOf returns an array of its arguments.
func ArrayOf(items ...Object) *Array { return NewArray(items) }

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
	if a.importer != nil {
		return len(a.source)
	}
	return len(a.items)
}

// Items returns the array's own items. To change them in place, call VM.Modify
// first. A block may change the array, so a loop that yields asks again each round.
func (a *Array) Items() []Object {
	if a.importer != nil {
		a.items = a.importer.ImportAll(a.source)
		a.importer.imports.items += len(a.items)
		a.importer = nil
	}
	return a.items
}

// At is [] with one index, which may count from the end.
func (a *Array) At(i int) Object {
	items := a.Items()
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return Nil
	}
	return items[i]
}

// SetItems replaces the items, and takes over the slice.
func (a *Array) SetItems(vm *VM, items []Object) {
	vm.Modify(a)
	vm.checkCount(len(items))
	a.items = items
	a.importer = nil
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
