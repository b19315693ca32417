package interp

import (
	"slices"

	"bunraku/internal/ruby/interp/syntax"
)

// slot is a target of an assignment. For a call, its receiver and arguments are evaluated once, before the value.
type slot struct {
	target   syntax.Node
	receiver Object
	args     []Object
	// skipped is set by &. on nil.
	skipped bool
}

func (f *frame) slot(target syntax.Node) (slot, error) {
	call, isCall := target.(*syntax.Call)
	if !isCall {
		return slot{target: target}, nil
	}
	receiver, err := f.eval(call.Receiver)
	if err != nil || call.Safe && IsNil(receiver) {
		return slot{skipped: true}, err
	}
	args, err := f.list(call.Args)
	return slot{target: target, receiver: receiver, args: args}, err
}

func (f *frame) read(s slot) (Object, error) {
	switch target := s.target.(type) {
	case *syntax.Call:
		f.vm.at = target.At
		return f.vm.send(s.receiver, target.Name, arguments{list: s.args}, isSelf(target.Receiver))
	case *syntax.ClassVariable:
		home, _ := f.classVariableHome(target.Name)
		v, _ := home.get(target.Name)
		return v, nil
	}
	return f.eval(s.target)
}

func (f *frame) write(s slot, v Object) error {
	switch target := s.target.(type) {
	case *syntax.Local:
		f.setLocal(target, v)
	case *syntax.InstanceVariable:
		f.vm.at = target.At
		f.vm.SetInstanceVariable(f.self, target.Name, v)
	case *syntax.ClassVariable:
		home, _ := f.classVariableHome(target.Name)
		home.set(target.Name, v)
		f.vm.mutate()
		f.vm.Keep(v)
	case *syntax.Global:
		f.vm.at = target.At
		f.vm.setGlobal(target.Name, v)
	case *syntax.Constant:
		owner, err := f.constantOwner(target)
		if err != nil {
			return err
		}
		f.vm.at = target.At
		f.vm.setConstant(owner, target.Name, v)
	case *syntax.Call:
		f.vm.at = target.At
		_, err := f.vm.send(s.receiver, target.Name+"=", arguments{list: append(s.args, v)}, isSelf(target.Receiver))
		return err
	case *syntax.Targets:
		slots, err := f.slotsOf(target)
		if err != nil {
			return err
		}
		return f.spread(target, slots, v)
	}
	return nil
}

func isSelf(n syntax.Node) bool {
	_, ok := n.(*syntax.Self)
	return ok
}

func (f *frame) assign(target syntax.Node, v Object) error {
	local, isLocal := target.(*syntax.Local)
	if isLocal {
		f.setLocal(local, v)
		return nil
	}
	s, err := f.slot(target)
	if err != nil {
		return err
	}
	return f.write(s, v)
}

func (f *frame) assignment(n *syntax.Assign) (Object, error) {
	local, isLocal := n.Target.(*syntax.Local)
	if isLocal {
		v, err := f.eval(n.Value)
		if err == nil {
			f.setLocal(local, v)
		}
		return v, err
	}
	targets, isMultiple := n.Target.(*syntax.Targets)
	if isMultiple {
		return f.multipleAssignment(targets, n.Value)
	}
	s, err := f.slot(n.Target)
	if err != nil || s.skipped {
		return Nil, err
	}
	v, err := f.eval(n.Value)
	if err != nil {
		return nil, err
	}
	return v, f.write(s, v)
}

func (f *frame) multipleAssignment(targets *syntax.Targets, source syntax.Node) (Object, error) {
	if !slices.ContainsFunc(targets.Items, isNotLocal) {
		return f.assignLocals(targets, source)
	}
	slots, err := f.slotsOf(targets)
	if err != nil {
		return nil, err
	}
	v, err := f.eval(source)
	if err != nil {
		return nil, err
	}
	return v, f.spread(targets, slots, v)
}

func isNotLocal(target syntax.Node) bool {
	_, isLocal := target.(*syntax.Local)
	return !isLocal
}

// assignLocals is the usual kind of multipleAssignment, in which no target has anything to evaluate.
func (f *frame) assignLocals(targets *syntax.Targets, source syntax.Node) (Object, error) {
	v, err := f.eval(source)
	if err != nil {
		return nil, err
	}
	array, isArray := v.(*Array)
	if !isArray {
		array = ArrayOf(v)
	}
	for i, target := range targets.Items {
		f.setLocal(target.(*syntax.Local), array.At(i))
	}
	return v, nil
}

func (f *frame) slotsOf(targets *syntax.Targets) ([]slot, error) {
	slots := make([]slot, len(targets.Items))
	for i, target := range targets.Items {
		splat, isSplat := target.(*syntax.Splat)
		if isSplat {
			target = splat.Value
		}
		var err error
		slots[i], err = f.slot(target)
		if err != nil {
			return nil, err
		}
	}
	return slots, nil
}

// spread gives each target an item of an array. Any other value is its own only item.
func (f *frame) spread(targets *syntax.Targets, slots []slot, v Object) error {
	items := []Object{v}
	array, isArray := v.(*Array)
	if isArray {
		items = slices.Clone(array.Items())
	}
	for i, target := range targets.Items {
		item := Nil
		_, isSplat := target.(*syntax.Splat)
		switch {
		case isSplat:
			taken := max(len(items)-(len(slots)-1-i), 0)
			item, items = NewArray(items[:taken:taken]), items[taken:]
		case len(items) > 0:
			item, items = items[0], items[1:]
		}
		if err := f.write(slots[i], item); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) update(n *syntax.Update) (Object, error) {
	s, err := f.slot(n.Target)
	if err != nil || s.skipped {
		return Nil, err
	}
	current, err := f.current(n, s)
	if err != nil {
		return nil, err
	}
	isLogical := n.Operator == "||" || n.Operator == "&&"
	if isLogical && Truthy(current) == (n.Operator == "||") {
		return current, nil
	}
	v, err := f.eval(n.Value)
	if err == nil && !isLogical {
		f.vm.at = n.At
		v, err = f.vm.sendPublic(current, n.Operator, v)
	}
	if err != nil {
		return nil, err
	}
	return v, f.write(s, v)
}

// current returns what an update starts from.
func (f *frame) current(n *syntax.Update, s slot) (Object, error) {
	constant, isConstant := n.Target.(*syntax.Constant)
	if !isConstant || n.Operator != "||" || !f.isOwnConstant(constant) {
		return f.read(s)
	}
	v := f.vm.lexicalConstant(f.nesting, constant.Name)
	if v == nil {
		return Nil, nil
	}
	return v, nil
}
