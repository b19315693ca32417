package child

import (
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
	// files are those that load, and child is the Ruby that has loaded them.
	files  []Plugin
	child  *child
	owners []factOwner
	// values holds each fact that has been resolved, with Undef for one that failed.
	values *value.Hash
}

// Facts resolves a custom fact that some files define, or all of them for "",
// and returns all that are resolved. The facts of one file may share variables,
// so they are resolved together. A fact that fails is logged and left out, as in
// Facter; the error is for a Ruby that cannot be started.
func (r *Runtime) Facts(files []Plugin, name string, known resource.Facts) (*value.Hash, error) {
	if r.custom == nil {
		r.custom = &customFacts{known: known, files: files, values: value.NewHash(0)}
	}
	defer r.SetFacts(r.facts)
	r.facts = known
	c, err := r.custom, r.loadFacts()
	wanted := slices.IndexFunc(c.owners, func(o factOwner) bool { return o.name.String() == name })
	owners := c.owners
	for i := 0; i < len(owners) && err == nil; i++ {
		_, done := c.values.Get(owners[i].name)
		if !done && (name == "" || wanted >= 0 && owners[i].file == owners[wanted].file) {
			c.values.Set(owners[i].name, r.resolveFact(owners[i]))
			err = r.loadFacts()
		}
	}
	found := value.NewHash(0)
	for name, v := range c.values.All() {
		if v != value.Undef {
			found.Set(name, v)
		}
	}
	return found, err
}

func (r *Runtime) resolveFact(o factOwner) value.Value {
	v, err := r.call(o.file, nil, "facts.value", o.name)
	if err != nil {
		r.logFailure("Facter: Error while resolving custom fact fact='"+o.name.String()+"': ", err)
		return value.Undef
	}
	return v
}

// factOwner is a fact, and the first file to define it.
type factOwner struct {
	name value.Value
	file Plugin
}

// loadFacts loads the files, unless this Ruby has. It starts over without a file that ends Ruby.
func (r *Runtime) loadFacts() error {
	c := r.custom
	if r.child != nil && c.child == r.child {
		return nil
	}
	c.owners = nil
	for i, file := range c.files {
		if r.child == nil {
			if err := r.start(file); err != nil {
				return err
			}
		}
		names, err := r.call(file, nil, "facts.load", value.String(file.Path))
		if err != nil {
			r.logFailure("Facter: error while loading custom facts in "+filepath.Base(file.Path)+": ", err)
			if r.child == nil {
				c.files = slices.Concat(c.files[:i], c.files[i+1:])
				return r.loadFacts()
			}
			// What it defined before it failed still counts.
			names, _ = r.call(file, nil, "facts.names")
		}
		for _, name := range asList(names).from(len(c.owners)) {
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

func (r *Runtime) logFailure(prefix string, err error) {
	r.config.Log.Log(diag.Entry{Level: diag.Err, Message: prefix + diag.Render(err)})
}
