package eval

import (
	"context"
	"fmt"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

const (
	// expressionsPerLevel is how deep expressions may be, on average, at each level of recursion.
	expressionsPerLevel = 25
	// templateSteps is what finding and starting a template costs, measured in calls.
	templateSteps = 8
	// heavy is the weight from which a collection's weight is remembered.
	heavy = 2 << 10
	// remembered bounds those, each of which keeps its collection in memory.
	remembered = 512
)

// budget holds one compile to the limits.
type budget struct {
	ctx                       context.Context
	depth, expressions, steps int
	weights                   map[collection]weight
	growing                   map[collection]growth
	growth                    limit.Growth
}

// collection identifies an array or a hash, which never change.
type collection struct {
	first  *value.Value
	hash   *value.Hash
	length int
}

// weight is the size of a value when it is written out, with each shared part
// counted wherever it appears. [$a, $a] doubles that and takes no memory.
type weight struct{ bytes, depth int }

// enter counts one level of nesting; unless it fails, the caller calls leave.
// Every loop and recursion passes here, so it also notices an interrupt.
func (b *budget) enter() error {
	switch b.steps++; {
	case limit.Recursion.Passed(max(b.depth+1, b.expressions/expressionsPerLevel)):
		return fmt.Errorf("stack level too deep, so the code probably recurses without end: %w", limit.Recursion)
	case limit.Steps.Passed(b.steps):
		return fmt.Errorf("the code makes too many calls and loops: %w", limit.Steps)
	case b.ctx.Err() != nil:
		return Final(context.Cause(b.ctx))
	}
	b.depth++
	return nil
}

func (b *budget) leave() { b.depth-- }

// allow is asked before a value of so many bytes is made.
func (b *budget) allow(bytes int) error {
	if limit.Size.Passed(bytes) {
		return fmt.Errorf("the value is too large: %w", limit.Size)
	}
	if !b.growth.Due(bytes) {
		return nil
	}
	b.weights = nil
	if b.growth.Passed(bytes) {
		return fmt.Errorf("the code holds too much memory: %w", limit.Memory)
	}
	return nil
}

// admit passes on the result of an operation that may have made a larger value.
func (b *budget) admit(v value.Value, err error) (value.Value, error) {
	if err != nil {
		return nil, err
	}
	if text, ok := v.(value.String); ok {
		return v, b.allow(len(text))
	}
	id := identify(v)
	// One that was weighed before takes no new memory, as when a lookup gives the same hash again.
	if w, isOld := b.weights[id]; isOld {
		return v, w.check()
	}
	if err := b.weigh(v).check(); err != nil {
		return nil, err
	}
	return v, b.allow(id.length * limit.ItemSize)
}

func (w weight) check() error {
	switch {
	case limit.Size.Passed(w.bytes):
		return fmt.Errorf("the value is too large: %w", limit.Size)
	case limit.Recursion.Passed(w.depth):
		return fmt.Errorf("the value is nested too deeply: %w", limit.Recursion)
	}
	return nil
}

func identify(v value.Value) collection {
	switch v := v.(type) {
	case value.Array:
		if len(v) > 0 {
			return collection{first: &v[0], length: len(v)}
		}
	case *value.Hash:
		return collection{hash: v, length: 2 * v.Len()}
	}
	return collection{}
}

func (b *budget) weigh(v value.Value) weight {
	switch v := v.(type) {
	case value.String:
		return weight{bytes: len(v)}
	case value.Binary:
		return weight{bytes: len(v)}
	case *value.Sensitive:
		return b.with(weight{}, v.Unwrap())
	case *value.Deferred:
		return b.with(weight{}, v.Arguments)
	}
	id := identify(v)
	if id.length == 0 {
		return weight{}
	}
	w, known := b.weights[id]
	if known {
		return w
	}
	if g, isGrowing := b.growing[id]; isGrowing {
		return g.weight
	}
	items, _ := v.(value.Array)
	for _, item := range items {
		w = b.with(w, item)
	}
	for _, pair := range id.hash.Pairs() {
		w = b.with(b.with(w, pair.Key), pair.Value)
	}
	if w.bytes >= heavy {
		if b.weights == nil || len(b.weights) >= remembered {
			b.weights = map[collection]weight{}
		}
		b.weights[id] = w
	}
	return w
}

// with returns the weight of a collection that has one more item.
func (b *budget) with(w weight, item value.Value) weight {
	if limit.Size.Passed(w.bytes) {
		return w
	}
	added := b.weigh(item)
	return weight{w.bytes + limit.ItemSize + added.bytes, max(w.depth, added.depth+1)}
}
