package compiler

import (
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// attribute is one name => value. The resources of one statement share it, so
// it is replaced, never changed; but see declared.relate.
type attribute struct {
	catalog.Param
	// source is the code that set it, which decides who may override it.
	source *definition
	// appends marks +>.
	appends bool
	// growable says that Value is an array which no variable shares.
	growable bool
}

// attributes keeps the order of writing, and undef values, which cancel defaults.
type attributes []*attribute

func (list attributes) index(name string) int {
	return slices.IndexFunc(list, func(a *attribute) bool { return a.Name == name })
}

func (list attributes) find(name string) *attribute {
	if i := list.index(name); i >= 0 {
		return list[i]
	}
	return nil
}

func (list attributes) value(name string) value.Value {
	if a := list.find(name); a != nil {
		return a.Value
	}
	return value.Undef
}

// countSet counts the attributes that are not undef.
func (list attributes) countSet() (count int) {
	for _, a := range list {
		if a.Value != value.Undef {
			count++
		}
	}
	return count
}

// with returns the list, which it may change, with a in place of any of its name.
func (list attributes) with(a *attribute) attributes {
	if i := list.index(a.Name); i >= 0 {
		list[i] = a
		return list
	}
	return append(list, a)
}

// declared is a resource while it is being compiled. Either schema or def is set.
type declared struct {
	ref value.Ref
	// title is as it was given, and nil for a class or node. Only create_resources() can
	// give one that is not a String, as modules do with port numbers.
	title      value.Value
	kind       catalog.Kind
	pos        diag.Pos
	schema     *resource.Schema
	def        *definition
	attributes attributes
	tags       tagSet
	// in is the body that declared it, and source the code that may amend it.
	in       *body
	source   *definition
	contents []*declared
	// includedAt is the call that declared a class, which has no pos.
	includedAt diag.Pos
	// named is what the title gives to the namevars, if the type parses titles.
	named *value.Hash
	// variables is kept for a type's Compile hook.
	variables *eval.Scope
	// passesOn is what an index has last worked out of a container's tags.
	passesOn inheritedTerms

	virtual, exported bool
	// exporter is the node that a collected resource came from; offered marks one that is not collected yet.
	exporter string
	offered  bool
	// evaluated is set as a class's or define's body starts; amended, if it is overridden later.
	evaluated, amended bool
	// builtIn marks the resources that every catalog has.
	builtIn bool
	// loose marks one that the body which declares it does not contain: a capability, an instance or a component.
	loose bool
}

func (r *declared) isClass() bool { return r.ref.Type == "Class" }

// typeInAnyCase returns the name of the type, in lower case if that is at hand.
func (r *declared) typeInAnyCase() string {
	switch {
	case r.schema != nil && strings.EqualFold(r.schema.Name, r.ref.Type):
		return r.schema.Name
	case r.def != nil && r.def.kind == defineDefinition:
		return r.def.name
	}
	return r.ref.Type
}

func (r *declared) hasOddTitle() bool { return r.title != nil && r.title.Kind() != value.KindString }

func (r *declared) accepts(name string) bool {
	if r.schema != nil {
		return r.schema.Accepts(name)
	}
	return r.def.accepts(name)
}

// set gives r an attribute. Tags that it adds stay, even if it is replaced.
func (r *declared) set(a *attribute) error {
	r.attributes = r.attributes.with(a)
	if a.Name == "tag" {
		return r.tags.add(a.Value)
	}
	return nil
}

// setValue sets an attribute that no code wrote, in the name of r's own source.
func (r *declared) setValue(name string, v value.Value, pos diag.Pos, origin catalog.Origin) error {
	param := catalog.Param{Name: name, Value: v, Pos: pos, Origin: origin}
	return r.set(r.in.c.slabs.attributes.Hold(attribute{Param: param, source: r.source}))
}

func (r *declared) arguments() []eval.Argument {
	args := make([]eval.Argument, 0, len(r.attributes))
	for _, a := range r.attributes {
		args = append(args, eval.Argument{Name: a.Name, Value: passed(a.Value)})
	}
	return args
}

// hasTag reports whether r, or anything that declared it, has a tag.
func (r *declared) hasTag(tag string) bool {
	return slices.Contains(r.tags, tag) || r.in.resource != r && r.in.resource.hasTag(tag)
}

// snapshot returns a copy for a function to read.
func (r *declared) snapshot() *catalog.Resource {
	out := r.bare()
	out.Tags = slices.Clone(r.tags)
	for _, a := range r.attributes {
		if a.Value != value.Undef {
			p := a.Param
			p.Value = passed(p.Value)
			out.Params = append(out.Params, p)
		}
	}
	return out
}

func (r *declared) bare() *catalog.Resource {
	kind := r.kind
	if kind == "" {
		kind = catalog.KindUnknown
	}
	return r.in.c.slabs.finished.Hold(catalog.Resource{Type: r.ref.Type, Title: r.ref.Title, Kind: kind, Pos: r.pos, Exported: r.exported})
}

// isNameArgument holds for the attributes that do not become variables as the others do.
func isNameArgument(arg eval.Argument) bool { return arg.Name == "name" || arg.Name == "title" }
