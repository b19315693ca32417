package funcs

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/regexp"
	"bunraku/internal/value/rubyops"
)

func iterating() []*fn.Func {
	return []*fn.Func{
		fn.New("each", overElements(each)...),
		fn.New("map", overElements(mapElements)...),
		fn.New("filter", overElements(filter)...),
		fn.New("any", overElements(func(l loop) (value.Value, error) { return l.finds(true) })...),
		fn.New("all", overElements(func(l loop) (value.Value, error) { return l.finds(false) })...),
		fn.New("index", append(overElements(indexWhere),
			fn.Sig("String str, Variant[String, Regexp] match", indexInString),
			fn.Sig("Iterable enumerable, Any match", indexOfValue))...),
		fn.New("group_by", overCollection(groupBy)...),
		fn.New("partition", overCollection(partition)...),
		fn.New("reduce", fn.Sig("Iterable enumerable, &2", reduce), fn.Sig("Iterable enumerable, Any memo, &2", reduce)),
		fn.New("slice",
			fn.Sig("Hash hash, Integer[1] slice_size, &?", slice),
			fn.Sig("Iterable enumerable, Integer[1] slice_size, &?", slice)),
		fn.New("reverse_each", fn.Sig("Iterable iterable", reverseEach), fn.Sig("Iterable iterable, &1", reverseEach)),
		fn.New("step", fn.Sig("Iterable iterable, Integer[1] step", step), fn.Sig("Iterable iterable, Integer[1] step, &1", step)),
	}
}

// loop is a call that runs its block on each element of its first argument.
type loop struct {
	*fn.Call
	// keyed gives the block a key or index before each value.
	keyed bool
}

func looping(keyed bool, body func(loop) (value.Value, error)) fn.Body {
	return func(c *fn.Call) (value.Value, error) { return body(loop{c, keyed}) }
}

func overElements(body func(loop) (value.Value, error)) []*fn.Overload {
	return []*fn.Overload{
		fn.Sig("Hash hash, &2", looping(true, body)), fn.Sig("Hash hash, &1", looping(false, body)),
		fn.Sig("Iterable enumerable, &2", looping(true, body)), fn.Sig("Iterable enumerable, &1", looping(false, body)),
	}
}

func overCollection(body func(loop) (value.Value, error)) []*fn.Overload {
	return []*fn.Overload{
		fn.Sig("Collection collection, &1", looping(false, body)), fn.Sig("Collection collection, &2", looping(true, body)),
	}
}

// element is a value with its key, or with its index if key is nil.
type element struct {
	key   value.Value
	index int
	value value.Value
}

func (e element) place() value.Value {
	if e.key != nil {
		return e.key
	}
	return value.Int(e.index)
}

// whole is the element as one value: for a hash, the pair.
func (e element) whole() value.Value {
	if e.key != nil {
		return value.Array{e.key, e.value}
	}
	return e.value
}

func iterator(v value.Value) *datatype.Iterator {
	it, ok := datatype.Iterate(v)
	if !ok { // the signature has let only an Iterable through
		it, _ = datatype.Iterate(value.Array{})
	}
	return it
}

func elements(v value.Value) iter.Seq[element] {
	return func(yield func(element) bool) {
		switch v := v.(type) {
		case *value.Hash:
			for _, p := range v.Pairs() {
				if !yield(element{key: p.Key, value: p.Value}) {
					return
				}
			}
		case value.Array:
			for i, item := range v {
				if !yield(element{index: i, value: item}) {
					return
				}
			}
		default:
			i := 0
			for item := range iterator(v).All() {
				if !yield(element{index: i, value: item}) {
					return
				}
				i++
			}
		}
	}
}

// run hands each element and the block's result to use, until that returns false.
func (l loop) run(use func(e element, result value.Value) bool) error {
	args := make([]value.Value, 0, 2)
	changer, _ := l.Block.(fn.Changer)
	for e := range elements(l.Args[0]) {
		if l.keyed {
			args = append(args[:0], e.place(), e.value)
		} else {
			args = append(args[:0], e.whole())
		}
		result, err := l.Block.Call(args...)
		if changer != nil && changer.Changes() != nil {
			e = l.follow(e, changer.Changes())
		}
		if err != nil || !use(e, result) {
			return err
		}
	}
	return nil
}

// follow returns an element as Ruby code has changed it in place, and notes that its collection has changed with it.
func (l loop) follow(e element, changes []fn.Change) element {
	last := changes[len(changes)-1]
	pair, _ := last.Value.(value.Array)
	switch {
	case l.keyed && last.Argument == 1, !l.keyed && e.key == nil:
		e.value = last.Value
	case !l.keyed && len(pair) == 2:
		e.value = pair[1]
	}
	if l.Changes == nil {
		l.Changes = []fn.Change{{Argument: 0}}
	}
	l.Changes[0].Items = append(l.Changes[0].Items, value.Pair{Key: e.place(), Value: e.value})
	return e
}

// unlessBreak ends a break(). The functions that Puppet does not do this in,
// such as any, leave it to the loop around them.
func unlessBreak(err error) error {
	if fn.IsBreak(err) {
		return nil
	}
	return err
}

func each(l loop) (value.Value, error) {
	return l.Args[0], unlessBreak(l.run(func(element, value.Value) bool { return true }))
}

func mapElements(l loop) (value.Value, error) {
	out := make(value.Array, 0, len(l.Array(0))+l.Hash(0).Len())
	err := l.run(func(_ element, result value.Value) bool {
		out = append(out, result)
		return true
	})
	return out, unlessBreak(err)
}

func filter(l loop) (value.Value, error) {
	items, entries := value.Array{}, value.NewHash(0)
	err := l.run(func(e element, result value.Value) bool {
		if value.Truthy(result) && e.key != nil {
			entries.Set(e.key, e.value)
		} else if value.Truthy(result) {
			items = append(items, e.value)
		}
		return true
	})
	if l.Args[0].Kind() == value.KindHash {
		return entries, err
	}
	return items, unlessBreak(err)
}

// finds returns wanted if the block's truth is ever that, and else its opposite.
func (l loop) finds(wanted bool) (value.Value, error) {
	truth := !wanted
	err := l.run(func(_ element, result value.Value) bool {
		truth = value.Truthy(result)
		return truth != wanted
	})
	return value.Bool(truth), err
}

func indexWhere(l loop) (value.Value, error) {
	for e := range elements(l.Args[0]) {
		args := []value.Value{e.place(), e.value}
		if !l.keyed {
			args = args[1:]
		}
		if result, err := l.Block.Call(args...); err != nil || value.Truthy(result) {
			return e.place(), err
		}
	}
	return value.Undef, nil
}

func indexOfValue(c *fn.Call) (value.Value, error) {
	for e := range elements(c.Args[0]) {
		if rubyops.Equal(e.value, c.Args[1]) {
			return e.place(), nil
		}
	}
	return value.Undef, nil
}

func indexInString(c *fn.Call) (value.Value, error) {
	text := c.String(0)
	offset := strings.Index(text, c.String(1))
	if pattern, ok := c.Args[1].(*regexp.Regexp); ok {
		match, err := pattern.Match(text)
		if match == nil {
			return value.Undef, err
		}
		offset = match.Start()
	}
	if offset < 0 {
		return value.Undef, nil
	}
	return value.Int(utf8.RuneCountInString(text[:offset])), nil
}

func groupBy(l loop) (value.Value, error) {
	groups := value.NewHash(0)
	err := l.run(func(e element, key value.Value) bool {
		addToGroup(groups, key, e.whole())
		return true
	})
	return groups, err
}

func addToGroup(groups *value.Hash, key, v value.Value) {
	group, _ := groups.Get(key)
	members, _ := group.(value.Array)
	groups.Set(key, append(members, v))
}

func partition(l loop) (value.Value, error) {
	yes, no := value.Array{}, value.Array{}
	err := l.run(func(e element, result value.Value) bool {
		if value.Truthy(result) {
			yes = append(yes, e.whole())
		} else {
			no = append(no, e.whole())
		}
		return true
	})
	return value.Array{yes, no}, err
}

func reduce(c *fn.Call) (value.Value, error) {
	var memo value.Value
	if len(c.Args) > 1 {
		memo = c.Args[1]
	}
	for e := range elements(c.Args[0]) {
		if memo == nil {
			memo = e.whole()
			continue
		}
		next, err := c.Block.Call(memo, e.whole())
		if err != nil {
			return memo, unlessBreak(err)
		}
		memo = next
	}
	return memo, nil
}

func allOf(v value.Value) (value.Array, error) {
	it := iterator(v)
	if err := it.Check(); err != nil {
		return nil, err
	}
	return it.Array(), nil
}

func slice(c *fn.Call) (value.Value, error) {
	size := int(c.Int(1))
	spread, err := spreadsSlice(c.Block, size)
	if err != nil {
		return nil, err
	}
	items, err := allOf(c.Args[0])
	if err != nil {
		return nil, err
	}
	filler := value.Value(value.Undef)
	if c.Args[0].Kind() == value.KindHash {
		filler = value.Array{}
	}
	out, longest := value.Array{}, size
	if isRange(c.Args[0]) && len(items) > 1 {
		longest = min(size, len(items)-1) // Puppet counts a range one short, and cuts no slice longer
	}
	for part := range slices.Chunk(items, longest) {
		switch {
		case c.Block == nil:
			out = append(out, part)
		case spread:
			_, err = c.Block.Call(append(part, slices.Repeat(value.Array{filler}, size-len(part))...)...)
		default:
			_, err = c.Block.Call(part)
		}
		if err != nil {
			break
		}
	}
	if c.Block == nil {
		return out, nil
	}
	return c.Args[0], unlessBreak(err)
}

func isRange(v value.Value) bool {
	t, isType := v.(*datatype.Type)
	return v.Kind() == value.KindInt || isType && t.Resolved().Base() == datatype.BaseInteger
}

// spreadsSlice reports whether a block takes a slice as several arguments.
func spreadsSlice(block fn.Block, size int) (bool, error) {
	if block == nil {
		return false, nil
	}
	const maxSpread = 1 << 16
	count, most := block.Arity()
	if count != most && size <= maxSpread {
		count = size
	}
	switch count {
	case 0:
		return false, errors.New("slice(): block must define at least one parameter. Block has 0.")
	case 1, size:
		return count > 1, nil
	}
	return false, fmt.Errorf("slice(): block must define one parameter, or the same number of parameters "+
		"as the given size of the slice (%d). Block has %d", size, count)
}

func reverseEach(c *fn.Call) (value.Value, error) { return lazily(c, iterator(c.Args[0]).Reverse()) }

func step(c *fn.Call) (value.Value, error) { return lazily(c, iterator(c.Args[0]).Step(int(c.Int(1)))) }

// lazily returns an iterator, or runs the call's block on it if there is one.
func lazily(c *fn.Call, it *datatype.Iterator) (value.Value, error) {
	if c.Block == nil {
		return it, nil
	}
	for item := range it.All() {
		if _, err := c.Block.Call(item); err != nil {
			return value.Undef, unlessBreak(err)
		}
	}
	return value.Undef, nil
}
