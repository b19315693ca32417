package querysql

import (
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
)

// operand is a field of a query, found in its entity.
type operand struct {
	field
	// path leads from the Document in sql to the part that is meant.
	path []string
}

// lookUp returns the entity's field that a query's field starts with.
func lookUp(e *entity, f query.Field) (field, error) {
	if f.Form == query.FactForm && e.field("certname") != nil {
		return plain("facts", Document, "").with(dotted), nil
	}
	found := e.field(f.Root)
	switch {
	case found == nil:
		return field{}, noSuchField(e, f)
	case len(f.Path) > 0 && !found.is(dotted):
		return field{}, query.Errorf(f.At, "%.100q is not a field: %s takes no dots", f.Text, f.Root)
	}
	return *found, nil
}

func noSuchField(e *entity, f query.Field) error {
	known := slices.Sorted(slices.Values(e.shown()))
	meant := diag.Nearest(f.Root, known)
	if meant != "" {
		return query.Errorf(f.At, "%s has no field %.100q; did you mean %s?", e.name, f.Text, meant)
	}
	return query.Errorf(f.At, "%s has no field %.100q; it has %s", e.name, f.Text, strings.Join(known, ", "))
}

func hasPattern(f query.Field) bool {
	return slices.ContainsFunc(f.Path, func(step query.Step) bool { return step.IsPattern })
}

func (b *builder) operand(e *entity, f query.Field) (operand, error) {
	found, err := lookUp(e, f)
	if err != nil {
		return operand{}, err
	} else if hasPattern(f) {
		return operand{}, query.Errorf(f.At, "%.100q has match(), which can only be compared with a value", f.Text)
	}
	o := operand{field: found}
	for _, step := range f.Path {
		o.path = append(o.path, rawjson.Clean(step.Key))
	}
	if f.Root == "facts" && len(o.path) > 0 {
		// Each fact has a row of its own, so the others are never read.
		o.sql, o.path = factNamed(b.bind(o.path[0])), o.path[1:]
	}
	return o, nil
}

// shownOperand is operand, for a field whose value is used.
func (b *builder) shownOperand(e *entity, f query.Field) (operand, error) {
	o, err := b.operand(e, f)
	if err == nil && o.is(filterOnly) {
		err = query.Errorf(f.At, "%s can only be used in a filter", f.Text)
	}
	return o, err
}

// value returns an operand's whole expression.
func (b *builder) value(o operand) string { return b.dig(o.sql, o.path) }

// comparable returns what an expression is sorted and grouped by.
func (b *builder) comparable(kind Kind, sql string) string {
	if kind == Document {
		return b.key(sql)
	}
	return sql
}
