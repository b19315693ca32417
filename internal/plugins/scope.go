package plugins

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// scope is the one way from Ruby code, in any tier, to the place that it was
// called from. All that it is asked passes through the call's journal.
type scope struct {
	host    *Host
	caller  fn.Scope
	pos     diag.Pos
	journal *journal
	// call is nil but for a function's own scope.
	call *fn.Call
	top  bool
}

// ScopeAt returns a place in the Host's compile, for Ruby that the Host does not run itself.
func (h *Host) ScopeAt(caller fn.Scope, pos diag.Pos) ruby.Scope {
	return &scope{host: h, caller: caller, pos: pos, journal: &journal{}}
}

func (s *scope) Position() diag.Pos          { return s.pos }
func (s *scope) Resolver() datatype.Resolver { return s.caller.Resolver() }
func (s *scope) Catalog() ruby.Catalog       { return compiledCatalog{s} }

func (s *scope) Top() ruby.Scope {
	return &scope{host: s.host, caller: s.caller.Top(), pos: s.pos, journal: s.journal, top: true}
}

// Fact needs no journal, since nothing that Ruby does can change a fact.
func (s *scope) Fact(name string) (value.Value, bool) { return s.caller.Fact(name) }

// Mutate needs none, since it comes only at the end of a call that has succeeded.
func (s *scope) Mutate(name string, v value.Value) {
	if !s.journal.finished {
		s.caller.Mutate(name, ruby.ForPuppet(v))
	}
}

func (s *scope) MutateArgument(index int, v value.Value) {
	if s.call != nil && !s.journal.finished {
		s.call.Changes = append(s.call.Changes, fn.Change{Argument: index, Value: ruby.ForPuppet(v)})
	}
}

func (s *scope) read(kind questionKind, name string, ask func() answer) answer {
	return s.journal.read(question{kind, s.top, name}, ask)
}

func (s *scope) Variable(name string) (value.Value, bool) {
	got := s.read(askVariable, name, func() answer {
		v, found := s.caller.Variable(name)
		return answer{value: v, found: found}
	})
	return got.value, got.found
}

func (s *scope) Lookup(name string) (value.Value, error) {
	got := s.read(askLookup, name, func() answer {
		v, err := s.caller.Lookup(name, s.pos)
		return answer{value: v, err: err}
	})
	return got.value, got.err
}

// factsByTemplateName is facts that can be found by the name which they have in a template.
type factsByTemplateName interface {
	InTemplate(name string) (value.Value, bool)
}

// TemplateVariable also finds a fact whose name has punctuation: ipaddress_bond0.7 is @ipaddress_bond0_7.
func (s *scope) TemplateVariable(name string) (value.Value, bool) {
	v, found := s.Variable(name)
	facts, canSpell := s.host.facts.(factsByTemplateName)
	if found || !canSpell {
		return v, found
	}
	return facts.InTemplate(name)
}

func (s *scope) Visible() *value.Hash {
	return s.read(askVisible, "", func() answer { return answer{value: s.caller.Visible()} }).value.(*value.Hash)
}

func (s *scope) HasFunction(name string) (bool, error) {
	f, err := s.caller.Function(name)
	return f != nil, err
}

// PluginOf implements puppet.PluginFinder. An error in finding the function comes again from its call.
func (s *scope) PluginOf(name string) *loader.Plugin {
	f, _ := s.caller.Function(name)
	return s.host.pluginOf[f]
}

func (s *scope) act(kind questionKind, name string, args value.Array, do func() (value.Value, error)) (value.Value, error) {
	return s.journal.act(question{kind, s.top, name}, args, func() (value.Value, error) {
		result, err := do()
		if fn.AsJump(err) != nil {
			return nil, &ruby.Jump{Err: err, Break: fn.IsBreak(err)}
		}
		return result, err
	})
}

func (s *scope) SetVariable(name string, v value.Value) error {
	v = ruby.ForPuppet(v)
	_, err := s.act(doAssign, name, value.Array{v}, func() (value.Value, error) { return nil, s.caller.SetVariable(name, v) })
	return err
}

// handsBack names the built-in functions that may return an argument without looking at it.
var handsBack = []string{"lookup", "hiera", "hiera_array", "hiera_hash"}

func (s *scope) Call(name string, args []value.Value, block ruby.Block) (value.Value, error) {
	return s.act(doCall, name, args, func() (value.Value, error) {
		s.host.calledFromRuby = s.PluginOf(name) != nil
		if !s.host.calledFromRuby && !slices.Contains(handsBack, name) {
			args = ruby.Plain(value.Array(args)).(value.Array)
		}
		defer func() { s.host.calledFromRuby = false }()
		return s.caller.Call(s.pos, name, args, blockFromRuby(block))
	})
}

// Method needs no journal, since only the child asks it.
func (s *scope) Method(receiver value.Value, name string, args []value.Value, block ruby.Block) (value.Value, bool, error) {
	with, hasMethods := receiver.(fn.Receiver)
	if hasMethods && with.Method(name) != nil {
		v, err := with.Method(name).Call(&fn.Call{Args: args, Block: blockFromRuby(block), Pos: s.pos, Scope: s.caller})
		return v, true, err
	}
	v, found := datatype.Member(receiver, name)
	return v, found && len(args) == 0, nil
}

// lambda is a block of Puppet's that Ruby code calls.
type lambda struct {
	fn.Block
	scope *scope
}

func (l lambda) Call(args ...value.Value) (value.Value, error) {
	args = ruby.Plain(value.Array(args)).(value.Array)
	return l.scope.act(doYield, "", args, func() (value.Value, error) { return l.Block.Call(args...) })
}

func (s *scope) blockForRuby(block fn.Block) ruby.Block {
	if block == nil {
		return nil
	}
	return lambda{block, s}
}

func blockFromRuby(block ruby.Block) fn.Block {
	own, isLambda := block.(lambda)
	if isLambda {
		return own.Block
	}
	return block
}

// compiledCatalog is the catalog as a scope sees it.
type compiledCatalog struct{ *scope }

func (c compiledCatalog) Container() value.Ref { return c.caller.Catalog().Container() }

func (c compiledCatalog) Resource(ref value.Ref) *catalog.Resource {
	// Every scope has the same catalog.
	return c.journal.read(question{kind: askResource, name: ref.Label()}, func() answer {
		return answer{resources: []*catalog.Resource{c.caller.Catalog().Resource(ref)}}
	}).resources[0]
}

func (c compiledCatalog) Resources() []*catalog.Resource {
	return c.journal.read(question{kind: askResources}, func() answer { return answer{resources: c.caller.Catalog().Resources()} }).resources
}

func (c compiledCatalog) names(list string, ask func(fn.Catalog) []string) []string {
	return c.read(askNames, list, func() answer { return answer{names: ask(c.caller.Catalog())} }).names
}

func (c compiledCatalog) Classes() []string { return c.names("classes", fn.Catalog.Classes) }
func (c compiledCatalog) Tags() []string    { return c.names("tags", fn.Catalog.Tags) }
func (c compiledCatalog) AllTags() []string { return c.names("all tags", fn.Catalog.AllTags) }

// Only the child asks the next two.

func (c compiledCatalog) Defaults(typeName string) *value.Hash {
	return c.caller.Catalog().Defaults(typeName)
}

func (c compiledCatalog) SetBlanketDefault(pos diag.Pos, name string, v value.Value) {
	c.caller.Catalog().SetBlanketDefault(pos, name, v)
}
