package account

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/types/record"
	"bunraku/internal/value"
)

// Purgeable spares the system's users, and those that the purge lists. Unlike
// in Puppet, unless_uid counts even when unless_system_user is false.
func (u user) Purgeable(purge *catalog.Resource) (bool, error) {
	entry, err := u.of.files.findUser(u.name, false)
	if entry == nil {
		return false, err
	}
	spared, _ := purge.Get("unless_uid")
	if slices.ContainsFunc(value.Flatten(spared), func(uid value.Value) bool { return uid.String() == strconv.Itoa(entry.UID) }) {
		return false, nil
	}
	limit, _ := purge.Get("unless_system_user")
	if limit.String() == "false" {
		return true, nil
	}
	if slices.Contains([]string{"root", "nobody", "bin", "noaccess", "daemon", "sys"}, u.name) {
		return false, nil
	}
	highest, err := strconv.Atoi(limit.String())
	if err != nil {
		highest, err = u.highestSystemUID()
	}
	return entry.UID > highest, err
}

func (u user) highestSystemUID() (int, error) {
	definitions, err := u.of.files.read("/etc/login.defs")
	for _, line := range definitions.entries {
		setting, _, _ := strings.Cut(line[0], "#")
		if words := strings.Fields(setting); len(words) == 2 && words[0] == "UID_MIN" {
			lowest, err := strconv.Atoi(words[1])
			return lowest - 1, err
		}
	}
	return 499, err
}

// keyFilePatterns returns the files of purge_ssh_keys, as they were declared.
func (u user) keyFilePatterns() []string {
	switch u.decl.Value("purge_ssh_keys").String() {
	case "false":
		return nil
	case "true":
		return []string{"~/.ssh/authorized_keys"}
	}
	return u.decl.Strings("purge_ssh_keys")
}

func cutHome(pattern string) (string, bool) {
	first, rest, found := strings.Cut(pattern, "/")
	return rest, found && (first == "~" || first == "%h")
}

func (u user) checkKeyFiles() {
	for _, pattern := range u.keyFilePatterns() {
		if _, inHome := cutHome(pattern); !inHome && !filepath.IsAbs(pattern) {
			u.decl.Fail("purge_ssh_keys", "Paths to keyfiles must be absolute, not %s", pattern)
		}
	}
}

// Generate removes the keys that purge_ssh_keys finds and the catalog does not declare for that file.
func (u user) Generate() ([]resource.Generated, error) {
	var generated []resource.Generated
	taken := map[string]bool{}
	for _, pattern := range u.keyFilePatterns() {
		path, err := u.keyFile(pattern)
		if err != nil {
			return nil, err
		}
		if path == "" {
			continue
		}
		names, err := record.AuthorizedKeyNames(u.of.run, path)
		if err != nil {
			return nil, fmt.Errorf("cannot purge SSH keys: %w", err)
		}
		for _, name := range names {
			declared, isDeclared := u.of.run.Catalog.Find(value.Ref{Type: "Ssh_authorized_key", Title: name})
			if isDeclared && u.keeps(declared, name, pattern, path) {
				continue
			}
			if isDeclared || taken[name] {
				name = record.QualifiedName(path, name)
			}
			taken[name] = true
			generated = append(generated, resource.Generated{Decl: u.keyRemoval(name, path)})
		}
	}
	return generated, nil
}

// keyFile returns "" for a file in the home of a user who has none yet.
func (u user) keyFile(pattern string) (string, error) {
	rest, inHome := cutHome(pattern)
	if !inHome {
		return pattern, nil
	}
	if home := u.decl.String("home"); home != "" {
		return filepath.Join(home, rest), nil
	}
	entry, err := u.of.files.findUser(u.name, false)
	if entry == nil {
		return "", err
	}
	return filepath.Join(entry.Home, rest), nil
}

// keeps reports whether a resource is that of the key with a name in one of the user's files.
func (u user) keeps(declared resource.Entry, name, pattern, path string) bool {
	homeOf := ""
	rest, inHome := cutHome(pattern)
	if inHome && rest == ".ssh/authorized_keys" {
		homeOf = u.name
	}
	// The resource may have the name only for its title.
	if declared.Instance != nil && declared.Instance.Name() != name {
		return false
	}
	return record.ManagesKeyIn(declared.Instance, path, homeOf)
}

func (u user) keyRemoval(name, path string) *catalog.Resource {
	decl := provider.Found("Ssh_authorized_key", name)
	decl.Pos = u.decl.Resource.Pos
	decl.Set("ensure", resource.Absent)
	decl.Set("target", value.String(path))
	decl.Set("user", value.String(u.name))
	return decl
}
