package compiler

import (
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

// body is the evaluation of one class, define or node. It implements eval.Container.
type body struct {
	c        *Compiler
	resource *declared
	source   *definition
	scope    *eval.Scope
	// parent is the body that declared this one or, for a class that inherits,
	// its parent's. Resource defaults come down this chain.
	parent   *body
	defaults map[string]attributes
	// blanket holds defaults for every type, which win over this body's own.
	blanket attributes
}

func (b *body) Evaluate(n syntax.Node) (value.Value, error) {
	switch n := n.(type) {
	case *syntax.Resource:
		return b.resourceStatement(n)
	case *syntax.Defaults:
		return b.defaultsStatement(n)
	case *syntax.Override:
		return b.overrideStatement(n)
	case *syntax.Collect:
		return b.collectStatement(n)
	case *syntax.Relationship:
		return b.arrowStatement(n)
	}
	return nil, fmt.Errorf("a %T is not a statement", n)
}

func (b *body) Module() string { return b.source.module }

func (b *body) EnclosingClass() string {
	for b.source.kind != classDefinition {
		b = b.parent
	}
	return b.source.name
}

func (b *body) Container() value.Ref { return b.resource.ref }

func (b *body) Mutated(name string, v value.Value) {
	if a := b.resource.attributes.find(name); a != nil && name != "name" {
		changed := *a
		changed.Value, changed.growable = v, false
		b.resource.attributes = b.resource.attributes.with(&changed)
	}
}

func (b *body) Defaults(typeName string) *value.Hash {
	defaults := value.NewHash(0)
	for _, a := range b.defaultsFor(typeName) {
		defaults.SetField(a.Name, passed(a.Value))
	}
	return defaults
}

func (b *body) SetBlanketDefault(pos diag.Pos, name string, v value.Value) {
	param := catalog.Param{Name: name, Value: v, Pos: pos, Origin: catalog.FromDefault}
	b.blanket = b.blanket.with(&attribute{Param: param, source: b.source})
}

func (b *body) Classes() []string { return slices.Clone(b.c.classes) }

func (b *body) Tags() []string { return slices.Clone(b.resource.tags) }

func (b *body) AllTags() []string { return slices.Clone(b.c.tags.list) }

func (b *body) IsResourceType(name string) (bool, error) {
	t, err := b.c.resourceType(name)
	return t != nil, err
}

func (b *body) ResourceTypeNames(near string) []string {
	return append(b.c.definitionNames(near), b.c.opts.Types.Names()...)
}

func (b *body) Resource(ref value.Ref) *catalog.Resource {
	if r := b.c.find(ref); r != nil {
		return r.snapshot()
	}
	return nil
}

func (b *body) Resources() []*catalog.Resource {
	var all []*catalog.Resource
	for _, r := range b.c.resources {
		if !r.virtual {
			all = append(all, r.snapshot())
		}
	}
	return all
}

func (b *body) Attribute(ref value.Ref, key value.Value, pos diag.Pos) (value.Value, error) {
	r := b.c.find(ref)
	if r == nil {
		var err error
		if r, err = b.c.beyond(ref); err != nil {
			return nil, err
		}
	}
	if r == nil {
		return nil, eval.Errorf(pos, "Resource not found: %s['%s']", ref.Type, ref.Title)
	}
	name := key.String()
	if key.Kind() != value.KindString || !r.accepts(name) {
		return nil, eval.Errorf(pos, "The resource %s['%s'] does not have a parameter called '%s'", ref.Type, ref.Title, name)
	}
	v := r.attributes.value(name)
	if v == value.Undef {
		v = r.in.defaultsFor(r.ref.Type).value(name)
	}
	return b.c.copier.Copy(passed(v)), nil
}
