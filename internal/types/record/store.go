package record

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/types/filebucket"
)

// largestFile bounds what is read, since a user may own the file.
const largestFile = 64 << 20

// store is where a table is kept.
type store interface {
	// target is the value of the property of that name.
	target() string
	// read returns "" for a store that does not exist, and an error for one that cannot be read.
	read() (string, error)
	write(old, text string) error
	// restore undoes a write that a kill cut short.
	restore() error
	// costly stores are compared with an earlier reading, and read again only to be written.
	costly() bool
}

// plainFile is a file that is read and written with the process's own rights.
type plainFile struct {
	of   *kind
	path string
}

func (k *kind) file(path string) plainFile { return plainFile{k, path} }

func (f plainFile) target() string        { return f.path }
func (f plainFile) costly() bool          { return false }
func (f plainFile) read() (string, error) { return readFile(f.path) }
func (f plainFile) restore() error        { return host.RestoreInterrupted(f.path) }

func (f plainFile) write(old, text string) error {
	if err := f.backUp(old); err != nil {
		return err
	}
	return host.Extend(f.path, old, text, host.WriteOptions{FollowLink: true, NewMode: f.of.newMode})
}

// backUp puts a file in the local filebucket before the run first changes it, as Puppet does.
func (f plainFile) backUp(old string) error {
	if old == "" || f.of.backedUp[f.path] {
		return nil
	}
	bucket, err := filebucket.Named(f.of.run, filebucket.Default)
	if err == nil {
		_, err = bucket.Backup(f.path)
	}
	f.of.backedUp[f.path] = err == nil
	return err
}

func readFile(path string) (string, error) {
	text, err := readRegular(path)
	if err == nil {
		err = checkLines(text)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return text, nil
	}
	return "", fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
}

// checkLines refuses a text in which no record would be found, so that each run would add to it.
func checkLines(text string) error {
	source := diag.Source{Text: text}
	if err := source.CheckLines(); err != nil || !strings.Contains(text, "\x00") {
		return err
	}
	return errors.New("the file has NUL bytes, so it is damaged or in UTF-16, and must be saved as UTF-8")
}

func readRegular(path string) (string, error) {
	// Without O_NONBLOCK, opening a pipe would wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > largestFile:
		return "", fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	text, err := io.ReadAll(file)
	return string(text), err
}

// stampOf returns what changes whenever a store's file does, or nil if there is no such file.
func stampOf(s store) fs.FileInfo {
	if s.costly() {
		return nil
	}
	info, _ := os.Stat(s.target())
	return info
}

func sameStamp(a, b fs.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func sameFile(a, b string) bool {
	if !filepath.IsAbs(a) || !filepath.IsAbs(b) {
		return false // A crontab's target is its user.
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
