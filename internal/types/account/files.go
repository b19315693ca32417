package account

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/resource"
)

// table is a file such as /etc/passwd. Each entry has the fields of a line,
// padded so that any of them may be indexed.
type table struct {
	// text is what was parsed, and epoch the run's when the file last had it.
	text    string
	epoch   uint64
	entries [][]string
	// byName has the first entry with each name, and byMember the entries that list a name in their fourth field.
	byName   map[string][]string
	byMember map[string][][]string
}

// files keeps each table until the run may have changed the machine, so that
// the time for many accounts does not grow with the square of their number.
type files struct {
	run    *resource.Run
	tables map[string]*table
}

// forget is for a change of the type's own, which comes within one epoch.
func (f *files) forget() { clear(f.tables) }

// read returns an empty table for a file that is missing, and with an error.
func (f *files) read(path string) (*table, error) {
	epoch, old := f.run.Epoch(), f.tables[path]
	if old != nil && old.epoch == epoch {
		return old, nil
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &table{}, fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
	}
	// Most commands change no account, and comparing costs far less than parsing.
	if old != nil && old.text == string(text) {
		old.epoch = epoch
		return old, nil
	}
	t := &table{text: string(text), epoch: epoch, byName: map[string][]string{}}
	for line := range strings.Lines(t.text) {
		entry := splitEntry(line)
		if entry[0] == "" || entry[0][0] == '#' {
			continue
		}
		t.entries = append(t.entries, entry)
		if t.byName[entry[0]] == nil {
			t.byName[entry[0]] = entry
		}
	}
	f.tables[path] = t
	return t, nil
}

func splitEntry(line string) []string {
	const mostFields = 9
	fields := strings.Split(strings.TrimSpace(line), ":")
	return append(fields, make([]string, max(0, mostFields-len(fields)))...)
}

// find returns the first entry with a name, or nil.
func (f *files) find(path, name string) ([]string, error) {
	t, err := f.read(path)
	return t.byName[name], err
}

func (t *table) hasNumber(number string) bool {
	return slices.ContainsFunc(t.entries, func(entry []string) bool { return entry[2] == number })
}

// listing returns the groups that have a member.
func (t *table) listing(member string) [][]string {
	if t.byMember == nil {
		t.byMember = map[string][][]string{}
		for _, entry := range t.entries {
			for _, name := range splitNames(entry[3]) {
				t.byMember[name] = append(t.byMember[name], entry)
			}
		}
	}
	return t.byMember[member]
}
