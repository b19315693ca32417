package eval

import (
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/ruby"
	"bunraku/internal/value"
)

// Resolve returns v with each Deferred in it replaced by the result of its
// call, which is made from the top scope. A name such as "$facts" reads that
// variable, and digs into it with the arguments.
func (e *Evaluator) Resolve(v value.Value, pos diag.Pos) (value.Value, error) {
	switch v := v.(type) {
	case *value.Deferred:
		args, err := e.resolveAll(v.Arguments, pos)
		if err != nil {
			return nil, err
		}
		variable, isVariable := strings.CutPrefix(v.Name, "$")
		if !isVariable {
			return e.callDeferred(pos, v.Name, args)
		}
		root, err := e.top.Lookup(variable, pos)
		if err != nil {
			return nil, err
		}
		return e.top.Call(pos, "dig", append(value.Array{root}, args...), nil)
	case value.Array:
		return e.resolveAll(v, pos)
	case *value.Hash:
		values, err := e.resolveAll(v.Values(), pos)
		if err != nil {
			return nil, err
		}
		out := value.NewHash(v.Len())
		for i, p := range v.Pairs() {
			out.Set(p.Key, values[i])
		}
		return out, nil
	case *value.Sensitive:
		secret, err := e.Resolve(v.Unwrap(), pos)
		return value.NewSensitive(secret), err
	}
	return v, nil
}

// callDeferred gives a result for a resource, and so without symbols.
func (e *Evaluator) callDeferred(pos diag.Pos, name string, args value.Array) (value.Value, error) {
	result, err := e.top.Call(pos, name, args, nil)
	if err != nil {
		return nil, err
	}
	return ruby.Plain(result), nil
}

func (e *Evaluator) resolveAll(items value.Array, pos diag.Pos) (value.Array, error) {
	out := make(value.Array, len(items))
	for i, item := range items {
		var err error
		if out[i], err = e.Resolve(item, pos); err != nil {
			return nil, err
		}
	}
	return out, nil
}
