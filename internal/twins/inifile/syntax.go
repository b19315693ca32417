package inifile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// space is what \s matches in Ruby.
const space = " \t\n\v\f\r"

// syntax is what decides how a file is read.
type syntax struct {
	// mark is the separator without the white space around it: " " if it is
	// only that, and "" if there is none.
	mark           string
	prefix, suffix string
}

func markOf(separator string) string {
	mark := strings.Trim(separator, space)
	if mark == "" && separator != "" {
		return " "
	}
	return mark
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// indentOf returns the length of the white space that a text begins with.
func indentOf(text string) int {
	n := 0
	for n < len(text) && isSpace(text[n]) {
		n++
	}
	return n
}

func unindented(text string) string { return text[indentOf(text):] }

func isBlank(text string) bool { return indentOf(text) == len(text) }

func isComment(text string) bool {
	text = unindented(text)
	return text != "" && (text[0] == '#' || text[0] == ';')
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' || r == '.'
}

func isNameByte(c byte) bool { return c >= utf8.RuneSelf || isNameRune(rune(c)) }

// assignment is the parts of a line that sets something.
type assignment struct{ indent, name, separator, value string }

// named reads a line as the setting with some name. Going by the name finds one
// that holds the separator or begins as a comment does, which split cannot.
func (x syntax) named(line, name string) (assignment, bool) {
	indent := indentOf(line)
	rest, ok := strings.CutPrefix(line[indent:], name)
	if !ok {
		return assignment{}, false
	}
	length := indentOf(rest)
	switch x.mark {
	case "":
		ok = rest == "" || !isNameByte(rest[0])
	case " ":
		ok = length > 0
	default:
		var after string
		after, ok = strings.CutPrefix(rest[length:], x.mark)
		length = len(rest) - len(after)
		for length < len(rest) && (rest[length] == ' ' || rest[length] == '\t') {
			length++
		}
	}
	return assignment{line[:indent], name, rest[:length], rest[length:]}, ok
}

// split reads a line that is no comment as a setting of any name.
func (x syntax) split(line string) (assignment, bool) {
	text := unindented(line)
	if text == "" {
		return assignment{}, false
	}
	var end int
	switch x.mark {
	case "":
		end = len(text) - 1
	case " ":
		end = strings.IndexAny(text[1:], " \t")
	default:
		end = strings.Index(text[1:], x.mark)
	}
	if end < 0 {
		return assignment{}, false
	}
	// Each change reads every line again, and TrimRight would take a sixth of that.
	for isSpace(text[end]) {
		end--
	}
	return x.named(line, text[:end+1])
}

// firstWord returns what a name and every line that sets it begin with.
func (x syntax) firstWord(text string) string {
	text = unindented(text)
	for i := 1; i < len(text); i++ {
		if !isNameByte(text[i]) || x.mark != "" && text[i] == x.mark[0] {
			return text[:i]
		}
	}
	return text
}

// heading returns the name of the section that a line opens, and what follows
// the name's suffix, such as a comment.
func (x syntax) heading(line string) (name, remark string, ok bool) {
	// A prefix may itself begin with spaces, and a suffix end with them.
	start := indentOf(line) - indentOf(x.prefix)
	if start < 0 || !strings.HasPrefix(line[start:], x.prefix) || isComment(line) && !isComment(x.prefix) {
		return "", "", false
	}
	rest := line[start+len(x.prefix):]
	if x.suffix == "" {
		return rest, "", true
	}
	_, isSetting := x.split(line)
	for end := range len(rest) {
		after, closes := strings.CutPrefix(rest[end:], x.suffix)
		commented := isComment(after) || strings.HasPrefix(unindented(after), "//")
		if closes && (isBlank(after) || commented && (x.prefix != "" || !isSetting)) {
			return rest[:end], after, true
		}
	}
	// Most readers pass over other words after a heading too.
	name, remark, ok = strings.Cut(rest, x.suffix)
	return name, remark, ok && x.prefix != "" && start == 0 && indentOf(remark) > 0 && !isSetting
}
