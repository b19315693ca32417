package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
)

// requireClass returns a class, or an error with the given message.
func (c *Compiler) requireClass(name string, message func() string) (*definition, error) {
	class, err := c.findDefinition(classDefinition, name)
	if class != nil || err != nil {
		return class, err
	}
	name = plainName(name)
	missing := diag.Errorf(diag.Pos{}, "%s", message()).Suggest(name, c.definitionNames(name))
	if c.definitions[name] != nil {
		missing.Hint = fmt.Sprintf("'%s' is a defined type: declare it with %[1]s { 'title': }.", name)
	}
	return nil, missing
}

// include declares the classes that are new, and only then evaluates them.
func (b *body) include(names []string) ([]*declared, error) {
	if b.c.apps.holdsBack() {
		b.c.ignoreIncludes(names)
		return nil, nil
	}
	classes := make([]*definition, len(names))
	for i, name := range names {
		missing := func() string { return "Could not find class ::" + name + " for " + b.c.opts.Node }
		var err error
		if classes[i], err = b.c.requireClass(name, missing); err != nil {
			return nil, err
		}
	}
	resources := make([]*declared, len(classes))
	for i, class := range classes {
		var err error
		if resources[i], err = b.ensure("class", class); err != nil {
			return nil, err
		}
	}
	for _, r := range resources {
		if err := b.c.evaluate(r); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

// ensure returns the resource of a class or node, which it declares if need be.
func (b *body) ensure(typeName string, d *definition) (*declared, error) {
	ref := value.NewRef(typeName, d.name)
	if r := b.c.table[ref]; r != nil {
		return r, nil
	}
	r := &declared{ref: ref, def: d, source: d}
	return r, b.addContainer(r, nil)
}

// addContainer declares a class or node, after the class that it inherits from.
func (b *body) addContainer(r *declared, given attributes) error {
	if err := b.initialize(r, given); err != nil {
		return err
	}
	if class := r.def; class.inherits != "" {
		parent, err := b.c.requireClass(class.inherits, func() string {
			return fmt.Sprintf("Could not find parent resource type '::%s' of type hostclass in %s", plainName(class.inherits), b.scope.Environment())
		})
		if err != nil {
			return diag.Locate(err, class.pos.LineOnly())
		}
		for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
			if ancestor == class {
				return diag.Errorf(class.pos, "Class '%s' inherits from itself", class.name)
			}
		}
		class.parent = parent
		if _, err := b.ensure("class", parent); err != nil {
			return err
		}
	}
	b.c.tags.merge(r.tags)
	return b.c.add(r)
}

func (c *Compiler) addClass(name string) error {
	c.classes = append(c.classes, name)
	var tags tagSet
	err := tags.add(value.String(name))
	c.tags.merge(tags)
	return err
}

func (c *Compiler) evaluateNode() error {
	if len(c.nodes) == 0 || c.opts.WithoutNodes {
		return nil
	}
	node, groups, err := c.matchNode(strings.ToLower(c.opts.Node))
	if node == nil && err == nil {
		node, groups, err = c.matchNode("default")
	}
	if err != nil {
		return err
	}
	if node == nil {
		return fmt.Errorf("Could not find node statement with name 'default' or '%s'", c.opts.Node)
	}
	r, err := c.top.ensure("node", node)
	if err != nil {
		return err
	}
	b, err := c.enter(r)
	if err != nil {
		return err
	}
	c.node = b
	b.scope.SetMatch(groups)
	defer b.scope.SetMatch(nil)
	return b.scope.Run(node.code, false)
}

// evaluate runs the body of a class or define, once.
func (c *Compiler) evaluate(r *declared) error {
	if r.evaluated {
		return nil
	}
	b, err := c.enter(r)
	if err != nil {
		return err
	}
	return b.scope.Run(r.def.code, true)
}

// enter does all that comes before the first statement of a body.
func (c *Compiler) enter(r *declared) (*body, error) {
	r.evaluated = true
	r.tags.merge(r.in.resource.tags)
	d := r.def
	b := c.slabs.bodies.Hold(body{c: c, resource: r, source: d, parent: r.in})
	if d.parent != nil {
		if err := c.evaluate(c.table[value.NewRef("class", d.parent.name)]); err != nil {
			return nil, err
		}
		if b.parent = d.parent.body; b.parent == nil {
			return nil, fmt.Errorf("Could not find scope for %s", d.parent.name)
		}
	}
	title, name := cmp.Or[value.Value](r.title, value.String(r.ref.Title)), r.attributes.value("name")
	if !value.Truthy(name) {
		name = title
	}
	switch d.kind {
	case classDefinition:
		b.scope, d.body = b.parent.scope.NewClass(d.name, b, d.parent != nil), b
		title, name = value.String(d.name), value.String(strings.ToLower(name.String()))
	case nodeDefinition:
		b.scope = c.ev.NewNode(b)
	case defineDefinition:
		b.scope = b.parent.scope.NewScope(b)
	}
	b.scope.Reserve(len(d.params))
	if d.kind != defineDefinition {
		if err := c.addClass(d.name); err != nil {
			return nil, err
		}
	}
	b.scope.Bind("module_name", value.String(d.module))
	b.scope.Bind("caller_module_name", value.String(b.parent.source.module))
	if err := b.consumeCapabilities(); err != nil {
		return nil, err
	}
	if err := b.lookUpParameters(); err != nil {
		return nil, err
	}
	b.scope.Bind("title", title)
	b.scope.Bind("name", name)
	if err := b.bindParameters(); err != nil {
		return nil, err
	}
	if err := b.exportCapabilities(); err != nil {
		return nil, err
	}
	return b, c.placeInStage(r)
}

// lookUpParameters asks Hiera for each parameter of a class that is missing or undef.
func (b *body) lookUpParameters() error {
	r := b.resource
	if !r.isClass() {
		return nil
	}
	given := r.attributes
	for _, p := range r.def.params {
		if given.value(p.Name) != value.Undef {
			continue
		}
		v, pos, err := b.c.opts.Data.Parameter(b.scope, r.def.name+"::"+p.Name)
		if err == nil && v != nil && (v != value.Undef || p.Default == nil) {
			err = r.setValue(p.Name, v, pos, catalog.FromData)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *body) bindParameters() error {
	r := b.resource
	args := slices.DeleteFunc(r.arguments(), isNameArgument)
	for i := range args {
		args[i].Value = b.c.copier.Copy(args[i].Value)
	}
	return b.scope.BindParameters(r.ref.Label(), r.def.params, args, func(p *syntax.Param, v value.Value) (value.Value, error) {
		return b.c.copier.Copy(passed(v)), r.setValue(p.Name, v, p.At, catalog.FromDefault)
	})
}

// placeInStage puts a class in its stage, which by default is that of its declarer.
func (c *Compiler) placeInStage(r *declared) error {
	if !r.isClass() {
		return nil
	}
	chosen := r.attributes.find("stage")
	if chosen == nil || !value.Truthy(chosen.Value) {
		chosen = r.in.resource.attributes.find("stage")
	}
	ref := value.Ref{Type: "Stage", Title: "main"}
	if chosen != nil && value.Truthy(chosen.Value) {
		ref.Title = chosen.Value.String()
	}
	stage := c.find(ref)
	if stage == nil {
		return c.notFound(diag.Errorf(diag.Pos{}, "Could not find stage %s specified by %s", ref.Title, r.ref.Label()), ref)
	}
	c.contain(stage, r)
	if stage.builtIn || value.Truthy(r.attributes.value("stage")) {
		return nil
	}
	return r.setValue("stage", value.String(stage.ref.Title), chosen.Pos, catalog.FromDefault)
}
