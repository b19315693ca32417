// Package tidy is the resource type that removes old or large files, by
// generating a file resource for each.
//
//	schema.go    the attributes
//	quantity.go  ages and sizes
//	tidy.go      choosing the files
package tidy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/file"
	"bunraku/internal/types/file/checksum"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/value"
)

type tidyType struct{ run *resource.Run }

// New returns the type for one run.
func New(run *resource.Run) resource.Type { return tidyType{run} }

func (tidyType) Schema() *resource.Schema { return schema() }

// List implements resource.Lister: a machine has no tidies to find.
func (tidyType) List() ([]*catalog.Resource, error) { return nil, nil }

type tidy struct {
	resource.Stateless
	run  *resource.Run
	ctx  resource.Context
	path string
	walk fileset.Options
	// matches is nil if any name will do.
	matches []string
	// age, in seconds, and size are nil unless declared.
	age, size *int64
	// clocks are the times of a file that must all be old enough.
	clocks []string
	rmdirs bool
	// relations are those declared, which each removal has too.
	relations []catalog.Param
	// backup is as for a file, or Undef.
	backup value.Value
	// fault fails the resource in its turn, and nothing is removed.
	fault error
}

func (t tidyType) Declare(ctx resource.Context, decl *catalog.Resource) (resource.Instance, error) {
	d := schema().Read(decl)
	r := &tidy{
		run: t.run, ctx: ctx, Stateless: resource.Stateless(decl.Title),
		matches: d.Strings("matches"), clocks: []string{d.String("type")}, rmdirs: d.Bool("rmdirs"), backup: d.Value("backup"),
	}
	if !d.Has("type") {
		// Writing does not count as an access, so Puppet removes a log that is in use.
		r.clocks = append(r.clocks, "mtime")
	}
	var badAge, badSize error
	r.age, badAge = readQuantity(d, "age", "d", ageUnits())
	r.size, badSize = readQuantity(d, "size", "k", sizeUnits())
	r.fault = errors.Join(badAge, badSize)
	for _, name := range []string{"require", "before", "subscribe", "notify"} {
		if p := decl.Param(name); p != nil {
			r.relations = append(r.relations, *p)
		}
	}
	var err error
	if r.path, err = filepath.Abs(d.String("path")); err != nil || d.String("path") == "" {
		d.Fail("path", "Invalid path %s", resource.Inspect(d.Value("path")))
	}
	switch recurse := d.String("recurse"); recurse {
	case "true", "inf":
		r.walk.Depth = fileset.Unlimited
	default:
		r.walk.Depth, _ = strconv.Atoi(recurse)
	}
	if r.matches != nil && r.walk.Depth == 0 {
		d.Fail("matches", "Tidy can't use matches with recurse 0, false, or undef")
	}
	limit, _ := d.Int("max_files")
	r.walk.MaxFiles = int(limit)
	return r, d.Err()
}

func (r *tidy) Read() (resource.State, error) { return r.Stateless, r.fault }

// Generate returns the removals, a folder's content before the folder.
func (r *tidy) Generate() ([]resource.Generated, error) {
	if r.fault != nil {
		return nil, nil //nolint:nilerr // Read reports it.
	}
	paths, err := r.choose()
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	r.ctx.Log(diag.Notice, "", fmt.Sprintf("Tidying %d files", len(paths)))
	slices.Sort(paths)
	slices.Reverse(paths)
	generated := make([]resource.Generated, len(paths))
	within := map[string]value.Array{}
	for i, path := range paths {
		decl := &catalog.Resource{Type: "File", Title: path, Kind: catalog.KindPrimitive, Params: slices.Clone(r.relations)}
		decl.Set("ensure", resource.Absent)
		decl.Set("force", value.Bool(true))
		info, err := os.Lstat(path)
		if err == nil && !info.IsDir() && r.backup != value.Undef {
			decl.Set("backup", r.backup)
		}
		file.RemoveOnlyIfEmpty(r.run, path)
		if content := within[path]; content != nil {
			if declared, given := decl.Get("require"); given {
				content = append(content, value.Flatten(declared)...)
			}
			decl.Set("require", content)
		}
		within[filepath.Dir(path)] = append(within[filepath.Dir(path)], decl.Ref())
		generated[i] = resource.Generated{Decl: decl, First: true}
	}
	return generated, nil
}

func (r *tidy) choose() ([]string, error) {
	opts := r.walk
	opts.Warn = func(message string) { r.run.Log.Log(diag.Entry{Level: diag.Warning, Message: message}) }
	opts.AtMount = func(dir string) { r.ctx.Log(diag.Notice, "", "Not tidying within the mount point "+dir) }
	entries, err := fileset.Walk(r.path, opts)
	if len(entries) == 0 {
		return nil, err
	}
	managed, needed := file.Managed(r.run.Catalog), file.Needed(r.run.Catalog)
	var paths []string
	// going counts the entries of each folder that are chosen. Backwards, they come before it.
	going := map[string]int{}
	for _, entry := range slices.Backward(entries) {
		path := filepath.Join(r.path, entry.Relative)
		if managed(path) || !r.qualifies(path, entry.Info) || needed(path) || entry.Info.IsDir() && !endsUpEmpty(path, going[path]) {
			continue
		}
		paths = append(paths, path)
		going[filepath.Dir(path)]++
	}
	return paths, nil
}

func endsUpEmpty(dir string, going int) bool {
	// The walk may not have gone this deep.
	content, err := os.ReadDir(dir)
	return err == nil && len(content) == going && !host.IsMountPoint(dir)
}

func (r *tidy) qualifies(path string, info fs.FileInfo) bool {
	matches := func(pattern string) bool { return fileset.Match(pattern, filepath.Base(path), true) }
	switch {
	case info.IsDir() && !r.rmdirs, r.isBackup(path), r.matches != nil && !slices.ContainsFunc(r.matches, matches):
		return false
	case r.age == nil && r.size == nil:
		return true
	}
	return r.size != nil && info.Size() >= *r.size || r.age != nil && r.isOld(path)
}

// isBackup keeps the copies of tidied files from being tidied, and copied again, on every run.
func (r *tidy) isBackup(path string) bool {
	suffix := r.backup.String()
	if suffix == "true" {
		suffix = file.DefaultBackupSuffix
	}
	return strings.HasPrefix(suffix, ".") && strings.HasSuffix(path, suffix)
}

func (r *tidy) isOld(path string) bool {
	times, err := checksum.TimesOf(path, false)
	byName := map[string]time.Time{"atime": times.Accessed, "mtime": times.Modified, "ctime": times.Changed}
	isRecent := func(clock string) bool { return time.Now().Unix()-byName[clock].Unix() < *r.age }
	return err == nil && !slices.ContainsFunc(r.clocks, isRecent)
}
