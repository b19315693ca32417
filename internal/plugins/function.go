package plugins

import (
	"fmt"
	"os"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

// tierChoices is what a Host knows of where functions and templates run.
type tierChoices struct {
	// runtime is nil until the interpreter is first needed.
	runtime *puppet.Runtime
	// journal is that of the innermost call in progress, or nil.
	journal *journal
	// spareEntries is the memory of journals that are no longer needed.
	spareEntries [][]entry
	// pluginOf holds the functions that Function has made. calledFromRuby is set as Ruby code calls one.
	pluginOf       map[*fn.Func]*loader.Plugin
	calledFromRuby bool
	// childOnly, unless it is "", is why everything runs in the child.
	childOnly string
	// reasons says, by path, why a function has moved to the child.
	reasons map[string]string
	// copier copies the results of the older API, as Puppet does.
	copier value.Copier
	callHistory
}

// functionCall is one call of a module's function.
type functionCall struct {
	puppet.Request
	path string
	// scope and journal are held whole, so that a call takes one allocation.
	scope   scope
	journal journal
	// globals is what the global variables held before the call, or nil.
	globals *value.Hash
	result  value.Value
	failed  bool
}

// Function implements eval.Ruby.
func (h *Host) Function(plugin *loader.Plugin) (*fn.Func, error) {
	path := h.interpreter().RealPath(plugin)
	f := fn.Unchecked(plugin.Name, func(c *fn.Call) (value.Value, error) {
		call := &functionCall{path: path, journal: h.newJournal()}
		call.scope = scope{host: h, caller: c.Scope, pos: c.Pos, journal: &call.journal, call: c}
		call.Request = puppet.Request{
			Plugin: plugin, Scope: &call.scope, Args: c.Args, Block: call.scope.blockForRuby(c.Block), FromRuby: h.calledFromRuby,
		}
		h.calledFromRuby = false
		result, err := h.call(call)
		if err == nil && plugin.Kind == loader.LegacyFunction {
			result = h.copier.Copy(result)
		}
		return result, err
	})
	h.pluginOf[f] = plugin
	return f, nil
}

func (h *Host) interpreter() *puppet.Runtime {
	if h.runtime == nil {
		h.runtime = puppet.New(h.ctx, h.interpreterConfig())
		h.pluginOf, h.reasons = map[*fn.Func]*loader.Plugin{}, map[string]string{}
	}
	return h.runtime
}

func (h *Host) interpreterConfig() puppet.Config {
	return puppet.Config{
		Settings: h.code.Settings, Environment: h.code.Environment, Files: h.code.files,
		Log: diag.LoggerFunc(h.logOnce), Setting: h.ruby.Setting, SettingIn: h.ruby.SettingIn, Facts: h.Facts, Output: os.Stderr,
	}
}

// logOnce keeps the child from repeating what the interpreter logged before it declined.
func (h *Host) logOnce(message diag.Entry) {
	if h.journal == nil || h.journal.admits(message) {
		h.log.Log(message)
	}
}

// enter makes a journal the current one, and returns the function that undoes that.
func (h *Host) enter(j *journal) func() {
	outer := h.journal
	h.journal = j
	return func() { h.journal = outer }
}

// call runs a function in the interpreter until that declines it, and from then on in the child.
func (h *Host) call(call *functionCall) (value.Value, error) {
	defer h.enter(&call.journal)()
	switch {
	case h.childOnly != "":
		return h.moveToChild(call, h.childOnly)
	case h.runtime.HasMoved(call.path):
		return h.moveToChild(call, sharesFile)
	}
	call.globals = h.runtime.Globals()
	vm := h.runtime.VM()
	changes, patches := vm.StateChanges(), vm.Patches()
	result, err := h.runtime.Call(call.Request)
	declined, isDeclined := err.(*interp.Declined) //nolint:errorlint // Only this call's own decline counts.
	if isDeclined {
		return h.moveToChild(call, h.noteDecline(declined))
	}
	call.result, call.failed = result, err != nil
	if err := h.remember(call, vm.StateChanges() != changes, vm.Patches() != patches); err != nil {
		return nil, err
	}
	return result, h.worded(err)
}

const sharesFile = "it shares a file with code that has run in Ruby"

// noteDecline returns why code needs Ruby.
func (h *Host) noteDecline(declined *interp.Declined) string {
	if declined.Everything {
		h.childOnly = "other code has made " + declined.Reason + " (" + placeInRuby(declined.Pos) + ")"
	}
	return reasonOf(declined)
}

func reasonOf(declined *interp.Declined) string {
	why := "it uses " + declined.Reason
	if !declined.Pos.IsZero() {
		why += " (" + placeInRuby(declined.Pos) + ")"
	}
	return why
}

func placeInRuby(pos diag.Pos) string {
	if pos.File() == "" {
		return fmt.Sprintf("line %d of the template", pos.Line)
	}
	return fmt.Sprintf("%s:%d", pos.File(), pos.Line)
}

// worded gives an error in the interpreter the words that it would have from the child.
func (h *Host) worded(err error) error {
	switch err := err.(type) { //nolint:errorlint // An error from a nested call has been worded.
	case *puppet.Raised:
		return (&child.Failure{Message: err.Message, File: err.Pos.File(), Line: int(err.Pos.Line)}).Report(false)
	case *interp.Stopped:
		return fmt.Errorf("%w (%s)", err.Err, placeInRuby(err.Pos))
	}
	return err
}

func (h *Host) moveToChild(call *functionCall, why string) (value.Value, error) {
	if h.reasons[call.path] == "" {
		h.reasons[call.path] = why
		h.runtime.Move(h.runtime.Family(call.path))
	}
	if err := h.carryState(); err != nil {
		return nil, err
	}
	return h.callChild(call)
}

func (h *Host) callChild(call *functionCall) (result value.Value, err error) {
	call.journal.replay()
	p := child.Plugin{Kind: "function", Name: call.Plugin.Name, Path: call.Plugin.Path, Why: h.reasons[call.path]}
	if call.Plugin.Kind == loader.LegacyFunction {
		result, err = h.ruby.LegacyFunction(p, call.Scope, call.Args)
	} else {
		result, err = h.ruby.Function(p, call.Scope, call.Args, call.Block)
	}
	if err == nil && !call.FromRuby {
		result = ruby.ForPuppet(result)
	}
	return result, err
}
