package environments

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/forge"
	"bunraku/internal/host"
)

// survey is how a deployed environment differs from its record.
type survey struct {
	// edited lists the deployed files and modules that have changed or gone.
	edited []string
	// strays lists what no deployment put there, each folder before its entries.
	strays []string
}

// surveyOf compares a folder with its record. A file with no stamp counts as unchanged.
func surveyOf(dir string, made *record) (survey, error) {
	var found survey
	seen := map[string]bool{}
	err := walk(dir, func(relative string, entry fs.DirEntry) error {
		_, isModule := made.Modules[relative]
		if isModule || slices.Contains(bookkeeping, relative) {
			return skip(entry)
		}
		recorded, deployed := made.Files[relative]
		if !deployed {
			found.strays = append(found.strays, relative)
			return nil
		}
		seen[relative] = true
		current, err := stamp(filepath.Join(dir, relative), entry)
		if recorded != "" && current != recorded {
			found.edited = append(found.edited, relative)
		}
		return err
	})
	for relative, recorded := range made.Files {
		if !seen[relative] && recorded != "" {
			found.edited = append(found.edited, relative)
		}
	}
	for relative, module := range made.Modules {
		if stampTree(filepath.Join(dir, relative)) != module.Stamp {
			found.edited = append(found.edited, relative)
		}
	}
	slices.Sort(found.edited)
	return found, err
}

// purgeRules says which strays an environment keeps, as r10k's purge levels do.
type purgeRules struct {
	config *Config
	// moduleDirs are the folders that the Puppetfile fills. Local and fetched are its modules.
	moduleDirs, local, fetched []string
	// committed holds the paths of the commit.
	committed map[string]string
}

func newPurgeRules(config *Config, file *forge.Puppetfile, choices []*forge.Choice, committed map[string]string) purgeRules {
	rules := purgeRules{config: config, committed: committed}
	for _, choice := range choices {
		if choice.Kind == forge.Local {
			rules.local = append(rules.local, choice.Path)
		} else {
			rules.fetched = append(rules.fetched, choice.Path)
		}
		rules.moduleDirs = append(rules.moduleDirs, filepath.Dir(choice.Path))
	}
	for _, dir := range file.ModuleDirs {
		rules.moduleDirs = append(rules.moduleDirs, strings.TrimPrefix(dir, filepath.Dir(file.Path)+"/"))
	}
	return rules
}

// keeps reports whether a stray stays. In a folder of modules, the level puppetfile
// decides, and only about that folder's own entries. Elsewhere the level environment does.
func (r purgeRules) keeps(stray string) bool {
	var lineage []string
	for part := stray; part != "."; part = filepath.Dir(part) {
		lineage = append(lineage, part)
	}
	isNeeded := slices.ContainsFunc(r.local, func(module string) bool {
		return slices.Contains(lineage, module) || strings.HasPrefix(module, stray+"/")
	})
	switch {
	case slices.ContainsFunc(r.fetched, func(module string) bool { return slices.Contains(lineage, module) }):
		return false
	case isNeeded || slices.ContainsFunc(lineage, r.isAllowed):
		return true
	}
	for _, part := range lineage {
		parent := filepath.Dir(part)
		if parent != "." && slices.Contains(r.moduleDirs, parent) {
			_, isCommitted := r.committed[part]
			return isCommitted || !r.config.purges(purgePuppetfile)
		}
	}
	return !r.config.purges(purgeEnvironment)
}

func (r purgeRules) isAllowed(relative string) bool {
	return slices.ContainsFunc(r.config.Deploy.PurgeAllowlist, func(pattern string) bool {
		return matchSegments(strings.Split(path.Clean("/" + pattern)[1:], "/"), strings.Split(relative, "/"))
	})
}

// matchSegments matches a path as Ruby's File.fnmatch? does with FNM_PATHNAME
// and FNM_DOTMATCH: "**/" stands for any folders, or none.
func matchSegments(pattern, segments []string) bool {
	switch {
	case len(pattern) == 0 || len(segments) == 0:
		return len(pattern) == len(segments)
	case pattern[0] == "**" && len(pattern) > 1:
		return matchSegments(pattern[1:], segments) || matchSegments(pattern, segments[1:])
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern[0], "[!", "[^"), segments[0])
	return matched && matchSegments(pattern[1:], segments[1:])
}

// carry gives a staged environment a stray of the old one, with its owner and
// mode, unless the new commit has something in its way.
func carry(old, staged, relative string) error {
	from, to := filepath.Join(old, relative), filepath.Join(staged, relative)
	if parent := filepath.Dir(relative); parent != "." {
		if err := carry(old, staged, parent); err != nil {
			return err
		}
		if !isRealFolder(staged, parent) {
			return nil
		}
	}
	if exists(to) {
		return nil
	}
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		return copyLink(from, to)
	case !info.IsDir():
		// The old environment is about to go, so this link will be the only one.
		return os.Link(from, to)
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	uid, gid, mode := host.Ownership(info)
	if os.Geteuid() == 0 {
		if err := os.Lchown(to, uid, gid); err != nil {
			return err
		}
	}
	return host.Chmod(to, mode)
}

// isRealFolder reports whether a path beneath root is a folder that is reached through no link.
func isRealFolder(root, relative string) bool {
	for ; relative != "."; relative = filepath.Dir(relative) {
		info, err := os.Lstat(filepath.Join(root, relative))
		if err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}
