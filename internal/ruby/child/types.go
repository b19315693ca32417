package child

import (
	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Type is a Ruby type within one run.
type Type struct {
	runtime *Runtime
	plugin  Plugin
	schema  *resource.Schema
	// prefetched remembers each provider's prefetch, to repeat it for a new child.
	prefetched map[string]*prefetch
	// quietAt is the run's epoch after the type last read or compared a resource.
	quietAt uint64
}

type prefetch struct {
	ids   value.Array
	child *child
}

// Type returns a module's type. A Runtime serves one run, until EndRun.
func (r *Runtime) Type(run *resource.Run, p Plugin) (*Type, error) {
	schema, err := r.loadedSchema(p)
	if err != nil {
		return nil, err
	}
	return r.Host(run, p, schema), nil
}

// Host returns the Ruby form of a native type such as package, which
// runs the resources whose provider comes from a module.
func (r *Runtime) Host(run *resource.Run, p Plugin, schema *resource.Schema) *Type {
	if r.run == nil {
		r.run = &runState{Run: run, ids: map[*catalog.Resource]int{}}
		r.facts = run.Facts
	}
	return &Type{runtime: r, plugin: p, schema: schema, prefetched: map[string]*prefetch{}}
}

// InRun reports whether a run has a type or a provider in Ruby.
func (r *Runtime) InRun() bool { return r.run != nil }

// EndRun forgets a run's resources, so that the Runtime can serve another.
func (r *Runtime) EndRun() error {
	r.raised = nil
	ran := r.run != nil && r.child != nil
	if r.run = nil; !ran {
		return nil
	}
	_, err := r.call(Plugin{Kind: "end of", Name: "a run"}, nil, "types.end_run")
	return err
}

func (t *Type) call(operation string, args ...value.Value) (value.Value, error) {
	return t.runtime.call(t.plugin, nil, "types."+operation, append(value.Array{value.String(t.schema.Name)}, args...)...)
}

// epoch is 0 where nothing counts the changes.
func (t *Type) epoch() uint64 {
	if t.runtime.run == nil || t.runtime.run.Epoch == nil {
		return 0
	}
	return t.runtime.run.Epoch()
}

// isUndisturbed reports whether the run has changed nothing, and run no other plugin, since the type last read a resource.
func (t *Type) isUndisturbed() bool { return t.quietAt != 0 && t.quietAt == t.epoch() }

// Schema implements resource.Type.
func (t *Type) Schema() *resource.Schema { return t.schema }

// Declare implements resource.Type.
func (t *Type) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	in := &instance{owner: t, ctx: ctx, decl: decl}
	id := t.runtime.run.add(resource.Entry{Decl: decl, Instance: in})
	in.id = value.Int(id)
	m := t.runtime.run.members[id]
	m.ctx = ctx
	described, err := in.call("declare", m.describe())
	if err != nil {
		return nil, err
	}
	in.name = field(described, "name").String()
	in.title = field(described, "title").String()
	in.key = asList(field(described, "key")).texts()
	in.abilities = asList(field(described, "abilities")).texts()
	return in, nil
}

// Prefetch implements resource.Prefetcher.
func (t *Type) Prefetch(provider string, instances []resource.Instance) error {
	batch := &prefetch{}
	for _, one := range instances {
		if in, ours := one.(*instance); ours {
			batch.ids, in.prefetchedBy = append(batch.ids, in.id), provider
		}
	}
	t.prefetched[provider] = batch
	return t.prefetchOnce(provider)
}

func (t *Type) prefetchOnce(provider string) error {
	batch := t.prefetched[provider]
	if batch == nil || provider == "" || (batch.child != nil && batch.child == t.runtime.child) {
		return nil
	}
	_, err := t.call("prefetch", value.String(provider), batch.ids)
	batch.child = t.runtime.child
	return err
}

// Finish implements resource.Finisher.
func (t *Type) Finish(provider string) error {
	if provider == "" {
		return nil
	}
	_, err := t.call("finish", value.String(provider))
	return err
}

// List implements resource.Lister.
func (t *Type) List() ([]*catalog.Resource, error) {
	found, err := t.call("list")
	var decls []*catalog.Resource
	for _, offer := range asList(found) {
		decls = append(decls, t.runtime.run.offered(offer))
	}
	return decls, err
}

// Preferred returns the one of some providers from modules that is this node's default, or "".
func (t *Type) Preferred(candidates []string) (string, error) {
	name, err := t.call("preferred", value.Strings(candidates))
	if err != nil {
		return "", err
	}
	return name.String(), nil
}
