package loader

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/settings"
)

// Function is a function of the environment or of a module. Either Def and
// File are set, or Ruby is.
type Function struct {
	Def  *syntax.FunctionDef
	File *File
	Ruby *Plugin
	// HasRivals is set if other modules have a function of the name, which code elsewhere may get.
	HasRivals bool
}

// Function finds a function for code in the module from, which may be "". It
// returns nil if there is none. Built-in functions come before all of these.
func (l *Loader) Function(name, from string) (*Function, error) {
	if strings.Contains(name, "::") {
		from = "" // Only a name without a module can mean different functions.
	}
	return l.functions.get(from+" "+name, func() (*Function, error) { return l.findFunction(name, from) })
}

func (l *Loader) findFunction(name, from string) (*Function, error) {
	parts := segments(name)
	if parts == nil {
		return nil, nil
	}
	name = strings.Join(parts, "::")
	if l.env.Dir != "" && (len(parts) == 1 || parts[0] == "environment") {
		if f, err := l.functionIn(l.env.Dir, "", parts, parts); f != nil || err != nil {
			return f, err
		}
	}
	if len(parts) > 1 {
		module, ok := l.env.Module(parts[0])
		if !ok {
			module = l.env.Synced
		}
		if module == nil {
			return nil, nil
		}
		return l.functionIn(module.Dir, module.Name, parts, parts[1:])
	}
	candidates := slices.Concat(l.index(RubyFunction)[name], l.index(LegacyFunction)[name])
	if len(candidates) == 0 {
		return l.hiddenFunction(name), nil
	}
	return &Function{Ruby: l.nearest(candidates, from), HasRivals: len(candidates) > 1}, nil
}

// hiddenFunction looks where only the autoloader of Puppet's older API does. Sites depend on that
// unawares, as when an old stdlib in the basemodulepath has a function that the environment's has dropped.
func (l *Loader) hiddenFunction(name string) *Function {
	for _, module := range l.env.HiddenModules() {
		if plugin := l.pluginAt(LegacyFunction, module.Dir, module.Name, name); plugin != nil {
			return &Function{Ruby: plugin}
		}
	}
	return nil
}

// functionIn looks below one folder. A function in Ruby has its whole name in
// its path; one in Puppet has only the parts given as local.
func (l *Loader) functionIn(dir, module string, parts, local []string) (*Function, error) {
	name := strings.Join(parts, "::")
	if plugin := l.pluginAt(RubyFunction, dir, module, name); plugin != nil {
		return &Function{Ruby: plugin}, nil
	}
	path := filepath.Join(dir, "functions", filepath.Join(local...)+".pp")
	if !l.isFile(path) {
		if plugin := l.pluginAt(LegacyFunction, dir, module, name); plugin != nil && len(parts) == 1 {
			return &Function{Ruby: plugin}, nil
		}
		return nil, nil
	}
	file, def, err := sole[*syntax.FunctionDef](l, path, module, "function", name)
	if err != nil {
		return nil, err
	}
	if def.Name != name {
		return nil, diag.Errorf(def.At, "The code loaded from %s produced function with the wrong name, expected %s, actual %s", path, name, def.Name)
	}
	return &Function{Def: def, File: file}, nil
}

// sole returns the definition that is all of a file.
func sole[T syntax.Definition](l *Loader, path, module, kind, name string) (*File, T, error) {
	var def T
	file, err := l.parse(path, module)
	if err != nil {
		return nil, def, err
	}
	fault, ok := "", false
	if len(file.Definitions) > 0 {
		def, ok = file.Definitions[0].(T)
	}
	switch {
	case len(file.Definitions) == 0:
		fault = "does not define the " + kind + " '" + name + "' - it is empty."
	case len(file.Definitions) > 1:
		fault = "must contain only the " + kind + " '" + name + "' - it has additional definitions."
	case !ok:
		fault = "does not define the " + kind + " '" + name + "' - no " + kind + " found."
	case len(file.Body.Statements) > 1:
		fault = "contains additional logic - can only contain the " + kind + " '" + name + "'"
	default:
		return file, def, nil
	}
	return nil, def, diag.Errorf(diag.Pos{}, "The code loaded from %s %s", path, fault)
}

// nearest settles which of several modules' functions a module sees: its own,
// then those of its dependencies, then the first on the modulepath.
func (l *Loader) nearest(candidates []*Plugin, from string) *Plugin {
	if len(candidates) == 1 {
		return candidates[0]
	}
	order := append([]string{from}, l.dependencies(from)...)
	for _, module := range l.env.PluginModules() {
		order = append(order, module.Name)
	}
	return slices.MinFunc(candidates, func(a, b *Plugin) int {
		return slices.Index(order, a.Module) - slices.Index(order, b.Module)
	})
}

// dependencies returns the modules that a module's metadata.json names.
// Puppet reads broken metadata as none.
func (l *Loader) dependencies(name string) []string {
	module, ok := l.env.Module(name)
	if !ok {
		return nil
	}
	var metadata struct{ Dependencies []struct{ Name string } }
	if text, err := os.ReadFile(module.Path("metadata.json")); err != nil || json.Unmarshal(text, &metadata) != nil {
		return nil
	}
	var names []string
	for _, d := range metadata.Dependencies {
		names = append(names, d.Name[strings.LastIndexAny(d.Name, "/-")+1:])
	}
	return names
}

// FunctionNames lists functions for suggestions, as ClassNames does classes.
func (l *Loader) FunctionNames(near string) []string {
	var names []string
	for _, module := range l.modulesNear(near) {
		for _, name := range namesUnder(module.Path("functions"), ".pp") {
			names = append(names, module.Name+"::"+name)
		}
		names = append(names, namesUnder(module.Path("lib", RubyFunction.Dir()), ".rb")...)
		names = append(names, namesUnder(module.Path("lib", LegacyFunction.Dir()), ".rb")...)
	}
	return names
}

func (l *Loader) modulesNear(name string) []*settings.Module {
	if parts := segments(name); len(parts) > 1 {
		if module, ok := l.env.Module(parts[0]); ok {
			return []*settings.Module{module}
		}
	}
	return l.env.Modules()
}
