package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// quoting says what a backslash and a hash sign mean.
type quoting uint8

const (
	singleQuoted quoting = iota
	doubleQuoted
	patternQuoted
)

// textForm describes a literal that is being read.
type textForm struct {
	quoting        quoting
	opener, closer byte
	// nesting counts the brackets that are open inside it.
	nesting int
	// words is set if a space ends the text, and closed once the closer has been read.
	words, closed bool
}

func delimitedBy(opener byte, q quoting) *textForm {
	form := &textForm{quoting: q, opener: opener, closer: opener}
	bracket := strings.IndexByte("([{<", opener)
	if bracket >= 0 {
		form.closer = ")]}>"[bracket]
	}
	return form
}

// textBuilder joins pieces of text and the code between them.
type textBuilder struct {
	parts   []Node
	pending strings.Builder
}

func (b *textBuilder) add(text string) { b.pending.WriteString(text) }

func (b *textBuilder) addCode(code Node) {
	b.flush()
	b.parts = append(b.parts, code)
}

// addLiteral adds what another builder has made.
func (b *textBuilder) addLiteral(n Node) {
	plain, isPlain := n.(*String)
	if isPlain {
		b.add(plain.Text)
		return
	}
	b.addCode(n)
}

func (b *textBuilder) flush() {
	if b.pending.Len() > 0 {
		b.parts = append(b.parts, &String{Text: b.pending.String()})
		b.pending.Reset()
	}
}

func (b *textBuilder) node() Node {
	if b.parts == nil {
		return &String{Text: b.pending.String()}
	}
	b.flush()
	return &Interpolation{Parts: b.parts}
}

func (p *parser) quoted() Node {
	quote := p.peek()
	p.pos++
	if quote == '"' {
		return p.text(delimitedBy(quote, doubleQuoted))
	}
	return p.text(delimitedBy(quote, singleQuoted))
}

// adjacentStrings reads a string, and joins to it any that follow at once.
func (p *parser) adjacentStrings() Node {
	first := p.quoted()
	if !p.atQuote() {
		return first
	}
	var joined textBuilder
	for joined.addLiteral(first); p.atQuote(); {
		joined.addLiteral(p.quoted())
	}
	return joined.node()
}

func (p *parser) atQuote() bool {
	p.skipSpaces()
	return p.peek() == '"' || p.peek() == '\''
}

// text reads the inside of a literal, and its closer.
func (p *parser) text(form *textForm) Node {
	var b textBuilder
	for {
		start := p.pos
		for !p.atEnd() && form.isPlain(p.src[p.pos]) {
			p.pos++
		}
		b.add(p.src[start:p.pos])
		switch c := p.peek(); {
		case p.atEnd():
			p.fail("a literal that is never closed")
		case c == form.closer && form.nesting == 0:
			p.pos++
			form.closed = true
			return b.node()
		case form.words && isGap(c) && c != 0:
			return b.node()
		case c == '\\':
			p.backslash(&b, form)
		case c == '#' && form.quoting != singleQuoted && p.atInterpolation():
			b.addCode(p.interpolation())
		default:
			form.count(c)
			b.pending.WriteByte(c)
			p.passByte()
		}
	}
}

func (form *textForm) isPlain(c byte) bool {
	return c != form.closer && c != form.opener && c != '\\' && c != '#' && c != '\n' && (!form.words || !isBlank(c))
}

func (form *textForm) count(c byte) {
	switch c {
	case form.closer:
		form.nesting--
	case form.opener:
		form.nesting++
	}
}

func (p *parser) passByte() {
	if p.peek() == '\n' {
		p.passNewline()
		return
	}
	p.pos++
}

func (p *parser) backslash(b *textBuilder, form *textForm) {
	next := p.ahead(1)
	// kept is what the backslash and the next character stand for.
	kept := p.src[p.pos:min(p.pos+2, len(p.src))]
	switch {
	case len(kept) < 2:
		p.fail("a literal that is never closed")
	case form.words && isGap(next):
		kept = kept[1:]
	case form.quoting == doubleQuoted:
		p.escape(b)
		return
	case form.quoting == singleQuoted && (next == '\\' || next == form.closer || next == form.opener):
		kept = kept[1:]
	case form.quoting == patternQuoted && next == '\n':
		kept = ""
	case form.quoting == patternQuoted && next == form.closer && strings.IndexByte("$*+.?^|)]}>", next) < 0:
		kept = kept[1:]
	}
	b.add(kept)
	p.pos++
	p.passByte()
}

// escape reads a backslash and what follows, as in double quotes.
func (p *parser) escape(b *textBuilder) {
	p.pos++
	c := p.peek()
	named := strings.IndexByte("ntrsfvabe", c)
	switch {
	case p.atEnd():
		p.fail("a literal that is never closed")
	case named >= 0:
		b.pending.WriteByte("\n\t\r \f\v\a\b\x1b"[named])
		p.pos++
	case c == '\n':
		p.passNewline()
	case '0' <= c && c <= '7':
		b.pending.WriteByte(byte(p.code(8, 1, 3)))
	case c == 'x':
		p.pos++
		b.pending.WriteByte(byte(p.code(16, 1, 2)))
	case c == 'u':
		p.pos++
		p.unicodeEscape(b)
	case c == 'c' || c == 'C' || c == 'M':
		p.fail("an escape for a control or meta character")
	default:
		b.pending.WriteByte(c)
		p.pos++
	}
}

func (p *parser) unicodeEscape(b *textBuilder) {
	if p.peek() != '{' {
		p.addRune(b, p.code(16, 4, 4))
		return
	}
	p.pos++
	for p.skipBlanks(); p.peek() != '}'; p.skipBlanks() {
		p.addRune(b, p.code(16, 1, 6))
	}
	p.pos++
}

func (p *parser) skipBlanks() {
	for p.peek() == ' ' || p.peek() == '\t' {
		p.pos++
	}
}

func (p *parser) addRune(b *textBuilder, r rune) {
	if !utf8.ValidRune(r) {
		p.fail("an invalid Unicode escape")
	}
	b.pending.WriteRune(r)
}

// code reads the digits of an escape.
func (p *parser) code(base, fewest, most int) rune {
	digits := "0123456789abcdefABCDEF"
	if base == 8 {
		digits = digits[:8]
	}
	start := p.pos
	for p.pos-start < most && strings.IndexByte(digits, p.peek()) >= 0 {
		p.pos++
	}
	n, err := strconv.ParseInt(p.src[start:p.pos], base, 32)
	if err != nil || p.pos-start < fewest {
		p.fail("an invalid escape")
	}
	return rune(n)
}

// atInterpolation reports whether a hash sign begins #{code}, #@name or #$name.
func (p *parser) atInterpolation() bool {
	switch p.ahead(1) {
	case '{':
		return true
	case '@':
		return isWordStart(p.ahead(2)) || p.ahead(2) == '@' && isWordStart(p.ahead(3))
	case '$':
		return isWordPart(p.ahead(2)) || p.ahead(2) != 0 && strings.IndexByte("~*$?!@/\\;,.=:<>\"&`'+", p.ahead(2)) >= 0
	}
	return false
}

func (p *parser) interpolation() Node {
	p.pos++
	if p.peek() != '{' {
		return p.variable()
	}
	p.pos++
	code := enclosed(p, p.statements)
	p.expect("}")
	return &Sequence{Items: []Node{code}}
}
