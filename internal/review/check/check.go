// Package check finds what is wrong with a control repository or a module, before any node runs it.
//
//	check.go     Run, and the Result
//	findings.go  rules, and gathering like findings from many nodes
//	files.go     the syntax of manifests and templates
//	data.go      Hiera's files, and keys that nothing reads
//	variables.go legacy facts and unknown variables; scopes.go finds where code reads them
//	catalogs.go  compiles, and what a node would refuse
//	text.go, junit.go, sarif.go   the forms of output
package check

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/review"
)

// Result is all that one check found.
type Result struct {
	Findings []*Finding `json:"findings"`
	Files    []Item     `json:"-"`
	Catalogs []Item     `json:"catalogs"`
	Summary  Summary    `json:"summary"`

	// base is the folder that relative paths start from.
	base string
	// home is the file that stands for the project, for a finding that has none.
	home    string
	started time.Time
}

// Item is a file or a catalog that was checked.
type Item struct {
	Name string `json:"name"`
	// Resources counts those of a catalog that compiled.
	Resources int     `json:"resources"`
	Passed    bool    `json:"passed"`
	Seconds   float64 `json:"seconds"`
}

// Summary counts what was checked and found.
type Summary struct {
	Manifests int     `json:"manifests"`
	Templates int     `json:"templates"`
	DataFiles int     `json:"data_files"`
	Catalogs  int     `json:"catalogs"`
	Errors    int     `json:"errors"`
	Warnings  int     `json:"warnings"`
	Seconds   float64 `json:"seconds"`
}

// checker is one check in progress.
type checker struct {
	repo    *review.Repo
	result  *Result
	quiet   []Rule
	observe func(*review.Compiled)

	mutex    sync.Mutex
	findings map[findingID]*Finding
	excerpts map[diag.Pos]string
	// wanted holds the Hiera keys that a compile looked up, or that code or data names.
	wanted map[string]bool
	// classNames holds the candidates for a misspelt class, by its module.
	classNames map[string][]string

	variables variables
}

// Options says what to check and report.
type Options struct {
	Subjects []review.Subject
	// Base is the folder that paths are made relative to, where they are beneath it.
	Base string
	// Quiet lists the rules whose warnings are left out.
	Quiet []Rule
	// Observe, if set, is shown each compile. It is called for several at once.
	Observe func(*review.Compiled)
}

// Run checks a repository's files, and compiles its subjects.
func Run(ctx context.Context, repo *review.Repo, opts Options) (*Result, error) {
	subjects, base := opts.Subjects, opts.Base
	result := &Result{Findings: []*Finding{}, base: base, started: time.Now()}
	c := &checker{
		repo: repo, result: result, quiet: opts.Quiet,
		findings: map[findingID]*Finding{}, excerpts: map[diag.Pos]string{}, wanted: map[string]bool{}, classNames: map[string][]string{},
	}
	c.variables = variables{local: names{}, unknown: names{}, top: names{}}
	c.observe = opts.Observe
	c.checkProject()
	if err := c.checkCode(ctx); err != nil {
		return nil, err
	}
	entries, err := c.checkData(ctx)
	if err != nil {
		return nil, err
	}
	if s := result.Summary; s.Manifests+s.Templates+s.DataFiles == 0 {
		return nil, fmt.Errorf("%s has no manifests, templates or Hiera files", repo.Dir)
	}
	c.findUnknown()
	result.Catalogs = make([]Item, len(subjects))
	if err := review.Each(ctx, len(subjects), func(i int) (err error) {
		result.Catalogs[i], err = c.checkCatalog(ctx, subjects[i])
		return err
	}); err != nil {
		return nil, err
	}
	c.checkKeys(entries)
	c.reportVariables()
	result.home = result.Files[0].Name
	for _, name := range []string{"manifests/site.pp", "environment.conf", "metadata.json"} {
		if repo.Has(name) {
			result.home = repo.Shorten(filepath.Join(repo.Dir, name), base)
		}
	}
	c.conclude()
	return result, nil
}

// checkProject reports on the files that say what the project is made of.
func (c *checker) checkProject() {
	for _, warning := range c.repo.Site.Environment.Warnings {
		c.report(Configuration, Warning, warning, nil)
	}
	c.report(Configuration, Error, c.repo.PuppetfileFault, nil)
	c.report(Configuration, Warning, c.repo.NotInstalled(c.repo.Missing()), nil)
}

func seconds(since time.Time) float64 { return float64(time.Since(since).Milliseconds()) / 1000 }
