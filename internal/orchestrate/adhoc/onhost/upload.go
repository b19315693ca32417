package onhost

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bunraku/internal/host"
)

// Upload is a file or a folder to put in place.
type Upload struct {
	Destination string
	// Name is what the source is called inside a Destination that is a folder.
	Name []byte
	// Entries begin with the source itself, and have each folder before its content.
	// In the bundle Files, a file is named by its index here.
	Entries []Entry
}

// Entry is one file or folder of an Upload.
type Entry struct {
	// Path is relative to the source, and empty for the source itself.
	Path []byte
	Mode fs.FileMode
}

// place copies as cp -r does: into a destination that is a folder, and over files that keep
// their owners and modes. Unlike cp, it replaces each file whole.
func (u *Upload) place(files string) error {
	top := host.ExpandHome(u.Destination)
	if isFolder(top) {
		top = filepath.Join(top, string(u.Name))
	} else if strings.HasSuffix(u.Destination, "/") {
		return fmt.Errorf("there is no folder %s", top)
	}
	// A new folder gets its mode last, since that may forbid writing in it.
	made := map[string]fs.FileMode{}
	for i, entry := range u.Entries {
		path := filepath.Join(top, string(entry.Path))
		var err error
		if !entry.Mode.IsDir() {
			err = placeFile(filepath.Join(files, strconv.Itoa(i)), path, entry.Mode)
		} else if !isFolder(path) {
			made[path] = entry.Mode.Perm()
			err = os.Mkdir(path, 0o700)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, host.Cause(err))
		}
	}
	for path, mode := range made {
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func placeFile(source, path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		// To replace a device, such as /dev/null, would break the host.
		return errors.New("it exists, and is not a file")
	}
	content, err := os.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	// The mode 0 would stand for the default, which others may read.
	options := host.WriteOptions{NewMode: uint32(mode.Perm()) | 0o400}
	return host.Write(path, options, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}
