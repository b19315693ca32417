// Package spec runs specs that are written for rspec-puppet, without Puppet. RSpec runs
// in Ruby, and forks a worker for each core. Catalogs are compiled here and stay here:
// a matcher asks for the one resource or verdict that it needs.
//
//	spec.go       Run, and which files are specs
//	fixtures.go   filling spec/fixtures/modules from .fixtures.yml
//	sites.go      an environment for each set of settings that the specs use
//	worker.go     what one Ruby process asks
//	compile.go    an example's node, and its compile
//	catalog.go    what matchers ask of a catalog
//	relations.go  what that_requires and its like accept
//	coverage.go   the resources that were declared, and those that a matcher touched
//	lib/          the Ruby side, embedded; lib/bunraku/spec.rb maps it
package spec

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/ruby/child"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

//go:embed lib
var library embed.FS

// fixtureModules is where a project's specs find modules, unless they say otherwise.
const fixtureModules = "spec/fixtures/modules"

// Options describes a run of specs.
type Options struct {
	Settings *settings.Settings
	Log      diag.Logger
	// Dir is the absolute path of the project, in which RSpec runs.
	Dir string
	// Arguments are RSpec's, with the paths of the specs.
	Arguments []string
	// FactFolders add to FacterDB.
	FactFolders []string
	// Jobs is how many examples run at the same time.
	Jobs int
	// FailOnNotRun counts an example that could not be judged against the exit status.
	FailOnNotRun bool
}

// suite is what the processes of one run share.
type suite struct {
	ctx      context.Context
	sites    *sites
	coverage coverage
	// claimed counts the batches of examples that workers have taken.
	claimed atomic.Int64
	log     diag.Logger
}

// Run runs RSpec, which prints to this process's streams, and returns its exit status.
func Run(ctx context.Context, opts Options) (int, error) {
	// A node's facts must not choose the release, as they do on a server.
	s, err := opts.Settings.With(map[string]string{"puppet_version": opts.Settings.Release().Major})
	if err != nil {
		return 0, err
	}
	// Notices and warnings of thousands of compiles would bury RSpec's report.
	quiet := diag.LoggerFunc(func(e diag.Entry) {
		e.Level = diag.Debug
		opts.Log.Log(e)
	})
	run := &suite{ctx: ctx, sites: &sites{settings: s}, log: quiet}
	defer run.sites.close()
	env := &settings.Environment{Name: "rp_env", ModulePath: []string{filepath.Join(opts.Dir, fixtureModules)}}
	config := value.NewHash(5).
		SetField("arguments", value.Strings(opts.Arguments)).
		SetField("jobs", value.Int(opts.Jobs)).
		SetField("fact_folders", value.Strings(opts.FactFolders)).
		SetField("facter", value.String(facterVersion(s.Release()))).
		SetField("fail_on_not_run", value.Bool(opts.FailOnNotRun))
	status, err := compile.SiteAt(s, env).NewHost(ctx, quiet).Child().RunProgram(ctx, child.Program{
		Files: library, Main: "bunraku/spec", Config: config, Dir: opts.Dir, Forks: opts.Jobs, Attend: run.attend,
	})
	if ctx.Err() != nil {
		return 1, nil // RSpec has said that it was interrupted, and some examples never ran
	}
	return status, err
}

// facterVersion is that of the Facter in a release's packages, by which on_supported_os chooses among recorded facts.
func facterVersion(release *settings.Release) string {
	return map[string]string{"7": "4.3.0", "8": "4.10.0"}[release.Major]
}

// Paths lists what a project's folder spec holds, relative to the project. It leaves out
// the fixtures, which have other modules' specs, and acceptance tests, which change machines.
func Paths(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, "spec"))
	if err != nil {
		return nil, fmt.Errorf("cannot find the specs: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		isLeftOut := slices.Contains([]string{"fixtures", "acceptance", "acceptance_swarm", "system"}, name)
		if !isLeftOut && (isDir(filepath.Join(dir, "spec", name)) || strings.HasSuffix(name, "_spec.rb")) {
			paths = append(paths, filepath.Join("spec", name))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s has no specs", filepath.Join(dir, "spec"))
	}
	return paths, nil
}

// IsProject reports whether a path is a module or a control repository that has specs.
func IsProject(path string) bool { return isDir(filepath.Join(path, "spec")) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
