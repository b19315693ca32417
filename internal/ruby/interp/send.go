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
	usage   usage
}

type visibility uint8

const (
	public visibility = iota
	protected
	private
	// moduleFunction is a state of a module's body, and no method has it.
	moduleFunction
)

// arguments are passed by pointer on the way of an ordinary call, since they do not fit in registers.
type arguments struct {
	// list is valid only until the call ends.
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

// Send calls a method, even a private one.
func (vm *VM) Send(receiver Object, name string, args ...Object) (Object, error) {
	return vm.SendBlock(receiver, name, nil, args...)
}

// SendBlock is Send with a block, which may be Go's nil.
func (vm *VM) SendBlock(receiver Object, name string, block *Proc, args ...Object) (Object, error) {
	defer vm.popTo(len(vm.stack))
	return vm.send(receiver, name, arguments{list: vm.pushAll(args), block: block}, true)
}

// SendKeywords is Send with keyword arguments after the others.
func (vm *VM) SendKeywords(receiver Object, name string, keywords *Hash, args ...Object) (Object, error) {
	return vm.send(receiver, name, arguments{list: append(slices.Clip(args), keywords), keywords: true}, true)
}

func (vm *VM) sendPublic(receiver Object, name string, args ...Object) (Object, error) {
	defer vm.popTo(len(vm.stack))
	return vm.send(receiver, name, arguments{list: vm.pushAll(args)}, false)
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
	return vm.invoke(m, receiver, &given)
}

func (vm *VM) missing(receiver Object, name string, given arguments, privately bool) (Object, error) {
	for _, class := range dispatchClass(receiver).ancestors() {
		held := vm.world.classes[class]
		if held != nil && held.missing != nil {
			return vm.callNative(held.missing, receiver, name, &given)
		}
	}
	if IsNil(receiver) && !privately && vm.lacks(NilClass, name) {
		return nil, vm.Raise(NoMethodError, "undefined method `"+name+"' for nil:NilClass")
	}
	// Code tells a collection from a scalar by rescuing this. A name that no built-in class has may come from a plugin in real Ruby.
	if isCore(receiver) && !privately && vm.lacks(dispatchClass(receiver), name) && vm.isBuiltInName(name) {
		return nil, vm.RaiseUnworded(NoMethodError)
	}
	Decline("the method %s of %s", name, describe(receiver))
	return nil, nil
}

// isBuiltInName reports whether the instances of any built-in class have a method.
func (vm *VM) isBuiltInName(name string) bool {
	for class, held := range vm.world.classes {
		if class.attached == nil && held.methods[name] != nil {
			return true
		}
	}
	return false
}

func (vm *VM) invoke(m *Method, receiver Object, given *arguments) (Object, error) {
	switch {
	case m.native != nil:
		// An alias must not change what a method that looks at its name does.
		return vm.callNative(m.native, receiver, m.name, given)
	case m.block != nil:
		f := m.block.enterAs(receiver)
		f.method, f.strict = m, true
		return f.call(m.block.routine, &m.usage, given)
	}
	f := vm.newFrame(m.program, m.routine)
	f.self, f.nesting, f.definee, f.method = receiver, m.nesting, m.definee, m
	f.block, f.strict = given.block, true
	return f.call(m.routine, &m.usage, given)
}

func (vm *VM) callNative(native Native, receiver Object, name string, given *arguments) (Object, error) {
	if vm.natives == len(vm.calls) {
		vm.calls = append(vm.calls, &Call{VM: vm})
	}
	c := vm.calls[vm.natives]
	c.Self, c.Name = receiver, name
	c.args, c.block, c.keywords = given.list, given.block, given.keywords
	c.read, c.rest, c.blockSeen = 0, math.MaxInt, false
	if c.options.given != nil {
		c.options = Options{}
	}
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
		case name != "hash" && strings.Contains(held.rubyMethods, " "+name+" "):
			// Real Ruby would stop here, at a method that is not implemented. Kernel's hash serves every class.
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
