package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/value/rubyfmt"
)

// output is what a lexer shares with those that it starts for heredocs.
type output struct {
	source   *diag.Source
	tokens   []token
	err      *diag.Error
	warnings []*diag.Error
	depth    int
}

type lexer struct {
	*output
	text string
	pos  int
	// ascii says that each byte of text is a column.
	ascii bool
	// whole says that text is the source's, and not a heredoc's.
	whole bool
	// last is the kind of the latest token, which decides what / and { mean.
	last      kind
	braces    int
	lineStart bool
	// resume is where the line after this one is, if heredocs lie between.
	resume cursor
	tag    tagKind

	cursor cursor
	// In a heredoc, linesAbove and margins lead back to the file's positions.
	linesAbove int32
	margins    []int32
}

// cursor ties an offset to its line and column. It moves forward as positions
// are asked for, so that a file is counted through once.
type cursor struct {
	offset int
	// lineEnd is the offset of the line's line feed, or the text's length.
	lineEnd      int
	line, column int32
}

func newLexer(out *output, text string) *lexer {
	start := cursor{line: 1, column: 1, lineEnd: lineEnd(text, 0)}
	return &lexer{output: out, text: text, ascii: rubyfmt.IsASCII(text), cursor: start}
}

// at returns the position of an offset that is not before the last one asked for.
func (l *lexer) at(offset int) diag.Pos {
	c := &l.cursor
	for c.lineEnd < offset {
		start := c.lineEnd + 1
		*c = cursor{offset: start, lineEnd: lineEnd(l.text, start), line: c.line + 1, column: 1}
	}
	if c.offset < offset {
		width := offset - c.offset
		if !l.ascii {
			width = utf8.RuneCountInString(l.text[c.offset:offset])
		}
		c.offset, c.column = offset, c.column+int32(width)
	}
	pos := diag.Pos{Source: l.source, Line: c.line + l.linesAbove, Column: c.column}
	if int(c.line) <= len(l.margins) {
		pos.Column += l.margins[c.line-1]
	}
	return pos
}

func (l *lexer) push(t token) {
	l.tokens = append(l.tokens, t)
	l.last, l.lineStart = t.kind, false
}

// emit makes a token of the text from pos to end.
func (l *lexer) emit(k kind, op Op, end int) {
	t := token{kind: k, op: op, at: l.at(l.pos), text: l.text[l.pos:end]}
	if l.whole {
		t.end = int32(end)
	}
	l.push(t)
	l.pos = end
}

// fail ends lexing. The parser reports the error only if it gets that far.
func (l *lexer) fail(at diag.Pos, format string, args ...any) {
	if l.err == nil {
		l.err = diag.Errorf(at, format, args...)
	}
}

func (l *lexer) warn(at diag.Pos, format string, args ...any) {
	if len(l.warnings) < maxReported {
		l.warnings = append(l.warnings, diag.Errorf(at, format, args...))
	}
}

func (l *lexer) byteAt(offset int) byte {
	if offset < len(l.text) {
		return l.text[offset]
	}
	return 0
}

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.text[l.pos:], prefix) }

func (l *lexer) more() bool { return l.pos < len(l.text) && l.err == nil }

// tokenBatch is about how many tokens are read at a time.
const tokenBatch = 16

// fill appends at least one token.
func (l *lexer) fill() {
	for goal := len(l.tokens) + tokenBatch; len(l.tokens) < goal; l.step() {
		if l.more() {
			continue
		}
		if l.tag > inText {
			l.fail(l.at(l.pos), "Unbalanced epp tag, reached <eof> without closing tag.")
		}
		if l.err != nil {
			l.push(token{kind: tError})
		} else {
			l.push(token{kind: tEOF})
		}
		return
	}
}

// step reads one token, string or comment, or some white space.
func (l *lexer) step() {
	switch c := l.text[l.pos]; {
	case c == ' ' || c == '\t' || c == '\r':
		l.pos = spacesEnd(l.text, l.pos+1)
	case c == '\n':
		l.newline()
	case isLower(c) || c == '_':
		l.word()
	case isUpper(c):
		l.typeName()
	case isDigit(c):
		l.number()
	case c == '$':
		l.variable(variableEnd(l.text, l.pos+1))
	case c == '\'':
		l.singleQuoted()
	case c == '"':
		l.doubleQuoted()
	case c == '#':
		l.pos = lineEnd(l.text, l.pos)
	case c >= utf8.RuneSelf:
		if r, size := utf8.DecodeRuneInString(l.text[l.pos:]); isBlank(r) {
			l.pos += size
		} else {
			l.emit(tOther, 0, l.pos+size)
		}
	default:
		l.punctuation(c)
	}
}

func (l *lexer) newline() {
	l.pos++
	if l.resume.offset > l.pos {
		l.pos, l.cursor = l.resume.offset, l.resume
	}
	l.pos, l.lineStart = spacesEnd(l.text, l.pos), true
}

func (l *lexer) punctuation(c byte) {
	switch next := l.byteAt(l.pos + 1); {
	case c == '[':
		before, _ := utf8.DecodeLastRuneInString(l.text[:l.pos])
		l.emitEither(l.pos == 0 || isBlank(before) || before == '\r' || before == '\n', tListStart, tBracket)
	case c == '(':
		l.emitEither(l.lineStart, tLineParen, tParen)
	case c == '{':
		l.braces++
		l.emitEither(l.last == tQuestion, tSelectorBrace, tBrace)
	case c == '}':
		l.braces--
		l.emit(tCloseBrace, 0, l.pos+1)
	case c == ':' && next == ':' && isUpper(l.byteAt(l.pos+2)):
		l.typeName()
	case c == ':' && next == ':':
		l.word()
	case c == '@' && next == '(':
		l.heredoc()
	case c == '/' && next == '*':
		l.blockComment()
	case c == '/' && l.regexp():
	case l.tag > inText && (l.has("%>") || l.has("-%>")):
		l.closeTag()
	default:
		for _, s := range symbols[c] {
			if l.has(s.text) {
				l.emit(s.kind, s.op, l.pos+len(s.text))
				return
			}
		}
		l.emit(tOther, 0, l.pos+1)
	}
}

func (l *lexer) emitEither(first bool, a, b kind) {
	if !first {
		a = b
	}
	l.emit(a, 0, l.pos+1)
}

func (l *lexer) blockComment() {
	end := indexFrom(l.text, l.pos+2, "*/")
	if end == len(l.text) {
		l.fail(l.at(l.pos), "Unclosed multiline comment")
		return
	}
	l.pos, l.lineStart = end+2, false
}

// regexp reads /.../, unless the slash divides or is never closed.
func (l *lexer) regexp() bool {
	switch l.last {
	case tCloseParen, tCloseBracket, tCloseCollect, tCloseExported, tName, tWord, tTypeName, tNumber, tString,
		tStringEnd, tBoolean, tRegexp, tVariable:
		return false
	}
	for end := l.pos + 1; end < len(l.text); end++ {
		switch l.text[end] {
		case '\\':
			end++
		case '/':
			l.push(token{kind: tRegexp, at: l.at(l.pos), text: strings.ReplaceAll(l.text[l.pos+1:end], `\/`, "/")})
			l.pos = end + 1
			return true
		}
	}
	return false
}

func (l *lexer) word() {
	end, isName := l.pos, true
	for {
		start := end
		if strings.HasPrefix(l.text[start:], "::") {
			start += 2
		}
		first := l.byteAt(start)
		if !isLower(first) && first != '_' {
			break
		}
		isName = isName && first != '_'
		for end = wordEnd(l.text, start); l.byteAt(end) == '-'; isName = false {
			next := end
			for l.byteAt(next) == '-' {
				next++
			}
			if !isWord(l.byteAt(next)) {
				break
			}
			end = wordEnd(l.text, next)
		}
	}
	switch {
	case end == l.pos:
		l.fail(l.at(l.pos+2), "Illegal fully qualified name")
	case isName:
		k, op := keyword(l.text[l.pos:end])
		l.emit(k, op, end)
	default:
		l.emit(tWord, 0, end)
	}
}

func (l *lexer) typeName() {
	end := wordEnd(l.text, l.pos)
	for strings.HasPrefix(l.text[end:], "::") {
		if !isUpper(l.byteAt(end + 2)) {
			l.fail(l.at(end+1), "Illegal class reference")
			l.err.Hint = "Each part of a type's name starts with a capital, as in Foo::Bar."
			return
		}
		end = wordEnd(l.text, end+2)
	}
	l.emit(tTypeName, 0, end)
}

func (l *lexer) variable(end int) {
	l.push(token{kind: tVariable, at: l.at(l.pos), text: l.text[l.pos+1 : end]})
	l.pos = end
}

// variableEnd returns the end of the name at start, or start if there is none.
func variableEnd(text string, start int) int {
	end := wordEnd(text, start)
	for strings.HasPrefix(text[end:], "::") && end+2 < len(text) && isWord(text[end+2]) {
		end = wordEnd(text, end+2)
	}
	return end
}

// number takes the longest number that no letter follows, so 1.5x is 1, a dot,
// and then an error.
func (l *lexer) number() {
	end := wordEnd(l.text, l.pos)
	longest := end
	if l.byteAt(longest) == '.' && isDigit(l.byteAt(longest+1)) && allDigits(l.text[l.pos:longest]) {
		longest = wordEnd(l.text, longest+1)
	}
	if e := l.text[longest-1] | 0x20; e == 'e' && l.byteAt(longest) == '-' && isDigit(l.byteAt(longest+1)) {
		longest = wordEnd(l.text, longest+1)
	}
	if isDecimal(l.text[l.pos:longest]) {
		end = longest
	}
	if fault := numberFault(l.text[l.pos:end]); fault != "" {
		l.fail(l.at(l.pos), fault, l.text[l.pos:end])
		return
	}
	l.emit(tNumber, 0, end)
}

func isDecimal(s string) bool {
	if e := strings.IndexAny(s, "eE"); e >= 0 {
		if !allDigits(strings.TrimPrefix(s[e+1:], "-")) {
			return false
		}
		s = s[:e]
	}
	whole, fraction, dotted := strings.Cut(s, ".")
	return allDigits(whole) && (!dotted || allDigits(fraction))
}

// numberFault returns the format of the error in a number, or "".
func numberFault(s string) string {
	switch {
	case len(s) > 1 && s[0] == '0' && s[1]|0x20 == 'x':
		if len(s) == 2 || strings.Trim(s[2:], "0123456789abcdefABCDEF") != "" {
			return "Not a valid hex number %s"
		}
	case len(s) > 1 && s[0] == '0' && s[1] != '.':
		if strings.Trim(s, "01234567") != "" {
			return "Not a valid octal number %s"
		}
	case isDecimal(s):
	case strings.TrimLeft(s, "0123456789")[0]|0x20 == 'e':
		return "Not a valid decimal number %s"
	default:
		return "Illegal number '%s'"
	}
	return ""
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isWord(c byte) bool  { return wordBytes[c] }

var wordBytes = func() (table [256]bool) {
	for c := range byte(utf8.RuneSelf) {
		table[c] = isLower(c) || isUpper(c) || isDigit(c) || c == '_'
	}
	return table
}()

// isBlank is Ruby's [[:blank:]], which takes in the no-break space.
func isBlank(r rune) bool { return r == ' ' || r == '\t' || r > 0x7f && unicode.Is(unicode.Zs, r) }

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

func wordEnd(text string, i int) int {
	for i < len(text) && isWord(text[i]) {
		i++
	}
	return i
}

func spacesEnd(text string, i int) int {
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

func lineEnd(text string, start int) int { return indexFrom(text, start, "\n") }

// indexFrom returns the offset of what at or after start, or the text's length.
func indexFrom(text string, start int, what string) int {
	if i := strings.Index(text[start:], what); i >= 0 {
		return start + i
	}
	return len(text)
}
