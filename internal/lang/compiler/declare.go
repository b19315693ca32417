package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// declaration is resources of one type that have the same attributes.
type declaration struct {
	pos        diag.Pos
	form       syntax.Form
	typeName   string
	titles     value.Array
	attributes attributes
}

func (b *body) resourceStatement(n *syntax.Resource) (value.Value, error) {
	typeName, err := b.declaredType(n.Type)
	if err != nil {
		return nil, err
	}
	if n.Form == syntax.Exported && b.c.opts.Exported == nil {
		b.c.ev.Warn(noStore+"the export is ignored", n.At)
	}
	var room [1]declaration
	declarations := slices.Grow(room[:0], len(n.Bodies))[:len(n.Bodies)]
	var shared attributes
	seen := map[value.Value]bool{}
	for i := range n.Bodies {
		d := &declarations[i]
		*d = declaration{pos: n.At, form: n.Form, typeName: typeName}
		hadDefault := len(seen) > 0 && seen[value.Default]
		if d.titles, err = b.titles(n, n.Bodies[i].Title, seen); err != nil {
			return nil, err
		}
		if d.attributes, err = b.attributes(n.Bodies[i].Attributes, catalog.FromDeclaration); err != nil {
			return nil, err
		}
		if twice := repeated(d.attributes); twice != nil {
			return nil, eval.Errorf(n.At, "The attribute '%s' has already been set", twice.Name)
		}
		if len(seen) > 0 && seen[value.Default] && !hadDefault {
			shared = d.attributes
		}
	}
	refs := make(value.Array, 0, len(n.Bodies))
	for _, d := range declarations {
		d.attributes = overlaid(shared, d.attributes)
		if refs, err = b.declare(d, refs); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

func repeated(list attributes) *attribute {
	for i, a := range list {
		if list[:i].index(a.Name) >= 0 {
			return a
		}
	}
	return nil
}

// overlaid returns base with top laid over it, and changes neither.
func overlaid(base, top attributes) attributes {
	if len(base) == 0 {
		return top
	}
	out := slices.Clone(base)
	for _, a := range top {
		out = out.with(a)
	}
	return out
}

// declaredType returns the name of the type before a resource statement's brace.
func (b *body) declaredType(n syntax.Node) (string, error) {
	if name, ok := n.(*syntax.Name); ok {
		return name.Text, nil
	}
	v, err := b.scope.Eval(n)
	if err != nil {
		return "", err
	}
	written := n
	if access, ok := n.(*syntax.Access); ok {
		written = access.X
	}
	if _, named := written.(*syntax.TypeName); named {
		if t, ok := v.(*datatype.Type); ok && t.Base() == datatype.BaseClass {
			return "class", nil
		}
		if name := typeNameOf(v); name != "" {
			return name, nil
		}
	}
	return "", illegalType(n, v)
}

// typeNameOf returns "File" for the type File, and "" for any other kind of value.
func typeNameOf(v value.Value) string {
	if t, ok := v.(*datatype.Type); ok && t.Base() == datatype.BaseResource {
		return t.Name()
	}
	return ""
}

func illegalType(n syntax.Node, v value.Value) error {
	return eval.Errorf(n.Pos(), "Illegal Resource Type expression, expected result to be a type name, or untitled Resource, got %s", eval.TypeOf(v))
}

// titles evaluates a body's titles. It notes them, and `default`, in seen.
func (b *body) titles(statement *syntax.Resource, n syntax.Node, seen map[value.Value]bool) (value.Array, error) {
	v, err := b.scope.Eval(n)
	if err != nil {
		return nil, err
	}
	if v == value.Undef {
		return nil, eval.Errorf(n.Pos(), "Missing title. The title expression resulted in undef")
	}
	if only, isText := v.(value.String); isText && only != "" && len(statement.Bodies) == 1 {
		return value.Array{v}, nil
	}
	var titles value.Array
	for i, title := range value.Flatten(v) {
		switch {
		case title == value.Undef:
			return nil, eval.Errorf(n.Pos(), "Missing title at index %d. The title expression resulted in an undef title", i)
		case title.Kind() != value.KindString && title != value.Default:
			return nil, eval.Errorf(n.Pos(), "Illegal title type at index %d. Expected String, got %s", i, eval.TypeOf(title))
		case title == value.String(""):
			return nil, eval.Errorf(n.Pos(), "Empty string title at %d. Title strings must have a length greater than zero.", i)
		case seen[title]:
			return nil, eval.Errorf(statement.At, "The title '%s' has already been used in this resource expression", title)
		case title != value.Default:
			titles = append(titles, title)
		}
		seen[title] = true
	}
	return titles, nil
}

// attributes evaluates a list of attributes, which may then repeat a name.
func (b *body) attributes(list []syntax.Attribute, origin catalog.Origin) (attributes, error) {
	out := attributes(b.c.slabs.lists.Empty(len(list)))
	written := b.c.slabs.attributes.Take(len(list))
	for i := range list {
		n := &list[i]
		v, err := b.scope.Eval(n.Value)
		if err != nil {
			return nil, err
		}
		if n.Name != "*" {
			written[i] = attribute{Param: catalog.Param{Name: n.Name, Value: v, Pos: n.At, Origin: origin}, source: b.source, appends: n.Append}
			out = append(out, &written[i])
			continue
		}
		hash, ok := v.(*value.Hash)
		if !ok {
			return nil, eval.Errorf(n.Value.Pos(), "Expected value of type Hash, got %s", eval.TypeOf(v))
		}
		if out, err = b.appendHash(out, hash, n.At, origin); err != nil {
			return nil, err
		}
	}
	for _, a := range out {
		if b.c.ev.HasMadeIterator() && holds(a.Value, isIterator) {
			return nil, eval.Errorf(a.Pos, "Use of an Iterator is not supported here")
		}
	}
	return out, nil
}

func (b *body) appendHash(out attributes, hash *value.Hash, pos diag.Pos, origin catalog.Origin) (attributes, error) {
	out = slices.Grow(out, hash.Len())
	given := make([]attribute, hash.Len())
	for i, pair := range hash.Pairs() {
		name, ok := ruby.Plain(pair.Key).(value.String)
		if !ok {
			return nil, fmt.Errorf("the name of an attribute must be a String, got %s", value.Inspect(pair.Key))
		}
		given[i] = attribute{Param: catalog.Param{Name: string(name), Value: pair.Value, Pos: pos, Origin: origin}, source: b.source}
		out = append(out, &given[i])
	}
	return out, nil
}

// Declare implements fn.Catalog.
func (b *body) Declare(pos diag.Pos, typeName, title string, params *value.Hash) error {
	list, err := b.appendHash(nil, params, pos, catalog.FromDeclaration)
	if err != nil {
		return err
	}
	return b.declareByName(pos, typeName, value.Array{value.String(title)}, list)
}

// declareByName declares resources of a type whose name may start with @ or @@.
func (b *body) declareByName(pos diag.Pos, typeName string, titles value.Array, list attributes) error {
	d := declaration{pos: pos, titles: titles, attributes: list}
	if rest, ok := strings.CutPrefix(typeName, "@@"); ok {
		d.form, typeName = syntax.Exported, rest
	} else if rest, ok := strings.CutPrefix(typeName, "@"); ok {
		d.form, typeName = syntax.Virtual, rest
	}
	d.typeName = strings.ToLower(typeName)
	_, err := b.declare(d, nil)
	return err
}

// declare adds resources to the catalog, and appends their references to refs.
func (b *body) declare(d declaration, refs value.Array) (value.Array, error) {
	if strings.EqualFold(d.typeName, "class") {
		return b.declareClasses(d, refs)
	}
	t, err := b.c.requireType(d.typeName, "Unknown resource type: '%s'")
	if err != nil {
		return nil, err
	}
	kind := catalog.KindDefined
	if t.schema != nil {
		kind = catalog.KindPrimitive
	}
	for _, title := range d.titles {
		r := b.c.slabs.resources.Hold(declared{
			ref: value.Ref{Type: t.name, Title: title.String()}, title: title, kind: kind, pos: d.pos, schema: t.schema, def: t.def,
			source: b.source, virtual: d.form != syntax.Regular, exported: d.form == syntax.Exported,
		})
		if t.schema != nil && t.schema.Compile != nil {
			r.variables = b.scope.Snapshot()
		}
		if err := b.initialize(r, d.attributes); err != nil {
			return nil, err
		}
		if err := b.c.add(r); err != nil {
			return nil, err
		}
		refs = append(refs, r.ref)
	}
	return refs, nil
}

func (b *body) declareClasses(d declaration, refs value.Array) (value.Array, error) {
	if d.form != syntax.Regular {
		return nil, errors.New("Classes are not virtualizable")
	}
	for _, title := range d.titles {
		class, err := b.c.requireClass(title.String(), func() string { return "Could not find declared class " + title.String() })
		if err != nil {
			return nil, err
		}
		r := &declared{ref: value.NewRef("class", class.name), kind: catalog.KindClass, pos: d.pos, def: class, source: b.source}
		if err := b.declareClass(r, d.attributes); err != nil {
			return nil, err
		}
		refs = append(refs, r.ref)
	}
	return refs, nil
}

func (b *body) declareClass(r *declared, given attributes) error {
	if b.c.apps.holdsBack() {
		return b.placeClass(r, given)
	}
	if err := b.addContainer(r, given); err != nil {
		return err
	}
	if later, err := b.c.postpone(r); later || err != nil {
		return err
	}
	return b.c.evaluate(r)
}

// initialize gives a new resource its attributes, its own tags, and the
// defaults that are in force at this moment.
func (b *body) initialize(r *declared, given attributes) error {
	r.in = b
	defaults := b.defaultsFor(r.ref.Type)
	room := len(given) + len(defaults)
	if r.def != nil {
		room = max(room, len(r.def.params))
	}
	r.attributes = append(b.c.slabs.lists.Empty(room), given...)
	r.tags = append(b.c.slabs.tags.Empty(len(r.tags)+len(b.resource.tags)+ownTags), r.tags...)
	if err := r.tags.add(given.value("tag")); err != nil {
		return err
	}
	r.tags.addIfValid(r.typeInAnyCase())
	if !r.hasOddTitle() {
		r.tags.addIfValid(r.ref.Title)
	}
	for _, a := range defaults {
		if given.find(a.Name) != nil {
			continue
		}
		if err := r.set(a); err != nil {
			return err
		}
	}
	return nil
}

func (b *body) defaultsStatement(n *syntax.Defaults) (value.Value, error) {
	t, err := b.scope.Eval(n.Type)
	if err != nil {
		return nil, err
	}
	typeName := typeNameOf(t)
	if typeName == "" {
		return nil, illegalType(n.Type, t)
	}
	list, err := b.attributes(n.Attributes, catalog.FromDefault)
	if err != nil {
		return nil, err
	}
	if b.defaults == nil {
		b.defaults = map[string]attributes{}
	}
	b.defaults[typeName] = append(b.defaults[typeName], list...)
	if twice := repeated(b.defaults[typeName]); twice != nil {
		return nil, eval.Final(diag.Errorf(twice.Pos, "Default already defined for %s { %s }; cannot redefine", typeName, twice.Name))
	}
	return t, nil
}

// defaultsFor returns the defaults of a type in force here. The caller must not change them.
func (b *body) defaultsFor(typeName string) attributes {
	if b == nil {
		return nil
	}
	inherited, own := b.parent.defaultsFor(typeName), b.defaults[typeName]
	if len(b.blanket) > 0 {
		own = overlaid(own, b.blanket)
	}
	if len(own) == 0 {
		return inherited
	}
	return overlaid(inherited, own)
}

// isDefault reports whether any body up the chain has this value as a default.
func (b *body) isDefault(typeName, name string, v value.Value) bool {
	for ; b != nil; b = b.parent {
		if a := b.defaults[typeName].find(name); a != nil && value.Equal(a.Value, v) {
			return true
		}
	}
	return false
}
