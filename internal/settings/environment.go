package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/settings/setting"
)

// CommitFile is the file of a deployed environment that holds its commit.
const CommitFile = ".bunraku-commit"

// Environment is a directory environment. Its fields must not change after
// the first call of a method; it is then safe for concurrent use. A literal
// with a Name and a ModulePath is a usable Environment.
type Environment struct {
	Name string
	// Dir is the environment's folder, or "" for a production that has none.
	Dir string
	// ModulePath lists absolute folders. The first that holds a module wins.
	ModulePath []string
	// Manifest is the main manifest, a file or a folder. It need not exist.
	Manifest string
	// ConfigVersion is a command that prints the catalog's version, or "".
	ConfigVersion string
	// Commit is the one that 'code deploy' made the environment from, or "".
	Commit string
	// Synced, on an agent, is a last module whose lib holds the plugins of all
	// the server's modules.
	Synced *Module
	// VendorDir, if set, holds the modules that Puppet's packages bundle. Only their plugins count.
	VendorDir string
	// Warnings lists the lines of environment.conf that have no effect.
	Warnings []error
	// Relocate, if set, is told each path that code or a hiera.yaml names, and returns
	// the one to read. With it a checkout of a revision stands in for the working tree.
	Relocate func(path string) string

	once    sync.Once
	modules []*Module
	// withPlugins is modules, and then those of VendorDir.
	withPlugins []*Module
	hidden      []*Module
	byName      map[string]*Module
	unlisted    error
}

// Locate returns where to read a path that code or a hiera.yaml names.
func (e *Environment) Locate(path string) string {
	if e.Relocate == nil {
		return path
	}
	return e.Relocate(path)
}

// Module is a module's folder.
type Module struct {
	Name string
	Dir  string
}

// Path returns a path inside the module.
func (m *Module) Path(parts ...string) string {
	return filepath.Join(m.Dir, filepath.Join(parts...))
}

// Environment reads the environment that the setting "environment" names.
// Each call reads it afresh, so share the result.
func (s *Settings) Environment() (*Environment, error) {
	return s.EnvironmentNamed(s.String(setting.Environment))
}

// EnvironmentNamed reads an environment, and lays --modulepath, --manifest and
// --config_version over it. Only production may be without a folder.
func (s *Settings) EnvironmentNamed(name string) (*Environment, error) {
	for _, parent := range s.List(setting.EnvironmentPath) {
		if dir := filepath.Join(parent, name); isDir(dir) {
			return s.EnvironmentAt(name, dir)
		}
	}
	return s.EnvironmentAt(name, "")
}

// EnvironmentAt is EnvironmentNamed for an absolute folder that need not be on
// the environmentpath, nor have the environment's name.
func (s *Settings) EnvironmentAt(name, dir string) (*Environment, error) {
	if name == "" || wordLength(name) != len(name) {
		return nil, fmt.Errorf("The environment must be purely alphanumeric, not '%s'", name)
	}
	env := &Environment{Name: name, Dir: dir, ModulePath: s.List(setting.BaseModulePath), VendorDir: s.String(setting.VendorModuleDir)}
	if env.Dir != "" {
		if err := s.configure(env); err != nil {
			return nil, err
		}
	} else if name != "production" {
		return nil, fmt.Errorf("Could not find a directory environment named '%s' anywhere in the path: %s. Does the directory exist?",
			name, s.String(setting.EnvironmentPath))
	}
	if s.SetByFlag(setting.ModulePath) {
		env.ModulePath = s.List(setting.ModulePath)
	}
	if s.SetByFlag(setting.Manifest) {
		env.Manifest = s.String(setting.Manifest)
	}
	if s.SetByFlag(setting.ConfigVersion) {
		env.ConfigVersion = s.String(setting.ConfigVersion)
	}
	return env, nil
}

// configure applies the environment's defaults and its environment.conf.
func (s *Settings) configure(env *Environment) error {
	env.ModulePath = append([]string{filepath.Join(env.Dir, "modules")}, env.ModulePath...)
	env.Manifest = setting.Absolute(s.String(setting.DefaultManifest), env.Dir)
	commit, _ := os.ReadFile(filepath.Join(env.Dir, CommitFile)) // Most environments have none.
	env.Commit = strings.TrimSpace(string(commit))
	conf, err := readConf(filepath.Join(env.Dir, "environment.conf"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	named, err := s.With(map[string]string{"environment": env.Name})
	if err != nil {
		return err
	}
	main := conf.section(Main)
	for _, a := range conf.assignments {
		if main[a.name] != a {
			env.Warnings = append(env.Warnings, diag.Errorf(a.pos, "Ignoring '%s': it is repeated, or in a section, which environment.conf may not have", a.name))
		} else if err := named.assign(env, a); err != nil {
			return diag.Locate(err, a.pos)
		}
	}
	return nil
}

func (s *Settings) assign(env *Environment, a assignment) error {
	text, err := interpolate(a.text, func(name string) (string, error) { return s.resolve(name, nil) })
	if err != nil {
		return err
	}
	switch a.name {
	case "modulepath":
		env.ModulePath = expandModulePath(text, env.Dir)
	case "manifest":
		manifest := setting.Absolute(text, env.Dir)
		if s.Bool(setting.DisablePerEnvironmentManifest) && manifest != env.Manifest {
			return fmt.Errorf("The environment '%s' sets its own manifest, which disable_per_environment_manifest forbids", env.Name)
		}
		env.Manifest = manifest
	case "config_version":
		if env.ConfigVersion = text; text != "" && text[0] != '/' {
			env.ConfigVersion = env.Dir + "/" + text
		}
	case "environment_timeout", "static_catalogs":
	case "environment_data_provider", "rich_data":
		d, _ := setting.Lookup(a.name)
		return d.CheckSupport(text)
	default:
		env.Warnings = append(env.Warnings, diag.Errorf(a.pos, "Ignoring '%s', which is not a setting of environment.conf", a.name).
			Suggest(a.name, []string{"modulepath", "manifest", "config_version"}))
	}
	return nil
}

func expandModulePath(text, base string) []string {
	var dirs []string
	for _, entry := range setting.SplitList(text, ":") {
		dir := setting.Absolute(entry, base)
		if matches, err := filepath.Glob(dir); err == nil && strings.ContainsAny(entry, "*?[") {
			dirs = append(dirs, matches...)
		} else {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Modules returns every module, in the order of ModulePath and then by name.
// The folders are listed once. The caller must not change the result.
func (e *Environment) Modules() []*Module {
	e.once.Do(e.listModules)
	return e.modules
}

// PluginModules returns the modules whose lib is on Ruby's load path: Modules, and then those of VendorDir.
func (e *Environment) PluginModules() []*Module {
	e.once.Do(e.listModules)
	return e.withPlugins
}

// HiddenModules returns the folders on ModulePath that an earlier module hides, or whose name is not a module's.
func (e *Environment) HiddenModules() []*Module {
	e.once.Do(e.listModules)
	return e.hidden
}

// IsVendored reports whether a file belongs to a module of VendorDir that is not on the module path.
func (e *Environment) IsVendored(path string) bool {
	vendored := e.PluginModules()[len(e.Modules()):]
	return slices.ContainsFunc(vendored, func(m *Module) bool { return strings.HasPrefix(path, m.Dir+"/") })
}

// Module returns the module with a name.
func (e *Environment) Module(name string) (*Module, bool) {
	e.once.Do(e.listModules)
	m, ok := e.byName[name]
	return m, ok
}

// CheckModulePath fails if a folder of ModulePath cannot be listed, since a later module could then pass for one of its.
func (e *Environment) CheckModulePath() error {
	e.once.Do(e.listModules)
	return e.unlisted
}

func (e *Environment) listModules() {
	e.byName = map[string]*Module{}
	for _, dir := range e.ModulePath {
		entries, err := os.ReadDir(dir)
		if err != nil && isDir(dir) { // Puppet's default path names folders that few machines have
			e.unlisted = fmt.Errorf("could not list the modules of the modulepath: %w", err)
		}
		for _, entry := range entries {
			name := entry.Name()
			m := &Module{Name: name, Dir: filepath.Join(dir, name)}
			switch {
			case name[0] == '.' || !entry.IsDir() && !isDir(m.Dir):
			case e.byName[name] != nil || !validModuleName(name):
				e.hidden = append(e.hidden, m)
			default:
				e.modules, e.byName[name] = append(e.modules, m), m
			}
		}
	}
	if e.Synced != nil {
		e.modules = append(e.modules, e.Synced)
	}
	e.withPlugins = slices.Clip(e.modules)
	entries, _ := os.ReadDir(e.VendorDir) // only Puppet's packages make the folder
	for _, entry := range entries {
		name := entry.Name()
		if name[0] != '.' && e.byName[name] == nil {
			e.withPlugins = append(e.withPlugins, &Module{Name: name, Dir: filepath.Join(e.VendorDir, name)})
		}
	}
}

func validModuleName(name string) bool {
	return wordLength(name) == len(name) && name == strings.ToLower(name) && name[0] >= 'a'
}
