package loader

import (
	"path/filepath"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/syntax"
)

// Alias is a type alias in a file of its own.
type Alias struct {
	Def  *syntax.TypeAlias
	File *File
}

// Alias finds a type alias by a name in any case, and returns nil if there is
// none. A module's own name finds its types/init_typeset.pp. A member of a
// TypeSet has no file: the caller asks for each shorter name in turn.
func (l *Loader) Alias(name string) (*Alias, error) {
	return l.aliases.get(name, func() (*Alias, error) { return l.findAlias(name) })
}

func (l *Loader) findAlias(name string) (*Alias, error) {
	parts := segments(name)
	if parts == nil {
		return nil, nil
	}
	name = strings.Join(parts, "::")
	if l.env.Dir != "" && (len(parts) == 1 || parts[0] == "environment") {
		if path := filepath.Join(l.env.Dir, "types", filepath.Join(parts...)+".pp"); l.isFile(path) {
			return l.aliasAt(path, "", name)
		}
	}
	module, ok := l.env.Module(parts[0])
	if !ok {
		return nil, nil
	}
	local := "init_typeset"
	if len(parts) > 1 {
		local = filepath.Join(parts[1:]...)
	}
	alias, err := l.aliasAt(module.Dir+"/types/"+local+".pp", module.Name, name)
	if !isAbsent(err) {
		return alias, err
	}
	if plugin := l.pluginAt(DataType, module.Dir, module.Name, name); plugin != nil {
		return nil, diag.Errorf(diag.Pos{}, "Data types written in Ruby are not supported: %s", plugin.Path)
	}
	return nil, nil
}

func (l *Loader) aliasAt(path, module, name string) (*Alias, error) {
	file, def, err := sole[*syntax.TypeAlias](l, path, module, "type", name)
	if err != nil {
		return nil, err
	}
	if strings.ToLower(def.Name) != name {
		return nil, diag.Errorf(def.At, "The code loaded from %s produced type with the wrong name, expected '%s', actual '%s'", path, name, def.Name)
	}
	return &Alias{Def: def, File: file}, nil
}

// AliasNames lists type aliases for suggestions, as ClassNames does classes.
func (l *Loader) AliasNames(near string) []string {
	var names []string
	for _, module := range l.modulesNear(near) {
		for _, name := range namesUnder(module.Path("types"), ".pp") {
			parts := strings.Split(module.Name+"::"+name, "::")
			for i, part := range parts {
				if part != "" {
					parts[i] = strings.ToUpper(part[:1]) + part[1:]
				}
			}
			names = append(names, strings.Join(parts, "::"))
		}
	}
	return names
}
