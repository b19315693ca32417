package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// Define gives a class a public method that is written in Go.
func (vm *VM) Define(class *Class, name string, native Native) {
	vm.addMethod(class, name, &Method{name: name, owner: class, native: native})
}

// HasMethod reports whether Ruby code has given a class's instances a method.
func (vm *VM) HasMethod(class *Class, name string) bool {
	m := vm.findMethod(class, name)
	return m != nil && m.native == nil
}

// MethodParams returns the parameters of a method for which HasMethod holds.
func (vm *VM) MethodParams(class *Class, name string) *syntax.Params {
	m := vm.findMethod(class, name)
	if m.block != nil {
		return &m.block.routine.Params
	}
	return &m.routine.Params
}

// hooks are the methods that Ruby calls of its own accord, and that this interpreter would not.
var hooks = []string{
	"method_missing", "respond_to_missing?", "respond_to?", "const_missing", "inherited", "method_added", "singleton_method_added",
	"append_features", "extend_object", "prepended", "initialize_copy", "initialize_dup", "initialize_clone",
	"coerce", "to_str", "to_ary", "to_int", "to_hash", "!",
}

func (vm *VM) addMethod(class *Class, name string, m *Method) {
	if m.native == nil && slices.Contains(hooks, name) {
		Decline("a method %s of its own", name)
	}
	if !vm.isOpen(class) || class == ObjectClass && m.visibility != private {
		vm.patch(class, name)
	}
	held := vm.membersOf(class)
	if held.extendsHash {
		vm.requireSafeForHash(name)
	}
	if held.methods == nil {
		held.methods = map[string]*Method{}
	}
	held.methods[name] = m
	if class.own == nil {
		vm.addedNames |= nameSetOf(name)
	}
	delete(vm.methods, name)
	vm.definitions++
	if name == "hash" || name == "eql?" {
		vm.AskForKeys(class)
	}
	if m.block != nil {
		vm.Keep(m.block)
	}
	vm.noteChangeTo(class)
}

// extendHash comes before a hash is given a module's methods.
func (vm *VM) extendHash(module *Class) {
	for _, ancestor := range module.ancestors() {
		if ancestor.own == nil {
			Decline("%s for a hash", describe(ancestor))
		}
		ancestor.own.extendsHash = true
		for name := range ancestor.own.methods {
			vm.requireSafeForHash(name)
		}
	}
}

// requireSafeForHash declines a method that Ruby's own code might call on a hash, as the code in Go would not.
// Nothing that is implemented here calls each_pair in Ruby.
func (vm *VM) requireSafeForHash(name string) {
	isNew := vm.findMethod(HashClass, name) == nil && vm.lacks(HashClass, name) && name != "encode_with"
	if !isNew && name != "each_pair" {
		Decline("a hash with a method %s of its own", name)
	}
}

// noteChangeTo counts a change to a class as kept state, unless the class belongs to an object of this call.
func (vm *VM) noteChangeTo(class *Class) {
	owner, isSingleton := class.attached.(Mutable)
	if isSingleton {
		vm.Modify(owner)
		return
	}
	vm.KeepState()
}

var noMembers members

// membersIfAny returns what code has given a class. The result must not be changed.
func (vm *VM) membersIfAny(class *Class) *members {
	if class.own != nil {
		return class.own
	}
	held := vm.opened[class]
	if held == nil {
		return &noMembers
	}
	return held
}

func (vm *VM) membersOf(class *Class) *members {
	if class.own != nil {
		return class.own
	}
	if vm.opened[class] == nil {
		vm.opened[class] = &members{}
	}
	return vm.opened[class]
}

// isOpen reports whether code may change a class at will. The interpreter relies on the methods of the other built-in ones.
func (vm *VM) isOpen(class *Class) bool {
	return class.own != nil || vm.world.classes[class] != nil && vm.world.classes[class].open
}

// patch lets code give one of the core's classes a method that it does not have.
func (vm *VM) patch(class *Class, name string) {
	added := vm.membersIfAny(class).methods[name] != nil
	isNew := class != ObjectClass && !class.module && vm.findMethod(class, name) == nil && vm.lacks(class, name)
	if !added && !isNew {
		declineChangeTo(class)
	}
	vm.patches++
}

// Patches counts the changes to built-in classes, which any later code may depend on.
func (vm *VM) Patches() int { return vm.patches }

func declineChangeTo(class *Class) {
	changed := Object(class)
	if class.attached != nil {
		changed = class.attached
	}
	panic(&Declined{Reason: "a change to " + describe(changed), Everything: true})
}
