package child

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// customFacts is what a Runtime knows of the files of facts.
type customFacts struct {
	// known gives the core and external facts, which are all that a custom one may ask the engine for.
	known resource.Facts
	files []Plugin
	// child is the Ruby that has loaded the files.
	child  *child
	owners []factOwner
	// values holds each fact that has been resolved, so that a new Ruby gives the same.
	values *value.Hash
	// asked holds the names that Fact has been called with.
	asked map[string]bool
}

// factOwner is a fact, and the first file to define it.
type factOwner struct {
	name string
	file Plugin
}

// LoadFacts loads some files of facts, and returns the names that they define.
// What a file raises itself is logged, as in Facter. The error is for a Ruby that
// cannot be started or has ended, or a file that needs what our API lacks.
func (r *Runtime) LoadFacts(files []Plugin, known resource.Facts) ([]string, error) {
	r.custom = &customFacts{known: known, files: files, values: value.NewHash(0), asked: map[string]bool{}}
	defer r.SetFacts(r.facts)
	r.facts = known
	if err := r.loadFacts(); err != nil {
		return nil, err
	}
	names := make([]string, len(r.custom.owners))
	for i, owner := range r.custom.owners {
		names[i] = owner.name
	}
	return names, nil
}

// Fact resolves a fact that LoadFacts named, and does so anew if it is called
// again. It gives Undef for one that has no value, or that raised an error of its own.
func (r *Runtime) Fact(name string) (value.Value, error) {
	c := r.custom
	i := slices.IndexFunc(c.owners, func(owner factOwner) bool { return owner.name == name })
	if i < 0 {
		return value.Undef, nil
	}
	defer r.SetFacts(r.facts)
	r.facts = c.known
	wanted, again := c.owners[i], c.asked[name]
	c.asked[name] = true
	// The facts of one file may share variables, so those before it come first.
	for _, earlier := range c.owners[:i] {
		if earlier.file == wanted.file {
			_, _ = r.resolveFactOnce(earlier) // its failure is for the code that reads it
		}
	}
	if again {
		return r.resolveFact(wanted, true)
	}
	return r.resolveFactOnce(wanted)
}

// Mode returns the run mode that plugins are told of.
func (r *Runtime) Mode() string { return r.config.Mode }

// ResolveFirst takes a hash from the name of a fact to those of others. Ruby resolves those first, if it ever resolves that fact.
func (r *Runtime) ResolveFirst(before *value.Hash) error {
	if before.Len() == 0 {
		return nil
	}
	defer r.SetFacts(r.facts)
	r.facts = r.custom.known
	if err := r.loadFacts(); err != nil {
		return err
	}
	_, err := r.call(r.custom.files[0], nil, "facts.resolve_first", before)
	return err
}

func (r *Runtime) resolveFactOnce(owner factOwner) (value.Value, error) {
	v, done := r.custom.values.Field(owner.name)
	if done {
		return v, nil
	}
	v, err := r.resolveFact(owner, false)
	if err == nil {
		r.custom.values.SetField(owner.name, v)
	}
	return v, err
}

func (r *Runtime) resolveFact(owner factOwner, anew bool) (value.Value, error) {
	if err := r.loadFacts(); err != nil {
		return nil, err
	}
	v, err := r.call(owner.file, nil, "facts.value", value.String(owner.name), value.Bool(anew))
	if isPluginsOwn(err) {
		r.logFailure("Facter: Error while resolving custom fact fact='"+owner.name+"': ", err)
		return value.Undef, nil
	}
	return v, err
}

// isPluginsOwn reports whether an error is one that a fact would meet in Facter too.
func isPluginsOwn(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Own
}

// loadFacts loads the files, unless this Ruby has.
func (r *Runtime) loadFacts() error {
	c := r.custom
	if r.child != nil && c.child == r.child {
		return nil
	}
	c.owners = nil
	for _, file := range c.files {
		names, err := r.call(file, nil, "facts.load", value.String(file.Path))
		if isPluginsOwn(err) {
			r.logFailure("Facter: error while loading custom facts in "+filepath.Base(file.Path)+": ", err)
			// What it defined before it failed still counts.
			names, err = r.call(file, nil, "facts.names")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(file.Path), err)
		}
		for _, name := range asList(names).from(len(c.owners)).texts() {
			c.owners = append(c.owners, factOwner{name, file})
		}
	}
	c.child = r.child
	return nil
}

// factsFor returns the facts that Ruby asks for: those that a custom fact may read, or the node's.
func (r *Runtime) factsFor(inFact bool) resource.Facts {
	if inFact && r.custom != nil {
		return r.custom.known
	}
	return r.facts
}

// localFacts is what the facts of this machine offer beyond resource.Facts.
type localFacts interface {
	Now(name string) (value.Value, bool)
	Unknown(name string) error
}

// answerFact takes a name, whether a custom fact is asking, and whether the plugin has flushed
// the fact. As in Facter, a fact without a value is asked again during a run.
func (r *Runtime) answerFact(args arguments) (value.Value, error) {
	name, facts := args.text(0), r.factsFor(args.flag(1))
	if facts == nil {
		return value.Undef, nil
	}
	v, found := facts.Fact(name)
	local, isLocal := facts.(localFacts)
	if isLocal && (args.flag(2) || !found && r.run != nil) {
		v, found = local.Now(name)
	}
	if found {
		return v, nil
	}
	// All custom facts share their Set, and one must not fail for what another has read.
	if isLocal && args.flag(1) {
		return value.Undef, local.Unknown(name)
	}
	return value.Undef, resource.FactsErr(facts)
}

func (r *Runtime) answerAllFacts(inFact bool) (value.Value, error) {
	facts := r.factsFor(inFact)
	listable, ok := facts.(interface{ All() *value.Hash })
	if !ok {
		return value.NewHash(0), nil
	}
	all := listable.All()
	if inFact {
		return all, nil
	}
	return all, resource.FactsErr(facts)
}

func (r *Runtime) logFailure(prefix string, err error) {
	r.config.Log.Log(diag.Entry{Level: diag.Err, Message: prefix + diag.Render(err)})
}
