package puppet

import (
	"context"
	"errors"
	"io"

	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Config is what a Runtime works with.
type Config struct {
	Settings    *settings.Settings
	Environment *settings.Environment
	Files       *Files
	Log         diag.Logger
	// Output takes what code prints.
	Output io.Writer
	// Setting returns a setting as plugins read it, or undef.
	Setting func(name string) (value.Value, error)
	// SettingIn is Setting as a section of puppet.conf has it.
	SettingIn func(name, section string) (value.Value, error)
	// Facts returns the node's facts, or nil if there are none.
	Facts func() resource.Facts
}

// Runtime is the Ruby of one compile. It is not safe for concurrent use.
type Runtime struct {
	config Config
	vm     *interp.VM
	// logsDebug is read once, since a Hiera backend may log in its innermost loop.
	logsDebug bool
	// version is Puppet's, or "" until code asks for it.
	version string
	// scope is that of the innermost call from Puppet code, or nil.
	scope     ruby.Scope
	rendering *rendering
	loans     loans
	globals   globals
	// settled is how many of the VM's mutations were made by attempts that have ended.
	settled int
	// printed is what the attempts in progress have given to Kernel#warn.
	printed []byte

	// definitions holds what create_function has made, and created the last of those in each file.
	definitions map[*interp.Class]*definition
	created     map[string]*definition
	functions   map[string]*function
	legacy      map[string]*legacyFunction
	copier      value.Copier
	// plain holds large arguments that the older API takes as they are.
	plain  map[*value.Hash]bool
	caches map[*value.Hash]*backendCache
	// cacheWrites lists those of the calls in progress.
	cacheWrites []cacheWrite
	warned      map[[2]interp.Key]bool
	requirements
}

// New returns a Runtime for functions and templates.
func New(ctx context.Context, config Config) *Runtime { return NewIn(ctx, compileWorld(), config) }

// NewIn returns a Runtime in another World, which has at least Libraries.
func NewIn(ctx context.Context, world *interp.World, config Config) *Runtime {
	r := &Runtime{
		config:      config,
		logsDebug:   config.Settings.String(setting.LogLevel) == "debug",
		definitions: map[*interp.Class]*definition{},
		created:     map[string]*definition{},
		functions:   map[string]*function{},
		legacy:      map[string]*legacyFunction{},
		plain:       map[*value.Hash]bool{},
		caches:      map[*value.Hash]*backendCache{},
		warned:      map[[2]interp.Key]bool{},
	}
	r.vm = interp.New(ctx, world, host{r})
	return r
}

// VM returns the interpreter.
func (r *Runtime) VM() *interp.VM { return r.vm }

// runtimeOf returns the Runtime that a method of the API is called in.
func runtimeOf(c *interp.Call) *Runtime { return c.Host().(host).Runtime }

// attempt runs Ruby code for a call from Puppet code. An error is an *interp.Declined, or final.
func (r *Runtime) attempt(scope ruby.Scope, run func() error) error {
	outerScope, outerRendering, outerLoans := r.scope, r.rendering, r.loans
	r.scope, r.rendering, r.loans = scope, nil, loans{}
	writes, printed, unsettled := len(r.cacheWrites), len(r.printed), r.unsettled()
	err := r.vm.Attempt(func() error {
		err := r.leaving(run())
		r.saveGlobals()
		return err
	})
	_, declined := err.(*interp.Declined) //nolint:errorlint // Only this attempt's own decline counts.
	if declined {
		r.undoCacheWrites(writes)
	} else if len(r.printed) > printed {
		_, _ = r.config.Output.Write(r.printed[printed:]) // as in Ruby, a closed stream is no error
	}
	r.cacheWrites, r.printed = r.cacheWrites[:writes], r.printed[:printed]
	r.scope, r.rendering, r.loans = outerScope, outerRendering, outerLoans
	r.settled = r.vm.Mutations() - unsettled
	return err
}

// unsettled counts the mutations that the attempts in progress have made themselves.
func (r *Runtime) unsettled() int { return r.vm.Mutations() - r.settled }

// Raised is an exception that Ruby code did not rescue.
type Raised struct {
	Message string
	Pos     diag.Pos
	// Cause is the error of Puppet's that it stands for, if any.
	Cause error
}

func (e *Raised) Unwrap() error { return e.Cause }

func (e *Raised) Error() string { return e.Message }

// leaving returns the error that Puppet code gets for one in Ruby.
func (r *Runtime) leaving(err error) error {
	exception := interp.Rescue(err, interp.ExceptionClass)
	switch {
	case exception == nil:
		return passedOn(err)
	case exception.Origin != nil:
		return passedOn(exception.Origin)
	case r.config.Settings.Bool(setting.Trace):
		interp.Decline("an error whose backtrace the setting trace asks for")
	case !interp.IsA(exception, interp.StandardError):
		interp.Decline("the error %s", exception.Error())
	}
	return &Raised{Message: r.vm.Message(exception), Pos: exception.Pos}
}

// passedOn returns an error of Puppet's as it was before it entered Ruby.
func passedOn(err error) error {
	jump, isJump := errors.AsType[*ruby.Jump](err)
	if isJump {
		return jump.Err
	}
	return err
}

// entering returns what Ruby code gets for an outcome in Puppet's.
func (r *Runtime) entering(result value.Value, err error) (interp.Object, error) {
	if err == nil {
		return r.vm.Import(result), nil
	}
	class := preformattedError
	jump, isJump := errors.AsType[*ruby.Jump](err)
	if isJump && !jump.Break {
		return nil, err
	}
	if isJump {
		class = interp.StopIteration
	}
	raised := r.vm.Raise(class, err.Error())
	raised.Origin = err
	return nil, raised
}

// callingScope declines outside a call, as in a fact.
func (r *Runtime) callingScope() ruby.Scope {
	if r.scope == nil {
		interp.Decline("a scope where there is none")
	}
	return r.scope
}

func (r *Runtime) exportAll(objects []interp.Object, export func(interp.Object) value.Value) []value.Value {
	values := make([]value.Value, len(objects))
	for i, object := range objects {
		values[i] = export(object)
	}
	return values
}
