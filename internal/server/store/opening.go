package store

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// takeTurnToOpen lets one process at a time open an SQLite database, so that none meets
// a file that root's command has made and not yet given to the database's owner.
// The lock is on the folder, so it needs no room on the disk. Where it cannot be had, SQLite's own locks remain.
func (s *Store) takeTurnToOpen() (release func()) {
	if s.postgres {
		return func() {}
	}
	folder, err := os.Open(filepath.Dir(s.path))
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	return func() { folder.Close() }
}

// giveIndexToOwner gives the index of SQLite's log to the database's owner, as the driver does with the log alone.
// Whoever opens the database first makes the index, and a server without privileges cannot write to root's.
func (s *Store) giveIndexToOwner() error {
	if s.postgres || os.Geteuid() != 0 {
		return nil
	}
	var database syscall.Stat_t
	if err := syscall.Stat(s.path, &database); err != nil {
		return err
	}
	err := os.Lchown(s.path+"-shm", int(database.Uid), int(database.Gid))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
