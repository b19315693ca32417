package inifile

import (
	"slices"
	"strings"
	"sync"

	"bunraku/internal/twins/textfile"
)

// role is what a line of a file is.
type role uint8

const (
	// otherLine is blank, a comment, or an option without a value.
	otherLine role = iota
	headingLine
	settingLine
	// continuedLine is, without doubt, part of the value above.
	continuedLine
)

// document is an INI file as it was read. It is never changed once it is parsed.
type document struct {
	syntax
	*textfile.File
	roles []role
	// spans holds what continues a setting, by the index of its line.
	spans map[int]span
	// sections holds those of each name, in order. What comes before any heading has the name "".
	sections map[string][]*section
	isFlat   func() bool
}

// section is the lines from start up to end. Those from body on follow its heading.
type section struct {
	start, body, end int
	// remark is what follows the name on the heading's line.
	remark string
	// indents has the indentations of its settings, once parsing has needed them.
	indents map[int]bool
	words   wordIndex
}

func parse(file *textfile.File, x syntax) *document {
	current := &section{end: len(file.Lines)}
	doc := &document{
		syntax: x, File: file, roles: make([]role, len(file.Lines)),
		spans: map[int]span{}, sections: map[string][]*section{"": {current}},
	}
	doc.isFlat = sync.OnceValue(func() bool { return x.areFlat(file.Lines) })
	for i := range file.Lines {
		name, remark, opens := x.heading(doc.body(i))
		if !opens {
			continue
		}
		current.end = i
		doc.readSettings(current)
		current = &section{start: i, body: i + 1, end: len(file.Lines), remark: remark}
		doc.roles[i], doc.sections[name] = headingLine, append(doc.sections[name], current)
	}
	doc.readSettings(current)
	return doc
}

func (doc *document) readSettings(s *section) {
	for i := s.body; i < s.end; i++ {
		text := doc.body(i)
		if doc.roles[i] == continuedLine || isComment(text) {
			continue
		}
		a, ok := doc.split(text)
		if !ok {
			continue
		}
		doc.roles[i] = settingLine
		more := doc.continuation(s, i, a)
		if more.lines == nil {
			continue
		}
		doc.spans[i] = more
		for _, line := range more.lines {
			if !more.doubtful {
				doc.roles[line] = continuedLine
			}
		}
	}
}

func (doc *document) body(i int) string { return textfile.Body(doc.Lines[i]) }

func (doc *document) hasSection(name string) bool { return doc.sections[name] != nil }

// occurrence is one place where a file has a setting.
type occurrence struct {
	assignment
	span
	section *section
	line    int
}

// find returns a setting's occurrences in all the sections of a name, in order.
func (doc *document) find(sectionName, name string) []occurrence {
	var found []occurrence
	for _, s := range doc.sections[sectionName] {
		for _, i := range s.words.candidates(doc, s, name) {
			a, ok := doc.named(doc.body(i), name)
			if ok && doc.roles[i] != continuedLine {
				found = append(found, occurrence{a, doc.spans[i], s, i})
			}
		}
	}
	return found
}

// last returns the occurrence that counts, or nil.
func (doc *document) last(sectionName, name string) *occurrence {
	found := doc.find(sectionName, name)
	if found == nil {
		return nil
	}
	return &found[len(found)-1]
}

// text returns a value with the lines of its span, as canonical gives them.
func (doc *document) text(o *occurrence) string {
	text := o.value
	for _, i := range o.lines {
		text += "\n" + doc.body(i)
	}
	return canonical(text)
}

// canonical leaves out the indentation of a value's lines, and its blank ones.
func canonical(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Trim(line, space)
	}
	return strings.Join(slices.DeleteFunc(lines, isBlank), "\n")
}

// holds reports whether an occurrence has a value by any reading of the file.
func (doc *document) holds(o *occurrence, wanted string) bool {
	return doc.text(o) == canonical(wanted) || o.doubtful && o.value == wanted
}
