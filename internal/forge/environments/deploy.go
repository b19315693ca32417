// Package environments makes an environment of each branch of a control
// repository, by the rules of r10k and from its configuration file.
//
//	config.go   Config: an r10k.yaml
//	access.go   its keys, tokens and proxies, for git and the Forge
//	names.go    which branches become environments, and their names
//	deploy.go   Deploy: stage all, check, swap, purge, then postrun
//	build.go    one environment: whether it must change, and staging the new one
//	strays.go   what was edited or added in the old one, and what of that stays
//	record.go   what a deployment notes in each environment
//	basedir.go  a folder of environments: its lock and its staging folder
//	store.go    the modules that environments share
//	files.go    stamping, copying, swapping and protecting folders
//
// An environment in use is never edited. A whole new one is made beside it,
// and the two change places in one step.
package environments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/settings"
)

// Options says what to deploy, and how. Settings and Log are required.
type Options struct {
	Settings *settings.Settings
	Log      diag.Logger
	// Only lists the environments to deploy, each by its own name or its branch's. Empty is all.
	Only []string
	// Check, if set, is given each new environment before it is put in place, one at a time. An error keeps it out.
	Check func(ctx context.Context, name, dir string) error
	// Copy gives each environment modules of its own, and Noop changes only the cache.
	Copy, Noop bool
}

// Action is what became of an environment.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged"
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	// Failed is an environment that is as it was, since the new one could not be made.
	Failed Action = "failed"
)

// Outcome is the fate of one environment.
type Outcome struct {
	Name     string         `json:"name"`
	Path     string         `json:"path,omitempty"`
	Action   Action         `json:"action"`
	Branch   string         `json:"branch,omitempty"`
	Commit   string         `json:"commit,omitempty"`
	Previous string         `json:"previous,omitempty"`
	Modules  []ModuleChange `json:"modules,omitempty"`
	Error    string         `json:"error,omitempty"`
}

// ModuleChange is a module that came, went, or has another version.
type ModuleChange struct {
	Path     string `json:"path"`
	Previous string `json:"previous,omitempty"`
	Version  string `json:"version,omitempty"`
}

func (o *Outcome) fail(reason string) { o.Action, o.Error, o.Modules = Failed, reason, nil }

// deployment is one run of Deploy.
type deployment struct {
	Options
	config *Config
	bases  map[string]*basedir
	// wanted holds the branches that ask for each environment's path. More than one is a fault.
	wanted map[string][]*branch
}

// Deploy brings the environments up to date. One that fails stays as it was,
// and does not stop the others. There may be outcomes beside an error.
func Deploy(ctx context.Context, config *Config, options Options) ([]Outcome, error) {
	reason, locked := textOrSwitch(config.Deploy.WriteLock)
	if locked && !options.Noop {
		return nil, fmt.Errorf("%s has a write_lock: %s", config.path, reason)
	}
	for _, warning := range config.Warnings {
		warn(options.Log, "%s", diag.Render(warning))
	}
	d := &deployment{Options: options, config: config, bases: map[string]*basedir{}, wanted: map[string][]*branch{}}
	outcomes, err := d.run(ctx)
	for _, base := range d.bases {
		if err := base.close(); err != nil {
			warn(d.Log, "Could not clean up in %s: %v", base.path, err)
		}
	}
	if err != nil || d.Noop {
		return outcomes, err
	}
	return outcomes, d.postrun(ctx, outcomes)
}

func (d *deployment) run(ctx context.Context) ([]Outcome, error) {
	// The locks come before the fetches, so that the later of two deployments has the later commits.
	if err := d.openBases(ctx); err != nil {
		return nil, err
	}
	if err := d.findBranches(ctx); err != nil {
		return nil, err
	}
	builds, outcomes := d.selectBuilds()
	d.prepare(ctx, builds)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := d.activate(builds); err != nil {
		return nil, err
	}
	for _, b := range builds {
		outcomes = append(outcomes, b.outcome)
	}
	removed, err := d.purge()
	// A hook that deploys a branch which was just deleted has got what it asked for.
	outcomes = slices.DeleteFunc(outcomes, func(o Outcome) bool {
		return o.Path == "" && slices.ContainsFunc(removed, func(gone Outcome) bool { return gone.Name == o.Name })
	})
	return append(outcomes, removed...), err
}

func (d *deployment) openBases(ctx context.Context) error {
	sources := slices.SortedFunc(maps.Values(d.config.Sources), func(a, b *source) int { return cmp.Compare(a.BaseDir, b.BaseDir) })
	for _, s := range sources {
		// Two names for one folder would wait for each other's lock, and purge each other's environments.
		for path := range d.bases {
			if isSameFolder(path, s.BaseDir) {
				s.BaseDir = path
			}
		}
		if d.bases[s.BaseDir] != nil {
			continue
		}
		base, err := openBasedir(ctx, s.BaseDir, d.Options)
		if err != nil {
			return err
		}
		d.bases[s.BaseDir] = base
	}
	return nil
}

func isSameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// findBranches fails if any source does, since nobody could then tell which environments are to go.
func (d *deployment) findBranches(ctx context.Context) error {
	conf, err := d.config.over(d.Settings)
	if err != nil {
		return err
	}
	fetcher, err := forge.NewFetcher(forge.FetchOptions{
		Settings: conf, Log: d.Log, Jobs: d.config.PoolSize, GitEnv: d.config.gitEnv,
		ObeyForge: d.config.Forge.AllowPuppetfileOverride, KeepSpec: !d.config.Deploy.ExcludeSpec,
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(d.config.Sources)) {
		s := d.config.Sources[name]
		branches, err := s.branches(ctx, fetcher, d.Log)
		if err != nil {
			return fmt.Errorf("cannot read the source %s, so nothing was changed: %w", name, err)
		}
		for _, b := range branches {
			path := filepath.Join(s.BaseDir, b.name)
			d.wanted[path] = append(d.wanted[path], b)
		}
	}
	return nil
}

// selectBuilds returns the environments to work on, and the failures of those that cannot be.
func (d *deployment) selectBuilds() (builds []*build, refused []Outcome) {
	unmatched := map[string]bool{}
	for _, asked := range d.Only {
		unmatched[asName(asked)] = true
	}
	asked := maps.Clone(unmatched)
	for _, path := range slices.Sorted(maps.Keys(d.wanted)) {
		b := d.wanted[path][0]
		if len(asked) > 0 && !asked[asName(b.name)] {
			continue
		}
		delete(unmatched, asName(b.name))
		outcome := Outcome{Name: b.name, Path: path, Action: Unchanged, Branch: b.ref, Commit: b.commit}
		if len(d.wanted[path]) > 1 {
			other := d.wanted[path][1]
			outcome.fail(fmt.Sprintf("the branches %s of %s and %s of %s both have this name", b.ref, b.source.name, other.ref, other.source.name))
			refused = append(refused, outcome)
			continue
		}
		base := d.bases[b.source.BaseDir]
		builds = append(builds, &build{
			branch: b, config: d.config, options: d.Options, base: base,
			path: path, staged: filepath.Join(base.staging, b.name), outcome: outcome,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(unmatched)) {
		refused = append(refused, Outcome{Name: name, Action: Failed, Error: "no source has a branch for it"})
	}
	return builds, refused
}

func (b *build) isStaged() bool { return b.outcome.Action == Created || b.outcome.Action == Updated }

// prepare stages the environments in parallel, and then checks each.
func (d *deployment) prepare(ctx context.Context, builds []*build) {
	var workers errgroup.Group
	// Half of a build's time is spent waiting for git.
	workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, b := range builds {
		workers.Go(func() error {
			if err := b.prepare(ctx); err != nil {
				b.outcome.fail(b.shorten(diag.Render(err)))
			}
			return nil
		})
	}
	_ = workers.Wait() // Each build keeps its own error.
	for _, b := range builds {
		if d.Check == nil || !b.isStaged() || ctx.Err() != nil {
			continue
		}
		if err := d.Check(ctx, b.name, b.staged); err != nil {
			b.outcome.fail(b.shorten(diag.Render(err)))
		}
	}
}

func (d *deployment) activate(builds []*build) error {
	if d.Noop {
		return nil
	}
	for _, base := range d.bases {
		staged := slices.ContainsFunc(builds, func(b *build) bool { return b.base == base && b.isStaged() })
		if !staged && len(base.store.added) == 0 {
			continue
		}
		if err := base.sync(); err != nil {
			return err
		}
	}
	for _, b := range builds {
		if !b.isStaged() {
			continue
		}
		if err := b.activate(); err != nil {
			b.outcome.fail(err.Error())
		}
	}
	return nil
}

// purge removes whatever a basedir holds that is no branch's environment.
func (d *deployment) purge() (outcomes []Outcome, failure error) {
	if !d.config.purges(purgeDeployment) {
		return nil, nil
	}
	for _, dir := range slices.Sorted(maps.Keys(d.bases)) {
		entries, err := os.ReadDir(dir)
		if err != nil && !host.IsAbsent(err) {
			failure = errors.Join(failure, err)
		}
		for _, entry := range entries {
			name, path := entry.Name(), filepath.Join(dir, entry.Name())
			if d.wanted[path] != nil || name[0] == '.' || name == "lost+found" || d.holdsBasedir(path) {
				continue
			}
			outcome := Outcome{Name: name, Path: path, Action: Removed}
			if !d.Noop {
				if err := d.bases[dir].remove(name); err != nil {
					outcome.fail(err.Error())
				}
			}
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes, failure
}

func (d *deployment) holdsBasedir(path string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(d.bases)), func(dir string) bool { return strings.HasPrefix(dir+"/", path+"/") })
}

// postrun runs even if nothing changed. As in r10k, $modifiedenvs is every environment that was asked for.
func (d *deployment) postrun(ctx context.Context, outcomes []Outcome) error {
	if len(d.config.Postrun) == 0 {
		return nil
	}
	var names, args []string
	for _, outcome := range outcomes {
		if outcome.Action != Removed && outcome.Action != Failed {
			names = append(names, outcome.Name)
		}
	}
	for _, arg := range d.config.Postrun {
		args = append(args, strings.ReplaceAll(arg, "$modifiedenvs", strings.Join(names, " ")))
	}
	// Its arguments may hold a token, so messages have only the program.
	output, err := host.Output(ctx, host.Command{Args: args, Label: args[0], KeepUserEnv: true, KeepLocale: true, Combine: true, Abridge: true})
	if err != nil {
		return fmt.Errorf("the deployment is done, but its postrun failed: %w", err)
	}
	if output != "" {
		d.Log.Log(diag.Entry{Level: diag.Info, Message: "postrun: " + strings.TrimSpace(output)})
	}
	return nil
}
