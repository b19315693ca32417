package core

import (
	_ "embed"
	"strings"

	"bunraku/internal/ruby/interp"
)

// rubyMethods has a line for each of describedClasses: its name, its Definition.RubyMethods,
// and a full stop. "go test -run TestRubyMethods -update" asks Ruby again.
//
//go:embed ruby_methods.txt
var rubyMethods string

// describedClasses are those whose methods in real Ruby are known.
func describedClasses() []*interp.Class {
	return []*interp.Class{
		interp.BasicObjectClass, interp.KernelModule, interp.ObjectClass, interp.ComparableModule, interp.EnumerableModule,
		interp.NilClass, interp.TrueClass, interp.FalseClass, interp.NumericClass, interp.IntegerClass, interp.FloatClass,
		interp.StringClass, interp.SymbolClass, interp.ArrayClass, interp.HashClass, interp.RangeClass,
		interp.RegexpClass, interp.MatchDataClass, interp.ProcClass,
		encodingClass, enumeratorClass, sequenceClass, yielderClass, lazyClass, structClass, randomClass,
		interp.ExceptionClass, interp.ScriptError, interp.LoadError, interp.NotImplementedError, interp.SyntaxError,
		interp.StandardError, interp.ArgumentError, interp.EncodingError, interp.IOError, interp.EOFError,
		interp.IndexError, interp.KeyError, interp.StopIteration, interp.NameError, interp.NoMethodError,
		interp.RangeError, interp.FloatDomainError, interp.RegexpError, interp.RuntimeError, interp.FrozenError,
		interp.SystemCallError, interp.TypeError, interp.ZeroDivisionError,
	}
}

func rubyMethodDefinitions() []interp.Definition {
	byName := map[string]string{}
	for line := range strings.Lines(rubyMethods) {
		end := strings.IndexByte(line, ' ')
		byName[line[:end]] = line[end:strings.LastIndexByte(line, '.')]
	}
	var definitions []interp.Definition
	for _, class := range describedClasses() {
		definitions = append(definitions, interp.Definition{Class: class, RubyMethods: byName[class.Name()]})
	}
	return definitions
}
