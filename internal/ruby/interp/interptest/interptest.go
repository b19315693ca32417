// Package interptest runs Ruby code in the interpreter for tests, and compares it with real Ruby.
//
//	interptest.go  Eval
package interptest

import (
	"context"
	"errors"
	"os"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value"
)

// NewVM returns a VM that may run commands, and that requires files only by their absolute paths.
func NewVM(world *interp.World) *interp.VM {
	vm := interp.New(context.Background(), world, host{})
	vm.MayRunCommands = true
	return vm
}

// Eval returns the inspected value of some code, or "CLASS: MESSAGE" if it raises.
// The error is an *interp.Declined or an *interp.Stopped.
func Eval(world *interp.World, code string) (string, error) {
	program, err := syntax.Parse(&diag.Source{Name: "code.rb", Text: code})
	if err != nil {
		return "", &interp.Declined{Reason: err.Error()}
	}
	vm := NewVM(world)
	var shown string
	err = vm.Attempt(func() error {
		result, err := vm.Run(program, nil)
		raised, isException := errors.AsType[*interp.Exception](err)
		switch {
		case isException:
			shown = raised.Class().Name() + ": " + vm.Message(raised)
		case err != nil:
			return err
		default:
			shown = vm.Inspect(result)
		}
		return nil
	})
	return shown, err
}

type host struct{}

func (host) Find(name string) string {
	_, err := os.Stat(name)
	if name[0] != '/' || err != nil {
		return ""
	}
	return name
}

func (host) Parse(path string) (*syntax.Program, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return syntax.Parse(&diag.Source{Name: path, Text: string(text)})
}

func (host) Adopt(v value.Value) interp.Object {
	interp.Decline("Puppet's %s", v.Kind())
	return nil
}
