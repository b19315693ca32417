package compiler

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Export is a resource that another node offers.
type Export struct {
	Node     string
	Resource *catalog.Resource
}

// Exported returns the resources of a type, such as "Host", that other nodes export.
// Filter, if not nil, is a condition in PuppetDB's AST that all the wanted ones meet. It may be ignored.
type Exported func(typeName string, filter value.Array) ([]Export, error)

// Exports returns what the compiled node offers to others, whether or not it collected that itself.
func (c *Compiler) Exports() ([]*catalog.Resource, error) {
	var exports []*catalog.Resource
	for _, r := range c.resources {
		if !r.exported {
			continue
		}
		complete, err := c.complete(r)
		if err != nil {
			return nil, err
		}
		exports = append(exports, complete)
	}
	return exports, nil
}

// fetch declares the resources of other nodes that an exported collector matches.
func (c *collector) fetch() error {
	if !c.exported || c.fetched {
		return nil
	}
	c.fetched = true
	exports, err := c.in.c.opts.Exported(c.typeName, c.query.filter)
	if err != nil {
		return fmt.Errorf("cannot read the exported resources: %w", err)
	}
	for _, export := range exports {
		offer := &declared{ref: export.Resource.Ref(), tags: export.Resource.Tags, exporter: export.Node, offered: true}
		offer.in = &body{resource: offer}
		for _, p := range export.Resource.Params {
			offer.attributes = append(offer.attributes, &attribute{Param: catalog.Param{Name: p.Name, Value: p.Value, Pos: c.pos}, source: c.in.source})
		}
		if c.query.test != nil {
			if matches, err := c.query.test(offer); err != nil {
				return err
			} else if !matches {
				continue
			}
		}
		if err := c.take(offer); err != nil {
			return err
		}
	}
	return nil
}

// offers compares as PuppetDB does: exactly, and never with an item of an array.
func (r *declared) offers(name string, wanted value.Value) bool {
	switch name {
	case "title":
		return wanted == value.Value(value.String(r.ref.Title))
	case "tag":
		return slices.Contains(r.tags, strings.ToLower(wanted.String()))
	}
	return value.Equal(r.attributes.value(name), catalogValue(name, wanted))
}

// equalityFilter returns the filter for name == wanted, or nil for a value that JSON might spell in another way.
func equalityFilter(name string, wanted value.Value) value.Array {
	kind := wanted.Kind()
	switch {
	case kind == value.KindString && (name == "title" || name == "tag"):
		return value.Array{value.String("="), value.String(name), wanted}
	case name != "title" && (kind == value.KindString || kind == value.KindInt || kind == value.KindBool):
		return value.Array{value.String("="), value.Strings([]string{"parameter", name}), wanted}
	}
	return nil
}

// joinFilters returns a filter that lets through all that "and" or "or" of two others does.
func joinFilters(operator value.String, left, right value.Array) value.Array {
	switch {
	case left != nil && right != nil && left[0] == operator:
		return append(slices.Clip(left), right)
	case left != nil && right != nil:
		return value.Array{operator, left, right}
	case operator == "or":
		return nil
	case left != nil:
		return left
	}
	return right
}

// take declares an offer where the collector stands, unless another collector has.
func (c *collector) take(offer *declared) error {
	if earlier := c.in.c.table[offer.ref]; earlier != nil {
		if earlier.exporter == offer.exporter {
			return nil
		}
		other := "this node declares it too" + spaced(" at", earlier.pos)
		if earlier.exporter != "" {
			other = "so does " + earlier.exporter
		}
		return diag.Errorf(c.pos, "A duplicate resource was found while collecting exported resources, with the type and title %s: %s exports it, and %s",
			offer.ref.Label(), offer.exporter, other)
	}
	d := declaration{pos: c.pos, typeName: strings.ToLower(c.typeName), titles: value.Array{value.String(offer.ref.Title)}, attributes: offer.attributes}
	if _, err := c.in.declare(d, nil); err != nil {
		return err
	}
	r := c.in.c.table[offer.ref]
	// The exporter has run the type's hook, with its own variables.
	r.exporter, r.variables = offer.exporter, nil
	c.has[r], c.found = true, append(c.found, r)
	return nil
}
