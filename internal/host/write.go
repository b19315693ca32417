// Package host is the one way to write a file, run a program or look up an
// account on the machine.
//
//	write.go        Write: whole or absent, and durable
//	staging.go      the temporary files that Write goes through
//	inplace.go      writing a file whose inode must stay, and mending one after a kill
//	append.go       adding to such a file without writing all of it
//	disk_*.go       making sure of room for such a write; syncing a whole disk, or only data
//	metadata.go     owner, mode and extended attributes
//	remove.go       removing a tree without entering a mount point
//	lock.go         locks that end with their holder
//	digest.go       the sums of a file and of a tree
//	read.go         ReadText
//	command.go      Command and Run
//	commandline.go  a line that goes to the shell only if it needs one
//	shellwords.go   quoting a word for the shell
//	process.go      Start, and ending a process group
//	installer.go    letting a package manager finish before its command is ended
//	output.go       collecting output without waiting for daemons
//	program.go      finding programs, and their environment
//	accounts.go     users and groups
//	groupids.go     all of a user's groups
//	mount_*.go      whether a path is a mount point
//	uuid.go         random identifiers
//
// Package selinux, beneath it, has files' labels.
package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"bunraku/internal/host/selinux"
)

// maxLinks is the length of a chain of links that counts as a loop, as in Linux.
const maxLinks = 40

// WriteOptions adjusts a write. The zero value keeps an existing file's owner,
// mode and extended attributes, and gives a new file 0666 less the umask.
type WriteOptions struct {
	// Mode holds Unix permission bits, as in new(uint32(0o4755)).
	Mode *uint32
	// NewMode is the mode of a file that did not exist, if Mode is nil and this is not 0.
	NewMode  uint32
	UID, GID *int
	// FollowLink writes to what a symbolic link at the path leads to, and
	// keeps the link. Otherwise the link itself is replaced.
	FollowLink bool
	// InPlace keeps an existing file's inode, which its hard links and bind
	// mounts share. Its readers call RestoreInterrupted first.
	InPlace bool
	// KeepFolderLabel leaves a new file the SELinux label that it inherits.
	// Otherwise it gets the policy's label for its path.
	KeepFolderLabel bool
	// StagingDir holds the temporary file, in place of the target's folder.
	// It must be on the target's file system.
	StagingDir string
	// Validate is given the finished temporary file. Its error is returned as
	// it is, and leaves the target alone.
	Validate func(staged string) error
	// BeforeCommit, if set, is called before anything at the path is altered.
	BeforeCommit func()
	// RemoveDir, if set, lets the file replace a folder. It is called to remove
	// that folder, once the new content is complete and valid.
	RemoveDir func() error
}

func (opts WriteOptions) beforeCommit() {
	if opts.BeforeCommit != nil {
		opts.BeforeCommit()
	}
}

// WriteFile is Write for content that is already in memory.
func WriteFile(path string, content []byte, opts WriteOptions) error {
	return Write(path, opts, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write replaces or creates a file with what fill writes. If anything fails,
// the file is as it was. A file that is itself a mount point is written in
// place, with a copy to go back to; so is a character device, without one.
func Write(path string, opts WriteOptions, fill func(io.Writer) error) error {
	if opts.FollowLink {
		var err error
		if path, err = ResolveLink(path); err != nil {
			return err
		}
	}
	old, err := os.Lstat(path)
	replacesDir := false
	switch {
	case errors.Is(err, fs.ErrNotExist):
		old = nil
	case err != nil:
		return cannotWrite(path, err)
	case old.IsDir() && opts.RemoveDir == nil:
		return cannotWrite(path, syscall.EISDIR)
	case old.IsDir():
		old, replacesDir = nil, true
	case old.Mode()&fs.ModeCharDevice != 0:
		opts.beforeCommit()
		return writeDevice(path, fill)
	case old.Mode()&fs.ModeDevice != 0:
		return cannotWrite(path, errors.New("it is a block device"))
	case !old.Mode().IsRegular():
		old = nil
	case opts.InPlace && isEditable(path), IsMountPoint(path):
		return writeInPlace(path, old, opts, fill)
	}
	staged, err := prepare(path, old, opts, fill)
	if err != nil {
		return err
	}
	defer staged.discard()
	if replacesDir {
		if err := opts.RemoveDir(); err != nil {
			return err
		}
	}
	err = staged.rename(path)
	if old != nil && errors.Is(err, syscall.EBUSY) {
		// Kernels before 5.8 do not say beforehand that a file is a mount point.
		return overwrite(path, staged, opts)
	}
	return cannotWrite(path, err)
}

// prepare returns a finished and validated temporary file for path. Old is
// the regular file now there, or nil.
func prepare(path string, old fs.FileInfo, opts WriteOptions, fill func(io.Writer) error) (_ *staging, err error) {
	if old == nil && opts.Mode == nil && opts.NewMode != 0 {
		opts.Mode = &opts.NewMode
	}
	// Content stays private until its mode is set. With no mode to set, the
	// kernel applies the umask and the folder's default ACL.
	initial := fs.FileMode(0o600)
	if old == nil && opts.Mode == nil {
		initial = 0o666
	}
	staged, err := stage(path, opts.StagingDir, initial)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	defer func() {
		if err != nil {
			staged.discard()
		}
	}()
	if err := fill(targetWriter{staged.file, path}); err != nil {
		return nil, err
	}
	if err := setMetadata(staged.file, path, old, opts); err != nil {
		return nil, cannotWrite(path, err)
	}
	if old == nil && !opts.KeepFolderLabel {
		if err := selinux.LabelNew(staged.file, path, 0); err != nil {
			return nil, cannotWrite(path, err)
		}
	}
	if err := staged.finish(); err != nil {
		return nil, cannotWrite(path, err)
	}
	if opts.Validate != nil {
		if err := opts.Validate(staged.path); err != nil {
			return nil, err
		}
	}
	opts.beforeCommit()
	return staged, nil
}

// targetWriter names the target in errors, in place of the temporary file.
type targetWriter struct {
	file *os.File
	path string
}

func (w targetWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, cannotWrite(w.path, err)
}

// Symlink makes path a symbolic link to target. A link or file already there
// is replaced with no moment at which the name is missing.
func Symlink(target, path string) error {
	err := os.Symlink(target, path)
	if errors.Is(err, fs.ErrExist) {
		err = replaceWithLink(target, path)
	}
	if err == nil {
		err = SyncDir(filepath.Dir(path))
	}
	return cannotWrite(path, err)
}

func replaceWithLink(target, path string) error {
	if old, err := os.Lstat(path); err == nil && old.Mode()&fs.ModeDevice != 0 {
		return errors.New("it is a device")
	}
	temporary := sibling(path, "", "link")
	if err := syscall.Unlink(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Symlink(target, temporary); err != nil {
		return err
	}
	err := os.Rename(temporary, path)
	if err != nil {
		os.Remove(temporary)
	}
	return err
}

// ResolveLink follows symbolic links at the end of path, to a name that is no
// link and need not exist.
func ResolveLink(path string) (string, error) {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target
		}
		// The folder is resolved before anything cleans the path: ".." after a link is not lexical.
		dir, name := filepath.Split(target)
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return "", fmt.Errorf("cannot follow the link %s: %w", path, Cause(err))
		}
		path = filepath.Join(dir, name)
	}
	return "", fmt.Errorf("cannot follow the link %s: %w", path, syscall.ELOOP)
}

// SyncDir makes the names in a folder durable, as far as its file system and
// permissions allow.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err == nil {
		err = f.Sync()
		f.Close()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// Cause strips the operation and path from an error of package os, for a
// message that names the path itself.
func Cause(err error) error {
	switch err := err.(type) { //nolint:errorlint // only an outermost wrapper may be dropped
	case *fs.PathError:
		return err.Err
	case *os.LinkError:
		return err.Err
	}
	return err
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, Cause(err))
}
