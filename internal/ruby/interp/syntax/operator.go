package syntax

import (
	"math/big"
	"slices"
)

// The precedence of operators, lowest first.
const (
	orLevel = iota + 1
	andLevel
	equalityLevel
	comparisonLevel
	bitOrLevel
	bitAndLevel
	shiftLevel
	sumLevel
	productLevel
	powerLevel
)

type operator struct {
	text  string
	level int
	// updates is set if the operator may come before an equals sign, as in +=.
	updates bool
}

// operators has each before any that it begins with.
var operators = [...]operator{
	{"||", orLevel, true}, {"&&", andLevel, true},
	{"<=>", equalityLevel, false}, {"===", equalityLevel, false}, {"==", equalityLevel, false},
	{"=~", equalityLevel, false}, {"!=", equalityLevel, false}, {"!~", equalityLevel, false},
	{"<<", shiftLevel, true}, {">>", shiftLevel, true},
	{"<=", comparisonLevel, false}, {">=", comparisonLevel, false}, {"<", comparisonLevel, false}, {">", comparisonLevel, false},
	{"|", bitOrLevel, true}, {"^", bitOrLevel, true}, {"&", bitAndLevel, true},
	{"+", sumLevel, true}, {"-", sumLevel, true},
	{"**", powerLevel, true}, {"*", productLevel, true}, {"/", productLevel, true}, {"%", productLevel, true},
}

// peekOperator returns the binary operator here, or one of level zero.
func (p *parser) peekOperator() operator {
	p.skipSpaces()
	first := p.peek()
	if isWordPart(first) || first == '\n' || first == ',' || first == ')' || first == ';' { // what mostly follows a value
		return operator{}
	}
	for _, candidate := range &operators {
		if candidate.text[0] == first && p.sees(candidate.text) {
			return candidate
		}
	}
	return operator{}
}

// expression reads what and, or and not may join.
func (p *parser) expression() Node {
	n := p.negation()
	for length := 0; ; length++ {
		p.checkChain(length)
		switch {
		case p.acceptKeyword("and"):
			n = &And{Left: n, Right: p.negation()}
		case p.acceptKeyword("or"):
			n = &Or{Left: n, Right: p.negation()}
		default:
			return n
		}
	}
}

// checkChain bounds what is read in a loop and yet makes a tree as deep as it is long.
func (p *parser) checkChain(length int) {
	if length > maxDepth {
		p.fail("a chain of more than %d operations", maxDepth)
	}
}

func (p *parser) negation() Node {
	p.enter()
	defer p.leave()
	p.skipLines()
	if p.acceptKeyword("not") {
		start := p.pos
		return &Not{Value: p.tested(start, p.negation())}
	}
	return p.argument()
}

func (p *parser) condition() Node {
	start := p.pos
	return p.tested(start, p.expression())
}

// tested sets aside the literals that mean something else in a condition.
func (p *parser) tested(start int, n Node) Node {
	switch n := n.(type) {
	case *Range:
		return p.unsupported(start, "a flip-flop")
	case *Regexp:
		return p.unsupported(start, "a pattern as a condition")
	case *And:
		return &And{Left: p.tested(start, n.Left), Right: p.tested(start, n.Right)}
	case *Or:
		return &Or{Left: p.tested(start, n.Left), Right: p.tested(start, n.Right)}
	case *Sequence:
		if len(n.Items) == 1 {
			return p.tested(start, n.Items[0])
		}
	}
	return n
}

// argument reads an expression that may stand in a list.
func (p *parser) argument() Node {
	p.enter()
	defer p.leave()
	start := p.pos
	n := p.rangeExpression()
	if !p.accept("?") {
		return n
	}
	conditional := &If{Condition: p.tested(start, n)}
	p.skipLines()
	conditional.Then = p.argument()
	p.expect(":")
	p.skipLines()
	conditional.Else = p.argument()
	return conditional
}

func (p *parser) rangeExpression() Node {
	var from Node = &Nil{}
	p.skipSpaces()
	if !p.sees("..") {
		from = p.binary(orLevel)
	}
	if !p.accept("..") {
		return from
	}
	span := &Range{From: from, To: &Nil{}, Exclusive: p.peek() == '.'}
	if span.Exclusive {
		p.pos++
	}
	p.skipLines()
	if !p.atValueEnd() {
		span.To = p.binary(orLevel)
	}
	return span
}

// atValueEnd reports whether no value can begin here.
func (p *parser) atValueEnd() bool {
	if p.atTerminator() {
		return true
	}
	switch p.peek() {
	case ')', ']', '}', ',', '=':
		return true
	case ':':
		return isGap(p.ahead(1))
	}
	return endsValue(p.peekWord()) && p.peekLabel() == ""
}

// binary reads operands that are joined by operators of a level or above.
func (p *parser) binary(lowest int) Node {
	p.enter()
	defer p.leave()
	n := p.unary()
	for length := 0; ; length++ {
		p.checkChain(length)
		op := p.peekOperator()
		if op.level < lowest || op.text == "|" && p.leaveBar {
			return n
		}
		at := p.at()
		p.pos += len(op.text)
		p.skipLines()
		next := op.level + 1
		if op.level == powerLevel {
			next = powerLevel
		}
		n = p.operation(at, op.text, n, p.binary(next))
		if op.level == equalityLevel && p.peekOperator().level == equalityLevel {
			p.unexpected()
		}
	}
}

func (p *parser) operation(at Offset, operator string, left, right Node) Node {
	switch operator {
	case "&&":
		return &And{Left: left, Right: right}
	case "||":
		return &Or{Left: left, Right: right}
	}
	call := &Call{At: at, Receiver: left, Name: operator, Arguments: Arguments{Args: []Node{right}}}
	for operator == "=~" {
		inner, isGroup := left.(*Sequence)
		if !isGroup || len(inner.Items) != 1 {
			return p.namedMatch(call, left)
		}
		left = inner.Items[0]
	}
	return withOperator(call)
}

func (p *parser) namedMatch(call *Call, left Node) Node {
	pattern, isPattern := left.(*Regexp)
	if !isPattern || pattern.Compiled == nil {
		return call
	}
	match := &NamedMatch{Match: call}
	for _, name := range slices.Compact(pattern.Compiled.Names()) {
		if name != "" && !isUpper(name[0]) && !isKeyword(name) {
			match.Locals = append(match.Locals, p.assigned(name))
		}
	}
	if match.Locals == nil {
		return call
	}
	return match
}

func (p *parser) unary() Node {
	p.enter()
	defer p.leave()
	p.skipSpaces()
	start := p.pos
	sign := p.peek()
	switch {
	case sign == '!':
		p.pos++
		p.skipLines()
		return &Not{Value: p.tested(start, p.unary())}
	case sign == '-' && p.ahead(1) != '>' && !p.atNegativeNumber():
		p.pos++
		return &Call{At: Offset(start), Receiver: p.binary(powerLevel), Name: "-@"}
	case sign == '+' && !isDigit(p.ahead(1)):
		p.pos++
		return &Call{At: Offset(start), Receiver: p.unary(), Name: "+@"}
	case sign == '~':
		p.pos++
		return &Call{At: Offset(start), Receiver: p.unary(), Name: "~"}
	case p.peekWord() == "defined?" && p.ahead(len("defined?")) != '(':
		p.word()
		return &Defined{Value: p.argument()}
	}
	return p.assignment()
}

// atNegativeNumber reports whether a minus is part of a number. In -2 ** 2 it is not.
func (p *parser) atNegativeNumber() bool {
	if !isDigit(p.ahead(1)) {
		return false
	}
	start := p.pos
	p.pos++
	p.number()
	raised := p.peekOperator().level == powerLevel
	p.pos = start
	return !raised
}

func negated(n Node) Node {
	switch n := n.(type) {
	case *Float:
		return &Float{Value: -n.Value}
	case *Integer:
		if n.Big == nil {
			return &Integer{Value: -n.Value}
		}
		return integer(new(big.Int).Neg(n.Big))
	}
	return n
}

// assignment reads an operand. An assignment binds tighter than any operator to its left.
func (p *parser) assignment() Node {
	isStatement := p.pos == p.statementStart
	n := p.chain()
	if p.leaveEquals || !isAssignable(n) {
		return n
	}
	op := p.peekOperator()
	at := p.at()
	switch {
	case op.updates && p.ahead(len(op.text)) == '=':
		p.pos += len(op.text) + len("=")
		target := p.asTarget(n)
		return &Update{At: at, Target: target, Operator: op.text, Value: p.assignedValue(false)}
	case op.level == 0 && p.peek() == '=' && p.ahead(1) != '>':
		p.pos++
		target := p.asTarget(n)
		return &Assign{Target: target, Value: p.assignedValue(isStatement)}
	}
	return n
}
