package inifile

import (
	"slices"
	"strings"

	"bunraku/internal/twins/textfile"
)

// Most files are flat: no line of theirs could go on with another. A setting can
// be added to such a file without reading the other lines again.

// isFlatLine reports whether a line neither invites a continuation nor could be one.
func (x syntax) isFlatLine(line string) bool {
	if strings.HasSuffix(line, `\`) || indentOf(line) > 0 && !isBlank(line) && !isComment(line) {
		return false
	}
	a, isSetting := x.split(line)
	return !isSetting || isComment(line) || !opensQuote(a.value)
}

func (x syntax) areFlat(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !x.isFlatLine(textfile.Body(line)) })
}

// withFlatSetting returns the document with one more line in a section, or nil unless all is flat and that is a setting.
func (doc *document) withFlatSetting(s *section, at int, text string) *document {
	_, isSetting := doc.split(text)
	_, _, isHeading := doc.heading(text)
	isOneLine := !strings.ContainsAny(text, "\r\n")
	if !isSetting || isHeading || isComment(text) || !isOneLine || !doc.isFlatLine(text) || !doc.isFlat() {
		return nil
	}
	if at == 0 || !strings.HasSuffix(doc.Lines[len(doc.Lines)-1], "\n") {
		return nil
	}
	file, err := doc.With(slices.Concat(doc.Lines[:at], []string{text + doc.Ending}, doc.Lines[at:]))
	if err != nil {
		return nil
	}
	edited := &document{
		syntax: doc.syntax, File: file, isFlat: doc.isFlat, sections: make(map[string][]*section, len(doc.sections)),
		roles: slices.Concat(doc.roles[:at], []role{settingLine}, doc.roles[at:]),
	}
	for name, sections := range doc.sections {
		for _, old := range sections {
			moved := &section{start: old.start, body: old.body, end: old.end, remark: old.remark}
			if old == s {
				moved.end++
			} else if old.start >= at {
				moved.start, moved.body, moved.end = old.start+1, old.body+1, old.end+1
			}
			edited.sections[name] = append(edited.sections[name], moved)
		}
	}
	return edited
}
