package query

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// The limits on a query. They keep the SQL that it becomes within what both databases take.
const (
	// MaxSize is the most bytes of a query's text.
	MaxSize = 1 << 20
	// MaxDepth is how deeply conditions may nest.
	MaxDepth = 50
	// MaxTerms is the most comparisons and columns. A list after "in" counts once.
	MaxTerms = 10_000
	// MaxSubqueries is the most subqueries, and MaxSubqueryDepth how deeply they may nest.
	MaxSubqueries, MaxSubqueryDepth = 200, 15
	// MaxColumns is the most columns of a projection, a grouping or an order.
	MaxColumns = 200
	// MaxPath is the most steps of a dotted path.
	MaxPath = 50
)

// Error is a fault of a query, and not of whoever answers it.
type Error struct {
	Message string
	// At is as in a Name.
	At int
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error. At is as in a Name.
func Errorf(at int, format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), At: at}
}

// Explain returns the message with its place in the PQL that caused it, and that part of the text.
func (e *Error) Explain(pql string) string {
	if e.At == 0 || e.At > len(pql)+1 {
		return e.Message
	}
	const context = 60
	before, after := pql[:e.At-1], pql[e.At-1:]
	line := strings.Count(before, "\n") + 1
	left := []rune(before[strings.LastIndexByte(before, '\n')+1:])
	after, _, _ = strings.Cut(after, "\n")
	shown := diag.PrintableLine(strings.ReplaceAll(string(left[max(0, len(left)-context):]), "\t", " "))
	rest := diag.PrintableLine(fmt.Sprintf("%.*s", context, after))
	return fmt.Sprintf("%s (line %d, column %d)\n  %s%s\n  %s^", e.Message, line, len(left)+1,
		shown, rest, strings.Repeat(" ", utf8.RuneCountInString(shown)))
}

// Explained returns an error whose message shows the place, if err is a fault in the PQL of q. Any other is returned as it is.
func Explained(err error, q value.Value) error {
	fault, isFault := errors.AsType[*Error](err)
	pql, isText := q.(value.String)
	if !isFault || !isText {
		return err
	}
	return &Error{Message: fault.Explain(string(pql))}
}

// Parse reads a whole query: an AST that starts with "from", the JSON text of one, or PQL.
func Parse(q value.Value) (*Query, error) {
	text, isText := q.(value.String)
	if isText && !strings.HasPrefix(strings.TrimSpace(string(text)), "[") {
		return ParsePQL(string(text))
	}
	ast, err := Decode(q)
	if err != nil {
		return nil, err
	}
	return new(astReader).from(ast)
}

// ParseOn reads the AST of a query about a known entity, or its JSON text. Undef asks for everything.
func ParseOn(entity string, q value.Value) (*Query, error) {
	parsed := From(entity)
	if q == value.Undef {
		return parsed, nil
	}
	ast, err := Decode(q)
	if err != nil {
		return nil, err
	}
	return parsed, new(astReader).body(parsed, ast)
}

// Decode returns the data that a String is the JSON of, and any other value as it is.
func Decode(q value.Value) (value.Value, error) {
	text, isText := q.(value.String)
	if !isText {
		return q, nil
	}
	if len(text) > MaxSize {
		return nil, errTooLong
	}
	data, err := json.Reader{NoComments: true}.Parse(&diag.Source{Text: string(text)})
	if err != nil {
		return nil, Errorf(0, "the query is not the JSON of an AST: %v", err)
	}
	return data, nil
}

var errTooLong = Errorf(0, "the query is over the limit of %d bytes", MaxSize)

// budget counts a query's parts against the limits.
type budget struct{ depth, terms, subqueries, subqueryDepth int }

// descend enters a nested condition. The caller then calls ascend.
func (b *budget) descend(at int) error {
	b.depth++
	if b.depth > MaxDepth {
		return Errorf(at, "the query nests deeper than the limit of %d", MaxDepth)
	}
	return nil
}

func (b *budget) ascend() { b.depth-- }

func (b *budget) addTerm(at int) error {
	b.terms++
	if b.terms > MaxTerms {
		return Errorf(at, "the query has more than the limit of %d terms; a list after 'in' counts as one", MaxTerms)
	}
	return nil
}

// within counts a subquery, and reads it.
func (b *budget) within(at int, read func() (*Query, error)) (*Query, error) {
	b.subqueries++
	b.subqueryDepth++
	defer func() { b.subqueryDepth-- }()
	if b.subqueries > MaxSubqueries {
		return nil, Errorf(at, "the query has more than the limit of %d subqueries", MaxSubqueries)
	} else if b.subqueryDepth > MaxSubqueryDepth {
		return nil, Errorf(at, "subqueries nest deeper than the limit of %d", MaxSubqueryDepth)
	}
	return read()
}

// checkCall refuses an unknown function, or the wrong number of arguments.
func checkCall(function Name, arguments int) error {
	switch function.Text {
	case "count":
		if arguments > 1 {
			return Errorf(function.At, "count takes one field, or none")
		}
	case "avg", "sum", "min", "max":
		if arguments != 1 {
			return Errorf(function.At, "%s takes one field", function.Text)
		}
	case "to_string":
		if arguments != 2 {
			return Errorf(function.At, "to_string takes a field and a format")
		}
	default:
		return Errorf(function.At, "there is no function %.100q; there are avg, count, max, min, sum and to_string", function.Text)
	}
	return nil
}

// SetLimit sets the page's limit, which must be a positive Int.
func (p *Page) SetLimit(v value.Value, at int) error {
	n, ok := v.(value.Int)
	if !ok || n < 1 {
		return Errorf(at, "limit must be a positive integer, not %s", show(v))
	}
	p.Limit = int64(n)
	return nil
}

// SetOffset sets the page's offset, which must be an Int of 0 or more.
func (p *Page) SetOffset(v value.Value, at int) error {
	n, ok := v.(value.Int)
	if !ok || n < 0 {
		return Errorf(at, "offset must be an integer of 0 or more, not %s", show(v))
	}
	p.Offset = int64(n)
	return nil
}

// AddOrder adds a key to sort by. Direction is "asc" or "desc" in any case, or empty.
func (p *Page) AddOrder(field, direction string) error {
	parsed, err := ParseField(field)
	if err != nil {
		return err
	}
	descending := strings.EqualFold(direction, "desc")
	if direction != "" && !descending && !strings.EqualFold(direction, "asc") {
		return Errorf(0, "order_by takes the order asc or desc, not %.100q", direction)
	}
	p.OrderBy = append(p.OrderBy, Order{parsed, descending})
	return nil
}

// show returns the start of a value's JSON, for a message.
func show(v value.Value) string {
	text, _ := json.Append(nil, v) // what cannot be written is shown as nothing
	return fmt.Sprintf("%.100s", text)
}
