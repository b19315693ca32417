package jinja

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

// Expand returns a copy of v in which each string, keys too, has been
// rendered as a template. what names v in an error.
func (r *Renderer) Expand(v py.Value, what string) (expanded py.Value, err error) {
	if err := r.catch(func() { expanded = py.MapLeaves(v, r.expandKey, r.expandLeaf) }); err != nil {
		return nil, inValue(err, what)
	}
	return expanded, nil
}

// variable returns a variable, expanded when it is first used. One that needs
// an undefined name is undefined itself, so that `default` can stand in for it.
func (r *Renderer) variable(name string) (py.Value, bool) {
	if v, used := r.expanded[name]; used {
		if v == nil {
			py.Raise("the variable '%s' is recursive: its value needs itself", name)
		}
		return v, true
	}
	v, found, err := r.Variables.Variable(name)
	if py.Check(err); !found {
		return nil, false
	}
	r.expanded[name] = nil
	at, depth, syntax := r.at, r.depth, r.syntax
	err = py.Catch(func() { v = py.MapLeaves(v, py.Plain, r.expandLeaf) })
	r.at, r.depth, r.syntax = at, depth, syntax
	if undefined, ok := errors.AsType[py.Undefined](err); ok {
		v = py.Undefined{Why: undefined.Why + ", in the variable '" + name + "'"}
	} else if err != nil {
		py.Check(inValue(err, "the variable '"+name+"'"))
	}
	r.expanded[name] = v
	return v, true
}

// inValue names the value whose template failed. A place within the value is
// dropped: it has no file, and its line could show a secret.
func inValue(err error, what string) error {
	outer := &diag.Error{Message: err.Error(), Cause: err}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		outer.Message, outer.Hint, outer.Cause = located.Message, located.Hint, located.Cause
		if located.Pos.File() != "" {
			outer.Pos = located.Pos
		}
	}
	outer.Message += ", in " + what
	return outer
}

func (r *Renderer) expandLeaf(leaf py.Value) py.Value {
	if text, ok := leaf.(py.Str); ok {
		return r.expandText(string(text))
	}
	return py.Plain(leaf)
}

// expandKey keeps as text a key that spells a list or a mapping.
func (r *Renderer) expandKey(key py.Value) py.Value {
	expanded := r.expandLeaf(key)
	if !py.Hashable(expanded) {
		return py.Str(py.ToStr(expanded))
	}
	return expanded
}

func (r *Renderer) expandText(text string) py.Value {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") && !strings.Contains(text, "{#") {
		return py.Str(text)
	}
	syntax, source := DefaultSyntax(), normalised(&diag.Source{Text: text})
	syntax.literalBackslashes = true
	t := parse(source, 0, syntax)
	var only expr
	if print, ok := soleStatement(t).(*printStmt); ok {
		only = print.value
	}
	if name, ok := only.(*nameExpr); ok {
		if v, found := r.variable(name.name); found && (py.IsNumber(v) || py.IsNone(v)) {
			return v
		}
	}
	outer := r.syntax
	r.syntax = DefaultSyntax()
	result := r.renderTemplate(t, nil)
	r.syntax = outer
	if spellsData(result) && !isSerialised(only) {
		if v, ok := literalValue(result); ok {
			return v
		}
	}
	return py.Str(keepNewlines(source.Text, result))
}

func soleStatement(t *template) statement {
	if len(t.body) != 1 {
		return nil
	}
	return t.body[0]
}

func spellsData(text string) bool {
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") || text == "True" || text == "False"
}

// isSerialised reports whether e ends in a filter whose purpose is to give text.
func isSerialised(e expr) bool {
	f, ok := e.(*filterExpr)
	return ok && slices.Contains([]string{"string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml"}, f.name)
}

// literalValue returns the value that a text spells in Python or JSON, with no
// variable or operation in it.
func literalValue(text string) (v py.Value, ok bool) {
	syntax := DefaultSyntax()
	syntax.VariableEnd = "\x00"
	err := py.Catch(func() {
		t := parse(&diag.Source{Text: syntax.VariableStart + " " + text + syntax.VariableEnd}, 0, syntax)
		if print, isPrint := soleStatement(t).(*printStmt); isPrint {
			v, ok = constantOf(print.value), true
		}
	})
	return v, ok && err == nil
}

func constantOf(e expr) py.Value {
	switch e := e.(type) {
	case *constExpr:
		return e.value
	case *nameExpr:
		if e.name == "null" {
			return py.None
		}
	case *unaryExpr:
		if e.op == "-" {
			return py.Arith("*", py.NewInt(-1), py.Arith("+", py.NewInt(0), constantOf(e.operand)))
		}
	case *listExpr:
		items := make([]py.Value, len(e.items))
		for i, item := range e.items {
			items[i] = constantOf(item)
		}
		if e.tuple {
			return py.Tuple(items)
		}
		return py.NewList(items...)
	case *dictExpr:
		d := &py.Dict{}
		for i, key := range e.keys {
			d.Set(constantOf(key), constantOf(e.values[i]))
		}
		return d
	}
	py.Raise("not a constant")
	return nil
}
