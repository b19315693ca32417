package syntax

import (
	"strings"
	"unicode/utf8"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isWordStart(c byte) bool {
	return 'a' <= c && c <= 'z' || isUpper(c) || c == '_' || c >= utf8.RuneSelf
}

func isWordPart(c byte) bool { return wordParts[c] }

var wordParts = func() (table [256]bool) {
	for c := range table {
		table[c] = isWordStart(byte(c)) || isDigit(byte(c))
	}
	return table
}()

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v' }

// isGap also holds for the zero that stands for the end of the text.
func isGap(c byte) bool { return isBlank(c) || c == '\n' || c == 0 }

func isKeyword(word string) bool { return beginsValue(word) || endsValue(word) }

// beginsValue reports whether a word is a keyword that only ever opens an expression.
func beginsValue(word string) bool {
	switch word {
	case "nil", "true", "false", "self", "case", "for", "begin", "def", "class", "module", "yield", "super", "not",
		"defined?", "return", "break", "next", "redo", "retry", "alias", "undef", "__FILE__", "__LINE__",
		"__ENCODING__", "BEGIN", "END":
		return true
	}
	return false
}

// endsValue reports whether a word is a keyword that may follow a whole expression.
func endsValue(word string) bool {
	switch word {
	case "if", "unless", "while", "until", "and", "or", "do":
		return true
	}
	return endsBody(word)
}

func endsBody(word string) bool {
	switch word {
	case "end", "else", "elsif", "when", "in", "rescue", "ensure", "then":
		return true
	}
	return false
}

func (p *parser) atEnd() bool { return p.pos >= len(p.src) }

// ahead returns the byte n places on, or zero past the end.
func (p *parser) ahead(n int) byte {
	if p.pos+n >= len(p.src) {
		return 0
	}
	return p.src[p.pos+n]
}

func (p *parser) peek() byte { return p.ahead(0) }

func (p *parser) sees(text string) bool { return strings.HasPrefix(p.src[p.pos:], text) }

// accept skips spaces, and then text if it is there.
func (p *parser) accept(text string) bool {
	p.skipSpaces()
	if !p.sees(text) {
		return false
	}
	p.pos += len(text)
	return true
}

func (p *parser) expect(text string) {
	p.skipLines()
	if !p.accept(text) {
		p.unexpected()
	}
}

// wordEnd returns where the name that starts at an offset ends, without any ? or !.
func (p *parser) wordEnd(at int) int {
	for at < len(p.src) && isWordPart(p.src[at]) {
		at++
	}
	return at
}

// peekWord returns the name or keyword here, with any ? or !, or "".
func (p *parser) peekWord() string {
	if !isWordStart(p.peek()) {
		return ""
	}
	length := p.wordEnd(p.pos) - p.pos
	mark := p.ahead(length)
	if (mark == '?' || mark == '!') && p.ahead(length+1) != '=' {
		length++
	}
	return p.src[p.pos : p.pos+length]
}

func (p *parser) word() string {
	word := p.peekWord()
	if word == "" {
		p.unexpected()
	}
	p.pos += len(word)
	return word
}

// peekLabel returns the name of a label such as "name:", or "".
func (p *parser) peekLabel() string {
	word := p.peekWord()
	if word == "" || p.ahead(len(word)) != ':' || p.ahead(len(word)+1) == ':' {
		return ""
	}
	return word
}

func (p *parser) acceptKeyword(keyword string) bool {
	p.skipSpaces()
	if p.peek() != keyword[0] || p.peekWord() != keyword {
		return false
	}
	p.pos += len(keyword)
	return true
}

func (p *parser) expectKeyword(keyword string) {
	if !p.acceptKeyword(keyword) {
		p.unexpected()
	}
}

// skipSpaces stops at the end of the line. It skips a comment, and a newline that is escaped.
func (p *parser) skipSpaces() {
	// It is called many times at each place, so this much is short enough to be inlined.
	if p.pos != p.afterSpaces {
		p.passSpaces()
	}
}

func (p *parser) passSpaces() {
	for {
		switch c := p.peek(); {
		case isBlank(c):
			p.pos++
		case c == '\\' && p.ahead(1) == '\n':
			p.pos++
			p.passNewline()
		case c == '#':
			p.pos = p.lineEnd(p.pos)
		default:
			p.afterSpaces = p.pos
			return
		}
	}
}

// skipLines skips spaces, comments and newlines.
func (p *parser) skipLines() {
	for p.skipSpaces(); p.peek() == '\n'; p.skipSpaces() {
		p.passNewline()
		p.skipLineStart()
	}
}

// skipTerminators is skipLines with semicolons.
func (p *parser) skipTerminators() {
	for p.skipLines(); p.peek() == ';'; p.skipLines() {
		p.pos++
	}
}

// passNewline steps over a newline, and over the here documents that its line opened.
func (p *parser) passNewline() {
	resume, opened := p.resumes[p.pos]
	if opened {
		p.pos = resume
		return
	}
	p.pos++
}

// skipLineStart skips what has a meaning only at the start of a line: =begin to =end, and __END__.
func (p *parser) skipLineStart() {
	for p.sees("=begin") && isGap(p.ahead(len("=begin"))) {
		end := strings.Index(p.src[p.pos:], "\n=end")
		if end < 0 {
			p.fail("=begin without =end")
		}
		p.pos = min(p.lineEnd(p.pos+end+1)+1, len(p.src))
	}
	if p.sees("__END__") && p.lineEnd(p.pos) == p.pos+len("__END__") {
		p.pos = len(p.src)
	}
}

// lineEnd returns the offset of the next newline, or the length of the text.
func (p *parser) lineEnd(from int) int {
	length := strings.IndexByte(p.src[from:], '\n')
	if length < 0 {
		return len(p.src)
	}
	return from + length
}

func (p *parser) atTerminator() bool {
	p.skipSpaces()
	return p.atEnd() || p.peek() == '\n' || p.peek() == ';'
}
