package forge

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/value/datatype"
)

// Module is a module's folder.
type Module struct {
	Dir string
	// Metadata is nil if there is no metadata.json, or if Fault says what is wrong with it.
	Metadata *Metadata
	Fault    error
}

// FullName returns owner-name, or the folder's name for want of metadata.
func (m *Module) FullName() string {
	if m.Metadata == nil {
		return filepath.Base(m.Dir)
	}
	return m.Metadata.Name.String()
}

// Label returns the full name and the version.
func (m *Module) Label() string {
	if m.Metadata == nil {
		return m.FullName() + " (???)"
	}
	return fmt.Sprintf("%s (v%s)", m.FullName(), m.Metadata.Version)
}

func (m *Module) dependencies() []Dependency {
	if m.Metadata == nil {
		return nil
	}
	return m.Metadata.Dependencies
}

// Installed is the modules on a module path.
type Installed struct {
	Path []string
	// All has every module, and Visible those that no earlier folder hides.
	All, Visible []*Module
	byFolder     map[string]*Module
	byName       map[string]*Module
	// users holds the visible modules that need each, once requiredBy has been asked.
	users map[*Module][]*Module
}

// Scan reads the modules on a module path.
func Scan(modulePath []string) *Installed {
	in := &Installed{byFolder: map[string]*Module{}, byName: map[string]*Module{}}
	for _, dir := range modulePath {
		if dir = filepath.Clean(dir); slices.Contains(in.Path, dir) {
			continue
		}
		in.Path = append(in.Path, dir)
		for _, found := range (&settings.Environment{ModulePath: []string{dir}}).Modules() {
			m := &Module{Dir: found.Dir}
			if m.Metadata, m.Fault = readMetadata(m.Dir); errors.Is(m.Fault, fs.ErrNotExist) {
				m.Fault = nil
			}
			if in.All = append(in.All, m); in.byFolder[found.Name] != nil {
				continue
			}
			in.byFolder[found.Name], in.Visible = m, append(in.Visible, m)
			if m.Metadata != nil && in.find(m.Metadata.Name) == nil {
				in.byName[m.Metadata.Name.key()] = m
			}
		}
	}
	return in
}

func (in *Installed) find(name Name) *Module { return in.byName[name.key()] }

func (in *Installed) requiredBy(m *Module) []*Module {
	if in.users == nil {
		in.users = map[*Module][]*Module{}
		for _, user := range in.Visible {
			for _, d := range user.dependencies() {
				needed := in.find(d.Name)
				earlier := in.users[needed]
				if needed != user && (earlier == nil || earlier[len(earlier)-1] != user) {
					in.users[needed] = append(earlier, user)
				}
			}
		}
	}
	return slices.Clone(in.users[m])
}

func (in *Installed) unreadable() (warnings []string) {
	for _, m := range in.Visible {
		if m.Fault != nil {
			warnings = append(warnings, fmt.Sprintf("Ignoring the metadata of %s: %v", m.Dir, m.Fault))
		}
	}
	return warnings
}

// Warnings describes each unreadable metadata.json and each unmet dependency.
func (in *Installed) Warnings() []string {
	warnings, unmet := in.unreadable(), map[string]string{}
	for _, m := range in.Visible {
		for _, d := range m.dependencies() {
			line := fmt.Sprintf("\n  %s requires %s", m.Metadata, d)
			if found := in.find(d.Name); found == nil {
				unmet[fmt.Sprintf("Missing dependency '%s':", d.Name)] += line
			} else if !d.Range.Includes(found.Metadata.Version) {
				unmet[fmt.Sprintf("Module %s fails to meet some dependencies:", found.Metadata)] += line
			}
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(unmet)) {
		warnings = append(warnings, heading+unmet[heading])
	}
	return warnings
}

// Removal says what to uninstall.
type Removal struct {
	// Name is a full name, or the folder's name of a module without metadata.
	Name string
	// Version is a range that the module must be in, or "".
	Version              string
	Force, IgnoreChanges bool
}

// Uninstall removes a module, and returns what it was.
func Uninstall(modulePath []string, r Removal) (*Module, error) {
	in := Scan(modulePath)
	m, err := in.pick(r)
	if err == nil && !r.Force && !r.IgnoreChanges {
		err = m.checkUnchanged("Use --ignore-changes to uninstall it anyway.")
	}
	if errors.Is(err, errNoRecord) {
		err = nil // Removing just this module is what was asked for.
	}
	if err == nil && !r.Force {
		err = in.checkUnused(m)
	}
	if err == nil {
		err = remove(m.Dir)
	}
	if err != nil {
		return nil, fmt.Errorf("Could not uninstall module '%s': %w", r.Name, err)
	}
	return m, nil
}

func (in *Installed) pick(r Removal) (*Module, error) {
	var wanted *datatype.SemVerRange
	if r.Version != "" {
		var err error
		if wanted, err = datatype.ParseSemVerRange(r.Version); err != nil {
			return nil, err
		}
	}
	var matches []*Module
	var names, places []string
	for _, m := range in.All {
		if names = append(names, m.FullName()); !strings.EqualFold(m.FullName(), strings.Replace(r.Name, "/", "-", 1)) {
			continue
		}
		places = append(places, m.Label()+" in "+filepath.Dir(m.Dir))
		if wanted == nil || m.Metadata != nil && wanted.Includes(m.Metadata.Version) {
			matches = append(matches, m)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, &diag.Error{Message: "there are several: " + strings.Join(places, ", "), Hint: "Choose one with --modulepath or --version."}
	case len(places) > 0:
		return nil, fmt.Errorf("no installed version matches %s: there is %s", r.Version, strings.Join(places, ", "))
	}
	missing := &diag.Error{Message: "it is not installed"}
	if m := in.byFolder[r.Name]; m != nil {
		missing.Hint = "Did you mean '" + m.FullName() + "'?"
		return nil, missing
	}
	return nil, missing.Suggest(r.Name, names)
}

func (in *Installed) checkUnused(m *Module) error {
	var users []string
	for _, user := range in.requiredBy(m) {
		users = append(users, user.Metadata.String())
	}
	if users == nil {
		return nil
	}
	return &diag.Error{Message: "it is required by " + strings.Join(users, ", "), Hint: "Use --force to uninstall it anyway."}
}
