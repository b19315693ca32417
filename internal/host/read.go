package host

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadText returns a file's content, and stops reading once it has more than
// most bytes. It takes four system calls where os.ReadFile takes ten, which is
// a tenth of a compile that reads hundreds of small files.
func ReadText(path string, most int) (string, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	// A file in /proc has the size 0, and some give only what fits in the first read.
	const unknownSize = 4096
	content := make([]byte, 0, int(min(cmp.Or(info.Size, unknownSize), int64(most)))+1)
	for len(content) <= most {
		content = slices.Grow(content, 1)
		n, err := uninterrupted(func() (int, error) { return unix.Read(fd, content[len(content):cap(content)]) })
		if err != nil {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		}
		content = content[:len(content)+n]
		// There was room for one byte more than the size, so to get just the size is to reach the end.
		if n == 0 || int64(len(content)) == info.Size && info.Mode&unix.S_IFMT == unix.S_IFREG {
			break
		}
	}
	if len(content) == 0 && info.Mode&unix.S_IFMT == unix.S_IFREG {
		AwaitTruncation(fd)
	}
	return unsafe.String(unsafe.SliceData(content), len(content)), nil
}

// AwaitTruncation returns once any truncation of a file that is under way has ended. Linux shows the
// file as empty at its start, and tells inotify at its end, which on a busy disk is much later. In between,
// a reader would take the file for an empty one that has not changed. This seek needs the lock that a truncation holds.
func AwaitTruncation(fd int) {
	_, _ = unix.Seek(fd, 0, unix.SEEK_DATA) // It fails, since there is no data.
}

// IsAbsent reports whether an error says that a path leads to nothing, as
// opposed to something that cannot be read.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EINVAL)
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		n, err := call()
		if !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// ReadPrivate reads a cache's file. It refuses one that another user could have written.
func ReadPrivate(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	owner, _, mode := Ownership(info)
	if owner != os.Geteuid() || mode&0o022 != 0 {
		return nil, os.ErrPermission
	}
	return io.ReadAll(file)
}
