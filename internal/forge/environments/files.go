package environments

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bunraku/internal/host"
)

// folderStamp is the stamp of every folder, since its entries speak for it.
const folderStamp = "folder"

// walk visits what is beneath a folder, with paths relative to it. It follows no link.
func walk(dir string, visit func(relative string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return visit(strings.TrimPrefix(path, dir+"/"), entry)
	})
}

// skip is what a visit returns to leave out all that is beneath an entry.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// stamp returns text that an edit of a file changes. The owner and most of the
// mode are left out, since a postrun command often sets them.
func stamp(path string, entry fs.DirEntry) (string, error) {
	switch entry.Type() {
	case fs.ModeDir:
		return folderStamp, nil
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d %d %o", info.Size(), info.ModTime().UnixNano(), info.Mode()&0o100), nil
}

// stampTree returns one stamp for a link, or for a folder and all in it. It is "" if that cannot be read.
func stampTree(root string) string {
	sum := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		text, err := stamp(path, entry)
		fmt.Fprintf(sum, "%s\x00%s\x00", path[len(root):], text)
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}

// copyTree makes the folder to. On XFS and Btrfs the kernel lets the copies share their blocks.
func copyTree(from, to string) error {
	if err := os.Mkdir(to, 0o755); err != nil {
		return err
	}
	return walk(from, func(relative string, entry fs.DirEntry) error {
		source, target := filepath.Join(from, relative), filepath.Join(to, relative)
		switch entry.Type() {
		case fs.ModeDir:
			return os.Mkdir(target, 0o755)
		case fs.ModeSymlink:
			return copyLink(source, target)
		}
		return copyFile(source, target)
	})
}

func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// replace puts staged at path in one step, and leaves what was there at staged.
func replace(path, staged string) error {
	if !exists(path) {
		return os.Rename(staged, path)
	}
	err := host.Exchange(staged, path)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Here the path is missing for a moment, which a server waits out.
	aside := staged + ".old"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(staged, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return os.Rename(aside, staged)
}

// protect makes a folder and all in it immutable. The folder comes last, so that it vouches for the rest.
func protect(dir string) error {
	err := walk(dir, func(relative string, entry fs.DirEntry) error {
		if entry.Type() == fs.ModeSymlink {
			return nil
		}
		return host.SetImmutable(filepath.Join(dir, relative), true)
	})
	if err != nil {
		return err
	}
	return host.SetImmutable(dir, true)
}

// unprotect undoes protect, even one that was interrupted.
func unprotect(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.Type() == fs.ModeSymlink || !host.IsImmutable(path) {
			return err
		}
		return host.SetImmutable(path, false)
	})
}
