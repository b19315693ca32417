package forge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"bunraku/internal/host"
)

const (
	// lfsHeader starts the text that a commit holds in place of a file in Git LFS.
	lfsHeader = "version https://git-lfs.github.com/spec/v1\n"
	// longestPointer is the bound that the format sets.
	longestPointer = 1024
)

// fillPointers gives each file of a module that is in Git LFS its content.
func (s *sources) fillPointers(ctx context.Context, e *Entry, dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		pointer, err := readPointer(path, entry)
		if pointer == nil {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		err = errors.New("only a git source can supply its content")
		if e.Kind == FromGit {
			err = s.withMirror(ctx, e, func(m mirror) error { return m.smudge(ctx, pointer, name, path) })
		}
		if err != nil {
			return fmt.Errorf("the file %s is in Git LFS, and cannot be fetched: %w", name, err)
		}
		return nil
	})
}

// readPointer returns nil for a file that is no pointer.
func readPointer(path string, entry fs.DirEntry) ([]byte, error) {
	info, err := entry.Info()
	if err != nil || info.Size() >= longestPointer {
		return nil, err
	}
	text, err := os.ReadFile(path)
	// An editor or autocrlf may have changed the line ends.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if !bytes.HasPrefix(text, []byte(lfsHeader)) || !bytes.Contains(text, []byte("\noid sha256:")) {
		return nil, err
	}
	return text, err
}

// smudge has git-lfs write a pointer's content over path. The mirror keeps it for the next time.
func (m mirror) smudge(ctx context.Context, pointer []byte, name, path string) error {
	_, installed := host.FindProgram("git-lfs")
	if !installed {
		return errors.New("git-lfs is not installed")
	}
	remote := m.address(m.entry)
	if filepath.IsAbs(remote) {
		remote = "file://" + remote
	}
	if m.Offline {
		remote = "file://" + m.dir
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	command := m.command("-c", "remote.origin.url="+remote, "lfs", "smudge", "--", name)
	command.Stdin, command.Stdout = bytes.NewReader(pointer), file
	if _, err := tool(ctx, command); err != nil {
		return err
	}
	// Told by its configuration to skip a file, git-lfs prints the pointer and succeeds.
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, 1<<62)); err != nil {
		return err
	}
	if !bytes.Contains(pointer, fmt.Appendf(nil, "oid sha256:%x", sum.Sum(nil))) {
		return errors.New("git-lfs gave other content than the commit names")
	}
	return nil
}
