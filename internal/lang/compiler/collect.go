package compiler

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

const noStore = "You cannot collect exported resources without storeconfigs being set; "

// query selects resources. The zero query matches all.
type query struct {
	test func(*declared) (bool, error)
	// covers each narrow down the resources that are worth testing.
	covers []cover
	// filter does that for other nodes' resources. See Exported.
	filter value.Array
}

// collector is Type <| query |> { attributes }. It is a value so that arrows can take it.
type collector struct {
	in       *body
	typeName string
	query    query
	override *override // nil if there is no block
	found    []*declared
	has      map[*declared]bool
	// wanted is what a call of realize() names and has not found yet. Such a
	// collector has no type or query.
	wanted []value.Ref
	pos    diag.Pos
	// fallback is the left side of the arrow that ends here. The chain goes on
	// from there if the collector finds nothing.
	fallback value.Array
	// exported is set for <<| |>>, and fetched once it has asked for other nodes' resources.
	exported, fetched bool
}

func (*collector) Kind() value.Kind { return value.KindObject }

func (c *collector) String() string { return "Catalog-Collector[" + c.typeName + "]" }

func (b *body) collectStatement(n *syntax.Collect) (value.Value, error) {
	written, ok := n.Type.(*syntax.TypeName)
	if !ok {
		return nil, errors.New("LHS is not a type")
	}
	ignored := n.Exported && b.c.opts.Exported == nil
	if ignored {
		b.c.ev.Warn(noStore+"the collection will be ignored", n.At)
	}
	name := plainName(written.Text)
	if name == "class" {
		return nil, errors.New("Classes cannot be collected")
	}
	t, err := b.c.requireType(name, "Resource type %s doesn't exist")
	if err != nil {
		return nil, err
	}
	found := &collector{in: b, typeName: t.name, pos: n.At, exported: n.Exported, has: map[*declared]bool{}}
	if len(n.Attributes) > 0 {
		if found.override, err = b.newOverride(n.At, n.Attributes, catalog.FromCollector); err != nil {
			return nil, err
		}
	}
	if n.Query != nil {
		if found.query, err = b.query(n.Query); err != nil {
			return nil, err
		}
	}
	if !ignored {
		b.c.collectors = append(b.c.collectors, found)
	}
	return found, nil
}

// query evaluates a search's operands now, and returns the test to run later.
func (b *body) query(n syntax.Node) (query, error) {
	if paren, ok := n.(*syntax.Paren); ok {
		return b.query(paren.X)
	}
	test, ok := n.(*syntax.Binary)
	if !ok {
		return query{}, errors.New("a query must compare an attribute with a value")
	}
	if test.Op != syntax.OpAnd && test.Op != syntax.OpOr {
		return b.comparison(test)
	}
	left, err := b.query(test.Left)
	if err != nil {
		return query{}, err
	}
	right, err := b.query(test.Right)
	joined := query{test: func(r *declared) (bool, error) {
		if holds, err := left.test(r); err != nil || holds == (test.Op == syntax.OpOr) {
			return holds, err
		}
		return right.test(r)
	}}
	joined.filter = joinFilters("or", left.filter, right.filter)
	if test.Op == syntax.OpAnd {
		joined.filter = joinFilters("and", left.filter, right.filter)
		joined.covers = slices.Concat(left.covers, right.covers)
	} else if len(left.covers) > 0 && len(right.covers) > 0 {
		joined.covers = []cover{slices.Concat(left.covers[0], right.covers[0])}
	}
	return joined, err
}

func (b *body) comparison(n *syntax.Binary) (query, error) {
	left, err := b.operand(n.Left)
	if err != nil {
		return query{}, err
	}
	wanted, err := b.operand(n.Right)
	if err != nil {
		return query{}, err
	}
	name := left.String()
	if name == "tag" && n.Op == syntax.OpEqual {
		return tagQuery(wanted)
	}
	var covers []cover
	if key, ok := keyOf(wanted); ok && n.Op == syntax.OpEqual {
		covers = []cover{{{name, key}}}
	}
	var filter value.Array
	if n.Op == syntax.OpEqual {
		filter = equalityFilter(name, wanted)
	}
	return query{covers: covers, filter: filter, test: func(r *declared) (bool, error) {
		if r.offered {
			return r.offers(name, wanted) == (n.Op != syntax.OpNotEqual), nil
		}
		var v value.Value = value.String(r.ref.Title)
		if name != "title" {
			v = r.attributes.value(name)
		}
		if n.Op == syntax.OpNotEqual {
			return !datatype.Equals(v, wanted), nil
		}
		items, isArray := v.(value.Array)
		switch {
		case !isArray:
			return datatype.Equals(v, wanted), nil
		case wanted.Kind() == value.KindRef:
			return slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(item, wanted) }), nil
		}
		return b.scope.Contains(items, wanted)
	}}, nil
}

func (b *body) operand(n syntax.Node) (value.Value, error) {
	switch n := n.(type) {
	case *syntax.Paren:
		return b.operand(n.X)
	case *syntax.Literal, *syntax.Name, *syntax.Variable, *syntax.Interpolation, *syntax.Access:
		return b.scope.Eval(n)
	}
	return nil, eval.Errorf(n.Pos(), "Cannot transform this expression into a query: only a string, number, boolean, undef, variable or reference can be compared")
}

func tagQuery(wanted value.Value) (query, error) {
	var tags cover
	for _, tag := range value.Flatten(wanted) {
		if tag.Kind() == value.KindInt || tag.Kind() == value.KindFloat {
			return query{}, errors.New("Cannot transform a number to a tag")
		}
		tags = append(tags, term{"tag", strings.ToLower(tag.String())})
	}
	filter := value.Array{value.String("or")}
	for _, t := range tags {
		filter = append(filter, equalityFilter("tag", value.String(t.key)))
	}
	return query{covers: []cover{tags}, filter: filter, test: func(r *declared) (bool, error) {
		return slices.ContainsFunc(tags, func(t term) bool { return r.hasTag(t.key) }), nil
	}}, nil
}

// runCollectors reports whether any collector found something new.
func (c *Compiler) runCollectors() (bool, error) {
	progress, known := false, newIndexes(c.collectors)
	for _, each := range c.collectors {
		before := len(each.found)
		each.realize()
		if err := each.collect(known); err != nil {
			return false, err
		}
		progress = progress || len(each.found) > before
	}
	return progress, nil
}

func (c *collector) realize() {
	c.wanted = slices.DeleteFunc(c.wanted, func(ref value.Ref) bool {
		r := c.in.c.find(ref)
		if r != nil {
			r.virtual, c.found = false, append(c.found, r)
		}
		return r != nil
	})
}

func (c *collector) collect(known indexes) error {
	resources := c.in.c.byType[c.typeName]
	var added []int
	for _, at := range known.candidates(c, resources) {
		r := resources[at]
		if c.has[r] || c.exported && !r.exported {
			continue
		}
		if c.query.test != nil {
			if matches, err := c.query.test(r); err != nil {
				return diag.Locate(err, c.pos)
			} else if !matches {
				continue
			}
		}
		r.virtual, c.has[r], c.found = false, true, append(c.found, r)
		added = append(added, at)
	}
	if err := c.fetch(); err != nil {
		return diag.Locate(err, c.pos)
	}
	fetched := c.in.c.byType[c.typeName]
	for at := len(resources); at < len(fetched); at++ {
		added = append(added, at)
	}
	resources = fetched
	if c.override == nil || len(added) == 0 {
		return nil
	}
	// The defaults in force at the collector come with its block, as in Puppet.
	o := *c.override
	o.attributes = slices.Clone(o.attributes)
	for _, a := range c.in.defaultsFor(c.typeName) {
		if o.attributes.find(a.Name) == nil {
			o.attributes = append(o.attributes, a)
		}
	}
	o.source.collects = true
	for _, at := range added {
		if err := c.in.c.amend(resources[at], &o); err != nil {
			return err
		}
		known.amended(resources[at], at, &o)
	}
	return nil
}
