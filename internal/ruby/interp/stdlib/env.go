package stdlib

import (
	"io"
	"slices"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
)

// Process is what a VM has of an operating system's process. A change to it reaches only that VM and its commands.
type Process struct {
	// Output takes what commands print and the code does not capture. If it is nil, that is dropped.
	Output io.Writer
	// Dir, if set, is the absolute path of the working directory.
	Dir string
	// Waiting, if set, is called before each command starts, and what it returns when that has ended.
	Waiting func() (ended func())

	// env holds NAME=value settings. It is nil until it is first needed.
	env []string
	// deadline is that of the innermost timeout, if there is one.
	deadline *deadline
}

// deadline is when the commands of a block must have ended, and the error that they fail with after it.
type deadline struct {
	at  time.Time
	err func() error
}

// SuspendDeadline keeps the timeout that is in force from applying to other code, until restore is called.
func (p *Process) SuspendDeadline() (restore func()) {
	inForce := p.deadline
	p.deadline = nil
	return func() { p.deadline = inForce }
}

// ProcessOf returns a VM's Process.
func ProcessOf(vm *interp.VM) *Process { return interp.StateOf[Process](vm) }

// Environ returns the environment, which the caller must not change.
func (p *Process) Environ() []string {
	if p.env == nil {
		p.env = host.Environ()
	}
	return p.env
}

func (p *Process) indexOf(name string) int {
	return slices.IndexFunc(p.Environ(), func(setting string) bool { return strings.HasPrefix(setting, name+"=") })
}

// Getenv returns a variable, and whether it is set.
func (p *Process) Getenv(name string) (string, bool) {
	at := p.indexOf(name)
	if at < 0 {
		return "", false
	}
	return p.env[at][len(name+"="):], true
}

// Setenv sets a variable to a String, or removes it for nil.
func (p *Process) Setenv(name string, v interp.Object) {
	text, isString := v.(*interp.String)
	if name == "" || strings.ContainsAny(name, "=\x00") || !isString && !interp.IsNil(v) || isString && strings.Contains(text.Text(), "\x00") {
		interp.Decline("this setting of the environment")
	}
	at := p.indexOf(name)
	switch {
	case isString && at >= 0:
		p.env[at] = name + "=" + text.Text()
	case isString:
		p.env = append(p.env, name+"="+text.Text())
	case at >= 0:
		p.env = slices.Delete(p.env, at, at+1)
	}
}

// WithEnv sets a hash of variables while run runs.
func (p *Process) WithEnv(vm *interp.VM, settings *interp.Hash, run func() (interp.Object, error)) (interp.Object, error) {
	saved := slices.Clone(p.Environ())
	defer func() { p.env = saved }()
	for name, v := range settings.All() {
		p.Setenv(vm.ToS(name), v)
	}
	return run()
}

// envClass is ENV's singleton class, in effect. It has no name that code could use.
var envClass = interp.BuiltinClass("(ENV)", interp.ObjectClass)

type environment struct{}

// Class implements interp.Object.
func (environment) Class() *interp.Class { return envClass }

func envLibrary() interp.Library {
	return interp.Library{Definitions: definitions{
		{Class: interp.ObjectClass, Constants: constants{"ENV": constant(environment{})}},
		{Class: envClass, Methods: aliased(methods{
			"[]":                             func(c *call) (object, error) { return variable(c), nil },
			"key? has_key? include? member?": func(c *call) (object, error) { return interp.Bool(!interp.IsNil(variable(c))), nil },
			"fetch":                          fetchVariable,
			"to_h to_hash":                   func(c *call) (object, error) { return variables(c), nil },
			"keys values select reject map":  func(c *call) (object, error) { return c.Forward(variables(c), c.Name, 0) },
			"[]= store": func(c *call) (object, error) {
				c.KeepState()
				ProcessOf(c.VM).Setenv(c.Text(0), c.Arg(1))
				return c.Arg(1), nil
			},
			"delete": func(c *call) (object, error) {
				old := variable(c)
				c.KeepState()
				ProcessOf(c.VM).Setenv(c.Text(0), interp.Nil)
				return old, nil
			},
			"class": func(*call) (object, error) { return interp.ObjectClass, nil },
		})},
	}}
}

// variable returns the one that the first argument names, or nil.
func variable(c *call) object {
	if strings.ContainsAny(c.Text(0), "=\x00") {
		c.Unknown()
	}
	text, isSet := ProcessOf(c.VM).Getenv(c.Text(0))
	if !isSet {
		return interp.Nil
	}
	return frozen(text)
}

func fetchVariable(c *call) (object, error) {
	found, otherwise, block := variable(c), c.ArgOr(1, nil), c.Block()
	switch {
	case !interp.IsNil(found):
		return found, nil
	case block != nil:
		return c.Yield(c.Arg(0))
	case otherwise != nil:
		return otherwise, nil
	}
	return nil, c.Raise(interp.KeyError, `key not found: "`+c.Text(0)+`"`)
}

func variables(c *call) *interp.Hash {
	all := interp.NewHash()
	for _, setting := range ProcessOf(c.VM).Environ() {
		name, text, _ := strings.Cut(setting, "=")
		all.Set(c.VM, frozen(name), frozen(text))
	}
	return all
}
