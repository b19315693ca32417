package syntax

import "slices"

// resource reads an expression, and any braces that make it a resource, a
// resource default or an override.
func (p *parser) resource() Node {
	var node Node
	switch {
	case p.tok.kind == tAt:
		return p.virtual()
	case p.tok.kind == tClass && p.peek() == tBrace:
		name := p.newName(p.advance())
		p.skip()
		node = p.bodies(name)
	default:
		node = p.expression()
	}
	for p.tok.kind == tBrace {
		if open := p.advance(); isName(node, "site") && !p.atAttribute() && p.tok.kind != tComma {
			node = p.site(node, open)
		} else if p.atAttribute() || p.tok.kind == tCloseBrace || p.tok.kind == tComma {
			node = p.untitled(node, open)
		} else {
			node = p.bodies(node)
		}
	}
	return node
}

func (p *parser) virtual() Node {
	p.enter()
	defer p.leave()
	sign, form, label := p.advance(), Virtual, "Virtual"
	if sign.text == "@@" {
		form, label = Exported, "Exported"
	}
	node := p.resource()
	switch node := node.(type) {
	case *Resource:
		node.At, node.Form = sign.at, form
	case *Defaults:
		node.At, node.form = sign.at, form
	case *Override:
		node.At, node.form = sign.at, form
	default:
		p.fail(sign.at, "%s (%s) can only be applied to a Resource Expression", label, sign.text)
	}
	return node
}

// bodies reads what follows a resource's opening brace.
func (p *parser) bodies(typeName Node) Node {
	node := &Resource{Place: Place{typeName.Pos()}, Type: typeName}
	for {
		title := p.expression()
		if p.tok.kind != tColon {
			p.unexpected("A resource's title ends with a colon.")
		}
		p.skip()
		node.Bodies = append(node.Bodies, ResourceBody{Place: Place{title.Pos()}, Title: title, Attributes: p.attributes()})
		if !p.accept(tSemicolon) || p.tok.kind == tCloseBrace {
			p.expect(tCloseBrace)
			return node
		}
	}
}

// untitled reads braces that hold only attributes.
func (p *parser) untitled(left Node, open token) Node {
	place, attributes := Place{left.Pos()}, p.attributes()
	p.expect(tCloseBrace)
	switch left := left.(type) {
	case *TypeName:
		return &Defaults{Place: place, Type: left, Attributes: attributes}
	case *Access:
		return &Override{Place: place, Target: left, Attributes: attributes}
	case *Name:
		if slices.ContainsFunc(attributes, func(a Attribute) bool { return a.Append || a.Name == "*" }) {
			p.fail(open.at, "Syntax error resource body without title or hash with +>")
		}
		hash := &Hash{Place: Place{open.at}}
		for _, a := range attributes {
			hash.Entries = append(hash.Entries, Entry{Place: a.Place, Key: p.newString(token{at: a.At, text: a.Name}), Value: a.Value})
		}
		p.fold(hash)
		if takesBareArguments(left.Text) {
			return &Call{Place: place, Func: left, Args: []Node{hash}}
		}
		return &Block{Place: place, Statements: []Node{left, hash}} // which the checker refuses
	}
	p.fail(place.At, "Expression is not valid as a resource, resource-default, or resource-override")
	return nil
}

func (p *parser) atAttributeName() bool {
	return p.tok.kind == tName || p.tok.kind.isKeyword() || p.isOperator(OpMultiply)
}

func (p *parser) atAttribute() bool {
	return p.atAttributeName() && (p.peek() == tArrow || p.peek() == tPlusArrow)
}

func (p *parser) attributes() []Attribute {
	attributes := &p.scratch.attributes
	start := attributes.begin()
	p.accept(tComma) // Puppet's grammar lets one come first
	for p.atAttributeName() {
		name := p.advance()
		appends := name.text != "*" && p.accept(tPlusArrow)
		if !appends {
			p.expect(tArrow)
		}
		attributes.add(Attribute{Place: Place{name.at}, Name: name.text, Append: appends, Value: p.expression()})
		if !p.accept(tComma) {
			break
		}
	}
	return attributes.end(start)
}

func (p *parser) collect(typeName Node) Node {
	node := &Collect{Place: Place{typeName.Pos()}, Type: typeName, Exported: p.advance().kind == tExported}
	end := tCloseCollect
	if node.Exported {
		end = tCloseExported
	}
	if p.tok.kind != end {
		node.Query = p.expression()
	}
	p.expect(end)
	if p.accept(tBrace) {
		node.Attributes = p.attributes()
		p.expect(tCloseBrace)
	}
	return node
}
