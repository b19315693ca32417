package interptest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/testenv"
)

// Comparison runs snippets both in the interpreter and in real Ruby, and compares what Eval shows of each.
// Of an exception that the interpreter leaves unworded, it compares the class.
//
// Each snippet has its own VM. In Ruby it has its own local variables and its own self, but the snippets
// of one call share a process, so they must not give one constant or global variable two meanings.
type Comparison struct {
	World *interp.World
	// Require names the libraries that Ruby loads first.
	Require []string
}

// Lines returns each line of a text that is not blank, as a snippet.
func Lines(text string) []string {
	var snippets []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			snippets = append(snippets, line)
		}
	}
	return snippets
}

// Agree requires Ruby's result of every snippet.
func (c Comparison) Agree(t testing.TB, snippets ...string) {
	t.Helper()
	for i, reason := range c.AgreeOrDecline(t, snippets...) {
		if reason != nil {
			t.Errorf("%s\n  gave no result: %v", snippets[i], reason)
		}
	}
}

// AgreeOrDecline also lets a snippet decline or pass a limit, though not for a fault in Go code.
// It returns, for each snippet, why it gave no result, or nil.
func (c Comparison) AgreeOrDecline(t testing.TB, snippets ...string) []error {
	t.Helper()
	reasons := make([]error, len(snippets))
	var asked []string
	var ours []outcome
	for i, snippet := range snippets {
		result, err := c.evaluateBothWays(t, snippet)
		reasons[i] = err
		declined, isDecline := errors.AsType[*interp.Declined](err)
		_, isStop := errors.AsType[*interp.Stopped](err)
		switch {
		case err == nil:
			asked = append(asked, snippet)
			ours = append(ours, result)
		case !isDecline && !isStop, isDecline && strings.Contains(declined.Reason, interp.Fault):
			t.Errorf("%s\n  failed: %v", snippet, err)
		}
	}
	for i, theirs := range testenv.AskRuby(t, c.script(), asked) {
		agrees := theirs == ours[i].shown || ours[i].unworded != nil && strings.HasPrefix(theirs, ours[i].shown)
		if !agrees {
			t.Errorf("%s\n  ours: %.2000s\n  Ruby: %.2000s", asked[i], ours[i].shown, theirs)
		}
	}
	return reasons
}

// evaluateBothWays requires that a snippet's result is the same whether it is walked or prepared.
func (c Comparison) evaluateBothWays(t testing.TB, snippet string) (outcome, error) {
	t.Helper()
	walked, err := evaluate(NewVM(c.World), snippet)
	if err != nil {
		return walked, err
	}
	vm := NewVM(c.World)
	vm.PrepareAtOnce()
	prepared, err := evaluate(vm, snippet)
	if err != nil || prepared.shown != walked.shown {
		t.Errorf("%s\n  walked: %.2000s\n  prepared: %.2000s (%v)", snippet, walked.shown, prepared.shown, err)
	}
	return walked, nil
}

func (c Comparison) script() string {
	var script strings.Builder
	for _, library := range c.Require {
		fmt.Fprintf(&script, "require %q\n", library)
	}
	script.WriteString(`
def snippet_scope = binding
def answer(code)
  eval(code, Object.new.__send__(:snippet_scope), 'code.rb').inspect
rescue Exception => e
  "#{e.class}: ".b + e.message.b
end
`)
	return script.String()
}
