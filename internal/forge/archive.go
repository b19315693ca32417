package forge

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/download"
)

const (
	maxPathDepth  = 64
	maxPathLength = 1024
)

// unpacker writes one archive into an empty folder. Symbolic links are made
// last, so that nothing is written through one.
type unpacker struct {
	root *os.Root
	// entries counts those of the archive, and the folders made for them.
	entries int
	links   []*tar.Header
	// top is the folder of the metadata.json that is nearest the top.
	top string
}

// layout says where in an archive the module is.
type layout uint8

const (
	besideMetadata layout = iota
	atTop
	// unwrapped is the top or, if that holds one folder and no more, that folder.
	unwrapped
	// checkout is the top, with every link, wherever it leads. It is for a site's own repository.
	checkout
)

// unpack returns the module's folder, which is dir or is inside it, and the
// links that it left out.
func unpack(ctx context.Context, archive, dir string, where layout) (module string, dropped []string, err error) {
	u := &unpacker{}
	if u.root, err = os.OpenRoot(dir); err != nil {
		return "", nil, err
	}
	defer u.root.Close()
	// Measuring first refuses a huge archive sooner than the disk could take it.
	if err = eachEntry(ctx, archive, func(*tar.Header, io.Reader) error { return u.count() }); err == nil {
		err = eachEntry(ctx, archive, u.entry)
	}
	if err != nil {
		return "", nil, fmt.Errorf("Could not extract contents of module archive: %w", err)
	}
	if where != besideMetadata {
		u.top = "."
	}
	if entries, _ := os.ReadDir(dir); where == unwrapped && len(entries) == 1 && entries[0].IsDir() && !isModulePart(entries[0].Name()) {
		u.top = entries[0].Name()
	}
	if u.top == "" {
		return "", nil, errors.New("the archive has no metadata.json")
	}
	dropped, err = u.makeLinks(where == checkout)
	return filepath.Join(dir, u.top), dropped, err
}

func isModulePart(name string) bool {
	return slices.Contains([]string{"manifests", "lib", "files", "templates", "functions", "types", "facts.d"}, name)
}

func droppedLink(link string, module Name) string {
	return fmt.Sprintf("Leaving out the link %q of %s, which leads to nothing inside the module", link, module)
}

func eachEntry(ctx context.Context, archive string, visit func(*tar.Header, io.Reader) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return download.EachEntry(ctx, file, visit)
}

func (u *unpacker) count() error {
	u.entries++
	return download.CheckArchive(0, u.entries)
}

func (u *unpacker) entry(h *tar.Header, content io.Reader) error {
	switch h.Name = path.Clean(h.Name); {
	case !filepath.IsLocal(h.Name):
		return errors.New("the path leaves the module's folder")
	case strings.Count(h.Name, "/") > maxPathDepth, len(h.Name)+len(h.Linkname) > maxPathLength:
		return fmt.Errorf("the path is deeper than %d folders or longer than %d bytes", maxPathDepth, maxPathLength)
	}
	if err := u.makeDir(path.Dir(h.Name)); err != nil {
		return err
	}
	switch h.Typeflag {
	case tar.TypeDir:
		return u.makeDir(h.Name)
	case tar.TypeReg:
		return u.makeFile(h, content)
	case tar.TypeLink:
		return u.root.Link(h.Linkname, h.Name)
	case tar.TypeSymlink:
		u.links = append(u.links, &tar.Header{Name: strings.Clone(h.Name), Linkname: strings.Clone(h.Linkname)})
		return nil
	}
	return errors.New("it is not a file, a folder or a link")
}

// makeDir counts each folder, since most may have no entry of their own.
func (u *unpacker) makeDir(name string) error {
	if _, err := u.root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(u.count(), u.makeDir(path.Dir(name))); err != nil {
		return err
	}
	return u.root.Mkdir(name, 0o755)
}

func (u *unpacker) makeFile(h *tar.Header, content io.Reader) error {
	file, err := u.root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if h.Mode&0o100 != 0 {
		mode = 0o755
	}
	if dir := path.Dir(h.Name); path.Base(h.Name) == "metadata.json" && (u.top == "" || dir == "." || u.top != "." && len(dir) < len(u.top)) {
		u.top = dir
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// makeLinks keeps the links that lead to something inside the module. That is
// known only once all are there, as one may lead through another.
func (u *unpacker) makeLinks(keepAll bool) (dropped []string, err error) {
	module, err := u.root.OpenRoot(u.top)
	if err != nil {
		return nil, err
	}
	defer module.Close()
	var made []string
	for _, link := range u.links {
		if name, _ := filepath.Rel(u.top, link.Name); filepath.IsLocal(name) {
			if err := module.Symlink(link.Linkname, name); err != nil {
				return nil, fmt.Errorf("cannot make the link %q: %w", link.Name, err)
			}
			made = append(made, name)
		}
	}
	if keepAll {
		return nil, nil
	}
	for _, name := range made {
		if _, err := module.Stat(name); err != nil {
			if err := module.Remove(name); err != nil {
				return nil, err
			}
			dropped = append(dropped, name)
		}
	}
	return dropped, nil
}
