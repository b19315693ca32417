package environments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/host"
)

// build brings one environment up to date, beside the one that is in use.
type build struct {
	*branch
	config  *Config
	options Options
	base    *basedir
	// path is where the environment belongs, and staged is where the new one is made.
	path, staged string

	// old is the record of what is at path. It is empty if that is nothing, or is not known.
	old *record
	// unknown says that something is at path, and that no record tells what.
	unknown bool
	found   survey
	// installed gives the releases from a Forge that the old environment has.
	installed map[string]string

	file    *forge.Puppetfile
	choices []*forge.Choice
	outcome Outcome
}

// prepare finds out whether the environment must change, and if so stages the new one.
func (b *build) prepare(ctx context.Context) error {
	started := time.Now()
	if err := b.inspect(ctx); err != nil {
		return err
	}
	current, err := b.isCurrent(ctx)
	if err != nil || current {
		return err
	}
	b.outcome.Action = Created
	if exists(b.path) {
		b.outcome.Action = Updated
	}
	scratch, err := b.base.scratch()
	if err != nil {
		return err
	}
	if err := b.repo.Checkout(ctx, b.commit, b.staged, scratch); err != nil {
		return err
	}
	if err := b.choose(ctx, b.staged); err != nil {
		return err
	}
	b.outcome.Modules = b.moduleChanges()
	if b.options.Noop {
		return nil
	}
	made, err := b.fill()
	if err != nil {
		return err
	}
	if err := b.carryStrays(made); err != nil {
		return fmt.Errorf("cannot keep what was added to %s: %w", b.path, err)
	}
	if err := b.generateTypes(ctx); err != nil {
		return err
	}
	return writeRecords(b.staged, made, b.stripped, b.choices, started)
}

// inspect reads what is deployed now.
func (b *build) inspect(ctx context.Context) (err error) {
	b.old = &record{}
	if !isRealFolder(b.base.path, b.name) {
		b.unknown = exists(b.path)
		return nil
	}
	made, err := readRecord(b.path)
	if err != nil {
		return err
	}
	if made == nil {
		made = b.foreignRecord(ctx)
	} else {
		b.installed = made.releases()
	}
	if made == nil {
		b.unknown = true
		return nil
	}
	b.old, b.outcome.Previous = made, made.Commit
	b.found, err = surveyOf(b.path, made)
	return err
}

// foreignRecord tells what r10k or g10k deployed, so that what the site added to it can be kept.
func (b *build) foreignRecord(ctx context.Context) *record {
	deployment := foreignDeployment(b.path)
	b.installed = deployment.releases()
	made := &record{Commit: deployment.Signature, Files: map[string]string{}}
	paths, err := b.repo.Paths(ctx, made.Commit)
	if err != nil {
		return nil
	}
	for _, path := range paths {
		made.Files[path] = ""
	}
	return made
}

// isCurrent reports whether a new environment would be the same as the old.
func (b *build) isCurrent(ctx context.Context) (bool, error) {
	if b.old.Version == 0 || b.old.Commit != b.commit || b.old.Branch != b.ref || len(b.found.edited) > 0 {
		return false, nil
	}
	if err := b.choose(ctx, b.path); err != nil {
		return false, err
	}
	fetched := b.fetched()
	for _, choice := range fetched {
		placed := b.old.Modules[choice.Path]
		if placed.Key != choice.Key || placed.Shared != b.base.store.shares {
			return false, nil
		}
	}
	rules := newPurgeRules(b.config, b.file, b.choices, b.old.Files)
	kept := map[string]bool{}
	for _, stray := range b.found.strays {
		if !rules.keeps(stray) && !b.isGenerated(stray) {
			continue
		}
		// A folder stays for the sake of anything in it that does.
		for part := stray; part != "."; part = filepath.Dir(part) {
			kept[part] = true
		}
	}
	purges := slices.ContainsFunc(b.found.strays, func(stray string) bool { return !kept[stray] })
	return len(fetched) == len(b.old.Modules) && !purges, nil
}

// choose reads the Puppetfile of a folder, if it has one, and gets its modules into the store.
func (b *build) choose(ctx context.Context, dir string) (err error) {
	path := filepath.Join(dir, cmp.Or(b.source.PuppetfileName, "Puppetfile"))
	b.file, b.choices = &forge.Puppetfile{}, nil
	if !exists(path) {
		return nil
	}
	if b.file, err = forge.ReadPuppetfile(ctx, path); err != nil {
		return err
	}
	for _, entry := range b.file.Modules {
		if !strings.HasPrefix(entry.Dir, dir+"/") {
			return diag.Errorf(entry.Pos, "%s would be outside the environment, where it cannot change at the same moment", entry.Name)
		}
	}
	if dir == b.staged {
		for _, warning := range b.file.Warnings {
			warn(b.options.Log, "%s", b.shorten(diag.Render(warning)))
		}
	}
	b.choices, err = b.repo.Choose(ctx, b.file, b.ref, b.installed)
	if err != nil || b.options.Noop {
		return err
	}
	fetched := b.fetched()
	failures := make([]error, len(fetched))
	var workers sync.WaitGroup
	for i, choice := range fetched {
		workers.Go(func() { failures[i] = b.base.store.obtain(ctx, choice) })
	}
	workers.Wait()
	return errors.Join(failures...)
}

// fetched returns the modules that come from elsewhere.
func (b *build) fetched() []*forge.Choice {
	return slices.DeleteFunc(slices.Clone(b.choices), func(choice *forge.Choice) bool { return choice.Kind == forge.Local })
}

// shorten names the staged environment's files as the operator knows them.
func (b *build) shorten(text string) string { return strings.ReplaceAll(text, b.staged, b.path) }

func (b *build) moduleChanges() []ModuleChange {
	var changes []ModuleChange
	gone := maps.Clone(b.old.Modules)
	for _, choice := range b.fetched() {
		if before := b.old.Modules[choice.Path].Version; before != choice.Version {
			changes = append(changes, ModuleChange{Path: choice.Path, Previous: before, Version: choice.Version})
		}
		delete(gone, choice.Path)
	}
	for _, path := range slices.Sorted(maps.Keys(gone)) {
		changes = append(changes, ModuleChange{Path: path, Previous: gone[path].Version})
	}
	return changes
}

// fill puts the modules into the staged checkout, and returns its record.
func (b *build) fill() (*record, error) {
	made := &record{
		Version: recordVersion, Source: b.source.name, Branch: b.ref, Commit: b.commit,
		Modules: map[string]placedModule{}, Files: map[string]string{},
	}
	for _, choice := range b.fetched() {
		if err := b.makeRoom(choice.Path); err != nil {
			return nil, err
		}
		if err := b.base.store.place(choice, b.staged); err != nil {
			return nil, err
		}
		made.Modules[choice.Path] = placedModule{
			Name: choice.Name, Kind: choice.Kind, Version: choice.Version,
			Key: choice.Key, Shared: b.base.store.shares, Stamp: stampTree(filepath.Join(b.staged, choice.Path)),
		}
	}
	return made, walk(b.staged, func(relative string, entry fs.DirEntry) (err error) {
		_, isModule := made.Modules[relative]
		if isModule || slices.Contains(bookkeeping, relative) {
			return skip(entry)
		}
		made.Files[relative], err = stamp(filepath.Join(b.staged, relative), entry)
		return err
	})
}

// makeRoom makes the folders above a module, and removes what the commit has in its place.
func (b *build) makeRoom(module string) error {
	parent := "."
	for segment := range strings.SplitSeq(filepath.Dir(module), "/") {
		parent = filepath.Join(parent, segment)
		if err := os.Mkdir(filepath.Join(b.staged, parent), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if !isRealFolder(b.staged, parent) {
			return fmt.Errorf("cannot install %s: the commit has a link or a file at %s", module, parent)
		}
	}
	return os.RemoveAll(filepath.Join(b.staged, module))
}

// carryStrays keeps what the site added to the old environment, unless it is to be purged.
func (b *build) carryStrays(made *record) error {
	rules := newPurgeRules(b.config, b.file, b.choices, made.Files)
	for _, stray := range b.found.strays {
		if !rules.keeps(stray) {
			continue
		}
		if err := carry(b.path, b.staged, stray); err != nil {
			return err
		}
	}
	for relative := range b.old.Modules {
		isDropped := b.config.purges(purgePuppetfile) && !slices.Contains(rules.local, relative)
		if isDropped || !rules.keeps(relative) || exists(filepath.Join(b.staged, relative)) {
			continue
		}
		// A module that is no longer managed becomes the environment's own copy.
		files, err := filepath.EvalSymlinks(filepath.Join(b.path, relative))
		if host.IsAbsent(err) {
			continue
		}
		if err := errors.Join(err, b.makeRoom(relative)); err != nil {
			return err
		}
		if err := copyTree(files, filepath.Join(b.staged, relative)); err != nil {
			return err
		}
	}
	return nil
}

// typesFolder is where Puppet writes what keeps the Ruby types of its server's environments apart.
const typesFolder = ".resource_types"

func (b *build) generatesTypes() bool {
	text, on := textOrSwitch(b.config.Deploy.GenerateTypes)
	return on && (text == "" || text == "true")
}

func (b *build) isGenerated(stray string) bool {
	top, _, _ := strings.Cut(stray, "/")
	return top == typesFolder && b.generatesTypes()
}

// generateTypes serves a Puppet Server that is still in use. Our own server has no need of it.
func (b *build) generateTypes(ctx context.Context) error {
	deploy := b.config.Deploy
	puppet := cmp.Or(deploy.PuppetPath, "/opt/puppetlabs/bin/puppet")
	if !b.generatesTypes() || !exists(puppet) {
		return nil
	}
	// What was carried over is still linked to the environment in use.
	if err := os.RemoveAll(filepath.Join(b.staged, typesFolder)); err != nil {
		return err
	}
	args := []string{puppet, "generate", "types", "--environment", b.name, "--environmentpath", b.base.staging}
	if deploy.PuppetConf != "" {
		args = append(args, "--config", deploy.PuppetConf)
	}
	_, err := host.Output(ctx, host.Command{Args: args, KeepUserEnv: true, KeepLocale: true, Combine: true})
	return err
}

// activate swaps the staged environment for the old one.
func (b *build) activate() error {
	if err := host.CheckRemovable(b.path); err != nil {
		return err
	}
	if err := replace(b.path, b.staged); err != nil {
		return fmt.Errorf("cannot replace %s: %w", b.path, err)
	}
	const mostNamed = 5
	if edited := b.found.edited; len(edited) > mostNamed {
		warn(b.options.Log, "Undid local changes in %s: %s and %d more", b.path, strings.Join(edited[:mostNamed], ", "), len(edited)-mostNamed)
	} else if len(edited) > 0 {
		warn(b.options.Log, "Undid local changes in %s: %s", b.path, strings.Join(edited, ", "))
	}
	if !b.unknown {
		return nil
	}
	if err := b.base.setAside(b.staged, b.name); err != nil {
		// Left in the staging folder, it would be deleted.
		return errors.Join(err, replace(b.path, b.staged))
	}
	return nil
}
