package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
)

// Needed returns a test of whether a path is, or is a folder above, a file that
// a resource now in the run keeps or edits. Neither a purge nor tidy removes
// those. Two spellings of a path through linked folders count as one.
func Needed(c resource.Catalog) func(path string) bool {
	realDirs := map[string]string{}
	realPath := func(path string) string {
		dir, name := filepath.Split(filepath.Clean(path))
		if realDirs[dir] == "" {
			resolved, err := filepath.EvalSymlinks(dir)
			if err != nil {
				resolved = dir
			}
			realDirs[dir] = resolved
		}
		return filepath.Join(realDirs[dir], name)
	}
	// Most trees have nothing to remove, and never ask.
	needed := sync.OnceValue(func() map[string]bool {
		paths := map[string]bool{}
		for _, entry := range c.OfType("") {
			kept := keptPath(entry.Instance)
			if !filepath.IsAbs(kept) {
				continue
			}
			for _, path := range []string{filepath.Clean(kept), realPath(kept)} {
				for ; !paths[path]; path = filepath.Dir(path) {
					paths[path] = true
				}
			}
		}
		return paths
	})
	return func(path string) bool { return needed()[path] || needed()[realPath(path)] }
}

func keptPath(instance resource.Instance) string {
	switch instance := instance.(type) {
	case resource.FileEditor:
		return instance.EditedFile()
	case interface{ keptPath() string }:
		return instance.keptPath()
	}
	return ""
}

// keptPath is promoted to whatever embeds a File.
func (f *File) keptPath() string {
	if f.spec.ensure() == absent {
		return ""
	}
	return f.spec.path
}

// RemoveOnlyIfEmpty holds the removal of a folder, which is about to be
// declared, to the case that nothing is in it when its turn comes.
func RemoveOnlyIfEmpty(run *resource.Run, path string) {
	registered, _ := run.Catalog.Type("file")
	t, isNative := registered.(*fileType)
	if isNative {
		t.onlyIfEmpty[path] = true
	}
}

// stays reports whether a folder that is declared absent will not be removed, and logs why.
func (s *state) stays() bool {
	switch {
	case s.file.onlyIfEmpty:
		// Under noop, what would have gone before it is still there.
		return !s.file.ctx.Noop() && hasEntries(s.path)
	case !s.force:
		s.log(diag.Warning, "Not removing directory; use 'force' to override")
	}
	return !s.force
}

func hasEntries(dir string) bool {
	f, err := os.Open(dir)
	if err != nil {
		return false // Removing it tells the cause.
	}
	defer f.Close()
	_, err = f.ReadDir(1)
	return !errors.Is(err, io.EOF)
}

func (s *state) removeFolder() error {
	if !s.file.onlyIfEmpty {
		return host.RemoveTree(s.path)
	}
	if err := syscall.Rmdir(s.path); err != nil {
		return fmt.Errorf("cannot remove %s: %w", s.path, err)
	}
	return nil
}
