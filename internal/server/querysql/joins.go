package querysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
)

// from returns FROM and WHERE. SQLite keeps the order of a CROSS JOIN, and has
// no statistics to choose a better one by. PostgreSQL chooses its own.
func from(tables, conditions []string) string {
	sql := "FROM " + strings.Join(tables, " CROSS JOIN ")
	if len(conditions) > 0 {
		sql += " WHERE " + balanced(conditions, " AND ")
	}
	return sql
}

// source returns FROM and WHERE for an entity's rows that meet a condition.
func (b *builder) source(e *entity, where query.Condition) (string, error) {
	conjuncts, conditions := query.Conjuncts(where), slices.Clone(e.links)
	if e.name == "fact_contents" {
		conjuncts = append(conjuncts, factsOfPaths(conjuncts)...)
	}
	for _, c := range conjuncts {
		sql, err := b.condition(e, c)
		if err != nil {
			return "", err
		}
		conditions = append(conditions, sql)
	}
	if !startsAtRows(e, conjuncts) {
		return from(e.tables, conditions), nil
	}
	terms := exportTerms(e, conjuncts)
	if terms == nil {
		return from(e.reversed, conditions), nil
	}
	listed, arg := b.Integers(b.bind(nil), terms)
	b.args[len(b.args)-1] = arg
	candidates := fmt.Sprintf("(SELECT DISTINCT resource FROM export_terms WHERE term IN %s) AS x", listed)
	return from(append([]string{candidates}, e.reversed...), append(conditions, "r.id = x.resource")), nil
}

// startsAtRows reports whether it is better to find the rows first, and their nodes after.
func startsAtRows(e *entity, conjuncts []query.Condition) bool {
	namesNodes := slices.ContainsFunc(conjuncts, func(c query.Condition) bool {
		return isEquality(c, "certname") || equated(c, "latest_report?") == value.Bool(true)
	})
	if e.reversed == nil || namesNodes {
		return false
	}
	// Reports may be wanted in the order of one of their indexes.
	return e.field("latest_report?") != nil || slices.ContainsFunc(conjuncts, func(c query.Condition) bool { return reads(e, c) == rowSide })
}

// equated returns the value that a condition says a plain field equals, or nil.
func equated(c query.Condition, name string) value.Value {
	test, ok := c.(query.Compare)
	if !ok || test.Operator != query.Equal || test.Field.Text != name {
		return nil
	}
	return test.Value
}

// isEquality reports whether a condition allows a field only some listed values.
func isEquality(c query.Condition, name string) bool {
	switch c := c.(type) {
	case query.InList:
		return c.Field.Text == name
	case query.Or:
		return !slices.ContainsFunc(c, func(operand query.Condition) bool { return !isEquality(operand, name) })
	}
	return equated(c, name) != nil
}

// factsOfPaths returns what conditions on a path say of its first step, which is the fact's name. Other facts are then never taken apart.
func factsOfPaths(conjuncts []query.Condition) []query.Condition {
	var implied []query.Condition
	for _, c := range conjuncts {
		test, _ := c.(query.Compare)
		path, _ := test.Value.(value.Array)
		if test.Field.Text != "path" || len(path) == 0 || path[0].Kind() != value.KindString {
			continue
		}
		if test.Operator == query.PathMatches {
			test.Operator = query.Matches
		}
		implied = append(implied, query.Compare{Operator: test.Operator, Field: query.Named("name"), Value: path[0]})
	}
	return implied
}

// sides says which fields a condition reads: a node's, its rows' or both.
type sides uint8

const (
	nodeSide sides = 1 << iota
	rowSide
)

func ofNode(e *entity, f query.Field) bool {
	found := e.field(f.Root)
	return f.Form == query.FactForm || found != nil && found.ofNode()
}

func reads(e *entity, c query.Condition) (read sides) {
	var operands []query.Condition
	var fields []query.Field
	switch c := c.(type) {
	case query.And:
		operands = c
	case query.Or:
		operands = c
	case query.Not:
		return reads(e, c.Operand)
	case query.Related:
		return nodeSide
	case query.InQuery:
		fields = c.Fields
	case query.Compare:
		fields = []query.Field{c.Field}
	case query.IsNull:
		fields = []query.Field{c.Field}
	case query.InList:
		fields = []query.Field{c.Field}
	}
	for _, operand := range operands {
		read |= reads(e, operand)
	}
	for _, f := range fields {
		if ofNode(e, f) {
			read |= nodeSide
		} else {
			read |= rowSide
		}
	}
	return read
}

// ExportTerms returns the numbers under which an exported resource is found: one for each tag, and each scalar parameter.
func ExportTerms(typeName, tags, parameters string) []int64 {
	var terms []int64
	for _, tag := range rawjson.Members(tags) {
		terms = append(terms, term(typeName, "", tag))
	}
	for name, text := range rawjson.Members(parameters) {
		if !rawjson.IsArray(text) && !rawjson.IsObject(text) {
			terms = append(terms, term(typeName, "."+name, text))
		}
	}
	return terms
}

// term is a hash, which is stored. Two that collide cost only time, since the condition itself is tested too.
func term(typeName, name, text string) int64 {
	return int64(xxhash.Sum64(rawjson.AppendKey([]byte(typeName+"\x00"+name+"\x00"), text)))
}

// exportTerms returns terms of which every row has one, or nil. Only a query for the exports of one type can have any.
func exportTerms(e *entity, conjuncts []query.Condition) []int64 {
	typeName, exported := "", false
	for _, c := range conjuncts {
		exported = exported || equated(c, "exported") == value.Bool(true)
		name, isText := equated(c, "type").(value.String)
		if isText {
			typeName = string(name)
		}
	}
	if e.name != "resources" || !exported || typeName == "" {
		return nil
	}
	return termsOf(typeName, query.And(conjuncts))
}

func termsOf(typeName string, c query.Condition) []int64 {
	var terms []int64
	switch c := c.(type) {
	case query.And:
		for _, operand := range c {
			terms = termsOf(typeName, operand)
			if terms != nil {
				break
			}
		}
	case query.Or:
		for _, operand := range c {
			more := termsOf(typeName, operand)
			if more == nil {
				return nil
			}
			terms = append(terms, more...)
		}
	case query.Compare:
		text, err := jsonOf(c.Value)
		switch {
		case err != nil || c.Operator != query.Equal || rawjson.IsArray(text) || rawjson.IsObject(text):
		case c.Field.Text == "tag":
			terms = []int64{term(typeName, "", string(rawjson.AppendString(nil, strings.ToLower(c.Value.String()))))}
		case c.Field.Root == "parameters" && len(c.Field.Path) == 1 && !hasPattern(c.Field):
			terms = []int64{term(typeName, "."+rawjson.Clean(c.Field.Path[0].Key), text)}
		}
	}
	return terms
}
