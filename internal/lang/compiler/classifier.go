package compiler

import (
	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Classification is what an external node classifier gives beyond Options.Classes.
type Classification struct {
	// Parameters become variables of the top scope, before facts of the same name.
	Parameters *value.Hash
	// Declared are the classes that it gives arguments to.
	Declared []Classified
}

// Classified is a class with its arguments.
type Classified struct {
	Name      string
	Arguments *value.Hash
}

func (c *Compiler) bindClassifierParameters() {
	for key, v := range c.opts.Classification.Parameters.All() {
		if name := key.String(); name != "environment" && name != "facts" {
			c.top.scope.Bind(name, v)
		}
	}
}

// declareClassified declares every class before it evaluates any, so that one may include another.
func (c *Compiler) declareClassified() error {
	var resources []*declared
	for _, each := range c.opts.Classification.Declared {
		class, err := c.requireClass(plainName(each.Name), func() string { return "Could not find class " + each.Name + " for " + c.opts.Node })
		if err != nil {
			return err
		}
		arguments, err := c.node.appendHash(nil, each.Arguments, diag.Pos{}, catalog.FromDeclaration)
		if err != nil {
			return err
		}
		r := &declared{ref: value.NewRef("class", class.name), kind: catalog.KindClass, def: class, source: c.node.source}
		if err := c.node.addContainer(r, arguments); err != nil {
			return err
		}
		resources = append(resources, r)
	}
	for _, r := range resources {
		if err := c.evaluate(r); err != nil {
			return err
		}
	}
	return nil
}
