package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// preparedCall is a call with only plain arguments, and what it last found.
type preparedCall struct {
	*syntax.Call
	// receiver is nil for self.
	receiver step
	args     []step
	// block counts the runs of every Proc that is made of the call's block.
	block       usage
	class       *Class
	definitions int
	method      *Method
}

func prepareCall(n *syntax.Call, depth int) step {
	if n.Safe || n.BlockValue != nil || slices.ContainsFunc(n.Args, isSpecialArgument) {
		return walked(n)
	}
	c := &preparedCall{Call: n, args: prepareAll(n.Args, depth)}
	if n.Receiver != nil {
		c.receiver = prepare(n.Receiver, depth)
	}
	if n.Operator != 0 {
		return withNumbers(n, c.operation, depth)
	}
	return c.run
}

// isSpecialArgument holds for a splat, keywords, and a message that may go unread.
func isSpecialArgument(n syntax.Node) bool {
	switch n.(type) {
	case *syntax.Splat, *syntax.Hash, *syntax.Interpolation:
		return true
	}
	return false
}

// run is frame.methodCall.
func (c *preparedCall) run(f *frame) (result Object, err error) {
	vm, receiver := f.vm, f.self
	if c.receiver != nil {
		receiver, err = c.receiver(f)
		if err != nil {
			return nil, err
		}
	}
	height := len(vm.stack)
	for _, arg := range c.args {
		v, err := arg(f)
		if err != nil {
			vm.popTo(height)
			return nil, err
		}
		vm.stack = append(vm.stack, v)
	}
	given := arguments{list: slices.Clip(vm.stack[height:])}
	if c.Block != nil {
		given.block = f.newBlock(c.Block)
		given.block.usage = &c.block
	}
	result, err = c.send(vm, receiver, &given)
	vm.popTo(height)
	if c.Block != nil {
		return f.afterOwnBlock(given.block, result, err)
	}
	return result, err
}

// operation is frame.operation.
func (c *preparedCall) operation(f *frame) (Object, error) {
	left, err := c.receiver(f)
	if err != nil {
		return nil, err
	}
	right, err := c.args[0](f)
	if err != nil {
		return nil, err
	}
	vm := f.vm
	vm.at = c.At
	result := vm.quickly(c.Operator, left, right)
	if result != nil {
		return result, nil
	}
	height := len(vm.stack)
	result, err = c.send(vm, left, &arguments{list: vm.pushOne(right)})
	vm.popTo(height)
	return result, err
}

func (c *preparedCall) send(vm *VM, receiver Object, given *arguments) (Object, error) {
	vm.at = c.At
	class := dispatchClass(receiver)
	if class != c.class || vm.definitions != c.definitions {
		c.class, c.definitions, c.method = class, vm.definitions, vm.methodAt(c.Call, receiver)
	}
	return vm.sendFound(c.Call, c.method, receiver, given)
}
