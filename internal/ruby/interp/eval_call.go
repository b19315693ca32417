package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

func (f *frame) methodCall(n *syntax.Call) (Object, error) {
	receiver := f.self
	if local, isLocal := n.Receiver.(*syntax.Local); isLocal && !n.Safe {
		receiver = f.local(local)
	} else if n.Receiver != nil {
		var err error
		receiver, err = f.eval(n.Receiver)
		if err != nil || n.Safe && IsNil(receiver) {
			return Nil, err
		}
	}
	var given arguments
	if n.Args == nil && n.Block == nil && n.BlockValue == nil {
		f.vm.at = n.At
		return f.vm.sendAt(n, receiver, &given)
	}
	if message := f.vm.unreadMessage(n, receiver); message != nil {
		return Nil, f.passOver(message)
	}
	height := len(f.vm.stack)
	var result Object
	err := f.arguments(&n.Arguments, &given)
	if err == nil {
		f.vm.at = n.At
		result, err = f.vm.sendAt(n, receiver, &given)
	}
	f.vm.stack = f.vm.stack[:height]
	if n.Block == nil || given.block == nil {
		return result, err
	}
	return f.afterOwnBlock(given.block, result, err)
}

// afterOwnBlock is afterBlock, and lets the block be used again unless code holds it.
func (f *frame) afterOwnBlock(block *Proc, result Object, err error) (Object, error) {
	if !f.held {
		f.vm.spareBlock = block
	}
	return afterBlock(block, result, err)
}

func (f *frame) newBlock(routine *syntax.Routine) *Proc {
	block := f.vm.spareBlock
	if block == nil {
		block = new(Proc)
	}
	f.vm.spareBlock = nil
	*block = Proc{routine: routine, frame: f, literal: true}
	return block
}

// arguments leaves them on the stack, for the caller to take off.
func (f *frame) arguments(n *syntax.Arguments, given *arguments) error {
	var err error
	if n.Args != nil {
		given.list, given.keywords, err = f.push(n.Args)
	}
	switch {
	case err != nil:
	case n.Block != nil:
		given.block = f.newBlock(n.Block)
	case n.BlockValue != nil:
		var v Object
		v, err = f.eval(n.BlockValue)
		if err == nil {
			given.block = f.vm.toProc(v)
		}
	}
	return err
}

// afterBlock returns the outcome of the call that a block was written in, which its break ends.
func afterBlock(block *Proc, result Object, err error) (Object, error) {
	block.literal = false
	if block.idle != nil {
		block.idle.release()
		block.idle = nil
	}
	broken := asJump(err, jumpBreakBlock)
	if broken != nil && broken.block == block {
		return broken.value, nil
	}
	return result, err
}

func (f *frame) yield(n *syntax.Yield) (Object, error) {
	defer f.vm.popTo(len(f.vm.stack))
	var given arguments
	err := f.arguments(&n.Arguments, &given)
	if err != nil {
		return nil, err
	}
	f.vm.at = n.At
	if f.home.block == nil {
		Decline("yield without a block")
	}
	return f.vm.callProc(f.home.block, given)
}

func (f *frame) super(n *syntax.Super) (Object, error) {
	f.vm.at = n.At
	if f.method == nil || f.method.routine == nil || f.self != f.home.self {
		Decline("super outside a def")
	}
	defer f.vm.popTo(len(f.vm.stack))
	var given arguments
	err := f.arguments(&n.Arguments, &given)
	if err != nil {
		return nil, err
	}
	if n.Block == nil && n.BlockValue == nil {
		given.block = f.home.block
	}
	if n.Implicit {
		given.list, given.keywords = f.home.parameterValues(&f.method.routine.Params)
	}
	ancestors := dispatchClass(f.self).ancestors()
	inherited := f.vm.searchMethod(ancestors[slices.Index(ancestors, f.method.owner)+1:], f.method.name)
	if inherited == nil || inherited.routine == f.method.routine {
		Decline("super in the method %s", f.method.name)
	}
	result, err := f.vm.invoke(inherited, f.self, &given)
	if n.Block == nil {
		return result, err
	}
	return afterBlock(given.block, result, err)
}

// parameterValues returns what a bare super passes on: the parameters as they are now.
func (f *frame) parameterValues(params *syntax.Params) (list []Object, keywords bool) {
	list = f.appendLocals(list, params.Required)
	for _, optional := range params.Optional {
		list = append(list, f.local(optional.Local))
	}
	if params.Rest != nil {
		list = append(list, f.vm.Splat(f.local(params.Rest))...)
	}
	list = f.appendLocals(list, params.Trailing)
	if params.KeywordRest != nil {
		Decline("a bare super in a method with **")
	}
	if params.Keywords == nil {
		return list, false
	}
	named := NewHash()
	for _, keyword := range params.Keywords {
		named.Set(f.vm, Symbol(keyword.Local.Name), f.local(keyword.Local))
	}
	return append(list, named), true
}

func (f *frame) appendLocals(list []Object, params []syntax.Node) []Object {
	for _, param := range params {
		local, isLocal := param.(*syntax.Local)
		if !isLocal {
			Decline("a bare super in a method that takes an array apart")
		}
		list = append(list, f.local(local))
	}
	return list
}
