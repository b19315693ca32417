package querysql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

func jsonOf(v value.Value) (string, error) {
	text, err := json.Append(nil, v)
	if err != nil {
		return "", query.Errorf(0, "the query has a value that JSON cannot hold: %v", err)
	}
	return string(rawjson.Style{}.Append(nil, string(text))), nil
}

func (b *builder) compareDocument(o operand, c query.Compare) (string, error) {
	text, err := jsonOf(c.Value)
	isDotted := len(c.Field.Path) > 0 && c.Field.Form == query.Plain
	switch {
	case err != nil:
		return "", err
	case c.Operator == query.PathMatches:
		return b.comparePath(o, c)
	case c.Operator == query.Matches && rawjson.IsString(text):
		return b.match(b.text(o.sql), c.Value.String(), c.Field.At)
	case c.Operator == query.Matches:
		return "", mismatch(c, "a string")
	case c.Operator == query.Equal && isDotted:
		return b.holds(o, c.Field, text), nil
	case c.Operator == query.Equal:
		return b.key(o.sql) + " = " + b.bindKey(text), nil
	case !isOrdering(c.Operator):
		return "", query.Errorf(c.Field.At, "the operator %.100q is unknown", c.Operator)
	case !isDotted && rawjson.Kind(text) != "number":
		return "", mismatch(c, "a number")
	}
	sql := fmt.Sprintf("%s %s %s", b.key(o.sql), c.Operator, b.bindKey(text))
	if len(c.Field.Path) == 0 {
		// On a path, values of all types are in one order. A fact's value is compared only if it is a number.
		sql += " AND " + b.typeOf(o.sql) + " = 'number'"
	}
	return sql, nil
}

// holds is = on a dotted path, which PuppetDB answers by containment unless the path has an index.
func (b *builder) holds(o operand, f query.Field, text string) string {
	hasIndex := slices.ContainsFunc(f.Path, func(step query.Step) bool { return step.IsIndex })
	switch {
	case hasIndex:
		return b.key(o.sql) + " = " + b.bindKey(text)
	case rawjson.IsArray(text) || rawjson.IsObject(text):
		return "COALESCE(" + b.contains(o.sql, text) + ", FALSE)"
	}
	return "COALESCE(" + b.key(o.sql) + " = " + b.bindKey(text) + ", FALSE)"
}

func (b *builder) comparePath(o operand, c query.Compare) (string, error) {
	items, isArray := c.Value.(value.Array)
	if o.name != "path" {
		return "", query.Errorf(c.Field.At, "the operator ~> is allowed only on path, not on %s", c.Field.Text)
	} else if !isArray || len(items) > query.MaxPath {
		return "", mismatch(c, fmt.Sprintf("a list of up to %d regular expressions", query.MaxPath))
	}
	patterns := make([]string, len(items))
	for i, item := range items {
		patterns[i] = item.String()
		if item.Kind() == value.KindInt {
			patterns[i] = "^" + patterns[i] + "$"
		}
	}
	return b.matchPath(o.sql, patterns, c.Field.At)
}

// matchPath holds when a path has one step for each pattern, and each matches.
func (b *builder) matchPath(path string, patterns []string, at int) (string, error) {
	parts := []string{b.length(path) + " = " + strconv.Itoa(len(patterns))}
	for i, pattern := range patterns {
		sql, err := b.match(b.text(b.dig(path, []string{strconv.Itoa(i)})), pattern, at)
		if err != nil {
			return "", err
		}
		parts = append(parts, sql)
	}
	return balanced(parts, " AND "), nil
}

// anyLeaf holds when a condition does for some scalar that a path with match() leads to.
func (b *builder) anyLeaf(e *entity, f query.Field, write func(operand) (string, error)) (string, error) {
	root, err := lookUp(e, f)
	if err != nil {
		return "", err
	}
	tables, patterns := []string{b.leaves("''", root.sql, "leaf")}, []string{""}
	var conditions []string
	if f.Root == "facts" {
		tables, patterns, conditions = []string{"facts fact", b.leaves("fact.name", "fact.value", "leaf")}, nil, []string{"fact.node = n.id"}
		if !f.Path[0].IsPattern {
			conditions = append(conditions, "fact.name = "+b.bindText(f.Path[0].Key))
		}
	}
	for _, step := range f.Path {
		if !step.IsPattern {
			step.Key = regexp.QuoteMeta(step.Key)
		}
		patterns = append(patterns, "^(?:"+step.Key+")$")
	}
	onPath, err := b.matchPath("leaf.key", patterns, f.At)
	if err != nil {
		return "", err
	}
	onValue, err := write(operand{field: plain(f.Root, Document, "leaf.value")})
	return "EXISTS (SELECT 1 " + from(tables, append(conditions, onPath, onValue)) + ")", err
}
