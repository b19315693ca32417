package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// nesting lists the class and module bodies around some code, innermost first. It is nil at the top level.
type nesting struct {
	class *Class
	outer *nesting
}

func (n *nesting) innermost() *Class {
	if n == nil {
		return ObjectClass
	}
	return n.class
}

// ownConstant returns a constant of one class, or Go's nil.
func (vm *VM) ownConstant(class *Class, name string) Object {
	v := vm.membersIfAny(class).constants[name]
	held := vm.world.classes[class]
	if v != nil || held == nil || held.constants[name] == nil {
		return v
	}
	v = held.constants[name](vm)
	vm.membersOf(class).setConstant(name, v)
	markKept([]Object{v})
	return v
}

func (m *members) setConstant(name string, v Object) {
	if m.constants == nil {
		m.constants = map[string]Object{}
	}
	m.constants[name] = v
}

// scopedConstant is class::name, or Go's nil. It does not reach the top level through a class's ancestors.
func (vm *VM) scopedConstant(class *Class, name string) Object {
	v := vm.ownConstant(class, name)
	if v != nil {
		return v
	}
	for _, ancestor := range class.ancestors()[1:] {
		if ancestor == ObjectClass {
			break
		}
		v = vm.ownConstant(ancestor, name)
		if v != nil {
			return v
		}
	}
	return nil
}

// lexicalConstant is a name on its own, or Go's nil.
func (vm *VM) lexicalConstant(from *nesting, name string) Object {
	for around := from; around != nil; around = around.outer {
		v := vm.ownConstant(around.class, name)
		if v != nil {
			return v
		}
	}
	class := from.innermost()
	attached, isSingleton := class.attached.(*Class)
	if isSingleton {
		class = attached
	}
	v := vm.scopedConstant(class, name)
	if v != nil {
		return v
	}
	return vm.scopedConstant(ObjectClass, name)
}

// TopConstant returns a constant of the top level, and declines if there is none.
func (vm *VM) TopConstant(name string) Object {
	v := vm.scopedConstant(ObjectClass, name)
	if v == nil {
		Decline("the constant %s", name)
	}
	return v
}

// knownAbsent reports whether real Ruby would not find a constant either. A
// module that code defined may have more there, from files that only Ruby has loaded.
func (vm *VM) knownAbsent(class *Class, name string) bool {
	held := vm.world.classes[class]
	return held != nil && slices.Contains(held.absent, name)
}

func (vm *VM) setConstant(class *Class, name string, v Object) {
	held := vm.world.classes[class]
	if held != nil && held.constants[name] != nil {
		panic(&Declined{Reason: "another value for the constant " + name, Everything: true})
	}
	if !vm.isOpen(class) {
		declineChangeTo(class)
	}
	vm.membersOf(class).setConstant(name, v)
	vm.definitions++
	vm.KeepState()
	vm.Keep(v)
	named, isClass := v.(*Class)
	if isClass && named.name == "" && class.name != "" {
		named.name = qualified(class, name)
	}
}

func qualified(class *Class, name string) string {
	if class == ObjectClass {
		return name
	}
	return describe(class) + "::" + name
}

// constantOwner returns the class that a constant's name is written under.
func (f *frame) constantOwner(n *syntax.Constant) (*Class, error) {
	switch {
	case n.Top:
		return ObjectClass, nil
	case n.Scope == nil:
		return f.nesting.innermost(), nil
	}
	scope, err := f.eval(n.Scope)
	if err != nil {
		return nil, err
	}
	class, ok := scope.(*Class)
	if !ok {
		Decline("a constant of %s", describe(scope))
	}
	return class, nil
}

// findConstant returns Go's nil for one that real Ruby is known not to have.
func (f *frame) findConstant(n *syntax.Constant) (Object, error) {
	owner, err := f.constantOwner(n)
	if err != nil {
		return nil, err
	}
	f.vm.at = n.At
	var v Object
	if n.Scope == nil && !n.Top {
		v, owner = f.vm.lexicalConstant(f.nesting, n.Name), ObjectClass
	} else {
		v = f.vm.scopedConstant(owner, n.Name)
	}
	if v == nil && !f.vm.knownAbsent(owner, n.Name) {
		Decline("the constant %s", qualified(owner, n.Name))
	}
	return v, nil
}

// isOwnConstant reports whether the file assigns a constant itself. To ask for
// such a one guards against being loaded twice, so real Ruby would not know it either.
func (f *frame) isOwnConstant(n *syntax.Constant) bool {
	return n.Scope == nil && !n.Top && slices.Contains(f.program.Constants, n.Name)
}
