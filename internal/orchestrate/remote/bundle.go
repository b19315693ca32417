package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/download"
	"bunraku/internal/limit"
)

// maxPackDepth also ends a loop of links.
const maxPackDepth = 64

// Bundle is a tree of files. A host is sent it once, and keeps it by its digest.
type Bundle struct {
	digest  string
	archive []byte
}

func (b *Bundle) send(w io.Writer) error {
	if _, err := fmt.Fprintln(w, len(b.archive)); err != nil {
		return err
	}
	_, err := w.Write(b.archive)
	return err
}

// packer writes no times or owners, so that the same files give the same digest.
type packer struct {
	*tar.Writer
	size    int64
	entries int
}

// Pack makes a bundle of files and folders of this machine, each under the name
// that is its key. It follows links, and leaves out .git.
func Pack(paths map[string]string) (*Bundle, error) {
	return pack(func(p *packer) error {
		for _, name := range slices.Sorted(maps.Keys(paths)) {
			if err := p.tree(name, paths[name], 0); err != nil {
				return err
			}
		}
		return nil
	})
}

// PackFiles makes a bundle of files that are in memory, by their paths.
func PackFiles(files map[string][]byte) (*Bundle, error) {
	return pack(func(p *packer) error {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := p.file(name, 0o644, files[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func pack(fill func(*packer) error) (*Bundle, error) {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	p := &packer{Writer: tar.NewWriter(zipped)}
	if err := errors.Join(fill(p), p.Close(), zipped.Close()); err != nil {
		return nil, fmt.Errorf("cannot pack the files for the hosts: %w", err)
	}
	return &Bundle{digest(archive.Bytes()), archive.Bytes()}, nil
}

func (p *packer) tree(name, source string, depth int) error {
	info, err := os.Stat(source)
	if p.entries++; err == nil && info.Mode().IsRegular() {
		p.size += info.Size()
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && depth > 0:
		return nil // a link that leads nowhere
	case err != nil:
		return err
	case depth > maxPackDepth:
		return fmt.Errorf("%s is more than %d folders deep", source, maxPackDepth)
	case download.CheckArchive(p.size, p.entries) != nil:
		return download.CheckArchive(p.size, p.entries)
	case info.Mode().IsRegular():
		content, err := os.ReadFile(source)
		return errors.Join(err, p.file(name, int64(info.Mode().Perm()), content))
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(source)
	err = errors.Join(err, p.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}))
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = p.tree(path.Join(name, entry.Name()), filepath.Join(source, entry.Name()), depth+1)
		}
	}
	return err
}

func (p *packer) file(name string, mode int64, content []byte) error {
	err := p.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))})
	if err == nil {
		_, err = p.Write(content)
	}
	return err
}

// Limits carries the operator's bounds on archives to a host.
type Limits struct{ Size, Entries int }

// OwnLimits returns those of this process.
func OwnLimits() Limits { return Limits{limit.ArchiveSize.Value(), limit.ArchiveEntries.Value()} }

// Enforce makes them those of this process.
func (l Limits) Enforce() {
	limit.ArchiveSize.Set(l.Size)
	limit.ArchiveEntries.Set(l.Entries)
}

// Unpack unpacks a .tar.gz over what a folder holds, without the leading folder
// strip of any entry that has it. An entry or a link that leaves the folder is an error.
func Unpack(archive io.Reader, dir, strip string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return download.EachEntry(context.Background(), archive, func(h *tar.Header, content io.Reader) error {
		return unpackEntry(root, h, content, strip)
	})
}

func unpackEntry(root *os.Root, h *tar.Header, content io.Reader, strip string) error {
	inside := func(name string) string {
		if name = path.Clean(name); strip != "" {
			name = path.Clean(strings.TrimPrefix(name+"/", strip+"/"))
		}
		return name
	}
	name := inside(h.Name)
	switch target := path.Join(path.Dir(name), h.Linkname); {
	case !filepath.IsLocal(name), h.Typeflag == tar.TypeSymlink && (path.IsAbs(h.Linkname) || !filepath.IsLocal(target)):
		return errors.New("it leads out of the folder")
	case h.Typeflag == tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch h.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(h.Linkname, name)
	case tar.TypeLink:
		return root.Link(inside(h.Linkname), name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(h.Mode)&0o755|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return errors.New("it is not a file, a folder or a link")
}
