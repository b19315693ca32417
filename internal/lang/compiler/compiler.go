// Package compiler turns an environment's code and one node's facts into a catalog.
//
//	compiler.go     Compiler, and the steps of a compile in Puppet's order
//	definitions.go  the classes, defines and nodes that manifests define
//	body.go         a class, define or node being evaluated, as package eval sees it
//	resource.go     a declared resource, and its attributes
//	table.go        finding resources by title or alias, and refusing duplicates
//	references.go   references inside the values of attributes
//	slab.go         allocating resources and their parts in bulk
//	tags.go         tags
//	declare.go      resource statements and resource defaults
//	classes.go      evaluating classes, defines and nodes
//	override.go     changing what is already declared
//	collect.go      collectors, and realize()
//	collect_index.go  finding what a query may match without testing all
//	exported.go     exported resources, to and from other nodes
//	classifier.go   what a node classifier says
//	site.go         the site, applications, and which components are this node's
//	mappings.go     produces and consumes: what export and consume do
//	capabilities.go finding a capability, here or in the store
//	environment.go  the environment catalog
//	arrows.go       -> and ~>
//	finish.go       checking the finished resources, and writing the catalog
//	trace.go        how a finished compile came to a resource
//	functions.go    include, defined, create_resources and the like
//
// Classes are evaluated where they are declared. Defines wait until the main
// manifest and the node are done, and then take turns with collectors until
// neither finds anything new. Arrows are drawn last.
package compiler

import (
	"context"
	"fmt"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/limit"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Types are the resource types that are not written in Puppet.
type Types interface {
	// Schema returns nil if no type has the name, which is in lower case.
	Schema(name string) (*resource.Schema, error)
	// Names lists the types, for suggestions.
	Names() []string
}

// Data supplies the class parameters that a declaration leaves out.
type Data interface {
	// Parameter looks up "class::name". The value is nil if it is not found.
	Parameter(scope fn.Scope, key string) (value.Value, diag.Pos, error)
}

// Options describes one compile.
type Options struct {
	eval.Options
	Types Types
	Data  Data
	// Node is the name that node statements are matched with.
	Node string
	// Classes are included after the node statement, as a node classifier's are.
	Classes []string
	// WithoutNodes evaluates no node statement, to try Classes alone.
	WithoutNodes bool
	// Trusted and ServerFacts are $trusted and $server_facts.
	Trusted, ServerFacts *value.Hash
	// Classification is what an external node classifier said.
	Classification Classification
	// Exported has the resources of other nodes. If it is nil, <<| |>> collects nothing.
	Exported Exported
	// Produced has the capabilities of other nodes. It may be nil.
	Produced Produced
}

// Compiler is the state of one compile.
type Compiler struct {
	opts Options
	ev   *eval.Evaluator
	top  *body
	// node is the body of the node statement, or top if there is none.
	node *body

	// copier copies a value as it becomes an attribute that code can read.
	copier value.Copier

	definitions map[string]*definition // classes and defines share one set of names
	nodes       []*definition
	nodeNames   map[string]*definition
	types       map[string]*resourceType
	// keys holds the key attributes of each type that has been used. Nil stands for classes and defines.
	keys map[*resource.Schema][]string

	// resources is in the order of declaration. The first two, Stage[main] and
	// Class[Settings], are in no other list.
	resources []*declared
	table     map[value.Ref]*declared
	byType    map[string][]*declared
	// waiting holds the defines that are not evaluated yet.
	waiting []*declared
	edges   []edge
	classes []string
	tags    catalogTags

	overrides  map[value.Ref][]*override // of resources that were not declared yet
	overridden []value.Ref               // the keys of overrides, in order
	collectors []*collector
	arrows     []arrow

	slabs slabs

	apps applications
	caps capabilities
}

// usualResources is about how many titles and aliases a real node's catalog has.
const usualResources = 800

type edge struct{ source, target *declared }

// New returns a Compiler whose top scope has the facts, but which has read no manifest.
func New(ctx context.Context, opts Options) (*Compiler, error) {
	c := &Compiler{
		opts:        opts,
		definitions: map[string]*definition{},
		nodeNames:   map[string]*definition{},
		types:       map[string]*resourceType{},
		keys:        map[*resource.Schema][]string{nil: {"name"}},
		table:       make(map[value.Ref]*declared, usualResources),
		byType:      map[string][]*declared{},
		overrides:   map[value.Ref][]*override{},
	}
	c.top = &body{c: c, source: &definition{kind: classDefinition}}
	opts.Libraries = append([]fn.Library{functions()}, opts.Libraries...)
	c.ev = eval.New(ctx, opts.Options, c.top)
	c.top.scope, c.node = c.ev.Top(), c.top

	for name, v := range opts.ServerFacts.All() {
		// Asking for a fact that does not exist starts Ruby, if any module has facts.
		if name != value.String("environment") {
			if _, isFact := opts.Facts.Fact(name.String()); isFact {
				continue
			}
		}
		c.top.scope.Bind(name.String(), v)
	}
	c.bindClassifierParameters()
	c.top.scope.Bind("trusted", opts.Trusted)
	c.top.scope.Bind("server_facts", opts.ServerFacts)
	c.top.scope.Bind("module_name", value.String(""))
	c.top.scope.Bind("title", value.String("main"))
	c.top.scope.Bind("name", value.String("main"))
	return c, c.declareMain()
}

// declareMain declares the three resources that every catalog starts with.
func (c *Compiler) declareMain() error {
	stageType, err := c.resourceType("stage")
	if err != nil || stageType == nil {
		return fmt.Errorf("cannot find the type stage: %w", err)
	}
	settings := &definition{kind: classDefinition, name: "settings"}
	c.definitions[settings.name] = settings
	stage := &declared{ref: value.NewRef("stage", "main"), kind: catalog.KindPrimitive, schema: stageType.schema, tags: tagSet{"stage"}}
	settingsClass := &declared{ref: value.NewRef("class", "settings"), def: settings, tags: tagSet{"class", "settings"}}
	main := &declared{ref: value.NewRef("class", "main"), def: c.top.source, tags: tagSet{"class"}}
	c.resources = []*declared{stage, settingsClass, main}
	for _, r := range c.resources {
		r.in, r.source, r.evaluated, r.builtIn = c.top, c.top.source, r.def != nil, true
		c.table[r.ref] = r
	}
	c.contain(stage, settingsClass)
	c.contain(stage, main)
	c.top.resource, c.top.source.body = main, c.top
	settings.body = &body{c: c, resource: settingsClass, source: settings, parent: c.top}
	settings.body.scope = c.top.scope.NewClass("settings", settings.body, false)
	settings.body.scope.Bind("title", value.String("settings"))
	settings.body.scope.Bind("name", value.String("settings"))
	return c.addClass("settings")
}

// Scope returns the top scope, for commands that evaluate less than a catalog.
func (c *Compiler) Scope() *eval.Scope { return c.top.scope }

// Resolve makes the calls that the Deferred values in v stand for.
func (c *Compiler) Resolve(v value.Value) (value.Value, error) {
	v, err := c.ev.Resolve(v, diag.Pos{})
	return v, eval.Stray(err)
}

// Import takes in the definitions of manifests, and evaluates nothing.
func (c *Compiler) Import(files []*loader.File) error {
	for _, file := range files {
		if err := c.importFile(file); err != nil {
			return err
		}
	}
	return nil
}

// Compile evaluates the main manifest, and returns the catalog without its
// version and identifiers. It may be called once.
func (c *Compiler) Compile(manifest []*loader.File) (*catalog.Catalog, error) {
	steps := []func() error{
		func() error { return c.Import(manifest) },
		func() error { return c.evaluateMain(manifest) },
		c.evaluateSite,
		c.evaluateNode,
		c.declareClassified,
		c.includeNodeClasses,
		c.evaluateApplications,
		c.evaluateRest,
		c.settleCapabilities,
		c.drawArrows,
		c.finishResources,
		c.checkLeftovers,
		c.checkRelationships,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, eval.Stray(err)
		}
	}
	return c.catalog()
}

func (c *Compiler) includeNodeClasses() error {
	names := make([]string, len(c.opts.Classes))
	for i, name := range c.opts.Classes {
		names[i] = plainName(name)
	}
	// A class file also lists the node, which is no class.
	_, err := c.node.include(slices.DeleteFunc(names, func(name string) bool { return c.nodeNamed(name) != nil }))
	return err
}

func (c *Compiler) evaluateMain(manifest []*loader.File) error {
	for _, file := range manifest {
		if err := c.top.scope.Run(file.Body, false); err != nil {
			return err
		}
	}
	return nil
}

// evaluateRest runs collectors and defines in turn, since each may feed the other.
func (c *Compiler) evaluateRest() error {
	rounds := limit.Recursion.Value() / 2 // by default 1,000, as in Puppet
	for range rounds + 1 {
		collected, err := c.runCollectors()
		if err != nil {
			return err
		}
		evaluated, err := c.evaluateDefines()
		if err != nil || !collected && !evaluated {
			return err
		}
	}
	last := c.resources[len(c.resources)-1]
	return diag.Errorf(last.pos, "Somehow looped more than %d times while evaluating host catalog: a defined type probably declares itself: each round is two levels, and %w", rounds, limit.Recursion)
}

func (c *Compiler) evaluateDefines() (bool, error) {
	var ready, virtual []*declared
	for _, r := range c.waiting {
		if r.virtual {
			virtual = append(virtual, r)
		} else {
			ready = append(ready, r)
		}
	}
	c.waiting = virtual
	for _, r := range ready {
		later, err := c.postpone(r)
		if !later && err == nil {
			err = c.evaluateDefine(r)
		}
		if err != nil {
			return false, err
		}
	}
	return len(ready) > 0, nil
}

func (c *Compiler) evaluateDefine(r *declared) error {
	if err := eval.Stray(c.evaluate(r)); err != nil {
		return fmt.Errorf("Evaluation Error: Error while evaluating a Resource Statement, %w", placed(err, r.pos))
	}
	return nil
}

// placed ends an error with the place of a declaration, even if it names another already.
func placed(err error, pos diag.Pos) error {
	if located := diag.Locate(err, pos.LineOnly()); located != err || pos.IsZero() { //nolint:errorlint // asks whether Locate wrapped it
		return located
	}
	return fmt.Errorf("%w %s", err, pos.LineOnly())
}
