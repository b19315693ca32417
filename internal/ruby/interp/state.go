package interp

// A function that has kept something from one call for the next cannot simply
// go on in real Ruby. To notice that, all that a file's loading leaves
// reachable is marked as kept, and any later change to it is counted.

// StateChanges counts the changes, other than by loading files, that a later call could see.
func (vm *VM) StateChanges() int { return vm.stateChanges }

// KeepState counts such a change.
func (vm *VM) KeepState() {
	if !vm.loading {
		vm.stateChanges++
	}
}

// Mutations counts those changes that are to a variable or an object. The others define
// something, so that code which lacks them fails, or are to the environment or the random numbers.
func (vm *VM) Mutations() int { return vm.mutations }

func (vm *VM) mutate() {
	if !vm.loading {
		vm.mutations++
	}
	vm.KeepState()
}

// Keep says that an object, with all that it holds, outlives the present call.
func (vm *VM) Keep(v Object) {
	if vm.loading {
		// The rest of the file may yet add to it.
		vm.lasting = append(vm.lasting, v)
		return
	}
	markKept([]Object{v})
}

// IsLoading reports whether a file's own statements are running. What they keep must be whole, and not yet to be imported.
func (vm *VM) IsLoading() bool { return vm.loading }

// Setup runs code as the loading of a file is run: what it changes is not
// counted, and its result is kept. Real Ruby must be able to repeat it by itself.
func (vm *VM) Setup(run func() (Object, error)) (Object, error) {
	wasLoading := vm.loading
	vm.loading = true
	result, err := run()
	vm.Keep(result)
	vm.loading = wasLoading
	if !wasLoading {
		markKept(vm.lasting)
		vm.lasting = nil
	}
	return result, err
}

func markKept(pending []Object) {
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		block, isBlock := v.(*Proc)
		if isBlock {
			pending = block.frame.markKept(pending)
		}
		mutable, isMutable := v.(Mutable)
		if isMutable && !mutable.header().kept {
			mutable.header().kept = true
			pending = appendHeld(pending, v)
		}
	}
}

func (f *frame) markKept(pending []Object) []Object {
	for ; f != nil && !f.kept; f = f.outer {
		f.kept = true
		pending = append(append(pending, f.slots...), f.self)
	}
	return pending
}

func appendHeld(pending []Object, v Object) []Object {
	switch v := v.(type) {
	case *Array:
		return append(pending, v.items...)
	case *Hash:
		for _, e := range v.entries {
			pending = append(pending, e.key, e.value)
		}
		if v.DefaultProc != nil {
			pending = append(pending, v.DefaultProc)
		}
		return append(pending, v.Default)
	case hasInstance:
		for _, held := range v.instance().variables {
			pending = append(pending, held.value)
		}
	}
	return pending
}
