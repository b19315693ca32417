package interp

func exceptionMethods() Methods {
	return Methods{
		"initialize": exceptionInitialize,
		"exception":  exceptionCopy,
		"to_s":       exceptionText,
		"message":    func(c *Call) (Object, error) { return c.ToString(c.mustSend(c.Self, "to_s")), nil },
		"inspect":    exceptionInspect,
		"cause":      exceptionCause,
	}
}

// SetMessage gives an exception the message that to_s returns.
func (e *Exception) SetMessage(message Object) {
	e.message = message
	e.unworded = false
}

func exceptionInitialize(c *Call) (Object, error) {
	// These take other arguments, or make their message out of them.
	if c.keywords || IsA(c.Self, SystemCallError) {
		c.Unknown()
	}
	SelfAs[*Exception](c).SetMessage(c.ArgOr(0, Nil))
	return Nil, nil
}

func exceptionCopy(c *Call) (Object, error) {
	e := SelfAs[*Exception](c)
	if !c.Has(0) || c.Arg(0) == c.Self {
		return e, nil
	}
	copied := &Exception{Instance: Instance{class: e.class}, Pos: e.Pos, cause: e.cause}
	copied.variables = append(copied.variables, e.variables...)
	copied.SetMessage(c.Arg(0))
	return copied, nil
}

// Text is what Exception#to_s returns, whatever a subclass makes of it.
func (e *Exception) Text(vm *VM) *String {
	switch {
	case e.unworded:
		panic(&Declined{Pos: e.Pos, Reason: "the message of " + describe(e)})
	case IsNil(e.message):
		return vm.ToString(e.class)
	}
	return vm.ToString(e.message)
}

func exceptionText(c *Call) (Object, error) { return SelfAs[*Exception](c).Text(c.VM), nil }

func exceptionInspect(c *Call) (Object, error) {
	class, text := c.ToS(c.Self.Class()), c.ToS(c.Self)
	if text == "" {
		return NewString(class), nil
	}
	return NewString("#<" + class + ": " + text + ">"), nil
}

func exceptionCause(c *Call) (Object, error) {
	cause := SelfAs[*Exception](c).cause
	if cause == nil {
		return Nil, nil
	}
	return cause, nil
}
