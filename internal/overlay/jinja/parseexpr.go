package jinja

import (
	"slices"

	"bunraku/internal/overlay/py"
)

// tuple parses one item, or several with commas and no brackets.
func (p *parser) tuple(item func() expr) expr {
	at := place{p.peek().pos}
	first := item()
	if !p.peek().is(",") {
		return first
	}
	t := &listExpr{place: at, items: []expr{first}, tuple: true}
	for p.accept(",") && p.peek().kind != tagEnd && !p.peek().is(")", "in", "=") {
		t.items = append(t.items, item())
	}
	return t
}

// separated calls item for each comma-separated entry, and passes the closer.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) expression() expr {
	defer p.descend()()
	result := p.or()
	for p.peek().is("if") {
		defer p.descend()()
		cond := &condExpr{place: place{p.take().pos}, then: result, test: p.or()}
		if p.accept("else") {
			cond.otherwise = p.expression()
		}
		result = cond
	}
	return result
}

// binary parses operands joined by any of ops, grouped from the left.
func (p *parser) binary(operand func() expr, ops ...string) expr {
	left, outer := operand(), p.depth
	for p.peek().is(ops...) {
		p.descend()
		t := p.take()
		left = &binaryExpr{place{t.pos}, t.text, left, operand()}
	}
	p.depth = outer
	return left
}

func (p *parser) or() expr      { return p.binary(p.and, "or") }
func (p *parser) and() expr     { return p.binary(p.not, "and") }
func (p *parser) sum() expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) concat() expr  { return p.binary(p.product, "~") }
func (p *parser) product() expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() expr {
	if !p.peek().is("not") {
		return p.comparison()
	}
	defer p.descend()()
	return &unaryExpr{place{p.take().pos}, "not", p.not()}
}

func (p *parser) comparison() expr {
	first := p.sum()
	chain := &compareExpr{place: place{p.peek().pos}, operands: []expr{first}}
	for {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			chain.ops = append(chain.ops, p.take().text)
		case p.acceptPair("not", "in"):
			chain.ops = append(chain.ops, "not in")
		case len(chain.ops) == 0:
			return first
		default:
			return chain
		}
		chain.operands = append(chain.operands, p.sum())
	}
}

// filtered parses an operand with its filters and tests, which bind tighter
// than any binary operator but looser than a sign.
func (p *parser) filtered() expr {
	result := p.signed()
	for outer := p.depth; ; p.descend() {
		switch {
		case p.accept("|"):
			result = p.filter(result)
		case p.accept("is"):
			result = p.test(result)
		case p.peek().is("("):
			result = &callExpr{place{p.peek().pos}, result, p.arguments()}
		default:
			p.depth = outer
			return result
		}
	}
}

func (p *parser) signed() expr {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.descend()()
	t := p.take()
	return &unaryExpr{place{t.pos}, t.text, p.signed()}
}

func (p *parser) postfix(result expr) expr {
	for outer := p.depth; ; p.descend() {
		at := place{p.peek().pos}
		switch {
		case p.peek().is("("):
			result = &callExpr{at, result, p.arguments()}
		case p.accept("["):
			result = p.subscript(result, at)
		case !p.accept("."):
			p.depth = outer
			return result
		case p.peek().kind == constant && py.Is[py.Int](p.peek().value):
			result = &itemExpr{at, result, p.primary()}
		default:
			result = &attrExpr{place{p.peek().pos}, result, p.name()}
		}
	}
}

func (p *parser) subscript(of expr, at place) expr {
	var bounds [3]expr
	colons := 0
	for ; ; colons++ {
		if !p.peek().is(":") && (colons == 0 || !p.peek().is("]")) {
			bounds[colons] = p.tuple(p.expression)
		}
		if colons == len(bounds)-1 || !p.accept(":") {
			break
		}
	}
	if p.expect("]"); colons == 0 {
		return &itemExpr{at, of, bounds[0]}
	}
	return &sliceExpr{at, of, bounds}
}

func (p *parser) primary() expr {
	t := p.peek()
	at := place{t.pos}
	switch {
	case t.kind == constant:
		v := p.take().value
		for py.Is[py.Str](v) && py.Is[py.Str](p.peek().value) {
			v = py.Arith("+", v, p.take().value)
		}
		return &constExpr{at, v}
	case t.is("true", "True", "false", "False"):
		return &constExpr{at, py.Bool(p.take().is("true", "True"))}
	case p.accept("none"), p.accept("None"):
		return &constExpr{at, py.None}
	case t.kind == word:
		return &nameExpr{at, p.take().text}
	case p.acceptPair("(", ")"):
		return &listExpr{place: at, tuple: true}
	case p.accept("("):
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.accept("["):
		list := &listExpr{place: at}
		p.separated("]", func() { list.items = append(list.items, p.expression()) })
		return list
	case p.accept("{"):
		dict := &dictExpr{place: at}
		p.separated("}", func() {
			dict.keys = append(dict.keys, p.expression())
			p.expect(":")
			dict.values = append(dict.values, p.expression())
		})
		return dict
	}
	p.expected("an expression")
	return nil
}

func (a *argList) add(name string, v expr) {
	a.names, a.values = append(a.names, name), append(a.values, v)
}

func (p *parser) arguments() argList {
	var args argList
	p.expect("(")
	p.separated(")", func() {
		name := ""
		if p.peek().is("*", "**") {
			name = p.take().text
		} else if p.peek().kind == word && p.second().is("=") {
			name = p.take().text
			p.take()
		}
		args.add(name, p.expression())
	})
	return args
}

func (p *parser) filter(subject expr) *filterExpr { return p.applied(subject, false) }

func (p *parser) applied(subject expr, isTest bool) *filterExpr {
	f := &filterExpr{place: place{p.peek().pos}, name: p.name(), subject: subject}
	for p.accept(".") {
		f.name += "." + p.name()
	}
	f.name = withoutCollection(f.name)
	f.builtin = findBuiltin(f.name, isTest, f.pos)
	if p.peek().is("(") {
		f.args = p.arguments()
	}
	return f
}

func (p *parser) test(subject expr) expr {
	negated := p.accept("not")
	f := p.applied(subject, true)
	// A test may take one argument without brackets: x is divisibleby 3.
	if next := p.peek(); !p.tokens[p.next-1].is(")") && !next.is("else", "or", "and", "if", "is", "recursive") &&
		(slices.Contains([]tokenKind{word, constant}, next.kind) || next.is("[", "{")) {
		f.args.add("", p.postfix(p.primary()))
	}
	if negated {
		return &unaryExpr{f.place, "not", f}
	}
	return f
}
