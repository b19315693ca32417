package puppet

import (
	"errors"
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
)

// lambda is a block of Puppet's, as the Outside of a proc.
type lambda struct{ ruby.Block }

// proc returns Go's nil for no block.
func (r *Runtime) proc(block ruby.Block) *interp.Proc {
	if block == nil {
		return nil
	}
	proc := interp.BlockOf(func(args []interp.Object) (interp.Object, error) {
		r.beforeLeaving()
		return r.entering(block.Call(r.exportAll(args, r.vm.Export)...))
	})
	proc.Outside = lambda{block}
	return proc
}

// blockOf returns the block of a call that goes on to Puppet. One in Ruby is
// declined: were the attempt given up inside it, the call could not be replayed.
func blockOf(c *interp.Call) ruby.Block {
	if !c.HasBlock() {
		return nil
	}
	outside, ok := c.Block().Outside.(lambda)
	if !ok {
		interp.Decline("a block for one of Puppet's functions")
	}
	return outside.Block
}

// blockShape is what a signature needs to know of a block in Ruby: the number of its parameters.
type blockShape int

func (b blockShape) Arity() (fewest, most int) { return int(b), int(b) }
func (b blockShape) Parameters() int           { return int(b) }

func (blockShape) Call(...value.Value) (value.Value, error) {
	return nil, errors.New("only Ruby code can call this block")
}

// asChosenBy returns a block as a signature sees it, or nil for none.
func asChosenBy(block *interp.Proc) fn.Block {
	if block == nil {
		return nil
	}
	outside, isPuppets := block.Outside.(lambda)
	if isPuppets {
		return outside.Block
	}
	count, isPlain := block.PlainParameters()
	if !isPlain {
		interp.Decline("a block with unusual parameters for a function")
	}
	return blockShape(count)
}

// PluginFinder is a ruby.Scope that knows which functions are written in Ruby.
type PluginFinder interface {
	// PluginOf returns nil for any other.
	PluginOf(name string) *loader.Plugin
}

// takerOfBlock returns the function in Ruby that a call gives a block in Ruby, or nil.
// A name without a module could mean another function, depending on who calls it.
func takerOfBlock(c *interp.Call, scope ruby.Scope, name string) *loader.Plugin {
	finder, canFind := scope.(PluginFinder)
	if !c.HasBlock() || c.Block().Outside != nil || !canFind || !strings.Contains(strings.TrimPrefix(name, "::"), "::") {
		return nil
	}
	return finder.PluginOf(name)
}

// callWithin runs such a function as a part of its caller's attempt, and with its file as one that the caller requires.
func (r *Runtime) callWithin(c *interp.Call, plugin *loader.Plugin, scope ruby.Scope, args []interp.Object) (interp.Object, error) {
	if _, err := r.vm.Load(r.RealPath(plugin)); err != nil {
		return nil, err
	}
	f, err := r.function(plugin)
	if err != nil {
		return nil, err
	}
	return r.vm.SendBlock(f.self, "call", c.Block(), append([]interp.Object{&scopeObject{scope: scope}}, args...)...)
}
