package core

import (
	"slices"

	"bunraku/internal/ruby/interp"
)

func arrayChanges() table {
	return table{
		"<<":              plain(func(c *Call, a *Array) Object { a.Push(c.VM, c.Arg(0)); return a }),
		"push append":     plain(func(c *Call, a *Array) Object { a.Push(c.VM, c.Rest(0)...); return a }),
		"unshift prepend": plain(unshift),
		"clear":           plain(func(c *Call, a *Array) Object { a.SetItems(c.VM, nil); return a }),
		"replace":         replacing(func(c *Call) (Object, error) { return copyOf(c, interp.ArgAs[*Array](c, 0).Items()), nil }),
		"concat":          on(arrayConcat),
		"insert":          plain(arrayInsert),
		"pop":             plain(pop),
		"shift":           plain(shift),
		"[]=":             plain(setItems),
		"fill":            on(fill),
		"slice!":          on(cutItems),
		"delete_at":       plain(deleteAt),
		"delete":          on(deleteEqual),
		"map! collect!":   iterator(on(mapInPlace)),
		"select! filter!": iterator(ifShortened(filterInPlace(true))),
		"reject!":         iterator(ifShortened(filterInPlace(false))),
		"keep_if":         iterator(filterInPlace(true)),
		"delete_if":       iterator(filterInPlace(false)),
		"uniq!":           ifShortened(replacing(unique)),
		"compact!":        ifShortened(replacing(compact)),
		"flatten!":        plain(flattenInPlace),
		"reverse!":        replacing(on(arrayReverse)),
		"rotate!":         replacing(on(rotate)),
		"sort!":           replacing(sortElements),
		"sort_by!":        iterator(replacing(sortBy)),
	}
}

// replacing makes a method that changes an array of one that returns a new array.
func replacing(method interp.Native) interp.Native {
	return on(func(c *Call, a *Array) (Object, error) {
		requireUnfrozen(c, a)
		result, err := method(c)
		requireFinished(c, err)
		a.SetItems(c.VM, result.(*Array).Items())
		return a, nil
	})
}

// sizedCollection is an Array or a Hash.
type sizedCollection interface {
	Object
	Len() int
}

// ifShortened makes a method give nil if it has removed nothing.
func ifShortened(method interp.Native) interp.Native {
	return on(func(c *Call, self sizedCollection) (Object, error) {
		before := self.Len()
		_, err := method(c)
		return orNil(self, self.Len() != before), err
	})
}

// spliceItems replaces a count of items from a start, which may lie beyond the end.
func spliceItems(c *Call, a *Array, start, count int, added []Object) *Array {
	c.Modify(a)
	if start > a.Len() {
		c.AllowItems(start - a.Len())
		a.Push(c.VM, slices.Repeat([]Object{interp.Nil}, start-a.Len())...)
	}
	end := min(start+count, a.Len())
	c.Spend((a.Len() - end + len(added)) / bytesPerStep)
	a.SetItems(c.VM, slices.Replace(a.Items(), start, end, added...))
	return a
}

// frontRoom is the room before the items of the last long array that a VM has added to at the front.
// It keeps a loop of unshift linear.
type frontRoom struct {
	buffer []Object
	start  int
}

func unshift(c *Call, a *Array) Object {
	const shortestWithRoom = 256
	added, items := c.Rest(0), a.Items()
	if len(items) < shortestWithRoom {
		return spliceItems(c, a, 0, 0, added)
	}
	c.Modify(a)
	room := interp.StateOf[frontRoom](c.VM)
	if room.start < len(added) || room.buffer == nil || &room.buffer[room.start] != &items[0] {
		c.AllowItems(len(items) + len(added))
		room.start = len(items)/2 + len(added)
		room.buffer = append(make([]Object, room.start, room.start+len(items)), items...)
	}
	end := room.start + len(items)
	room.start -= len(added)
	copy(room.buffer[room.start:], added)
	a.SetItems(c.VM, room.buffer[room.start:end])
	return a
}

func arrayConcat(c *Call, a *Array) (Object, error) {
	requireUnfrozen(c, a)
	var added []Object
	for i := range c.Len() {
		other, err := required[*Array](c, i)
		if err != nil {
			return nil, err
		}
		c.AllowItems(len(added) + other.Len())
		added = append(added, other.Items()...)
	}
	a.Push(c.VM, added...)
	return a, nil
}

func arrayInsert(c *Call, a *Array) Object {
	requireUnfrozen(c, a)
	at, added := absolute(placeOf(c, c.Arg(0)), a.Len()+1), c.Rest(1)
	if len(added) == 0 {
		return a
	}
	if at < 0 {
		c.Unknown()
	}
	return spliceItems(c, a, at, 0, added)
}

func pop(c *Call, a *Array) Object {
	taken := arrayLast(c, a)
	a.SetItems(c.VM, a.Items()[:max(a.Len()-indexOr(c, 0, 1), 0)])
	return taken
}

func shift(c *Call, a *Array) Object {
	taken, count := a.At(0), min(1, a.Len())
	if c.Has(0) {
		count = min(countArg(c, 0), a.Len())
		taken = copyOf(c, a.Items()[:count])
	}
	a.SetItems(c.VM, a.Items()[count:])
	return taken
}

func setItems(c *Call, a *Array) Object {
	last := max(c.Len()-1, 0)
	part, v := sectionOf(c, c.Rest(0)[:last], a.Len()), c.Arg(last)
	if part.start < 0 || part.count < 0 {
		c.Unknown()
	}
	if part.single && part.start < a.Len() {
		c.Modify(a)
		a.Items()[part.start] = v
		return v
	}
	added := []Object{v}
	if !part.single {
		list, isArray := asArray(c, v)
		if isArray {
			added = slices.Clone(list.Items())
		}
	}
	spliceItems(c, a, part.start, part.count, added)
	return v
}

func fill(c *Call, a *Array) (Object, error) {
	requireUnfrozen(c, a)
	where := c.Rest(0)
	next := func(i int) (Object, error) { return c.Yield(Int(i)) }
	if !c.HasBlock() {
		v := c.Arg(0)
		where = where[1:]
		next = func(int) (Object, error) { return v, nil }
	}
	part := section{count: a.Len()}
	if len(where) > 0 {
		part = sectionOf(c, where, a.Len())
	}
	if part.single {
		part.count = a.Len() - part.start
	}
	if part.start < 0 {
		c.Unknown()
	}
	if part.count > 0 {
		spliceItems(c, a, part.start+part.count, 0, nil)
	}
	for i := part.start; i < part.start+part.count; i++ {
		v, err := next(i)
		if err != nil {
			return nil, err
		}
		if i >= a.Len() {
			break
		}
		a.Items()[i] = v
	}
	return a, nil
}

func cutItems(c *Call, a *Array) (Object, error) {
	requireUnfrozen(c, a)
	cut, err := arraySlice(c, a)
	if err != nil {
		return nil, err
	}
	from, to, ok := sectionOf(c, c.Rest(0), a.Len()).within(a.Len())
	if ok {
		spliceItems(c, a, from, to-from, nil)
	}
	return cut, nil
}

func deleteAt(c *Call, a *Array) Object {
	requireUnfrozen(c, a)
	at := absolute(indexArg(c, 0), a.Len())
	if at < 0 || at >= a.Len() {
		return interp.Nil
	}
	removed := a.At(at)
	spliceItems(c, a, at, 1, nil)
	return removed
}

func deleteEqual(c *Call, a *Array) (Object, error) {
	sought, block := c.Arg(0), c.Block()
	removed, done := a.DeleteIndexed(c.VM, sought)
	if !done {
		removed = deleteBySearch(c, a, sought)
	}
	switch {
	case removed != nil:
		return removed, nil
	case block != nil:
		return c.Yield(sought)
	}
	return interp.Nil, nil
}

// deleteBySearch returns the last item that it removes, or Go's nil.
func deleteBySearch(c *Call, a *Array, sought Object) (removed Object) {
	text, seeksText := sought.(*String)
	items := scanned(c, a)
	kept := items[:0]
	for _, item := range items {
		other, isText := item.(*String)
		differs := seeksText && isText && !other.Equal(text)
		if differs || !c.Same(item, sought) {
			kept = append(kept, item)
			continue
		}
		c.Modify(a)
		removed = item
	}
	if removed != nil {
		a.SetItems(c.VM, kept)
	}
	return removed
}

func mapInPlace(c *Call, a *Array) (Object, error) {
	c.Modify(a)
	for i := 0; i < a.Len(); i++ {
		result, err := c.Yield(a.At(i))
		if err != nil {
			return nil, err
		}
		if i >= a.Len() {
			c.Unknown()
		}
		c.Modify(a)
		a.Items()[i] = result
	}
	return a, nil
}

// filterInPlace moves each item that stays as soon as the block has answered, as Ruby does: the block may look.
func filterInPlace(wanted bool) interp.Native {
	return on(func(c *Call, a *Array) (Object, error) {
		requireUnfrozen(c, a)
		length, kept, seen := a.Len(), 0, 0
		var err error
		for ; seen < length; seen++ {
			item := a.At(seen)
			var held bool
			held, err = holds(c, item)
			requireSameItem(c, a, length, seen, item)
			if err != nil {
				break
			}
			if held != wanted {
				continue
			}
			if kept != seen {
				c.Modify(a)
				a.Items()[kept] = item
			}
			kept++
		}
		if kept != seen {
			spliceItems(c, a, kept, seen-kept, nil)
		}
		return a, err
	})
}

func flattenInPlace(c *Call, a *Array) Object {
	requireUnfrozen(c, a)
	flat := interp.ArrayOf()
	if !flattenInto(c, flat, a, depthArg(c), nil) {
		return interp.Nil
	}
	a.SetItems(c.VM, flat.Items())
	return a
}
