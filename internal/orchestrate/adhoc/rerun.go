package adhoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/host"
)

// rerunEntry is one item of Bolt's .rerun.json, which is a bare list and has no version.
type rerunEntry struct {
	Target string `json:"target"`
	Status string `json:"status"`
}

// SaveRerun records which targets succeeded and which failed.
func SaveRerun(path string, results []Result) error {
	entries := make([]rerunEntry, len(results))
	for i, result := range results {
		entries[i] = rerunEntry{result.Target, result.Status()}
	}
	content, err := json.Marshal(entries)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return host.WriteFile(path, content, host.WriteOptions{})
}

// Rerun returns the targets of the last run whose status was "failure" or "success", or "all" of them.
func Rerun(path, status string) ([]string, error) {
	if status != "failure" && status != "success" && status != "all" {
		return nil, fmt.Errorf("--rerun must be failure, success or all, not %q", status)
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no earlier run to repeat: %s does not exist", path)
	}
	if err != nil {
		return nil, err
	}
	var entries []rerunEntry
	if err := json.Unmarshal(content, &entries); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	var names []string
	for _, entry := range entries {
		if entry.Target == "" || entry.Status == "" {
			return nil, fmt.Errorf("%s is damaged: an entry has no target or no status", path)
		}
		if status == "all" || entry.Status == status {
			names = append(names, entry.Target)
		}
	}
	return names, nil
}
