package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// heredocHead is what stands in @(...).
type heredocHead struct {
	tag, syntax string
	quoting     quoting
}

// heredoc emits the text that starts on the next line, and has the lexer jump
// over it when it gets to the end of this one.
func (l *lexer) heredoc() {
	at := l.at(l.pos)
	end := indexFrom(l.text, l.pos, ")")
	if end == len(l.text) {
		l.fail(at, "Unclosed parenthesis after '@(' followed by '%s'", l.following(l.pos))
		return
	}
	head, err := readHeredocHead(l.text[l.pos+2 : end])
	if err != nil {
		l.fail(at, "%w", err)
		return
	}
	l.push(token{kind: tHeredoc, at: at, text: head.syntax})
	l.pos = end + 1

	here := l.cursor
	if l.resume.offset > l.pos {
		l.cursor = l.resume
	} else if newline := lineEnd(l.text, l.pos); newline < len(l.text) {
		l.at(newline + 1)
	} else {
		l.fail(at, "Heredoc without any following lines of text")
		return
	}
	l.heredocBody(head)
	l.resume, l.cursor = l.cursor, here
	l.last = tString
}

// heredocBody reads from the cursor, and leaves it after the end tag's line.
func (l *lexer) heredocBody(head heredocHead) {
	start := l.cursor.offset
	at, end := l.at(start), start
	for line := range strings.Lines(l.text[start:]) {
		margin, trim, ends := heredocEnd(line, head.tag)
		if !ends {
			end += len(line)
			continue
		}
		text, margins := removeMargin(l.text[start:end], margin)
		if trim {
			text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		}
		inner := newLexer(l.output, text)
		inner.linesAbove, inner.margins = at.Line-1, margins
		inner.interpolated(head.quoting)
		l.at(end + len(line))
		return
	}
	l.fail(at, "Heredoc without end-tagged line")
	l.err.Hint = "No later line ends with " + head.tag + "."
}

func readHeredocHead(text string) (heredocHead, error) {
	text, escapes, hasEscapes := strings.Cut(text, "/")
	tag, syntax, hasSyntax := strings.Cut(text, ":")
	syntax, escapes = strings.TrimFunc(syntax, isBlank), strings.TrimRightFunc(escapes, isBlank)
	if tag == "" || strings.ContainsAny(tag, "\r\n") || !wordsAnd(escapes, '$') ||
		hasSyntax && (len(syntax) < 2 || !isLower(syntax[0]) || !wordsAnd(syntax, '+')) {
		return heredocHead{}, errors.New("Invalid syntax in heredoc expected @(endtag[:syntax][/escapes])")
	}
	head := heredocHead{tag: strings.TrimSpace(tag), syntax: syntax, quoting: quoting{stops: `\`}}
	if n := len(head.tag); n >= 2 && head.tag[0] == '"' && head.tag[n-1] == '"' {
		head.tag, head.quoting.stops = strings.TrimSpace(head.tag[1:n-1]), `\$`
	}
	if head.tag == "" {
		return head, errors.New("Heredoc with an empty endtag")
	}
	const all = "trnsuL$"
	for _, c := range escapes {
		if strings.Count(escapes, string(c)) > 1 {
			return head, fmt.Errorf("An escape char for @() may only appear once. Got '%s'", strings.Join(strings.Split(escapes, ""), ", "))
		}
		if !strings.ContainsRune(all, c) {
			return head, fmt.Errorf("Invalid heredoc escape char. Only t, r, n, s,  u, L, $ allowed. Got '%c'", c)
		}
	}
	if hasEscapes {
		if escapes == "" {
			escapes = all
		}
		head.quoting.escapes = `\` + escapes
	}
	return head, nil
}

func wordsAnd(s string, extra byte) bool {
	for i := range len(s) {
		if !isWord(s[i]) && s[i] != extra {
			return false
		}
	}
	return true
}

// heredocEnd reads "  |- TAG". As in Puppet, any line that ends with the tag
// will do, whatever it starts with.
func heredocEnd(line, tag string) (margin string, trim, ends bool) {
	line = strings.TrimRightFunc(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), isBlank)
	if line, ends = strings.CutSuffix(line, tag); !ends {
		return "", false, false
	}
	line, trim = strings.CutSuffix(strings.TrimRightFunc(line, isBlank), "-")
	if line, ok := strings.CutSuffix(strings.TrimRightFunc(line, isBlank), "|"); ok {
		margin = line[len(strings.TrimRightFunc(line, isBlank)):]
	}
	return margin, trim, true
}

// removeMargin also returns how many characters each line lost. A line that
// is indented less than the margin loses none.
func removeMargin(text, margin string) (string, []int32) {
	if margin == "" {
		return text, nil
	}
	var out strings.Builder
	out.Grow(len(text))
	var margins []int32
	for line := range strings.Lines(text) {
		rest := strings.TrimPrefix(line, margin)
		out.WriteString(rest)
		margins = append(margins, int32(utf8.RuneCountInString(line[:len(line)-len(rest)])))
	}
	return out.String(), margins
}
