package funcs

import (
	"errors"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

func flowFunctions() []*fn.Func {
	functions := []*fn.Func{
		Legacy("fail", "Any p0*", func(c *fn.Call) (value.Value, error) { return nil, errors.New(words(c.Args, rubyfmt.String)) }),
		fn.Def("with", "Any arg*, &", passOn),
		fn.Def("then", "Any arg, &1", func(c *fn.Call) (value.Value, error) {
			if !c.Has(0) {
				return value.Undef, nil
			}
			return passOn(c)
		}),
		fn.Def("lest", "Any arg, &0", func(c *fn.Call) (value.Value, error) {
			if c.Has(0) {
				return c.Args[0], nil
			}
			return c.Block.Call()
		}),
	}
	for level := diag.Debug; level <= diag.Crit; level++ {
		functions = append(functions, fn.Def(level.String(), "Any values*", func(c *fn.Call) (value.Value, error) {
			c.Log(level, words(c.Args, value.Value.String))
			return value.Undef, nil
		}))
	}
	return functions
}

func words(values []value.Value, text func(value.Value) string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = text(v)
	}
	return strings.Join(parts, " ")
}

// passOn calls the block with the call's own arguments.
func passOn(c *fn.Call) (value.Value, error) {
	result, err := c.Block.Call(c.Args...)
	if changer, knows := c.Block.(fn.Changer); knows {
		c.Changes = changer.Changes()
	}
	return result, err
}
