package interp

// YieldItems calls the block with each item of an array, and with its index too if asked. The block may change the array.
func (c *Call) YieldItems(list *Array, withIndex bool) (err error) {
	count := 1
	if withIndex {
		count = 2
	}
	if c.HasBlock() && c.block.takesPlainly(count) {
		return c.block.loop(list, count)
	}
	for i := 0; i < list.Len() && err == nil; i++ {
		args := [2]Object{list.At(i), Int(i)}
		_, err = c.Yield(args[:count]...)
	}
	return err
}

// loop is callPlain for each item. It enters the block's level once, and not for each round.
func (p *Proc) loop(list *Array, count int) (err error) {
	vm := p.frame.vm
	caller, at := vm.frame, vm.at
	vm.Enter()
	var f *frame
	used := p.used()
	for i := 0; i < list.Len() && err == nil; i++ {
		if f == nil || f.held {
			f = p.enter()
			vm.frame, f.natives = f, vm.natives
		}
		vm.Spend(1)
		f.slots[0] = list.At(i)
		if count == 2 {
			f.slots[1] = boxed(Int(i))
		}
		if len(f.slots) > count {
			clear(f.slots[count:])
		}
		if _, err = f.evalUsed(p.routine.Body, used); err != nil {
			_, err = f.returned(err)
		}
		f.ended = f.held
	}
	vm.frame, vm.at = caller, at
	vm.Leave()
	if f != nil {
		f.ended = true
		f.release()
	}
	return err
}
