package forge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bunraku/internal/host"
)

// stage holds new modules beside the folders that they are for, where a rename
// reaches, under a name that is no module's.
type stage struct {
	locks map[string]*os.File
	dirs  []string
	moves []move
}

type move struct{ from, to string }

// lock keeps other installs and uninstalls out of a folder of modules.
func (s *stage) lock(parent string) error {
	real, err := filepath.EvalSymlinks(parent)
	if err != nil || s.locks[real] != nil {
		return err
	}
	dir, err := os.Open(real)
	if err != nil {
		return err
	}
	// Some network file systems cannot lock a folder, and are used unlocked.
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.Join(fmt.Errorf("another command is changing the modules in %s", parent), dir.Close())
	}
	if s.locks == nil {
		s.locks = map[string]*os.File{}
	}
	s.locks[real] = dir
	return nil
}

// scratch returns an empty, private folder in a folder of modules.
func (s *stage) scratch(parent string) (string, error) {
	if err := s.lock(parent); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, ".bunraku-")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", parent, host.Cause(err))
	}
	s.dirs = append(s.dirs, dir)
	return dir, nil
}

// retire plans to move whatever is at path out of the way.
func (s *stage) retire(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := host.CheckRemovable(path); err != nil {
		return err
	}
	dir, err := s.scratch(filepath.Dir(path))
	if err == nil {
		s.moves = append(s.moves, move{path, filepath.Join(dir, filepath.Base(path))})
	}
	return err
}

// replace plans to put a staged module at path, owned as its new parent is.
func (s *stage) replace(path, staged string) error {
	parent, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	owner := parent.Sys().(*syscall.Stat_t)
	err = filepath.WalkDir(staged, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(name, 0o755)
		}
		if err == nil && os.Geteuid() == 0 {
			err = os.Lchown(name, int(owner.Uid), int(owner.Gid))
		}
		return err
	})
	if err == nil {
		err = s.retire(path)
	}
	s.moves = append(s.moves, move{staged, path})
	return err
}

// commit makes every planned move, or takes back those that it made.
func (s *stage) commit() error {
	// After a power cut, a module must not be in its place with empty files.
	for _, dir := range s.locks {
		if err := host.SyncFileSystem(dir); err != nil {
			return fmt.Errorf("cannot write in %s: %w", dir.Name(), err)
		}
	}
	for i, next := range s.moves {
		err := os.Rename(next.from, next.to)
		if err == nil {
			continue
		}
		for _, done := range slices.Backward(s.moves[:i]) {
			if undoErr := os.Rename(done.to, done.from); undoErr != nil {
				s.dirs = nil // they hold the only copy of an old module
				err = fmt.Errorf("%w; and %s could not be moved back: %w", err, done.to, undoErr)
			}
		}
		return err
	}
	var err error
	for dir := range s.locks {
		err = errors.Join(err, host.SyncDir(dir))
	}
	return err
}

// close deletes what is left in the scratch folders, and unlocks.
func (s *stage) close() (err error) {
	for _, dir := range s.dirs {
		err = errors.Join(err, host.RemoveTree(dir))
	}
	for _, lock := range s.locks {
		// Closing alone would leave the lock with a child that is just being started.
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
		err = errors.Join(err, lock.Close())
	}
	return err
}

// remove takes a module away in one step, so that none is left half deleted.
func remove(dir string) error {
	var s stage
	err := s.retire(dir)
	if err == nil {
		err = s.commit()
	}
	return errors.Join(err, s.close())
}
