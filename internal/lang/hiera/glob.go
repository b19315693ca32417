package hiera

import (
	"fmt"
	"os"
	"path/filepath"

	"bunraku/internal/glob"
	"bunraku/internal/host"
	"bunraku/internal/limit"
)

// globFiles returns the files that an absolute pattern matches, in the order of their priority.
func globFiles(pattern string) ([]string, error) {
	var tree dataTree
	var files []string
	for _, path := range glob.Find(&tree, pattern) {
		info, err := os.Stat(path)
		tree.note(err)
		if err == nil && !info.IsDir() {
			files = append(files, filepath.Clean(path))
		}
	}
	if limit.Expansion.Passed(tree.alternatives) {
		return nil, fmt.Errorf("The glob '%s' has too many alternatives: %w", pattern, limit.Expansion)
	}
	return files, tree.err
}

// dataTree implements glob.Tree.
type dataTree struct {
	alternatives int
	// err is the first failure to read something that exists. To pass over it would give a lower level's values.
	err error
}

func (t *dataTree) note(err error) {
	if err != nil && t.err == nil && !host.IsAbsent(err) {
		t.err = fmt.Errorf("cannot search for data files: %w", err)
	}
}

func (t *dataTree) List(folder string) []os.DirEntry {
	entries, err := os.ReadDir(filepath.Clean(folder))
	t.note(err)
	return entries
}

func (t *dataTree) Exists(path string) bool {
	_, err := os.Lstat(path)
	t.note(err)
	return err == nil
}

func (t *dataTree) Branch() bool {
	t.alternatives++
	return !limit.Expansion.Passed(t.alternatives)
}
