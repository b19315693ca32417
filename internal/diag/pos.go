// Package diag holds source positions and the one diagnostic type that
// manifests, templates and data files all report through.
//
//	pos.go      Source and Pos
//	error.go    Error, and its rendering with the source line and a caret
//	suggest.go  the nearest known name to a misspelt one
//	printable.go  text that a terminal shows and does not obey
//	log.go      log levels, and the Logger that every layer writes to
package diag

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Source is a named text. Name is empty for code that has no file, and Text
// is empty when only the name is known, as in a catalog read from the wire.
type Source struct {
	Name string
	Text string
}

// RefuseUTF16 fails for the "Unicode" that Windows' tools save, which would
// otherwise be read as nonsense, or as an empty file.
func (s *Source) RefuseUTF16() error {
	if strings.HasPrefix(s.Text, "\xFF\xFE") || strings.HasPrefix(s.Text, "\xFE\xFF") {
		return Errorf(At(s.Name, 0), "the file is in UTF-16, and must be saved as UTF-8")
	}
	return nil
}

// CheckLines is RefuseUTF16 for a format of lines. It also fails if they end in
// CR alone, since the first comment would then hide all the rest.
func (s *Source) CheckLines() error {
	if !strings.Contains(s.Text, "\n") && strings.Contains(strings.TrimSuffix(s.Text, "\r"), "\r") {
		return Errorf(At(s.Name, 0), "the file's lines end in a carriage return alone, and must end in LF or CR LF")
	}
	return s.RefuseUTF16()
}

// Pos is a place in a Source. Line and Column count from 1, Column in
// characters; zero means unknown. The zero Pos is nowhere.
type Pos struct {
	Source *Source
	Line   int32
	Column int32
}

// At returns a position in a file whose text is not at hand.
func At(file string, line int) Pos {
	return Pos{Source: &Source{Name: file}, Line: int32(line)}
}

// Pos returns the position of a byte offset. It scans the text, so a lexer
// that needs a position for every token counts lines itself.
func (s *Source) Pos(offset int) Pos {
	before := s.Text[:max(0, min(offset, len(s.Text)))]
	start := strings.LastIndexByte(before, '\n') + 1
	return Pos{
		Source: s,
		Line:   int32(strings.Count(before, "\n") + 1),
		Column: int32(utf8.RuneCountInString(before[start:]) + 1),
	}
}

// File returns the name of the position's source, or "".
func (p Pos) File() string {
	if p.Source == nil {
		return ""
	}
	return p.Source.Name
}

// IsZero reports whether the position names neither a file nor a line.
func (p Pos) IsZero() bool { return p.File() == "" && p.Line == 0 }

// String returns Puppet's "(file: F, line: N, column: C)" without the parts
// that are unknown, and "" if all are.
func (p Pos) String() string {
	parts := make([]string, 0, 3)
	if file := p.File(); file != "" {
		parts = append(parts, "file: "+file)
	}
	if p.Line > 0 {
		parts = append(parts, "line: "+strconv.Itoa(int(p.Line)))
		if p.Column > 0 {
			parts = append(parts, "column: "+strconv.Itoa(int(p.Column)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// LineOnly returns the position without its column, which is how Puppet
// names a resource's declaration.
func (p Pos) LineOnly() Pos {
	p.Column = 0
	return p
}

// LineText returns the source line at the position, without its line ending.
func (p Pos) LineText() (string, bool) {
	if p.Source == nil {
		return "", false
	}
	// Counting the lines of a whole block is many times as fast as visiting each.
	const block = 4096
	text, number := p.Source.Text, int32(0)
	for len(text) > block {
		ended := int32(strings.Count(text[:block], "\n"))
		if number+ended+1 >= p.Line {
			break
		}
		text, number = text[block:], number+ended
	}
	for line := range strings.Lines(text) {
		if number++; number == p.Line {
			return strings.TrimRight(line, "\r\n"), true
		}
	}
	return "", false
}
