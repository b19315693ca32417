package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// The endings of a run's files.
const (
	recordEnding = ".run"
	// partialEnding marks a record that lacks changes. The file is empty, so a full disk can take it.
	partialEnding  = ".partial"
	progressEnding = ".undoing"
)

// History is the folder of records, and its bounds. The run lock guards it.
type History struct {
	Dir      string
	MaxRuns  int
	MaxAge   time.Duration
	MaxBytes int64
}

// HistoryOf returns the history that some settings describe.
func HistoryOf(s *settings.Settings) History {
	return History{
		Dir:     filepath.Join(s.String(setting.StateDir), "history"),
		MaxRuns: s.Int(setting.HistoryRuns), MaxAge: s.Duration(setting.HistoryTTL), MaxBytes: int64(s.Int(setting.HistorySize)),
	}
}

func (h History) file(id int, ending string) string {
	return filepath.Join(h.Dir, strconv.Itoa(id)+ending)
}

func (h History) has(id int, ending string) bool {
	_, err := os.Lstat(h.file(id, ending))
	return err == nil
}

// IDs returns the numbers of the recorded runs, oldest first.
func (h History) IDs() ([]int, error) {
	entries, err := os.ReadDir(h.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []int
	for _, entry := range entries {
		stem, isRecord := strings.CutSuffix(entry.Name(), recordEnding)
		id, notNumber := strconv.Atoi(stem)
		if isRecord && notNumber == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Open reads the record of one run.
func (h History) Open(id int) (*Run, error) {
	run, err := readRun(h.file(id, recordEnding))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("There is no run %d in the history", id)
	}
	if err != nil {
		return nil, fmt.Errorf("Could not read run %d: %w", id, err)
	}
	run.ID, run.Partial = id, h.has(id, partialEnding)
	if run.Partial {
		run.Status = "partial"
	}
	return run, nil
}

// Last returns the run to undo when none is named: the last one or, if that is
// an undo which did not finish, the run that it was undoing.
func (h History) Last() (*Run, error) {
	ids, err := h.IDs()
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		run, err := h.Open(id)
		switch {
		case err != nil:
			return nil, err
		case run.IsEmpty():
		case h.has(run.Undoes, progressEnding):
			return h.Open(run.Undoes)
		default:
			return run, nil
		}
	}
	return nil, errors.New("There is no run to undo: none that changed something is recorded in " + h.Dir)
}

// IsEmpty reports whether the run was killed before its first change.
func (r *Run) IsEmpty() bool { return len(r.Actions) == 0 && !r.Partial }

// Prune removes the records that are beyond the bounds, oldest first.
func (h History) Prune(now time.Time) error {
	ids, err := h.IDs()
	var size int64
	for i, id := range slices.Backward(ids) {
		info, missing := os.Stat(h.file(id, recordEnding))
		if missing != nil {
			continue
		}
		size += info.Size()
		newer := len(ids) - 1 - i
		tooOld := h.MaxAge > 0 && now.Sub(info.ModTime()) > h.MaxAge
		if tooOld || newer >= h.MaxRuns || newer > 0 && size > h.MaxBytes {
			err = errors.Join(err, h.remove(id))
		}
	}
	return err
}

func (h History) remove(id int) error {
	os.Remove(h.file(id, partialEnding))
	os.Remove(h.file(id, progressEnding))
	return os.Remove(h.file(id, recordEnding))
}
