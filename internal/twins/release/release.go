// Package release tells which releases of a module have a Ruby file. It goes by
// the file's code, so comments, layout and documentation do not count.
//
//	release.go  the table of known files, kept in releases.txt, and Finder
//	digest.go   the digest of a file's parsed code
//	docs.go     the parts of that code that are only documentation
//	record/     the command that writes releases.txt from module folders
package release

import (
	"crypto/sha256"
	_ "embed" // for the table
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Version is a release's number, such as 9.0.2.
type Version string

// Compare orders versions by their numbers.
func (v Version) Compare(other Version) int { return slices.Compare(v.numbers(), other.numbers()) }

// Before reports whether v is an earlier release than other.
func (v Version) Before(other Version) bool { return v.Compare(other) < 0 }

func (v Version) numbers() []int {
	var numbers []int
	for part := range strings.SplitSeq(string(v), ".") {
		// The table has only numbers.
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}

// File is one text that a Ruby file has had. It is a line of the table.
type File struct {
	// Name is the path from the module's lib.
	Name string
	// Code and Text are what CodeDigest and TextDigest give.
	Code, Text string
	Versions   []Version
}

func (f File) String() string {
	line := f.Name + " " + f.Code + " " + f.Text
	for _, version := range f.Versions {
		line += " " + string(version)
	}
	return line + "\n"
}

// Table is the known files.
type Table string

// Known holds the files of the types that have twins, in each release that the twins stand in for.
//
//go:embed releases.txt
var Known Table

// Files returns the texts that a file has had, or for "" those of all files.
func (t Table) Files(name string) []File {
	var files []File
	for line := range strings.Lines(string(t)) {
		first, rest, _ := strings.Cut(line, " ")
		if name != "" && first != name {
			continue
		}
		words := strings.Fields(rest)
		file := File{Name: first, Code: words[0], Text: words[1]}
		for _, version := range words[2:] {
			file.Versions = append(file.Versions, Version(version))
		}
		files = append(files, file)
	}
	return files
}

// TextDigest returns the SHA-256 of a Ruby file. It leaves out what is sure not to
// count without parsing: the CR of a line's end, and the comments above and below
// all the code, where licences and editors' hints go.
func TextDigest(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	isCode := func(line string) bool { return line != "" && line[0] != '#' }
	for len(lines) > 0 && !isCode(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	lines = lines[max(slices.IndexFunc(lines, isCode), 0):]
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// Finder looks files up in a table. It reads each once, and is safe for concurrent use.
type Finder struct {
	Table Table

	mutex sync.Mutex
	found map[string]func() []Version
}

// Versions returns the releases whose file at lib/name has the code that it has here.
func (f *Finder) Versions(lib, name string) []Version {
	path := filepath.Join(lib, name)
	f.mutex.Lock()
	if f.found == nil {
		f.found = map[string]func() []Version{}
	}
	if f.found[path] == nil {
		f.found[path] = sync.OnceValue(func() []Version { return f.Table.versions(path, name) })
	}
	find := f.found[path]
	f.mutex.Unlock()
	return find()
}

// versions parses a file only if its text is not a known one. A file that cannot
// be read or parsed is in no release, and it is for Ruby to say what is wrong with it.
func (t Table) versions(path, name string) []Version {
	known := t.Files(name)
	if known == nil {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	text, code := TextDigest(string(content)), ""
	same := slices.IndexFunc(known, func(f File) bool { return f.Text == text })
	if same >= 0 {
		code = known[same].Code
	} else if code, err = CodeDigest(string(content)); err != nil {
		return nil
	}
	var versions []Version
	for _, file := range known {
		if file.Code == code {
			versions = append(versions, file.Versions...)
		}
	}
	return versions
}
