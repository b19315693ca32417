package syntax

import (
	"cmp"
	"strings"
)

// chain reads a primary, and the calls, indexes and constants that follow it.
func (p *parser) chain() Node {
	n := p.primary()
	for length := 0; ; length++ {
		p.checkChain(length)
		p.skipToLeadingDot()
		switch {
		case p.peek() == '.' && p.ahead(1) != '.':
			p.pos++
			n = p.methodCall(n, false)
		case p.accept("&."):
			n = p.methodCall(n, true)
		case p.sees("::"):
			p.pos += len("::")
			n = p.scoped(n)
		case p.peek() == '[':
			index := &Call{At: p.at(), Receiver: n, Name: "[]"}
			p.pos++
			index.Arguments = p.bracketed("]")
			n = withOperator(index)
		default:
			return n
		}
	}
}

// skipToLeadingDot skips spaces, and goes on to a later line if that begins with a dot.
func (p *parser) skipToLeadingDot() {
	p.skipSpaces()
	here := p.pos
	for p.peek() == '\n' {
		p.passNewline()
		// A comment may stand between the lines, but an empty line may not.
		rest := strings.TrimLeft(p.src[p.pos:], " \t")
		if rest == "" || rest[0] != '#' && rest[0] != '.' && rest[0] != '&' {
			break
		}
		p.skipSpaces()
		if p.peek() == '.' && p.ahead(1) != '.' || p.sees("&.") {
			return
		}
	}
	p.pos = here
}

func (p *parser) scoped(scope Node) Node {
	p.skipLines()
	word := p.peekWord()
	if word == "" || !isUpper(word[0]) || p.ahead(len(word)) == '(' {
		return p.methodCall(scope, false)
	}
	return &Constant{At: p.at(), Scope: scope, Name: p.constantName()}
}

// constantName leaves a question mark, which after a constant is the conditional operator.
func (p *parser) constantName() string {
	if !isUpper(p.peek()) {
		p.unexpected()
	}
	start := p.pos
	p.pos = p.wordEnd(start)
	return p.src[start:p.pos]
}

func (p *parser) primary() Node {
	p.skipSpaces()
	c := p.peek()
	switch {
	case isWordStart(c):
		return p.named()
	case isDigit(c):
		return p.number()
	}
	switch c {
	case '@', '$':
		return p.variable()
	case '"', '\'':
		return p.adjacentStrings()
	case '(':
		return p.parenthesized()
	case '[':
		p.pos++
		return p.array()
	case '{':
		p.pos++
		return enclosed(p, p.hash)
	case '+', '-':
		return p.signed()
	case ':':
		if p.accept("::") {
			return &Constant{At: p.at(), Top: true, Name: p.constantName()}
		}
		return p.symbol()
	}
	return p.delimitedLiteral()
}

func (p *parser) signed() Node {
	if p.accept("->") {
		return p.lambda()
	}
	sign := p.peek()
	if !isDigit(p.ahead(1)) {
		p.unexpected()
	}
	p.pos++
	if sign == '-' {
		return negated(p.number())
	}
	return p.number()
}

func (p *parser) parenthesized() Node {
	p.pos++
	inner := enclosed(p, p.statements)
	p.expect(")")
	_, isTargets := inner.(*Targets)
	if isTargets {
		return inner
	}
	return &Sequence{Items: []Node{inner}}
}

func (p *parser) array() Node {
	items := p.bracketed("]")
	if items.BlockValue != nil {
		p.fail("a block in an array")
	}
	return &Array{Items: items.Args}
}

func (p *parser) hash() Node {
	h := &Hash{Braces: true}
	for p.skipLines(); !p.accept("}"); p.skipLines() {
		pair, isPair := p.pairOrValue()
		if !isPair {
			p.unexpected()
		}
		h.Pairs = append(h.Pairs, pair)
		if !p.accept(",") {
			p.expect("}")
			break
		}
	}
	return h
}

// variable reads @name, @@name or $name.
func (p *parser) variable() Node {
	start := p.pos
	switch {
	case p.sees("@@") && isWordStart(p.ahead(2)):
		p.pos = p.wordEnd(start + 2)
		return &ClassVariable{Name: p.src[start:p.pos]}
	case p.peek() == '@' && isWordStart(p.ahead(1)):
		p.pos = p.wordEnd(start + 1)
		return &InstanceVariable{At: Offset(start), Name: p.src[start:p.pos]}
	case p.peek() == '@':
		p.unexpected()
	case isDigit(p.ahead(1)):
		p.pos++
		p.skipDigits()
	case isWordStart(p.ahead(1)):
		p.pos = p.wordEnd(start + 1)
	case strings.IndexByte("~*$?!@/\\;,.=:<>\"&`'+", p.ahead(1)) >= 0:
		p.pos += 2
	default:
		p.unexpected()
	}
	return &Global{At: Offset(start), Name: p.src[start:p.pos]}
}

// named reads what begins with a word: a keyword, a variable, a constant or a call.
func (p *parser) named() Node {
	start := p.pos
	word := p.peekWord()
	if isKeyword(word) {
		return p.keyword(word)
	}
	if isUpper(word[0]) && !p.atConstantCall(word) {
		return &Constant{At: p.at(), Name: p.constantName()}
	}
	local := p.local(word)
	p.pos += len(word)
	if local != nil && p.peek() != '(' && !p.atPlainArgument() {
		return local
	}
	if len(word) == 2 && word[0] == '_' && isDigit(word[1]) {
		return p.unsupported(start, "a numbered parameter")
	}
	call := &Call{At: Offset(start), Name: word}
	call.Arguments, call.Bare = p.arguments()
	p.noteRequire(call)
	return call
}

// atConstantCall reports whether a capitalised word is a method, as in Integer(text) and Array "x".
func (p *parser) atConstantCall(word string) bool {
	start := p.pos
	p.pos += len(word)
	isCall := p.peek() == '(' || p.atPlainArgument()
	if !isCall && p.accept("(") {
		isCall = true
	}
	p.pos = start
	return isCall
}

func (p *parser) noteRequire(call *Call) {
	if call.Name != "require" && call.Name != "require_relative" || len(call.Args) != 1 {
		return
	}
	_, isPlain := call.Args[0].(*String)
	if isPlain {
		p.program.Requires = append(p.program.Requires, call)
	}
}

func (p *parser) keyword(word string) Node {
	start := p.pos
	p.pos += len(word)
	switch word {
	case "nil":
		return &Nil{}
	case "true", "false":
		return &Bool{Value: word == "true"}
	case "self":
		return &Self{}
	case "__FILE__":
		return &String{Text: cmp.Or(p.program.Source.Name, "(erb)")}
	case "__LINE__":
		return &Integer{Value: int64(p.program.Line(p.at()))}
	case "__ENCODING__", "redo":
		return p.unsupported(start, word)
	case "defined?", "not":
		return p.appliedKeyword(word)
	case "return", "break", "next", "retry":
		return p.jump(word)
	case "yield":
		return p.yield(Offset(start))
	case "super":
		arguments, bare := p.arguments()
		return &Super{At: Offset(start), Arguments: arguments, Implicit: bare}
	case "alias":
		return &Alias{New: p.aliasName(), Old: p.aliasName()}
	case "undef":
		for p.aliasName(); p.accept(","); {
			p.aliasName()
		}
		return p.unsupported(start, word)
	}
	compound := enclosed(p, func() Node { return p.compound(word) })
	if compound == nil {
		p.pos = start
		p.unexpected()
	}
	return compound
}

// appliedKeyword reads defined?(...) and not(...), which bind as tightly as a call.
func (p *parser) appliedKeyword(word string) Node {
	if p.peek() != '(' {
		p.unexpected()
	}
	if word == "not" {
		return &Not{Value: p.tested(p.pos, p.parenthesized())}
	}
	return &Defined{Value: p.parenthesized()}
}

// compound reads what a keyword opens and end closes. It returns nil for any other keyword.
func (p *parser) compound(word string) Node {
	switch word {
	case "if":
		return p.conditional()
	case "unless":
		return p.unless()
	case "case":
		return p.selection()
	case "while", "until":
		return p.loop(word)
	case "for":
		return p.forLoop()
	case "begin":
		return p.begin()
	case "def":
		return p.def()
	case "class":
		return p.class()
	case "module":
		return p.module()
	}
	return nil
}
