//go:build !linux

package host

import (
	"os"
	"syscall"
)

// reserve leaves it to the write to find the disk full.
func reserve(*os.File, int64) error { return nil }

// SyncFileSystem makes all that was written to a folder's file system durable.
func SyncFileSystem(*os.File) error { return syscall.Sync() }

// SyncData makes a file's content durable.
func SyncData(f *os.File) error { return f.Sync() }
