package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/download"
	"bunraku/internal/value/datatype"
)

// Installer installs modules into the first folder of ModulePath.
type Installer struct {
	Forge      *Client
	ModulePath []string
	Log        diag.Logger
}

// Request says what to install.
type Request struct {
	// Source is the path of a .tar.gz, or else a full name.
	Source string
	// Version is a range, or "" for the newest.
	Version string
	// Force replaces what is installed, and implies IgnoreDependencies.
	Force, IgnoreDependencies bool
}

// installation is one run of Install.
type installation struct {
	Installer
	Request
	stage     stage
	installed *Installed
	// tarball is the release in Source, if that is a file.
	tarball *release
	asked   bool
}

// Install installs a module and what it needs, and returns them as a tree,
// which is nil if the module was there already. Nothing is replaced until all
// of them are downloaded, checked and unpacked.
func (i Installer) Install(ctx context.Context, request Request) (*Tree, error) {
	run := &installation{Installer: i, Request: request}
	tree, err := run.install(ctx)
	if closeErr := run.stage.close(); closeErr != nil {
		run.logf(diag.Warning, "Could not clean up: %v", closeErr)
	}
	if err != nil {
		return nil, fmt.Errorf("Could not install module '%s': %w", request.Source, err)
	}
	return tree, nil
}

func (i *installation) logf(level diag.Level, format string, args ...any) {
	i.Log.Log(diag.Entry{Level: level, Message: fmt.Sprintf(format, args...)})
}

func (i *installation) target() string { return filepath.Clean(i.ModulePath[0]) }

func (i *installation) install(ctx context.Context) (*Tree, error) {
	wanted, err := i.wanted(ctx)
	if err != nil {
		return nil, err
	}
	i.installed = Scan(i.ModulePath)
	for _, warning := range i.installed.unreadable() {
		i.logf(diag.Warning, "%s", warning)
	}
	r := resolver{installed: i.installed, shallow: i.Force || i.IgnoreDependencies}
	if m := i.installed.find(wanted.Name); i.Force {
		r.installed = Scan(nil)
	} else if m != nil && (i.Version == "" && i.tarball == nil || wanted.Range.Includes(m.Metadata.Version)) {
		i.logf(diag.Notice, "Module %s %s is already installed.", wanted.Name, m.Metadata.Version)
		return nil, nil
	} else if m != nil {
		return nil, &diag.Error{Message: fmt.Sprintf("%s is already installed", m.Metadata), Hint: "Use --force to replace it."}
	}
	r.fetch = func(name Name) ([]*release, error) { return i.fetch(ctx, name) }
	chosen, err := r.resolve(wanted)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		if err := i.prepare(ctx, chosen[key]); err != nil {
			return nil, err
		}
	}
	i.logf(diag.Notice, "Installing -- do not interrupt ...")
	if err := i.stage.commit(); err != nil {
		return nil, err
	}
	return i.tree(chosen[wanted.Name.key()], chosen), nil
}

// wanted reads the request, and locks the target before anything in it is read.
func (i *installation) wanted(ctx context.Context) (d Dependency, err error) {
	if d.Range, err = datatype.ParseSemVerRange(cmp.Or(i.Version, anyVersion)); err != nil {
		return d, err
	}
	info, statErr := os.Stat(i.Source)
	isFile := statErr == nil && !info.IsDir()
	if !isFile {
		if d.Name, err = ParseName(i.Source); err != nil && statErr != nil && strings.HasSuffix(i.Source, "gz") {
			return d, statErr
		} else if err != nil {
			return d, err
		}
	}
	if err := os.MkdirAll(i.target(), 0o755); err != nil {
		return d, err
	}
	if err := i.stage.lock(i.target()); err != nil || !isFile {
		return d, err
	}
	if i.tarball, err = i.unpack(ctx, i.Source, i.target()); err != nil {
		return d, err
	}
	if i.Version != "" && !d.Range.Includes(i.tarball.Version) {
		return d, fmt.Errorf("the archive holds %s, not %s", i.tarball.Metadata, i.Version)
	}
	d.Name = i.tarball.Name
	d.Range, err = datatype.ParseSemVerRange(i.tarball.Version.String())
	return d, err
}

func (i *installation) fetch(ctx context.Context, name Name) ([]*release, error) {
	if i.tarball != nil && name.key() == i.tarball.Name.key() {
		return []*release{i.tarball}, nil
	}
	if name.Owner == "" {
		return nil, nil
	}
	if !i.asked {
		i.asked = true
		i.logf(diag.Notice, "Downloading from %s ...", download.Redact(i.Forge.base))
	}
	return i.Forge.releases(ctx, name)
}

func (i *installation) unpack(ctx context.Context, archive, parent string) (*release, error) {
	scratch, err := i.stage.scratch(parent)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, "new")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	dir, dropped, err := unpack(ctx, archive, dir, besideMetadata)
	if err != nil {
		return nil, err
	}
	metadata, err := readMetadata(dir)
	if err != nil {
		return nil, fmt.Errorf("the archive's metadata is not valid: %w", err)
	}
	for _, link := range dropped {
		i.logf(diag.Warning, "%s", droppedLink(link, metadata.Name))
	}
	return &release{Metadata: metadata, unpacked: dir}, nil
}

// destination is where the module already is, unless the install is forced.
func (i *installation) destination(r *release) string {
	if m := i.installed.find(r.Name); m != nil && !i.Force {
		return m.Dir
	}
	return filepath.Join(i.target(), r.Name.Module)
}

// prepare stages a release that is not installed yet.
func (i *installation) prepare(ctx context.Context, r *release) error {
	if r.installed != nil {
		return nil
	}
	path := i.destination(r)
	if err := i.checkRoom(r, path); err != nil {
		return err
	}
	if r.unpacked != "" {
		return i.stageRecorded(path, r.unpacked)
	}
	if r.file.Module.DeprecatedAt != "" {
		i.logf(diag.Warning, "%s has been deprecated by its author!", r.Name)
	}
	scratch, err := i.stage.scratch(filepath.Dir(path))
	if err != nil {
		return err
	}
	archive := filepath.Join(scratch, "release.tar.gz")
	if err := i.Forge.download(ctx, r, archive); err != nil {
		return err
	}
	got, err := i.unpack(ctx, archive, filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("%s: %w", r.Metadata, err)
	}
	if got.Name.key() != r.Name.key() || got.Version.Compare(r.Version) != 0 {
		return fmt.Errorf("the archive of %s holds %s", r.Metadata, got.Metadata)
	}
	return i.stageRecorded(path, got.unpacked)
}

func (i *installation) stageRecorded(path, unpacked string) error {
	if err := recordSums(unpacked); err != nil {
		return err
	}
	return i.stage.replace(path, unpacked)
}

// checkRoom refuses to overwrite or hide anything but an unchanged older release.
func (i *installation) checkRoom(r *release, path string) error {
	if i.Force {
		return nil
	}
	if old := i.installed.find(r.Name); old != nil {
		return old.checkUnchanged(fmt.Sprintf("Install %s with --force first, to give them up.", r.Name))
	}
	if slices.ContainsFunc(i.stage.moves, func(m move) bool { return m.to == path }) {
		return fmt.Errorf("%s and another owner's module would both be %s", r.Metadata, path)
	}
	hint := "Use --force to install only this module, in its place."
	if other := i.installed.byFolder[r.Name.Module]; other != nil {
		return &diag.Error{Message: fmt.Sprintf("%s would overwrite %s, which is %s", r.Metadata, other.Dir, other.Label()), Hint: hint}
	}
	if _, err := os.Lstat(path); err == nil {
		return &diag.Error{Message: fmt.Sprintf("%s would overwrite %s", r.Metadata, path), Hint: hint}
	}
	return nil
}

// tree takes each release out of left as it draws it, so that it appears once.
func (i *installation) tree(r *release, left map[string]*release) *Tree {
	delete(left, r.Name.key())
	version := "v" + r.Version.String()
	if old := i.installed.find(r.Name); old != nil && r.installed == nil && !i.Force {
		version = "v" + old.Metadata.Version.String() + " -> " + version
	}
	t := &Tree{Text: fmt.Sprintf("%s (%s)%s", r.Name, version, elsewhere(i.destination(r), i.target()))}
	t.Module = (&Module{Dir: i.destination(r), Metadata: r.Metadata}).Summary()
	for _, d := range r.Dependencies {
		if next := left[d.Name.key()]; next != nil {
			t.Children = append(t.Children, i.tree(next, left))
		}
	}
	slices.SortFunc(t.Children, func(a, b *Tree) int { return cmp.Compare(a.Text, b.Text) })
	return t
}
