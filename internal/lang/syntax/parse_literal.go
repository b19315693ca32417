package syntax

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
)

func (p *parser) newName(t token) *Name {
	return p.scratch.names.Hold(Name{Place: Place{t.at}, Text: t.text, Value: value.String(t.text)})
}

func (p *parser) newString(t token) *Literal {
	return p.scratch.literals.Hold(Literal{Place: Place{t.at}, Value: value.String(t.text)})
}

func (p *parser) typeName() *TypeName {
	t := p.expect(tTypeName)
	return p.scratch.typeNames.Hold(TypeName{Place: Place{t.at}, Text: t.text})
}

func (p *parser) literal() Node {
	t := p.advance()
	node := p.scratch.literals.Hold(Literal{Place: Place{t.at}})
	switch t.kind {
	case tUndef:
		node.Value = value.Undef
	case tDefault:
		node.Value = value.Default
	case tBoolean:
		node.Value = value.Bool(t.text == "true")
	default:
		node.Value = p.number(t)
	}
	return node
}

func (p *parser) number(t token) value.Value {
	if !strings.ContainsAny(t.text, "xX") && !allDigits(t.text) {
		f, err := strconv.ParseFloat(t.text, 64)
		if err != nil {
			p.fail(t.at, "NUMBER token does not contain a valid number, %.80s is too large for a Float", t.text)
		}
		return value.Float(f)
	}
	n, err := strconv.ParseInt(t.text, 0, 64)
	if err != nil {
		shown := t.text[:min(len(t.text), 80)]
		if exact, ok := new(big.Int).SetString(shown, 0); ok && shown == t.text {
			shown = "0x" + exact.Text(16)
		}
		p.fail(t.at, "A Literal Integer resulted in a value outside of Puppet Integer max range, got '%s'", shown)
	}
	return value.Int(n)
}

func negated(place Place, x Node) Node {
	switch n := Constant(x).(type) {
	case value.Int:
		return &Literal{Place: place, Value: -n}
	case value.Float:
		return &Literal{Place: place, Value: -n}
	}
	return &Negate{Place: place, X: x}
}

func (p *parser) regexp() Node {
	compiled, err := regexp.Compile(p.tok.text)
	if err != nil {
		p.fail(p.tok.at, "%w", err)
	}
	t := p.advance()
	return &Regexp{Place: Place{t.at}, Pattern: t.text, Value: compiled}
}

// text reads a string of any kind.
func (p *parser) text() Node {
	t := p.advance()
	switch t.kind {
	case tHeredoc:
		return &Heredoc{Place: Place{t.at}, Syntax: t.text, Text: p.text()}
	case tString, tWord:
		return p.newString(t)
	}
	place, parts := Place{t.at}, &p.scratch.nodes
	start := parts.begin()
	for {
		if t.text != "" {
			parts.add(p.newString(t))
		}
		if t.kind == tStringEnd {
			return &Interpolation{Place: place, Parts: parts.end(start)}
		}
		parts.add(p.assignment())
		if p.tok.kind != tStringMiddle && p.tok.kind != tStringEnd {
			p.unexpected("Expected the '}' that ends the interpolation.")
		}
		t = p.advance()
	}
}

func (p *parser) array() Node {
	node := &Array{Place: Place{p.advance().at}}
	if !p.accept(tCloseBracket) {
		node.Items = p.list(tCloseBracket, listRules{lastComma: true, keywords: true})
	}
	if p.repeats == 0 && !slices.ContainsFunc(node.Items, func(item Node) bool { return Constant(item) == nil }) {
		items := make(value.Array, len(node.Items))
		for i, item := range node.Items {
			items[i] = Constant(item)
		}
		node.Const = items
	}
	return node
}

// listRules are the ways in which arrays, arguments and indexes differ.
type listRules struct {
	lastComma bool // a comma may follow the last item
	keywords  bool // the words type and function may be items
}

// list reads at least one item, and the token that ends them. Neighbouring
// key => value pairs make one hash.
func (p *parser) list(end kind, rules listRules) []Node {
	items := &p.scratch.nodes
	start := items.begin()
	var pairs *Hash
	for {
		bareKeyword := p.atBareKeyword()
		item := p.entry()
		switch {
		case p.tok.kind == tArrow:
			if pairs == nil {
				pairs = &Hash{Place: Place{p.tok.at}}
				items.add(pairs)
			}
			pairs.Entries = append(pairs.Entries, p.pair(item))
		case bareKeyword && !rules.keywords:
			p.unexpected("The word before this is a keyword; quote it if a string is meant.")
		default:
			p.fold(pairs)
			items.add(item)
			pairs = nil
		}
		if !rules.lastComma && p.tok.kind == tComma && p.peek() == end {
			p.skip()
			p.unexpected("No comma may follow the last item here.")
		}
		if p.closes(end) {
			p.fold(pairs)
			return items.end(start)
		}
	}
}

func (p *parser) atBareKeyword() bool {
	if p.tok.kind != tType && p.tok.kind != tFunction {
		return false
	}
	next := p.peek()
	return next == tArrow || next == tComma || next == tCloseBracket || next == tCloseBrace || next == tCloseParen
}

// entry reads an item of a list, or a key or value of a hash.
func (p *parser) entry() Node {
	if p.atBareKeyword() {
		return p.newString(p.advance())
	}
	return p.assignment()
}

func (p *parser) pair(key Node) Entry {
	return Entry{Place: Place{p.expect(tArrow).at}, Key: key, Value: p.entry()}
}

func (p *parser) hash() *Hash {
	open := p.advance()
	if p.accept(tCloseBrace) {
		node := &Hash{Place: Place{open.at}}
		p.fold(node)
		return node
	}
	return p.hashFrom(open, p.entry())
}

// hashFrom reads a hash whose first key has been read.
func (p *parser) hashFrom(open token, key Node) *Hash {
	start := p.scratch.entries.begin()
	for ; ; key = p.entry() {
		p.scratch.entries.add(p.pair(key))
		if p.closes(tCloseBrace) {
			node := &Hash{Place: Place{open.at}, Entries: p.scratch.entries.end(start)}
			p.fold(node)
			return node
		}
	}
}

// fold sets Const. It does nothing to a nil Hash.
func (p *parser) fold(h *Hash) {
	if h == nil || p.repeats > 0 {
		return
	}
	h.Const = nil
	if slices.ContainsFunc(h.Entries, func(e Entry) bool { return Constant(e.Key) == nil || Constant(e.Value) == nil }) {
		return
	}
	hash := value.NewHash(len(h.Entries))
	for _, e := range h.Entries {
		hash.Set(Constant(e.Key), Constant(e.Value))
	}
	h.Const = hash
}
