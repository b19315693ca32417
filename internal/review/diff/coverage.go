package diff

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/lang/hiera"
	"bunraku/internal/lang/loader"
	"bunraku/internal/review"
	"bunraku/internal/settings/setting"
)

// Uncompared is what may change the nodes, though no catalog here shows it.
type Uncompared struct {
	// Files are code and data that differ, and that no compile read.
	Files []string `json:"files"`
	// Plugins differ too, and run on the nodes: facts, types and providers.
	Plugins []string `json:"plugins"`
	// Collectors names the catalogs that would collect from other nodes, which only a server knows.
	Collectors []string `json:"collectors"`
}

// coverage watches which of the files that differ the compiles read, by any way.
type coverage struct {
	old, new *side
	// changed holds paths in the working tree.
	changed []string
	opens   *opens
}

func watchCoverage(ctx context.Context, old, new *side) (*coverage, error) {
	commands := [][]string{{"diff", "--name-only", "-z", "--no-renames", old.commit}, {"ls-files", "-z", "--others", "--exclude-standard"}}
	if new.temp != "" {
		commands = [][]string{append(commands[0], new.commit)}
	}
	c := &coverage{old: old, new: new}
	var copies []string
	for _, args := range commands {
		listing, err := git(ctx, old.top, []string{"GIT_OPTIONAL_LOCKS=0"}, args...)
		if err != nil {
			return nil, err
		}
		for name := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
			path := filepath.Join(old.top, name)
			// The temporary folder may be in the working tree, and a submodule or a link may be a folder.
			info, _ := os.Stat(path)
			if review.Within(path, old.temp) || new.temp != "" && review.Within(path, new.temp) || info != nil && info.IsDir() {
				continue
			}
			c.changed, copies = append(c.changed, path), append(copies, path, old.temp+path, new.temp+path)
		}
	}
	c.opens = watchOpens(copies)
	return c, nil
}

// requireOwnFiles fails if a revision's compiles read the working tree, as Ruby or a program
// may by an absolute path. Both sides then see one text, and a change to it shows nowhere.
func (c *coverage) requireOwnFiles(ctx context.Context, unchanged []pair) error {
	// The working tree's compiles read there by right. So this only finds the files to ask about.
	suspects := slices.DeleteFunc(slices.Clone(c.changed), func(path string) bool {
		_, located := c.new.located.Load(path)
		return !c.opens.has(path) || c.new.temp == "" && (located || c.opens.has(c.old.temp+path))
	})
	if len(suspects) == 0 {
		return nil
	}
	alone := watchOpens(suspects)
	defer alone.close()
	c.old.repo.EndRuby() // It may remember what it has read.
	err := review.Each(ctx, len(unchanged), func(i int) error {
		return c.old.repo.Compile(ctx, *unchanged[i][0], false, diag.LoggerFunc(quiet), func(*review.Compiled) {})
	})
	i := slices.IndexFunc(suspects, alone.has)
	if err != nil || i < 0 {
		return err
	}
	return &diag.Error{
		Message: fmt.Sprintf("cannot compare %s: code at %s reads the working tree's, by its absolute path", suspects[i], c.old.revision),
		Hint:    "Have that function or program find the file from its own place, or read it with file().",
	}
}

var (
	plugin     = regexp.MustCompile(`^(facts\.d|lib/facter|lib/puppet/(type|provider))/`)
	moduleCode = regexp.MustCompile(`^(manifests|functions|types|templates|files|data|lib)/`)
)

func (c *coverage) uncompared() (files, plugins []string) {
	env := c.new.repo.Site.Environment
	var places, modulePath []string
	for _, dir := range env.ModulePath {
		modulePath = append(modulePath, c.new.outside(resolved(dir)))
	}
	for _, config := range []string{c.new.repo.Site.Settings.String(setting.HieraConfig), filepath.Join(c.new.repo.Dir, "hiera.yaml")} {
		if source, err := loader.ReadSource(config); err == nil {
			places = append(places, hiera.Places(source, c.new.repo.Site.Settings.String(setting.CodeDir), env.Name)...)
		}
	}
	places = append(places, env.Manifest)
	for i, place := range places {
		places[i] = c.new.outside(resolved(place))
	}
	home := resolved(c.new.home)
	for _, path := range c.changed {
		inModule := pathInModule(path, modulePath)
		if c.new.repo.Module != "" {
			inModule = strings.TrimPrefix(path, home+"/")
		}
		inPlace := slices.ContainsFunc(places, func(place string) bool { return place != "" && place != home && review.Within(path, place) })
		read := c.opens.has(c.old.temp+path) || c.opens.has(c.new.temp+path) || !c.opens.watches(c.old.temp+path) && !c.opens.watches(c.new.temp+path)
		name := strings.TrimPrefix(path, home+"/")
		switch {
		case plugin.MatchString(inModule):
			plugins = append(plugins, name)
		case !read && (inPlace || moduleCode.MatchString(inModule)):
			files = append(files, name)
		}
	}
	return files, plugins
}

// pathInModule returns what follows a module's folder in a path, or "".
func pathInModule(path string, modulePath []string) string {
	for _, dir := range modulePath {
		if review.Within(path, dir) {
			_, rest, _ := strings.Cut(strings.TrimPrefix(path, dir+"/"), "/")
			return rest
		}
	}
	return ""
}
