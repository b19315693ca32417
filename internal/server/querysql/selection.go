package querysql

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/query"
)

// finisher returns the expression that a statement selects for one of a query's columns.
type finisher func(index int, o operand) string

// output selects a column for an answer. A path is left to the reader, which keeps the order of keys.
func (b *builder) output(_ int, o operand) string {
	if o.kind == Document {
		return b.written(o.sql)
	}
	return o.sql
}

func isAggregating(c query.Column) bool { return c.Function != "" && c.Function != "to_string" }

func isAggregate(q *query.Query) bool {
	return len(q.GroupBy) > 0 || slices.ContainsFunc(q.Columns, isAggregating)
}

// selection returns a whole SELECT.
func (b *builder) selection(e *entity, q *query.Query, finish finisher) (string, []Output, error) {
	if max(len(q.Columns), len(q.GroupBy), len(q.OrderBy)) > query.MaxColumns {
		return "", nil, query.Errorf(q.Entity.At, "the query has more than the limit of %d columns", query.MaxColumns)
	}
	var s shape = rows{b, e}
	columns := q.Columns
	switch {
	case len(columns) == 0 && len(q.GroupBy) > 0:
		return "", nil, query.Errorf(q.Entity.At, "group by needs a projection, as in %s[%s, count()]", e.name, q.GroupBy[0].Field.Text)
	case len(columns) == 0:
		columns = query.From(e.name, e.shown()...).Columns
	case isAggregate(q):
		grouped, err := b.newGroups(e, q)
		if err != nil {
			return "", nil, err
		}
		s = grouped
	}
	selected, outputs := make([]string, len(columns)), make([]Output, len(columns))
	for i, c := range columns {
		o, err := s.column(c)
		if err != nil {
			return "", nil, err
		}
		selected[i], outputs[i] = finish(i, o), Output{Label: c.Label(), Kind: o.kind, Path: o.path, Child: o.child}
	}
	page, err := b.page(s, q.Page)
	if err != nil {
		return "", nil, err
	}
	source, err := s.source(q.Where)
	return "SELECT " + strings.Join(selected, ", ") + " " + source + page, numberRepeats(outputs), err
}

// numberRepeats names the second "max" of an answer "max_2", so that no column hides another.
func numberRepeats(outputs []Output) []Output {
	seen := make(map[string]int, len(outputs))
	for i, o := range outputs {
		seen[o.Label]++
		if seen[o.Label] > 1 {
			outputs[i].Label = fmt.Sprintf("%s_%d", o.Label, seen[o.Label])
		}
	}
	return outputs
}

// shape is what the rows of an answer are: an entity's own, or groups of them.
type shape interface {
	column(c query.Column) (operand, error)
	sortKey(f query.Field) (operand, error)
	// source returns what follows the columns, up to ORDER BY. It is called last.
	source(where query.Condition) (string, error)
}

func (b *builder) page(s shape, page query.Page) (string, error) {
	var keys []string
	for _, order := range page.OrderBy {
		if len(order.Field.Path) > 0 {
			return "", query.Errorf(order.Field.At, "cannot order by the dotted path %.100q", order.Field.Text)
		}
		o, err := s.sortKey(order.Field)
		if err != nil {
			return "", err
		} else if o.kind == Children {
			return "", query.Errorf(order.Field.At, "cannot order by %s", order.Field.Text)
		}
		direction := " ASC NULLS LAST"
		if order.Descending {
			direction = " DESC NULLS FIRST"
		}
		keys = append(keys, b.comparable(o.kind, o.sql)+direction)
	}
	sql := ""
	if len(keys) > 0 {
		sql = " ORDER BY " + strings.Join(keys, ", ")
	}
	if page.Limit > 0 {
		sql += " LIMIT " + b.bind(page.Limit)
	} else if page.Offset > 0 {
		sql += " LIMIT " + b.unlimited()
	}
	if page.Offset > 0 {
		sql += " OFFSET " + b.bind(page.Offset)
	}
	return sql, nil
}

// rows is the shape of a query that neither groups nor aggregates.
type rows struct {
	*builder
	entity *entity
}

func (r rows) column(c query.Column) (operand, error) {
	o, err := r.shownOperand(r.entity, c.Field)
	if err != nil || c.Function != "to_string" {
		return o, err
	}
	if o.kind != Instant {
		return o, query.Errorf(c.Field.At, "to_string formats times, and %s is not one", c.Field.Text)
	}
	return operand{field: plain(c.Function, Text, r.formatted(o.sql, r.bindText(c.Format)))}, nil
}

func (r rows) sortKey(f query.Field) (operand, error) { return r.shownOperand(r.entity, f) }

func (r rows) source(where query.Condition) (string, error) { return r.builder.source(r.entity, where) }
