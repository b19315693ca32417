package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/lang/loader"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/review"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value/json"
)

func (c *checker) checkCode(ctx context.Context) error {
	paths := c.codePaths()
	erb := c.repo.Site.NewHost(ctx, diag.LoggerFunc(func(diag.Entry) {}))
	defer erb.Close()
	var oneRuby sync.Mutex
	for _, path := range paths {
		if filepath.Ext(path) == ".pp" {
			c.result.Summary.Manifests++
		} else {
			c.result.Summary.Templates++
		}
	}
	if source, err := loader.ReadSource(filepath.Join(c.repo.Root, "metadata.json")); err == nil {
		_, err = json.Parse(source)
		c.report(Configuration, Error, err, nil)
	}
	return c.eachFile(ctx, paths, func(_ int, source *diag.Source) {
		c.noteNames(source.Text)
		switch filepath.Ext(source.Name) {
		case ".pp":
			c.checkManifest(source)
		case ".epp":
			template, err := syntax.ParseTemplate(source)
			if c.report(Syntax, Error, inFile(err, source.Name), nil); err == nil {
				c.reportDoubts(template.Warnings, template.Strict)
				c.noteCode(template)
			}
		default:
			c.noteERB(source)
			oneRuby.Lock()
			defer oneRuby.Unlock()
			if fault, err := erb.CheckTemplate(source); fault != nil {
				c.report(Syntax, Error, fault, nil)
			} else if err != nil {
				c.report(Configuration, Warning, diag.Errorf(diag.At(source.Name, 0), "Not checked: %w", err), nil)
			}
		}
	})
}

// eachFile reads and checks files on all cores, and lists them in the result.
func (c *checker) eachFile(ctx context.Context, paths []string, check func(i int, source *diag.Source)) error {
	items := make([]Item, len(paths))
	err := review.Each(ctx, len(paths), func(i int) error {
		start := time.Now()
		source, err := loader.ReadSource(paths[i])
		switch {
		case err == nil:
			check(i, source)
		case errors.Is(err, fs.ErrNotExist):
			// It was listed, so it is a link, perhaps to what only the server has. A compile that needs it fails.
			target, _ := os.Readlink(paths[i])
			c.report(Configuration, Warning, diag.Errorf(diag.At(paths[i], 0), "Not checked: it is a link to %s, which is not here", target), nil)
		default:
			c.report(Configuration, Error, inFile(err, paths[i]), nil)
		}
		items[i] = Item{Name: c.repo.Shorten(paths[i], c.result.base), Seconds: seconds(start)}
		return nil
	})
	c.result.Files = append(c.result.Files, items...)
	return err
}

func inFile(err error, path string) error { return diag.Locate(err, diag.At(path, 0)) }

// codePaths lists the repository's own manifests and templates.
func (c *checker) codePaths() []string {
	var paths []string
	_ = fs.WalkDir(os.DirFS(c.repo.Root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(c.repo.Root, relative)
		switch {
		case relative == "." && err == nil:
		case err != nil:
			c.report(Configuration, Error, inFile(err, path), nil)
		case entry.IsDir() && c.holdsNoCode(path):
			return fs.SkipDir
		case entry.IsDir(), entry.Name()[0] == '.':
		case filepath.Ext(path) == ".epp", filepath.Ext(path) == ".pp" && c.folderInModule(path) != "templates",
			filepath.Ext(path) == ".erb" && c.folderInModule(path) == "templates":
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// holdsNoCode leaves out Bolt's plans, which are another dialect, and a module's files, where .pp is also SELinux's.
func (c *checker) holdsNoCode(dir string) bool {
	inRoot := slices.Contains([]string{"plans", "vendor", "pkg", "node_modules"}, strings.TrimPrefix(dir, c.repo.Root+"/"))
	isModules := slices.ContainsFunc(c.repo.Site.Environment.ModulePath, func(path string) bool { return review.Within(path, dir) })
	return filepath.Base(dir)[0] == '.' || !c.repo.Owns(dir) || inRoot && !isModules ||
		slices.Contains([]string{"files", "plans", "spec", "lib"}, c.folderInModule(dir))
}

// folderInModule returns the part of a path that follows its module's folder, such as "manifests", or "".
func (c *checker) folderInModule(path string) string {
	for _, dir := range c.repo.Site.Environment.ModulePath {
		if rest, ok := strings.CutPrefix(path, dir+"/"); ok {
			if parts := strings.SplitN(rest, "/", 3); len(parts) > 1 {
				return parts[1]
			}
		}
	}
	return ""
}

func (c *checker) checkManifest(source *diag.Source) {
	var misplaced error
	if slices.Contains([]string{"manifests", "functions", "types"}, c.folderInModule(source.Name)) {
		// Through the loader, so that the compiles need not parse it again.
		var file *loader.File
		if file, misplaced = c.repo.Site.Loader.File(source.Name); misplaced == nil {
			c.reportDoubts(file.Warnings, file.Strict)
			c.noteCode(file.Body)
			return
		}
	}
	program, err := syntax.Parse(source)
	if c.report(Syntax, Error, inFile(err, source.Name), nil); err == nil {
		c.report(Misplaced, Warning, misplaced, nil)
		c.reportDoubts(program.Warnings, program.Strict)
		c.noteCode(program.Body)
	}
}

func (c *checker) reportDoubts(warnings, strict []*diag.Error) {
	for _, warning := range warnings {
		c.report(Syntax, Warning, warning, nil)
	}
	if level := c.repo.Site.Settings.String(setting.Strict); level != "off" {
		for _, fault := range strict {
			c.report(Syntax, Severity(level), fault, nil)
		}
	}
}
