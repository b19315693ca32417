package syntax

import (
	"math"
	"slices"
	"strings"
)

const tabWidth = 8

// heredocLine is one line of a here document.
type heredocLine struct {
	indent string
	// blank is set if it has nothing but its indent.
	blank bool
	rest  Node
}

func (p *parser) atHeredoc() bool {
	if !p.sees("<<") {
		return false
	}
	first := p.ahead(2)
	if first == '-' || first == '~' {
		first = p.ahead(3)
	}
	return isWordPart(first) || first == '"' || first == '\'' || first == '`'
}

// heredoc reads the body at once, from the next line that no other has taken, and comes back.
func (p *parser) heredoc() Node {
	start := p.pos
	p.pos += len("<<")
	style := p.peek()
	if style == '-' || style == '~' {
		p.pos++
	}
	quote, terminator := p.heredocName()
	after := p.pos
	newline := p.lineEnd(after)
	if newline == len(p.src) {
		p.fail("a here document that is never closed")
	}
	p.pos = newline
	p.passNewline()

	var lines []heredocLine
	continued := false
	for !p.atHeredocEnd(terminator, style == '-' || style == '~') {
		line, isContinued := p.heredocLine(quote == '\'')
		lines = append(lines, line)
		continued = continued || isContinued
	}
	if p.resumes == nil {
		p.resumes = map[int]int{}
	}
	p.resumes[newline] = min(p.lineEnd(p.pos)+1, len(p.src))
	body := joinLines(lines, style == '~')
	// Releases of Ruby differ about these.
	hasText := slices.ContainsFunc(lines, func(line heredocLine) bool { return !line.blank })
	if style == '~' && (continued || !hasText || leastIndent(lines, true) != leastIndent(lines, false)) {
		body = p.unsupported(start, "an indented here document with unusual lines")
	}
	p.pos = after
	if quote == '`' {
		return command(Offset(start), body)
	}
	return body
}

func (p *parser) heredocName() (quote byte, name string) {
	start := p.pos
	if isWordPart(p.peek()) {
		p.pos = p.wordEnd(start)
		return 0, p.src[start:p.pos]
	}
	quote = p.peek()
	name, _, closed := strings.Cut(p.src[start+1:p.lineEnd(start)], string(quote))
	if !closed {
		p.fail("a here document whose name is never closed")
	}
	p.pos += len(name) + 2
	return quote, name
}

func (p *parser) atHeredocEnd(terminator string, indented bool) bool {
	if p.atEnd() {
		p.fail("a here document that is never closed")
	}
	line := p.src[p.pos:p.lineEnd(p.pos)]
	if indented {
		line = strings.TrimLeft(line, " \t\f\v\r")
	}
	return line == terminator
}

// heredocLine also reports whether a backslash joined the next line to this one.
func (p *parser) heredocLine(raw bool) (line heredocLine, continued bool) {
	start := p.pos
	p.skipBlanks()
	line.indent = p.src[start:p.pos]
	line.blank = p.peek() == '\n'
	var b textBuilder
	for !p.atEnd() && p.peek() != '\n' {
		switch {
		case !raw && p.peek() == '\\':
			continued = continued || p.ahead(1) == '\n'
			p.escape(&b)
		case !raw && p.peek() == '#' && p.atInterpolation():
			b.addCode(p.interpolation())
		default:
			start := p.pos
			for p.pos++; !p.atEnd() && p.peek() != '\n' && p.peek() != '\\' && p.peek() != '#'; {
				p.pos++
			}
			b.add(p.src[start:p.pos])
		}
	}
	if !p.atEnd() {
		b.add("\n")
		p.passNewline()
	}
	line.rest = b.node()
	return line, continued
}

func joinLines(lines []heredocLine, dedent bool) Node {
	width := 0
	if dedent {
		width = leastIndent(lines, false)
	}
	var b textBuilder
	for _, line := range lines {
		b.add(withoutIndent(line.indent, width))
		b.addLiteral(line.rest)
	}
	return b.node()
}

// leastIndent can add the spaces of a blank line to the indent of the next, as Ruby 3.1 does.
func leastIndent(lines []heredocLine, carryBlanks bool) int {
	least, column := math.MaxInt, 0
	for _, line := range lines {
		for i := range len(line.indent) {
			column = nextColumn(column, line.indent[i])
		}
		if !line.blank {
			least = min(least, column)
		}
		if !line.blank || !carryBlanks {
			column = 0
		}
	}
	return least
}

// withoutIndent keeps a tab that reaches past the width.
func withoutIndent(indent string, width int) string {
	column := 0
	for indent != "" && nextColumn(column, indent[0]) <= width {
		column = nextColumn(column, indent[0])
		indent = indent[1:]
	}
	return indent
}

func nextColumn(column int, c byte) int {
	if c == '\t' {
		return (column/tabWidth + 1) * tabWidth
	}
	return column + 1
}
