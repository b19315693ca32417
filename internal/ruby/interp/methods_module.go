package interp

import (
	"slices"
	"strings"
)

func moduleMethods() Methods {
	classEval := func(c *Call) (Object, error) { return c.ClassEval(SelfAs[*Class](c), c.NeedBlock()) }
	return Methods{
		"name":    moduleName,
		"to_s":    moduleText,
		"inspect": moduleText,
		"===":     func(c *Call) (Object, error) { return Bool(IsA(c.Arg(0), SelfAs[*Class](c))), nil },
		"<=":      func(c *Call) (Object, error) { return descent(SelfAs[*Class](c), ArgAs[*Class](c, 0), true), nil },
		"<":       func(c *Call) (Object, error) { return descent(SelfAs[*Class](c), ArgAs[*Class](c, 0), false), nil },
		">=":      func(c *Call) (Object, error) { return descent(ArgAs[*Class](c, 0), SelfAs[*Class](c), true), nil },
		">":       func(c *Call) (Object, error) { return descent(ArgAs[*Class](c, 0), SelfAs[*Class](c), false), nil },
		"include": func(c *Call) (Object, error) {
			return c.Self, c.include(SelfAs[*Class](c), c.Rest(0), "included", c.Self)
		},
		"prepend":     modulePrepend,
		"class_eval":  classEval,
		"module_eval": classEval,

		"attr_reader":   attributes(true, false),
		"attr":          attributes(true, false),
		"attr_writer":   attributes(false, true),
		"attr_accessor": attributes(true, true),
		"define_method": func(c *Call) (Object, error) { return defineFromBlock(c, SelfAs[*Class](c), visibilityHere(c)) },
		"alias_method": func(c *Call) (Object, error) {
			c.alias(SelfAs[*Class](c), c.NameArg(0), c.NameArg(1))
			return Symbol(c.NameArg(0)), nil
		},
		"method_defined?": moduleMethodDefined,

		"public":               setVisibility(public),
		"protected":            setVisibility(protected),
		"private":              setVisibility(private),
		"module_function":      setVisibility(moduleFunction),
		"private_class_method": modulePrivateClassMethod,

		"const_get":      moduleConstGet,
		"const_defined?": moduleConstDefined,
		"const_set": func(c *Call) (Object, error) {
			c.setConstant(SelfAs[*Class](c), constantName(c, c.NameArg(0)), c.Arg(1))
			return c.Arg(1), nil
		},
		// Code that works names a private constant only where it may.
		"private_constant": func(c *Call) (Object, error) {
			c.Rest(0)
			return c.Self, nil
		},
	}
}

func classMethods() Methods {
	return Methods{
		"new": newObject,
		"superclass": func(c *Call) (Object, error) {
			class := SelfAs[*Class](c)
			if class.super == nil || class.attached != nil {
				c.Unknown()
			}
			return class.super, nil
		},
	}
}

func newObject(c *Call) (Object, error) {
	class := SelfAs[*Class](c)
	if class.attached != nil || !c.inheritable(class) {
		c.Unknown()
	}
	var made Object = NewInstance(class)
	if class.DescendsFrom(ExceptionClass) {
		made = &Exception{Instance: Instance{class: class}, message: Nil}
	}
	_, err := c.Forward(made, "initialize", 0)
	return made, err
}

func newAnonymousModule(c *Call) (Object, error) {
	if c.Self != Object(ModuleClass) {
		c.Unknown()
	}
	return withBody(c, newModule())
}

func newAnonymousClass(c *Call) (Object, error) { return withBody(c, c.subclass(c.ArgOr(0, nil))) }

func withBody(c *Call, class *Class) (Object, error) {
	if !c.HasBlock() {
		return class, nil
	}
	_, err := c.ClassEval(class, c.Block())
	return class, err
}

func moduleName(c *Call) (Object, error) {
	class := SelfAs[*Class](c)
	if class.name == "" {
		// In Ruby it may have a name that holds an address.
		c.Unknown()
	}
	return frozenText(class.name)(c.VM), nil
}

func moduleText(c *Call) (Object, error) {
	name, err := moduleName(c)
	return name.(*String).Copy(), err
}

// descent is lower < upper, or <=. Classes that are not related give nil.
func descent(lower, upper *Class, orEqual bool) Object {
	switch {
	case lower == upper:
		return Bool(orEqual)
	case lower.DescendsFrom(upper):
		return Bool(true)
	case upper.DescendsFrom(lower):
		return Bool(false)
	}
	return Nil
}

// include adds modules to a class, and tells each through its hook.
func (vm *VM) include(class *Class, modules []Object, hook string, base Object) error {
	if class.own == nil {
		declineChangeTo(class)
	}
	for _, v := range slices.Backward(modules) {
		module, isClass := v.(*Class)
		if !isClass || !module.module || module.DescendsFrom(class) {
			Decline("%s as a module to include", describe(v))
		}
		if class.own.extendsHash {
			vm.extendHash(module)
		}
		if !class.DescendsFrom(module) {
			class.includes = slices.Insert(class.includes, 0, module)
			clear(vm.methods)
			vm.definitions++
			vm.noteChangeTo(class)
		}
		if !vm.HasMethod(module.meta, hook) {
			continue
		}
		if _, err := vm.Send(module, hook, base); err != nil {
			return err
		}
	}
	return nil
}

// modulePrepend serves only a built-in class that is here for its constants, so that no instance could show the change.
func modulePrepend(c *Call) (Object, error) {
	class := SelfAs[*Class](c)
	if class.own != nil {
		c.Unknown()
	}
	held := c.world.classes[class]
	if class.module || held == nil || held.methods != nil || held.functions != nil || c.inheritable(class) || class.super != ObjectClass {
		declineChangeTo(class)
	}
	ArgAs[*Class](c, 0)
	c.patches++
	return class, nil
}

// visibilityHere returns what private and its kin have set, if the call stands in the body of its receiver.
func visibilityHere(c *Call) visibility {
	body := c.frame.body()
	if body.self != c.Self || body.definee != c.Self || body.strict {
		return public
	}
	return body.visibility
}

func attributes(read, write bool) Native {
	return func(c *Call) (Object, error) {
		var defined []Object
		define := func(name string, native Native) {
			c.defineAs(SelfAs[*Class](c), &Method{name: name, native: native}, min(visibilityHere(c), private))
			defined = append(defined, Symbol(name))
		}
		for i := range c.Len() {
			name := c.NameArg(i)
			if !isPlainName(name) || slices.Contains(hooks, name) {
				c.Unknown()
			}
			variable := "@" + name
			if read {
				define(name, func(c *Call) (Object, error) { return c.InstanceVariable(c.Self, variable), nil })
			}
			if write {
				define(name+"=", func(c *Call) (Object, error) {
					c.SetInstanceVariable(c.Self, variable, c.Arg(0))
					return c.Arg(0), nil
				})
			}
		}
		return NewArray(defined), nil
	}
}

func defineFromBlock(c *Call, class *Class, v visibility) (Object, error) {
	name := c.NameArg(0)
	var body *Proc
	if c.Has(1) {
		body = ArgAs[*Proc](c, 1)
	} else {
		body = c.NeedBlock()
	}
	if body.routine == nil {
		c.Unknown()
	}
	c.defineAs(class, &Method{name: name, block: body}, v)
	return Symbol(name), nil
}

func moduleMethodDefined(c *Call) (Object, error) {
	class, name := SelfAs[*Class](c), c.NameArg(0)
	m := c.findMethod(class, name)
	if m == nil && !c.lacks(class, name) {
		c.Unknown()
	}
	return Bool(m != nil && m.visibility != private), nil
}

func setVisibility(v visibility) Native {
	return func(c *Call) (Object, error) {
		if c.Len() == 0 {
			if c.frame.body().self != c.Self {
				c.Unknown()
			}
			c.frame.body().visibility = v
			return Nil, nil
		}
		changeVisibility(c, SelfAs[*Class](c), v)
		if c.Len() == 1 {
			return c.Arg(0), nil
		}
		return NewArray(c.Rest(0)), nil
	}
}

func changeVisibility(c *Call, class *Class, v visibility) {
	for i := range c.Len() {
		name := c.NameArg(i)
		m := c.existingMethod(class, name)
		m.visibility = min(v, private)
		c.addMethod(class, name, m)
		if v == moduleFunction {
			c.copyToSingleton(class, name, m)
		}
	}
}

func modulePrivateClassMethod(c *Call) (Object, error) {
	changeVisibility(c, SelfAs[*Class](c).Singleton(), private)
	return c.Self, nil
}

func constantName(c *Call, name string) string {
	if !isPlainName(name) || name[0] < 'A' || name[0] > 'Z' {
		c.Unknown()
	}
	return name
}

// namedConstant returns Go's nil for a constant that real Ruby is known not to have.
func namedConstant(c *Call) Object {
	owner := SelfAs[*Class](c)
	first, rest, nested := strings.Cut(c.NameArg(0), "::")
	v := c.lexicalConstant(&nesting{class: owner}, constantName(c, first))
	if v == nil && !c.knownAbsent(owner, first) {
		Decline("the constant %s", qualified(owner, first))
	}
	for nested && v != nil {
		first, rest, nested = strings.Cut(rest, "::")
		class, isClass := v.(*Class)
		if !isClass {
			c.Unknown()
		}
		v = c.scopedConstant(class, constantName(c, first))
		if v == nil && !c.knownAbsent(class, first) {
			Decline("the constant %s", qualified(class, first))
		}
	}
	return v
}

func moduleConstGet(c *Call) (Object, error) {
	v := namedConstant(c)
	if v == nil {
		return nil, c.RaiseUnworded(NameError)
	}
	return v, nil
}

func moduleConstDefined(c *Call) (Object, error) { return Bool(namedConstant(c) != nil), nil }
