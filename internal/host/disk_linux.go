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

// Exchange swaps what two paths name, in one step. The error is
// errors.ErrUnsupported on a file system that cannot, such as NFS.
func Exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

// immutableFlag is the kernel's FS_IMMUTABLE_FL, which "chattr +i" sets.
const immutableFlag = 0x10

// SetImmutable makes a file or folder one that nobody can change, root
// included, or undoes that. Only root may, and only on some file systems.
func SetImmutable(path string, immutable bool) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	flags, err := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	if err != nil || (flags&immutableFlag != 0) == immutable {
		return err
	}
	return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags^immutableFlag))
}

// IsImmutable reports whether SetImmutable holds for a path.
func IsImmutable(path string) bool {
	// Even root is refused the right to write to such a file, and with this error alone.
	return errors.Is(unix.Access(path, unix.W_OK), unix.EPERM)
}
