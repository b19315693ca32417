package syntax

// The levels of precedence, loosest first. Calls, indexes, methods and
// collectors bind tighter than all.
const (
	precAny = iota
	precOr
	precAnd
	precSelector
	precOrder
	precEqual
	precShift
	precSum
	precProduct
	precMatch
	precIn
	precUnary
)

var precedence = [...]int{
	OpOr: precOr, OpAnd: precAnd,
	OpLess: precOrder, OpLessEqual: precOrder, OpGreater: precOrder, OpGreaterEqual: precOrder,
	OpEqual: precEqual, OpNotEqual: precEqual, OpShiftLeft: precShift, OpShiftRight: precShift,
	OpAdd: precSum, OpSubtract: precSum, OpMultiply: precProduct, OpDivide: precProduct, OpModulo: precProduct,
	OpMatch: precMatch, OpNotMatch: precMatch, OpIn: precIn,
}

func (p *parser) expression() Node { return p.tighterThan(precAny) }

// tighterThan reads an expression up to the first operator that is not.
func (p *parser) tighterThan(level int) Node {
	p.enter()
	defer p.leave()
	left := p.operand()
	for {
		switch p.tok.kind {
		case tBracket:
			left = p.access(left, true)
		case tParen:
			left = p.call(&Call{Place: Place{left.Pos()}, Func: left})
		case tDot:
			left = p.method(left)
		case tCollect, tExported:
			left = p.collect(left)
		case tQuestion:
			if level >= precSelector {
				return left
			}
			left = p.selector(left)
		case tOperator, tAnd, tOr, tIn:
			if level >= precedence[p.tok.op] {
				return left
			}
			sign := p.advance()
			left = &Binary{Place: Place{sign.at}, Op: sign.op, Left: left, Right: p.tighterThan(precedence[sign.op])}
		default:
			return left
		}
	}
}

func (p *parser) operand() Node {
	if node := p.ready; node != nil {
		p.ready = nil
		return node
	}
	place := Place{p.tok.at}
	switch p.tok.kind {
	case tVariable:
		return p.scratch.variables.Hold(Variable{Place: place, Name: p.advance().text})
	case tName:
		return p.newName(p.advance())
	case tTypeName:
		return p.typeName()
	case tString, tWord, tStringStart, tHeredoc:
		return p.text()
	case tNumber, tBoolean, tUndef, tDefault:
		return p.literal()
	case tRegexp:
		return p.regexp()
	case tBracket, tListStart:
		return p.array()
	case tBrace:
		return p.hash()
	case tParen, tLineParen:
		p.skip()
		node := &Paren{Place: place, X: p.assignment()}
		p.expect(tCloseParen)
		return node
	case tNot, tOperator:
		return p.unary()
	case tText:
		return &RenderText{Place: place, Text: p.advance().text}
	case tRenderStart:
		return p.render()
	}
	return p.keywordExpression()
}

func (p *parser) keywordExpression() Node {
	switch p.tok.kind {
	case tIf, tUnless:
		return p.conditional()
	case tCase:
		return p.caseStatement()
	case tClass:
		return p.define(p.classDef())
	case tDefine:
		return p.define(p.defineDef())
	case tNode:
		return p.define(p.nodeDef())
	case tFunction:
		return p.define(p.functionDef())
	case tType:
		if p.peek() == tParen {
			return p.newName(p.advance())
		}
		return p.define(p.typeDef())
	case tReserved:
		word := p.advance()
		return &reserved{Place: Place{word.at}, word: word.text}
	}
	p.unexpected("")
	return nil
}

func (p *parser) unary() Node {
	if p.tok.kind != tNot && p.tok.op != OpSubtract && p.tok.op != OpMultiply {
		p.unexpected("")
	}
	sign := p.advance()
	place, x := Place{sign.at}, p.tighterThan(precUnary)
	switch {
	case sign.kind == tNot:
		return &Not{Place: place, X: x}
	case sign.op == OpMultiply:
		return &Splat{Place: place, X: x}
	}
	return negated(place, x)
}

// access reads [keys]. Puppet allows no comma after the last key in the type
// of a parameter or a result.
func (p *parser) access(x Node, lastComma bool) Node {
	p.skip()
	keys := p.list(tCloseBracket, listRules{lastComma: lastComma})
	for _, key := range keys {
		switch key.(type) {
		case *Assign, *Relationship, *Resource, *Defaults, *Override:
			p.fail(key.Pos(), "Syntax error: %s needs parentheses to be an index", article(Label(key)))
		}
	}
	return &Access{Place: Place{x.Pos()}, X: x, Keys: keys}
}

// call reads (arguments) and any lambda.
func (p *parser) call(call *Call) Node {
	if p.accept(tParen) && !p.accept(tCloseParen) {
		args := p.list(tCloseParen, listRules{lastComma: !call.Method})
		if call.Method {
			args = append(call.Args, args...)
		}
		call.Args = args
	}
	if p.tok.kind == tPipe {
		defer p.beginRepeated()()
		call.Lambda = &Lambda{Place: Place{p.advance().at}, Params: p.params(tPipe), Returns: p.returnType(), Body: p.block()}
	}
	return call
}

func (p *parser) method(receiver Node) Node {
	at := p.advance().at
	if p.tok.kind != tName && p.tok.kind != tType {
		p.unexpected("Expected the name of a function.")
	}
	name := p.newName(p.advance())
	if p.tok.kind == tParen {
		at = p.tok.at
	}
	return p.call(&Call{Place: Place{at}, Func: name, Args: []Node{receiver}, Method: true})
}

func (p *parser) selector(test Node) Node {
	p.skip()
	node := &Selector{Place: Place{test.Pos()}, Test: test}
	braced := p.accept(tSelectorBrace)
	for {
		key := p.expression()
		node.Options = append(node.Options, Entry{Place: Place{p.expect(tArrow).at}, Key: key, Value: p.expression()})
		if !braced || p.closes(tCloseBrace) {
			return node
		}
	}
}

// closes reads what follows an item of a list: a comma, the list's end, or
// both. It reports whether the list has ended.
func (p *parser) closes(end kind) bool {
	if p.accept(tComma) {
		return p.accept(end)
	}
	p.expect(end)
	return true
}
