package syntax

func (p *parser) def() Node {
	p.skipSpaces()
	n := &Def{At: p.at()}
	word := p.peekWord()
	if word != "" && (p.ahead(len(word)) == '.' || p.sees(word+"::")) {
		n.Owner = p.methodOwner(word)
		if !p.accept("::") {
			p.expect(".")
		}
	}
	n.Name = p.methodName()
	n.Routine = p.routine(false, func(r *Routine) {
		if p.accept("(") {
			r.Params = p.parameters(')')
			p.expect(")")
		} else if p.peek() != '=' {
			r.Params = p.parameters('\n')
		}
		if p.accept("=") {
			r.Body = p.assignedValue(false)
			return
		}
		r.Body = p.bodyToEnd()
	})
	return n
}

func (p *parser) methodOwner(word string) Node {
	at := p.at()
	p.word()
	local := p.local(word)
	switch {
	case word == "self":
		return &Self{}
	case isUpper(word[0]):
		return &Constant{At: at, Name: word}
	case local != nil:
		return local
	}
	return &Call{At: at, Name: word, Bare: true}
}

// methodName reads a name as def, alias and a symbol have it: a word, a setter or an operator.
func (p *parser) methodName() string {
	if !isWordStart(p.peek()) {
		return p.operatorName()
	}
	name := p.word()
	next := p.ahead(1)
	isSetter := p.peek() == '=' && next != '~' && next != '>' && (next != '=' || p.ahead(2) == '>')
	if isSetter && isWordPart(name[len(name)-1]) {
		p.pos++
		return name + "="
	}
	return name
}

func (p *parser) aliasName() string {
	p.skipLines()
	p.accept(":")
	return p.methodName()
}

// parameters reads up to a closing character, which it leaves.
func (p *parser) parameters(closer byte) Params {
	var params Params
	for {
		if closer != '\n' {
			p.skipLines()
		}
		if p.atTerminator() || p.peek() == closer || closer == '{' && p.peekWord() == "do" {
			break
		}
		p.parameter(&params, closer)
		params.Comma = p.accept(",")
		if !params.Comma {
			break
		}
		p.skipLines()
	}
	if params.Comma && closer != '|' {
		p.unexpected()
	}
	// After a semicolon come the names of a block's own variables.
	if (closer == '|' || closer == ')') && p.accept(";") {
		for p.parameterName(); p.accept(","); {
			p.parameterName()
		}
	}
	return params
}

func (all *Params) arePlain() bool {
	for _, required := range all.Required {
		_, isName := required.(*Local)
		if !isName {
			return false
		}
	}
	return all.Optional == nil && all.Rest == nil && all.Keywords == nil && all.KeywordRest == nil && all.Block == nil && !all.Comma
}

func (p *parser) parameter(params *Params, closer byte) {
	label := p.peekLabel()
	hasKeywords := params.Keywords != nil || params.KeywordRest != nil
	switch {
	case params.Block != nil:
		p.unexpected()
	case p.accept("&"):
		params.Block = p.parameterName()
	case p.accept("**"):
		params.KeywordRest = p.optionalName()
	case label != "":
		params.Keywords = append(params.Keywords, p.keywordParameter(label, closer))
	case hasKeywords:
		p.unexpected()
	case params.Rest == nil && params.Trailing == nil && p.accept("*"):
		params.Rest = p.optionalName()
	default:
		p.positionalParameter(params)
	}
}

func (p *parser) keywordParameter(label string, closer byte) Param {
	p.pos += len(label) + len(":")
	keyword := Param{Local: p.declare(label)}
	if closer == ')' {
		p.skipLines()
	}
	if !p.atValueEnd() && (closer != '|' || p.peek() != '|') {
		keyword.Default = p.argument()
	}
	return keyword
}

func (p *parser) positionalParameter(params *Params) {
	target := p.parameterTarget()
	local, isLocal := target.(*Local)
	switch {
	case isLocal && params.Rest == nil && params.Trailing == nil && p.accept("="):
		p.skipLines()
		params.Optional = append(params.Optional, Param{Local: local, Default: p.argument()})
	case params.Optional == nil && params.Rest == nil:
		params.Required = append(params.Required, target)
	default:
		params.Trailing = append(params.Trailing, target)
	}
}

// parameterTarget reads a name, or names in parentheses that take an array apart.
func (p *parser) parameterTarget() Node {
	if !p.accept("(") {
		return p.parameterName()
	}
	p.enter()
	defer p.leave()
	targets := &Targets{}
	for more := true; more; more = p.accept(",") {
		if p.accept("*") {
			targets.Items = append(targets.Items, &Splat{Value: p.optionalName()})
		} else {
			targets.Items = append(targets.Items, p.parameterTarget())
		}
	}
	p.checkSplats(targets.Items)
	p.expect(")")
	return targets
}

func (p *parser) parameterName() *Local {
	p.skipSpaces()
	name := p.src[p.pos:p.wordEnd(p.pos)]
	if !isWordStart(p.peek()) || isUpper(p.peek()) || isKeyword(name) {
		p.unexpected()
	}
	p.pos += len(name)
	return p.declare(name)
}

// optionalName reads the name after a star, which may have none.
func (p *parser) optionalName() *Local {
	p.skipSpaces()
	if isWordStart(p.peek()) {
		return p.parameterName()
	}
	return p.declare("")
}

func (p *parser) class() Node {
	if p.accept("<<") {
		n := &SingletonClass{Owner: p.expression()}
		n.Routine = p.classBody()
		return n
	}
	n := &Class{Name: p.className()}
	if p.accept("<") {
		n.Parent = p.expression()
	}
	n.Routine = p.classBody()
	return n
}

func (p *parser) module() Node {
	n := &Class{Name: p.className(), Module: true}
	n.Routine = p.classBody()
	return n
}

func (p *parser) className() *Constant {
	p.skipLines()
	name := &Constant{At: p.at(), Top: p.accept("::")}
	name.Name = p.constantName()
	for length := 0; p.sees("::"); length++ {
		p.checkChain(length)
		p.pos += len("::")
		name = &Constant{At: p.at(), Scope: name, Name: p.constantName()}
	}
	return name
}

func (p *parser) classBody() *Routine {
	return p.routine(false, func(r *Routine) { r.Body = p.bodyToEnd() })
}
