// Package eval evaluates Puppet's expressions. What declares something in a
// catalog it hands to a Container, which package compiler implements.
//
//	evaluator.go    Evaluator: what one compile knows of functions and types
//	scope.go        Scope, and how a variable is found
//	variables.go    one scope's own variables
//	caller.go       Scope as functions see it
//	expression.go   the walk over a tree; literals, strings and assignment
//	conditional.go  if, case and selectors; matching and `in`
//	words.go        `in` on a large collection
//	arithmetic.go   + - * / % << >>, on numbers and collections
//	grow.go         building a large collection or string a piece at a time
//	access.go       the [] operator
//	call.go         finding and calling functions
//	changes.go      what Ruby code changes in place
//	aliases.go      which variables hold one object
//	closure.go      lambdas and functions written in Puppet
//	parameters.go   parameters given by name: classes, defines and templates
//	types.go        type names and aliases
//	typecache.go    evaluating each type once, for all the compiles of an environment
//	typeset.go      aliases that a TypeSet holds
//	templates.go    EPP, and the functions that render templates
//	generate.go     generate(), and sharing its output in a review
//	builtins.go     the other functions that need a scope or the modules' files
//	deferred.go     resolving Deferred values
//	budget.go       the limits on depth, steps, size and memory
//	errors.go       the wording and the place of errors
//
// Trees are shared and never changed. An Evaluator and its scopes belong to one
// compile, and to one goroutine at a time.
package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Strictness is a value of the setting `strict`.
type Strictness uint8

// What becomes of doubtful code.
const (
	Warn Strictness = iota
	Ignore
	Refuse
)

// Facts are a node's facts, which may be costly to resolve.
type Facts interface {
	Fact(name string) (value.Value, bool)
	All() *value.Hash
}

// Settings are what $settings::name reads.
type Settings interface {
	Setting(name string) (value.Value, bool)
	Names() []string
}

// Ruby runs what modules have written in Ruby, by whatever means.
type Ruby interface {
	// Function returns the function that a plugin defines.
	Function(plugin *loader.Plugin) (*fn.Func, error)
	// Template renders ERB. The path is "" for inline text.
	Template(c *fn.Call, path, text string) (string, error)
}

// Options is what evaluation needs from outside. The fields from Strict on are optional.
type Options struct {
	Loader *loader.Loader
	// Libraries are the built-in functions besides this package's own.
	Libraries []fn.Library
	// Fallback, if not nil, has the functions that give way to a site's own of the same name.
	Fallback fn.Library
	Ruby     Ruby
	Facts    Facts
	Settings Settings
	Log      diag.Logger
	Strict   Strictness
	// StrictVariables makes an unknown variable an error, whatever Strict says.
	StrictVariables bool
	// Silenced is the setting disable_warnings.
	Silenced []string
	// TypeCache is shared by the compiles that share Loader.
	TypeCache *TypeCache
	// Generated is too, if they are a review's.
	Generated *Generated
}

// Evaluator is the state of one compile's evaluation.
type Evaluator struct {
	Options
	budget
	top     *Scope
	classes map[string]*Scope
	// inAlias is set while the body of a type alias is evaluated.
	inAlias bool
	// inType is set while the parameters of a type are evaluated.
	inType bool
	// madeIterator is set once a function has returned one.
	madeIterator bool
	// inSet is the TypeSet that this alias belongs to, if any.
	inSet *typeSet
	// output is that of the EPP template being rendered.
	output *rendering

	// defined and aliases hold what manifests define outside the autoloader's folders.
	defined map[string]*syntax.FunctionDef
	aliases map[string]*syntax.TypeAlias

	// functions holds those that are the same for every caller, and rivals the others.
	functions  map[string]*fn.Func
	rivals     map[functionKey]*fn.Func
	recentFits [8]fit
	// growingText holds the last string that began with a long one.
	growingText strings.Builder
	closures    map[*syntax.FunctionDef]*fn.Func
	plugins     map[string]*fn.Func
	types       map[string]*datatype.Type
	// typeOf holds the values of type expressions that name no variable.
	typeOf     map[syntax.Node]value.Value
	typeByText map[string]*datatype.Type

	// generated counts the runs of each command, if Generated is set.
	generated map[string]int
	// searched holds the large collections that `in` has searched.
	searched map[collection]*wordIndex

	shared aliases
	seen   map[*diag.Source]bool
	warned map[string]bool
	state  map[any]any
}

// New returns an Evaluator whose top scope belongs to main.
func New(ctx context.Context, opts Options, main Container) *Evaluator {
	opts.Libraries = append([]fn.Library{builtins()}, opts.Libraries...)
	e := &Evaluator{
		Options:    opts,
		budget:     budget{ctx: ctx},
		classes:    map[string]*Scope{},
		defined:    map[string]*syntax.FunctionDef{},
		aliases:    map[string]*syntax.TypeAlias{},
		functions:  map[string]*fn.Func{},
		rivals:     map[functionKey]*fn.Func{},
		closures:   map[*syntax.FunctionDef]*fn.Func{},
		plugins:    map[string]*fn.Func{},
		types:      map[string]*datatype.Type{},
		typeOf:     map[syntax.Node]value.Value{},
		typeByText: map[string]*datatype.Type{},
		seen:       map[*diag.Source]bool{},
		generated:  map[string]int{},
		warned:     map[string]bool{},
		state:      map[any]any{},
	}
	e.top = &Scope{ev: e, owner: main, vars: &variables{}}
	e.top.global = e.top
	return e
}

// Top returns the top scope.
func (e *Evaluator) Top() *Scope { return e.top }

// Import takes in a manifest's functions and type aliases, and logs its
// warnings. It returns false, and does nothing, if it has seen the file.
func (e *Evaluator) Import(file *loader.File) (bool, error) {
	if e.seen[file.Source] {
		return false, nil
	}
	if err := e.noticeFile(file); err != nil {
		return true, err
	}
	for _, definition := range file.Definitions {
		switch d := definition.(type) {
		case *syntax.FunctionDef:
			if earlier := e.defined[d.Name]; earlier != nil {
				return true, redefined("function", d.Name, earlier.At, d.At)
			}
			e.defined[d.Name] = d
		case *syntax.TypeAlias:
			name := strings.ToLower(d.Name)
			if earlier := e.aliases[name]; earlier != nil {
				return true, redefined("type", name, earlier.At, d.At)
			}
			if isBuiltInType(name) {
				return true, Final(diag.Errorf(d.At, "Attempt to redefine entity 'type/%s'. It is built in.", name))
			}
			e.aliases[name] = d
		case *syntax.TypeMapping:
			return true, Final(diag.Errorf(d.At, "Mapping types to Ruby classes is not supported"))
		}
	}
	return true, nil
}

func redefined(kind, name string, earlier, at diag.Pos) error {
	return Final(diag.Errorf(at, "Attempt to redefine entity '%s/%s'. Originally set %s.", kind, name, earlier))
}

// notice logs what the parser had to say of a file, the first time that it is used.
func (e *Evaluator) notice(source *diag.Source, warnings, doubts []*diag.Error) error {
	if e.seen[source] {
		return nil
	}
	e.seen[source] = true
	if e.Strict == Refuse && len(doubts) > 0 {
		return Final(doubts[0])
	}
	if e.Strict == Warn {
		warnings = slices.Concat(warnings, doubts)
	}
	for _, warning := range warnings {
		e.Warn(warning.Message, warning.Pos)
	}
	return nil
}

func (e *Evaluator) noticeFile(file *loader.File) error {
	return e.notice(file.Source, file.Warnings, file.Strict)
}

// Warn logs a warning that ends with its place.
func (e *Evaluator) Warn(message string, pos diag.Pos) {
	if !pos.IsZero() {
		message += " " + pos.String()
	}
	e.Log.Log(diag.Entry{Level: diag.Warning, Message: message, Pos: pos})
}

// Doubt reports doubtful code as the setting `strict` says.
func (e *Evaluator) Doubt(pos diag.Pos, format string, args ...any) error {
	switch e.Strict {
	case Refuse:
		return Errorf(pos, format, args...)
	case Warn:
		e.Warn(fmt.Sprintf(format, args...), pos)
	}
	return nil
}
