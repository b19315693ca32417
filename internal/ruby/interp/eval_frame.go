package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// frame is one run of a file, a class's body, a method or a block.
type frame struct {
	vm      *VM
	program *syntax.Program
	// slots are the local variables. One that was never assigned is Go's nil.
	slots []Object
	enclosingScope
	// For a block, proc is itself, outer the frame that it was written in, and home the
	// outermost of those. Any other frame is its own home.
	proc        *Proc
	outer, home *frame
	// block and match are a home's block and its $~.
	block *Proc
	match *MatchData
	// visibility is what a def gets. It is held by the nearest frame that opens a body.
	visibility visibility
	opensBody  bool
	// strict is set for a method or a lambda: it counts its arguments, and return ends it.
	strict bool
	ended  bool
	kept   bool
	// held is set once a block that can reach the frame may outlive its call.
	held bool
	// loops counts the while and for loops that are running.
	loops int32
	// natives is how many calls of methods in Go were in progress when it began.
	natives int
	// skip is the jump of a bare next, which the rounds of a loop share.
	skip *jump
	// few spares most frames a second allocation.
	few [4]Object
}

// enclosingScope is what a block takes from the code around it.
type enclosingScope struct {
	self    Object
	nesting *nesting
	// definee is where def puts a method. If it is nil, that is the singleton class of self.
	definee *Class
	method  *Method
}

func (vm *VM) newFrame(program *syntax.Program, routine *syntax.Routine) *frame {
	f := vm.spareFrame
	if f == nil {
		f = &frame{}
	}
	vm.spareFrame = f.outer
	*f = frame{}
	f.vm, f.program, f.home = vm, program, f
	if routine.Slots <= len(f.few) {
		f.slots = f.few[:routine.Slots]
	} else {
		f.slots = make([]Object, routine.Slots)
	}
	return f
}

// release lets a frame that has ended be used again, unless a block holds it.
func (f *frame) release() {
	if !f.held {
		f.outer, f.vm.spareFrame = f.vm.spareFrame, f
	}
}

// hold is called when a block becomes an object that code can keep. P may be nil.
func (p *Proc) hold() {
	if p == nil {
		return
	}
	for f := p.frame; f != nil && !f.held; f = f.outer {
		f.held = true
		f.block.hold()
	}
}

// body returns the frame whose visibility applies.
func (f *frame) body() *frame {
	for f.outer != nil && !f.opensBody {
		f = f.outer
	}
	return f
}

// run evaluates code whose parameters, if it has any, are in their slots.
func (f *frame) run(body syntax.Node, u *usage) (result Object, err error) {
	vm := f.vm
	caller, at := vm.frame, vm.at
	vm.Enter()
	vm.frame, f.natives, f.ended = f, vm.natives, false
	result, err = f.evalUsed(body, u)
	vm.frame, vm.at, f.ended = caller, at, true
	vm.Leave()
	if err != nil {
		return f.returned(err)
	}
	return result, nil
}

// returned ends a return that is the frame's own.
func (f *frame) returned(err error) (Object, error) {
	leaving := asJump(err, jumpReturn)
	if leaving != nil && leaving.frame == f {
		return leaving.value, nil
	}
	return nil, err
}

// call evaluates a method or a block.
func (f *frame) call(routine *syntax.Routine, u *usage, given *arguments) (result Object, err error) {
	if routine.Params.Plain && len(given.list) == len(routine.Params.Required) {
		copy(f.slots, given.list)
	} else {
		err = f.bindInside(&routine.Params, *given)
	}
	if err == nil {
		result, err = f.run(routine.Body, u)
	} else {
		result, err = f.returned(err)
	}
	f.release()
	return result, err
}

// bindInside binds as the frame's own code, which the defaults of its parameters are.
func (f *frame) bindInside(params *syntax.Params, given arguments) error {
	vm := f.vm
	caller, at := vm.frame, vm.at
	vm.Enter()
	vm.frame, f.natives = f, vm.natives
	err := f.bind(params, given)
	vm.frame, vm.at = caller, at
	vm.Leave()
	return err
}

func (f *frame) bind(params *syntax.Params, given arguments) error {
	list := given.list
	var keywords *Hash
	takesKeywords := params.Keywords != nil || params.KeywordRest != nil
	if takesKeywords && given.keywords {
		keywords, list = list[len(list)-1].(*Hash), list[:len(list)-1]
	}
	if !f.strict {
		list = fitted(params, list)
	}
	if params.Block != nil && given.block != nil {
		given.block.hold()
		f.slots[params.Block.Slot] = given.block
	}
	err := f.bindPositional(params, list)
	if err != nil || !takesKeywords {
		return err
	}
	return f.bindKeywords(params, keywords)
}

// fitted returns the arguments as a block takes them: one array is spread, and their number is made right.
func fitted(params *syntax.Params, list []Object) []Object {
	required := len(params.Required) + len(params.Trailing)
	named := required + len(params.Optional)
	if len(list) == 1 {
		array, isArray := list[0].(*Array)
		if isArray && (params.Keywords != nil || params.KeywordRest != nil) {
			Decline("an array for a block with keywords")
		}
		if isArray && (named > 1 || required == 1 && (params.Rest != nil || params.Comma)) {
			list = array.Items()
		}
	}
	if len(list) > named && params.Rest == nil {
		return list[:named]
	}
	if len(list) < required {
		return slices.Concat(list, slices.Repeat([]Object{Nil}, required-len(list)))
	}
	return list
}

func (f *frame) bindPositional(params *syntax.Params, list []Object) error {
	spare := len(list) - len(params.Required) - len(params.Trailing)
	if spare < 0 || spare > len(params.Optional) && params.Rest == nil {
		Decline("a call with the wrong number of arguments")
	}
	middle := list[len(params.Required):][:spare]
	trailing := list[len(list)-len(params.Trailing):]
	err := f.assignEach(params.Required, list)
	if err == nil {
		err = f.assignEach(params.Trailing, trailing)
	}
	for _, optional := range params.Optional {
		if len(middle) > 0 {
			f.slots[optional.Local.Slot], middle = middle[0], middle[1:]
		} else if err == nil {
			f.slots[optional.Local.Slot], err = f.eval(optional.Default)
		}
	}
	if params.Rest != nil {
		f.slots[params.Rest.Slot] = NewArray(slices.Clone(middle))
	}
	return err
}

func (f *frame) assignEach(targets []syntax.Node, values []Object) error {
	for i, target := range targets {
		if err := f.assign(target, values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) bindKeywords(params *syntax.Params, given *Hash) error {
	rest := NewHash()
	if given != nil {
		rest = given.Copy().(*Hash)
	}
	var absent []syntax.Param
	for _, keyword := range params.Keywords {
		v, found := rest.Delete(f.vm, Symbol(keyword.Local.Name))
		f.slots[keyword.Local.Slot] = v
		if !found && keyword.Default == nil {
			Decline("a call without the keyword %s", keyword.Local.Name)
		}
		if !found {
			absent = append(absent, keyword)
		}
	}
	if params.KeywordRest != nil {
		f.slots[params.KeywordRest.Slot] = rest
	} else if rest.Len() > 0 {
		Decline("a call with an unknown keyword")
	}
	for _, keyword := range absent {
		v, err := f.eval(keyword.Default)
		if err != nil {
			return err
		}
		f.slots[keyword.Local.Slot] = v
	}
	return nil
}
