package syntax

import (
	"slices"

	"bunraku/internal/diag"
)

// block reads { statements }.
func (p *parser) block() *Block {
	block := p.statements(p.expect(tBrace).at, nil)
	p.expect(tCloseBrace)
	return block
}

// beginRepeated comes before code whose results one piece of code may collect, and returns what ends that. Its
// arrays and hashes are not made constant: to_yaml writes an alias for one that
// it meets twice, and Puppet makes a new one each time.
func (p *parser) beginRepeated() (end func()) {
	p.repeats++
	return func() { p.repeats-- }
}

// statements reads up to a closing brace or the end. First, if not nil, has
// been read already.
func (p *parser) statements(at diag.Pos, first Node) *Block {
	block := &Block{Place: Place{at}}
	for statement := first; ; statement = nil {
		if statement == nil {
			if p.tok.kind == tCloseBrace || p.tok.kind == tEOF {
				return block
			}
			if len(block.Statements) > 0 {
				p.accept(tSemicolon)
			}
			if statement = p.assignment(); p.tok.kind == tName {
				statement = p.continued(block, statement)
			}
		}
		p.addStatement(block, statement)
	}
}

// addStatement joins a name such as include to the list that follows it.
func (p *parser) addStatement(block *Block, statement Node) {
	var name *Name
	if n := len(block.Statements); n > 0 {
		name, _ = block.Statements[n-1].(*Name)
	}
	switch {
	case name != nil && takesBareArguments(name.Text):
		call := &Call{Place: name.Place, Func: name, Args: []Node{statement}}
		for p.accept(tComma) {
			call.Args = append(call.Args, p.assignment())
		}
		block.Statements[len(block.Statements)-1] = call
	case p.tok.kind != tComma:
		block.Statements = append(block.Statements, statement)
	default:
		// A syntax error further on in the block comes first, as in Puppet.
		comma := p.tok.at
		for p.tok.kind != tCloseBrace && p.tok.kind != tEOF {
			_ = p.accept(tComma) || p.accept(tSemicolon)
			p.assignment()
		}
		if name != nil {
			p.fail(comma, "attempt to pass argument list to the function '%s' which cannot be called without parentheses", name.Text)
		}
		p.fail(comma, "illegal comma separated argument list")
	}
}

func takesBareArguments(function string) bool { return slices.Contains(statementCalls(), function) }

func statementCalls() []string {
	return []string{
		"include", "require", "contain", "realize", "tag", "debug", "info", "notice", "warning", "err", "fail",
		"import", "break", "next", "return",
	}
}

func (p *parser) assignment() Node {
	left := p.resource()
	for p.tok.kind == tEdge {
		arrow := p.advance()
		left = &Relationship{Place: Place{arrow.at}, Op: arrow.op, Left: left, Right: p.resource()}
	}
	if p.tok.kind != tAssign {
		return left
	}
	p.enter()
	defer p.leave()
	sign := p.advance()
	return &Assign{Place: Place{sign.at}, Target: left, Value: p.assignment(), op: sign.text}
}

// conditional reads an if, elsif or unless from its keyword on.
func (p *parser) conditional() Node {
	p.enter()
	defer p.leave()
	word := p.advance()
	node := &If{Place: Place{word.at}, Unless: word.kind == tUnless, Test: p.expression(), Then: p.block()}
	if p.tok.kind == tElsif && !node.Unless {
		node.Else = p.conditional()
	} else if p.accept(tElse) {
		node.Else = p.block()
	}
	return node
}

func (p *parser) caseStatement() Node {
	node := &Case{Place: Place{p.advance().at}, Test: p.expression()}
	p.expect(tBrace)
	for {
		values := []Node{p.expression()}
		for p.accept(tComma) {
			values = append(values, p.expression())
		}
		node.Options = append(node.Options, CaseOption{Place: Place{p.expect(tColon).at}, Values: values, Body: p.block()})
		if p.accept(tCloseBrace) {
			return node
		}
	}
}

// render reads <%= expression %>, or <%= { statements } %>.
func (p *parser) render() Node {
	node := &Render{Place: Place{p.advance().at}}
	if p.tok.kind == tBrace && p.peek() != tCloseBrace {
		open := p.advance()
		if first := p.entry(); p.tok.kind == tArrow {
			p.ready = p.hashFrom(open, first)
		} else {
			node.X = p.statements(open.at, first)
			p.expect(tCloseBrace)
		}
	}
	if node.X == nil {
		node.X = p.expression()
	}
	p.expect(tRenderEnd)
	return node
}
