package puppet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/ruby/erb"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
)

// mostRemembered bounds each of the memos, since inline templates and the texts of types may differ for every node.
const mostRemembered = 8192

// Files is an environment's parsed Ruby. It lasts as long as its Loader, and is safe for concurrent use.
type Files struct {
	loader      *loader.Loader
	paths       memo[string, string]
	legacyPaths memo[string, string]
	folders     memo[string, string]
	programs    memo[string, parsedFile]
	templates   memo[diag.Source, parsedFile]
	// firsts holds the first template of each name, and templates any others. So most texts need not be hashed.
	firsts memo[string, namedTemplate]
	types  memo[string, *datatype.Type]
	// libs returns the real path of each module's lib.
	libs func() []string
}

type parsedFile struct {
	program *syntax.Program
	err     error
}

type namedTemplate struct {
	text string
	parsedFile
}

// NewFiles reads nothing yet.
func NewFiles(l *loader.Loader) *Files {
	f := &Files{loader: l}
	f.libs = sync.OnceValue(func() []string {
		dirs := l.LibDirs()
		for i, dir := range dirs {
			dirs[i] = f.find(dir)
		}
		return dirs
	})
	return f
}

type memo[K comparable, V any] struct {
	mutex sync.RWMutex
	known map[K]V
}

// get may make a value twice at once, and then keeps either.
func (m *memo[K, V]) get(key K, create func() V) V {
	m.mutex.RLock()
	v, found := m.known[key]
	m.mutex.RUnlock()
	if found {
		return v
	}
	v = create()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.known == nil || len(m.known) >= mostRemembered {
		m.known = map[K]V{}
	}
	m.known[key] = v
	return v
}

// find returns the real path of a file that require names, or "". Ruby loads a file once, by whatever path.
func (f *Files) find(name string) string {
	return f.paths.get(name, func() string {
		path, found := name, true
		if !filepath.IsAbs(name) {
			path, found = f.loader.Require(name)
		}
		if !found {
			return ""
		}
		return f.realPath(path)
	})
}

// findLegacy is find for a function of the older API.
func (f *Files) findLegacy(name string) string {
	return f.legacyPaths.get(name, func() string { return f.find(loader.LegacyFunction.Dir() + "/" + name + ".rb") })
}

// realPath resolves each folder once. It returns "" for a file that is not there, which real Ruby reports.
func (f *Files) realPath(path string) string {
	parent, name := filepath.Split(path)
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&os.ModeSymlink != 0 || len(parent) <= 1 || name == "" {
		real, _ := filepath.EvalSymlinks(path)
		return real
	}
	return filepath.Join(f.folders.get(parent, func() string { return f.realPath(parent[:len(parent)-1]) }), name)
}

func (f *Files) program(path string) (*syntax.Program, error) {
	known := f.programs.get(path, func() parsedFile {
		source, err := loader.ReadSource(path)
		if err != nil {
			return parsedFile{err: err}
		}
		program, err := syntax.Parse(source)
		return parsedFile{program, err}
	})
	return known.program, known.err
}

// Template parses an ERB template. They are kept by their text, so none is ever stale.
func (f *Files) Template(source diag.Source) (*syntax.Program, error) {
	parse := func() parsedFile {
		program, err := syntax.Parse(&diag.Source{Name: source.Name, Text: erb.Compile(source.Text)})
		return parsedFile{program, err}
	}
	known := f.firsts.get(source.Name, func() namedTemplate { return namedTemplate{source.Text, parse()} })
	if known.text != source.Text {
		known.parsedFile = f.templates.get(source, parse)
	}
	return known.program, known.err
}

var errNotCore = errors.New("not a core type")

// coreType returns nil for a type that names an alias, whose meaning belongs to one compile.
func (f *Files) coreType(text string) *datatype.Type {
	return f.types.get(text, func() *datatype.Type {
		t, err := datatype.Parse(text, func(string) (*datatype.Type, error) { return nil, errNotCore })
		if err != nil {
			return nil
		}
		return t
	})
}

// requirements knows which files belong together, and which have been left to the child.
type requirements struct {
	required map[string]map[string]bool
	moved    map[string]bool
}

func (all *requirements) note(file, required string) {
	if all.required[file][required] {
		return
	}
	if all.required == nil {
		all.required = map[string]map[string]bool{}
	}
	if all.required[file] == nil {
		all.required[file] = map[string]bool{}
	}
	all.required[file][required] = true
}

// Family returns a file with all that it has required, or says in so many words that it may. They can share state.
// The inline templates count as one file, whose path is "".
func (r *Runtime) Family(path string) map[string]bool {
	family := map[string]bool{}
	pending := []string{path}
	for len(pending) > 0 {
		file := pending[0]
		pending = pending[1:]
		if family[file] {
			continue
		}
		family[file] = true
		for required := range r.required[file] {
			pending = append(pending, required)
		}
		pending = append(pending, r.config.Files.writtenRequires(file)...)
	}
	return family
}

func (f *Files) writtenRequires(file string) []string {
	if !strings.HasSuffix(file, ".rb") {
		return nil
	}
	program, err := f.program(file)
	if err != nil {
		return nil
	}
	var paths []string
	for _, call := range program.Requires {
		name := call.Args[0].(*syntax.String).Text
		if call.Name == "require_relative" {
			name = interp.RelativeTo(file, name)
		}
		if path := f.find(strings.TrimSuffix(name, ".rb") + ".rb"); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Move leaves files to the child for the rest of the compile. Code that requires one is declined from now on.
func (r *Runtime) Move(files map[string]bool) {
	if r.moved == nil {
		r.moved = map[string]bool{}
	}
	for file := range files {
		r.moved[file] = true
	}
}

// HasMoved reports whether any file of a file's family has been left to the child.
func (r *Runtime) HasMoved(path string) bool {
	if len(r.moved) == 0 {
		return false
	}
	for file := range r.Family(path) {
		if r.moved[file] {
			return true
		}
	}
	return false
}

// RealPath returns the path under which a plugin's file is loaded.
func (r *Runtime) RealPath(plugin *loader.Plugin) string { return r.config.Files.find(plugin.Path) }

// host implements interp.Host.
type host struct{ *Runtime }

func (h host) Find(name string) string { return h.config.Files.find(name) }

var errMoved = errors.New("it has been run in Ruby")

func (h host) Parse(path string) (*syntax.Program, error) {
	h.note(h.vm.File(), path)
	if h.HasMoved(path) {
		return nil, errMoved
	}
	return h.config.Files.program(path)
}

func (h host) Adopt(v value.Value) interp.Object { return h.adopt(v) }
