package core

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
)

func arrayDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class: interp.ArrayClass,
		ClassMethods: methods(table{
			"new":         newArray,
			"[]":          func(c *Call) (Object, error) { return interp.NewArray(slices.Clone(c.Rest(0))), nil },
			"try_convert": tryConvert(interp.ArrayClass),
		}),
		Methods: methods(sharedWithArray(), arrayChanges(), arraySets(), table{
			"== ===":                  equal,
			"eql?":                    sameKey,
			"<=>":                     compare,
			"inspect to_s":            inspect,
			"to_a to_ary deconstruct": itself,
			"length size":             plain(func(_ *Call, a *Array) Object { return Int(a.Len()) }),
			"empty?":                  plain(func(_ *Call, a *Array) Object { return Bool(a.Len() == 0) }),
			"[] slice":                on(arraySlice),
			"at":                      plain(func(c *Call, a *Array) Object { return a.At(indexArg(c, 0)) }),
			"dig":                     on(func(c *Call, a *Array) (Object, error) { return dig(c, a.At(indexArg(c, 0))) }),
			"fetch":                   on(arrayFetch),
			"last":                    plain(arrayLast),
			"values_at":               plain(arrayValuesAt),
			"assoc":                   plain(func(c *Call, a *Array) Object { return associated(c, a, 0) }),
			"rassoc":                  plain(func(c *Call, a *Array) Object { return associated(c, a, 1) }),
			"include?":                includes,
			"index":                   findIndex,
			"rindex":                  on(arrayLastIndex),
			"bsearch":                 iterator(on(binarySearch)),
			"bsearch_index":           iterator(on(binarySearchIndex)),
			"each":                    iterator(on(func(c *Call, a *Array) (Object, error) { return a, yieldEach(c, a) })),
			"each_index":              iterator(on(eachIndex)),
			"reverse_each":            iterator(on(arrayReverseEach)),
			"cycle":                   iteratorWith(0, 1, cycle),
			"minmax":                  bothExtremes,
			"compact":                 compact,
			"+":                       on(arrayPlus),
			"*":                       on(arrayTimes),
			"join":                    on(join),
			"reverse":                 on(arrayReverse),
			"rotate":                  on(rotate),
			"flatten":                 on(arrayFlatten),
			"transpose":               plain(transpose),
		}),
	}}
}

func newArray(c *Call) (Object, error) {
	if !c.Has(0) {
		return interp.ArrayOf(), nil
	}
	original, isArray := c.Arg(0).(*Array)
	if isArray {
		return original.Copy(), nil
	}
	size := sizeArg(c, 0)
	c.AllowItems(size)
	if !c.HasBlock() {
		return interp.NewArray(slices.Repeat([]Object{c.ArgOr(1, interp.Nil)}, size)), nil
	}
	items := make([]Object, size)
	for i := range items {
		item, err := c.Yield(Int(i))
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return interp.NewArray(items), nil
}

// copyOf returns a new array of some items.
func copyOf(c *Call, items []Object) *Array {
	c.AllowItems(len(items))
	return interp.NewArray(slices.Clone(items))
}

func arraySlice(c *Call, a *Array) (Object, error) {
	if c.Len() == 1 {
		switch index := c.Arg(0).(type) {
		case Int:
			return a.At(int(index)), nil
		case *String, Symbol:
			_, err := required[Int](c, 0)
			return nil, err
		}
	}
	part := sectionOf(c, c.Rest(0), a.Len())
	from, to, ok := part.within(a.Len())
	switch {
	case !ok:
		return interp.Nil, nil
	case part.single:
		return a.At(from), nil
	}
	return copyOf(c, a.Items()[from:to]), nil
}

func arrayFetch(c *Call, a *Array) (Object, error) {
	index, otherwise, block := indexArg(c, 0), c.ArgOr(1, nil), c.Block()
	switch {
	case otherwise != nil && block != nil:
		c.Unknown()
	case index >= -a.Len() && index < a.Len():
		return a.At(index), nil
	case block != nil:
		return c.Yield(c.Arg(0))
	case otherwise != nil:
		return otherwise, nil
	}
	bounds := c.ToS(Int(-a.Len())) + "..." + c.ToS(Int(a.Len()))
	return nil, c.Raise(interp.IndexError, "index "+c.ToS(Int(index))+" outside of array bounds: "+bounds)
}

func arrayLast(c *Call, a *Array) Object {
	if !c.Has(0) {
		return a.At(-1)
	}
	return copyOf(c, a.Items()[max(a.Len()-countArg(c, 0), 0):])
}

func arrayValuesAt(c *Call, a *Array) Object {
	found := interp.ArrayOf()
	for _, where := range c.Rest(0) {
		part := sectionOf(c, []Object{where}, a.Len())
		if part.single {
			found.Push(c.VM, a.At(indexOf(c, where)))
			continue
		}
		if part.start < 0 || part.start > a.Len() {
			c.Unknown()
		}
		c.AllowItems(part.count)
		for i := range part.count {
			found.Push(c.VM, a.At(part.start+i))
		}
	}
	return found
}

// associated finds the first inner array that has the argument at an index.
func associated(c *Call, a *Array, index int) Object {
	sought := c.Arg(0)
	for _, item := range scanned(c, a) {
		inner, isArray := asArray(c, item)
		if isArray && inner.Len() > index && c.Same(inner.At(index), sought) {
			return inner
		}
	}
	return interp.Nil
}

// eachBackwards visits an array's indexes from the last, while a block may shorten it. It stops once the visitor says so.
func eachBackwards(c *Call, a *Array, visit func(index int) (bool, error)) (int, error) {
	c.Spend(a.Len() / itemsPerStep)
	for i := a.Len() - 1; i >= 0; i = min(i, a.Len()) - 1 {
		done, err := visit(i)
		if err != nil || done {
			return i, err
		}
	}
	return -1, nil
}

func arrayLastIndex(c *Call, a *Array) (Object, error) {
	if !c.Has(0) && !c.HasBlock() {
		return EnumeratorOf(c), nil
	}
	test := equalityTest(c)
	at, err := eachBackwards(c, a, func(i int) (bool, error) { return test(element{value: a.At(i)}) })
	return position(at), err
}

func arrayReverseEach(c *Call, a *Array) (Object, error) {
	_, err := eachBackwards(c, a, func(i int) (bool, error) { return false, yielder(c)(a.At(i)) })
	return a, err
}

func eachIndex(c *Call, a *Array) (Object, error) {
	for i := 0; i < a.Len(); i++ {
		_, err := c.Yield(Int(i))
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

// bisect returns the index at which the block's answers turn, or -1.
func bisect(c *Call, a *Array) (int, error) {
	found := -1
	for low, high := 0, a.Len(); low < high; {
		middle := low + (high-low)/2
		answer, err := c.Yield(a.At(middle))
		if err != nil {
			return -1, err
		}
		order := 1
		switch {
		case answer == Bool(true):
			order, found = -1, middle
		case interp.Truthy(answer):
			order = mustOrder(c, answer, Int(0))
		}
		switch {
		case order == 0:
			return middle, nil
		case order > 0:
			low = middle + 1
		case answer != Bool(true) && found >= 0:
			// The block answers in both of bsearch's ways.
			c.Unknown()
		default:
			high = middle
		}
	}
	return found, nil
}

func binarySearchIndex(c *Call, a *Array) (Object, error) {
	defer requireSameItem(c, a, a.Len(), 0, a.At(0))
	at, err := bisect(c, a)
	return position(at), err
}

func binarySearch(c *Call, a *Array) (Object, error) {
	index, err := binarySearchIndex(c, a)
	at, found := index.(Int)
	return orNil(a.At(int(at)), found), err
}

func arrayPlus(c *Call, a *Array) (Object, error) {
	other, err := required[*Array](c, 0)
	if err != nil {
		return nil, err
	}
	c.AllowItems(a.Len() + other.Len())
	return interp.NewArray(slices.Concat(a.Items(), other.Items())), nil
}

func arrayTimes(c *Call, a *Array) (Object, error) {
	if c.Arg(0).Class() == interp.StringClass {
		return join(c, a)
	}
	count := sizeArg(c, 0)
	if allowProduct(c.AllowItems, a.Len(), count) == 0 {
		return interp.ArrayOf(), nil
	}
	return interp.NewArray(slices.Repeat(a.Items(), count)), nil
}

func join(c *Call, a *Array) (Object, error) {
	separator := interp.NewString("")
	if given(c, 0) {
		separator = interp.ArgAs[*String](c, 0)
	}
	parts := appendParts(c, make([]*String, 0, a.Len()), a, nil)
	if len(parts) == 0 {
		return interp.NewString(""), nil
	}
	length, mixed := (len(parts)-1)*len(separator.Text()), separator.Binary() != parts[0].Binary()
	for _, part := range parts {
		length += len(part.Text())
		mixed = mixed || part.Binary() != parts[0].Binary()
	}
	c.AllowBytes(length)
	joined := parts[0].With(parts[0].Text())
	if mixed {
		for _, part := range parts[1:] {
			joined.Append(c.VM, separator)
			joined.Append(c.VM, part)
		}
		return joined, nil
	}
	var out strings.Builder
	out.Grow(length)
	out.WriteString(joined.Text())
	for _, part := range parts[1:] {
		out.WriteString(separator.Text())
		out.WriteString(part.Text())
	}
	return joined.With(out.String()), nil
}

// appendParts adds the strings that join puts separators between.
func appendParts(c *Call, parts []*String, a *Array, within []*Array) []*String {
	enterArray(c, a, within)
	defer c.Leave()
	for _, item := range scanned(c, a) {
		inner, isArray := asArray(c, item)
		switch {
		case isArray && inner.Len() > 0:
			parts = appendParts(c, parts, inner, append(within, a))
		case isArray:
			parts = append(parts, interp.NewString(""))
		case convertsBy(c, item, "to_str"):
			c.Unknown()
		default:
			parts = append(parts, c.ToString(item))
		}
	}
	return parts
}

// enterArray is VM.Enter, and declines an array that holds itself.
func enterArray(c *Call, a *Array, within []*Array) {
	if slices.Contains(within, a) {
		interp.Decline("an array that holds itself")
	}
	c.Enter()
}

func arrayReverse(c *Call, a *Array) (Object, error) {
	reversed := copyOf(c, a.Items())
	slices.Reverse(reversed.Items())
	return reversed, nil
}

func rotate(c *Call, a *Array) (Object, error) {
	by := indexOr(c, 0, 1)
	if a.Len() == 0 {
		return interp.ArrayOf(), nil
	}
	by = absolute(by%a.Len(), a.Len())
	c.AllowItems(a.Len())
	return interp.NewArray(slices.Concat(a.Items()[by:], a.Items()[:by])), nil
}

func depthArg(c *Call) int {
	if !given(c, 0) {
		return -1
	}
	return indexArg(c, 0)
}

func arrayFlatten(c *Call, a *Array) (Object, error) {
	flat := interp.NewArray(make([]Object, 0, a.Len()))
	flattenInto(c, flat, a, depthArg(c), nil)
	return flat, nil
}

// flattenInto goes to any depth for a negative one. It reports whether it has taken an array apart.
func flattenInto(c *Call, flat, a *Array, depth int, within []*Array) bool {
	enterArray(c, a, within)
	defer c.Leave()
	changed := false
	for _, item := range scanned(c, a) {
		inner, isArray := asArray(c, item)
		if isArray && depth != 0 {
			flattenInto(c, flat, inner, depth-1, append(within, a))
			changed = true
		} else {
			flat.Push(c.VM, item)
		}
	}
	return changed
}

func transpose(c *Call, a *Array) Object {
	if a.Len() == 0 {
		return interp.ArrayOf()
	}
	rows := arraysOf(c, a.Items())
	if slices.ContainsFunc(rows, func(row *Array) bool { return row.Len() != rows[0].Len() }) {
		c.Unknown()
	}
	return transposed(c, rows, rows[0].Len())
}

// arraysOf returns values that must all be arrays.
func arraysOf(c *Call, values []Object) []*Array {
	arrays := make([]*Array, len(values))
	for i, v := range values {
		array, isArray := v.(*Array)
		if !isArray {
			c.Unknown()
		}
		arrays[i] = array
	}
	return arrays
}
