package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const accessACL = "system.posix_acl_access"

// Ownership returns the owner, the group and the Unix permission bits of a
// file that package os has described.
func Ownership(info fs.FileInfo) (uid, gid int, mode uint32) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid), uint32(stat.Mode) & 0o7777 //nolint:unconvert // Mode is narrower on macOS
}

// Chmod sets the Unix permission bits of what path names. It refuses a symbolic
// link, which another user may have put there since the caller looked.
func Chmod(path string, mode uint32) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return Cause(err)
	case info.Mode()&fs.ModeSymlink != 0:
		return syscall.ELOOP
	case !info.IsDir() && !info.Mode().IsRegular():
		return unix.Chmod(path, mode) // Opening a device or a pipe has effects.
	}
	f, err := openUnfollowed(path)
	if errors.Is(err, fs.ErrPermission) {
		return unix.Chmod(path, mode) // An ordinary user's own unreadable file.
	} else if err != nil {
		return Cause(err)
	}
	defer f.Close()
	return unix.Fchmod(int(f.Fd()), mode)
}

// Attribute returns an extended attribute of path itself.
func Attribute(path, name string) ([]byte, error) {
	return readSized(func(buf []byte) (int, error) { return unix.Lgetxattr(path, name, buf) })
}

// setMetadata gives f what opts asks for, and the rest from the old file at
// path, if any. The owner goes first, since changing it clears set-id bits and
// capabilities; the mode goes last, since an ACL changes it.
func setMetadata(f *os.File, path string, old fs.FileInfo, opts WriteOptions) error {
	if old == nil {
		return setOwnerAndMode(f, opts.UID, opts.GID, opts.Mode)
	}
	uid, gid, mode := Ownership(old)
	toUID, toGID := cmp.Or(opts.UID, &uid), cmp.Or(opts.GID, &gid)
	if err := setOwnerAndMode(f, toUID, toGID, nil); err != nil {
		return err
	}
	if *toUID != uid || *toGID != gid {
		// As with chown, a new owner does not inherit the right to be impersonated.
		mode &^= unix.S_ISUID | unix.S_ISGID
	}
	if err := copyAttributes(f, path); err != nil {
		return err
	}
	return setOwnerAndMode(f, nil, nil, cmp.Or(opts.Mode, &mode))
}

// setOwnerAndMode makes only the calls that would change something, for the
// sake of file systems that refuse them all.
func setOwnerAndMode(f *os.File, uid, gid *int, mode *uint32) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	isUID, isGID, isMode := Ownership(info)
	toUID, toGID := *cmp.Or(uid, &isUID), *cmp.Or(gid, &isGID)
	reowned := toUID != isUID || toGID != isGID
	if reowned {
		if err := f.Chown(toUID, toGID); err != nil {
			return fmt.Errorf("cannot give it owner %d and group %d: %w", toUID, toGID, Cause(err))
		}
	}
	if mode != nil && (reowned || *mode != isMode) {
		if err := unix.Fchmod(int(f.Fd()), *mode); err != nil {
			return fmt.Errorf("cannot give it mode %04o: %w", *mode, err)
		}
	}
	return nil
}

// attributeNames leaves out the attributes that are digests of a file's content.
func attributeNames(path string) ([]string, error) {
	list, err := readSized(func(buf []byte) (int, error) { return unix.Llistxattr(path, buf) })
	if err != nil {
		return nil, fmt.Errorf("cannot list its extended attributes: %w", err)
	}
	names := strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
	return slices.DeleteFunc(names, func(name string) bool { return name == "security.ima" || name == "security.evm" }), nil
}

// Attributes returns the extended attributes of path itself, ACLs and its SELinux label among them.
func Attributes(path string) (map[string][]byte, error) {
	names, err := attributeNames(path)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && len(names) == 0 {
		return nil, nil
	}
	attributes := make(map[string][]byte, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		attributes[names[i]], err = Attribute(path, names[i])
	}
	return attributes, err
}

// SetMetadata gives path itself an owner, a mode and just these extended attributes. A link has no mode.
func SetMetadata(path string, uid, gid int, mode uint32, attributes map[string][]byte) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	isUID, isGID, _ := Ownership(info)
	if isUID != uid || isGID != gid {
		if err := os.Lchown(path, uid, gid); err != nil {
			return err
		}
	}
	present, err := Attributes(path)
	for name := range present {
		// SELinux lets no file go without a label.
		if _, wanted := attributes[name]; !wanted && name != "security.selinux" {
			err = errors.Join(err, unix.Lremovexattr(path, name))
		}
	}
	for name, content := range attributes {
		if now, has := present[name]; !has || !bytes.Equal(now, content) {
			err = errors.Join(err, unix.Lsetxattr(path, name, content, 0))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot set the extended attributes of %s: %w", path, err)
	}
	// A new owner and an ACL each change the mode.
	if info, err = os.Lstat(path); err != nil {
		return err
	}
	_, _, isMode := Ownership(info)
	if isMode == mode || info.Mode()&fs.ModeSymlink != 0 {
		return nil
	}
	return Chmod(path, mode)
}

// FreeSpace returns how many bytes an ordinary user may yet write to a folder's file system.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err //nolint:unconvert // Bsize is narrower on some systems
}

func copyAttributes(to *os.File, from string) error {
	names, err := attributeNames(from)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return err
	}
	fd := int(to.Fd())
	if !slices.Contains(names, accessACL) {
		// The folder's default ACL must not widen access to a file that had none.
		_ = unix.Fremovexattr(fd, accessACL)
	}
	for _, name := range names {
		content, err := Attribute(from, name)
		if err == nil {
			err = unix.Fsetxattr(fd, name, content, 0)
		}
		// A mount with one fixed SELinux label shows it, but cannot store it.
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("cannot keep its extended attribute %s: %w", name, err)
		}
	}
	return nil
}

// readSized asks a call for its size, and then for its data.
func readSized(call func([]byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buf := make([]byte, size)
	if size, err = call(buf); err != nil {
		return nil, err
	}
	return buf[:size], nil
}
