package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bunraku/internal/host"
)

// journalHeader is the first line of the file beside the state file that lists
// the refreshes owed and made since that was saved. Each later line is + or -,
// and a quoted label. Saving the whole state before each change would take time
// that grows with the square of a catalog's size.
const journalHeader = "bunraku owed refreshes 1\n"

func journalPath(statePath string) string { return statePath + ".owed" }

// SetOwed records whether a resource is owed a refresh, and reports whether that is news.
func (s *State) SetOwed(label string, owed bool) bool {
	record := s.Find(label)
	if (record != nil && record.RefreshOwed) == owed {
		return false
	}
	s.Record(label).RefreshOwed = owed
	sign := "-"
	if owed {
		sign = "+"
	}
	s.unsaved = append(s.unsaved, sign+strconv.Quote(label)+"\n")
	return true
}

// SaveOwed makes what SetOwed has recorded durable, beside the state file at a path.
func (s *State) SaveOwed(statePath string) error {
	if err := os.MkdirAll(filepath.Dir(statePath), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(journalPath(statePath), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	// An empty line ends whatever a full disk has cut short.
	lead := "\n"
	if info.Size() == 0 {
		lead = journalHeader
	}
	if _, err := f.WriteString(lead + strings.Join(s.unsaved, "")); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	s.unsaved = nil
	if info.Size() > 0 {
		return nil
	}
	return host.SyncDir(filepath.Dir(statePath))
}

// ForgetOwed removes what SaveOwed wrote, once the state file holds it too.
func (s *State) ForgetOwed(statePath string) error {
	s.unsaved = nil
	if err := os.Remove(journalPath(statePath)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replayOwed adds what a killed run left beside the state file.
func (s *State) replayOwed(statePath string) error {
	content, err := os.ReadFile(journalPath(statePath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Could not read the owed refreshes: %w", err)
	}
	for line := range strings.Lines(string(content)) {
		version, isHeader := strings.CutPrefix(line, "bunraku owed refreshes ")
		if isHeader && line != journalHeader && strings.TrimSpace(version) != "" {
			return fmt.Errorf("Could not read %s: %w", journalPath(statePath), errLaterVersion)
		}
		// A line that was cut short stands for a change that was not made.
		if label, err := strconv.Unquote(strings.TrimSuffix(line[1:], "\n")); err == nil {
			s.Record(label).RefreshOwed = line[0] == '+'
		}
	}
	return nil
}
