package host

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// reserve fails if the disk has no room for a file to grow to a size. A file
// system that cannot tell beforehand fails the write instead.
func reserve(f *os.File, size int64) error {
	err := unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return err
	}
	return nil
}

// SyncFileSystem makes all that was written to a folder's file system durable.
// For many new files, that is far quicker than syncing each.
func SyncFileSystem(dir *os.File) error { return unix.Syncfs(int(dir.Fd())) }

// SyncData makes a file's content durable, and not its times.
func SyncData(f *os.File) error { return unix.Fdatasync(int(f.Fd())) }
