package syntax

import (
	"slices"
	"strings"
)

// statements reads up to a keyword or bracket that ends a body.
func (p *parser) statements() Node {
	var items []Node
	for p.skipTerminators(); !p.atBodyEnd(); p.skipTerminators() {
		items = append(items, p.statement())
		if !p.atTerminator() && !p.atBodyEnd() {
			p.unexpected()
		}
	}
	switch len(items) {
	case 0:
		return &Nil{}
	case 1:
		return items[0]
	}
	return &Sequence{Items: items}
}

func (p *parser) atBodyEnd() bool {
	return p.atEnd() || p.peek() == '}' || p.peek() == ')' || endsBody(p.peekWord())
}

func (p *parser) statement() Node {
	n := p.bareStatement()
	for modifiers := 0; modifiers < maxDepth; modifiers++ {
		begin, isBegin := n.(*Begin)
		bodyFirst := isBegin && begin.Written
		switch {
		case p.acceptKeyword("if"):
			n = &If{Condition: p.condition(), Then: n, Else: &Nil{}}
		case p.acceptKeyword("unless"):
			n = &If{Condition: p.condition(), Then: &Nil{}, Else: n}
		case p.acceptKeyword("while"):
			n = &While{Condition: p.condition(), Body: n, BodyFirst: bodyFirst}
		case p.acceptKeyword("until"):
			n = &While{Condition: &Not{Value: p.condition()}, Body: n, BodyFirst: bodyFirst}
		case p.acceptKeyword("rescue"):
			p.skipLines()
			n = rescuing(n, p.bareStatement())
		default:
			return n
		}
	}
	p.fail("too many modifiers")
	return nil
}

func rescuing(body, otherwise Node) Node {
	return &Begin{Body: body, Rescues: []Rescue{{Body: otherwise}}}
}

// bareStatement reads a statement without its modifiers.
func (p *parser) bareStatement() Node {
	p.skipSpaces()
	if p.peek() == '*' {
		return p.multipleAssignment(p.target())
	}
	p.statementStart = p.pos
	n := p.expression()
	p.skipSpaces()
	if p.peek() == ',' && isAssignable(n) {
		return p.multipleAssignment(p.asTarget(n))
	}
	return n
}

// multipleAssignment reads what follows the first target. In parentheses, as in
// (a, b), c = ..., the targets come without a value and are returned alone.
func (p *parser) multipleAssignment(first Node) Node {
	targets := p.targets(first)
	if p.peek() == ')' {
		p.program.Doubtful = true
		return targets
	}
	p.expect("=")
	return &Assign{Target: targets, Value: p.assignedValue(true)}
}

func (p *parser) targets(first Node) *Targets {
	items := []Node{first}
	for p.accept(",") {
		p.skipLines()
		if p.peek() == '=' || p.peek() == ')' || p.peekWord() == "in" {
			break
		}
		items = append(items, p.target())
	}
	p.checkSplats(items)
	return &Targets{Items: items}
}

func (p *parser) checkSplats(targets []Node) {
	first := slices.IndexFunc(targets, isSplat)
	if first >= 0 && slices.ContainsFunc(targets[first+1:], isSplat) {
		p.fail("two splats among targets")
	}
}

func isSplat(n Node) bool {
	_, ok := n.(*Splat)
	return ok
}

func (p *parser) target() Node {
	p.enter()
	defer p.leave()
	switch {
	case p.accept("*"):
		p.skipSpaces()
		if p.peek() == ',' || p.peek() == '=' || p.peek() == ')' {
			return &Splat{}
		}
		return &Splat{Value: p.target()}
	case p.accept("("):
		nested := p.targets(p.target())
		p.expect(")")
		return nested
	}
	n := while(&p.leaveEquals, p.chain)
	if !isAssignable(n) {
		p.unexpected()
	}
	return p.asTarget(n)
}

func isAssignable(n Node) bool {
	switch n := n.(type) {
	case *Local, *InstanceVariable, *ClassVariable, *Global, *Constant, *Targets:
		return true
	case *Call:
		if n.Block != nil {
			return false
		}
		return n.Name == "[]" && n.Receiver != nil || n.Bare && isWordPart(n.Name[len(n.Name)-1])
	}
	return false
}

// asTarget turns a name that was read as a call into a new variable.
func (p *parser) asTarget(n Node) Node {
	call, isCall := n.(*Call)
	if isCall && call.Receiver == nil {
		return p.assigned(call.Name)
	}
	constant, isConstant := n.(*Constant)
	if isConstant && constant.Name == strings.ToUpper(constant.Name) {
		p.program.Constants = append(p.program.Constants, constant.Name)
	}
	return n
}

// assignedValue reads the right of an equals sign. With list set, several values make an array.
func (p *parser) assignedValue(list bool) Node {
	p.skipLines()
	var assigned Node
	if list {
		assigned = p.valueList()
	} else {
		assigned = p.argument()
	}
	if p.acceptKeyword("rescue") {
		p.skipLines()
		return rescuing(assigned, p.argument())
	}
	return assigned
}

func (p *parser) valueList() Node {
	items := p.values()
	if len(items) == 1 && !isSplat(items[0]) {
		return items[0]
	}
	return &Array{Items: items}
}

// values reads one or more values with commas between them. Any may be a splat.
func (p *parser) values() []Node {
	var items []Node
	for {
		p.skipLines()
		if p.accept("*") {
			items = append(items, &Splat{Value: p.argument()})
		} else {
			items = append(items, p.argument())
		}
		if !p.accept(",") {
			return items
		}
	}
}
