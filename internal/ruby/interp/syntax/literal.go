package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/value/regexp"
)

// maxDigits bounds a number, whose conversion takes more than linear time.
const maxDigits = 10_000

func (p *parser) skipDigits() {
	for isDigit(p.peek()) || p.peek() == '_' && isDigit(p.ahead(1)) {
		p.pos++
	}
}

func (p *parser) number() Node {
	start := p.pos
	if p.peek() == '0' && strings.IndexByte("xXbBoO", p.ahead(1)) >= 0 {
		p.pos = p.wordEnd(start)
		return p.wholeNumber(p.src[start:p.pos])
	}
	p.skipDigits()
	whole := p.pos
	if p.peek() == '.' && isDigit(p.ahead(1)) {
		p.pos++
		p.skipDigits()
	}
	p.skipExponent()
	text := p.src[start:p.pos]
	suffix := p.peekWord()
	if suffix == "r" || suffix == "i" || suffix == "ri" {
		p.word()
		return p.unsupported(start, "a rational or complex number")
	}
	if p.pos == whole {
		return p.wholeNumber(text)
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || text[0] == '0' && whole > start+1 {
		return p.unsupported(start, "an unusual number")
	}
	return &Float{Value: f}
}

func (p *parser) skipExponent() {
	if p.peek() != 'e' && p.peek() != 'E' {
		return
	}
	length := 1
	if p.ahead(1) == '+' || p.ahead(1) == '-' {
		length++
	}
	if isDigit(p.ahead(length)) {
		p.pos += length
		p.skipDigits()
	}
}

// wholeNumber reads the prefixes and underscores that Ruby and Go share.
func (p *parser) wholeNumber(text string) Node {
	small, err := strconv.ParseInt(text, 0, 64)
	if err == nil {
		return &Integer{Value: small}
	}
	if len(text) > maxDigits {
		p.fail("too long a number")
	}
	large, ok := new(big.Int).SetString(text, 0)
	if !ok {
		p.fail("an invalid number")
	}
	return integer(large)
}

func integer(n *big.Int) Node {
	if n.IsInt64() {
		return &Integer{Value: n.Int64()}
	}
	return &Integer{Big: n}
}

func (p *parser) symbol() Node {
	p.pos++
	start := p.pos
	switch p.peek() {
	case '"', '\'':
		return p.asSymbol(p.quoted())
	case '@', '$':
		p.variable()
		return &Symbol{Name: p.src[start:p.pos]}
	}
	return &Symbol{Name: p.methodName()}
}

func (p *parser) asSymbol(text Node) Node {
	switch text := text.(type) {
	case *String:
		if !utf8.ValidString(text.Text) {
			p.fail("a symbol that is not UTF-8")
		}
		return &Symbol{Name: text.Text}
	case *Interpolation:
		return &Call{At: p.at(), Receiver: text, Name: "to_sym"}
	}
	p.unexpected()
	return nil
}

// delimitedLiteral reads a literal that opens with what is elsewhere an operator.
func (p *parser) delimitedLiteral() Node {
	start := p.pos
	switch {
	case p.atHeredoc():
		return p.heredoc()
	case p.accept("/"):
		return p.pattern(start, '/')
	case p.accept("`"):
		return command(Offset(start), p.text(delimitedBy('`', doubleQuoted)))
	case p.peek() == '?' && !isGap(p.ahead(1)):
		return p.character()
	case p.peek() == '%':
		return p.percent()
	}
	p.unexpected()
	return nil
}

func command(at Offset, text Node) Node {
	return &Call{At: at, Name: "`", Arguments: Arguments{Args: []Node{text}}}
}

func (p *parser) character() Node {
	p.pos++
	var text textBuilder
	if p.peek() == '\\' {
		p.escape(&text)
		return text.node()
	}
	_, size := utf8.DecodeRuneInString(p.src[p.pos:])
	text.add(p.src[p.pos : p.pos+size])
	p.pos += size
	if isWordPart(p.src[p.pos-1]) && isWordPart(p.peek()) {
		p.unexpected()
	}
	return text.node()
}

func (p *parser) percent() Node {
	start := p.pos
	p.pos++
	kind := byte('Q')
	if isWordPart(p.peek()) {
		kind = p.peek()
		p.pos++
	}
	opener := p.peek()
	if isWordPart(opener) || isGap(opener) {
		p.unexpected()
	}
	p.pos++
	switch kind {
	case 'Q':
		return p.text(delimitedBy(opener, doubleQuoted))
	case 'q':
		return p.text(delimitedBy(opener, singleQuoted))
	case 's':
		return p.asSymbol(p.text(delimitedBy(opener, singleQuoted)))
	case 'x':
		return command(Offset(start), p.text(delimitedBy(opener, doubleQuoted)))
	case 'r':
		return p.pattern(start, opener)
	case 'w', 'i':
		return p.words(delimitedBy(opener, singleQuoted), kind == 'i')
	case 'W', 'I':
		return p.words(delimitedBy(opener, doubleQuoted), kind == 'I')
	}
	p.pos = start
	p.unexpected()
	return nil
}

func (p *parser) words(form *textForm, symbols bool) Node {
	form.words = true
	list := &Array{}
	for !form.closed {
		for p.peek() == '\n' || isBlank(p.peek()) {
			p.passByte()
		}
		start := p.pos
		word := p.text(form)
		switch {
		case form.closed && p.pos == start+1:
		case symbols:
			list.Items = append(list.Items, p.asSymbol(word))
		default:
			list.Items = append(list.Items, word)
		}
	}
	return list
}

func (p *parser) pattern(start int, opener byte) Node {
	n := &Regexp{Source: p.text(delimitedBy(opener, patternQuoted))}
	plain, isPlain := n.Source.(*String)
	known := true
	for ; 'a' <= p.peek() && p.peek() <= 'z'; p.pos++ {
		switch p.peek() {
		case 'i':
			n.Flags |= regexp.IgnoreCase
		case 'x':
			n.Flags |= regexp.Extended
		case 'm':
			n.Flags |= regexp.Multiline
		default:
			// The flag o changes nothing in a pattern without interpolation.
			known = known && p.peek() == 'o' && isPlain
		}
	}
	if !known {
		return p.unsupported(start, "a pattern with an unusual flag")
	}
	if !isPlain {
		return n
	}
	var err error
	n.Compiled, err = regexp.CompileFlags(plain.Text, n.Flags)
	if err != nil {
		// Its named groups may be variables, without which what follows could be misread.
		if strings.Contains(plain.Text, "(?<") && p.peekOperator().text == "=~" {
			p.fail("a pattern that cannot be read")
		}
		return p.unsupported(start, "a pattern that cannot be read")
	}
	return n
}
