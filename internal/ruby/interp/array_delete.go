package interp

import "slices"

// deletionsBeforeIndex is about how many searches of an array cost as much as indexing it.
const deletionsBeforeIndex = 64

// deletions keeps a loop of Array#delete linear. A deleted item leaves a gap, until the items are next read.
type deletions struct {
	// places has the indexes of the items that equal each key.
	places map[Key][]int
	gaps   int
	// stamp is imports.changes. While they agree, no string among the items has changed.
	stamp int
}

// deleteStreak counts the calls of delete in a row on one array.
type deleteStreak struct {
	array *Array
	calls int
}

// DeleteIndexed removes the items that equal one, and returns the last of them or Go's nil.
// It reports false, and does nothing, if the caller has to search the array.
func (a *Array) DeleteIndexed(vm *VM, sought Object) (removed Object, done bool) {
	if !isEqualAsItsKey(sought) || !a.isIndexed(vm) {
		return nil, false
	}
	index, key := a.deletions, KeyOf(sought)
	for _, i := range index.places[key] {
		vm.Modify(a)
		removed = a.items[i]
		a.items[i], a.origin = nil, nil
		index.gaps++
	}
	delete(index.places, key)
	index.stamp = vm.imports.changes
	return removed, true
}

// isIndexed makes the index once enough deletions have come in a row.
func (a *Array) isIndexed(vm *VM) bool {
	if a.deletions != nil && a.deletions.stamp == vm.imports.changes {
		return true
	}
	if vm.deleting.array != a {
		vm.deleting = deleteStreak{array: a}
	}
	vm.deleting.calls++
	if vm.deleting.calls < deletionsBeforeIndex {
		return false
	}
	vm.deleting.calls = 0
	places := map[Key][]int{}
	for i, item := range a.Items() {
		text, isText := item.(*String)
		if !isEqualAsItsKey(item) || isText && !text.imported && !text.frozen {
			return false
		}
		places[KeyOf(item)] = append(places[KeyOf(item)], i)
	}
	a.deletions = &deletions{places: places, stamp: vm.imports.changes}
	return true
}

// isEqualAsItsKey holds for objects among which == is eql?.
func isEqualAsItsKey(v Object) bool {
	switch v := v.(type) {
	case Int:
		return true
	case *String:
		return !v.binary
	}
	return false
}

func (a *Array) closeGaps() {
	a.items = slices.DeleteFunc(a.items, func(item Object) bool { return item == nil })
	a.deletions = nil
}
