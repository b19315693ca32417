package loader

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/settings"
)

// Kind is a kind of Ruby plugin.
type Kind uint8

// The kinds of plugin.
const (
	RubyFunction   Kind = iota // Puppet::Functions.create_function
	LegacyFunction             // Puppet::Parser::Functions.newfunction
	ResourceType
	Provider
	Fact
	DataType
)

// Dir returns the folder below lib that holds plugins of this kind.
func (k Kind) Dir() string {
	return [...]string{"puppet/functions", "puppet/parser/functions", "puppet/type", "puppet/provider", "facter", "puppet/datatypes"}[k]
}

// Plugin is a Ruby file in a module.
type Plugin struct {
	Kind Kind
	// Name is that of the function, type or provider; for a Fact, of the file.
	Name string
	Path string
	// Module is "" for a plugin of the environment itself.
	Module string
	// Lib is the folder that must be on Ruby's load path.
	Lib string
}

func (l *Loader) pluginAt(kind Kind, dir, module, name string) *Plugin {
	lib := filepath.Join(dir, "lib")
	path := filepath.Join(lib, kind.Dir(), strings.ReplaceAll(name, "::", "/")+".rb")
	if !l.isFile(path) {
		return nil
	}
	return &Plugin{Kind: kind, Name: name, Path: path, Module: module, Lib: lib}
}

// LibDirs returns the lib folder of every module that has one, in the order of
// the modulepath: Ruby's load path.
func (l *Loader) LibDirs() []string {
	var dirs []string
	for _, module := range l.env.PluginModules() {
		if info, err := os.Stat(module.Path("lib")); err == nil && info.IsDir() {
			dirs = append(dirs, module.Path("lib"))
		}
	}
	return dirs
}

// Require returns the file that Ruby would load for a path below lib, such as
// "puppet_x/stdlib.rb": that of the first module that has one.
func (l *Loader) Require(relative string) (string, bool) {
	relative = filepath.Clean(relative)
	for _, module := range l.modulesWith(relative) {
		if path := module.Dir + "/lib/" + relative; l.isFile(path) {
			return path, true
		}
	}
	return "", false
}

// ResourceType returns the first module's Ruby type of a name, or nil.
func (l *Loader) ResourceType(name string) *Plugin {
	if found := l.index(ResourceType)[strings.ToLower(name)]; len(found) > 0 {
		return found[0]
	}
	return nil
}

// ResourceTypeNames lists the modules' Ruby types.
func (l *Loader) ResourceTypeNames() []string { return slices.Sorted(maps.Keys(l.index(ResourceType))) }

// Providers returns the modules' providers of a type, sorted by name. Of two
// with one name, the first on the modulepath counts.
func (l *Loader) Providers(typeName string) []*Plugin {
	if parts := segments(typeName); len(parts) != 1 {
		return nil
	}
	index := l.indexOf(Provider, Provider.Dir()+"/"+strings.ToLower(typeName))
	var providers []*Plugin
	for _, name := range slices.Sorted(maps.Keys(index)) {
		providers = append(providers, index[name][0])
	}
	return providers
}

// Facts returns every module's lib/facter/*.rb, in the order of the modulepath.
func (l *Loader) Facts() []*Plugin { return l.list(Fact, Fact.Dir()) }

func (l *Loader) index(kind Kind) map[string][]*Plugin { return l.indexOf(kind, kind.Dir()) }

func (l *Loader) indexOf(kind Kind, dir string) map[string][]*Plugin {
	index, _ := l.indexes.get(dir, func() (map[string][]*Plugin, error) {
		index := map[string][]*Plugin{}
		for _, plugin := range l.list(kind, dir) {
			index[plugin.Name] = append(index[plugin.Name], plugin)
		}
		return index, nil
	})
	return index
}

// libFolder is one module's copy of a folder below lib.
type libFolder struct {
	module  *settings.Module
	entries []os.DirEntry
}

func (l *Loader) libFolders(dir string) []libFolder {
	folders, _ := l.folders.get(dir, func() ([]libFolder, error) {
		var folders []libFolder
		for _, module := range l.modulesWith(dir) {
			entries, _ := os.ReadDir(module.Dir + "/lib/" + dir) // an unreadable folder is empty
			folders = append(folders, libFolder{module, entries})
		}
		return folders, nil
	})
	return folders
}

// modulesWith returns the modules that may have a path below lib. One listing of
// the parent answers for all that is in it, such as the providers of every type.
func (l *Loader) modulesWith(path string) []*settings.Module {
	parent := filepath.Dir(path)
	if !filepath.IsLocal(path) || parent == "." {
		return l.env.PluginModules()
	}
	owners, _ := l.owners.get(parent, func() (map[string][]*settings.Module, error) {
		owners := map[string][]*settings.Module{}
		for _, folder := range l.libFolders(parent) {
			for _, entry := range folder.entries {
				owners[entry.Name()] = append(owners[entry.Name()], folder.module)
			}
		}
		return owners, nil
	})
	return owners[filepath.Base(path)]
}

// list returns the Ruby files directly in one folder of each module's lib.
func (l *Loader) list(kind Kind, dir string) []*Plugin {
	var plugins []*Plugin
	for _, folder := range l.libFolders(dir) {
		lib := folder.module.Dir + "/lib"
		for _, entry := range folder.entries {
			if name, ok := strings.CutSuffix(entry.Name(), ".rb"); ok && !entry.IsDir() && entry.Name()[0] != '.' {
				path := lib + "/" + dir + "/" + entry.Name()
				plugins = append(plugins, &Plugin{Kind: kind, Name: name, Path: path, Module: folder.module.Name, Lib: lib})
			}
		}
	}
	return plugins
}
