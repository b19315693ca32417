//go:build !linux

package host

import (
	"errors"
	"os"
	"syscall"
)

// reserve leaves it to the write to find the disk full.
func reserve(*os.File, int64) error { return nil }

// SyncFileSystem makes all that was written to a folder's file system durable.
func SyncFileSystem(*os.File) error { return syscall.Sync() }

// SyncData makes a file's content durable.
func SyncData(f *os.File) error { return f.Sync() }

// Exchange is supported only on Linux.
func Exchange(_, _ string) error { return errors.ErrUnsupported }

// SetImmutable is supported only on Linux.
func SetImmutable(string, bool) error { return errors.ErrUnsupported }

// IsImmutable reports whether SetImmutable holds for a path.
func IsImmutable(string) bool { return false }
