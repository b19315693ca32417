package inifile

import (
	"slices"
	"strings"
)

// list is a setting's value, read as items.
type list struct {
	// quote stands on both sides of the items, and trailer, such as a comment, after that.
	quote, trailer string
	items          []string
}

// listSyntax says how items are told apart.
type listSyntax struct {
	// between is written between items. Mark is what is looked for: see syntax.
	between, mark string
	// commentStarts has the characters that begin a comment after an unquoted list.
	commentStarts string
}

func newListSyntax(between, item string) listSyntax {
	x := listSyntax{between: between, mark: markOf(between)}
	for _, start := range []string{"#", ";"} {
		if !strings.Contains(between, start) && !strings.HasPrefix(item, start) && !strings.Contains(item, " "+start) {
			x.commentStarts += start
		}
	}
	return x
}

func (x listSyntax) parse(text string) list {
	var l list
	if end := x.closingQuote(text); end > 0 {
		l.quote, l.trailer, text = text[:1], text[end+1:], text[1:end]
	} else {
		end = x.commentAt(text)
		text, l.trailer = text[:end], text[end:]
	}
	l.items = x.split(text)
	return l
}

func (l list) text(x listSyntax) string {
	return l.quote + strings.Join(l.items, x.between) + l.quote + l.trailer
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// closingQuote returns where the quotes around a whole list end, or -1.
func (x listSyntax) closingQuote(text string) int {
	if text == "" || !isQuote(text[0]) {
		return -1
	}
	closes := true
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+2 < len(text):
			i++
		case text[i] != text[0]:
		case closes && isTrailer(text[i+1:]):
			return i
		case closes && x.separatorAt(text, i+1) > 0 && strings.IndexByte(text[1:i], text[0]) < 0:
			return -1 // The quotes are the first item's own.
		default:
			closes = !closes
		}
	}
	return -1
}

// commentAt returns where the white space before a comment begins, or the end.
func (x listSyntax) commentAt(text string) int {
	for i := 0; i < len(text); i = skipQuoted(text, i) + 1 {
		if (i == 0 || isSpace(text[i-1])) && strings.IndexByte(x.commentStarts, text[i]) >= 0 && (i > 0 || len(text) == 1 || isSpace(text[1])) {
			return len(strings.TrimRight(text[:i], space))
		}
	}
	return len(text)
}

// skipQuoted returns where the quoted part that begins at i ends, or else i. An
// apostrophe within a word begins none.
func skipQuoted(text string, i int) int {
	if !isQuote(text[i]) || i > 0 && isNameByte(text[i-1]) {
		return i
	}
	return i + 1 + strings.IndexByte(text[i+1:], text[i])
}

// separatorAt returns the length of the separator at an offset, or 0.
func (x listSyntax) separatorAt(text string, i int) int {
	if x.mark == " " {
		return indentOf(text[i:])
	}
	if strings.HasPrefix(text[i:], x.mark) {
		return len(x.mark)
	}
	return 0
}

// split keeps an empty item, which may have a meaning, as in PATH.
func (x listSyntax) split(text string) []string {
	text = strings.Trim(text, space)
	if text == "" {
		return nil
	}
	var items []string
	start := 0
	for i := 0; i < len(text); {
		length := x.separatorAt(text, i)
		if length == 0 {
			i = skipQuoted(text, i) + 1
			continue
		}
		items = append(items, strings.Trim(text[start:i], space))
		i += length
		start = i
	}
	return append(items, strings.Trim(text[start:], space))
}

// isEmpty reports whether no item has any text.
func (l list) isEmpty() bool {
	return !slices.ContainsFunc(l.items, func(item string) bool { return item != "" })
}
