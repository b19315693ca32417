package interp

import "slices"

// kernelFunctions are the private methods of every object that steer the evaluation.
func kernelFunctions() Methods {
	return Methods{
		"raise":            kernelRaise,
		"fail":             kernelRaise,
		"loop":             kernelLoop,
		"catch":            kernelCatch,
		"throw":            kernelThrow,
		"proc":             kernelProc,
		"lambda":           kernelLambda,
		"require":          kernelRequire,
		"require_relative": kernelRequireRelative,
		"__dir__":          kernelDir,
		"__method__":       kernelMethodName,
		"block_given?":     func(c *Call) (Object, error) { return Bool(c.frame.home.block != nil), nil },
	}
}

func kernelRaise(c *Call) (Object, error) {
	if c.keywords {
		c.Unknown()
	}
	if c.Len() == 0 && c.rescued != nil {
		return nil, c.rescued
	}
	first := c.ArgOr(0, NewString(""))
	args := c.Rest(1)
	switch first.(type) {
	case *String:
		if len(args) > 0 {
			c.Unknown()
		}
		first, args = RuntimeError, []Object{first}
	case *Class, *Exception:
	default:
		c.Unknown()
	}
	if len(args) > 1 {
		c.Unknown()
	}
	made, err := c.Send(first, "exception", args...)
	if err != nil {
		return nil, err
	}
	raised, ok := made.(*Exception)
	if !ok {
		c.Unknown()
	}
	return nil, c.raising(raised)
}

func kernelLoop(c *Call) (Object, error) {
	for {
		_, err := c.Yield()
		ended := Rescue(err, StopIteration)
		if ended != nil {
			return c.InstanceVariable(ended, "result"), nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func kernelCatch(c *Call) (Object, error) {
	return c.Catch(c.ArgOr(0, NewInstance(ObjectClass)), c.Yield)
}

// Catch is catch. It gives body the tag.
func (vm *VM) Catch(tag Object, body func(args ...Object) (Object, error)) (Object, error) {
	before := vm.catching
	vm.catching = append(before, tag)
	result, err := body(tag)
	vm.catching = before
	thrown := asJump(err, jumpThrow)
	if thrown != nil && thrown.tag == tag {
		return thrown.value, nil
	}
	return result, err
}

// Throw returns the error that carries a value to the Catch of a tag.
func (vm *VM) Throw(tag, v Object) error {
	if !slices.Contains(vm.catching, tag) {
		Decline("a throw that nothing here catches")
	}
	return &jump{kind: jumpThrow, tag: tag, value: v}
}

func kernelThrow(c *Call) (Object, error) { return nil, c.Throw(c.Arg(0), c.ArgOr(1, Nil)) }

func kernelProc(c *Call) (Object, error) { return c.NeedBlock(), nil }

func kernelLambda(c *Call) (Object, error) {
	block := c.NeedBlock()
	if !block.literal || block.frame != c.frame || c.natives > c.frame.natives+1 {
		c.Unknown()
	}
	block.lambda = true
	return block, nil
}

func kernelMethodName(c *Call) (Object, error) {
	if c.frame.method == nil {
		c.Unknown()
	}
	return Symbol(c.frame.method.name), nil
}
