// Package child runs the Ruby that modules ship, in one child process that
// has our own implementation of Puppet's plugin API and no Puppet gem.
//
//	runtime.go    Runtime: what it is given, and what it has run
//	child.go      starting and ending the process
//	pool.go       a fresh process for each compile, without a fresh start
//	call.go       one call into Ruby, with the calls back that nest in it
//	wire.go       how values travel
//	kept.go       large values, which travel once
//	own.go        Ruby objects that pass through a function and come back
//	failure.go    errors from Ruby
//	functions.go  functions, templates, and the Scope that they call back into
//	services.go   what any plugin may ask for: settings, facts, the log
//	datatypes.go  Puppet's type system on Ruby's behalf
//	facts.go      custom facts
//	schema.go     a Ruby type's schema
//	cache.go      schemas kept on disk, so that a compile seldom starts Ruby
//	augeas.go     the transforms of Augeas kept on disk, so that it compiles few lenses
//	cachefile.go  a file of either cache
//	types.go      a Ruby type behind the contract of package resource
//	instance.go   one of its resources
//	batch.go      one question to many of them, in one call
//	inherit.go    keeping what was prefetched when a late Deferred value arrives
//	reversal.go   setting one back
//	catalog.go    the run's catalog as Ruby sees it
//	native.go     native types as Ruby sees them
//	outside.go    resources that a plugin reads or changes out of turn
//	inspection.go why a resource was refused, for a check
//	reports.go    report processors
//	program.go    a Ruby program on the plugin API, which asks where a plugin is asked
//	script.go     a task, which is an ordinary script but for the API
//	lib/          the Ruby side, embedded; boot.rb maps it
package child

import (
	"context"
	"io"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/ruby"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// Config is what a Runtime needs of its surroundings.
type Config struct {
	// Context ends Ruby when it is cancelled.
	Context     context.Context
	Settings    *settings.Settings
	Environment *settings.Environment
	Modules     Modules
	// Native returns the native type with a name, if there is one.
	Native func(name string) (Native, bool)
	// Backup, if set, saves a file that a ParsedFile provider is about to rewrite.
	Backup  func(path string) error
	Sources Sources
	// Vardir returns the setting of that name, or why plugins must not use it.
	Vardir func() (string, error)
	Log    diag.Logger
	// Output receives what plugins print, on either stream.
	Output io.Writer
	// Mode is Puppet's run mode: "user", "agent" or "server".
	Mode string
	// Types, if set, is shared with other Runtimes.
	Types *TypeCache
	// Pool, if set, lends the process. All its Runtimes must have the same settings and environment.
	Pool *Pool
}

// Sources finds what a value of a file's source names.
type Sources interface {
	// Kind returns "file" or "directory", or "" if there is no such source.
	Kind(source string) (string, error)
	Read(source string) (content string, found bool, err error)
}

// Modules finds Ruby files on the module path.
type Modules interface {
	// LibDirs returns the modules' lib folders, in order.
	LibDirs() []string
	// ProviderFiles returns the files of a type's providers.
	ProviderFiles(typeName string) []string
}

// Plugin is a piece of Ruby to run.
type Plugin struct {
	// Kind is "function", "template", "type" or the like, for messages.
	Kind string
	Name string
	// Path is empty for an inline template.
	Path string
	// Why says why this is not run in Go, after the word "because".
	Why string
}

func (p Plugin) String() string {
	if p.Path == "" || p.Path == p.Name {
		return "the " + p.Kind + " " + p.Name
	}
	return "the " + p.Kind + " " + p.Name + " (" + p.Path + ")"
}

// Use is what one plugin has cost.
type Use struct {
	Plugin
	Calls int
	// Time includes starting Ruby, for the plugin that caused it.
	Time time.Duration
}

// Runtime is the Ruby of one compile or one run, or of the two together. It
// starts the child at the first call that needs it, and again after one that
// has ended. Plugins change their process's environment, folder and user, so
// calls nest but never overlap: a Runtime is not safe for concurrent use.
type Runtime struct {
	config Config
	facts  resource.Facts
	custom *customFacts
	child  *child
	// changing is held during a call that changes the machine.
	changing sync.Mutex
	// frames holds the scope of each call in progress; nil for one that has none.
	frames []ruby.Scope
	// programProcess is set if the process is a Program's.
	programProcess *ProgramProcess
	// templates counts those of the calls that render a template.
	templates int
	// handles and raised hold the values and errors that Ruby knows by number.
	handles []value.Value
	raised  []error
	// repeats belongs to the message that is being sent.
	repeats map[value.Address]*sharedCollection
	// references counts the handles and own objects that have been sent.
	references int
	kept       keptValues
	// unreadable is explained at takeUnreadable.
	unreadable error

	schemas  map[string]*resource.Schema
	digests  map[string]string
	sections map[string]*settings.Settings
	run      *runState

	uses     []*Use
	useIndex map[Plugin]*Use
}

// New returns a Runtime. It starts nothing.
func New(config Config) *Runtime {
	return &Runtime{
		config: config, schemas: map[string]*resource.Schema{}, digests: map[string]string{},
		useIndex: map[Plugin]*Use{}, sections: map[string]*settings.Settings{},
	}
}

// SetFacts says where Facter.value finds the facts that Ruby did not define.
func (r *Runtime) SetFacts(facts resource.Facts) { r.facts = facts }

// Close ends the child, if there is one, once its exit handlers have run.
func (r *Runtime) Close() {
	c := r.child
	r.child = nil
	if c == nil {
		return
	}
	if r.config.Pool != nil {
		r.release(c)
	} else {
		c.close()
	}
}

// Uses returns the plugins that have run, in the order of their first calls.
func (r *Runtime) Uses() []Use {
	uses := make([]Use, len(r.uses))
	for i, use := range r.uses {
		uses[i] = *use
	}
	return uses
}

func (r *Runtime) record(p Plugin, start time.Time) {
	use := r.useIndex[p]
	if use == nil {
		use = &Use{Plugin: p}
		r.useIndex[p], r.uses = use, append(r.uses, use)
	}
	use.Calls++
	use.Time += time.Since(start)
}
