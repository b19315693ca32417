package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/loader"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

func (c *Compiler) finishResources() error {
	for _, r := range c.resources {
		if r.builtIn {
			continue
		}
		if err := c.amendLate(r); err != nil {
			return err
		}
		if !r.evaluated {
			r.tags.merge(r.in.resource.tags)
		}
		if err := c.checkAttributes(r); err != nil {
			return err
		}
	}
	return c.passDownFromMain()
}

// amendLate applies the overrides that did not find r when they were evaluated.
func (c *Compiler) amendLate(r *declared) error {
	for _, o := range c.overrides[r.ref] {
		if err := c.amend(r, o); err != nil {
			return err
		}
	}
	delete(c.overrides, r.ref)
	return nil
}

func (c *Compiler) checkAttributes(r *declared) error {
	if r.schema == nil {
		if r.evaluated && !r.amended && r.attributes.find("title") == nil {
			return nil
		}
		return diag.Locate(c.ev.CheckParameters(r.ref.Label(), r.def.params, r.arguments()), r.pos.LineOnly())
	}
	for _, a := range r.attributes {
		if (a.Name == export || a.Name == consume) && !r.schema.Accepts(a.Name) {
			if err := c.checkBuiltInExchange(r, a); err != nil {
				return err
			}
		} else if !r.schema.Accepts(a.Name) {
			// Puppet names the declaration; the attribute itself is what the user must find.
			unknown := diag.Errorf(a.Pos, "no parameter named '%s'%s on %s", a.Name, spaced("", r.pos), r.ref.Label())
			return unknown.Suggest(a.Name, r.schema.AcceptedNames())
		}
	}
	return nil
}

// passDownFromMain gives tags and metaparameters, other than relationships, to
// what their containers hold. Puppet starts at Class[main], so it reaches only
// what the top level declares or contains: other classes hang from their stage.
func (c *Compiler) passDownFromMain() error {
	queue, seen := []*declared{c.top.resource}, map[*declared]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		container := queue[0]
		if len(container.contents) == 0 || seen[container] {
			continue
		}
		seen[container] = true
		inherited := slices.DeleteFunc(slices.Clone(container.attributes), func(a *attribute) bool {
			return a.Value == value.Undef || !resource.IsMetaparameter(a.Name) || isRelationship(a.Name)
		})
		for _, r := range container.contents {
			for _, a := range inherited {
				if r.attributes.value(a.Name) != value.Undef {
					continue
				}
				if err := r.set(a); err != nil {
					return err
				}
			}
			r.tags.merge(container.tags)
		}
		queue = append(queue, container.contents...)
	}
	return nil
}

func isRelationship(name string) bool {
	_, ok := resource.RelationKindOf(name)
	return ok
}

// checkLeftovers refuses overrides and calls of realize() that found nothing.
func (c *Compiler) checkLeftovers() error {
	if refs := slices.DeleteFunc(c.overridden, func(ref value.Ref) bool { return c.overrides[ref] == nil }); len(refs) > 0 {
		return c.notFound(diag.Errorf(c.overrides[refs[0]][0].pos, "Could not find resource(s) %s for overriding", labels(refs)), refs[0])
	}
	var refs []value.Ref
	var first diag.Pos
	for _, each := range c.collectors {
		if len(each.wanted) > 0 {
			refs, first = append(refs, each.wanted...), cmp.Or(first, each.pos)
		}
	}
	if len(refs) > 0 {
		return c.notFound(diag.Errorf(first, "Failed to realize virtual resources %s", labels(refs)), refs[0])
	}
	return nil
}

func labels(refs []value.Ref) string { return strings.Join(labelList(refs), ", ") }

func (c *Compiler) checkRelationships() error {
	for _, r := range c.resources {
		for _, a := range r.attributes {
			if r.virtual || !isRelationship(a.Name) {
				continue
			}
			if err := c.checkRelated(a, a.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRelated checks a relationship's value, or a part of that.
func (c *Compiler) checkRelated(a *attribute, v value.Value) error {
	items, isArray := v.(value.Array)
	for _, item := range items {
		if err := c.checkRelated(a, item); err != nil {
			return err
		}
	}
	if isArray || v == value.Undef {
		return nil
	}
	ref, err := reference(v)
	if err != nil {
		return diag.Locate(err, a.Pos)
	}
	if c.find(ref) == nil {
		return c.notFound(diag.Errorf(a.Pos, "Could not find resource '%s' in parameter '%s'", ref.Label(), a.Name), ref)
	}
	return nil
}

func related(v value.Value) value.Array {
	return slices.DeleteFunc(value.Flatten(v), func(item value.Value) bool { return item == value.Undef })
}

// catalog returns what a node is given: nothing that is still virtual.
func (c *Compiler) catalog() (*catalog.Catalog, error) {
	out := &catalog.Catalog{
		Name: c.opts.Node, Environment: c.top.scope.Environment(), Tags: c.tags.list, Classes: c.classes,
		Resources: make([]*catalog.Resource, 0, len(c.resources)),
		Edges:     make([]catalog.Edge, 0, len(c.edges)),
	}
	for _, r := range c.resources {
		if r.virtual {
			continue
		}
		finished, err := c.complete(r)
		if err != nil {
			return nil, err
		}
		if r.def != nil {
			lowerNames(finished)
		}
		out.Resources = append(out.Resources, finished)
	}
	for _, e := range c.edges {
		if !e.source.virtual && !e.target.virtual {
			out.Edges = append(out.Edges, catalog.Edge{Source: e.source.ref, Target: e.target.ref})
		}
	}
	return out, nil
}

// lowerNames spells a parameter such as $listenPort as Puppet's catalog does. An export keeps its own spelling, which its collector needs.
func lowerNames(container *catalog.Resource) {
	for i, p := range container.Params {
		lower := strings.ToLower(p.Name)
		if lower != p.Name && container.Param(lower) == nil {
			container.Params[i].Name = lower
		}
	}
}

// complete returns r finished, and as its type's hook leaves it.
func (c *Compiler) complete(r *declared) (*catalog.Resource, error) {
	finished := r.finished()
	if r.variables != nil {
		if err := r.schema.Compile(hook{r.variables, c.opts.Loader}, finished); err != nil {
			return nil, diag.Locate(fmt.Errorf("%s: %w", r.ref.Label(), err), r.pos)
		}
	}
	return finished, nil
}

// finished returns r as a catalog has it: with what its title implies, without
// undef values, and without a namevar that only repeats the title.
func (r *declared) finished() *catalog.Resource {
	out := r.bare()
	out.Tags = r.tags
	out.Params = r.in.c.slabs.params.Empty(r.attributes.countSet() + r.named.Len())
	name := namevar(r.in.c.keyAttributes(r.schema))
	put := func(p catalog.Param) {
		if earlier := out.Param(p.Name); earlier != nil {
			*earlier = p
		} else {
			out.Params = append(out.Params, p)
		}
	}
	for key, v := range r.named.All() {
		put(catalog.Param{Name: key.String(), Value: v, Pos: r.pos})
	}
	for _, a := range r.attributes {
		if a.Value == value.Undef {
			continue
		}
		p := a.Param
		p.Value = catalogValue(p.Name, p.Value)
		// No attribute repeats another, so only what the title gave can be there already.
		if _, fromTitle := r.named.Field(p.Name); fromTitle {
			put(p)
		} else {
			out.Params = append(out.Params, p)
		}
	}
	if p := out.Param("name"); p != nil && name != "name" {
		renamed := *p
		renamed.Name = name
		out.Delete("name")
		put(renamed)
	}
	v, named := out.Get(name)
	switch implied := r.builtIn && r.ref.Title == "main" || r.hasOddTitle(); {
	case implied && !named: // the title is not a String, so its text does not repeat it
		out.Params = slices.Insert(out.Params, 0, catalog.Param{Name: name, Value: value.String(r.ref.Title), Pos: r.pos})
	case named && value.Equal(v, cmp.Or[value.Value](r.title, value.String(r.ref.Title))):
		out.Delete(name)
	}
	return out
}

// hook implements resource.Compiler.
type hook struct {
	scope  *eval.Scope
	loader *loader.Loader
}

func (h hook) Variables() *value.Hash { return h.scope.Visible() }

func (h hook) Template(name string) (string, error) {
	path, ok := h.loader.TemplatePath(name)
	if !ok {
		return "", diag.Errorf(diag.Pos{}, "Could not find template '%s'", name).Suggest(name, h.loader.TemplateNames(name))
	}
	return path, nil
}
