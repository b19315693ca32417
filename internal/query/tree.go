// Package query reads PuppetDB's two languages, PQL and the AST, into one tree.
// It knows no entities and no storage: whoever answers a query checks its names.
//
//	tree.go     the tree
//	parse.go    choosing the language, the limits, and errors
//	pql.go      PQL's grammar
//	scanner.go  PQL's words, strings and numbers
//	ast.go      the AST
//	field.go    dotted paths, which both languages share
//	pattern.go  PostgreSQL's regular expressions
//	filters.go  the conditions of short filters, such as NAME=VALUE
//	cells.go    an answer's values as text and as CSV
package query

import "bunraku/internal/value"

// Query asks for rows of one entity, such as "nodes".
type Query struct {
	Entity Name
	// Columns is empty when the query asks for all of the entity's fields.
	Columns []Column
	// Where is nil when every row is wanted.
	Where   Condition
	GroupBy []Column
	Page
}

// Page is the order of an answer, and the part of it that is wanted.
type Page struct {
	OrderBy []Order
	// Limit is 0 for no limit.
	Limit, Offset int64
}

// Order is one key to sort by.
type Order struct {
	Field      Field
	Descending bool
}

// Name is a word as the query has it.
type Name struct {
	Text string
	// At counts the bytes of PQL up to the word's first, inclusive. It is 0 in an AST.
	At int
}

// Field is a field of an entity, or a path into one.
type Field struct {
	// Name is the whole as written, which names its column in an answer.
	Name
	// Root is the entity's field.
	Root string
	Path []Step
	// Form tells the AST's special fields from plain ones.
	Form Form
}

// Form is how a field was written.
type Form uint8

// The forms of a field.
const (
	Plain Form = iota
	// FactForm is ["fact", NAME]. Its Root is "facts".
	FactForm
	// ParameterForm is ["parameter", NAME]. Its Root is "parameters".
	ParameterForm
)

// Step is one key or index of a path. An index is its digits.
type Step struct {
	Key string
	// IsPattern says that Key is the regular expression of match("...").
	IsPattern bool
	// IsIndex says that Key was in brackets.
	IsIndex bool
}

// Column is a field, or a function of one.
type Column struct {
	// Function is empty for a plain field.
	Function string
	// Field has no Root in count().
	Field Field
	// Format is the second argument of to_string.
	Format string
}

// Label returns the column's name in an answer.
func (c Column) Label() string {
	if c.Function != "" {
		return c.Function
	}
	return c.Field.Text
}

// Condition is one of And, Or, Not, Compare, IsNull, InList, InQuery and Related.
type Condition interface{ isCondition() }

// And holds when all of its operands do.
type And []Condition

// Or holds when any of its operands does.
type Or []Condition

// Not negates a condition, as SQL does: what is unknown stays so.
type Not struct{ Operand Condition }

// Operator compares a field with a value.
type Operator string

// The operators. Their negations are a Not around them.
const (
	Equal       Operator = "="
	Less        Operator = "<"
	AtMost      Operator = "<="
	Greater     Operator = ">"
	AtLeast     Operator = ">="
	Matches     Operator = "~"
	PathMatches Operator = "~>"
)

// Compare tests a field against plain data.
type Compare struct {
	Operator Operator
	Field    Field
	Value    value.Value
}

// IsNull tests whether a field is null or, if Null is false, whether it is not.
type IsNull struct {
	Field Field
	Null  bool
}

// InList holds when a field equals one of some values.
type InList struct {
	Field  Field
	Values value.Array
}

// InQuery holds when some fields equal the columns of a row of another query.
type InQuery struct {
	Fields []Field
	Query  *Query
}

// Related holds when a query finds a row that belongs with this one, such as a resource of the same node.
type Related struct{ Query *Query }

func (And) isCondition()     {}
func (Or) isCondition()      {}
func (Not) isCondition()     {}
func (Compare) isCondition() {}
func (IsNull) isCondition()  {}
func (InList) isCondition()  {}
func (InQuery) isCondition() {}
func (Related) isCondition() {}

// Named returns the plain field of a name.
func Named(name string) Field { return Field{Name: Name{Text: name}, Root: name} }

// Is returns the condition that a plain field equals a text.
func Is(field, text string) Condition { return Compare{Equal, Named(field), value.String(text)} }

// From returns a query for some fields of an entity or, without any, for all.
func From(entity string, fields ...string) *Query {
	q := &Query{Entity: Name{Text: entity}}
	for _, field := range fields {
		q.Columns = append(q.Columns, Column{Field: Named(field)})
	}
	return q
}

// Restrict adds conditions that every row must meet, and returns q.
func (q *Query) Restrict(conditions ...Condition) *Query {
	if len(conditions) > 0 {
		q.Where = And(append(Conjuncts(q.Where), conditions...))
	}
	return q
}

// Conjuncts returns the conditions that must all hold for c to. C may be nil.
func Conjuncts(c Condition) []Condition {
	switch c := c.(type) {
	case nil:
		return nil
	case And:
		var all []Condition
		for _, operand := range c {
			all = append(all, Conjuncts(operand)...)
		}
		return all
	}
	return []Condition{c}
}

// Mentions reports whether a condition, or a subquery within it, tests a field.
func Mentions(c Condition, field string) bool {
	var operands []Condition
	switch c := c.(type) {
	case And:
		operands = c
	case Or:
		operands = c
	case Not:
		return Mentions(c.Operand, field)
	case InQuery:
		return Mentions(c.Query.Where, field)
	case Related:
		return Mentions(c.Query.Where, field)
	case Compare:
		return c.Field.Root == field
	case InList:
		return c.Field.Root == field
	}
	for _, operand := range operands {
		if Mentions(operand, field) {
			return true
		}
	}
	return false
}
