package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/lang/syntax"
)

// File is a parsed manifest. A Loader gives the same pointer for a path every
// time, so a compile can tell which it has seen.
type File struct {
	*syntax.Program
	// Module is the name of the module that the file belongs to, or "".
	Module string
}

// Main returns the environment's main manifest: one file, every .pp below a
// folder in the order of their paths, or nothing if there is neither.
func (l *Loader) Main() ([]*File, error) {
	if l.env.Manifest == "" {
		return nil, nil
	}
	files, err := l.Manifests(l.env.Manifest)
	if _, missing := os.Stat(l.env.Manifest); errors.Is(missing, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// Manifests reads a file or a folder as the main manifest.
func (l *Loader) Manifests(path string) ([]*File, error) {
	paths, err := l.listings.get(path, func() ([]string, error) { return ManifestPaths(path) })
	if err != nil {
		return nil, err
	}
	return l.parseAll(paths, "")
}

// ManifestPaths returns every .pp below a folder in order, or else the path itself.
func ManifestPaths(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	paths, err := filesUnder(filepath.Clean(path), ".pp")
	if err != nil {
		return nil, fmt.Errorf("cannot read code: %w", err)
	}
	slices.Sort(paths)
	return paths, nil
}

// Autoload yields the files that may define a class or a defined type, in the
// groups that Puppet reads together. The caller takes in every definition of a
// group that is new to it, and stops once the name is among them. For a::b::c
// the groups are init.pp with b/c.pp, and then b.pp.
func (l *Loader) Autoload(name string) iter.Seq2[[]*File, error] {
	return func(yield func([]*File, error) bool) {
		groups, _ := l.groups.get(name, func() ([]autoloadGroup, error) { return l.autoloadGroups(name), nil })
		for _, group := range groups {
			files, err := group()
			if (len(files) > 0 || err != nil) && !yield(files, err) {
				return
			}
		}
	}
}

// autoloadGroup parses, once, those of a group's files that exist.
type autoloadGroup func() ([]*File, error)

func (l *Loader) autoloadGroups(name string) []autoloadGroup {
	parts := segments(name)
	if parts == nil {
		return nil
	}
	module, ok := l.env.Module(parts[0])
	if !ok {
		return nil
	}
	var groups []autoloadGroup
	paths := []string{module.Dir + "/manifests/init.pp"}
	for end := len(parts); end > 0; end-- {
		if end > 1 {
			paths = append(paths, module.Dir+"/manifests/"+strings.Join(parts[1:end], "/")+".pp")
		}
		group := slices.Compact(paths)
		groups = append(groups, sync.OnceValues(func() ([]*File, error) { return l.parsePresent(group, module.Name) }))
		paths = nil
	}
	return groups
}

// parsePresent is parseAll that passes over the files that do not exist.
func (l *Loader) parsePresent(paths []string, module string) ([]*File, error) {
	var files []*File
	for _, path := range paths {
		file, err := l.parse(path, module)
		switch {
		case err == nil:
			files = append(files, file)
		case !isAbsent(err):
			return nil, err
		}
	}
	return files, nil
}

// ClassNames lists, for suggestions, the classes and defines that the module
// of a name has files for. If there is no such module it lists those of all.
func (l *Loader) ClassNames(near string) []string {
	var names []string
	for _, module := range l.modulesNear(near) {
		for _, name := range namesUnder(module.Path("manifests"), ".pp") {
			names = append(names, strings.TrimSuffix(module.Name+"::"+name, "::init"))
		}
	}
	return names
}

// ModuleOf returns the module that a path is in, or "".
func (l *Loader) ModuleOf(path string) string {
	for _, dir := range l.env.ModulePath {
		if rest, ok := below(dir, path); ok {
			if name, _, nested := strings.Cut(rest, "/"); nested {
				return name
			}
		}
	}
	return ""
}

// below returns the part of a path that follows a folder.
func below(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	if !ok {
		return "", false
	}
	return strings.CutPrefix(rest, "/")
}

// File parses a manifest as a compile would load it: in a module, it must be in its place.
func (l *Loader) File(path string) (*File, error) { return l.parse(path, l.ModuleOf(path)) }

func (l *Loader) parseAll(paths []string, module string) ([]*File, error) {
	files := make([]*File, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = l.parse(path, module); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (l *Loader) parse(path, module string) (*File, error) {
	return l.files.get(module+"\x00"+path, func() (*File, error) {
		source, err := ReadSource(l.env.Locate(path))
		if err != nil {
			return nil, err
		}
		var program *syntax.Program
		if module == "" {
			program, err = syntax.Parse(source)
		} else {
			program, err = syntax.ParseInModule(source, l.namespace(path))
		}
		if err != nil {
			return nil, err
		}
		return &File{Program: program, Module: module}, nil
	})
}

// namespace returns what the names defined in a module's file must start
// with, or "" if no definition may be there.
func (l *Loader) namespace(path string) string {
	for _, dir := range l.env.ModulePath {
		rest, ok := below(dir, path)
		if !ok {
			continue
		}
		parts := strings.Split(strings.ToLower(strings.TrimSuffix(rest, ".pp")), "/")
		if len(parts) < 3 || !slices.Contains([]string{"manifests", "functions", "types", "plans"}, parts[1]) {
			return ""
		}
		if len(parts) == 3 && parts[2] == "init" {
			return parts[0]
		}
		return strings.Join(slices.Delete(parts, 1, 2), "::")
	}
	return ""
}
