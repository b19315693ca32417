package core

import (
	"slices"
	"strings"

	"bunraku/internal/ruby/interp"
)

var (
	enumeratorClass = interp.BuiltinClass("Enumerator", interp.ObjectClass, interp.EnumerableModule)
	sequenceClass   = interp.BuiltinClass("Enumerator::ArithmeticSequence", enumeratorClass)
	yielderClass    = interp.BuiltinClass("Enumerator::Yielder", interp.ObjectClass)
)

// enumerator is a call of a method that awaits its block, or a generator.
type enumerator struct {
	interp.Header
	receiver Object
	method   string
	args     []Object
	// generate, if set, yields the elements to the block of the call that it is given.
	generate func(c *Call) (Object, error)
	// position is how many elements next has given, and ahead those that have been read for it.
	position int
	ahead    []Object
	finished bool
	// sized is set if the method itself made the enumerator, and so has told it how to find its size.
	sized bool
	lazy  bool
}

// EnumeratorOf returns what a method gives when it is called without its block.
func EnumeratorOf(c *Call) Object {
	if c.Self.Class() == lazyClass {
		c.Unknown()
	}
	return &enumerator{receiver: c.Self, method: c.Name, args: c.Rest(0), sized: true}
}

func generatorOf(generate func(c *Call) error) Object {
	return &enumerator{generate: func(c *Call) (Object, error) { return interp.Nil, generate(c) }}
}

func (e *enumerator) Class() *interp.Class {
	if e.lazy {
		return lazyClass
	}
	r, isRange := e.receiver.(*Range)
	if (e.method == "step" || e.method == "%") && (isNumber(e.receiver) || isRange && (isNumber(r.From) || isNumber(r.To))) {
		return sequenceClass
	}
	return enumeratorClass
}

// generatorOutput is what the block of Enumerator.new is given.
type generatorOutput struct{ block *interp.Proc }

func (*generatorOutput) Class() *interp.Class { return yielderClass }

func enumeratorDefinitions() []interp.Definition {
	return []interp.Definition{
		{Class: interp.KernelModule, Methods: methods(table{"enum_for to_enum": enumFor})},
		{Class: enumeratorClass, ClassMethods: methods(table{"new": newEnumerator}), Methods: methods(table{
			"each":                         on(enumeratorEach),
			"with_index":                   iteratorWith(0, 1, on(withIndex)),
			"each_with_index":              iterator(on(withIndex)),
			"with_object each_with_object": iteratorWith(1, 1, on(withObject)),
			"next":                         on(nextElement),
			"peek":                         on(peek),
			"rewind":                       plain(rewind),
			"size":                         on(enumeratorSize),
			"inspect":                      plain(inspectEnumerator),
		})},
		{Class: sequenceClass, Methods: methods(table{"each": on(sequenceEach), "first": on(sequenceFirst)})},
		{Class: interp.StopIteration, Methods: methods(table{"result": hiddenVariable})},
		{Class: yielderClass, Methods: methods(table{
			"yield": on(func(c *Call, out *generatorOutput) (Object, error) { return c.CallProc(out.block, c.Rest(0)...) }),
			"<<":    on(appendToOutput),
		})},
	}
}

// unknown hides an inherited method that Ruby defines again.
func unknown(c *Call) (Object, error) {
	c.Unknown()
	return nil, nil
}

func enumFor(c *Call) (Object, error) {
	method := "each"
	if c.Has(0) {
		method = c.NameArg(0)
	}
	if method == "step" || method == "%" {
		c.Unknown()
	}
	return &enumerator{receiver: c.Self, method: method, args: c.Rest(1)}, nil
}

func newEnumerator(c *Call) (Object, error) {
	body := c.NeedBlock()
	return &enumerator{generate: func(c *Call) (Object, error) {
		return c.CallProc(body, &generatorOutput{c.Block()})
	}}, nil
}

func appendToOutput(c *Call, out *generatorOutput) (Object, error) {
	_, err := c.CallProc(out.block, c.Arg(0))
	return out, err
}

func enumeratorEach(c *Call, e *enumerator) (Object, error) {
	switch {
	case !c.HasBlock():
		return e, nil
	case e.generate != nil:
		return e.generate(c)
	}
	return c.SendBlock(e.receiver, e.method, c.Block(), e.args...)
}

func sequenceEach(c *Call, e *enumerator) (Object, error) {
	_, err := enumeratorEach(c, e)
	return e, err
}

// sequenceFirst declines floats, which Ruby adds up here and multiplies elsewhere.
func sequenceFirst(c *Call, e *enumerator) (Object, error) {
	terms := append([]Object{e.receiver}, e.args...)
	r, isRange := e.receiver.(*Range)
	if isRange {
		terms = append([]Object{r.From, r.To}, e.args...)
	}
	if slices.ContainsFunc(terms, func(term Object) bool { return term.Class() == interp.FloatClass }) {
		c.Unknown()
	}
	return first(c)
}

// withSecond runs an enumerator with a block that is also given a second value, and whose result the method sees.
func withSecond(c *Call, e *enumerator, second func() Object) (Object, error) {
	block := c.Block()
	vm := c.VM
	wrapped := interp.BlockOf(func(args []Object) (Object, error) {
		return vm.CallProc(block, elementOf(args).value, second())
	})
	if e.generate != nil {
		return c.SendBlock(e, "each", wrapped)
	}
	return c.SendBlock(e.receiver, e.method, wrapped, e.args...)
}

func withIndex(c *Call, e *enumerator) (Object, error) {
	index := Int(-1)
	if given(c, 0) {
		index += Int(indexArg(c, 0))
	}
	return withSecond(c, e, func() Object {
		index++
		return index
	})
}

func withObject(c *Call, e *enumerator) (Object, error) {
	memo := c.Arg(0)
	_, err := withSecond(c, e, func() Object { return memo })
	return memo, err
}

// peek knows the next element where reading ahead cannot be noticed, since Ruby runs the method only as far as it must.
func peek(c *Call, e *enumerator) (Object, error) {
	var items []Object
	switch receiver := e.receiver.(type) {
	case *Array:
		items = receiver.Items()
		if e.method == "cycle" && len(e.args) == 0 && len(items) > 0 {
			return items[e.position%len(items)], nil
		}
		if e.method != "each" || len(e.args) > 0 {
			c.Unknown()
		}
	case *Range, Int, *String:
		items = readAhead(c, e)
	default:
		c.Unknown()
	}
	if e.finished || e.position >= len(items) {
		e.finished = true
		return nil, reachedEnd(c, e)
	}
	return items[e.position], nil
}

// reachedEnd raises with the result of the enumerator's method, which loop returns.
func reachedEnd(c *Call, e *enumerator) error {
	raised := c.Raise(interp.StopIteration, "iteration reached an end")
	if e.Class() == sequenceClass {
		c.Unknown()
	}
	c.SetInstanceVariable(raised, "result", e.receiver)
	return raised
}

// readAhead runs a method that has no effects again, for twice as many elements, once next has used those that it had.
func readAhead(c *Call, e *enumerator) []Object {
	const repeatable = "each times upto downto step each_char each_line each_byte"
	if !slices.Contains(strings.Fields(repeatable), e.method) {
		c.Unknown()
	}
	count := 2 * (e.position + 1)
	_, isString := e.receiver.(*String)
	if isString {
		// Ruby reads a string as it was at the first call.
		count = farthest
	}
	if e.position >= len(e.ahead) && (!isString || e.ahead == nil) {
		found, err := collectFirst(c, e, count)
		if err != nil {
			c.Unknown()
		}
		e.ahead = found.Items()
	}
	return e.ahead
}

func nextElement(c *Call, e *enumerator) (Object, error) {
	item, err := peek(c, e)
	if err == nil {
		c.Modify(e)
		e.position++
	}
	return item, err
}

func rewind(c *Call, e *enumerator) Object {
	if e.receiver == nil || !isCore(e.receiver) {
		c.Unknown()
	}
	c.Modify(e)
	e.position, e.ahead, e.finished = 0, nil, false
	return e
}

// enumeratorSize knows the methods that yield once for each element of an Array or a Hash.
func enumeratorSize(c *Call, e *enumerator) (Object, error) {
	const onceEach = "each each_pair each_index each_with_index each_with_object reverse_each map collect select filter reject"
	collection, isCollection := e.receiver.(sizedCollection)
	if !e.sized || !isCollection || !isCore(collection) || !slices.Contains(strings.Fields(onceEach), e.method) {
		c.Unknown()
	}
	return Int(collection.Len()), nil
}

func inspectEnumerator(c *Call, e *enumerator) Object {
	if e.generate != nil {
		c.Unknown()
	}
	text := "#<Enumerator: " + c.Inspect(e.receiver) + ":" + e.method
	if len(e.args) > 0 {
		if e.args[len(e.args)-1].Class() == interp.HashClass {
			c.Unknown()
		}
		list := c.Inspect(interp.NewArray(e.args))
		text += "(" + list[1:len(list)-1] + ")"
	}
	return description(text + ">")
}
