// Package interptest runs Ruby code in the interpreter for tests, and compares it with real Ruby.
//
//	interptest.go  Eval
//	compare.go     Comparison, which puts snippets to both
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
	result, err := evaluate(NewVM(world), code)
	if result.unworded != nil {
		return "", result.unworded
	}
	return result.shown, err
}

// outcome is what some code gave.
type outcome struct {
	shown string
	// unworded says why an exception's message is missing from what is shown, if it is.
	unworded error
}

func evaluate(vm *interp.VM, code string) (outcome, error) {
	program, err := syntax.Parse(&diag.Source{Name: "code.rb", Text: code})
	if err != nil {
		return outcome{}, &interp.Declined{Reason: err.Error()}
	}
	var result outcome
	err = vm.Attempt(func() error {
		last, err := vm.Run(program, nil)
		raised, isException := errors.AsType[*interp.Exception](err)
		switch {
		case isException:
			result.shown = raised.Class().Name() + ": "
			result.unworded = vm.Attempt(func() error {
				result.shown += vm.Message(raised)
				return nil
			})
		case err != nil:
			return err
		default:
			result.shown = vm.Inspect(last)
		}
		return nil
	})
	return result, err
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
