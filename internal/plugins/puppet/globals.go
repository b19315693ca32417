package puppet

import (
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

// globals follows the code's own global variables. Functions and templates may keep data in
// them until real Ruby runs either. Ruby is then given the data, and has it from there on.
type globals struct {
	// saved is what they held when the last attempt that used them ended, and savedUses the VM's count then.
	saved     *value.Hash
	savedUses int
	// moved is set once real Ruby has them.
	moved bool
}

// MayUseGlobals implements interp.GlobalKeeper.
func (h host) MayUseGlobals() bool { return h.scope != nil && !h.globals.moved }

// Globals returns the variables as they are between attempts, or nil. Each attempt that uses one gives a new hash.
func (r *Runtime) Globals() *value.Hash { return r.globals.saved }

// MoveGlobals has all later code that uses a global variable declined. It returns those that Ruby lacks, or nil.
func (r *Runtime) MoveGlobals() *value.Hash {
	saved := r.globals.saved
	r.globals = globals{moved: true, savedUses: r.vm.GlobalUses()}
	return saved
}

func (r *Runtime) hasUnsavedGlobals() bool { return r.vm.GlobalUses() != r.globals.savedUses }

// saveGlobals is the last step of an attempt that can decline.
func (r *Runtime) saveGlobals() {
	if r.hasUnsavedGlobals() {
		r.globals.saved, r.globals.savedUses = r.vm.LendGlobals(), r.vm.GlobalUses()
	}
}

// beforeLeaving declines a call that might reach real Ruby, which cannot be given the variables of code that is half done.
func (r *Runtime) beforeLeaving() {
	if r.hasUnsavedGlobals() {
		interp.Decline("Puppet's code after a global variable")
	}
}
