package jinja

import (
	"math"
	"slices"

	"bunraku/internal/overlay/py"
)

// eval returns the value of e, and leaves e as the place that errors name.
func (f *frame) eval(e expr) py.Value {
	f.r.step(e.position())
	v := e.eval(f)
	if !py.Is[py.Undefined](v) { // whose use is best shown where it arose
		f.r.at = e.position()
	}
	return v
}

// operands evaluates the parts of e. What fails next is e itself, unless a
// part is undefined.
func (f *frame) operands(e expr, parts ...expr) []py.Value {
	values, at := make([]py.Value, len(parts)), e.position()
	for i, part := range parts {
		if values[i] = f.eval(part); py.Is[py.Undefined](values[i]) && at == e.position() {
			at = f.r.at
		}
	}
	f.r.at = at
	return values
}

func (e *constExpr) eval(*frame) py.Value { return e.value }

func (e *nameExpr) eval(f *frame) py.Value { return f.variable(e.name) }

func (f *frame) variable(name string) py.Value {
	if v, ok := f.scope.find(name); ok {
		return v
	}
	if !f.isolated {
		if v, ok := f.r.variable(name); ok {
			return v
		}
	}
	if b, ok := globals()[name]; ok {
		return function(name, b.params, b.run)
	}
	if name == "self" {
		return f.page
	}
	return py.Undefined{Why: "'" + name + "' is undefined"}
}

func (e *listExpr) eval(f *frame) py.Value {
	items := f.operands(e, e.items...)
	if e.tuple {
		return py.Tuple(items)
	}
	return py.NewList(items...)
}

func (e *dictExpr) eval(f *frame) py.Value {
	d := &py.Dict{}
	for i, key := range e.keys {
		pair := f.operands(key, key, e.values[i])
		d.Set(pair[0], pair[1])
	}
	return d
}

func (e *attrExpr) eval(f *frame) py.Value { return attributeOf(f.operands(e, e.of)[0], e.name) }

func (e *itemExpr) eval(f *frame) py.Value {
	v := f.operands(e, e.of, e.key)
	return itemOf(v[0], v[1])
}

func (e *sliceExpr) eval(f *frame) py.Value {
	parts := []expr{e.of}
	for _, bound := range e.bounds {
		if bound == nil {
			bound = &constExpr{e.place, py.None}
		}
		parts = append(parts, bound)
	}
	v := f.operands(e, parts...)
	return sliceOf(v[0], v[1], v[2], v[3])
}

func (e *unaryExpr) eval(f *frame) py.Value {
	switch v := f.operands(e, e.operand)[0]; {
	case e.op == "not":
		return py.Bool(!py.Truth(v))
	case py.Is[py.Float](v) && e.op == "-":
		return py.Float(-py.ToFloat(v))
	default:
		return py.Arith(e.op, py.NewInt(0), v)
	}
}

func (e *binaryExpr) eval(f *frame) py.Value {
	if e.op == "and" || e.op == "or" {
		if left := f.eval(e.left); py.Truth(left) == (e.op == "or") {
			return left
		}
		return f.eval(e.right)
	}
	v := f.operands(e, e.left, e.right)
	if e.op == "~" {
		return py.Arith("+", py.Str(py.ToStr(v[0])), py.Str(py.ToStr(v[1])))
	}
	return py.Arith(e.op, v[0], v[1])
}

func (e *compareExpr) eval(f *frame) py.Value {
	left := py.Defined(f.eval(e.operands[0]))
	for i, op := range e.ops {
		right := f.operands(e, e.operands[i+1])[0]
		if !compare(op, left, right) {
			return py.Bool(false)
		}
		left = right
	}
	return py.Bool(true)
}

func compare(op string, a, b py.Value) bool {
	switch op {
	case "==", "!=":
		return py.Equal(a, b) == (op == "==")
	case "in", "not in":
		return py.Contains(b, a) == (op == "in")
	}
	order := py.Compare(a, b)
	for _, v := range []py.Value{a, b} {
		if py.Is[py.Float](v) && math.IsNaN(py.ToFloat(v)) {
			return false
		}
	}
	return holds(op, order)
}

// holds reports whether an order, negative for less, satisfies a comparison.
func holds(op string, order int) bool {
	switch op {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return (order == 0) == (op == "==")
}

func (e *condExpr) eval(f *frame) py.Value {
	switch {
	case py.Truth(f.eval(e.test)):
		return f.eval(e.then)
	case e.otherwise != nil:
		return f.eval(e.otherwise)
	}
	return py.Undefined{Why: "the inline if is false and has no else", Quiet: true}
}

func (e *callExpr) eval(f *frame) (result py.Value) {
	callee := py.Defined(f.eval(e.callee))
	target, ok := callee.(callable)
	if !ok {
		py.Raise("a value of type %s cannot be called", callee.TypeName())
	}
	args := f.arguments(e, e.args)
	f.r.nested(func() { result = target.invoke(f, args) })
	return result
}

func (e *filterExpr) eval(f *frame) py.Value {
	subject := f.operands(e, e.subject)[0]
	if e.escapesAgain() {
		return subject
	}
	at := f.r.at
	args := f.arguments(e, e.args)
	if py.Is[py.Undefined](subject) {
		f.r.at = at
	}
	return e.builtin.apply(f, e.name, subject, args)
}

// escapesAgain reports whether the filter is escape, and follows one whose result Jinja marks as safe.
func (e *filterExpr) escapesAgain() bool {
	earlier, chained := e.subject.(*filterExpr)
	return chained && (e.name == "e" || e.name == "escape") &&
		slices.Contains([]string{"e", "escape", "forceescape", "safe", "tojson", "xmlattr"}, earlier.name)
}

func (f *frame) arguments(e expr, list argList) arguments {
	args := arguments{named: &py.Dict{}}
	for i, v := range f.operands(e, list.values...) {
		switch name := list.names[i]; name {
		case "":
			args.positional = append(args.positional, v)
		case "*":
			args.positional = append(args.positional, py.Items(v)...)
		case "**":
			args.named.Update(mapping(v))
		default:
			args.named.Set(py.Str(name), v)
		}
	}
	return args
}
