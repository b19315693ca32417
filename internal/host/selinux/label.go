// Package selinux reads and sets files' labels, and finds those that the policy
// has for them, without libselinux.
//
//	label.go   a label, and a file's own
//	policy.go  the policy's file contexts
package selinux

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const attribute = "security.selinux"

// Label is a context's user, role, type and range. The zero Label is none.
type Label [4]string

// Parse returns the zero Label for a text that is no context, such as <<none>>.
func Parse(text string) (l Label) {
	// The range has colons of its own.
	parts := strings.SplitN(strings.TrimRight(text, "\x00\n"), ":", len(l))
	if len(parts) >= 3 {
		copy(l[:], parts)
	}
	return l
}

func (l Label) String() string { return strings.TrimSuffix(strings.Join(l[:], ":"), ":") }

// IsOn reports whether the kernel has a policy loaded, enforced or not.
func IsOn() bool {
	_, err := os.Stat("/sys/fs/selinux/enforce")
	return err == nil
}

// Get returns the label of path itself, and false if its file system has no labels.
func Get(path string) (Label, bool, error) {
	const longest = 4096
	buf := make([]byte, longest)
	size, err := unix.Lgetxattr(path, attribute, buf)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return Label{}, false, nil
	case errors.Is(err, unix.ENODATA):
		return Label{}, true, nil
	case err != nil:
		return Label{}, false, fmt.Errorf("cannot read the SELinux label of %s: %w", path, err)
	}
	return Parse(string(buf[:size])), true, nil
}

// Set labels path itself.
func Set(path string, l Label) error {
	if err := unix.Lsetxattr(path, attribute, l.encoded(), 0); err != nil {
		return fmt.Errorf("Failed to set SELinux context %s on %s: %w", l, path, err)
	}
	return nil
}

func (l Label) encoded() []byte { return []byte(l.String() + "\x00") }

// LabelNew gives an open file or folder, which is or will be at path, the
// policy's label for that path in place of its folder's. It does nothing for
// an ordinary user, or where SELinux is off or cannot store a label.
func LabelNew(f *os.File, path string, kind fs.FileMode) error {
	if !IsOn() || os.Geteuid() != 0 {
		return nil
	}
	policy, err := Load()
	if err != nil {
		return err
	}
	l, err := policy.Lookup(path, kind)
	if l == (Label{}) {
		return err
	}
	err = unix.Fsetxattr(int(f.Fd()), attribute, l.encoded(), 0)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("cannot give it the SELinux label %s: %w", l, err)
	}
	return nil
}

// KeepsLabels reports whether path is on a disk, or in memory, where a label can
// be stored. Shares, and mounts with one fixed label, only show one.
func KeepsLabels(path string) bool {
	const storing = "btrfs ext2 ext3 ext4 f2fs gfs gfs2 jfs overlay tmpfs xfs zfs"
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	table, _ := os.ReadFile("/proc/self/mounts")
	nearest, keeps := 0, false
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		point := strings.TrimSuffix(strings.ReplaceAll(fields[1], `\040`, " "), "/") + "/"
		if strings.HasPrefix(path+"/", point) && len(point) >= nearest {
			nearest = len(point)
			keeps = slices.Contains(strings.Fields(storing), fields[2]) && slices.Contains(strings.Split(fields[3], ","), "seclabel")
		}
	}
	return keeps
}
