// Package erb turns a template into the Ruby that ERB makes of it.
package erb

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// output is the variable that ERB collects the result in.
const output = "_erbout"

// script is a template as Ruby source. It has ERB's lines and semicolons,
// because a comment in one tag hides the rest of its line of that source.
type script struct {
	code strings.Builder
	// midLine is set once the current line has a statement.
	midLine bool
}

func (s *script) statement(code string) {
	if s.midLine {
		s.code.WriteString("; ")
	}
	s.code.WriteString(strings.ReplaceAll(code, "\r\n", "\n"))
	s.midLine = true
}

func (s *script) newline() {
	s.code.WriteByte('\n')
	s.midLine = false
}

// text adds a literal on one line, and then as many newlines as it has.
func (s *script) text(text string) {
	if text == "" {
		return
	}
	s.statement(output + `.<<("`)
	for rest := text; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == '\n':
			s.code.WriteString(`\n`)
		case r == '"' || r == '\\' || r == '#':
			s.code.Write([]byte{'\\', rest[0]})
		case r < ' ' && r != '\t' || r == utf8.RuneError && size == 1:
			fmt.Fprintf(&s.code, `\x%02x`, rest[0])
		default:
			s.code.WriteString(rest[:size])
		}
		rest = rest[size:]
	}
	s.code.WriteString(`")` + strings.Repeat("\n", strings.Count(text, "\n")))
}

// Compile returns a template as Ruby, line for line, in the trim mode "-" that Puppet uses.
func Compile(template string) string {
	s := &script{}
	s.code.Grow(len(template) + len(template)/2)
	s.statement(output + " = +''")
	for template != "" {
		var text, kind, code string
		var closed, trimmed bool
		text, kind, template = cutText(template)
		s.text(text)
		code, template, closed, trimmed = cutCode(template)
		if !closed {
			// ERB prints the inside of a tag that is never closed.
			s.text(code)
			break
		}
		code, endsLine := strings.CutSuffix(code, "\n")
		switch {
		case kind == "=" && endsLine:
			s.statement(output + ".<<((" + code + "\n).to_s)")
		case kind == "=":
			s.statement(output + ".<<((" + code + ").to_s)")
		case kind == "#":
		case endsLine:
			s.statement(code)
			s.newline()
		default:
			s.statement(code)
		}
		rest := strings.TrimPrefix(template, "\r")
		if trimmed && (template == "" || strings.HasPrefix(rest, "\n")) {
			template = strings.TrimPrefix(rest, "\n")
			s.newline()
		}
	}
	s.statement(output)
	return s.code.String()
}

// cutText returns the text up to a tag, the character that gives the tag's kind, and what follows.
func cutText(template string) (text, kind, rest string) {
	var out strings.Builder
	for {
		piece, rest, found := strings.Cut(template, "<%")
		if !found || rest == "" || !strings.Contains("%=#-", rest[:1]) {
			return out.String() + piece, "", rest
		}
		// Straight after a tag counts as the start of a line.
		bare := strings.TrimRight(piece, " \t")
		if rest[0] == '-' && (bare == "" || strings.HasSuffix(bare, "\n")) {
			piece = bare
		}
		out.WriteString(piece)
		if rest[0] != '%' {
			return out.String(), rest[:1], rest[1:]
		}
		out.WriteString("<%")
		template = rest[1:]
	}
}

// cutCode returns the inside of a tag, and whether it ends in -%>.
func cutCode(template string) (code, rest string, closed, trimmed bool) {
	var out strings.Builder
	for {
		piece, rest, found := strings.Cut(template, "%>")
		if !found {
			return out.String() + piece, "", false, false
		}
		if !strings.HasSuffix(piece, "%") {
			piece, trimmed = strings.CutSuffix(piece, "-")
			return out.String() + piece, rest, true, trimmed
		}
		out.WriteString(piece + ">")
		template = rest
	}
}
