package inifile

import (
	"slices"
	"strings"
)

// INI has no one grammar. Some readers continue a value on the lines that are
// indented deeper, after a backslash, or within quotes; others let people indent
// settings as they like. So each line is judged by how it looks, and where that
// leaves doubt, the setting is not edited.

// span is the lines that go on with a setting's value.
type span struct {
	lines []int
	// doubtful says that they could also be settings in their own right.
	doubtful bool
}

// continuation returns the span of the setting on a line of a section.
func (doc *document) continuation(s *section, at int, a assignment) span {
	lines := doc.withinQuotes(s, at, a)
	if lines == nil {
		lines = doc.afterBackslash(s, at, a)
	}
	if lines != nil {
		return span{lines: lines}
	}
	return doc.indentedBelow(s, at, a)
}

func countQuotes(text, quote string) int {
	return strings.Count(text, quote) - strings.Count(text, `\`+quote)
}

// opensQuote reports whether a value begins with a quote that it does not close.
func opensQuote(value string) bool {
	return value != "" && (value[0] == '"' || value[0] == '\'') && countQuotes(value, value[:1]) == 1
}

func (doc *document) withinQuotes(s *section, at int, a assignment) []int {
	if !opensQuote(a.value) {
		return nil
	}
	quote := a.value[:1]
	var lines []int
	for i := at + 1; i < s.end; i++ {
		lines = append(lines, i)
		text := doc.body(i)
		if countQuotes(text, quote) == 0 {
			continue
		}
		// Any other quote shows that this one was never meant to be closed.
		if countQuotes(text, quote) == 1 && !isComment(text) && isTrailer(text[strings.LastIndex(text, quote)+1:]) {
			return lines
		}
		break
	}
	return nil
}

func (doc *document) afterBackslash(s *section, at int, a assignment) []int {
	var lines []int
	for i := at + 1; i < s.end; i++ {
		previous, text := doc.body(i-1), doc.body(i)
		if !strings.HasSuffix(previous, `\`) || isBlank(text) {
			break
		}
		// A Windows folder ends in a backslash too.
		apart := strings.HasSuffix(previous, ` \`) || strings.HasSuffix(previous, "\t\\")
		if !apart && (isComment(text) || indentOf(text) <= len(a.indent) && (doc.looksLikeSetting(text) || isBareWord(text))) {
			break
		}
		lines = append(lines, i)
	}
	return lines
}

func (doc *document) indentedBelow(s *section, at int, a assignment) span {
	lines, gap := doc.deeperLines(s, at, len(a.indent))
	if lines == nil {
		return span{}
	}
	first := doc.body(lines[0])
	anyLine := func(test func(string) bool) bool {
		return slices.ContainsFunc(lines, func(i int) bool { return test(doc.body(i)) })
	}
	if doc.looksLikeSetting(first) {
		other, _ := doc.split(first)
		opensList := a.value == "" || strings.Contains(a.value, doc.mark) && other.separator != a.separator
		hasText := anyLine(func(text string) bool {
			return indentOf(text) == indentOf(first) && !doc.looksLikeSetting(text) && !isBareWord(text)
		})
		if doc.mark != " " && doc.mark != "" && opensList || hasText {
			return span{lines: lines, doubtful: true}
		}
		return span{}
	}
	// A bare word may be an option without a value, as MySQL has.
	onlyWords := !anyLine(func(text string) bool { return !isBareWord(text) && !doc.looksLikeSetting(text) })
	if onlyWords && a.value != "" && doc.indentsSettings(s, indentOf(first)) {
		return span{}
	}
	return span{lines: lines, doubtful: gap || onlyWords && a.value != "" || anyLine(doc.looksLikeSetting)}
}

// deeperLines returns the lines below one that are indented deeper, without
// comments, and whether a blank line comes before any of them.
func (doc *document) deeperLines(s *section, at, indent int) (lines []int, gap bool) {
	blank := false
	for i := at + 1; i < s.end; i++ {
		text := doc.body(i)
		blank = blank || isBlank(text)
		if isBlank(text) || isComment(text) {
			continue
		}
		stepsBack := lines != nil && indentOf(text) < indentOf(doc.body(lines[0])) && doc.looksLikeSetting(text)
		if indentOf(text) <= indent || stepsBack {
			break
		}
		lines, gap = append(lines, i), blank
	}
	return lines, gap
}

// indentsSettings reports whether a section has a setting with this indentation.
func (doc *document) indentsSettings(s *section, indent int) bool {
	if s.indents == nil {
		s.indents = map[int]bool{}
		for i := s.body; i < s.end; i++ {
			if text := doc.body(i); doc.looksLikeSetting(text) {
				s.indents[indentOf(text)] = true
			}
		}
	}
	return s.indents[indent]
}

// looksLikeSetting leaves out what only happens to hold the separator, such as
// a URL, a command's flag, or the "name >= 1.0" of a list of requirements.
func (x syntax) looksLikeSetting(text string) bool {
	a, ok := x.split(text)
	switch {
	case !ok || isComment(text):
		return false
	case x.mark == "" || x.mark == " ":
		return true
	}
	isURL := strings.Contains(a.name, "://") || a.separator == ":" && strings.HasPrefix(a.value, "//")
	compares := strings.ContainsAny(a.name[len(a.name)-1:], "<>!~") || strings.HasSuffix(a.separator, "=") && strings.HasPrefix(a.value, "=")
	return !isURL && !compares && a.name[0] != '-'
}

func isBareWord(text string) bool {
	word := strings.Trim(text, space)
	return !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, func(r rune) bool { return r == '.' || !isNameRune(r) })
}

// isTrailer reports whether a text may follow a value's closing quote.
func isTrailer(text string) bool { return isBlank(text) || isComment(text) }
