package interp

import (
	"slices"
	"strconv"

	"bunraku/internal/ruby/interp/syntax"
)

func (f *frame) holder(n *syntax.Local) *frame {
	for range n.Depth {
		f = f.outer
	}
	return f
}

// slotOf returns Go's nil for a variable that was never assigned.
func (f *frame) slotOf(n *syntax.Local) Object { return f.holder(n).slots[n.Slot] }

func (f *frame) local(n *syntax.Local) Object {
	v := f.slotOf(n)
	if v == nil {
		return Nil
	}
	return v
}

func (f *frame) setLocal(n *syntax.Local, v Object) {
	holder := f.holder(n)
	if holder.kept {
		f.vm.mutate()
	}
	holder.slots[n.Slot] = v
}

// Prefilled is an object that embeds an Instance or an Extension, and that begins with instance
// variables which are costly to find, as the self of a template does.
type Prefilled interface {
	// InitialVariable returns the first value of a variable, whose name has its sign.
	InitialVariable(name string) (Object, bool)
	// InitialVariables lists the names of them all.
	InitialVariables() []string
}

func (vm *VM) variablesOf(self Object) *variables {
	switch self := self.(type) {
	case hasInstance:
		return &self.instance().variables
	case *Class:
		if self.own != nil {
			return &self.own.variables
		}
	}
	Decline("the instance variables of %s", describe(self))
	return nil
}

func (vm *VM) instanceVariable(self Object, name string) (Object, bool) {
	if plain, isPlain := self.(*Instance); isPlain {
		return plain.variables.get(name)
	}
	prefilled, isPrefilled := self.(Prefilled)
	if isPrefilled && isExtensible(self) {
		return prefilled.InitialVariable(name)
	}
	v, found := vm.variablesOf(self).get(name)
	if found || !isPrefilled {
		return v, found
	}
	return prefilled.InitialVariable(name)
}

// InstanceVariable returns an object's variable, or Nil. The name has its sign.
func (vm *VM) InstanceVariable(self Object, name string) Object {
	v, _ := vm.instanceVariable(self, name)
	return v
}

// SetInstanceVariable sets an object's variable. The name has its sign.
func (vm *VM) SetInstanceVariable(self Object, name string, v Object) {
	all := vm.variablesOf(self)
	mutable, isInstance := self.(Mutable)
	if isInstance {
		vm.Modify(mutable)
	} else {
		vm.mutate()
		vm.Keep(v)
	}
	all.set(name, v)
}

func (vm *VM) instanceVariableNames(self Object) []string {
	var names []string
	prefilled, isPrefilled := self.(Prefilled)
	if isPrefilled {
		names = prefilled.InitialVariables()
	}
	for _, held := range *vm.variablesOf(self) {
		// Go code keeps variables of its own under names without the sign.
		if held.name[0] == '@' && !slices.Contains(names, held.name) {
			names = append(names, held.name)
		}
	}
	return names
}

// classVariableHome returns the variables that have @@name, or else those that would get it.
func (f *frame) classVariableHome(name string) (home *variables, found bool) {
	around := f.nesting
	for around != nil && around.class.attached != nil {
		around = around.outer
	}
	if around == nil || around.class.own == nil {
		Decline("a class variable outside a class of its own")
	}
	for _, class := range around.class.ancestors() {
		if class.own == nil {
			continue
		}
		_, found := class.own.shared.get(name)
		if found {
			return &class.own.shared, true
		}
	}
	return &around.class.own.shared, false
}

func (f *frame) classVariable(name string) Object {
	home, found := f.classVariableHome(name)
	if !found {
		Decline("%s before it is set", name)
	}
	v, _ := home.get(name)
	return v
}

func (f *frame) global(n *syntax.Global) Object {
	f.vm.at = n.At
	switch n.Name {
	case "$!", "$ERROR_INFO":
		if f.vm.rescued == nil {
			return Nil
		}
		return f.vm.rescued
	case "$?", "$CHILD_STATUS":
		return f.vm.status
	case "$/", "$RS", "$INPUT_RECORD_SEPARATOR":
		return frozenText("\n")(f.vm)
	case "$,", "$;", `$\`:
		return Nil
	case "$~", "$LAST_MATCH_INFO", "$&", "$MATCH", "$`", "$PREMATCH", "$'", "$POSTMATCH":
		return matchPart(f.home.match, n.Name)
	}
	group, err := strconv.Atoi(n.Name[1:])
	if err != nil || group < 1 {
		return f.vm.namedGlobal(n.Name)
	}
	if f.home.match == nil {
		return Nil
	}
	return f.home.match.Capture(group)
}

func matchPart(m *MatchData, name string) Object {
	if m == nil {
		return Nil
	}
	switch name {
	case "$&", "$MATCH":
		return m.Capture(0)
	case "$`", "$PREMATCH":
		return &String{text: m.Before(), binary: m.Binary}
	case "$'", "$POSTMATCH":
		return &String{text: m.After(), binary: m.Binary}
	}
	return m
}

// defined is defined?.
func (f *frame) defined(n syntax.Node) (Object, error) {
	kind, err := f.definedAs(n)
	if kind == "" {
		return Nil, err
	}
	return frozenText(kind)(f.vm), err
}

func (f *frame) definedAs(n syntax.Node) (kind string, err error) {
	found := true
	switch n := n.(type) {
	case *syntax.Sequence:
		if len(n.Items) == 1 {
			return f.definedAs(n.Items[0])
		}
	case *syntax.Local:
		kind = "local-variable"
	case *syntax.Assign, *syntax.Update:
		kind = "assignment"
	case *syntax.String, *syntax.Symbol, *syntax.Integer, *syntax.Float, *syntax.And, *syntax.Or:
		kind = "expression"
	case *syntax.InstanceVariable:
		kind = "instance-variable"
		_, found = f.vm.instanceVariable(f.self, n.Name)
	case *syntax.ClassVariable:
		kind = "class variable"
		_, found = f.classVariableHome(n.Name)
	case *syntax.Yield:
		kind, found = "yield", f.home.block != nil
	case *syntax.Constant:
		kind = "constant"
		found, err = f.constantDefined(n)
	case *syntax.Call:
		kind = "method"
		found, err = f.callDefined(n)
	}
	if kind == "" {
		Decline("defined? on this kind of expression")
	}
	if !found {
		return "", err
	}
	return kind, err
}

func (f *frame) constantDefined(n *syntax.Constant) (bool, error) {
	if n.Scope != nil {
		kind, err := f.definedAs(n.Scope)
		if kind == "" {
			return false, err
		}
	}
	if f.isOwnConstant(n) {
		return f.vm.lexicalConstant(f.nesting, n.Name) != nil, nil
	}
	v, err := f.findConstant(n)
	return v != nil, err
}

func (f *frame) callDefined(n *syntax.Call) (bool, error) {
	if n.Block != nil || n.BlockValue != nil || n.Safe {
		Decline("defined? on this kind of call")
	}
	for _, part := range append([]syntax.Node{n.Receiver}, n.Args...) {
		if part == nil {
			continue
		}
		kind, err := f.definedAs(part)
		if kind == "" {
			return false, err
		}
	}
	if n.Receiver == nil {
		return f.hasOwnMethod(n.Name), nil
	}
	receiver, err := f.eval(n.Receiver)
	if Rescue(err, ExceptionClass) != nil {
		return false, nil
	}
	return err == nil && f.vm.RespondsTo(receiver, n.Name), err
}

// hasOwnMethod counts private methods too, of which those of Kernel are not all known.
func (f *frame) hasOwnMethod(name string) bool {
	if f.vm.findMethod(dispatchClass(f.self), name) == nil {
		Decline("defined? on the name %s", name)
	}
	return true
}
