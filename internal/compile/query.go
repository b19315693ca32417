package compile

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/query"
	"bunraku/internal/value"
)

// Query returns the rows that answer PQL or an AST, as plain data.
type Query func(query value.Value) (value.Value, error)

// library returns puppetdb_query for one compile, or nil if there is no fleet to ask.
func (ask Query) library() fn.Library {
	if ask == nil {
		return nil
	}
	return &queries{ask: ask}
}

// queries is a library of one function, which few compiles call.
type queries struct {
	ask Query
	// answers has each answer so far, so that all of a compile's code sees the same.
	answers map[string]value.Value
}

const queryFunction = "puppetdb_query"

func (*queries) Names() []string { return []string{queryFunction} }

func (q *queries) Find(name string) (*fn.Func, error) {
	if name != queryFunction {
		return nil, nil
	}
	if q.answers == nil {
		q.answers = map[string]value.Value{}
	}
	return fn.Def(queryFunction, "Variant[String, Array] query", func(c *fn.Call) (value.Value, error) { return q.answer(c.Arg(0)) }), nil
}

func (q *queries) answer(asked value.Value) (value.Value, error) {
	if value.HasSensitive(asked) {
		return nil, errors.New("a query cannot hold a Sensitive value, which no answer would match")
	}
	key := value.Identity(asked)
	if q.answers[key] != nil {
		return q.answers[key], nil
	}
	answer, err := q.ask(asked)
	if err != nil {
		return nil, err
	}
	rows, isList := answer.(value.Array)
	parsed, err := query.Parse(asked)
	if isList && err == nil && len(parsed.OrderBy) == 0 {
		// A database's own order may change between runs, and so would each file that is made from it.
		answer = sortedRows(rows)
	}
	q.answers[key] = answer
	return answer, nil
}

func sortedRows(rows value.Array) value.Array {
	type keyed struct {
		key string
		row value.Value
	}
	all := make([]keyed, len(rows))
	for i, row := range rows {
		all[i] = keyed{value.Inspect(row), row}
	}
	slices.SortFunc(all, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	sorted := make(value.Array, len(rows))
	for i := range all {
		sorted[i] = all[i].row
	}
	return sorted
}
