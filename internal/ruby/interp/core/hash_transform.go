package core

import "bunraku/internal/ruby/interp"

// hashTransforms has the methods that make a hash from a hash, and their forms that change it.
func hashTransforms() table {
	return table{
		"select filter":     iterator(ofCopy(filterEntries(true))),
		"reject":            iterator(ofCopy(filterEntries(false))),
		"keep_if":           iterator(on(filterEntries(true))),
		"delete_if":         iterator(on(filterEntries(false))),
		"select! filter!":   iterator(ifShortened(on(filterEntries(true)))),
		"reject!":           iterator(ifShortened(on(filterEntries(false)))),
		"compact":           ofCopy(compactEntries),
		"compact!":          ifShortened(on(compactEntries)),
		"transform_values":  iterator(ofCopy(transformValues)),
		"transform_values!": iterator(on(transformValues)),
		"transform_keys":    on(transformKeys),
		"transform_keys!":   on(transformKeysInPlace),
		"merge":             on(func(c *Call, h *Hash) (Object, error) { return merge(c, copyOfHash(c, h)) }),
		"merge! update":     on(merge),
		"except":            ofCopy(except),
		"slice":             plain(hashSlice),
		"invert":            plain(invert),
		"to_h":              on(hashToHash),
	}
}

func copyOfHash(c *Call, h *Hash) *Hash {
	c.AllowItems(2 * h.Len())
	return h.Copy().(*Hash)
}

func withoutDefault(c *Call, h *Hash) *Hash {
	bare := copyOfHash(c, h)
	bare.Default, bare.DefaultProc = nil, nil
	return bare
}

// ofCopy makes a method that returns a new hash of one that changes a hash.
func ofCopy(change func(c *Call, h *Hash) (Object, error)) interp.Native {
	return on(func(c *Call, h *Hash) (Object, error) { return change(c, withoutDefault(c, h)) })
}

// filterEntries makes keep_if or delete_if, from the answer of the block that keeps an entry.
func filterEntries(wanted bool) func(c *Call, h *Hash) (Object, error) {
	return func(c *Call, h *Hash) (Object, error) {
		requireUnfrozen(c, h)
		return h, eachEntry(h, func(key, v Object) error {
			held, err := holds(c, key, v)
			if err == nil && held != wanted {
				h.Delete(c.VM, key)
			}
			return err
		})
	}
}

func compactEntries(c *Call, h *Hash) (Object, error) {
	requireUnfrozen(c, h)
	c.Spend(h.Len() / itemsPerStep)
	for key, v := range h.All() {
		if interp.IsNil(v) {
			h.Delete(c.VM, key)
		}
	}
	return h, nil
}

func transformValues(c *Call, h *Hash) (Object, error) {
	requireUnfrozen(c, h)
	return h, eachEntry(h, func(key, v Object) error {
		result, err := c.Yield(v)
		if err == nil {
			h.Set(c.VM, key, result)
		}
		return err
	})
}

// newKey returns what a hash of replacements or the block makes of a key.
func newKey(c *Call, key Object) (Object, error) {
	if c.Has(0) {
		replacement, found := interp.ArgAs[*Hash](c, 0).Get(key)
		if found {
			return replacement, nil
		}
	}
	if !c.HasBlock() {
		return key, nil
	}
	return c.Yield(key)
}

// awaitsBlock reports whether transform_keys has neither replacements nor a block.
func awaitsBlock(c *Call) bool {
	if c.Has(0) {
		interp.ArgAs[*Hash](c, 0)
	}
	return !c.HasBlock() && !c.Has(0)
}

func transformKeys(c *Call, h *Hash) (Object, error) {
	if awaitsBlock(c) {
		return EnumeratorOf(c), nil
	}
	c.AllowItems(2 * h.Len())
	result := interp.NewHash()
	return result, eachEntry(h, func(key, v Object) error {
		key, err := newKey(c, key)
		if err == nil {
			result.Set(c.VM, key, v)
		}
		return err
	})
}

func transformKeysInPlace(c *Call, h *Hash) (Object, error) {
	if awaitsBlock(c) {
		return EnumeratorOf(c), nil
	}
	requireUnfrozen(c, h)
	made := keySet{}
	return h, eachEntry(copyOfHash(c, h), func(old, v Object) error {
		key, err := newKey(c, old)
		if err != nil {
			return err
		}
		if !made.has(old) {
			h.Delete(c.VM, old)
		}
		h.Set(c.VM, key, v)
		made.add(key)
		return nil
	})
}

func merge(c *Call, h *Hash) (Object, error) {
	requireUnfrozen(c, h)
	hasBlock := c.HasBlock()
	for i := range c.Len() {
		other, err := required[*Hash](c, i)
		if err != nil {
			return nil, err
		}
		if !hasBlock && h.MergeUnread(c.VM, other) {
			continue
		}
		c.Spend(other.Len() / itemsPerStep)
		err = eachEntry(other, func(key, v Object) (err error) {
			if hasBlock {
				mine, found := h.Get(key)
				if found {
					v, err = c.Yield(key, mine, v)
				}
			}
			if err == nil {
				h.Set(c.VM, key, v)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

func except(c *Call, h *Hash) (Object, error) {
	for _, key := range c.Rest(0) {
		h.Delete(c.VM, key)
	}
	return h, nil
}

func hashSlice(c *Call, h *Hash) Object {
	result := interp.NewHash()
	for _, key := range c.Rest(0) {
		v, found := h.Get(key)
		if found {
			result.Set(c.VM, key, v)
		}
	}
	return result
}

func invert(c *Call, h *Hash) Object {
	c.AllowItems(2 * h.Len())
	result := interp.NewHash()
	for key, v := range h.All() {
		result.Set(c.VM, v, key)
	}
	return result
}

func hashToHash(c *Call, h *Hash) (Object, error) {
	if !c.HasBlock() {
		return h, nil
	}
	result := interp.NewHash()
	return result, eachEntry(h, func(key, v Object) error {
		pair, err := c.Yield(key, v)
		if err == nil {
			setPair(c, result, pair)
		}
		return err
	})
}
