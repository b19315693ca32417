// Package facter runs modules' Ruby facts on the interpreter, or declines them.
//
//	runtime.go     Runtime: loading the files, resolving a fact, and which files need Ruby
//	together.go    running the commands of different files at the same time
//	module.go      the module Facter, and logging
//	fact.go        a fact, and the choice among its resolutions
//	resolution.go  confines, weights, timeouts and setcode
//	aggregate.go   a resolution in chunks
//	execution.go   finding and running commands
//	puppet.go      the parts of Puppet's API that only facts may use
//
// The child has the same API in lib/facter, and the two must agree.
package facter

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/stdlib"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// OtherFacts gives the facts that no Ruby file defines.
type OtherFacts interface {
	Fact(name string) (value.Value, bool)
	// Now is Fact for the machine as it is at this moment.
	Now(name string) (value.Value, bool)
	// Unknown returns an error for a fact that is lacking, but that the machine may well have.
	Unknown(name string) error
}

// Config is what a Runtime works with.
type Config struct {
	puppet.Config
	Known OtherFacts
	// MayDefine reports whether a file that was not run to its end could give a fact a resolution.
	MayDefine func(path, name string) bool
	// DefaultProvider returns the provider of a package or a service that names none, or "".
	DefaultProvider func(typeName string) string
	// Mode is Puppet's run mode: "user", "agent" or "server".
	Mode string
}

// Runtime holds the facts that some files define. It is not safe for concurrent use.
type Runtime struct {
	config Config
	api    *puppet.Runtime
	vm     *interp.VM
	files  []*file
	// facts is by name, and named has those that loading defined, in that order.
	facts       map[string]*fact
	named       []*fact
	resolutions map[interp.Object]*resolution
	core        map[string]interp.Object
	said        map[string]bool
	// stateful lists the facts that have changed something which other facts can see.
	stateful []*fact
	// threads is nil but within ResolveTogether.
	threads *threads
	attemptState
}

// attemptState is what belongs to the code that is running.
type attemptState struct {
	// running has the file whose code was entered last at its end, and resolving the fact.
	running   []*file
	resolving []*fact
	// logged waits for the end of an attempt. If that is declined, Ruby will say it all again.
	logged []diag.Entry
	// othersChanges counts what other threads have changed meanwhile.
	othersChanges int
}

// file is one file of facts.
type file struct {
	path   string
	loaded bool
	// declined is why its facts are left to Ruby, or nil. They all are, since they may share variables.
	declined *interp.Declined
}

var world = sync.OnceValue(func() *interp.World {
	return puppet.World().With(moduleLibrary(), factLibrary(), resolutionLibrary(), aggregateLibrary(), executionLibrary(), puppetLibrary())
})

// runtimeState is how the methods of the API find their Runtime.
type runtimeState struct{ *Runtime }

func runtimeOf(c *interp.Call) *Runtime { return interp.StateOf[runtimeState](c.VM).Runtime }

// Load runs the files in order. A file that is declined is no error; one that passes a limit is.
func Load(ctx context.Context, config Config, paths []string) (*Runtime, error) {
	r := &Runtime{
		config: config, facts: map[string]*fact{}, resolutions: map[interp.Object]*resolution{},
		core: map[string]interp.Object{}, said: map[string]bool{},
	}
	config.Log = diag.LoggerFunc(r.log)
	r.api = puppet.NewIn(ctx, world(), config.Config)
	r.vm = r.api.VM()
	r.vm.MayRunCommands = true
	interp.StateOf[runtimeState](r.vm).Runtime = r
	stdlib.ProcessOf(r.vm).Output = config.Output
	for _, path := range paths {
		r.files = append(r.files, &file{path: path})
	}
	for _, f := range r.files {
		if err := r.load(f); err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Base(f.path), err)
		}
	}
	return r, nil
}

func (r *Runtime) load(f *file) error {
	if f.declined != nil {
		return nil
	}
	err := r.attempt(f, func() (interp.Object, error) {
		_, err := r.vm.Load(r.api.RealPath(&loader.Plugin{Path: f.path}))
		return interp.Nil, err
	})
	f.loaded = err == nil
	if errors.Is(err, ErrNeedsRuby) {
		return nil
	}
	return err
}

// ErrNeedsRuby says that only real Ruby can resolve a fact. Reason says why.
var ErrNeedsRuby = errors.New("the fact needs Ruby")

// attempt runs a file's code. If that is declined, so is every file whose code was still running.
func (r *Runtime) attempt(f *file, run func() (interp.Object, error)) error {
	r.attemptState = attemptState{running: []*file{f}}
	err := r.vm.Attempt(func() error {
		_, err := r.patiently(run)
		raised := interp.Rescue(err, interp.ExceptionClass)
		if raised != nil {
			panic(&interp.Declined{Pos: raised.Pos, Reason: "the error " + raised.Error() + " outside a resolution"})
		}
		return err
	})
	declined, isDecline := errors.AsType[*interp.Declined](err)
	if isDecline {
		r.decline(declined)
		return ErrNeedsRuby
	}
	r.passOn(r.logged)
	stopped, isStop := errors.AsType[*interp.Stopped](err)
	if isStop {
		return diag.Locate(err, stopped.Pos)
	}
	return err
}

// patiently ends a command that would outlast the time that Ruby gets for one call.
func (r *Runtime) patiently(run func() (interp.Object, error)) (interp.Object, error) {
	allowed := r.config.Settings.Duration(setting.RubyTimeout)
	if allowed == setting.Unlimited {
		return run()
	}
	return stdlib.WithDeadline(r.vm, allowed, func() error {
		return diag.Errorf(r.vm.Position(), "the fact did not finish in %s (the setting ruby_timeout), so its command was ended", allowed)
	}, run)
}

func (r *Runtime) decline(why *interp.Declined) {
	affected := r.running
	if why.Everything {
		affected = r.files
	}
	for _, f := range affected {
		if f.declined == nil {
			f.declined = why
		}
		if why.Everything {
			f.loaded = false
		}
	}
}

func (r *Runtime) log(entry diag.Entry) { r.logged = append(r.logged, entry) }

func (r *Runtime) passOn(entries []diag.Entry) {
	if r.threads != nil {
		r.threads.current.logged = append(r.threads.current.logged, entries...)
		return
	}
	for _, entry := range entries {
		r.config.Log.Log(entry)
	}
}

// Names lists the facts that the files define, and reports false if only Ruby can list them all.
func (r *Runtime) Names() (names []string, complete bool) {
	for _, f := range r.named {
		names = append(names, f.name)
	}
	return names, !slices.ContainsFunc(r.files, func(f *file) bool { return !f.loaded })
}

// Reason returns why a file was left to Ruby, or nil.
func (r *Runtime) Reason(path string) *interp.Declined {
	at := slices.IndexFunc(r.files, func(f *file) bool { return f.path == path })
	if at < 0 {
		return nil
	}
	return r.files[at].declined
}

// blocker returns a file that keeps a fact from being resolved here, or nil.
func (r *Runtime) blocker(name string) *file {
	defined := r.facts[name]
	for _, f := range r.files {
		switch {
		case f.declined == nil:
		case defined != nil && slices.Contains(defined.files, f), !f.loaded && r.config.MayDefine(f.path, name):
			return f
		}
	}
	return nil
}

// Resolve returns a fact, or Undef if it has no value or no file defines it. It resolves
// the fact anew if it is called again. What a fact raises is logged, as in Facter.
func (r *Runtime) Resolve(name string) (value.Value, error) {
	if r.blocker(name) != nil {
		return nil, ErrNeedsRuby
	}
	at := slices.Index(r.named, r.facts[name])
	if at < 0 {
		return value.Undef, nil
	}
	wanted := r.named[at]
	if wanted.asked {
		r.flush(wanted)
	}
	wanted.asked = true
	return r.resolveInOrder(wanted)
}

// resolveInOrder resolves a fact once. The facts of one file may share variables, so those before it come first.
func (r *Runtime) resolveInOrder(wanted *fact) (value.Value, error) {
	for _, f := range r.named {
		if f.files[0] == wanted.files[0] && f.result == nil && f.failure == nil {
			r.resolve(f)
		}
		if f == wanted {
			break
		}
	}
	return wanted.result, wanted.failure
}

// flush has a fact resolved anew, with the custom facts that it reads.
func (r *Runtime) flush(wanted *fact) {
	for _, f := range r.facts {
		f.found = nil
	}
	wanted.result, wanted.failure = nil, nil
	wanted.flushed = true
}

// changes counts what code has changed that other facts can see.
func (r *Runtime) changes() int { return r.vm.StateChanges() + r.vm.InputChanges() }

func (r *Runtime) resolve(f *fact) {
	before := r.changes()
	f.failure = r.attempt(f.files[0], func() (interp.Object, error) {
		if f.flushed {
			r.readCore(f.name, r.config.Known.Now)
		}
		v, err := f.value(r)
		if err == nil {
			f.result = r.vm.Export(v)
		}
		return v, err
	})
	if f.failure == nil && r.changes()-r.othersChanges != before {
		r.stateful = append(r.stateful, f)
	}
}

// TakeStateful is about the facts, resolved since it was last called, that have changed a variable.
// It lists them under the name of each later fact that shares a file with them, and so may read that variable.
func (r *Runtime) TakeStateful() *value.Hash {
	before := value.NewHash(0)
	for at, reader := range r.named {
		var names []string
		for _, writer := range r.stateful {
			if slices.Index(r.named, writer) < at && slices.Contains(reader.files, writer.files[0]) {
				names = append(names, writer.name)
			}
		}
		if len(names) > 0 {
			before.SetField(reader.name, value.Strings(names))
		}
	}
	r.stateful = nil
	return before
}
