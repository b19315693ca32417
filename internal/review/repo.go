// Package review holds what check, diff, explain, spec and doctor share. They are the
// packages beneath it, and none of them changes the machine.
//
//	repo.go        Repo: a control repository or a module, opened as an environment
//	puppetfile.go  the modules that a Puppetfile installs
//	facts.go       files of facts
//	known.go       what a server, a snapshot or a classifier adds to them; fleet/ asks the first two
//	subjects.go    what is compiled: nodes, node statements, roles and examples
//	matrix.go      the subjects of Onceover's configuration, which onceover/ reads
//	classes.go     finding a class's definition without a compile
//	names.go       a name that a node statement's pattern matches
//	compile.go     compiling one subject, and many on all cores
//	inspect.go     checking a catalog without a machine to apply it to
//	verdicts.go    sparing Ruby the declarations that it has checked for another node
//	links.go       why one resource runs before another
//	sources.go     the files that puppet:/// sources name
//	secrets.go     what must not be shown
//	text.go        small pieces of output
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/lang/eval"
	"bunraku/internal/lang/loader"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Repo is a control repository or a module. It is safe for concurrent use.
type Repo struct {
	// Dir is absolute.
	Dir string
	// Root is Dir as the compiler reaches it. For a module that is a link with the module's name.
	Root string
	// Module is the module's name, or "" for a control repository.
	Module string
	Site   *compile.Site
	// PuppetfileFault says why the Puppetfile could not be read, if there is one.
	PuppetfileFault error

	fetched      []*forge.Entry
	pool         *compile.Pool
	inspectors   inspectors
	mainManifest func() ([]*loader.File, error)
}

// IsRepo reports whether a folder looks like a control repository or a module.
func IsRepo(dir string) bool {
	marks := []string{"environment.conf", "Puppetfile", "metadata.json", "manifests", nodesFolder, factSetsFolder}
	return dir != "" && slices.ContainsFunc(marks, (&Repo{Dir: dir}).Has)
}

// Open opens a folder. It never runs the environment's config_version. The caller closes the result.
func Open(ctx context.Context, s *settings.Settings, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("cannot read the repository: %w", err)
	}
	r := &Repo{Dir: dir, Root: dir}
	var env *settings.Environment
	if !r.Has("environment.conf") && (r.Has("metadata.json") || r.Has("manifests/init.pp")) {
		env, err = r.asModule(s)
	} else {
		env, err = s.EnvironmentAt(s.String(setting.Environment), dir)
		file, fault := ReadPuppetfile(ctx, dir)
		r.fetched, r.PuppetfileFault = Fetched(file), fault
	}
	if err != nil {
		return nil, err
	}
	env.ConfigVersion = ""
	site := compile.SiteAt(s, env)
	site.Generated = new(eval.Generated)
	return r.serve(site), nil
}

func (r *Repo) serve(site *compile.Site) *Repo {
	r.Site, r.pool, r.mainManifest = site, compile.NewPool(site), sync.OnceValues(site.Loader.Main)
	return r
}

// Borrow returns a Repo for an environment that is open already.
func Borrow(site *compile.Site) *Repo {
	dir := site.Environment.Dir
	return (&Repo{Dir: dir, Root: dir}).serve(site)
}

// asModule puts the module first on a module path. After it come the
// dependencies that rspec-puppet's fixtures hold, the configured path, and its neighbours.
func (r *Repo) asModule(s *settings.Settings) (*settings.Environment, error) {
	configured, err := s.Environment()
	if err != nil {
		return nil, err
	}
	links, err := os.MkdirTemp("", "bunraku-module-")
	if err != nil {
		return nil, err
	}
	r.Module = ModuleName(r.Dir)
	r.Root = filepath.Join(links, r.Module)
	env := &settings.Environment{Name: configured.Name}
	env.ModulePath = append([]string{links, filepath.Join(r.Dir, "spec/fixtures/modules")}, configured.ModulePath...)
	if parent := filepath.Dir(r.Dir); strings.HasSuffix(parent, "modules") {
		env.ModulePath = append(env.ModulePath, parent)
	}
	if err = os.Symlink(r.Dir, r.Root); err == nil {
		if m, ok := env.Module(r.Module); ok && m.Dir == r.Root {
			return env, nil
		}
		err = fmt.Errorf("'%s' is not a valid name for the module in %s: give it one in metadata.json", r.Module, r.Dir)
	}
	return nil, errors.Join(err, os.RemoveAll(links))
}

// ModuleName reads "ntp" from "puppetlabs-ntp", in the metadata or else in the folder's name.
func ModuleName(dir string) string {
	var metadata value.Value
	if source, err := loader.ReadSource(filepath.Join(dir, "metadata.json")); err == nil {
		metadata, _ = json.Parse(source) // check reports a fault in it
	}
	fields, _ := metadata.(*value.Hash)
	declared, _ := fields.Field("name")
	name := cmp.Or(declared.String(), filepath.Base(dir))
	return name[strings.LastIndexAny(name, "-/")+1:]
}

// Session returns a session that shares the repository's Ruby processes. The caller closes it.
func (r *Repo) Session(ctx context.Context, node compile.Node, log diag.Logger) (*compile.Session, error) {
	return r.pool.Session(ctx, node, log)
}

// EndRuby makes later compiles start their Ruby afresh.
func (r *Repo) EndRuby() { r.pool.Close() }

// Close ends the repository's Ruby processes.
func (r *Repo) Close() {
	r.pool.Close()
	r.inspectors.close()
	if r.Root != r.Dir {
		_ = os.RemoveAll(filepath.Dir(r.Root)) // it holds one link
	}
}

// Has reports whether the repository has a file or folder.
func (r *Repo) Has(relative string) bool {
	_, err := os.Stat(filepath.Join(r.Dir, relative))
	return err == nil
}

// Owns reports whether a path is the repository's own, and not in a module that it only installs.
func (r *Repo) Owns(path string) bool {
	for _, module := range r.fetched {
		if Within(path, module.Dir) {
			return false
		}
	}
	return Within(path, r.Root) && !Within(path, filepath.Join(r.Root, "spec/fixtures"))
}

// Within reports whether a clean path is a folder or beneath it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// Shorten rewrites the repository's paths in a text to be relative to a folder, where they are beneath it.
func (r *Repo) Shorten(text, base string) string {
	if r.Root != r.Dir {
		text = strings.ReplaceAll(text, r.Root, r.Dir)
	}
	if base == "/" {
		return text
	}
	return strings.ReplaceAll(text, base+"/", "")
}

// Place is a position as the commands print it.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Place returns a position, with its file as Shorten leaves it.
func (r *Repo) Place(pos diag.Pos, base string) Place {
	return Place{r.Shorten(pos.File(), base), int(pos.Line), int(pos.Column)}
}

// String returns FILE:LINE:COLUMN, without the parts that are unknown.
func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}
