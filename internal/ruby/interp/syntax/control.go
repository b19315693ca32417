package syntax

// conditional reads what follows if or elsif.
func (p *parser) conditional() Node {
	p.enter()
	defer p.leave()
	n := &If{Condition: p.condition()}
	n.Then = p.clause()
	if p.acceptKeyword("elsif") {
		n.Else = p.conditional()
		return n
	}
	n.Else = p.elseToEnd()
	return n
}

func (p *parser) unless() Node {
	n := &If{Condition: p.condition()}
	n.Else = p.clause()
	n.Then = p.elseToEnd()
	return n
}

// clause reads the statements that follow a condition.
func (p *parser) clause() Node {
	ended := p.atTerminator()
	p.skipTerminators()
	if !p.acceptKeyword("then") && !ended {
		p.unexpected()
	}
	return p.statements()
}

func (p *parser) elseToEnd() Node {
	var body Node = &Nil{}
	if p.acceptKeyword("else") {
		body = p.statements()
	}
	p.expectKeyword("end")
	return body
}

func (p *parser) selection() Node {
	n := &Case{}
	p.skipTerminators()
	if p.peekWord() != "when" {
		n.Subject = p.expression()
		p.skipTerminators()
	}
	for p.acceptKeyword("when") {
		when := When{Tests: p.values()}
		when.Body = p.clause()
		n.Whens = append(n.Whens, when)
	}
	if n.Whens == nil {
		p.unexpected()
	}
	n.Else = p.elseToEnd()
	return n
}

func (p *parser) loop(keyword string) Node {
	n := &While{Condition: while(&p.leaveDo, p.condition)}
	if keyword == "until" {
		n.Condition = &Not{Value: n.Condition}
	}
	n.Body = p.loopBody()
	return n
}

func (p *parser) loopBody() Node {
	if !p.acceptKeyword("do") && !p.atTerminator() {
		p.unexpected()
	}
	body := p.statements()
	p.expectKeyword("end")
	return body
}

func (p *parser) forLoop() Node {
	n := &For{Target: p.target()}
	p.skipSpaces()
	if p.peek() == ',' || isSplat(n.Target) {
		n.Target = p.targets(n.Target)
	}
	p.expectKeyword("in")
	n.Source = while(&p.leaveDo, p.expression)
	n.Body = p.loopBody()
	return n
}

func (p *parser) begin() Node {
	n := p.clauses()
	n.Written = true
	return n
}

// bodyToEnd reads the body of a method, class or block, which may have the clauses of a begin.
func (p *parser) bodyToEnd() Node {
	n := p.clauses()
	if n.Rescues == nil && n.Ensure == nil {
		return n.Body
	}
	return n
}

func (p *parser) clauses() *Begin {
	n := &Begin{Body: p.statements()}
	for p.acceptKeyword("rescue") {
		n.Rescues = append(n.Rescues, p.rescue())
	}
	if n.Rescues != nil && p.acceptKeyword("else") {
		n.Else = p.statements()
	}
	if p.acceptKeyword("ensure") {
		n.Ensure = p.statements()
	}
	p.expectKeyword("end")
	return n
}

func (p *parser) rescue() Rescue {
	var clause Rescue
	if !p.atValueEnd() {
		clause.Classes = p.values()
	}
	if p.accept("=>") {
		clause.Target = p.target()
	}
	clause.Body = p.clause()
	return clause
}

func (p *parser) jump(keyword string) Node {
	n := &Jump{Keyword: keyword, Value: &Nil{}}
	if keyword == "retry" || p.atValueEnd() {
		return n
	}
	list := p.argumentList()
	switch {
	case list.BlockValue != nil:
		p.unexpected()
	case len(list.Args) == 1 && !isSplat(list.Args[0]):
		n.Value = list.Args[0]
	default:
		n.Value = &Array{Items: list.Args}
	}
	return n
}
