package core

import (
	"slices"

	"bunraku/internal/ruby/interp"
)

func enumerableGroups() table {
	return table{
		"group_by":     iterator(groupBy),
		"partition":    iterator(partitionElements),
		"tally":        tally,
		"each_slice":   sized(eachSlice),
		"each_cons":    sized(eachWindow),
		"slice_when":   slicingBetween(true),
		"chunk_while":  slicingBetween(false),
		"slice_before": slicingAt(false),
		"slice_after":  slicingAt(true),
		"chunk":        chunk,
	}
}

// groupUnder adds an item to the array that a hash holds under a key.
func groupUnder(c *Call, groups *Hash, key, item Object) {
	group, found := groups.Get(key)
	if found {
		group.(*Array).Push(c.VM, item)
	} else {
		groups.Set(c.VM, key, interp.ArrayOf(item))
	}
}

func groupBy(c *Call) (Object, error) {
	groups := interp.NewHash()
	return groups, walk(c, func(e element) error {
		key, err := e.yieldPacked(c)
		if err == nil {
			groupUnder(c, groups, key, e.value)
		}
		return err
	})
}

func partitionElements(c *Call) (Object, error) {
	kept, others := interp.ArrayOf(), interp.ArrayOf()
	return interp.ArrayOf(kept, others), walk(c, func(e element) error {
		held, err := e.holdsPacked(c)
		if held {
			kept.Push(c.VM, e.value)
		} else {
			others.Push(c.VM, e.value)
		}
		return err
	})
}

func tally(c *Call) (Object, error) {
	counts := interp.NewHash()
	return counts, walk(c, func(e element) error {
		before, _ := counts.Get(e.value)
		n, _ := before.(Int)
		counts.Set(c.VM, e.value, n+1)
		return nil
	})
}

func toHash(c *Call) (Object, error) {
	hash := interp.NewHash()
	hasBlock := c.HasBlock()
	return hash, walk(c, func(e element) (err error) {
		pair := e.value
		if hasBlock {
			pair, err = e.yieldSpread(c)
		}
		if err == nil {
			setPair(c, hash, pair)
		}
		return err
	})
}

// setPair adds an array of a key and a value to a hash.
func setPair(c *Call, hash *Hash, v Object) {
	pair, isArray := v.(*Array)
	if !isArray || pair.Len() != 2 {
		c.Unknown()
	}
	hash.Set(c.VM, pair.At(0), pair.At(1))
}

// keySet holds values as a hash holds its keys.
type keySet map[interp.Key]struct{}

// add reports whether the value is new.
func (set keySet) add(v Object) bool {
	before := len(set)
	set[interp.KeyOf(v)] = struct{}{}
	return len(set) > before
}

func (set keySet) has(v Object) bool {
	_, found := set[interp.KeyOf(v)]
	return found
}

func unique(c *Call) (Object, error) {
	hasBlock := c.HasBlock()
	array, isArray := c.Self.(*Array)
	if isArray && array.Len() <= 1 {
		return array.Copy(), nil
	}
	seen := keySet{}
	return gather(c, func(e element, into *Array) (err error) {
		key := e.value
		if hasBlock {
			key, err = e.yieldSpread(c)
		}
		if err == nil && seen.add(key) {
			into.Push(c.VM, e.value)
		}
		return err
	})
}

func zip(c *Call) (Object, error) {
	items, err := collect(c, c.Self)
	if err != nil {
		return nil, err
	}
	columns := []*Array{interp.NewArray(items)}
	for _, other := range c.Rest(0) {
		_, isRange := other.(*Range)
		if !isRange && other.Class() != interp.ArrayClass {
			c.Unknown()
		}
		column, err := collectFirst(c, other, len(items))
		requireFinished(c, err)
		columns = append(columns, column)
	}
	rows := transposed(c, columns, len(items))
	if !c.HasBlock() {
		return rows, nil
	}
	array, isArray := c.Self.(*Array)
	if !isArray || c.Block().IsLambda() || len(columns) == 1 {
		c.Unknown()
	}
	for i, row := range rows.Items() {
		_, err := c.Yield(row)
		if err != nil {
			return nil, err
		}
		requireSameItem(c, array, len(items), i, items[i])
	}
	return interp.Nil, nil
}

// transposed returns a number of rows, each with an item or nil from every column.
func transposed(c *Call, columns []*Array, count int) *Array {
	allowProduct(c.AllowItems, len(columns), count)
	rows := make([]Object, count)
	for i := range rows {
		row := make([]Object, len(columns))
		for j, column := range columns {
			row[j] = column.At(i)
		}
		rows[i] = interp.NewArray(row)
	}
	return interp.NewArray(rows)
}

// sized makes each_slice and each_cons, which check their size even without a block.
func sized(each func(c *Call, size int) error) interp.Native {
	return func(c *Call) (Object, error) {
		size := countArg(c, 0)
		if size == 0 || c.Has(1) {
			c.Unknown()
		}
		if !c.HasBlock() {
			return EnumeratorOf(c), nil
		}
		return c.Self, each(c, size)
	}
}

func eachSlice(c *Call, size int) error {
	var slice []Object
	flush := func() error {
		_, err := c.Yield(interp.NewArray(slice))
		slice = nil
		return err
	}
	err := walk(c, func(e element) error {
		slice = append(slice, e.value)
		if len(slice) < size {
			return nil
		}
		return flush()
	})
	if err != nil || len(slice) == 0 {
		return err
	}
	array, isArray := c.Self.(*Array)
	if isArray {
		// Ruby would go on to whatever the block adds now.
		defer requireSameItem(c, array, array.Len(), 0, array.At(0))
	}
	return flush()
}

func eachWindow(c *Call, size int) error {
	var window []Object
	filled := false
	err := walk(c, func(e element) error {
		window = append(window, e.value)
		if len(window) < size {
			return nil
		}
		filled = true
		c.AllowItems(size)
		_, err := c.Yield(interp.NewArray(slices.Clone(window)))
		window = window[1:]
		return err
	})
	if !filled && !isCore(c.Self) {
		// Ruby does not call each at all if the receiver's size is too small.
		c.Unknown()
	}
	return err
}

// slicer gathers elements into arrays, and passes each on when it is complete.
type slicer struct {
	call    *Call
	pending []Object
	emit    func(*Array) error
}

func (s *slicer) cut() error {
	if len(s.pending) == 0 {
		return nil
	}
	slice := interp.NewArray(s.pending)
	s.pending = nil
	return s.emit(slice)
}

// slicing returns an enumerator of the arrays that a visitor cuts the receiver into.
func slicing(c *Call, visit func(s *slicer, item Object) error) Object {
	collection := c.Self
	return generatorOf(func(c *Call) error {
		s := &slicer{call: c, emit: func(slice *Array) error { return yielder(c)(slice) }}
		err := walkOver(c, collection, func(e element) error { return visit(s, e.value) })
		if err != nil {
			return err
		}
		return s.cut()
	})
}

// slicingBetween makes slice_when or chunk_while, from the answer of the block that parts two neighbours.
func slicingBetween(parts bool) interp.Native {
	return func(c *Call) (Object, error) {
		block := c.NeedBlock()
		return slicing(c, func(s *slicer, item Object) (err error) {
			if len(s.pending) > 0 {
				var held bool
				held, err = truth(s.call.CallProc(block, s.pending[len(s.pending)-1], item))
				if err == nil && held == parts {
					err = s.cut()
				}
			}
			s.pending = append(s.pending, item)
			return err
		}), nil
	}
}

// slicingAt makes slice_before or slice_after.
func slicingAt(after bool) interp.Native {
	return func(c *Call) (Object, error) {
		var test func(c *Call, item Object) (bool, error)
		if given(c, 0) {
			pattern := c.Arg(0)
			test = func(c *Call, item Object) (bool, error) { return c.CaseEqual(pattern, item) }
		} else if c.Has(0) {
			c.Unknown()
		} else {
			block := c.NeedBlock()
			test = func(c *Call, item Object) (bool, error) { return truth(c.CallProc(block, item)) }
		}
		return slicing(c, func(s *slicer, item Object) error {
			if after {
				s.pending = append(s.pending, item)
			}
			held, err := test(s.call, item)
			if held {
				err = s.cut()
			}
			if !after {
				s.pending = append(s.pending, item)
			}
			return err
		}), nil
	}
}

func chunk(c *Call) (Object, error) {
	collection, block := c.Self, c.NeedBlock()
	return generatorOf(func(c *Call) error {
		current := interp.Nil
		s := &slicer{emit: func(slice *Array) error { return yielder(c)(interp.ArrayOf(current, slice)) }}
		err := walkOver(c, collection, func(e element) error {
			key, err := c.CallProc(block, e.value)
			if err != nil {
				return err
			}
			name, isSymbol := key.(Symbol)
			if isSymbol && name != "" && name[0] == '_' {
				c.Unknown()
			}
			if !c.Same(current, key) {
				err = s.cut()
				current = key
			}
			if !interp.IsNil(key) {
				s.pending = append(s.pending, e.value)
			}
			return err
		})
		if err != nil {
			return err
		}
		return s.cut()
	}), nil
}
