package core

import (
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func hashDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.KeyError, Methods: methods(table{"key receiver": hiddenVariable})}, {
		Class:        interp.HashClass,
		ClassMethods: methods(table{"new": newHash, "[]": hashOf, "try_convert": tryConvert(interp.HashClass)}),
		Methods: methods(hashTransforms(), table{
			"== ===":                         equal,
			"eql?":                           sameKey,
			"inspect to_s":                   inspect,
			"to_hash":                        itself,
			"to_a":                           toArray,
			"any?":                           anyHolds,
			"length size":                    plain(func(_ *Call, h *Hash) Object { return Int(h.Len()) }),
			"empty?":                         plain(func(_ *Call, h *Hash) Object { return Bool(h.Len() == 0) }),
			"[]":                             on(func(c *Call, h *Hash) (Object, error) { return h.Index(c.VM, c.Arg(0)) }),
			"[]= store":                      plain(func(c *Call, h *Hash) Object { h.Set(c.VM, c.Arg(0), c.Arg(1)); return c.Arg(1) }),
			"clear":                          plain(func(c *Call, h *Hash) Object { h.Clear(c.VM); return h }),
			"key? has_key? include? member?": plain(hasKey),
			"value? has_value?":              plain(func(c *Call, h *Hash) Object { return Bool(entryWithValue(c, h) != nil) }),
			"key":                            plain(keyOfValue),
			"assoc":                          plain(entryWithKey),
			"rassoc":                         plain(reverseAssociated),
			"keys":                           plain(func(c *Call, h *Hash) Object { return listEntries(c, h, keyOfEntry) }),
			"values":                         plain(func(c *Call, h *Hash) Object { return listEntries(c, h, valueOfEntry) }),
			"fetch":                          on(hashFetch),
			"dig":                            on(hashDig),
			"values_at":                      on(hashValuesAt),
			"fetch_values":                   on(fetchValues),
			"delete":                         on(deleteKey),
			"shift":                          plain(hashShift),
			"replace":                        plain(hashReplace),
			"flatten":                        on(hashFlatten),
			"each each_pair":                 iterator(on(eachPair)),
			"each_key":                       iterator(eachOfEntries(keyOfEntry)),
			"each_value":                     iterator(eachOfEntries(valueOfEntry)),
			"default":                        on(hashDefault),
			"default=":                       plain(setDefault),
			"default_proc":                   plain(func(_ *Call, h *Hash) Object { return orNil(h.DefaultProc, h.DefaultProc != nil) }),
			"default_proc=":                  plain(setDefaultProc),
			"compare_by_identity?":           always(Bool(false)),
			"<=":                             inclusion(false, false),
			"<":                              inclusion(false, true),
			">=":                             inclusion(true, false),
			">":                              inclusion(true, true),
		}),
	}}
}

func newHash(c *Call) (Object, error) {
	h := interp.NewHash()
	switch {
	case !c.HasBlock():
		h.Default = c.ArgOr(0, nil)
	case c.Block().IsLambda():
		c.Unknown()
	default:
		h.DefaultProc = c.Block()
	}
	return h, nil
}

// hashOf is Hash[].
func hashOf(c *Call) (Object, error) {
	args, h := c.Rest(0), interp.NewHash()
	if len(args) != 1 {
		if len(args)%2 != 0 {
			return nil, c.Raise(interp.ArgumentError, "odd number of arguments for Hash")
		}
		for i := 0; i < len(args); i += 2 {
			h.Set(c.VM, args[i], args[i+1])
		}
		return h, nil
	}
	original, isHash := args[0].(*Hash)
	if isHash {
		return withoutDefault(c, original), nil
	}
	for _, pair := range arraysOf(c, scanned(c, interp.ArgAs[*Array](c, 0))) {
		if pair.Len() != 1 && pair.Len() != 2 {
			c.Unknown()
		}
		h.Set(c.VM, pair.At(0), pair.At(1))
	}
	return h, nil
}

// eachEntry visits a hash until the visitor fails.
func eachEntry(h *Hash, visit func(key, v Object) error) error {
	for key, v := range h.All() {
		err := visit(key, v)
		if err != nil {
			return err
		}
	}
	return nil
}

func keyOfEntry(key, _ Object) Object { return key }
func valueOfEntry(_, v Object) Object { return v }

func listEntries(c *Call, h *Hash, part func(key, v Object) Object) *Array {
	c.AllowItems(h.Len())
	items := make([]Object, 0, h.Len())
	for key, v := range h.All() {
		items = append(items, part(key, v))
	}
	return interp.NewArray(items)
}

func eachOfEntries(part func(key, v Object) Object) interp.Native {
	return on(func(c *Call, h *Hash) (Object, error) {
		return h, eachEntry(h, func(key, v Object) error { return yielder(c)(part(key, v)) })
	})
}

func eachPair(c *Call, h *Hash) (Object, error) {
	// A block with several parameters would only take the pair apart again.
	spreads := c.Spreads()
	return h, eachEntry(h, func(key, v Object) (err error) {
		if spreads {
			_, err = c.Yield(key, v)
		} else {
			_, err = c.Yield(interp.ArrayOf(key, v))
		}
		return err
	})
}

func hasKey(c *Call, h *Hash) Object {
	_, found := h.Get(c.Arg(0))
	return Bool(found)
}

// entryWithValue returns the first key and value whose value is the argument, or Go's nil.
func entryWithValue(c *Call, h *Hash) *Array {
	sought := c.Arg(0)
	c.Spend(h.Len() / itemsPerStep)
	for key, v := range h.All() {
		if c.Same(v, sought) {
			return interp.ArrayOf(key, v)
		}
	}
	return nil
}

func keyOfValue(c *Call, h *Hash) Object {
	pair := entryWithValue(c, h)
	if pair == nil {
		return interp.Nil
	}
	return pair.At(0)
}

func reverseAssociated(c *Call, h *Hash) Object {
	pair := entryWithValue(c, h)
	return orNil(pair, pair != nil)
}

func entryWithKey(c *Call, h *Hash) Object {
	switch c.Arg(0).(type) {
	case *String, Symbol:
	default:
		// Ruby compares other keys with ==, which holds for 1 and 1.0.
		c.Unknown()
	}
	v, found := h.Get(c.Arg(0))
	return orNil(interp.ArrayOf(c.Arg(0), v), found)
}

func hashFetch(c *Call, h *Hash) (Object, error) {
	otherwise := c.ArgOr(1, nil)
	if otherwise == nil {
		return fetchKey(c, h, c.Arg(0))
	}
	v, found := h.Get(c.Arg(0))
	if !found {
		return otherwise, nil
	}
	return v, nil
}

// fetchKey gives a missing key to the block, or raises.
func fetchKey(c *Call, h *Hash, key Object) (Object, error) {
	const longestShown = 65
	v, found := h.Get(key)
	block := c.Block()
	switch {
	case found:
		return v, nil
	case block != nil:
		return c.Yield(key)
	}
	shown := c.Inspect(key)
	raised := c.Raise(interp.KeyError, "key not found: "+shown)
	if len(shown) > longestShown || maySuggest(c, h, key) {
		raised = c.RaiseUnworded(interp.KeyError)
	}
	c.SetInstanceVariable(raised, "key", key)
	c.SetInstanceVariable(raised, "receiver", h)
	return nil, raised
}

// hiddenVariable reads the instance variable, without an @, that has the method's name. It declines if that is nil.
func hiddenVariable(c *Call) (Object, error) {
	v := c.InstanceVariable(c.Self, c.Name)
	if interp.IsNil(v) {
		c.Unknown()
	}
	return v, nil
}

// maySuggest reports whether Ruby might add "Did you mean?" to the message about a missing key.
// It suggests only a key that has more than half of its characters in common with that one.
func maySuggest(c *Call, h *Hash, missing Object) bool {
	c.Spend(h.Len())
	if !isCore(missing) {
		return true
	}
	sought := c.ToS(missing)
	for key := range h.All() {
		if !isCore(key) {
			return true
		}
		word := c.ToS(key)
		if !rubyfmt.IsASCII(word+sought) || strings.Contains(word+sought, "@") || word == "" || sought == "" {
			return true
		}
		var unmatched [utf8.RuneSelf]int
		for _, b := range []byte(sought) {
			unmatched[lowerByte(b)]++
		}
		common := 0
		for _, b := range []byte(word) {
			if unmatched[lowerByte(b)] > 0 {
				unmatched[lowerByte(b)]--
				common++
			}
		}
		if common*(len(word)+len(sought)) > len(word)*len(sought) {
			return true
		}
	}
	return false
}

func hashDig(c *Call, h *Hash) (Object, error) {
	v, err := h.Index(c.VM, c.Arg(0))
	if err != nil {
		return nil, err
	}
	return dig(c, v)
}

// mapArguments returns an array of what a function gives for each argument.
func mapArguments(c *Call, lookUp func(Object) (Object, error)) (Object, error) {
	found := make([]Object, c.Len())
	for i, key := range c.Rest(0) {
		v, err := lookUp(key)
		if err != nil {
			return nil, err
		}
		found[i] = v
	}
	return interp.NewArray(found), nil
}

func hashValuesAt(c *Call, h *Hash) (Object, error) {
	return mapArguments(c, func(key Object) (Object, error) { return h.Index(c.VM, key) })
}

func fetchValues(c *Call, h *Hash) (Object, error) {
	return mapArguments(c, func(key Object) (Object, error) { return fetchKey(c, h, key) })
}

func deleteKey(c *Call, h *Hash) (Object, error) {
	block := c.Block()
	v, found := h.Delete(c.VM, c.Arg(0))
	if !found && block != nil {
		return c.Yield(c.Arg(0))
	}
	return v, nil
}

func hashShift(c *Call, h *Hash) Object {
	requireUnfrozen(c, h)
	var pair *Array
	for key, v := range h.All() {
		pair = interp.ArrayOf(key, v)
		break
	}
	if pair != nil {
		h.Delete(c.VM, pair.At(0))
		return pair
	}
	if h.Default != nil || h.DefaultProc != nil {
		c.Unknown()
	}
	return interp.Nil
}

func hashReplace(c *Call, h *Hash) Object {
	other := interp.ArgAs[*Hash](c, 0)
	setEntries(c, h, withoutDefault(c, other))
	h.Default, h.DefaultProc = other.Default, other.DefaultProc
	return h
}

// setEntries gives a hash the entries of another.
func setEntries(c *Call, h, entries *Hash) {
	h.Clear(c.VM)
	for key, v := range entries.All() {
		h.Set(c.VM, key, v)
	}
}

func hashFlatten(c *Call, h *Hash) (Object, error) {
	pairs, err := collect(c, h)
	flat := interp.ArrayOf()
	flattenInto(c, flat, interp.NewArray(pairs), indexOr(c, 0, 1), nil)
	return flat, err
}

func hashDefault(c *Call, h *Hash) (Object, error) {
	key := c.ArgOr(0, nil)
	if h.DefaultProc != nil && key != nil {
		return c.CallProc(h.DefaultProc, h, key)
	}
	return orNil(h.Default, h.Default != nil), nil
}

func setDefault(c *Call, h *Hash) Object {
	c.Modify(h)
	h.Default, h.DefaultProc = c.Arg(0), nil
	return c.Arg(0)
}

func setDefaultProc(c *Call, h *Hash) Object {
	c.Modify(h)
	h.Default, h.DefaultProc = nil, nil
	if given(c, 0) {
		h.DefaultProc = interp.ArgAs[*interp.Proc](c, 0)
		if h.DefaultProc.IsLambda() && h.DefaultProc.Arity() != 2 {
			c.Unknown()
		}
	}
	return c.Arg(0)
}

// inclusion makes <= and its like, which ask whether one hash has all the entries of another.
func inclusion(reversed, proper bool) interp.Native {
	return plain(func(c *Call, inner *Hash) Object {
		outer := interp.ArgAs[*Hash](c, 0)
		if reversed {
			inner, outer = outer, inner
		}
		c.Spend(inner.Len() / itemsPerStep)
		for key, v := range inner.All() {
			theirs, found := outer.Get(key)
			if !found || !c.Same(v, theirs) {
				return Bool(false)
			}
		}
		return Bool(!proper || inner.Len() < outer.Len())
	})
}
