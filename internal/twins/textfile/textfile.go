// Package textfile reads and writes the files that twins edit line by line,
// and keeps all that an edit does not name: a byte order mark, line endings,
// bytes that are not UTF-8, and the inode.
//
//	textfile.go  File: its lines, and the encodings that are refused
//	cache.go     Cache: one parse of a file for all the resources that edit it
//	single.go    refusing a list where one value is meant
package textfile

import (
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
)

const byteOrderMark = "\ufeff"

// File is a file's text, which is never changed once it is made.
type File struct {
	Path string
	// Missing says that there is no such file. It then has no lines.
	Missing bool
	// Lines have their endings. The first has no byte order mark.
	Lines []string
	// Ending is what most lines end in, and new ones should.
	Ending string

	mark, text string
}

// Parse splits a file's content into lines.
func Parse(path, text string) (*File, error) {
	source := &diag.Source{Text: text}
	err := source.RefuseUTF16()
	// Without a byte order mark, UTF-16 shows in the NUL beside each ASCII character.
	if err != nil || strings.Count(text, "\x00")*4 > len(text) {
		return nil, fmt.Errorf("cannot edit %s: it is in UTF-16 or is not text, and must be saved as UTF-8", path)
	}
	if source.CheckLines() != nil {
		return nil, fmt.Errorf("cannot edit %s: its lines end in a carriage return alone, and must end in LF or CR LF", path)
	}
	f := &File{Path: path, Ending: "\n", text: text}
	body, marked := strings.CutPrefix(text, byteOrderMark)
	if marked {
		f.mark = byteOrderMark
	}
	count := strings.Count(body, "\n")
	if strings.Count(body, "\r\n")*2 > count {
		f.Ending = "\r\n"
	}
	f.Lines = slices.AppendSeq(make([]string, 0, count+1), strings.Lines(body))
	return f, nil
}

// Body returns a line without its ending.
func Body(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// EndingOf returns what a line ends in, or should end in if it has no ending.
func (f *File) EndingOf(line string) string {
	if !strings.HasSuffix(line, "\n") {
		return f.Ending
	}
	return line[len(Body(line)):]
}

// Ended returns a line with an ending, which the file's last may lack.
func (f *File) Ended(line string) string {
	if strings.HasSuffix(line, "\n") {
		return line
	}
	return Body(line) + f.Ending
}

// With returns the file as it would be with other lines.
func (f *File) With(lines []string) (*File, error) {
	return Parse(f.Path, f.mark+strings.Join(lines, ""))
}
