package puppet

import "bunraku/internal/ruby/interp"

// A template may have global variables of its own, until real Ruby runs a function or a template.
// Before that, Ruby renders those templates again, so that it has the same variables.

// MayUseGlobals implements interp.GlobalKeeper.
func (h host) MayUseGlobals() bool { return h.rendering != nil && !h.globalsMoved }

// MoveGlobals has all later code that uses a global variable declined.
func (r *Runtime) MoveGlobals() { r.globalsMoved = true }

// counts is what a VM had counted when a rendering began.
type counts struct{ globalUses, chances, inputChanges int }

func (r *Runtime) counts() counts {
	return counts{r.vm.GlobalUses(), r.vm.Chances(), r.vm.InputChanges()}
}

func (r *Runtime) hasUsedGlobals() bool {
	return r.rendering != nil && r.vm.GlobalUses() != r.rendering.began.globalUses
}

// beforeLeaving declines a call that might reach real Ruby, which cannot be given the variables of a template that is half done.
func (r *Runtime) beforeLeaving() {
	if r.hasUsedGlobals() {
		interp.Decline("a function after a global variable")
	}
}

// requireRepeatable declines a finished rendering that has used global variables, and that Ruby could not do again unnoticed.
func (r *Runtime) requireRepeatable() {
	now, began := r.counts(), r.rendering.began
	if r.hasUsedGlobals() && (r.rendering.assigned || now.chances != began.chances || now.inputChanges != began.inputChanges) {
		interp.Decline("global variables beside the time, random numbers or a change to one of Puppet's values")
	}
}
