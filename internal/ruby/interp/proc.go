package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// Proc is a block, a proc or a lambda.
type Proc struct {
	// Outside is the lambda of Puppet's that the proc stands for, if any.
	Outside OutsideBlock

	// routine and frame are set for one that is written in Ruby, and native for any other.
	routine *syntax.Routine
	frame   *frame
	native  func(given arguments) (Object, error)
	// idle is the frame of its last call, if that may be used again.
	idle *frame
	// usage is that of a prepared call, which all its blocks share. Any other block has its own.
	usage    *usage
	ownUsage usage
	// arity is that of a native one.
	arity  int
	lambda bool
	// literal is set while the call that the block was written in is running. Only then can it break.
	literal bool
}

// OutsideBlock is a block that is written in another language.
type OutsideBlock interface {
	// Arity returns the fewest and most arguments; most is -1 for no limit.
	Arity() (fewest, most int)
	// Parameters returns how many parameters are written.
	Parameters() int
}

// BlockOf returns a block that is written in Go. Any error of its own passes through Ruby code as a break does.
func BlockOf(body func(args []Object) (Object, error)) *Proc {
	return &Proc{arity: -1, native: func(given arguments) (Object, error) { return body(slices.Clone(given.list)) }}
}

// Class implements Object.
func (*Proc) Class() *Class { return ProcClass }

func (p *Proc) used() *usage {
	if p.usage != nil {
		return p.usage
	}
	return &p.ownUsage
}

// IsLambda is lambda?.
func (p *Proc) IsLambda() bool { return p.lambda }

// ReturnsItsArgument reports whether the block is written as { |x| x }.
func (p *Proc) ReturnsItsArgument() bool {
	if !p.takesPlainly(1) {
		return false
	}
	result, isLocal := p.routine.Body.(*syntax.Local)
	return isLocal && result.Depth == 0 && result.Slot == 0
}

// PlainParameters counts the parameters of a block that is written in Ruby, if each is just a name.
func (p *Proc) PlainParameters() (count int, arePlain bool) {
	if p.routine == nil || !p.routine.Params.Plain {
		return 0, false
	}
	return len(p.routine.Params.Required), true
}

// Arity is arity.
func (p *Proc) Arity() int {
	if p.Outside != nil {
		fewest, _ := p.Outside.Arity()
		if fewest == p.Outside.Parameters() {
			return fewest
		}
		return -fewest - 1
	}
	if p.routine == nil {
		return p.arity
	}
	params := &p.routine.Params
	if params.Keywords != nil || params.KeywordRest != nil {
		Decline("the arity of a block with keywords")
	}
	required := len(params.Required) + len(params.Trailing)
	if params.Rest != nil || params.Optional != nil && p.lambda {
		return -required - 1
	}
	return required
}

// CallProc calls a block.
func (vm *VM) CallProc(p *Proc, args ...Object) (Object, error) {
	if p.takesPlainly(len(args)) {
		return p.callPlain(args)
	}
	height := len(vm.stack)
	result, err := vm.callProc(p, arguments{list: vm.pushAll(args)})
	vm.popTo(height)
	return result, err
}

func (vm *VM) callProc(p *Proc, given arguments) (Object, error) {
	if p.native != nil {
		vm.Spend(1)
		given.block.hold()
		return p.native(given)
	}
	return p.enter().call(p.routine, p.used(), &given)
}

func (p *Proc) takesPlainly(count int) bool {
	return p.routine != nil && p.routine.Params.Plain && count == len(p.routine.Params.Required)
}

// callPlain is the way of nearly every round of a loop: the arguments are the block's first variables.
// One frame serves all the rounds, unless a block inside holds it.
func (p *Proc) callPlain(args []Object) (Object, error) {
	f := p.idle
	if f == nil {
		f = p.enter()
	}
	p.idle = nil
	slots := f.slots
	for i, arg := range args { //nolint:staticcheck // For one or two values, this is quicker than copy.
		slots[i] = arg
	}
	if len(slots) > len(args) {
		clear(slots[len(args):])
	}
	result, err := f.run(p.routine.Body, p.used())
	if !f.held {
		p.idle = f
	}
	return result, err
}

// InstanceEval calls a block with another self, as instance_exec does.
func (vm *VM) InstanceEval(self Object, p *Proc, args ...Object) (Object, error) {
	f := p.enterAs(self)
	f.definee = nil
	return f.call(p.routine, p.used(), &arguments{list: args})
}

// ClassEval is class_eval with a block.
func (vm *VM) ClassEval(class *Class, p *Proc) (Object, error) {
	f := p.enterAs(class)
	f.definee = class
	return f.call(p.routine, p.used(), &arguments{list: []Object{class}})
}

// CallAsMethod calls a block as define_method would have it: on a self, and as a lambda.
func (vm *VM) CallAsMethod(self Object, p *Proc, args ...Object) (Object, error) {
	f := p.enterAs(self)
	f.strict = true
	return f.call(p.routine, p.used(), &arguments{list: args})
}

// enter returns a new frame for a block that is written in Ruby.
func (p *Proc) enter() *frame {
	outer := p.frame
	f := outer.vm.newFrame(outer.program, p.routine)
	f.outer, f.home, f.enclosingScope = outer, outer.home, outer.enclosingScope
	f.proc, f.strict = p, p.lambda
	return f
}

func (p *Proc) enterAs(self Object) *frame {
	if p.routine == nil {
		Decline("another self for a block that is not written in Ruby")
	}
	f := p.enter()
	f.self, f.visibility, f.opensBody = self, public, true
	return f
}

// toProc is what & makes of a value. For nil it returns Go's nil.
func (vm *VM) toProc(v Object) *Proc {
	switch v := v.(type) {
	case NilValue:
		return nil
	case *Proc:
		return v
	case Symbol:
		return vm.SymbolProc(v)
	}
	converted, ok := vm.mustSend(v, "to_proc").(*Proc)
	if !ok {
		Decline("%s as a block", describe(v))
	}
	return converted
}

// SymbolProc is Symbol#to_proc.
func (vm *VM) SymbolProc(name Symbol) *Proc {
	return &Proc{arity: -2, lambda: true, native: func(given arguments) (Object, error) {
		if len(given.list) == 0 {
			Decline("&:%s without a receiver", name)
		}
		receiver := given.list[0]
		given.list = given.list[1:]
		given.keywords = given.keywords && len(given.list) > 0
		return vm.send(receiver, string(name), given, false)
	}}
}

// boundMethod is what Object#method returns.
type boundMethod struct {
	receiver Object
	method   *Method
}

func (*boundMethod) Class() *Class { return methodClass }

func procMethods() Methods {
	call := func(c *Call) (Object, error) { return c.callProc(SelfAs[*Proc](c), c.arguments(0)) }
	return Methods{
		"call": call, "yield": call, "[]": call, "===": call,
		"to_proc": returnSelf,
		"arity":   procArity,
		"lambda?": func(c *Call) (Object, error) { return Bool(SelfAs[*Proc](c).lambda), nil },
	}
}

// procArity declines for a block in Go, in whose place Ruby would often have passed on the user's.
func procArity(c *Call) (Object, error) {
	p := SelfAs[*Proc](c)
	if p.arity == -1 && p.Outside == nil {
		c.Unknown()
	}
	return Int(p.Arity()), nil
}

func boundMethodMethods() Methods {
	asProc := func(c *Call) *Proc {
		m, vm := SelfAs[*boundMethod](c), c.VM
		return &Proc{arity: -1, lambda: true, native: func(given arguments) (Object, error) {
			return vm.invoke(m.method, m.receiver, &given)
		}}
	}
	return Methods{
		"call":    func(c *Call) (Object, error) { return c.callProc(asProc(c), c.arguments(0)) },
		"to_proc": func(c *Call) (Object, error) { return asProc(c), nil },
	}
}
