package ruby

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Scope is the place in Puppet code that a function or template is called from.
type Scope interface {
	// Variable never warns; Lookup treats an unknown name as code does.
	Variable(name string) (value.Value, bool)
	Lookup(name string) (value.Value, error)
	// TemplateVariable returns the value of @name in a template.
	TemplateVariable(name string) (value.Value, bool)
	// Fact returns $facts[name], and resolves no other fact.
	Fact(name string) (value.Value, bool)
	// Visible returns every variable that needs no qualifier. It resolves all facts.
	Visible() *value.Hash
	SetVariable(name string, v value.Value) error
	// Mutate records that code changed a variable's value in place, and MutateArgument that a function changed an argument.
	Mutate(name string, v value.Value)
	MutateArgument(index int, v value.Value)

	// Call calls a function, and Method a method of a value if it has one. Block may be nil.
	// The arguments may hold an Own, and so may the result.
	Call(name string, args []value.Value, block Block) (value.Value, error)
	Method(receiver value.Value, name string, args []value.Value, block Block) (v value.Value, found bool, err error)
	HasFunction(name string) (bool, error)

	Resolver() datatype.Resolver
	Catalog() Catalog
	// Top returns the top scope, for a call from the same position.
	Top() Scope
	Position() diag.Pos
}

// InstanceName returns the name that a variable has in a template, less its sign.
func InstanceName(variable string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, variable)
}

// Catalog is the catalog being compiled.
type Catalog interface {
	Resource(ref value.Ref) *catalog.Resource
	Resources() []*catalog.Resource
	Container() value.Ref
	Defaults(typeName string) *value.Hash
	SetBlanketDefault(pos diag.Pos, name string, v value.Value)
	Classes() []string
	Tags() []string
	AllTags() []string
}

// Block is a lambda, written in either language.
type Block interface {
	// Arity returns the fewest and most arguments; most is -1 for no limit.
	Arity() (fewest, most int)
	Parameters() int
	Call(args ...value.Value) (value.Value, error)
}

// Jump wraps an error that is control flow, such as return(). A plugin's plain
// `rescue` does not catch it.
type Jump struct {
	Err error
	// Break marks break(), which ends the plugin's iteration.
	Break bool
}

func (j *Jump) Error() string { return j.Err.Error() }
