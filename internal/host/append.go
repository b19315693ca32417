package host

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
)

// tailSuffix names the note that guards an addition to a file. It holds the
// file's old size on a line, and then what is being added.
const tailSuffix = "tail"

// Extend is WriteFile, with InPlace, for a file that is known to hold old. If the
// new content only adds to that, the time that it takes does not grow with the file.
func Extend(path, old, content string, opts WriteOptions) error {
	opts.InPlace = true
	isAddition := old != "" && len(content) > len(old) && content[:len(old)] == old
	if isAddition && opts.Validate == nil {
		done, err := appendTail(path, int64(len(old)), content[len(old):], opts)
		if done {
			return cannotWrite(path, err)
		}
	}
	return WriteFile(path, []byte(content), opts)
}

// appendTail reports false if it left the file untouched for a full write to deal with.
func appendTail(path string, size int64, tail string, opts WriteOptions) (done bool, err error) {
	if opts.FollowLink {
		if path, err = ResolveLink(path); err != nil {
			return false, err
		}
	}
	target, err := openForEditing(path)
	if err != nil {
		return false, err
	}
	defer target.Close()
	info, err := target.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return false, err
	}
	note, err := os.OpenFile(sibling(path, "", tailSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false, err
	}
	defer note.Close()
	defer os.Remove(note.Name())
	_ = tryLock(note) // Some file systems have no locks.
	if _, err = fmt.Fprintf(note, "%d\n%s", size, tail); err == nil {
		err = note.Sync()
	}
	if err != nil {
		return true, err
	}
	if _, err = target.WriteAt([]byte(tail), size); err == nil {
		err = setOwnerAndMode(target, opts.UID, opts.GID, opts.Mode)
	}
	if err != nil {
		_ = target.Truncate(size) // The write's error says more.
		return true, err
	}
	return true, target.Sync()
}

// cutTornTail takes off the start of an addition that a killed process left.
func cutTornTail(name, path string) error {
	target, err := openForEditing(path)
	if err != nil {
		return nil //nolint:nilerr // What cannot be written cannot be mended; the note stays.
	}
	defer target.Close()
	note := openAbandoned(name, target)
	if note == nil {
		return nil
	}
	defer note.Close()
	text, err := io.ReadAll(note)
	if err != nil {
		return err
	}
	digits, tail, _ := bytes.Cut(text, []byte("\n"))
	size, _ := strconv.ParseInt(string(digits), 10, 64)
	added, err := io.ReadAll(io.NewSectionReader(target, max(size, 0), int64(len(tail))))
	if err == nil && len(added) > 0 && len(added) < len(tail) && bytes.HasPrefix(tail, added) {
		err = target.Truncate(size)
	}
	if err != nil {
		return err
	}
	return os.Remove(name)
}
