package host

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// nextSuffix is added to the name of the old content's copy, for the new content.
// That file appears only once the copy is whole, and before the target is touched.
const nextSuffix = "-next"

// writeDevice serves paths such as /dev/null, which a rename would destroy.
func writeDevice(path string, fill func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer f.Close()
	return fill(targetWriter{f, path})
}

func openForEditing(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// isEditable is false for a running program, and for an ordinary user's read-only file.
func isEditable(path string) bool {
	f, err := openForEditing(path)
	f.Close()
	return err == nil
}

// copiesDir returns where the copies that guard a write in place are kept.
func copiesDir(path string) string {
	dir := filepath.Dir(path)
	// Unlike access(2), this goes by the rights that the thread has taken.
	if unix.Faccessat(unix.AT_FDCWD, dir, unix.W_OK, unix.AT_EACCESS) != nil {
		return os.TempDir()
	}
	return dir
}

// writeInPlace keeps the file's inode. The new content is complete and valid before the file is touched.
func writeInPlace(path string, old fs.FileInfo, opts WriteOptions, fill func(io.Writer) error) error {
	if opts.StagingDir == "" {
		opts.StagingDir = copiesDir(path)
	}
	stagedAs := opts
	if opts.Validate == nil {
		// Only a validator needs the staged file to have the target's owner and mode.
		old, stagedAs = nil, WriteOptions{StagingDir: opts.StagingDir, NewMode: 0o600, KeepFolderLabel: true, BeforeCommit: opts.BeforeCommit}
	}
	staged, err := prepare(path, old, stagedAs, fill)
	if err != nil {
		return err
	}
	defer staged.discard()
	return overwrite(path, staged, opts)
}

// overwrite copies a staged file into path. The old and the new content are
// kept meanwhile; they stay behind only if the process dies or cannot go back.
func overwrite(path string, staged *staging, opts WriteOptions) error {
	if err := RestoreInterrupted(path); err != nil {
		return err
	}
	target, err := openForEditing(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer target.Close()
	saved, err := saveCopy(target, sibling(path, filepath.Dir(staged.path), "saved"))
	if err != nil {
		return fmt.Errorf("cannot save a copy of %s: %w", path, Cause(err))
	}
	defer saved.Close()
	next := saved.Name() + nextSuffix
	err = staged.rename(next)
	if err == nil {
		err = copyOver(target, next)
	}
	if err == nil {
		err = setOwnerAndMode(target, opts.UID, opts.GID, opts.Mode)
	}
	if err != nil && copyOver(target, saved.Name()) != nil {
		return fmt.Errorf("%w; its old content is in %s", cannotWrite(path, err), saved.Name())
	}
	os.Remove(next)
	os.Remove(saved.Name())
	return cannotWrite(path, err)
}

// saveCopy returns the copy, locked for as long as it is open. If the name is
// taken it uses another, since an earlier copy may be the only whole one.
func saveCopy(from *os.File, name string) (*os.File, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		f, err = os.CreateTemp(filepath.Dir(name), filepath.Base(name)+"*")
	}
	if err != nil {
		return nil, err
	}
	_ = tryLock(f) // Some file systems have no locks.
	_, err = io.Copy(f, from)
	if err == nil {
		err = f.Sync()
	}
	if err != nil {
		f.Close()
		os.Remove(f.Name())
		return nil, err
	}
	return f, nil
}

// copyOver truncates last, so that the old content's blocks are still there
// to go back to when the disk is full.
func copyOver(target *os.File, from string) error {
	source, err := openUnfollowed(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := reserve(target, info.Size()); err != nil {
		return err
	}
	size, err := io.Copy(io.NewOffsetWriter(target, 0), source)
	if err != nil {
		return err
	}
	if err := target.Truncate(size); err != nil {
		return err
	}
	return target.Sync()
}

// RestoreInterrupted puts a file's old content back if a process died while it
// wrote the file in place, and clears what that process left. It is called
// before such a file is read, unless nothing may change. A file that has been
// edited since is left as it is.
func RestoreInterrupted(path string) error {
	path, saved := leftCopy(path)
	if saved == "" {
		return nil
	}
	restore := restoreFrom
	if saved == sibling(path, "", tailSuffix) {
		restore = cutTornTail
	}
	if err := restore(saved, path); err != nil {
		return fmt.Errorf("cannot restore %s from %s, which a killed run left: %w", path, saved, Cause(err))
	}
	return nil
}

// WasInterrupted reports whether RestoreInterrupted may have anything to do.
func WasInterrupted(path string) bool {
	_, saved := leftCopy(path)
	return saved != ""
}

// leftCopy returns the file that a path leads to, and what a write in place left beside it, or "".
func leftCopy(path string) (file, saved string) {
	// Reading the file reports a bad link.
	file, err := ResolveLink(path)
	if err != nil {
		return path, ""
	}
	saved = sibling(file, "", tailSuffix)
	if _, err := os.Lstat(saved); err == nil {
		return file, saved
	}
	for _, dir := range []string{"", os.TempDir()} {
		saved = sibling(file, dir, "saved")
		if _, err := os.Lstat(saved); err == nil && (dir == "" || dir == copiesDir(file)) {
			return file, saved
		}
	}
	return file, ""
}

func restoreFrom(name, path string) error {
	target, err := openForEditing(path)
	if err != nil {
		return nil //nolint:nilerr // What cannot be written cannot be mended; the copy stays.
	}
	defer target.Close()
	saved := openAbandoned(name, target)
	if saved == nil {
		return nil
	}
	defer saved.Close()
	next := openAbandoned(name+nextSuffix, target)
	if next != nil {
		defer next.Close()
		torn, err := isTorn(target, saved, next)
		if torn {
			err = copyOver(target, name)
		}
		if err != nil {
			return err
		}
		os.Remove(next.Name())
	}
	return os.Remove(name)
}

// openAbandoned returns nil for a file that is in use, or that was put there by
// someone who could not write the target themselves.
func openAbandoned(name string, target *os.File) *os.File {
	f, err := openUnfollowed(name)
	if err != nil {
		return nil
	}
	info, err := f.Stat()
	targetInfo, targetErr := target.Stat()
	if err == nil && targetErr == nil && info.Mode().IsRegular() && !errors.Is(tryLock(f), syscall.EWOULDBLOCK) {
		owner, _, _ := Ownership(info)
		targetOwner, _, _ := Ownership(targetInfo)
		if owner == os.Geteuid() || owner == targetOwner {
			return f
		}
	}
	f.Close()
	return nil
}

// isTorn reports whether the target is part old content and part new.
func isTorn(target, saved, next *os.File) (bool, error) {
	now, nowErr := io.ReadAll(target)
	old, oldErr := io.ReadAll(saved)
	fresh, freshErr := io.ReadAll(next)
	if err := errors.Join(nowErr, oldErr, freshErr); err != nil {
		return false, err
	}
	if bytes.Equal(now, old) || bytes.Equal(now, fresh) || len(now) < min(len(old), len(fresh)) {
		return false, nil
	}
	for i, c := range now {
		if (i >= len(old) || old[i] != c) && (i >= len(fresh) || fresh[i] != c) {
			return false, nil
		}
	}
	return true, nil
}
