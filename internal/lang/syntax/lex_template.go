package syntax

import (
	"bytes"
	"strings"
)

// tagKind says where in a template the lexer is.
type tagKind uint8

const (
	inText   tagKind = iota // or in a manifest
	inCode                  // <% ... %>
	inRender                // <%= ... %>
)

func (l *lexer) closeTag() {
	trim, end := l.text[l.pos] == '-', indexFrom(l.text, l.pos, ">")+1
	if l.tag == inRender {
		l.emit(tRenderEnd, 0, end)
	}
	l.pos = end
	l.templateText(trim)
}

// templateText reads up to the next tag that holds code. Trim drops the rest
// of the current line, as far as it is blank.
func (l *lexer) templateText(trim bool) {
	at := l.at(l.pos)
	l.tag, l.lineStart = inText, false
	var text []byte
	for l.tag == inText && l.more() {
		end := indexFrom(l.text, l.pos, "<%")
		part := l.text[l.pos:end]
		if trim {
			part = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(part, " \t"), "\r"), "\n")
		}
		text = append(text, strings.ReplaceAll(part, "%%>", "%>")...)
		if l.pos = end; end == len(l.text) {
			l.push(token{kind: tText, at: at, text: string(text)})
			return
		}
		text, trim = l.openTag(text)
	}
	// Puppet loses this text if the template ends in a comment or in <%%.
	if len(text) > 0 && l.err == nil {
		l.push(token{kind: tText, at: at, text: string(text)})
	}
	if l.tag == inRender {
		l.push(token{kind: tRenderStart, at: at, text: "<%="})
	}
}

// openTag reads the <% at pos, or all of a comment, which may trim the text
// before it and ask to trim what follows.
func (l *lexer) openTag(text []byte) (_ []byte, trim bool) {
	start := l.pos
	l.pos += 3
	switch l.byteAt(start + 2) {
	case '%':
		return append(text, "<%"...), false
	case '=':
		l.tag = inRender
	case '-':
		l.tag, text = inCode, bytes.TrimRight(text, " \t")
	case '#':
		end := indexFrom(l.text, l.pos, "%>")
		for end < len(l.text) && l.text[end-1] == '%' {
			end = indexFrom(l.text, end+1, "%>")
		}
		if end == len(l.text) {
			l.fail(l.at(start), "Reaching end after opening <%%# without seeing %%>")
			return text, false
		}
		if l.text[l.pos] == '-' {
			text = bytes.TrimRight(text, " \t")
		}
		l.pos = end + 2
		return text, l.text[end-1] == '-'
	default:
		if l.tag, l.pos = inCode, start+2; l.pos == len(l.text) {
			l.fail(l.at(start), "Unbalanced embedded expression - opening <%% and reaching end of input")
		}
	}
	return text, false
}
