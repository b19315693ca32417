package child

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// Function calls a function that was made with create_function. Block may be nil.
func (r *Runtime) Function(p Plugin, scope ruby.Scope, args []value.Value, block ruby.Block) (value.Value, error) {
	var lambda value.Value = value.Undef
	if block != nil {
		lambda = &blockValue{block}
	}
	return r.call(p, scope, "functions.modern", value.String(p.Name), value.String(p.Path), value.Array(args), lambda)
}

// LegacyFunction calls a function that was made with newfunction.
func (r *Runtime) LegacyFunction(p Plugin, scope ruby.Scope, args []value.Value) (value.Value, error) {
	return r.call(p, scope, "functions.legacy", value.String(p.Name), value.String(p.Path), value.Array(args))
}

// SetGlobals gives each value to the global variables, or the parts of them, that its key lists. Names have their sign.
func (r *Runtime) SetGlobals(p Plugin, globals *value.Hash) error {
	_, err := r.call(p, nil, "functions.globals", globals)
	return err
}

// Template renders ERB. An error in the template wraps a *Failure with its line.
func (r *Runtime) Template(p Plugin, scope ruby.Scope, text string) (string, error) {
	var path value.Value = value.Undef
	if p.Path != "" {
		path = value.String(p.Path)
	}
	r.templates++
	defer func() { r.templates-- }()
	result, err := r.call(p, scope, "functions.template", path, value.String(text), variablesOf(text, scope))
	if err != nil {
		return "", err
	}
	return result.String(), nil
}

// TemplateSyntax returns what Ruby's parser says against a template, or "". It runs none of it.
func (r *Runtime) TemplateSyntax(p Plugin, text string) (line int, complaint string, err error) {
	result, err := r.call(p, nil, "functions.syntax", value.String(text))
	return asList(result).number(0), asList(result).text(1), err
}

// Rendering reports whether a template is being rendered. Any that it calls for
// must be rendered here too, to see the changes that it has made to values.
func (r *Runtime) Rendering() bool { return r.templates > 0 }

// variablesOf returns the variables that a template can reach: those that it
// names, unless it may compute a name. Sending all would resolve every fact.
func variablesOf(text string, scope ruby.Scope) *value.Hash {
	if slices.ContainsFunc([]string{"instance_variable", "eval", "binding"}, func(word string) bool { return strings.Contains(text, word) }) {
		return scope.Visible()
	}
	variables := value.NewHash(0)
	for _, after := range strings.Split(text, "@")[1:] {
		name := after[:len(after)-len(strings.TrimLeft(after, wordCharacters))]
		if _, known := variables.Field(name); known || name == "" {
			continue
		}
		if v, found := scope.TemplateVariable(name); found {
			variables.SetField(name, v)
		}
	}
	return variables
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

var errNoScope = errors.New("only a function or a template can ask for variables, functions or the catalog being compiled")

// scopeAt returns the scope of the call at a depth counted from 1, or else of
// the nearest call around it that has one. Depth 0 is the innermost call.
func (r *Runtime) scopeAt(depth int) ruby.Scope {
	if depth == 0 || depth > len(r.frames) {
		depth = len(r.frames)
	}
	for _, scope := range slices.Backward(r.frames[:depth]) {
		if scope != nil {
			return scope
		}
	}
	if r.programProcess != nil {
		return r.programProcess.scope
	}
	return nil
}

// answerScope takes a depth and whether the top scope is meant, before the question's own arguments.
func (r *Runtime) answerScope(p Plugin, question string, args arguments) (value.Value, error) {
	scope := r.scopeAt(args.number(0))
	if scope == nil {
		return nil, errNoScope
	}
	if args.flag(1) {
		scope = scope.Top()
	}
	args = args.from(2)
	switch question {
	case "lookup":
		return scope.Lookup(args.text(0))
	case "exist":
		_, found := scope.Variable(args.text(0))
		return value.Bool(found), nil
	case "set":
		return value.Undef, scope.SetVariable(args.text(0), args.at(1))
	case "mutate":
		scope.Mutate(args.text(0), args.at(1))
		return value.Undef, nil
	case "mutate_argument":
		scope.MutateArgument(args.number(0), args.at(1))
		return value.Undef, nil
	case "blanket":
		scope.Catalog().SetBlanketDefault(scope.Position(), args.text(0), args.at(1))
		return value.Undef, nil
	case "variables":
		return scope.Visible(), nil
	case "call":
		return scope.Call(args.text(0), args.list(1), r.block(p, args.at(2)))
	case "function":
		found, err := scope.HasFunction(args.text(0))
		return value.Bool(found), err
	case "position":
		pos := scope.Position()
		return value.Array{value.String(pos.File()), value.Int(pos.Line)}, nil
	}
	return answerCatalog(scope.Catalog(), question, args)
}

func answerCatalog(compiled ruby.Catalog, question string, args arguments) (value.Value, error) {
	switch question {
	case "resource":
		if decl := compiled.Resource(value.NewRef(args.text(0), args.text(1))); decl != nil {
			return describe(decl), nil
		}
		return value.Undef, nil
	case "resources":
		var all value.Array
		for _, decl := range compiled.Resources() {
			all = append(all, describe(decl))
		}
		return all, nil
	case "container":
		return value.Strings([]string{compiled.Container().Type, compiled.Container().Title}), nil
	case "defaults":
		return compiled.Defaults(value.TypeName(args.text(0))), nil
	case "classes":
		return value.Strings(compiled.Classes()), nil
	case "tags":
		return value.Strings(compiled.Tags()), nil
	case "all_tags":
		return value.Strings(compiled.AllTags()), nil
	}
	return nil, unknownRequest(question)
}

func unknownRequest(name string) error { return fmt.Errorf("Ruby made the unknown request '%s'", name) }

// block returns what Blocks.lend sent: nothing, a lambda of ours, or one of Ruby's.
func (r *Runtime) block(p Plugin, lent value.Value) ruby.Block {
	switch lent := lent.(type) {
	case *blockValue:
		return lent.Block
	case value.Array:
		parts := arguments(lent)
		return &rubyBlock{runtime: r, plugin: p, index: parts.at(0), count: parts.number(1), rest: parts.flag(2)}
	}
	return nil
}

// blockValue is a lambda of Puppet's on its way to Ruby.
type blockValue struct{ ruby.Block }

func (*blockValue) Kind() value.Kind { return value.KindCallable }
func (*blockValue) String() string   { return "Callable" }

// CallableType implements datatype.Callable.
func (b *blockValue) CallableType() *datatype.Type { return ruby.CallableType(b.Block) }

// rubyBlock is a block that a plugin gave to a function.
type rubyBlock struct {
	runtime *Runtime
	plugin  Plugin
	index   value.Value
	count   int
	rest    bool
}

func (b *rubyBlock) Parameters() int { return b.count }

func (b *rubyBlock) Arity() (fewest, most int) {
	if b.rest {
		return b.count, -1
	}
	return b.count, b.count
}

func (b *rubyBlock) Call(args ...value.Value) (value.Value, error) {
	return b.runtime.call(b.plugin, nil, "functions.block", b.index, value.Array(args))
}
