// Package core has the methods of Ruby's core classes. Each gives Ruby's
// result, raises Ruby's exception, or declines.
//
//	core.go             Library, and how the tables of methods are written
//	ruby_methods.go     which methods each class has in real Ruby
//	argument.go         reading indexes and ranges, and the errors that arguments cause
//	kernel.go           Integer(), Float() and their like; nil, true and false
//	format.go           sprintf
//	comparable.go       Comparable
//	string*.go          String; characters.go finds its characters, and charset.go reads tr's sets
//	encoding.go         Encoding, and the methods of String that name one
//	pack.go, unpack.go  pack and unpack
//	symbol.go           Symbol
//	regexp.go, matchdata.go   Regexp and MatchData
//	numeric.go          what Integer and Float share; arithmetic.go has the operators
//	integer.go, float.go, math.go   Integer, Float and Math; precise.go rounds as the C library does
//	array*.go           Array
//	hash*.go            Hash
//	range.go            Range
//	enumerable*.go      Enumerable; walk.go visits any collection
//	enumerator.go, lazy.go   Enumerator and Enumerator::Lazy
//	struct.go, random.go, marshal.go   Struct, Random and Marshal
package core

import (
	"strings"

	"bunraku/internal/ruby/interp"
)

// These are the interpreter's types, under the names that Ruby gives them.
type (
	// Object is any value.
	Object = interp.Object
	// Call is one call of a method.
	Call = interp.Call
	// Bool is true or false.
	Bool = interp.Bool
	// Int is an Integer that fits in 64 bits.
	Int = interp.Int
	// Float is a Float.
	Float = interp.Float
	// Symbol is a Symbol.
	Symbol = interp.Symbol
	// String is a String.
	String = interp.String
	// Array is an Array.
	Array = interp.Array
	// Hash is a Hash.
	Hash = interp.Hash
	// Range is a Range.
	Range = interp.Range
)

// Library returns the core classes.
func Library() interp.Library {
	var library interp.Library
	for _, definitions := range []func() []interp.Definition{
		kernelDefinitions, comparableDefinitions, stringDefinitions, encodingDefinitions, symbolDefinitions,
		regexpDefinitions, matchDataDefinitions, numericDefinitions, integerDefinitions, floatDefinitions,
		arrayDefinitions, hashDefinitions, rangeDefinitions, enumerableDefinitions, enumeratorDefinitions,
		lazyDefinitions, packDefinitions, mathDefinitions, structDefinitions, randomDefinitions, marshalDefinitions, rubyMethodDefinitions,
	} {
		library.Definitions = append(library.Definitions, definitions()...)
	}
	return library
}

// table is methods as they are written here: a key lists all of one method's names.
type table map[string]interp.Native

// methods joins tables, with an entry for each name.
func methods(tables ...table) interp.Methods {
	size := 0
	for _, t := range tables {
		size += len(t)
	}
	all := make(interp.Methods, size+size/3)
	for _, t := range tables {
		for names, native := range t {
			for name := range strings.SplitSeq(names, " ") {
				all[name] = native
			}
		}
	}
	return all
}

// on makes a method of a function that takes its receiver by type.
func on[T Object](body func(c *Call, self T) (Object, error)) interp.Native {
	return func(c *Call) (Object, error) { return body(c, interp.SelfAs[T](c)) }
}

// plain is on for a method that neither yields nor raises.
func plain[T Object](body func(c *Call, self T) Object) interp.Native {
	return func(c *Call) (Object, error) { return body(c, interp.SelfAs[T](c)), nil }
}

// iterator makes a method that takes a block and no argument, and gives an Enumerator without the block.
func iterator(body interp.Native) interp.Native { return iteratorWith(0, 0, body) }

// iteratorWith is iterator for a method that takes from least to most arguments.
func iteratorWith(least, most int, body interp.Native) interp.Native {
	return func(c *Call) (Object, error) {
		if c.Len() < least || c.Len() > most {
			c.Unknown()
		}
		if !c.HasBlock() {
			return EnumeratorOf(c), nil
		}
		return body(c)
	}
}

func itself(c *Call) (Object, error) { return c.Self, nil }

func always(result Object) interp.Native {
	return func(*Call) (Object, error) { return result, nil }
}

func constant(v Object) interp.Constant { return func(*interp.VM) Object { return v } }

func equal(c *Call) (Object, error) { return Bool(c.Equal(c.Self, c.Arg(0))), nil }

func sameKey(c *Call) (Object, error) {
	other := c.Arg(0)
	return Bool(c.Self.Class() == other.Class() && interp.KeyOf(c.Self) == interp.KeyOf(other)), nil
}

func compare(c *Call) (Object, error) {
	order, ok := c.Compare(c.Self, c.Arg(0))
	return orNil(Int(order), ok), nil
}

func inspect(c *Call) (Object, error) { return interp.NewString(c.Inspect(c.Self)), nil }

// orNil returns v if ok, and else nil.
func orNil(v Object, ok bool) Object {
	if !ok {
		return interp.Nil
	}
	return v
}

// position returns an index, or nil for a negative one.
func position(index int) Object { return orNil(Int(index), index >= 0) }

// requireUnfrozen comes first in a method that Ruby refuses on a frozen object even if it would change nothing.
func requireUnfrozen(c *Call, v interp.Mutable) {
	if v.Frozen() {
		c.Modify(v)
	}
}

// holds yields, and reports whether the block's value is true.
func holds(c *Call, args ...Object) (bool, error) {
	result, err := c.Yield(args...)
	return err == nil && interp.Truthy(result), err
}

// tryConvert makes try_convert for a class.
func tryConvert(class *interp.Class) interp.Native {
	return func(c *Call) (Object, error) {
		requireCore(c, c.Arg(0))
		return orNil(c.Arg(0), c.Arg(0).Class() == class), nil
	}
}
