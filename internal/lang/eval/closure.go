package eval

import (
	"errors"
	"fmt"

	"bunraku/internal/lang/fn"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// closure is a lambda or a function written in Puppet, whose arguments go by position.
type closure struct {
	scope   *Scope
	name    string
	params  []*syntax.Param
	returns syntax.Node
	body    *syntax.Block

	// The types are evaluated at the first call. Nil stands for Any.
	resolved   bool
	types      []*datatype.Type
	returnType *datatype.Type
	// changes are those of the last call.
	changes []fn.Change
}

// puppetFunction returns the function that def defines. It runs in the top
// scope, so what it declares belongs to Class[main], as in Puppet.
func (e *Evaluator) puppetFunction(def *syntax.FunctionDef) *fn.Func {
	if f := e.closures[def]; f != nil {
		return f
	}
	body := &closure{scope: e.top, name: def.Name, params: def.Params, returns: def.Returns, body: def.Body}
	f := fn.Unchecked(def.Name, func(c *fn.Call) (value.Value, error) {
		defer e.top.restore(e.top.hideLocals())
		if fewest, most := body.Arity(); c.Block != nil || len(c.Args) < fewest || most >= 0 && len(c.Args) > most {
			return nil, body.mismatch(c.Args, fn.BlockType(c.Block))
		}
		v, err := body.Call(c.Args...)
		c.Changes = body.changes
		if jump := fn.AsJump(err); jump != nil && jump.Kind == fn.Return {
			// Puppet does not hold what return() gives to the declared type.
			return jump.Value, nil
		}
		return v, err
	})
	e.closures[def] = f
	return f
}

// hideLocals sets the running lambdas' variables aside, until restore.
func (s *Scope) hideLocals() locals {
	hidden := s.locals
	s.locals = locals{}
	return hidden
}

func (s *Scope) restore(saved locals) { s.locals = saved }

// Parameters implements fn.Block.
func (c *closure) Parameters() int { return len(c.params) }

// Arity implements fn.Block.
func (c *closure) Arity() (fewest, most int) {
	for _, p := range c.params {
		if p.Rest {
			return fewest, -1
		}
		if p.Default == nil {
			fewest++
		}
	}
	return fewest, len(c.params)
}

// Call implements fn.Block.
func (c *closure) Call(args ...value.Value) (value.Value, error) {
	s := c.scope
	if err := c.resolve(); err != nil {
		return nil, err
	}
	if err := s.ev.enter(); err != nil {
		return nil, err
	}
	defer s.ev.leave()
	defer s.restore(s.locals)
	if err := c.bind(args); err != nil {
		return nil, err
	}
	f := s.frame
	result, err := s.block(c.body)
	c.noteChanges(f, args)
	if jump := fn.AsJump(err); jump != nil && jump.Kind == fn.Next {
		result, err = jump.Value, nil
	}
	if err == nil && c.returnType != nil {
		err = datatype.Assert("value returned from "+c.name+" has wrong type,", c.returnType, result)
	}
	return result, err
}

func (c *closure) resolve() error {
	if c.resolved {
		return nil
	}
	optional := false
	for i, p := range c.params {
		if optional && p.Default == nil && !p.Rest {
			return Errorf(p.At, "Parameter $%s is required but appears after optional parameters", p.Name)
		}
		optional = optional || p.Default != nil
		t, err := c.scope.ev.parameterType(p, c.scope.dataType)
		if err != nil {
			return err
		}
		if t != nil && c.types == nil {
			c.types = make([]*datatype.Type, len(c.params))
		}
		if t != nil {
			c.types[i] = t
		}
	}
	var err error
	c.returnType, err = c.scope.dataType(c.returns)
	c.resolved = err == nil
	return err
}

// bind gives the scope a frame with the parameters. Surplus arguments are dropped.
func (c *closure) bind(args []value.Value) error {
	s := c.scope
	f := newFrame(s.frame)
	f.callee, s.frame = c.name, f
	for _, p := range c.params {
		f.vars = append(f.vars, binding{name: p.Name})
	}
	for i, p := range c.params {
		var v value.Value
		var err error
		switch rest := args[min(i, len(args)):]; {
		case p.Default != nil && (len(rest) == 0 || p.Rest && len(rest) == 1 && rest[0] == value.Undef):
			if v, err = s.defaultOf(i, p); err != nil {
				return err
			}
			if p.Rest && v.Kind() != value.KindArray {
				v = value.Array{v}
			}
		case p.Rest:
			v = append(value.Array{}, rest...)
		case len(rest) == 0:
			return Errorf(p.At, "Parameter $%s is required but no value was given", p.Name)
		default:
			v = rest[0]
		}
		f.vars[i].value = v
	}
	return c.check(f)
}

func (c *closure) check(f *frame) error {
	for i, t := range c.types {
		if t == nil {
			continue
		}
		fits, err := c.scope.ev.fitsParameter(c.params[i], t, f.vars[i].value)
		if err != nil {
			return err
		}
		if !fits {
			var args value.Array
			for j, p := range c.params {
				if p.Rest {
					args = append(args, f.vars[j].value.(value.Array)...)
				} else {
					args = append(args, f.vars[j].value)
				}
			}
			return c.mismatch(args, nil)
		}
	}
	return nil
}

// fitsParameter checks one parameter. The type of *$rest is that of each item,
// unless it is an Array, which describes them all.
func (e *Evaluator) fitsParameter(p *syntax.Param, t *datatype.Type, v value.Value) (bool, error) {
	if !p.Rest || t.Base() == datatype.BaseArray {
		return e.fits(t, v)
	}
	misfit, err := anyOf(v.(value.Array), func(item value.Value) (bool, error) {
		fits, err := datatype.Instance(t, item)
		return !fits, err
	})
	return !misfit, err
}

func (c *closure) mismatch(args []value.Value, block *datatype.Type) error {
	if err := c.resolve(); err != nil {
		return err
	}
	params := make([]datatype.Param, len(c.params))
	for i, p := range c.params {
		params[i] = datatype.Param{Name: p.Name, Optional: p.Default != nil || p.Rest, Rest: p.Rest}
		if c.types == nil || c.types[i] == nil {
			continue
		}
		if p.Rest && c.types[i].Base() == datatype.BaseArray && block == nil && len(args) >= i {
			if err := datatype.Assert(fmt.Sprintf("'%s' parameter '%s'", c.name, p.Name), c.types[i], value.Array(args[i:])); err != nil {
				return err
			}
			continue
		}
		params[i].Type = c.types[i]
	}
	return errors.New(datatype.CallMismatch(c.name, []datatype.Signature{{Params: params}}, args, block))
}
