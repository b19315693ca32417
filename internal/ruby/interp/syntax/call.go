package syntax

import "slices"

// operatorNames are the methods that are not words, each before any that it begins with.
var operatorNames = [...]string{
	"[]=", "[]", "<=>", "===", "==", "=~", "!=", "!~", "<<", ">>", "<=", ">=", "**", "+@", "-@",
	"<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "`",
}

func (p *parser) operatorName() string {
	for _, name := range &operatorNames {
		if p.sees(name) {
			p.pos += len(name)
			return name
		}
	}
	p.unexpected()
	return ""
}

// methodCall reads what follows a dot.
func (p *parser) methodCall(receiver Node, safe bool) Node {
	p.skipLines()
	call := &Call{At: p.at(), Receiver: receiver, Safe: safe}
	switch {
	case p.peek() == '(':
		call.Name = "call"
	case isWordStart(p.peek()):
		call.Name = p.word()
	default:
		call.Name = p.operatorName()
	}
	call.Arguments, call.Bare = p.arguments()
	return withOperator(call)
}

// quickOperators has the method of each Operator at its number.
var quickOperators = []string{Plus: "+", Minus: "-", Xor: "^", Less: "<", Greater: ">", Equal: "==", Append: "<<", Index: "[]"}

// withOperator sets a call's Operator, if it has one.
func withOperator(call *Call) *Call {
	if len(call.Args) != 1 || call.Safe || call.Block != nil || call.BlockValue != nil {
		return call
	}
	_, isHash := call.Args[0].(*Hash)
	operator := slices.Index(quickOperators, call.Name)
	if !isHash && !isSplat(call.Args[0]) && operator > 0 {
		call.Operator = Operator(operator)
	}
	return call
}

// arguments reads all that follows a method's name. It is bare if it has neither parentheses nor arguments.
func (p *parser) arguments() (all Arguments, bare bool) {
	takesBraces := true
	switch {
	case p.peek() == '(':
		p.pos++
		all = p.bracketed(")")
	case p.atCommandArgument():
		all = while(&p.leaveDo, p.argumentList)
		takesBraces = len(all.Args) == 1 && p.afterParentheses()
	default:
		bare = true
	}
	p.skipSpaces()
	switch {
	case takesBraces && p.accept("{"):
		all.Block = p.block("}")
	case !p.leaveDo && p.acceptKeyword("do"):
		all.Block = p.block("end")
	}
	if all.Block != nil && all.BlockValue != nil {
		p.fail("two blocks for one call")
	}
	return all, bare
}

// afterParentheses reports whether a closing parenthesis came last, as in "name (argument) { }".
func (p *parser) afterParentheses() bool {
	at := p.pos - 1
	for at > 0 && isBlank(p.src[at]) {
		at--
	}
	return p.src[at] == ')'
}

// atPlainArgument reports whether a space follows, and then something that can only be an argument.
func (p *parser) atPlainArgument() bool {
	start := p.pos
	defer func() { p.pos = start }()
	p.skipSpaces()
	c := p.peek()
	if p.pos == start {
		return false
	}
	if isWordStart(c) {
		return !endsValue(p.peekWord()) || p.peekLabel() != ""
	}
	return isDigit(c) || c == '"' || c == '\'' || c == '@' || c == '$'
}

// atCommandArgument reports whether arguments without parentheses follow a method's name.
// Punctuation begins one if it has a space before it and none after, as in "puts -x".
func (p *parser) atCommandArgument() bool {
	if p.atPlainArgument() {
		return true
	}
	start := p.pos
	defer func() { p.pos = start }()
	p.skipSpaces()
	c, next := p.peek(), p.ahead(1)
	if p.pos == start {
		// A word can touch the name only if that ends in a question mark or the like.
		return c == '"' || c == '\'' || c == '@' || c == '$' || isWordPart(c) && !endsValue(p.peekWord())
	}
	switch c {
	case '(', '[', '`', '~':
		return true
	case '!':
		return next != '=' && next != '~'
	case ':':
		return !isGap(next) && (next != ':' || !isGap(p.ahead(2)))
	case '*':
		if next == '*' {
			next = p.ahead(2)
		}
		return !isGap(next) && next != '='
	case '&':
		return !isGap(next) && next != '=' && next != '&' && next != '.'
	case '-', '+', '/', '%':
		return !isGap(next) && next != '='
	case '<':
		return p.atHeredoc()
	case '?':
		return !isGap(next) && (!isWordPart(next) || !isWordPart(p.ahead(2)))
	}
	return false
}

// bracketed reads arguments up to a closing bracket.
func (p *parser) bracketed(closer string) Arguments {
	return enclosed(p, func() Arguments {
		var list argumentList
		for p.skipLines(); !p.accept(closer); p.skipLines() {
			list.read(p)
			if !p.accept(",") {
				p.expect(closer)
				break
			}
		}
		return list.Arguments
	})
}

// argumentList reads one or more arguments that have no brackets.
func (p *parser) argumentList() Arguments {
	var list argumentList
	for list.read(p); p.accept(","); list.read(p) {
		p.skipLines()
	}
	return list.Arguments
}

// argumentList gathers arguments, and joins the pairs at their end into one hash.
type argumentList struct {
	Arguments
	keywords *Hash
}

func (list *argumentList) read(p *parser) {
	p.skipSpaces()
	switch {
	case list.BlockValue != nil:
		p.unexpected()
	case p.accept("&"):
		list.BlockValue = p.argument()
		return
	case p.peek() == '*' && p.ahead(1) != '*' && list.keywords == nil:
		p.pos++
		list.Args = append(list.Args, &Splat{Value: p.argument()})
		return
	}
	pair, isPair := p.pairOrValue()
	switch {
	case !isPair && list.keywords != nil:
		p.unexpected()
	case !isPair:
		list.Args = append(list.Args, pair.Value)
	case list.keywords == nil:
		list.keywords = &Hash{Pairs: []Pair{pair}}
		list.Args = append(list.Args, list.keywords)
	default:
		list.keywords.Pairs = append(list.keywords.Pairs, pair)
	}
}

// pairOrValue reads an entry of a hash, or else a value alone.
func (p *parser) pairOrValue() (Pair, bool) {
	if p.accept("**") {
		return Pair{Value: p.argument()}, true
	}
	label := p.peekLabel()
	if label != "" {
		p.pos += len(label) + len(":")
		p.skipLines()
		if p.sees(",") || p.sees("}") || p.sees(")") || p.sees("]") {
			return Pair{Key: &Symbol{Name: label}, Value: p.omittedValue(label)}, true
		}
		return p.pairWith(&Symbol{Name: label}), true
	}
	first := p.peek()
	n := p.argument()
	if (first == '"' || first == '\'') && p.peek() == ':' && p.src[p.pos-1] == first {
		p.pos++
		return p.pairWith(p.asSymbol(n)), true
	}
	if p.accept("=>") {
		return p.pairWith(n), true
	}
	return Pair{Value: n}, false
}

// omittedValue returns what a key stands for in { name: }, which Ruby 3.1 allows.
func (p *parser) omittedValue(name string) Node {
	if isUpper(name[0]) {
		return &Constant{At: p.at(), Name: name}
	}
	if local := p.local(name); local != nil {
		return local
	}
	return &Call{At: p.at(), Name: name, Bare: true}
}

func (p *parser) pairWith(key Node) Pair {
	p.skipLines()
	return Pair{Key: key, Value: p.argument()}
}

// block reads what follows { or do.
func (p *parser) block(closer string) *Routine {
	return p.routine(true, func(r *Routine) {
		p.skipLines()
		if p.accept("|") {
			r.Params = while(&p.leaveBar, func() Params { return p.parameters('|') })
			p.expect("|")
		}
		r.Body = p.blockBody(closer)
	})
}

func (p *parser) blockBody(closer string) Node {
	if closer == "end" {
		return p.bodyToEnd()
	}
	body := p.statements()
	p.expect(closer)
	return body
}

// lambda reads what follows ->.
func (p *parser) lambda() Node {
	return &Lambda{Routine: p.routine(true, func(r *Routine) {
		if p.accept("(") {
			r.Params = p.parameters(')')
			p.expect(")")
		} else {
			r.Params = while(&p.leaveDo, func() Params { return p.parameters('{') })
		}
		if p.acceptKeyword("do") {
			r.Body = p.blockBody("end")
			return
		}
		p.expect("{")
		r.Body = p.blockBody("}")
	})}
}

func (p *parser) yield(at Offset) Node {
	n := &Yield{At: at}
	n.Arguments, _ = p.arguments()
	if n.Block != nil || n.BlockValue != nil {
		p.fail("a block given to yield")
	}
	return n
}
