package interp

import (
	"math"
	"slices"
	"strings"

	"bunraku/internal/ruby/interp/syntax"
)

// Method is a method in a class's table. One of native, routine and block is set.
type Method struct {
	// name is the one that it was defined under, which super looks for.
	name       string
	owner      *Class
	visibility visibility
	native     Native
	routine    *syntax.Routine
	// program and nesting say where a routine was written.
	program *syntax.Program
	nesting *nesting
	definee *Class
	block   *Proc
}

type visibility uint8

const (
	public visibility = iota
	protected
	private
	// moduleFunction is a state of a module's body, and no method has it.
	moduleFunction
)

type arguments struct {
	list []Object
	// keywords is set if the last of the list was written as keywords.
	keywords bool
	block    *Proc
}

type cachedMethod struct {
	class  *Class
	method *Method
}

// mostCached bounds the classes that are remembered for one name.
const mostCached = 16

// Send calls a method, even a private one. It may keep args.
func (vm *VM) Send(receiver Object, name string, args ...Object) (Object, error) {
	return vm.send(receiver, name, arguments{list: args}, true)
}

// SendBlock is Send with a block, which may be Go's nil.
func (vm *VM) SendBlock(receiver Object, name string, block *Proc, args ...Object) (Object, error) {
	return vm.send(receiver, name, arguments{list: args, block: block}, true)
}

func (vm *VM) send(receiver Object, name string, given arguments, privately bool) (Object, error) {
	class := dispatchClass(receiver)
	m := vm.findMethod(class, name)
	if m == nil {
		return vm.missing(receiver, name, given, privately)
	}
	hidden := m.visibility == private || m.visibility == protected && (vm.frame == nil || !IsA(vm.frame.self, m.owner))
	if hidden && !privately {
		Decline("the method %s of %s from outside it", name, describe(receiver))
	}
	return vm.invoke(m, receiver, given)
}

func (vm *VM) missing(receiver Object, name string, given arguments, privately bool) (Object, error) {
	for _, class := range dispatchClass(receiver).ancestors() {
		held := vm.world.classes[class]
		if held != nil && held.missing != nil {
			return vm.callNative(held.missing, receiver, name, given)
		}
	}
	// Code counts on rescuing this for nil. Any other class may have gained the method from a plugin in real Ruby.
	if IsNil(receiver) && !privately && vm.lacks(NilClass, name) {
		return nil, vm.RaiseUnworded(NoMethodError)
	}
	Decline("the method %s of %s", name, describe(receiver))
	return nil, nil
}

func (vm *VM) invoke(m *Method, receiver Object, given arguments) (Object, error) {
	switch {
	case m.native != nil:
		// An alias must not change what a method that looks at its name does.
		return vm.callNative(m.native, receiver, m.name, given)
	case m.block != nil:
		f := m.block.enterAs(receiver)
		f.method, f.strict = m, true
		return f.call(m.block.routine, given)
	}
	f := vm.newFrame(m.program, m.routine)
	f.surroundings = surroundings{self: receiver, nesting: m.nesting, definee: m.definee, method: m}
	f.block, f.strict = given.block, true
	return f.call(m.routine, given)
}

func (vm *VM) callNative(native Native, receiver Object, name string, given arguments) (Object, error) {
	if vm.natives == len(vm.calls) {
		vm.calls = append(vm.calls, &Call{})
	}
	c := vm.calls[vm.natives]
	*c = Call{VM: vm, Self: receiver, Name: name, args: given.list, block: given.block, keywords: given.keywords, rest: math.MaxInt}
	vm.natives++
	vm.descend()
	result, err := native(c)
	vm.expressions--
	vm.natives--
	c.checkRead()
	if err == nil && result == nil {
		panic("the method " + name + " gave no result")
	}
	return result, err
}

func (vm *VM) findMethod(class *Class, name string) *Method {
	cached := vm.methods[name]
	for _, known := range cached {
		if known.class == class {
			return known.method
		}
	}
	m := vm.searchMethod(class.ancestors(), name)
	if len(cached) == mostCached {
		cached = cached[:0]
	}
	vm.methods[name] = append(cached, cachedMethod{class, m})
	return m
}

func (vm *VM) searchMethod(ancestors []*Class, name string) *Method {
	for _, class := range ancestors {
		m := vm.membersIfAny(class).methods[name]
		if m != nil {
			return m
		}
		held := vm.world.classes[class]
		switch {
		case held == nil:
		case held.methods[name] != nil:
			return &Method{name: name, owner: class, native: held.methods[name]}
		case held.functions[name] != nil:
			return &Method{name: name, owner: class, native: held.functions[name], visibility: private}
		case strings.Contains(held.rubyMethods, " "+name+" "):
			// Real Ruby would stop here, at a method that is not implemented.
			return nil
		}
	}
	return nil
}

// RespondsTo is respond_to?. It declines if only real Ruby knows.
func (vm *VM) RespondsTo(v Object, name string) bool {
	class := dispatchClass(v)
	m := vm.findMethod(class, name)
	if m == nil && !vm.lacks(class, name) {
		Decline("respond_to?(:%s) on %s", name, describe(v))
	}
	return m != nil && m.visibility == public
}

// lacks reports whether real Ruby is known to have no public method of a name that findMethod did not find.
func (vm *VM) lacks(class *Class, name string) bool {
	return !slices.ContainsFunc(class.ancestors(), func(ancestor *Class) bool {
		if ancestor.own != nil {
			return false
		}
		held := vm.world.classes[ancestor]
		return held == nil || held.rubyMethods == "" || strings.Contains(held.rubyMethods, " "+name+" ")
	})
}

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
	if class == ObjectClass && m.visibility != private {
		panic(&Declined{Reason: "a change to Object", Everything: true})
	}
	held := vm.membersToChange(class)
	if held.methods == nil {
		held.methods = map[string]*Method{}
	}
	held.methods[name] = m
	delete(vm.methods, name)
	if m.block != nil {
		vm.Keep(m.block)
	}
	vm.noteChangeTo(class)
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

// membersToChange declines for a built-in class, whose methods the interpreter relies on.
func (vm *VM) membersToChange(class *Class) *members {
	if class.own == nil && (vm.world.classes[class] == nil || !vm.world.classes[class].open) {
		changed := Object(class)
		if class.attached != nil {
			changed = class.attached
		}
		panic(&Declined{Reason: "a change to " + describe(changed), Everything: true})
	}
	return vm.membersOf(class)
}
