package query

import (
	"bunraku/internal/value"
)

// ParsePQL reads a query such as nodes[certname] { facts_environment = "production" }.
func ParsePQL(text string) (*Query, error) {
	if len(text) > MaxSize {
		return nil, errTooLong
	}
	p := pqlReader{scanner: scanner{text: text}}
	p.skip("\uFEFF") // an editor's byte order mark
	q, err := p.query()
	if err != nil {
		return nil, err
	}
	if p.place() <= len(text) {
		return nil, p.expected("the end of the query")
	}
	return q, nil
}

type pqlReader struct {
	scanner
	budget
}

func (p *pqlReader) query() (q *Query, err error) {
	q = &Query{Entity: p.word()}
	if q.Entity.Text == "" {
		return nil, p.expected("an entity, such as nodes")
	}
	if p.take("[") && !p.take("]") {
		if q.Columns, err = listUntil(p, "]", p.column); err != nil {
			return nil, err
		}
	}
	if err := p.require("{"); err != nil {
		return nil, err
	}
	if !p.seesClause() {
		if q.Where, err = p.disjunction(); err != nil {
			return nil, err
		}
	}
	if p.keywords("group", "by") {
		q.GroupBy, err = listUntil(p, "}", p.column)
		return q, err
	}
	return q, p.paging(&q.Page)
}

// listUntil reads one or more items with commas between them, and the mark that ends them.
func listUntil[T any](p *pqlReader, end string, item func() (T, error)) ([]T, error) {
	var items []T
	for more := true; more; more = p.take(",") {
		next, err := item()
		if err != nil {
			return nil, err
		}
		items = append(items, next)
	}
	return items, p.require(end)
}

// seesClause reports whether the filter is absent.
func (p *pqlReader) seesClause() bool {
	ahead := p.scanner
	return ahead.sees("}") || ahead.keywords("group", "by") || ahead.keywords("order", "by") || ahead.keywords("limit") || ahead.keywords("offset")
}

// paging reads clauses in any order, and the closing brace.
func (p *pqlReader) paging(page *Page) (err error) {
	seen := map[string]bool{}
	for err == nil && !p.take("}") {
		ahead := p.scanner
		clause := ahead.word()
		if seen[clause.Text] {
			return Errorf(clause.At, "the query has %s twice", clause.Text)
		}
		seen[clause.Text] = true
		switch {
		case p.keywords("limit"):
			err = p.count(page.SetLimit)
		case p.keywords("offset"):
			err = p.count(page.SetOffset)
		case p.keywords("order", "by"):
			page.OrderBy, err = listUntil(p, "", p.order)
		default:
			err = p.expected("and, or, order by, limit, offset or '}'")
		}
	}
	return err
}

func (p *pqlReader) count(set func(value.Value, int) error) error {
	at := p.place()
	n, err := p.number()
	if err != nil {
		return err
	}
	return set(n, at)
}

func (p *pqlReader) order() (Order, error) {
	field, err := p.term()
	descending := p.keywords("desc")
	if !descending {
		p.keywords("asc")
	}
	return Order{field, descending}, err
}

// term reads a field, and counts it.
func (p *pqlReader) term() (Field, error) {
	if err := p.addTerm(p.place()); err != nil {
		return Field{}, err
	}
	return p.field()
}

func (p *pqlReader) column() (Column, error) {
	name, err := p.term()
	if err != nil || !p.take("(") {
		return Column{Field: name}, err
	}
	call := Column{Function: name.Text}
	if p.take(")") {
		return call, checkCall(name.Name, 0)
	}
	if call.Field, err = p.field(); err != nil {
		return call, err
	}
	arguments := 1
	if p.take(",") {
		arguments++
		if call.Format, err = p.quoted(); err != nil {
			return call, err
		}
	}
	if err := p.require(")"); err != nil {
		return call, err
	}
	return call, checkCall(name.Name, arguments)
}

func (p *pqlReader) disjunction() (Condition, error) {
	return joined[Or](p, "or", func() (Condition, error) { return joined[And](p, "and", p.negation) })
}

// joined reads operands with a keyword between them. One alone is returned as it is.
func joined[T interface {
	And | Or
	Condition
}](p *pqlReader, keyword string, operand func() (Condition, error)) (Condition, error) {
	var operands []Condition
	for more := true; more; more = p.keywords(keyword) {
		next, err := operand()
		if err != nil {
			return nil, err
		}
		operands = append(operands, next)
	}
	if len(operands) == 1 {
		return operands[0], nil
	}
	return T(operands), nil
}

func (p *pqlReader) negation() (Condition, error) {
	if err := p.descend(p.place()); err != nil {
		return nil, err
	}
	defer p.ascend()
	switch {
	case p.take("!"):
		operand, err := p.negation()
		return Not{operand}, err
	case p.take("("):
		inner, err := p.disjunction()
		if err != nil {
			return nil, err
		}
		return inner, p.require(")")
	case p.take("["):
		fields, err := listUntil(p, "]", p.term)
		if err != nil {
			return nil, err
		}
		if !p.keywords("in") {
			return nil, p.expected("in")
		}
		return p.membership(fields)
	}
	start := p.at
	field, err := p.term()
	if err != nil {
		return nil, err
	}
	if p.sees("{") {
		p.at = start
		q, err := p.subquery()
		return Related{q}, err
	}
	return p.test(field)
}

func (p *pqlReader) subquery() (*Query, error) { return p.within(p.place(), p.query) }

// test reads what follows a field in a condition.
func (p *pqlReader) test(field Field) (Condition, error) {
	switch {
	case p.keywords("is", "null"):
		return IsNull{field, true}, nil
	case p.keywords("is", "not", "null"):
		return IsNull{field, false}, nil
	case p.keywords("in"):
		return p.membership([]Field{field})
	case p.take("!="):
		v, err := p.literal()
		return Not{Compare{Equal, field, v}}, err
	case p.take("!~"):
		v, err := p.literal()
		return Not{Compare{Matches, field, v}}, err
	}
	for _, operator := range []Operator{PathMatches, AtMost, AtLeast, Equal, Less, Greater, Matches} {
		if p.take(string(operator)) {
			v, err := p.literal()
			return Compare{operator, field, v}, err
		}
	}
	return nil, p.expected("an operator, such as =, ~, in or is null")
}

func (p *pqlReader) membership(fields []Field) (Condition, error) {
	if len(fields) == 1 && p.take("[") {
		values, err := listUntil(p, "]", p.literal)
		return InList{fields[0], values}, err
	}
	q, err := p.subquery()
	return InQuery{fields, q}, err
}

func (p *pqlReader) literal() (value.Value, error) {
	switch {
	case p.sees(`"`) || p.sees(`'`):
		text, err := p.quoted()
		return value.String(text), err
	case p.keywords("true"):
		return value.Bool(true), nil
	case p.keywords("false"):
		return value.Bool(false), nil
	case p.take("["):
		if err := p.descend(p.at); err != nil {
			return nil, err
		}
		defer p.ascend()
		items, err := listUntil(p, "]", p.literal)
		return value.Array(items), err
	}
	return p.number()
}
