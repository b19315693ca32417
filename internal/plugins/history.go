package plugins

import (
	"fmt"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/child"
	"bunraku/internal/value"
)

// callHistory holds the calls that have left something in the interpreter for later
// ones to find. Before the child runs code that could see it, it repeats those
// calls against their journals, so that no function moves there half-way.
type callHistory struct {
	calls []*functionCall
	// keepers holds the paths of those functions. It is true for one that has
	// patched a class of Ruby's own or used global variables, which all code can see.
	keepers map[string]bool
}

// remember notes a call that the interpreter has finished.
func (h *Host) remember(call *functionCall, keptState, patched bool) error {
	hasPatched, isKeeper := h.keepers[call.path]
	if !isKeeper && !keptState && !patched {
		h.discard(&call.journal)
		return nil
	}
	if h.keepers == nil {
		h.keepers = map[string]bool{}
	}
	usedGlobals := h.runtime.Globals() != call.globals
	h.keepers[call.path] = hasPatched || patched || usedGlobals
	if !usedGlobals {
		call.globals = nil
	}
	call.journal.finished = true
	h.calls = append(h.calls, call)
	if h.childOnly == "" && !h.runtime.HasMoved(call.path) {
		return nil
	}
	// Something that it called has moved its family.
	return h.carryState()
}

// carryState comes before the child runs a function or a template.
func (h *Host) carryState() error {
	globals := h.interpreter().MoveGlobals()
	for _, past := range h.takeMovedCalls() {
		if err := h.setGlobals(past.globals); err != nil {
			return err
		}
		leave := h.enter(&past.journal)
		result, err := h.callChild(past)
		leave()
		if (err != nil) != past.failed || err == nil && !value.Equal(result, past.result) {
			return stateLost("the function "+past.Plugin.Name, h.reasons[past.path], err)
		}
	}
	if err := h.setGlobals(globals); err != nil {
		return err
	}
	if err := h.runtime.CarryCaches(h.childOnly != ""); err != nil {
		return fmt.Errorf("a Hiera backend needs Ruby, and its cache cannot follow it there, because %v", err) //nolint:errorlint // It must not read as a decline.
	}
	return nil
}

func (h *Host) setGlobals(globals *value.Hash) error {
	if globals == nil {
		return nil
	}
	return h.ruby.SetGlobals(child.Plugin{Kind: "code", Name: "with global variables", Why: "other code that can see them needs Ruby"}, globals)
}

func stateLost(what, why string, cause error) error {
	lost := fmt.Sprintf("%s has kept state and now needs Ruby, because %s", what, why)
	if cause != nil {
		return fmt.Errorf("%s: %w", lost, cause)
	}
	return &diag.Error{
		Message: lost + ", but Ruby does not repeat its earlier results",
		Hint:    "It may use random numbers or the time. With --no-twins it runs in Ruby from the start.",
	}
}

// takeMovedCalls also moves each function that shares a file with one that has moved.
func (h *Host) takeMovedCalls() []*functionCall {
	moved := map[string]bool{}
	for settled := false; !settled; {
		settled = true
		for path, patched := range h.keepers {
			if !patched && h.childOnly == "" && !h.runtime.HasMoved(path) {
				continue
			}
			h.runtime.Move(h.runtime.Family(path))
			delete(h.keepers, path)
			moved[path], settled = true, false
			if h.reasons[path] == "" {
				h.reasons[path] = "code that has run in Ruby can see its state"
			}
		}
	}
	if len(moved) == 0 {
		return nil
	}
	var taken []*functionCall
	h.calls = slices.DeleteFunc(h.calls, func(past *functionCall) bool {
		if moved[past.path] {
			taken = append(taken, past)
		}
		return moved[past.path]
	})
	return taken
}
