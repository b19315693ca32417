package querysql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

func (b *builder) condition(e *entity, c query.Condition) (string, error) {
	switch c := c.(type) {
	case query.And:
		return b.join(e, c, " AND ")
	case query.Or:
		return b.join(e, withLists(e, c), " OR ")
	case query.Not:
		sql, err := b.condition(e, c.Operand)
		return "NOT (" + sql + ")", err
	case query.Compare:
		return b.test(e, c.Field, func(o operand) (string, error) { return b.compare(o, c) })
	case query.IsNull:
		return b.test(e, c.Field, func(o operand) (string, error) { return b.isNull(o, c.Null), nil })
	case query.InList:
		return b.test(e, c.Field, func(o operand) (string, error) { return b.inList(o, c) })
	case query.InQuery:
		return b.inQuery(e, c)
	case query.Related:
		return b.related(e, c.Query)
	}
	return "", fmt.Errorf("a condition of type %T is unknown", c)
}

func (b *builder) join(e *entity, operands []query.Condition, operator string) (string, error) {
	parts := make([]string, len(operands))
	for i, operand := range operands {
		var err error
		if parts[i], err = b.condition(e, operand); err != nil {
			return "", err
		}
	}
	return balanced(parts, operator), nil
}

// withLists turns the many texts that one field may equal into a list. Clients name a thousand nodes
// in that way, and the time that SQLite takes to prepare a statement grows with the square of its terms.
func withLists(e *entity, alternatives query.Or) query.Or {
	const many = 16
	if len(alternatives) < many {
		return alternatives
	}
	var merged query.Or
	var lists []query.InList
	for _, alternative := range alternatives {
		c, isComparison := alternative.(query.Compare)
		if !isComparison || !isTextEquality(e, c) {
			merged = append(merged, alternative)
			continue
		}
		at := slices.IndexFunc(lists, func(list query.InList) bool { return list.Field.Root == c.Field.Root })
		if at < 0 {
			at, lists = len(lists), append(lists, query.InList{Field: c.Field})
		}
		lists[at].Values = append(lists[at].Values, c.Value)
	}
	for _, list := range lists {
		merged = append(merged, list)
	}
	return merged
}

func isTextEquality(e *entity, c query.Compare) bool {
	found := e.field(c.Field.Root)
	isText := found != nil && found.kind == Text && c.Field.Form == query.Plain && len(c.Field.Path) == 0
	return isText && c.Operator == query.Equal && c.Value.Kind() == value.KindString
}

// balanced joins conditions in halves, because SQLite refuses a chain of a thousand.
func balanced(parts []string, operator string) string {
	if len(parts) == 1 {
		return "(" + parts[0] + ")"
	}
	half := len(parts) / 2
	return "(" + balanced(parts[:half], operator) + operator + balanced(parts[half:], operator) + ")"
}

// test finds a field, and has a function write the condition on it.
func (b *builder) test(e *entity, f query.Field, write func(operand) (string, error)) (string, error) {
	if hasPattern(f) {
		return b.anyLeaf(e, f, write)
	}
	o, err := b.operand(e, f)
	if err != nil {
		return "", err
	}
	o.sql, o.path = b.value(o), nil
	sql, err := write(o)
	if f.Form != query.Plain {
		// These are subqueries in PuppetDB, so a row without the value plainly fails.
		sql = "COALESCE(" + sql + ", FALSE)"
	}
	return sql, err
}

func (b *builder) bindText(text string) string { return b.bind(rawjson.Clean(text)) }

func mismatch(c query.Compare, wanted string) error {
	text, _ := jsonOf(c.Value)
	return query.Errorf(c.Field.At, "%s %s takes %s, not %.100s", c.Field.Text, c.Operator, wanted, text)
}

func isOrdering(operator query.Operator) bool {
	return operator == query.Less || operator == query.AtMost || operator == query.Greater || operator == query.AtLeast
}

func (b *builder) compare(o operand, c query.Compare) (string, error) {
	allowed := c.Operator == query.Equal
	switch o.kind {
	case Document:
		return b.compareDocument(o, c)
	case Text, List:
		allowed = allowed || c.Operator == query.Matches && o.name != nodeState
	case Number, Instant:
		allowed = allowed || isOrdering(c.Operator)
	case Children:
		allowed = false
	}
	if !allowed {
		return "", query.Errorf(c.Field.At, "the operator %s is not allowed on the field %s", c.Operator, c.Field.Text)
	}
	switch o.kind {
	case Number:
		return b.compareNumber(o, c)
	case Instant:
		return b.compareInstant(o, c)
	case Flag:
		return compareFlag(o, c)
	case List:
		return b.compareItems(o, c)
	}
	return b.compareText(o, c)
}

func compareFlag(o operand, c query.Compare) (string, error) {
	switch c.Value {
	case value.Bool(true):
		return o.sql, nil
	case value.Bool(false):
		return "NOT " + o.sql, nil
	}
	return "", mismatch(c, "true or false")
}

func (b *builder) compareNumber(o operand, c query.Compare) (string, error) {
	switch n := c.Value.(type) {
	case value.Int:
		return fmt.Sprintf("%s %s CAST(%s AS BIGINT)", o.sql, c.Operator, b.bind(int64(n))), nil
	case value.Float:
		return fmt.Sprintf("%s %s CAST(%s AS DOUBLE PRECISION)", o.sql, c.Operator, b.bind(float64(n))), nil
	}
	return "", mismatch(c, "a number")
}

// compareInstant goes by the whole millisecond that an answer shows.
func (b *builder) compareInstant(o operand, c query.Compare) (string, error) {
	t, err := record.ParseTime(c.Value.String())
	if err != nil {
		return "", mismatch(c, "a time such as 2027-01-31T12:00:00Z")
	}
	first := t.Truncate(time.Millisecond).UnixMicro()
	last := first + 999
	switch c.Operator {
	case query.Equal:
		return fmt.Sprintf("%s BETWEEN %s AND %s", o.sql, b.bind(first), b.bind(last)), nil
	case query.Less, query.AtLeast:
		return fmt.Sprintf("%s %s %s", o.sql, c.Operator, b.bind(first)), nil
	}
	return fmt.Sprintf("%s %s %s", o.sql, c.Operator, b.bind(last)), nil
}

func (b *builder) compareText(o operand, c query.Compare) (string, error) {
	text, isText := c.Value.(value.String)
	switch {
	case !isText:
		return "", mismatch(c, "a string")
	case o.name == nodeState:
		return compareState(c)
	case c.Operator == query.Matches:
		return b.match(o.sql, string(text), c.Field.At)
	}
	wanted := b.bindText(string(text))
	if o.is(long) {
		return fmt.Sprintf("substr(%[1]s, 1, %[3]s) = substr(%[2]s, 1, %[3]s) AND %[1]s = %[2]s", o.sql, wanted, IndexedLength), nil
	}
	return o.sql + " = " + wanted, nil
}

func compareState(c query.Compare) (string, error) {
	const active = "n.deactivated IS NULL AND n.expired IS NULL"
	switch c.Value.String() {
	case "active":
		return active, nil
	case "inactive":
		return "NOT (" + active + ")", nil
	case "any":
		return "TRUE", nil
	}
	return "", mismatch(c, "active, inactive or any")
}

func (b *builder) match(text, pattern string, at int) (string, error) {
	pattern = rawjson.Clean(pattern)
	if _, err := query.CompilePattern(pattern); err != nil {
		return "", query.Errorf(at, "%v", err)
	}
	return b.matches(text, b.bind(pattern)), nil
}

// compareItems holds when any string of a List passes.
func (b *builder) compareItems(o operand, c query.Compare) (string, error) {
	text, isText := c.Value.(value.String)
	switch {
	case !isText || !o.is(caseless):
	case c.Operator == query.Equal:
		c.Value = value.String(strings.ToLower(string(text)))
	case !strings.HasPrefix(string(text), "(?i)"):
		c.Value = "(?i)" + text
	}
	sql, err := b.compareText(operand{field: plain("", Text, "item.value")}, c)
	return "EXISTS (SELECT 1 " + from([]string{b.strings(o.sql, "item")}, []string{sql}) + ")", err
}

func (b *builder) isNull(o operand, null bool) string {
	switch {
	case o.kind == Document && null:
		return b.typeOf(o.sql) + " = 'null'"
	case o.kind == Document:
		return b.typeOf(o.sql) + " <> 'null'"
	case null:
		return o.sql + " IS NULL"
	}
	return o.sql + " IS NOT NULL"
}

func (b *builder) inList(o operand, c query.InList) (string, error) {
	isSet := o.kind == Document || o.kind == Text && o.name != nodeState
	parts := make([]string, len(c.Values))
	for i, v := range c.Values {
		var err error
		one := query.Compare{Operator: query.Equal, Field: c.Field, Value: v}
		switch {
		case !isSet:
			parts[i], err = b.compare(o, one)
		case o.kind == Document:
			parts[i], err = jsonOf(v)
		case v.Kind() != value.KindString:
			err = mismatch(one, "a string")
		default:
			parts[i] = rawjson.Clean(v.String())
		}
		if err != nil {
			return "", err
		}
	}
	switch {
	case !isSet:
		return balanced(append(parts, "FALSE"), " OR "), nil
	case o.kind == Document:
		return b.among(o.sql, parts), nil
	}
	return o.sql + " IN " + b.texts(parts), nil
}

// inQuery uses the same names of tables within as without, since a subquery never refers to the outer row.
func (b *builder) inQuery(e *entity, c query.InQuery) (string, error) {
	inner, err := b.entity(c.Query.Entity)
	if err != nil {
		return "", err
	}
	if len(c.Query.Columns) != len(c.Fields) {
		return "", query.Errorf(c.Query.Entity.At, "the subquery on %s must extract %d field(s), as many as stand before in", inner.name, len(c.Fields))
	}
	outer, left := make([]operand, len(c.Fields)), make([]string, len(c.Fields))
	for i, f := range c.Fields {
		if outer[i], err = b.shownOperand(e, f); err != nil {
			return "", err
		}
	}
	sql, outputs, err := b.selection(inner, c.Query, func(i int, o operand) string {
		left[i] = b.convert(outer[i], o.kind)
		return b.convert(o, outer[i].kind)
	})
	for i, o := range outputs {
		if !canMeet(outer[i].kind, o.Kind) {
			return "", query.Errorf(c.Fields[i].At, "%s cannot be compared with %s, which is of another type", c.Fields[i].Text, o.Label)
		}
	}
	return "(" + strings.Join(left, ", ") + ") IN (" + sql + ")", err
}

func canMeet(a, b Kind) bool {
	lower, higher := min(a, b), max(a, b)
	return a == b && a != Children || higher == Document && (lower == Text || lower == Number)
}

// convert returns an operand in the form in which it can be compared with one of another kind.
func (b *builder) convert(o operand, other Kind) string {
	sql := b.value(o)
	switch {
	case o.kind == Document && other == Text:
		return b.text(sql)
	case o.kind == Document && other == Number:
		return b.number(sql)
	}
	return b.comparable(o.kind, sql)
}

// joinFields has the fields that join two entities, where those are not certname. The first names the first's.
var joinFields = map[[2]string][2][]string{
	{"reports", "events"}:           {{"hash"}, {"report"}},
	{"facts", "fact_contents"}:      {{"certname", "name"}, {"certname", "name"}},
	{"fact_paths", "facts"}:         {{"name"}, {"name"}},
	{"fact_paths", "fact_contents"}: {{"path"}, {"path"}},
}

func fieldsThatJoin(outer, inner *entity) (left, right []string) {
	forward, backward := joinFields[[2]string{outer.name, inner.name}], joinFields[[2]string{inner.name, outer.name}]
	switch {
	case forward[0] != nil:
		return forward[0], forward[1]
	case backward[0] != nil:
		return backward[1], backward[0]
	case outer.name == "environments" || outer.name == "producers":
		return []string{"name"}, []string{strings.TrimSuffix(outer.name, "s")}
	case inner.name == "environments" || inner.name == "producers":
		return []string{strings.TrimSuffix(inner.name, "s")}, []string{"name"}
	}
	return []string{"certname"}, []string{"certname"}
}

func (b *builder) related(e *entity, q *query.Query) (string, error) {
	inner, err := b.entity(q.Entity)
	if err != nil {
		return "", err
	}
	left, right := fieldsThatJoin(e, inner)
	if e.field(left[0]) == nil || inner.field(right[0]) == nil {
		return "", query.Errorf(q.Entity.At, "%s has no implicit relationship with %s; name the fields, as in FIELD in %[2]s[FIELD] {...}", e.name, inner.name)
	}
	explicit := query.InQuery{Query: query.From(inner.name, right...)}
	explicit.Query.Where, explicit.Query.GroupBy, explicit.Query.Page = q.Where, q.GroupBy, q.Page
	for _, name := range left {
		explicit.Fields = append(explicit.Fields, query.Named(name))
	}
	return b.inQuery(e, explicit)
}
