package core

import "bunraku/internal/ruby/interp"

var lazyClass = interp.BuiltinClass("Enumerator::Lazy", enumeratorClass)

func lazyDefinitions() []interp.Definition {
	return []interp.Definition{
		{Class: interp.EnumerableModule, Methods: methods(table{"lazy": newLazy})},
		{Class: lazyClass, ClassMethods: methods(table{"new": unknown}), Methods: methods(table{
			"lazy":                   itself,
			"force":                  toArray,
			"first":                  first,
			"map collect":            lazyWithBlock(func(_, answer Object, emit emitter) error { return emit(answer) }),
			"select filter find_all": lazyWithBlock(func(item, answer Object, emit emitter) error { return emit.when(interp.Truthy(answer), item) }),
			"reject":                 lazyWithBlock(func(item, answer Object, emit emitter) error { return emit.when(!interp.Truthy(answer), item) }),
			"filter_map":             lazyWithBlock(func(_, answer Object, emit emitter) error { return emit.when(interp.Truthy(answer), answer) }),
			"take_while":             lazyWithBlock(lazyTakeWhile),
			"take":                   lazyTake,
			"drop":                   lazyDrop,
		})},
	}
}

// emitter passes an element on to the next stage of a lazy enumerator.
type emitter func(Object) error

func (emit emitter) when(wanted bool, item Object) error {
	if !wanted {
		return nil
	}
	return emit(item)
}

// lazyStage returns a lazy enumerator that gives each of the receiver's elements to a function, with its index.
func lazyStage(c *Call, stage func(c *Call, index int, item Object) error) Object {
	source, isFirst := c.Self, c.Name == "lazy"
	return &enumerator{lazy: true, generate: func(c *Call) (Object, error) {
		index := -1
		result, err := resultOfEach(c, source, func(e element) error {
			if e.several != nil {
				c.Unknown()
			}
			index++
			return stage(c, index, e.value)
		})
		// Ruby's each gives the collection's result only until a stage has been added.
		return orNil(result, isFirst), err
	}}
}

func newLazy(c *Call) (Object, error) {
	return lazyStage(c, func(c *Call, _ int, item Object) error { return yielder(c)(item) }), nil
}

// lazyWithBlock makes a method from what it does with an element and the block's answer for it.
func lazyWithBlock(stage func(item, answer Object, emit emitter) error) interp.Native {
	return func(c *Call) (Object, error) {
		block := c.NeedBlock()
		if block.IsLambda() && block.Arity() > 1 {
			c.Unknown()
		}
		return lazyStage(c, func(c *Call, _ int, item Object) error {
			answer, err := c.CallProc(block, item)
			if err != nil {
				return err
			}
			return stage(item, answer, yielder(c))
		}), nil
	}
}

func lazyTakeWhile(item, answer Object, emit emitter) error {
	if !interp.Truthy(answer) {
		return errEnough
	}
	return emit(item)
}

func lazyTake(c *Call) (Object, error) {
	count := countArg(c, 0)
	if count == 0 {
		c.Unknown()
	}
	return lazyStage(c, func(c *Call, index int, item Object) error {
		return stopIf(index+1 == count, yielder(c)(item))
	}), nil
}

func lazyDrop(c *Call) (Object, error) {
	count := countArg(c, 0)
	return lazyStage(c, func(c *Call, index int, item Object) error {
		return emitter(yielder(c)).when(index >= count, item)
	}), nil
}
