package querysql

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/query"
)

// groups is the shape of a query that groups or aggregates. An inner SELECT
// works out each value once, because PostgreSQL cannot tell that two
// expressions with parameters are the same.
type groups struct {
	rows
	query *query.Query
	// inner has the inner SELECT's columns, and keys the outer's operand for each of the query's GroupBy.
	inner []string
	keys  []operand
	// weighed says that an inner row stands for all the nodes that share it.
	weighed bool
}

func (b *builder) newGroups(e *entity, q *query.Query) (*groups, error) {
	g := &groups{rows: rows{b, e}, query: q, weighed: canWeigh(e, q)}
	for _, c := range q.GroupBy {
		if isAggregating(c) {
			return nil, query.Errorf(c.Field.At, "cannot group by %s()", c.Function)
		}
		o, err := g.lift(c)
		if err != nil {
			return nil, err
		}
		if o.kind == Document && b.Dialect == PostgreSQL {
			// It selects only what it groups by. SQLite takes any row's text.
			o.sql = "(" + b.key(o.sql) + ")"
		}
		g.keys = append(g.keys, o)
	}
	return g, nil
}

// lift adds a column to the inner SELECT, and returns it as the outer sees it.
func (g *groups) lift(c query.Column) (operand, error) {
	o, err := g.rows.column(c)
	if err != nil {
		return o, err
	} else if o.kind == Children {
		return o, query.Errorf(c.Field.At, "cannot group or aggregate %s", c.Field.Text)
	}
	name := fmt.Sprint("c", len(g.inner))
	g.inner = append(g.inner, g.value(o)+" AS "+name)
	return operand{field: plain(o.name, o.kind, name)}, nil
}

func (g *groups) column(c query.Column) (operand, error) {
	if isAggregating(c) {
		return g.aggregate(c)
	}
	at := slices.IndexFunc(g.query.GroupBy, func(key query.Column) bool {
		return key.Function == c.Function && key.Field.Text == c.Field.Text && key.Format == c.Format
	})
	if at >= 0 {
		return g.keys[at], nil
	}
	if _, err := lookUp(g.entity, c.Field); err != nil {
		return operand{}, err
	}
	return operand{}, query.Errorf(c.Field.At, "%s must be in group by, or within a function", c.Field.Text)
}

func (g *groups) aggregate(c query.Column) (operand, error) {
	switch {
	case g.weighed:
		return operand{field: plain(c.Function, Number, "COALESCE(sum(weight), 0)")}, nil
	case c.Field.Root == "":
		return operand{field: plain(c.Function, Number, "count(*)")}, nil
	}
	o, err := g.lift(query.Column{Field: c.Field})
	if err != nil {
		return o, err
	}
	isExtreme := c.Function == "min" || c.Function == "max"
	switch {
	case c.Function == "count":
		o.kind = Number
	case o.kind == Document:
		o.kind, o.sql = Number, g.number(o.sql)
	case o.kind != Number && (!isExtreme || o.kind != Text && o.kind != Instant):
		return o, query.Errorf(c.Field.At, "cannot take the %s of %s", c.Function, c.Field.Text)
	}
	// The parsers let through only the names of SQL's own functions.
	o.sql = c.Function + "(" + o.sql + ")"
	return o, nil
}

// sortKey takes a field that is grouped by, or the name of a function among the columns.
func (g *groups) sortKey(f query.Field) (operand, error) {
	at := slices.IndexFunc(g.query.Columns, func(c query.Column) bool { return c.Function == f.Text })
	if at >= 0 {
		return g.column(g.query.Columns[at])
	}
	return g.column(query.Column{Field: f})
}

func (g *groups) source(where query.Condition) (string, error) {
	read, weight := g.rows.source, "1"
	if g.weighed {
		read, weight = g.weighedSource, "h.weight"
	}
	source, err := read(where)
	sql := fmt.Sprintf("FROM (SELECT %s %s) AS grouped", strings.Join(append(g.inner, weight+" AS weight"), ", "), source)
	var keys []string
	for _, o := range g.keys {
		keys = append(keys, g.comparable(o.kind, o.sql))
	}
	if len(keys) > 0 {
		sql += " GROUP BY " + strings.Join(keys, ", ")
	}
	return sql, err
}

// canWeigh reports whether a query only counts resources, across types and without telling nodes apart.
// It can then read each shared resource once, and not once for every node.
func canWeigh(e *entity, q *query.Query) bool {
	if e.name != "resources" {
		return false
	}
	for _, c := range q.Columns {
		if isAggregating(c) && (c.Function != "count" || c.Field.Root != "") {
			return false
		}
	}
	for _, c := range q.GroupBy {
		if ofNode(e, c.Field) {
			return false
		}
	}
	for _, c := range query.Conjuncts(q.Where) {
		if reads(e, c) == nodeSide|rowSide || isEquality(c, "type") {
			return false
		}
	}
	return true
}

func (g *groups) weighedSource(where query.Condition) (string, error) {
	holdings, members := []string{"h.node = n.id"}, []string{"m.bundle = h.bundle", "r.id = m.resource"}
	for _, c := range query.Conjuncts(where) {
		sql, err := g.condition(g.entity, c)
		if err != nil {
			return "", err
		}
		if reads(g.entity, c) == nodeSide {
			holdings = append(holdings, sql)
		} else {
			members = append(members, sql)
		}
	}
	bundles := "(SELECT h.bundle, count(*) AS weight " + from([]string{"nodes n", "holdings h"}, holdings) + " GROUP BY h.bundle) AS h"
	if len(g.inner) == 0 && len(members) == 2 {
		return from([]string{bundles, "members m"}, members[:1]), nil
	}
	return from([]string{bundles, "members m", "resources r"}, members), nil
}
