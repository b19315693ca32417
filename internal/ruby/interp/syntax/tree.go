// Package syntax parses Ruby 3.1, but for pattern matching, into a tree that
// many VMs may share. Local variables are resolved to slots as they are read.
//
//	tree.go        the nodes
//	parser.go      Parse, errors, and the scopes of local variables
//	scan.go        spaces, comments, words and punctuation
//	statement.go   sequences, modifiers and multiple assignment
//	operator.go    operators by precedence, and assignment
//	primary.go     variables, constants, brackets, and what follows a dot
//	call.go        arguments and blocks
//	control.go     if, case, loops, begin and jumps
//	definition.go  def, class, module and parameters
//	literal.go     numbers, symbols, patterns and the % forms
//	text.go        strings, escapes and interpolation
//	heredoc.go     here documents
//
// There is no separate lexer, since in Ruby only the parser knows whether a
// slash divides or opens a pattern.
package syntax

import (
	"math/big"
	"strings"
	"sync/atomic"

	"bunraku/internal/diag"
	"bunraku/internal/value/regexp"
)

// Program is a parsed file.
type Program struct {
	Source *diag.Source
	Main   *Routine
	// FrozenStrings is set by the comment frozen_string_literal.
	FrozenStrings bool
	// Doubtful is set if the tree has an Unsupported, which may not be valid Ruby.
	Doubtful bool
	// Requires lists the calls of require and require_relative that have a plain string.
	Requires []*Call
	// Constants lists the names in capitals alone that the file assigns.
	Constants []string
}

// Offset is a place in a Program's source, in bytes.
type Offset int32

// Line returns the line of an offset, counted from 1.
func (p *Program) Line(at Offset) int32 {
	return int32(strings.Count(p.Source.Text[:min(int(at), len(p.Source.Text))], "\n") + 1)
}

// Node is any expression. A field of this type that may be absent says so.
type Node interface{ isNode() }

type node struct{}

func (node) isNode() {}

// Routine is code with local variables of its own: a file, a class's body, a method or a block.
type Routine struct {
	Params Params
	Body   Node
	// Slots is the number of its local variables.
	Slots int
}

// Params are a routine's parameters.
type Params struct {
	// Required and Trailing hold a *Local, or *Targets for one in parentheses.
	Required []Node
	Optional []Param
	Rest     *Local
	Trailing []Node
	Keywords []Param
	// KeywordRest is **name.
	KeywordRest *Local
	Block       *Local
	// Comma is set by |a,|, which takes the first item of an array.
	Comma bool
	// Plain is set if all are required names, which then have the first slots.
	Plain bool
}

// Param is a parameter with a default. A required keyword has none.
type Param struct {
	Local   *Local
	Default Node
}

// Literals.
type (
	// Nil is nil, and what an empty body gives.
	Nil struct{ node }
	// Self is self.
	Self struct{ node }
	// Bool is true or false.
	Bool struct {
		node
		Value bool
	}
	// Integer is a whole number. Big is set in place of Value if it needs over 64 bits.
	Integer struct {
		node
		Value int64
		Big   *big.Int
	}
	// Float is a number with a point or an exponent.
	Float struct {
		node
		Value float64
	}
	// String is text without interpolation.
	String struct {
		node
		Text string
	}
	// Interpolation is a string that is made of the texts of its parts.
	Interpolation struct {
		node
		Parts []Node
	}
	// Symbol is a symbol without interpolation.
	Symbol struct {
		node
		Name string
	}
	// Regexp is a pattern. Compiled is nil if Source has interpolation.
	Regexp struct {
		node
		Source   Node
		Flags    regexp.Flags
		Compiled *regexp.Regexp
	}
	// Array is [...]. An item may be a *Splat.
	Array struct {
		node
		Items []Node
	}
	// Hash is {...}, or without braces the keywords at the end of arguments.
	Hash struct {
		node
		Pairs  []Pair
		Braces bool
	}
	// Range is a..b or a...b.
	Range struct {
		node
		From, To  Node
		Exclusive bool
	}
	// Splat is *value. As a target, its Value may be absent.
	Splat struct {
		node
		Value Node
	}
	// Lambda is -> { }.
	Lambda struct {
		node
		Routine *Routine
	}
	// Unsupported is code that was read past, and that only real Ruby can run.
	Unsupported struct {
		node
		At           Offset
		Reason, Text string
	}
)

// Pair is an entry of a Hash. For **value, Key is absent.
type Pair struct{ Key, Value Node }

// Variables and assignment.
type (
	// Local is a local variable, Depth blocks out from where it is named.
	Local struct {
		node
		Name        string
		Depth, Slot int
	}
	// InstanceVariable is @name. Its Name has the sign, as do those of the next two.
	InstanceVariable struct {
		node
		At   Offset
		Name string
	}
	// ClassVariable is @@name.
	ClassVariable struct {
		node
		Name string
	}
	// Global is $name.
	Global struct {
		node
		At   Offset
		Name string
	}
	// Constant is Name, Scope::Name or ::Name. Scope may be absent.
	Constant struct {
		node
		At    Offset
		Scope Node
		Top   bool
		Name  string
	}
	// Assign is target = value. The target is a variable, a *Constant, a *Call or *Targets.
	Assign struct {
		node
		Target, Value Node
	}
	// Update is target += value and its kin. Operator lacks the equals sign.
	Update struct {
		node
		At            Offset
		Target, Value Node
		Operator      string
	}
	// Targets is the left of a multiple assignment. One item may be a *Splat.
	Targets struct {
		node
		Items []Node
	}
	// NamedMatch is /(?<name>...)/ =~ text, which assigns a variable for each name.
	NamedMatch struct {
		node
		Match  *Call
		Locals []*Local
	}
)

// Calls.
type (
	// Call is a call of a method, or an operator. Receiver may be absent.
	Call struct {
		node
		At       Offset
		Receiver Node
		Name     string
		Arguments
		// Safe is set by &., and Bare by the lack of both parentheses and arguments.
		Safe, Bare bool
		// Operator is set for some calls that have a receiver, one plain argument and no block.
		Operator Operator
		// Binding is the evaluator's note of the built-in method that the call has found. Nothing else in a tree changes.
		Binding atomic.Value
	}
	// Super calls the inherited method. If Implicit, it passes on the parameters.
	Super struct {
		node
		At Offset
		Arguments
		Implicit bool
	}
	// Yield calls the method's block.
	Yield struct {
		node
		At Offset
		Arguments
	}
)

// Operator names a method that the evaluator has a quick way to call. The zero Operator is any other.
type Operator uint8

// The operators. Those up to Equal are Integer's.
const (
	Plus Operator = iota + 1
	Minus
	Xor
	Less
	Greater
	Equal
	Append
	Index
)

// Arguments are what a call is given. BlockValue is &value; it and Block may be absent.
type Arguments struct {
	Args       []Node
	BlockValue Node
	Block      *Routine
}

// Control.
type (
	// Sequence is statements, or an expression in parentheses.
	Sequence struct {
		node
		Items []Node
	}
	// And is && or and.
	And struct {
		node
		Left, Right Node
	}
	// Or is || or or.
	Or struct {
		node
		Left, Right Node
	}
	// Not is ! or not.
	Not struct {
		node
		Value Node
	}
	// Defined is defined?.
	Defined struct {
		node
		Value Node
	}
	// If is if, unless and the conditional operator.
	If struct {
		node
		Condition, Then, Else Node
	}
	// Case is case. Subject may be absent.
	Case struct {
		node
		Subject Node
		Whens   []When
		Else    Node
	}
	// While is while and until. After begin and end, the body runs before the first test.
	While struct {
		node
		Condition, Body Node
		BodyFirst       bool
	}
	// For is for.
	For struct {
		node
		Target, Source, Body Node
	}
	// Begin is a body with its clauses. Else and Ensure may be absent.
	Begin struct {
		node
		Body         Node
		Rescues      []Rescue
		Else, Ensure Node
		// Written is set if the code has the word begin.
		Written bool
	}
	// Jump is return, break, next or retry.
	Jump struct {
		node
		Keyword string
		Value   Node
	}
)

// When is one clause of a Case.
type When struct {
	Tests []Node
	Body  Node
}

// Rescue is one clause of a Begin. Target may be absent.
type Rescue struct {
	Classes      []Node
	Target, Body Node
}

// Definitions.
type (
	// Def defines a method. Owner is the self of def self.name, or absent.
	Def struct {
		node
		At      Offset
		Owner   Node
		Name    string
		Routine *Routine
	}
	// Class opens a class or a module. Parent may be absent.
	Class struct {
		node
		Name    *Constant
		Parent  Node
		Module  bool
		Routine *Routine
	}
	// SingletonClass is class << owner.
	SingletonClass struct {
		node
		Owner   Node
		Routine *Routine
	}
	// Alias is alias.
	Alias struct {
		node
		New, Old string
	}
)
