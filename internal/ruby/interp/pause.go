package interp

// CanPause reports whether other code could run now. It could not while a file is half loaded.
func (vm *VM) CanPause() bool {
	for _, state := range vm.loaded {
		if state == loadBegun {
			return false
		}
	}
	return true
}

// Pause sets the running code aside, as a thread of Ruby's is while it waits. Other attempts
// may then be made, one at a time and from any goroutine. Resume must not be called within one.
func (vm *VM) Pause() (resume func()) {
	at, stack, calls, status, spent := vm.codePosition, vm.stack, vm.calls, vm.status, vm.spent
	vm.codePosition, vm.stack, vm.calls, vm.status = codePosition{}, nil, nil, Nil
	return func() {
		vm.codePosition, vm.stack, vm.calls, vm.status, vm.spent = at, stack, calls, status, spent
	}
}
