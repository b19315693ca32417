// Package querysql turns a query's tree into SQL, for SQLite and PostgreSQL.
// Nothing that a query says becomes the text of SQL: names choose among fixed
// expressions, and every value is a parameter.
//
//	querysql.go   what callers use, and the statement that they get
//	entities.go   each entity's tables and fields
//	selection.go  projections and paging
//	groups.go     grouping and aggregates
//	joins.go      the order in which tables are read
//	operands.go   from a field's name to its expression
//	conditions.go logic, comparisons and subqueries
//	documents.go  conditions on JSON
//	counts.go     the counts of events
//	dialect.go    all that differs between the databases
//	functions.go  what SQLite needs to treat JSON as PostgreSQL does
//	tochar.go     PostgreSQL's formats of times, for SQLite
package querysql

import (
	"fmt"
	"strconv"

	"bunraku/internal/query"
	"bunraku/internal/value"
)

// Statement is a query in SQL, whose placeholders are ?1, ?2 and so on.
type Statement struct {
	SQL     string
	Args    []any
	Outputs []Output
}

// Kind is the type of a field.
type Kind uint8

// The kinds of field.
const (
	Text Kind = iota
	Number
	Flag
	// Instant is microseconds since 1970.
	Instant
	// Document is any JSON, and List is a JSON array of strings.
	Document
	List
	// Children are the rows of another entity. The column holds the key to find them by.
	Children
)

// Output is one column of a Statement.
type Output struct {
	Label string
	Kind  Kind
	// Path leads from a Document to the part that was asked for.
	Path []string
	// Child is set for Children.
	Child *Child
}

// Child says how to find the rows within a row.
type Child struct {
	// Entity is empty for a report's logs and metrics, which are read from the report itself.
	Entity, Key string
	Fields      []string
	// Parent and Name make the path that gives the same rows: PARENT/KEY/NAME.
	Parent, Name string
}

// maxArgs is a little under the most parameters that SQLite takes.
const maxArgs = 32_000

// builder gathers the parameters of one statement.
type builder struct {
	Dialect
	args []any
}

// bind returns the placeholder of a new parameter.
func (b *builder) bind(arg any) string {
	b.args = append(b.args, arg)
	return "?" + strconv.Itoa(len(b.args))
}

func (b *builder) statement(sql string, outputs []Output, err error) (Statement, error) {
	if err == nil && len(b.args) > maxArgs {
		err = query.Errorf(0, "the query has more than the limit of %d values, not counting lists of text", maxArgs)
	}
	return Statement{sql, b.args, outputs}, err
}

// Request is a query, and what PuppetDB's API can ask beside one.
type Request struct {
	*query.Query
	// Counts, if set, asks for the counts of the events that the query finds. The page is then one of counts.
	Counts *Counts
	// Distinct, if set, keeps only the latest event of each property of each resource within a time.
	Distinct *Window
}

// Rows returns the statement that answers a request. A fault of the query is a *query.Error.
func (d Dialect) Rows(r Request) (Statement, error) {
	b := &builder{Dialect: d}
	e, q, err := b.prepare(r)
	if err != nil {
		return Statement{}, err
	}
	return b.statement(b.selection(e, q, b.output))
}

// Total returns the statement that counts a request's rows, whatever its page.
func (d Dialect) Total(r Request) (Statement, error) {
	b := &builder{Dialect: d}
	e, q, err := b.prepare(r)
	if err != nil {
		return Statement{}, err
	}
	unpaged := *q
	unpaged.Page = query.Page{}
	if !isAggregate(q) {
		unpaged.Columns = []query.Column{{Function: "count"}}
		return b.statement(b.selection(e, &unpaged, b.output))
	}
	sql, _, err := b.selection(e, &unpaged, b.output)
	return b.statement("SELECT count(*) FROM ("+sql+") AS counted", nil, err)
}

func (b *builder) prepare(r Request) (*entity, *query.Query, error) {
	e, err := b.entity(r.Entity)
	if err != nil {
		return nil, nil, err
	}
	if r.Distinct != nil {
		e = b.latestEvents(e, *r.Distinct)
	}
	if r.Counts != nil {
		return b.counts(e, r.Query, *r.Counts)
	}
	return e, r.Query, nil
}

// OnlyActive keeps deactivated and expired nodes out of an answer, unless the query speaks of node_state.
func OnlyActive(q *query.Query) *query.Query {
	e, known := SQLite.entities()[q.Entity.Text]
	if !known || e.field(nodeState) == nil || query.Mentions(q.Where, nodeState) {
		return q
	}
	return q.Restrict(query.Is(nodeState, "active"))
}

// Exports returns the statement for what active nodes export, by node and in the order of declaration.
// Its columns are the node, the type, and the resource with its secrets, which no query can name.
func (d Dialect) Exports(conditions ...query.Condition) (Statement, error) {
	b := &builder{Dialect: d}
	exported := query.Compare{Operator: query.Equal, Field: query.Named("exported"), Value: value.Bool(true)}
	q := OnlyActive(query.From("resources").Restrict(exported).Restrict(conditions...))
	source, err := b.source(d.entities()["resources"], q.Where)
	return b.statement(fmt.Sprintf("SELECT n.name, r.type, r.export %s ORDER BY n.name, r.position", source), nil, err)
}
