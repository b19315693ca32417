package core

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/testenv"
)

// specRevision is the last revision of github.com/ruby/spec that describes Ruby 3.1.
const specRevision = "ec960f2389d1c2265d32397fa8afa6d462014efc"

const specFolders = `array comparable enumerable enumerator false float hash integer kernel marshal matchdata math nil
	numeric random range regexp string struct symbol true`

// TestRubySpec runs the specs of the core classes from a checkout of ruby/spec. An example may decline, but not fail.
func TestRubySpec(t *testing.T) {
	root := testenv.OptIn(t, "BUNRAKU_TEST_RUBY_SPEC")
	revision, err := exec.Command("git", "-C", root, "rev-parse", "HEAD").Output()
	if err != nil || strings.TrimSpace(string(revision)) != specRevision {
		t.Fatalf("%s must be a checkout of revision %s: %v", root, specRevision, err)
	}
	run := &specRun{t: t}
	specWorld := interp.NewWorld(Library(), run.library())
	for _, folder := range strings.Fields(specFolders) {
		err := filepath.WalkDir(filepath.Join(root, "core", folder), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, "_spec.rb") {
				run.file(interptest.NewVM(specWorld), path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("at revision %s, %d examples passed and %d declined, as did %d groups or files", specRevision, run.passed, run.declined, run.unread)
	if run.passed == 0 {
		t.Error("no example passed")
	}
}

// specRun counts the outcomes of the examples.
type specRun struct {
	t                        *testing.T
	passed, declined, unread int
	// failures says where the present example has not held.
	failures []string
}

func (r *specRun) file(vm *interp.VM, path string) {
	r.load(vm, "testdata/mspec.rb")
	r.load(vm, path)
}

// load goes on after a file that declines, since many examples need none of their fixtures.
func (r *specRun) load(vm *interp.VM, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		r.t.Fatal(err)
	}
	program, err := syntax.Parse(&diag.Source{Name: path, Text: string(text)})
	if err == nil {
		err = vm.Attempt(func() error {
			_, err := vm.Run(program, nil)
			return err
		})
	}
	r.noteDecline(err, &r.unread)
}

// noteDecline counts a decline or a limit, and reports whether there was none.
func (r *specRun) noteDecline(err error, count *int) bool {
	if err != nil && strings.Contains(err.Error(), interp.Fault) {
		r.t.Error(err)
	}
	if err != nil {
		*count++
	}
	return err == nil
}

// attempt runs a group, or an example if it is given a title.
func (r *specRun) attempt(c *Call) (Object, error) {
	block := c.NeedBlock()
	err := c.Attempt(func() error {
		_, err := c.CallProc(block)
		return err
	})
	if !c.Has(0) {
		r.noteDecline(err, &r.unread)
		return interp.Nil, nil
	}
	raised, isException := errors.AsType[*interp.Exception](err)
	if isException {
		r.failures = append(r.failures, raised.Error()+" "+raised.Pos.String())
	}
	title := c.Text(0)
	if len(r.failures) > 0 {
		r.t.Errorf("%s: %s", title, r.failures)
	} else if r.noteDecline(err, &r.declined) {
		r.passed++
	}
	r.failures = nil
	return interp.Nil, nil
}

// expectation is what should gives without a matcher. It passes any call on to the value.
type expectation struct {
	actual Object
	wanted bool
}

var expectationClass = interp.BuiltinClass("Expectation", interp.BasicObjectClass)

func (*expectation) Class() *interp.Class { return expectationClass }

func (r *specRun) expect(c *Call, wanted bool, result Object, err error) (Object, error) {
	if err == nil && interp.Truthy(result) != wanted {
		r.failures = append(r.failures, c.Position().String())
	}
	return interp.Nil, err
}

func (r *specRun) should(wanted bool) interp.Native {
	return func(c *Call) (Object, error) {
		if !c.Has(0) {
			return &expectation{c.Self, wanted}, nil
		}
		result, err := c.Send(c.Arg(0), "matches?", c.Self)
		return r.expect(c, wanted, result, err)
	}
}

func (r *specRun) requireRelative(c *Call) (Object, error) {
	if filepath.Base(c.Text(0)) != "spec_helper" {
		r.load(c.VM, filepath.Join(filepath.Dir(c.Position().Source.Name), strings.TrimSuffix(c.Text(0), ".rb")+".rb"))
	}
	return Bool(true), nil
}

func (r *specRun) library() interp.Library {
	return interp.Library{Definitions: []interp.Definition{
		{
			Class:     interp.KernelModule,
			Methods:   interp.Methods{"should": r.should(true), "should_not": r.should(false)},
			Functions: interp.Methods{"attempt": r.attempt, "require_relative": r.requireRelative},
		},
		{Class: expectationClass, Missing: on(func(c *Call, e *expectation) (Object, error) {
			result, err := c.Forward(e.actual, c.Name, 0)
			return r.expect(c, e.wanted, result, err)
		})},
	}}
}
