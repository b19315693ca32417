package eval

import (
	"slices"
	"strings"

	"bunraku/internal/lang/syntax"
	"bunraku/internal/limit"
	"bunraku/internal/value"
)

const (
	// growsFrom is the length from which copying a collection to add to it is worth avoiding.
	growsFrom = 64
	// maxGrowing bounds the collections that are being grown, each of which is kept in memory.
	maxGrowing = 64
)

// growth is a collection that + or << made, and that nothing has been added to
// since. Its spare room is the next addition's to use, so that reduce builds an
// array or a hash in linear time.
type growth struct {
	weight weight
	// items is an array with its spare room, which code never sees.
	items value.Array
}

// grow is combine for adding to a large collection. It returns nil for any other operation.
func (b *budget) grow(op syntax.Op, left, right value.Value) (value.Value, error) {
	id := identify(left)
	if id.length < growsFrom {
		return nil, nil
	}
	added := addition(op, left, right)
	if added == nil {
		return nil, nil
	}
	g, owned := b.growing[id]
	delete(b.growing, id)
	if !owned {
		g.weight = b.weigh(left)
	}
	var result value.Value
	built := identify(added).length
	switch left := left.(type) {
	case value.Array:
		if !owned {
			g.items, built = slices.Clip(left), built+id.length
		}
		g.items = append(g.items, added.(value.Array)...)
		result = slices.Clip(g.items)
	case *value.Hash:
		var extended *value.Hash
		if owned {
			extended = left.Extend(added.(*value.Hash))
		}
		if extended == nil {
			extended, built = left.Merge(added.(*value.Hash)), built+id.length
			g.weight.bytes -= b.replacedBytes(left, added.(*value.Hash))
		}
		result = extended
	}
	more := b.weigh(added)
	g.weight = weight{g.weight.bytes + more.bytes, max(g.weight.depth, more.depth)}
	if b.growing == nil || len(b.growing) >= maxGrowing {
		b.growing = map[collection]growth{}
	}
	b.growing[identify(result)] = g
	if err := g.weight.check(); err != nil {
		return nil, err
	}
	return result, b.allow(built * limit.ItemSize)
}

// addition returns the items or entries that an operation adds to left, or nil.
func addition(op syntax.Op, left, right value.Value) value.Value {
	switch {
	case left.Kind() == value.KindArray && op == syntax.OpAdd:
		return itemsOf(right)
	case left.Kind() == value.KindArray && op == syntax.OpShiftLeft:
		return value.Array{right}
	case left.Kind() == value.KindHash && right.Kind() == value.KindHash && op == syntax.OpAdd:
		return right
	}
	return nil
}

// replacedBytes weighs the entries of a hash that those of another take the place of.
func (b *budget) replacedBytes(hash, other *value.Hash) int {
	var w weight
	for _, p := range other.Pairs() {
		if old, replaced := hash.Get(p.Key); replaced {
			w = b.with(b.with(w, p.Key), old)
		}
	}
	return w.bytes
}

// textGrowsFrom is growsFrom for a string, in bytes.
const textGrowsFrom = 1 << 10

// join adds to the first part without copying it, if that was the last result. So reduce builds a string in linear time.
func (e *Evaluator) join(parts []string) string {
	if len(parts) < 2 || len(parts[0]) < textGrowsFrom {
		return strings.Join(parts, "")
	}
	if e.growingText.String() != parts[0] {
		e.growingText.Reset()
		e.growingText.WriteString(parts[0])
	}
	for _, part := range parts[1:] {
		e.growingText.WriteString(part)
	}
	return e.growingText.String()
}
