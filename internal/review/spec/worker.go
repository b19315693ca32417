package spec

import (
	"errors"
	"fmt"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby/child"
	"bunraku/internal/value"
)

// keptCatalogs is how many of its latest catalogs a process can ask about. It is more than Ruby's cache holds.
const keptCatalogs = 32

// worker answers one Ruby process.
type worker struct {
	*suite
	process *child.ProgramProcess
	// catalogs holds the catalog with the number n at n % keptCatalogs.
	catalogs [keptCatalogs]*compiled
	compiles int
	// live is the compile whose scope a function's example is using, or nil.
	live *compiled
	// factsText and facts are the last that were read. Neighbouring examples mostly have the same.
	factsText string
	facts     *value.Hash
}

// arguments are those of one question. Ruby's side is ours, and gives them all.
type arguments value.Array

func (a arguments) text(i int) string { return a[i].String() }

func (a arguments) number(i int) int {
	n, _ := a[i].(value.Int)
	return int(n)
}

func (s *suite) attend(process *child.ProgramProcess) (answer func(string, value.Array) (value.Value, error), end func()) {
	w := &worker{suite: s, process: process}
	return w.answer, w.endLive
}

func (w *worker) answer(question string, given value.Array) (value.Value, error) {
	args := arguments(given)
	switch question {
	case "claim":
		return value.Int(w.claimed.Add(1) - 1), nil
	case "coverage":
		return w.coverage.results(), nil
	case "compile":
		return w.compile(readRequest(args))
	case "modules":
		repo, err := w.sites.open(args.text(0))
		if err != nil {
			return nil, err
		}
		return describeModules(repo.Site), nil
	case "function":
		return w.findFunction(args.text(0))
	}
	c := w.catalogs[args.number(0)%keptCatalogs]
	if c == nil || c.number != args.number(0) {
		return nil, fmt.Errorf("this catalog is gone: only the last %d are kept", keptCatalogs)
	}
	if c != w.live {
		// A Ruby type may have been asked to read a title, and its process is wanted by the next compile.
		defer c.session.Close()
	}
	return c.answer(question, args[1:])
}

// findFunction returns "modern" or "legacy" and a path for a module's Ruby, "engine" for any other function, or undef.
func (w *worker) findFunction(name string) (value.Value, error) {
	if w.live == nil {
		return nil, errors.New("only the example of a function can call one")
	}
	site := w.live.repo.Site
	found, err := site.Loader.Function(name, "")
	if err != nil {
		return nil, err
	}
	if found != nil && found.Ruby != nil && !site.IsBuiltIn(name) && !w.live.session.Scope().DefinesFunction(name) {
		api := "modern"
		if found.Ruby.Kind == loader.LegacyFunction {
			api = "legacy"
		}
		return value.Strings([]string{api, found.Ruby.Path}), nil
	}
	f, err := w.live.session.Scope().Function(name)
	if f == nil {
		return value.Undef, err
	}
	return value.Strings([]string{"engine"}), nil
}

// makeLive lends Ruby the top scope of a compile, until the next.
func (w *worker) makeLive(c *compiled) {
	w.endLive()
	w.live, c.isLive = c, true
	w.process.SetScope(c.session.Plugins().ScopeAt(c.session.Scope(), diag.Pos{}))
	w.process.SetFacts(c.session.Facts())
}

func (w *worker) endLive() {
	if w.live != nil {
		_ = w.live.session.Close() // it cannot fail
	}
}
