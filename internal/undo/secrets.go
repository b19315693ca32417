package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// secretPaths lists the files to which a run has written a Sensitive value, so
// that no later run keeps their content, though its catalog no longer says so.
// Its file has a quoted path on each line, after + or -, and is only added to.
type secretPaths struct {
	path  string
	holds map[string]bool
}

func openSecretPaths(dir string) (*secretPaths, error) {
	s := &secretPaths{path: filepath.Join(dir, "secrets"), holds: map[string]bool{}}
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	for line := range strings.Lines(string(text)) {
		path, torn := strconv.Unquote(strings.TrimSpace(line[1:]))
		if torn == nil {
			s.holds[path] = line[0] == '+'
		}
	}
	return s, err
}

func (s *secretPaths) set(path string, holds bool) error {
	if s.holds[path] == holds {
		return nil
	}
	s.holds[path] = holds
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// The line break comes first, to end any line that a kill cut short.
	sign := "\n-"
	if holds {
		sign = "\n+"
	}
	if _, err := file.WriteString(sign + strconv.Quote(path)); err != nil {
		return err
	}
	return file.Sync()
}
