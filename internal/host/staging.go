package host

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	// marker is in the name of every temporary file. The leading dot and the
	// ending keep one out of the globs that read folders such as conf.d.
	marker = ".bunraku-"
	// slots is the number of fixed temporary names that a target has. Fixed
	// names let a write find what a killed one left, without listing the folder.
	slots = 4
	// longestStem leaves room for the marker within a name's 255 bytes.
	longestStem = 200
)

// staging is a temporary file. It is locked while in use, so one that can be
// locked belongs to a process that died.
type staging struct {
	path string
	file *os.File
	// lock is read-only, so that a validator may execute the file once it is closed.
	lock    *os.File
	renamed bool
}

// sibling returns a hidden name for path's use, in dir or else beside it.
func sibling(path, dir, suffix string) string {
	parent, stem := filepath.Split(path)
	if dir != "" {
		parent = dir + "/"
	}
	if len(stem) > longestStem {
		stem = fmt.Sprintf("%s%08x", strings.ToValidUTF8(stem[:longestStem], ""), crc32.ChecksumIEEE([]byte(stem)))
	}
	return parent + "." + stem + marker + suffix
}

// IsTemporary reports whether a file's name is one that Write stages under.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, ".") && strings.Contains(name, marker+"tmp")
}

func slotName(path, dir string, slot int) string {
	return sibling(path, dir, "tmp"+strconv.Itoa(slot))
}

// ClearAbandoned removes the temporary files that a killed write of path has left beside it.
func ClearAbandoned(path string) {
	for slot := range slots {
		clearAbandoned(slotName(path, "", slot))
	}
	os.Remove(sibling(path, "", "link"))
}

func stage(path, dir string, mode fs.FileMode) (*staging, error) {
	for slot := range slots {
		clearAbandoned(slotName(path, dir, slot))
	}
	for slot := range slots {
		if staged, err := create(slotName(path, dir, slot), mode); !errors.Is(err, fs.ErrExist) {
			return staged, err
		}
	}
	// Whoever holds every fixed name cannot guess this one.
	return create(sibling(path, dir, "tmp"+rand.Text()), mode)
}

// create fails with fs.ErrExist if the name is another's.
func create(path string, mode fs.FileMode) (*staging, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NOFOLLOW, mode)
	if err != nil {
		return nil, err
	}
	lock, err := openUnfollowed(path)
	if err != nil && isAt(file, path) {
		file.Close()
		os.Remove(path)
		return nil, err
	}
	// Another writer may take the file for abandoned before it is locked. A
	// file system without locks is no obstacle: nothing is cleared there either.
	if err != nil || errors.Is(tryLock(lock), syscall.EWOULDBLOCK) || !isAt(file, path) {
		file.Close()
		lock.Close()
		return nil, fs.ErrExist
	}
	return &staging{path: path, file: file, lock: lock}, nil
}

func clearAbandoned(path string) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	f, err := openUnfollowed(path)
	if err != nil {
		return
	}
	defer f.Close()
	if tryLock(f) == nil && isAt(f, path) {
		os.Remove(path)
	}
}

func openUnfollowed(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

func tryLock(f *os.File) error {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// isAt reports whether path still names the open file.
func isAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, named)
}

func (s *staging) finish() error {
	if err := s.file.Sync(); err != nil {
		return err
	}
	return s.file.Close()
}

func (s *staging) rename(path string) error {
	if err := os.Rename(s.path, path); err != nil {
		return err
	}
	s.renamed = true
	return SyncDir(filepath.Dir(path))
}

func (s *staging) discard() {
	s.file.Close()
	if !s.renamed {
		os.Remove(s.path)
	}
	s.lock.Close()
}
