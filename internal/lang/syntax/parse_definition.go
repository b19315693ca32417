package syntax

import "strings"

func (p *parser) define(d Definition) Node {
	p.definitions = append(p.definitions, d)
	return d
}

func (p *parser) definitionName() string {
	switch p.tok.kind {
	case tName, tWord, tTypeName:
	case tClass:
		p.fail(p.tok.at, "'class' keyword not allowed at this location")
	case tString:
		p.fail(p.tok.at, "A quoted string is not valid as a name here")
	default:
		p.unexpected("")
	}
	return p.advance().text
}

// qualified puts the name of the enclosing class before a name.
func (p *parser) qualified(name string) string {
	if p.class == "" {
		return name
	}
	return p.class + "::" + name
}

func (p *parser) classDef() Definition {
	node := &ClassDef{Place: Place{p.advance().at}, Name: p.qualified(p.definitionName()), Params: p.parenthesizedParams()}
	if p.accept(tInherits) {
		if p.accept(tDefault) {
			node.Parent = "default"
		} else {
			node.Parent = p.definitionName()
		}
	}
	outer := p.class
	p.class = node.Name
	node.Body = p.block()
	p.class = outer
	return node
}

func (p *parser) defineDef() Definition {
	return &DefineDef{Place: Place{p.advance().at}, Name: p.qualified(p.definitionName()), Params: p.parenthesizedParams(), Body: p.block()}
}

func (p *parser) functionDef() Definition {
	defer p.beginRepeated()()
	return &FunctionDef{
		Place: Place{p.advance().at}, Name: p.definitionName(), Params: p.parenthesizedParams(),
		Returns: p.returnType(), Body: p.block(),
	}
}

func (p *parser) nodeDef() Definition {
	node := &NodeDef{Place: Place{p.advance().at}, Matches: []Node{p.hostname()}}
	for p.accept(tComma) && p.tok.kind != tBrace && p.tok.kind != tInherits {
		node.Matches = append(node.Matches, p.hostname())
	}
	if p.accept(tInherits) {
		node.parent = p.hostname()
	}
	node.Body = p.block()
	return node
}

func (p *parser) hostname() Node {
	switch p.tok.kind {
	case tString, tWord, tStringStart, tHeredoc:
		return p.text()
	case tDefault:
		return p.literal()
	case tRegexp:
		return p.regexp()
	}
	at := p.tok.at
	var labels []string
	for more := true; more; more = p.accept(tDot) {
		if p.tok.kind != tName && p.tok.kind != tNumber {
			p.unexpected("Quote the node's name.")
		}
		labels = append(labels, p.advance().text)
	}
	return p.newString(token{at: at, text: strings.Join(labels, ".")})
}

func (p *parser) typeDef() Definition {
	place := Place{p.advance().at}
	if p.tok.kind != tTypeName {
		p.unexpected("The word before this is a keyword; quote it if a string is meant.")
	}
	left := p.typeExpression(false)
	name, isAlias := left.(*TypeName)
	if isAlias && (p.tok.kind == tBrace || p.tok.kind == tInherits) {
		p.fail(place.At, "Expressions of type Type Definition are not supported in this version of Puppet")
	}
	if p.tok.kind != tAssign || p.tok.text != "=" {
		p.unexpected("Expected '='.")
	}
	p.skip()
	if isAlias {
		return &TypeAlias{Place: place, Name: name.Text, Type: p.aliased()}
	}
	return &TypeMapping{Place: place, Type: left, Mapping: p.aliased()}
}

// aliased reads what follows the = of a type alias.
func (p *parser) aliased() Node {
	if p.tok.kind == tListStart || p.tok.kind == tBracket {
		return p.array()
	}
	place := Place{p.tok.at}
	base := &TypeName{Place: place, Text: "Object"}
	parent := base
	if p.tok.kind != tBrace {
		if p.tok.kind != tTypeName || p.peek() != tBrace {
			return p.typeExpression(true)
		}
		parent = p.typeName()
	}
	hash := p.hash()
	if parent.Text == "Object" || parent.Text == "TypeSet" {
		base = parent
	} else {
		hash.Entries = append(hash.Entries, Entry{Place: place, Key: p.newName(token{at: place.At, text: "parent"}), Value: parent})
		p.fold(hash)
	}
	return &Access{Place: place, X: base, Keys: []Node{hash}}
}

// typeExpression reads Name or Name[arguments].
func (p *parser) typeExpression(lastComma bool) Node {
	name := p.typeName()
	if p.tok.kind == tBracket {
		return p.access(name, lastComma)
	}
	return name
}

func (p *parser) returnType() Node {
	if !p.isOperator(OpShiftRight) {
		return nil
	}
	p.skip()
	return p.typeExpression(false)
}

func (p *parser) parenthesizedParams() []*Param {
	if p.accept(tParen) || p.accept(tLineParen) {
		return p.params(tCloseParen)
	}
	return nil
}

// textFrom returns the source from a token to the last one read, or "" if a
// heredoc may make that differ from what was read.
func (p *parser) textFrom(first token) string {
	if first.end <= 0 || p.previousEnd < first.end {
		return ""
	}
	text := p.lexer.source.Text[int(first.end)-len(first.text) : p.previousEnd]
	if strings.Contains(text, "@(") {
		return ""
	}
	return text
}

// params reads parameters, and the token that ends them.
func (p *parser) params(end kind) []*Param {
	params := &p.scratch.params
	start := params.begin()
	for done := p.accept(end); !done; done = p.closes(end) {
		param := &Param{}
		if p.tok.kind == tTypeName {
			first := p.tok
			param.Type = p.typeExpression(false)
			param.TypeText = p.textFrom(first)
		}
		if param.Rest = p.isOperator(OpMultiply); param.Rest {
			p.skip()
		}
		name := p.expect(tVariable)
		param.At, param.Name = name.at, name.text
		if p.tok.kind == tAssign && p.tok.text == "=" {
			p.skip()
			param.Default = p.expression()
		}
		params.add(param)
	}
	return params.end(start)
}
