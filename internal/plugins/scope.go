package plugins

import (
	"errors"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/erb"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// rubyScope is a calling scope as a plugin uses it.
type rubyScope struct {
	fn.Scope
	pos  diag.Pos
	code *Code
}

func (s rubyScope) Lookup(name string) (value.Value, error) { return s.Scope.Lookup(name, s.pos) }
func (s rubyScope) Catalog() ruby.Catalog                   { return s.Scope.Catalog() }
func (s rubyScope) Top() ruby.Scope                         { return rubyScope{s.Scope.Top(), s.pos, s.code} }
func (s rubyScope) Position() diag.Pos                      { return s.pos }

func (s rubyScope) TemplateVariable(name string) (value.Value, bool) { return s.Variable(name) }

func (s rubyScope) HasFunction(name string) (bool, error) {
	f, err := s.Function(name)
	return f != nil, err
}

func (s rubyScope) Call(name string, args []value.Value, block ruby.Block) (value.Value, error) {
	// Hiera's functions hand back their default as it is.
	found, _ := s.code.Loader.Function(name, "")
	if name != "lookup" && name != "hiera" && (found == nil || found.Ruby == nil) {
		args = ruby.Plain(value.Array(args)).(value.Array)
	}
	return markJump(s.Scope.Call(s.pos, name, args, blockFromRuby(block)))
}

func (s rubyScope) Method(receiver value.Value, name string, args []value.Value, block ruby.Block) (value.Value, bool, error) {
	if with, ok := receiver.(fn.Receiver); ok {
		if method := with.Method(name); method != nil {
			v, err := method.Call(&fn.Call{Args: args, Block: blockFromRuby(block), Pos: s.pos, Scope: s.Scope})
			return v, true, err
		}
	}
	v, found := datatype.Member(receiver, name)
	return v, found && len(args) == 0, nil
}

// puppetBlock is a lambda that a plugin calls.
type puppetBlock struct{ fn.Block }

func (b puppetBlock) Call(args ...value.Value) (value.Value, error) {
	return markJump(b.Block.Call(args...))
}

func blockForRuby(block fn.Block) ruby.Block {
	if block == nil {
		return nil
	}
	return puppetBlock{block}
}

func blockFromRuby(block ruby.Block) fn.Block {
	if own, ok := block.(puppetBlock); ok {
		return own.Block
	}
	return block
}

func markJump(v value.Value, err error) (value.Value, error) {
	if fn.AsJump(err) != nil {
		return nil, &ruby.Jump{Err: err, Break: fn.IsBreak(err)}
	}
	return v, err
}

// erbScope is a calling scope as a template uses it.
type erbScope struct {
	fn.Scope
	pos  diag.Pos
	code *Code
}

func (s erbScope) Lookup(name string) (value.Value, error) { return s.Scope.Lookup(name, s.pos) }

func (s erbScope) Call(name string, args []value.Value) (value.Value, error) {
	return s.Scope.Call(s.pos, name, args, nil)
}

func (s erbScope) Template(name string) (*erb.Template, error) {
	source, err := s.code.Loader.ERB(name)
	if err != nil {
		return nil, err
	} else if source == nil {
		return nil, errors.New("Could not find template '" + name + "'")
	}
	return s.code.templates.get(*source), nil
}

// replayedScope keeps Ruby from repeating what Go's attempt at a template did.
type replayedScope struct {
	fn.Scope
	done *erb.Journal
}

func (s replayedScope) Call(pos diag.Pos, name string, args []value.Value, block fn.Block) (value.Value, error) {
	return s.done.Call(name, args, func() (value.Value, error) { return s.Scope.Call(pos, name, args, block) })
}

func (s replayedScope) SetVariable(name string, v value.Value) error {
	return s.done.SetVariable(name, func() error { return s.Scope.SetVariable(name, v) })
}
