package interp

import "bunraku/internal/ruby/interp/syntax"

// target returns the class that def and alias change.
func (f *frame) target() *Class {
	if f.definee == nil {
		return singletonOf(f.self)
	}
	return f.definee
}

func (f *frame) def(n *syntax.Def) (Object, error) {
	f.vm.at = n.At
	m := &Method{name: n.Name, routine: n.Routine, program: f.program, nesting: f.nesting, definee: f.definee}
	if n.Owner == nil {
		f.vm.defineAs(f.target(), m, f.body().visibility)
		return Symbol(n.Name), nil
	}
	owner, err := f.eval(n.Owner)
	if err != nil {
		return nil, err
	}
	m.owner = singletonOf(owner)
	f.vm.addMethod(m.owner, n.Name, m)
	return Symbol(n.Name), nil
}

func (vm *VM) defineAs(class *Class, m *Method, v visibility) {
	m.owner, m.visibility = class, min(v, private)
	if m.name == "initialize" {
		m.visibility = private
	}
	vm.addMethod(class, m.name, m)
	if v == moduleFunction {
		vm.copyToSingleton(class, m.name, m)
	}
}

func (vm *VM) copyToSingleton(module *Class, name string, m *Method) {
	copied := *m
	copied.owner, copied.visibility = module.Singleton(), public
	vm.addMethod(copied.owner, name, &copied)
}

// existingMethod returns a copy of a method that code names.
func (vm *VM) existingMethod(class *Class, name string) *Method {
	m := vm.findMethod(class, name)
	if m == nil {
		Decline("the method %s of the class %s", name, describe(class))
	}
	copied := *m
	return &copied
}

func (vm *VM) alias(class *Class, name, old string) {
	vm.addMethod(class, name, vm.existingMethod(class, old))
}

func (f *frame) class(n *syntax.Class) (Object, error) {
	owner, err := f.constantOwner(n.Name)
	if err != nil {
		return nil, err
	}
	var parent Object
	if n.Parent != nil {
		parent, err = f.eval(n.Parent)
		if err != nil {
			return nil, err
		}
	}
	f.vm.at = n.Name.At
	existing := f.vm.ownConstant(owner, n.Name.Name)
	class, isClass := existing.(*Class)
	switch {
	case existing == nil && n.Module:
		class = newModule()
	case existing == nil:
		class = f.vm.subclass(parent)
	case !isClass || class.module != n.Module || parent != nil && parent != Object(class.super):
		Decline("another kind of definition for %s", n.Name.Name)
	}
	if existing == nil {
		f.vm.setConstant(owner, n.Name.Name, class)
	}
	return f.classBody(class, n.Routine)
}

// subclass returns a new class. Parent may be Go's nil.
func (vm *VM) subclass(parent Object) *Class {
	if parent == nil {
		return NewClass(ObjectClass)
	}
	super, isClass := parent.(*Class)
	if !isClass || super.module || super.attached != nil || super.own == nil && !vm.inheritable(super) {
		Decline("a class that inherits from %s", describe(parent))
	}
	return NewClass(super)
}

// inheritable reports whether the nearest built-in ancestor of a class may be inherited from.
func (vm *VM) inheritable(class *Class) bool {
	for class.own != nil {
		class = class.super
	}
	held := vm.world.classes[class]
	return held != nil && held.inheritable || class.DescendsFrom(ExceptionClass)
}

func (f *frame) singletonClass(n *syntax.SingletonClass) (Object, error) {
	owner, err := f.eval(n.Owner)
	if err != nil {
		return nil, err
	}
	return f.classBody(singletonOf(owner), n.Routine)
}

func (f *frame) classBody(class *Class, routine *syntax.Routine) (Object, error) {
	body := f.vm.newFrame(f.program, routine)
	body.enclosingScope = enclosingScope{self: class, nesting: &nesting{class, f.nesting}, definee: class}
	return body.run(routine.Body, new(usage))
}
