package store

import (
	"os"
	"path/filepath"
	"syscall"
)

// takeTurnToOpen lets one process at a time open an SQLite database. The server and a command that
// make a new one together can otherwise fail, as each turns on its write-ahead log.
// The lock is on the folder, so it needs no room on the disk. Where it cannot be had, SQLite's own locks remain.
func (s *Store) takeTurnToOpen() (release func()) {
	if s.postgres {
		return func() {}
	}
	folder, err := os.Open(filepath.Dir(s.reserve))
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	return func() { folder.Close() }
}
