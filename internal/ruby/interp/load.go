package interp

import (
	"errors"
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp/syntax"
)

type loadState uint8

const (
	notLoaded loadState = iota
	loadBegun
	loadDone
	// loadDeclined is for good: part of the file has run, and must not run again.
	loadDeclined
)

// Run evaluates a program. With a self, that runs as a method of self's class
// does, as for a template; with Go's nil, it runs at the top level.
func (vm *VM) Run(program *syntax.Program, self Object) (Object, error) {
	f := vm.newFrame(program, program.Main)
	f.self, f.definee, f.visibility = vm.main, ObjectClass, private
	if self != nil {
		f.self, f.definee, f.visibility = self, self.Class(), public
		f.nesting = &nesting{class: self.Class()}
	}
	return f.run(program.Main.Body, new(usage))
}

// Load runs a file at the top level, unless it has been. It reports whether it ran.
func (vm *VM) Load(path string) (bool, error) {
	program, err := vm.host.Parse(path)
	if err != nil {
		panic(Unreadable(err))
	}
	switch vm.loaded[path] {
	case loadBegun, loadDone:
		return false, nil
	case loadDeclined:
		Decline("%s, which needs Ruby", filepath.Base(path))
	}
	vm.loaded[path] = loadBegun
	outcome := loadDeclined
	defer func() { vm.loaded[path] = outcome }()

	_, err = vm.Setup(func() (Object, error) { return vm.Run(program, nil) })
	outcome = loadDone
	if err != nil {
		outcome = notLoaded
	}
	return true, err
}

// HasLoaded reports whether Load has run a file.
func (vm *VM) HasLoaded(path string) bool { return vm.loaded[path] != notLoaded }

// Unreadable returns the decline for a file that could not be read or parsed.
func Unreadable(err error) *Declined {
	located, ok := errors.AsType[*diag.Error](err)
	if ok {
		return &Declined{Pos: located.Pos, Reason: "syntax that only Ruby reads: " + located.Message}
	}
	return &Declined{Reason: "a file that is left to Ruby: " + err.Error()}
}

// HasFeature reports whether require has nothing to load for a name, since the World has its classes.
func (w *World) HasFeature(name string) bool { return w.features[strings.TrimSuffix(name, ".rb")] }

func kernelRequire(c *Call) (Object, error) {
	name := c.ToS(c.Arg(0))
	if c.world.HasFeature(name) {
		return Bool(false), nil
	}
	return c.require(name)
}

func kernelRequireRelative(c *Call) (Object, error) {
	caller := c.frame.program.Source.Name
	if !strings.HasSuffix(caller, ".rb") {
		c.Unknown()
	}
	return c.require(RelativeTo(caller, c.Text(0)))
}

// RelativeTo returns the path that require_relative in a file makes of a name.
func RelativeTo(file, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(realFolder(file), name)
}

// realFolder is __dir__.
func realFolder(file string) string {
	real, err := filepath.EvalSymlinks(file)
	if err != nil {
		return filepath.Dir(file)
	}
	return filepath.Dir(real)
}

func (vm *VM) require(name string) (Object, error) {
	path := vm.host.Find(strings.TrimSuffix(name, ".rb") + ".rb")
	if path == "" {
		Decline("the library %s", name)
	}
	ran, err := vm.Load(path)
	return Bool(ran), err
}

func kernelDir(c *Call) (Object, error) {
	file := c.frame.program.Source.Name
	if !strings.HasSuffix(file, ".rb") {
		c.Unknown()
	}
	return NewString(realFolder(file)), nil
}
