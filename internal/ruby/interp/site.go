package interp

import "bunraku/internal/ruby/interp/syntax"

// siteCount is enough for the places in a loop to seldom share an entry.
const siteCount = 1 << 8

// siteCache is what was last found at a place in the code. The tree is shared between
// VMs, so each VM keeps these in a small table of its own.
type siteCache struct {
	// place is the address of the node's offset, which tells any node from all others.
	place       *syntax.Offset
	definitions int
	// A call has the receiver's class and its method, and a constant its surroundings and its value.
	class   *Class
	method  *Method
	nesting *nesting
	value   Object
}

// siteOf returns the entry for a node, which others share.
func (vm *VM) siteOf(place *syntax.Offset) *siteCache { return &vm.sites[uint32(*place)%siteCount] }

// holds reports whether the entry has what was found for a node, and that is still true.
func (s *siteCache) holds(vm *VM, place *syntax.Offset) bool {
	return s.place == place && s.definitions == vm.definitions
}

// methodAt is findMethod for a call that is written in the code.
func (vm *VM) methodAt(n *syntax.Call, receiver Object) *Method {
	class := dispatchClass(receiver)
	bound, _ := n.Binding.Load().(*binding)
	for b := bound; b != nil; b = b.next {
		if b.class == class && b.world == vm.world && vm.addedNames&b.name == 0 {
			return b.method
		}
	}
	s := vm.siteOf(&n.At)
	if !s.holds(vm, &n.At) || s.class != class {
		*s = siteCache{place: &n.At, definitions: vm.definitions, class: class, method: vm.findMethod(class, n.Name)}
		vm.bind(n, bound, s)
	}
	return s.method
}

// binding is the method that a call finds in a built-in class, in any VM whose code has given no
// such class a method of that name. A server's VMs last for one compile, so they share these.
type binding struct {
	world  *World
	class  *Class
	name   nameSet
	method *Method
	// next is for another class of receiver, and count is the length of that chain.
	next  *binding
	count int
}

// mostBindings bounds the classes that are remembered for one call.
const mostBindings = 4

// nameSet may hold a name that was never added to it.
type nameSet uint64

func nameSetOf(name string) nameSet {
	sum := uint(0)
	for i := range len(name) {
		sum = sum*31 + uint(name[i])
	}
	return 1 << (sum % 64)
}

// bind offers other VMs what a call has found. One that does so at the same time may undo it.
func (vm *VM) bind(n *syntax.Call, earlier *binding, found *siteCache) {
	name, count := nameSetOf(n.Name), 1
	if earlier != nil {
		count += earlier.count
	}
	if found.class.own == nil && vm.addedNames&name == 0 && count <= mostBindings {
		n.Binding.Store(&binding{vm.world, found.class, name, found.method, earlier, count})
	}
}

// sendAt is send for such a call.
func (vm *VM) sendAt(n *syntax.Call, receiver Object, given *arguments) (Object, error) {
	return vm.sendFound(n, vm.methodAt(n, receiver), receiver, given)
}

// sendFound calls the method that a call has found, which may be Go's nil.
func (vm *VM) sendFound(n *syntax.Call, m *Method, receiver Object, given *arguments) (Object, error) {
	switch {
	case m == nil || m.visibility != public && !isToSelf(n):
		return vm.send(receiver, n.Name, *given, isToSelf(n))
	case m.native != nil:
		return vm.callNative(m.native, receiver, m.name, given)
	}
	return vm.invoke(m, receiver, given)
}

func isToSelf(n *syntax.Call) bool { return n.Receiver == nil || isSelf(n.Receiver) }

func (f *frame) constant(n *syntax.Constant) (Object, error) {
	return f.constantAt(n, f.vm.siteOf(&n.At))
}

func (f *frame) constantAt(n *syntax.Constant, s *siteCache) (Object, error) {
	if s.holds(f.vm, &n.At) && s.nesting == f.nesting {
		return s.value, nil
	}
	v, err := f.findConstant(n)
	if v == nil && err == nil {
		return nil, f.vm.RaiseUnworded(NameError)
	}
	if err == nil && isFixed(n) {
		*s = siteCache{place: &n.At, definitions: f.vm.definitions, nesting: f.nesting, value: v}
	}
	return v, err
}

// isFixed reports whether a constant is named by constants alone.
func isFixed(n *syntax.Constant) bool {
	scope, isConstant := n.Scope.(*syntax.Constant)
	return n.Scope == nil || isConstant && isFixed(scope)
}
