package interp

import (
	"hash/fnv"
	"slices"
	"strings"
)

func returnSelf(c *Call) (Object, error) { return c.Self, nil }

func doNothing(*Call) (Object, error) { return Nil, nil }

// objectMethods are the public methods of every object.
func objectMethods() Methods {
	isA := func(c *Call) (Object, error) { return Bool(IsA(c.Self, ArgAs[*Class](c, 0))), nil }
	then := func(c *Call) (Object, error) { return c.Yield(c.Self) }
	return Methods{
		"class":        objectClass,
		"is_a?":        isA,
		"kind_of?":     isA,
		"instance_of?": func(c *Call) (Object, error) { return Bool(c.Self.Class() == ArgAs[*Class](c, 0)), nil },
		"nil?":         func(c *Call) (Object, error) { return Bool(IsNil(c.Self)), nil },
		"!":            func(c *Call) (Object, error) { return Bool(!Truthy(c.Self)), nil },
		"!=":           func(c *Call) (Object, error) { return Bool(!c.Equal(c.Self, c.Arg(0))), nil },
		"!~":           objectNotMatch,
		"=~":           objectMatch,
		"==":           objectEqual,
		"eql?":         objectEqual,
		"===":          objectCaseEqual,
		"<=>":          objectCompare,
		"hash":         objectHash,
		"equal?":       objectIdentical,
		"itself":       returnSelf,
		"then":         then,
		"yield_self":   then,
		"tap":          objectTap,
		"freeze":       objectFreeze,
		"frozen?":      func(c *Call) (Object, error) { return Bool(isFrozen(c)), nil },
		"dup":          objectDup,
		"clone":        objectClone,
		"send":         objectSend,
		"__send__":     objectSend,
		"public_send":  objectPublicSend,
		"respond_to?":  func(c *Call) (Object, error) { return Bool(c.RespondsTo(c.Self, c.NameArg(0))), nil },
		"method": func(c *Call) (Object, error) {
			return &boundMethod{c.Self, c.existingMethod(dispatchClass(c.Self), c.NameArg(0))}, nil
		},
		"extend":          objectExtend,
		"singleton_class": func(c *Call) (Object, error) { return singletonOf(c.Self), nil },
		"define_singleton_method": func(c *Call) (Object, error) {
			return defineFromBlock(c, singletonOf(c.Self), public)
		},
		"instance_eval": func(c *Call) (Object, error) { return c.InstanceEval(c.Self, c.NeedBlock(), c.Self) },
		"instance_exec": func(c *Call) (Object, error) { return c.InstanceEval(c.Self, c.NeedBlock(), c.Rest(0)...) },

		"instance_variables": objectInstanceVariables,
		"instance_variable_get": func(c *Call) (Object, error) {
			return c.InstanceVariable(c.Self, variableName(c)), nil
		},
		"instance_variable_set": func(c *Call) (Object, error) {
			c.SetInstanceVariable(c.Self, variableName(c), c.Arg(1))
			return c.Arg(1), nil
		},
		"instance_variable_defined?": func(c *Call) (Object, error) {
			_, found := c.instanceVariable(c.Self, variableName(c))
			return Bool(found), nil
		},
	}
}

// NeedBlock returns the block, which must have been given.
func (c *Call) NeedBlock() *Proc {
	if !c.HasBlock() {
		c.Unknown()
	}
	return c.Block()
}

// objectClass declines for a built-in class without a name, which stands for one or more of Ruby's.
func objectClass(c *Call) (Object, error) {
	class := c.Self.Class()
	if class.name == "" && class.own == nil {
		c.Unknown()
	}
	return class, nil
}

// requirePlain declines unless Ruby's generic comparisons hold for the receiver. A library's class may have its own.
func requirePlain(c *Call) {
	switch c.Self.(type) {
	case *Instance, *Class:
	default:
		c.Unknown()
	}
}

func objectEqual(c *Call) (Object, error) {
	requirePlain(c)
	return Bool(c.Self == c.Arg(0)), nil
}

func objectCaseEqual(c *Call) (Object, error) {
	requirePlain(c)
	return Bool(c.Same(c.Self, c.Arg(0))), nil
}

func objectCompare(c *Call) (Object, error) {
	if c.Same(SelfAs[*Instance](c), c.Arg(0)) {
		return Int(0), nil
	}
	return Nil, nil
}

// objectIdentical declines where Ruby may or may not have made two equal values one object.
func objectIdentical(c *Call) (Object, error) {
	other := c.Arg(0)
	switch self := c.Self.(type) {
	case *String:
		text, isString := other.(*String)
		if isString && self != text && self.text == text.text && (self.frozen && text.frozen || self.imported && text.imported) {
			c.Unknown()
		}
	case Float, *Regexp, *Range, *BigInt:
		c.Unknown()
	}
	return Bool(c.Self == other), nil
}

// objectHash may give any number that equal keys share, since Ruby's own differ in each process.
func objectHash(c *Call) (Object, error) {
	key := identityKey(c.Self)
	_, isPlain := c.Self.(*Instance)
	if !isPlain {
		key = KeyOf(c.Self)
	}
	sum := fnv.New64a()
	sum.Write([]byte(key.String()))
	return Int(int64(sum.Sum64()) >> 2), nil
}

func objectMatch(c *Call) (Object, error) {
	switch c.Self.(type) {
	case *String, Symbol, *Regexp:
		c.Unknown()
	}
	c.Arg(0)
	return Nil, nil
}

func objectNotMatch(c *Call) (Object, error) {
	result, err := c.Send(c.Self, "=~", c.Arg(0))
	return Bool(err == nil && !Truthy(result)), err
}

func objectTap(c *Call) (Object, error) {
	_, err := c.Yield(c.Self)
	return c.Self, err
}

// objectFreeze leaves alone what has no Header, since nothing here can change that.
func objectFreeze(c *Call) (Object, error) {
	mutable, isMutable := c.Self.(Mutable)
	if !isMutable || mutable.Frozen() {
		return c.Self, nil
	}
	// Freezing an argument must not reach the next call that is given the same value.
	c.Modify(mutable)
	mutable.Freeze()
	return c.Self, nil
}

func isFrozen(c *Call) bool {
	switch self := c.Self.(type) {
	case Mutable:
		return self.Frozen()
	case NilValue, Bool, Int, *BigInt, Float, Symbol:
		return true
	}
	c.Unknown()
	return false
}

func objectDup(c *Call) (Object, error) {
	switch self := c.Self.(type) {
	case Copier:
		return self.Copy(), nil
	case *Instance:
		return &Instance{class: self.class, variables: slices.Clone(self.variables)}, nil
	case NilValue, Bool, Int, *BigInt, Float, Symbol, *Range, *Regexp:
		return self, nil
	}
	c.Unknown()
	return nil, nil
}

func objectClone(c *Call) (Object, error) {
	if dispatchClass(c.Self) != c.Self.Class() {
		c.Unknown()
	}
	copied, err := objectDup(c)
	mutable, isMutable := c.Self.(Mutable)
	if isMutable && mutable.Frozen() {
		copied.(Mutable).Freeze()
	}
	return copied, err
}

func objectSend(c *Call) (Object, error) { return c.Forward(c.Self, c.NameArg(0), 1) }

func objectPublicSend(c *Call) (Object, error) {
	m := c.findMethod(dispatchClass(c.Self), c.NameArg(0))
	if m != nil && m.visibility != public {
		c.Unknown()
	}
	return c.send(c.Self, c.NameArg(0), c.arguments(1), false)
}

func objectExtend(c *Call) (Object, error) {
	return c.Self, c.include(singletonOf(c.Self), c.Rest(0), "extended", c.Self)
}

func objectInstanceVariables(c *Call) (Object, error) {
	var symbols []Object
	for _, name := range c.instanceVariableNames(c.Self) {
		symbols = append(symbols, Symbol(name))
	}
	return NewArray(symbols), nil
}

func variableName(c *Call) string {
	name := c.NameArg(0)
	if !strings.HasPrefix(name, "@") || !isPlainName(name[1:]) {
		c.Unknown()
	}
	return name
}

// isPlainName reports whether a name is ASCII letters, digits and underscores, and does not begin with a digit.
func isPlainName(name string) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", "0123456789"
	return name != "" && strings.Trim(name, letters+digits) == "" && strings.Contains(letters, name[:1])
}
