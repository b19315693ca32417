package hiera

import (
	"slices"

	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// mergeAtOnce gives what mergeInTurn does, without going over the growing result
// again for each level. It returns nil for few levels, and where a merge may fail.
func (how *strategy) mergeAtOnce(all []Found) value.Value {
	if len(all) < 3 {
		return nil
	}
	values := make(value.Array, len(all))
	for i, found := range all {
		values[i] = found.Value
	}
	switch {
	case how.kind == uniqueMerge && allOfType(uniqueOperand(), values) && allOfType(uniqueOperand(), value.Array{value.Flatten(values)}):
		return union(value.Flatten(values), nil)
	case how.kind == hashMerge && allOfType(hashOperand(), values):
		merged := value.NewHash(0)
		for _, hash := range slices.Backward(values) {
			for key, item := range hash.(*value.Hash).All() {
				merged.Set(key, item)
			}
		}
		return merged
	case how.kind == deepMerge && !how.deep.sortArrays && !how.deep.mergeHashArrays:
		// Only a knockout's pattern can fail, which merging in turn then reports.
		merged, _ := how.deep.mergeMany(values)
		return merged
	}
	return nil
}

func allOfType(t *datatype.Type, values value.Array) bool {
	return !slices.ContainsFunc(values, func(v value.Value) bool {
		fits, _ := datatype.Instance(t, v)
		return !fits
	})
}

// mergeMany merges values, the first having the highest priority. A nil among
// the later ones stands for levels that lack the value: there the result so far
// is merged with itself.
func (o *deepOptions) mergeMany(values value.Array) (value.Value, error) {
	if areAll(value.KindHash, values) {
		return o.mergeManyHashes(values)
	}
	if o.knockout == nil && len(values) > 1 && areAll(value.KindArray, values) {
		var items value.Array
		for _, level := range slices.Backward(values) {
			own, _ := level.(value.Array)
			items = append(items, own...)
		}
		return union(items, nil), nil
	}
	result := values[0]
	for _, base := range values[1:] {
		if base == nil {
			base = result
		}
		var err error
		if result, err = o.merge(result, base); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func areAll(kind value.Kind, values value.Array) bool {
	return !slices.ContainsFunc(values, func(v value.Value) bool { return v != nil && v.Kind() != kind })
}

// column is what the levels have under one key, as mergeMany takes it.
type column struct {
	values value.Array
	// next is the first level that values does not cover yet.
	next int
}

// skipTo notes that the levels up to one lack the key. Merging a value with
// itself twice is the same as once.
func (c *column) skipTo(level int) {
	if c.next < level && c.values[len(c.values)-1] != nil {
		c.values = append(c.values, nil)
	}
	c.next = level
}

func (o *deepOptions) mergeManyHashes(levels value.Array) (value.Value, error) {
	// A lower level's keys come first.
	merged, columns := value.NewHash(0), []column{}
	for _, level := range slices.Backward(levels) {
		hash, _ := level.(*value.Hash)
		for key := range hash.All() {
			if _, known := merged.Get(key); !known {
				merged.Set(key, value.Int(len(columns)))
				columns = append(columns, column{})
			}
		}
	}
	for i, level := range levels {
		hash, _ := level.(*value.Hash)
		for key, item := range hash.All() {
			place, _ := merged.Get(key)
			c := &columns[place.(value.Int)]
			if c.values == nil {
				c.values, c.next = value.Array{item}, i+1
			} else if value.Truthy(item) {
				c.skipTo(i)
				c.values, c.next = append(c.values, item), i+1
			}
		}
	}
	for i, key := range merged.Keys() {
		columns[i].skipTo(len(levels))
		item, err := o.mergeMany(columns[i].values)
		if err != nil {
			return nil, err
		}
		merged.Set(key, item)
	}
	return merged, nil
}
