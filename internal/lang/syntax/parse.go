package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/limit"
)

const (
	// Each link of a chain such as a + b + c, or of elsifs, counts as a level.
	tooDeep = "Code is nested too deeply: %v"
	// maxReported bounds the errors and the warnings of one file, as Puppet's max_errors does.
	maxReported = 10
)

// Parse reads and checks a manifest.
func Parse(source *diag.Source) (*Program, error) { return parseProgram(source, &checker{}) }

// ParseInModule is Parse for a module's file, which may hold only definitions
// whose names start with namespace. If that is "", it may hold none.
func ParseInModule(source *diag.Source, namespace string) (*Program, error) {
	return parseProgram(source, &checker{inModule: true, namespace: namespace})
}

func parseProgram(source *diag.Source, c *checker) (*Program, error) {
	program := &Program{Source: source}
	err := run(source, false, func(p *parser) {
		program.Body = p.statements(p.tok.at, nil)
		program.Definitions, c.warnings = p.definitions, p.lexer.warnings
	})
	if err == nil {
		err = c.program(program)
	}
	if err != nil {
		return nil, err
	}
	return program, nil
}

// ParseTemplate reads and checks an EPP template.
func ParseTemplate(source *diag.Source) (*Template, error) { return parseTemplate(source, &checker{}) }

func parseTemplate(source *diag.Source, c *checker) (*Template, error) {
	template := &Template{Place: Place{diag.Pos{Source: source, Line: 1, Column: 1}}}
	err := run(source, true, func(p *parser) {
		if template.HasParams = p.accept(tPipe); template.HasParams {
			template.Params = p.params(tPipe)
		}
		template.Body = p.statements(template.At, nil)
		c.warnings = p.lexer.warnings
	})
	if err == nil {
		err = c.template(template)
	}
	if err != nil {
		return nil, err
	}
	return template, nil
}

// ParseExpression reads text that is one expression, such as a data type.
func ParseExpression(source *diag.Source) (Node, error) {
	var node Node
	err := run(source, false, func(p *parser) { node = p.expression() })
	if err == nil {
		c := &checker{}
		c.check(node, nested)
		err = c.result()
	}
	if err != nil {
		return nil, err
	}
	return node, nil
}

type parser struct {
	lexer   *lexer
	scratch *scratch
	// tok is the next token, and next indexes the lexer's tokens after it.
	tok  token
	next int
	// previous is where the token before tok is.
	previous    diag.Pos
	previousEnd int32
	// open holds the brackets that are not closed yet.
	open  []token
	depth int
	// ready is an operand that was read before it was known to be one.
	ready       Node
	class       string // the name of the enclosing class
	definitions []Definition
	// repeats counts the lambdas and functions around the code being read.
	repeats    int
	inTemplate bool
}

// bailout unwinds the parser at the first error.
type bailout struct{ err *diag.Error }

// run has body read all of a source.
func run(source *diag.Source, template bool, body func(*parser)) (err error) {
	if err := checkEncoding(source); err != nil {
		return err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()
	spare, _ := scratches.Get().(*scratch)
	out := &output{source: source, tokens: spare.tokens}
	p := &parser{lexer: newLexer(out, source.Text), scratch: spare, inTemplate: template, open: spare.open}
	p.lexer.lineStart, p.lexer.whole = true, true
	if template {
		p.lexer.templateText(false)
	}
	p.skip()
	body(p)
	p.expect(tEOF)
	// A parse that fails may leave lists unfinished, and so does not come here.
	spare.tokens, spare.open = out.tokens[:0], p.open[:0]
	scratches.Put(spare)
	return nil
}

func checkEncoding(source *diag.Source) error {
	text := source.Text
	if limit.Size.Passed(len(text)) {
		return diag.Errorf(diag.Pos{Source: source}, "Code is too large: %w", limit.Size)
	}
	for _, bom := range [...]struct{ name, bytes string }{
		{"UTF-8", "\xEF\xBB\xBF"}, {"UTF-32", "\xFF\xFE\x00\x00"}, {"UTF-32", "\x00\x00\xFE\xFF"},
		{"UTF-16", "\xFF\xFE"}, {"UTF-16", "\xFE\xFF"},
	} {
		if strings.HasPrefix(text, bom.bytes) {
			err := diag.Errorf(diag.Pos{Source: source},
				"Illegal %s Byte Order mark at beginning of input: [% X] - remove these from the puppet source", bom.name, bom.bytes)
			err.Hint = "Save the file as UTF-8 without a byte order mark."
			return err
		}
	}
	if err := source.CheckLines(); err != nil && strings.HasSuffix(source.Name, ".pp") && !returnsAreInStrings(source) {
		return err
	}
	if utf8.ValidString(text) {
		return nil
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			err := diag.Errorf(source.Pos(i), "invalid byte sequence in UTF-8: the byte %X", text[i])
			err.Hint = "Save the file as UTF-8."
			return err
		}
	}
	return nil
}

// returnsAreInStrings reports whether every carriage return of a file without a
// line feed is inside a string, where it ends no line and no comment.
func returnsAreInStrings(source *diag.Source) bool {
	l := newLexer(&output{source: source}, strings.TrimSuffix(source.Text, "\r"))
	for l.more() {
		start := l.pos
		l.step()
		if first := l.text[start]; first != '"' && first != '\'' && strings.Contains(l.text[start:l.pos], "\r") {
			return false
		}
	}
	return l.err == nil
}

// peek returns the kind of the token after tok.
func (p *parser) peek() kind {
	if p.next == len(p.lexer.tokens) {
		p.refill()
	}
	return p.lexer.tokens[p.next].kind
}

func (p *parser) refill() {
	p.lexer.tokens, p.next = p.lexer.tokens[:0], 0
	p.lexer.fill()
}

// advance moves on, and returns the token that it leaves.
func (p *parser) advance() token {
	left := p.tok
	p.skip()
	return left
}

// skip moves on.
func (p *parser) skip() {
	if p.peek() == tError {
		panic(bailout{p.lexer.err})
	}
	switch p.tok.kind {
	case tBrace, tSelectorBrace, tParen, tLineParen, tBracket, tListStart:
		p.open = append(p.open, p.tok)
	case tCloseBrace, tCloseParen, tCloseBracket:
		p.open = p.open[:len(p.open)-1]
	}
	p.previous, p.previousEnd = p.tok.at, p.tok.end
	p.tok = p.lexer.tokens[p.next]
	p.next++
}

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.skip()
	return true
}

func (p *parser) expect(k kind) token {
	if p.tok.kind != k {
		p.unexpected(p.expectation(k))
	}
	return p.advance()
}

func (p *parser) isOperator(op Op) bool { return p.tok.kind == tOperator && p.tok.op == op }

// enter counts a level of recursion; leave undoes it.
func (p *parser) enter() {
	if p.depth++; p.depth > limit.CodeNesting.Value() {
		p.fail(p.tok.at, tooDeep, limit.CodeNesting)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) fail(at diag.Pos, format string, args ...any) {
	panic(bailout{diag.Errorf(at, format, args...)})
}

// expectation words the hint for a missing token.
func (p *parser) expectation(k kind) string {
	switch k {
	case tCloseBrace, tCloseBracket, tCloseParen:
		open := p.open[len(p.open)-1]
		return fmt.Sprintf("A comma may be missing before this, or the end of the '%s' on line %d.", open.text, open.at.Line)
	case tColon:
		return "Expected ':'."
	case tArrow:
		return "Expected '=>'."
	case tBrace:
		return "Expected '{'."
	case tVariable:
		return "Expected a parameter, such as $name."
	}
	return ""
}

// unexpected reports that tok cannot come here.
func (p *parser) unexpected(hint string) {
	if p.tok.kind == tEOF {
		err := diag.Errorf(p.previous, "Syntax error at end of input")
		if n := len(p.open); n > 0 {
			err.Hint = fmt.Sprintf("The '%s' on line %d is never closed.", p.open[n-1].text, p.open[n-1].at.Line)
		}
		panic(bailout{err})
	}
	text := p.tok.text
	switch {
	case p.tok.kind == tOther && strings.ContainsAny(text, "‘’“”"):
		hint = `Use the plain quotes ' and ".`
	case p.tok.kind == tOther:
		text = strings.Trim(fmt.Sprintf("%q", text), `"`)
		hint = "This character has no meaning outside a string."
	case p.tok.kind == tPipe && p.inTemplate:
		hint = "A template's parameters must come before any text; <%- removes the space before them."
	case p.tok.kind.isKeyword() && hint == "":
		hint = "This is a keyword; quote it if a string is meant."
	}
	panic(bailout{&diag.Error{Pos: p.tok.at, Message: fmt.Sprintf("Syntax error at '%.80s'", text), Hint: hint}})
}
