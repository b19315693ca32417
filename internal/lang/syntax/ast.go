package syntax

import (
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Node is any part of a tree. Every implementation is a pointer to a struct of
// this package.
type Node interface {
	Pos() diag.Pos
}

// Place is the position that every node embeds.
type Place struct {
	At diag.Pos
}

// Pos implements Node.
func (p *Place) Pos() diag.Pos { return p.At }

// Program is one parsed manifest.
type Program struct {
	Source *diag.Source
	// Body holds the top-level statements, definitions included.
	Body *Block
	// Definitions holds every definition at any depth, inner before outer.
	Definitions []Definition
	// Warnings holds what Puppet logs about code that it accepts.
	Warnings []*diag.Error
	// Strict holds the faults that the setting "strict" makes errors, warnings or nothing.
	Strict []*diag.Error
}

// Template is one parsed EPP template.
type Template struct {
	Place
	// HasParams tells an empty parameter list from none.
	HasParams bool
	Params    []*Param
	Body      *Block
	// Warnings and Strict are as in a Program.
	Warnings []*diag.Error
	Strict   []*diag.Error
}

// Block is a list of statements whose value is that of the last, or undef.
// A field of this type is never nil unless its comment says so.
type Block struct {
	Place
	Statements []Node
}

// Literal is undef, default, a boolean, a number, or a string without
// interpolation.
type Literal struct {
	Place
	Value value.Value
}

// Name is a bare word, such as present or foo::bar.
type Name struct {
	Place
	Text string
	// Value is Text as a value.String.
	Value value.Value
}

// TypeName is a capitalised name, such as File or Stdlib::Port, as written.
type TypeName struct {
	Place
	Text string
}

// Regexp is /pattern/. The parser has checked that it compiles.
type Regexp struct {
	Place
	// Pattern is the text between the slashes, with \/ read as /.
	Pattern string
	// Value is the compiled pattern, of value.KindRegexp.
	Value value.Value
}

// Variable is $name. Name has no dollar, and keeps a leading "::".
type Variable struct {
	Place
	Name string
}

// Interpolation is a string whose value is the text of its parts, joined.
type Interpolation struct {
	Place
	Parts []Node
}

// Heredoc is @(TAG:syntax). Text is a *Literal or an *Interpolation.
type Heredoc struct {
	Place
	Syntax string
	Text   Node
}

// Array is [a, b]. Const is its value, or nil if it must be evaluated.
type Array struct {
	Place
	Items []Node
	Const value.Value
}

// Hash is {k => v}, or such pairs written bare in a list. Const is as in an Array.
type Hash struct {
	Place
	Entries []Entry
	Const   value.Value
}

// Entry is key => value in a Hash or a Selector. It is at its arrow.
type Entry struct {
	Place
	Key   Node
	Value Node
}

// Paren is (x).
type Paren struct {
	Place
	X Node
}

// Not is !x.
type Not struct {
	Place
	X Node
}

// Negate is -x. A negative number is a Literal.
type Negate struct {
	Place
	X Node
}

// Splat is *x.
type Splat struct {
	Place
	X Node
}

// Binary is an arithmetic, comparing, matching or logical operation.
type Binary struct {
	Place
	Op    Op
	Left  Node
	Right Node
}

// Assign is target = value. Target is a *Variable, or an *Array of targets.
type Assign struct {
	Place
	Target Node
	Value  Node
	// op is "=", or one of the two that the checker refuses.
	op string
}

// Access is x[keys].
type Access struct {
	Place
	X    Node
	Keys []Node
}

// Call is f(args), a statement call such as `include a`, or receiver.f(args).
type Call struct {
	Place
	// Func is a *Name or, for a conversion such as Integer('1') or
	// Array[String]($x), a *TypeName or an *Access.
	Func Node
	// Args begins with the receiver if Method is set.
	Args   []Node
	Method bool
	// Lambda is nil if the call has no block.
	Lambda *Lambda
}

// Lambda is |params| >> Type { body }. Returns may be nil.
type Lambda struct {
	Place
	Params  []*Param
	Returns Node
	Body    *Block
}

// Param is Type *$name = default. Type and Default may be nil.
type Param struct {
	Place
	Name string
	Type Node
	// TypeText is Type as it is written, or "". Types with the same text are the same code.
	TypeText string
	Default  Node
	Rest     bool
}

// If is if or unless. Else is nil, a *Block, or an *If for elsif.
type If struct {
	Place
	Unless bool
	Test   Node
	Then   *Block
	Else   Node
}

// Case is case test { options }.
type Case struct {
	Place
	Test    Node
	Options []CaseOption
}

// CaseOption is values: { body }. It is at its colon.
type CaseOption struct {
	Place
	Values []Node
	Body   *Block
}

// Selector is test ? { match => value }.
type Selector struct {
	Place
	Test    Node
	Options []Entry
}

// RenderText is a template's literal text.
type RenderText struct {
	Place
	Text string
}

// Render is <%= x %>.
type Render struct {
	Place
	X Node
}

// reserved is a word that the language keeps for later. The checker refuses it.
type reserved struct {
	Place
	word string
}

// Constant returns the value of a node that needs no evaluation, or nil.
func Constant(n Node) value.Value {
	switch n := n.(type) {
	case *Literal:
		return n.Value
	case *Name:
		return n.Value
	case *Regexp:
		return n.Value
	case *Array:
		return n.Const
	case *Hash:
		return n.Const
	}
	return nil
}
