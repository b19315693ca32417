package core

import (
	"math"
	"math/bits"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyops"
)

func enumerableOrders() table {
	return table{
		"sort_by":   iterator(sortBy),
		"min_by":    iteratorWith(0, 1, extremeBy(-1)),
		"max_by":    iteratorWith(0, 1, extremeBy(1)),
		"minmax":    bothExtremes,
		"minmax_by": iterator(bothExtremesBy),
	}
}

// naturalOrder is a <=> b for sort and its like. Which pair Ruby's error names depends on the method.
func naturalOrder(c *Call, a, b Object) (int, error) {
	order, ok := c.Compare(a, b)
	if !ok {
		return 0, c.RaiseUnworded(interp.ArgumentError)
	}
	return order, nil
}

// comparator returns the block as an order, or the natural order if there is none.
func comparator(c *Call) func(a, b Object) (int, error) {
	if !c.HasBlock() {
		return func(a, b Object) (int, error) { return naturalOrder(c, a, b) }
	}
	return func(a, b Object) (int, error) {
		result, err := c.Yield(a, b)
		switch {
		case err != nil:
			return 0, err
		case interp.IsNil(result):
			return 0, c.RaiseUnworded(interp.ArgumentError)
		}
		return mustOrder(c, result, Int(0)), nil
	}
}

func sorted[T any](c *Call, items []T, order func(a, b T) (int, error)) ([]T, error) {
	c.Spend(len(items) * bits.Len(uint(len(items))) / itemsPerStep)
	return rubyops.Sort(items, order)
}

func sortElements(c *Call) (Object, error) {
	order := comparator(c)
	items, err := collect(c, c.Self)
	if err != nil {
		return nil, err
	}
	items, err = sorted(c, items, order)
	return interp.NewArray(items), err
}

// sortEntry is an element with the value by which it is ordered.
type sortEntry struct{ key, item Object }

// keyedElements returns each element with what the block gives for it, or with itself if there is no block.
func keyedElements(c *Call) ([]sortEntry, error) {
	var all []sortEntry
	err := walk(c, func(e element) (err error) {
		key := e.value
		if c.HasBlock() {
			key, err = e.yieldPacked(c)
		}
		all = append(all, sortEntry{key, e.value})
		return err
	})
	return all, err
}

// sortedByKey sorts the receiver's elements, upwards for a direction of 1 and downwards for -1.
func sortedByKey(c *Call, direction int) ([]sortEntry, error) {
	all, err := keyedElements(c)
	if err != nil {
		return nil, err
	}
	return sorted(c, all, func(a, b sortEntry) (int, error) {
		order, err := naturalOrder(c, a.key, b.key)
		return order * direction, err
	})
}

func itemsOf(all []sortEntry) *Array {
	items := make([]Object, len(all))
	for i := range all {
		items[i] = all[i].item
	}
	return interp.NewArray(items)
}

func sortBy(c *Call) (Object, error) {
	all, err := sortedByKey(c, 1)
	return itemsOf(all), err
}

// extreme makes min, for a sign of -1, or max.
func extreme(sign int) interp.Native {
	return func(c *Call) (Object, error) {
		if given(c, 0) {
			if c.HasBlock() {
				c.Unknown()
			}
			return severalExtremes(c, sign)
		}
		order := comparator(c)
		var best Object
		err := walk(c, func(e element) error {
			if best == nil {
				best = e.value
				return nil
			}
			requireOrdinary(c, e.value, best)
			n, err := order(e.value, best)
			if n*sign > 0 {
				best = e.value
			}
			return err
		})
		return orNil(best, best != nil), err
	}
}

// requireOrdinary declines NaN, which Ruby's quick paths compare in ways of their own.
func requireOrdinary(c *Call, values ...Object) {
	for _, v := range values {
		f, isFloat := v.(Float)
		if isFloat && math.IsNaN(float64(f)) {
			c.Unknown()
		}
	}
}

// severalExtremes is min(n) and its like. It declines a tie between elements that differ, which Ruby breaks in its own way.
func severalExtremes(c *Call, sign int) (Object, error) {
	count := countArg(c, 0)
	if count == 0 {
		return interp.ArrayOf(), nil
	}
	all, err := sortedByKey(c, -sign)
	requireFinished(c, err)
	for i := 1; i < len(all); i++ {
		tied := mustOrder(c, all[i-1].key, all[i].key) == 0
		if !tied && i >= count {
			break
		}
		if tied && interp.KeyOf(all[i-1].item) != interp.KeyOf(all[i].item) {
			c.Unknown()
		}
	}
	return itemsOf(all[:min(count, len(all))]), nil
}

func extremeBy(sign int) interp.Native {
	return func(c *Call) (Object, error) {
		if given(c, 0) {
			return severalExtremes(c, sign)
		}
		best := sortEntry{item: interp.Nil}
		err := walk(c, func(e element) error {
			key, err := e.yieldPacked(c)
			order := sign
			if err == nil && best.key != nil {
				requireOrdinary(c, key, best.key)
				order, err = naturalOrder(c, key, best.key)
			}
			if order == sign {
				best = sortEntry{key, e.value}
			}
			return err
		})
		return best.item, err
	}
}

func bothExtremes(c *Call) (Object, error) {
	if c.HasBlock() {
		c.Unknown()
	}
	return bothExtremesBy(c)
}

func bothExtremesBy(c *Call) (Object, error) {
	all, err := keyedElements(c)
	requireFinished(c, err)
	if len(all) == 0 {
		return interp.ArrayOf(interp.Nil, interp.Nil), nil
	}
	least, most := all[0], all[0]
	for _, next := range all[1:] {
		if mustOrder(c, next.key, least.key) < 0 {
			least = next
		}
		if mustOrder(c, next.key, most.key) > 0 {
			most = next
		}
	}
	return interp.ArrayOf(least.item, most.item), nil
}
