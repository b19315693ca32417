package forge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/core"
	"bunraku/internal/ruby/interp/stdlib"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value"
)

// call is one statement of a Puppetfile.
type call struct {
	Name    string
	Line    int
	Args    []literal
	Options []option
}

type option struct {
	Key   string
	Value literal
}

// literal is a value as its to_s. The zero literal is nil.
type literal struct {
	Text   string
	Symbol bool
}

func (l literal) isTrue() bool { return l.Text != "" && l.Text != "false" }

// puppetfileClass is that of the object that a Puppetfile runs in.
var puppetfileClass = interp.BuiltinClass("Puppetfile", interp.ObjectClass)

var puppetfileWorld = sync.OnceValue(func() *interp.World {
	ignore := func(c *interp.Call) (interp.Object, error) {
		c.Rest(0)
		return interp.Nil, nil
	}
	language := interp.Library{Definitions: []interp.Definition{{Class: puppetfileClass, Open: true, Methods: interp.Methods{
		"forge": noteCall, "moduledir": noteCall, "mod": noteCall,
		"eval": includeText, "instance_eval": includeText,
		"puts": ignore, "print": ignore, "warn": ignore,
		"__dir__": func(c *interp.Call) (interp.Object, error) { return interp.NewString(stdlib.ProcessOf(c.VM).Dir), nil },
	}}}}
	return interp.NewWorld(append(stdlib.Libraries(), core.Library(), language)...)
})

// evaluation is what a Puppetfile has said so far.
type evaluation struct {
	calls []call
	// includedAt is the line of the Puppetfile that is running other text, or 0.
	includedAt int
	// hasVariables is set once some text has had local variables.
	hasVariables bool
}

// parse declines where included text could share a local variable with the text around it, as it would in Ruby.
func (e *evaluation) parse(name, text string) *syntax.Program {
	program := parseRuby(name, text)
	if e.hasVariables && program.Main.Slots > 0 {
		interp.Decline("variables both in itself and in the text that it includes")
	}
	e.hasVariables = e.hasVariables || program.Main.Slots > 0
	return program
}

// errNeedsRuby is the cause of a decline.
var errNeedsRuby = errors.New("cannot evaluate the Puppetfile without Ruby")

// line returns the line of the Puppetfile that led to a position.
func (e *evaluation) line(pos diag.Pos) int {
	if e.includedAt > 0 {
		return e.includedAt
	}
	return int(pos.Line)
}

// evaluateCalls runs a Puppetfile in the interpreter. If that declines it, the error wraps errNeedsRuby.
func evaluateCalls(ctx context.Context, path, text string) ([]call, error) {
	if err := (&diag.Source{Name: path, Text: text}).CheckLines(); err != nil {
		return nil, err
	}
	vm := interp.New(ctx, puppetfileWorld(), puppetfileHost{})
	stdlib.ProcessOf(vm).Dir = filepath.Dir(path)
	state := interp.StateOf[evaluation](vm)
	err := vm.Attempt(func() error {
		_, err := vm.Run(state.parse(path, text), interp.NewInstance(puppetfileClass))
		return err
	})
	if err == nil {
		return state.calls, nil
	}
	// The position has no text, so that the error does not quote a line with a password.
	declined, isDecline := errors.AsType[*interp.Declined](err)
	if isDecline {
		return nil, diag.Errorf(diag.At(path, state.line(declined.Pos)), "%w: it uses %s", errNeedsRuby, declined.Reason)
	}
	pos, reason := explainFailure(vm, err)
	return nil, diag.Errorf(diag.At(path, state.line(pos)), "cannot evaluate the Puppetfile: %w", reason)
}

func explainFailure(vm *interp.VM, err error) (diag.Pos, error) {
	stopped, isStop := errors.AsType[*interp.Stopped](err)
	if isStop {
		return stopped.Pos, stopped.Err
	}
	raised, isException := errors.AsType[*interp.Exception](err)
	if !isException {
		return diag.Pos{}, err
	}
	message := "it raises an error"
	// If the message is not known, the class has to do.
	_ = vm.Attempt(func() error {
		message, _, _ = strings.Cut(vm.Message(raised), "\n")
		return nil
	})
	return raised.Pos, fmt.Errorf("%s (%s)", message, raised.Class().Name())
}

// parseRuby lets comments be in any encoding, as Ruby does. In a call, such bytes are refused.
func parseRuby(name, text string) *syntax.Program {
	program, err := syntax.Parse(&diag.Source{Name: name, Text: strings.ToValidUTF8(text, string(utf8.RuneError))})
	if err != nil {
		panic(interp.Unreadable(err))
	}
	return program
}

func noteCall(c *interp.Call) (interp.Object, error) {
	literalOf := func(v interp.Object) literal {
		if strings.ContainsRune(c.ToS(v), utf8.RuneError) {
			interp.Decline("text that is not UTF-8")
		}
		return literal{Text: c.ToS(v), Symbol: v.Class() == interp.SymbolClass}
	}
	state := interp.StateOf[evaluation](c.VM)
	noted := call{Name: c.Name, Line: state.line(c.Position())}
	for i, arg := range c.Rest(0) {
		options, isHash := arg.(*interp.Hash)
		if !isHash || i < c.Len()-1 {
			noted.Args = append(noted.Args, literalOf(arg))
			continue
		}
		for key, v := range options.All() {
			noted.Options = append(noted.Options, option{c.ToS(key), literalOf(v)})
		}
	}
	const stepsPerCall = 1000 // Each module is later compared with every other.
	c.Spend(stepsPerCall)
	state.calls = append(state.calls, noted)
	return interp.Nil, nil
}

// includeText runs the text of another file, which is how one Puppetfile includes another.
func includeText(c *interp.Call) (interp.Object, error) {
	name := "(eval)"
	if c.Has(1) && c.Name == "instance_eval" {
		name = c.ToS(c.Arg(1))
	}
	state := interp.StateOf[evaluation](c.VM)
	outer := state.includedAt
	state.includedAt = state.line(c.Position())
	c.Enter()
	result, err := c.Run(state.parse(name, c.Text(0)), c.Self)
	c.Leave()
	// A failure is reported at the line that included the text.
	if err == nil {
		state.includedAt = outer
	}
	return result, err
}

// puppetfileHost lets a Puppetfile require files by their paths.
type puppetfileHost struct{}

func (puppetfileHost) Find(name string) string {
	if !filepath.IsAbs(name) {
		return ""
	}
	return name
}

func (puppetfileHost) Parse(path string) (*syntax.Program, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseRuby(path, string(text)), nil
}

func (puppetfileHost) Adopt(v value.Value) interp.Object {
	interp.Decline("Puppet's %s", v.Kind())
	return nil
}
