package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings"
)

const defaultJobs = 8

// SyncOptions says how to install a Puppetfile's modules. Settings and Log are required.
type SyncOptions struct {
	Settings *settings.Settings
	Log      diag.Logger
	// Origin is the working tree that relative sources start from, and whose
	// branch is :control_branch. The default is the Puppetfile's folder.
	Origin string
	// Branch, if set, is :control_branch.
	Branch string
	// UpdateAll chooses every version anew, and Update those of some modules.
	UpdateAll bool
	Update    []string
	// Locked refuses to do anything that would change the lock file.
	Locked bool
	// Force gives up local changes, and Purge removes folders that Sync did not make.
	Force, Purge bool
	// Noop changes only the cache, and Offline uses only the cache.
	Noop, Offline bool
	Jobs          int
}

// Action is what Sync did with a folder.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged"
	Added     Action = "installed"
	Updated   Action = "updated"
	Removed   Action = "removed"
	// Unmanaged is a folder among the modules that the Puppetfile does not name.
	Unmanaged Action = "unmanaged"
)

// Outcome is the fate of one folder.
type Outcome struct {
	Pin
	Action Action `json:"action"`
	// Previous is the version that was there, if that is known.
	Previous string `json:"previous,omitempty"`
}

// Synced is what Sync did or, with Noop, would do.
type Synced struct {
	Modules     []Outcome `json:"modules"`
	LockFile    string    `json:"lock_file"`
	LockChanged bool      `json:"lock_changed"`
}

// Changed reports whether a module or the lock file changed.
func (s *Synced) Changed() bool {
	return s.LockChanged || slices.ContainsFunc(s.Modules, func(o Outcome) bool { return o.Action != Unchanged && o.Action != Unmanaged })
}

// syncing is one run of Sync.
type syncing struct {
	SyncOptions
	file *Puppetfile
	lock *lockFile
	from *sources
	// mu guards stage while modules are fetched.
	mu    sync.Mutex
	stage stage
}

// Sync makes the folders of modules match a Puppetfile, and its lock file match
// them. All are fetched and checked before any is replaced.
func Sync(ctx context.Context, file *Puppetfile, opts SyncOptions) (*Synced, error) {
	s := &syncing{SyncOptions: opts, file: file}
	s.Origin = cmp.Or(s.Origin, file.base())
	for _, warning := range file.Warnings {
		s.Log.Log(diag.Entry{Level: diag.Warning, Message: diag.Render(warning)})
	}
	synced, err := s.run(ctx)
	if closeErr := s.stage.close(); closeErr != nil {
		s.Log.Log(diag.Entry{Level: diag.Warning, Message: "Could not clean up: " + closeErr.Error()})
	}
	return synced, err
}

func (s *syncing) run(ctx context.Context) (*Synced, error) {
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	outcomes, err := s.fetchAll(ctx)
	if err != nil {
		return nil, err
	}
	var pins []Pin
	for _, o := range outcomes {
		if o.Kind != Local {
			pins = append(pins, o.Pin)
		}
	}
	slices.SortFunc(pins, func(a, b Pin) int { return cmp.Compare(a.Path, b.Path) })
	leftovers, err := s.clearLeftovers()
	if err != nil {
		return nil, err
	}
	synced := &Synced{
		Modules: append(outcomes, leftovers...), LockFile: s.file.LockPath(),
		LockChanged: !s.Locked && (s.lock == nil || !slices.Equal(pins, s.lock.Modules)),
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case s.Noop:
	case synced.LockChanged:
		// The modules move once the new lock file is safely on the disk.
		commit := func(string) error { return s.stage.commit() }
		err = host.WriteFile(synced.LockFile, encodeLock(pins...), host.WriteOptions{FollowLink: true, Validate: commit})
	default:
		err = s.stage.commit()
	}
	return synced, err
}

// begin takes the locks before it reads anything that they guard.
func (s *syncing) begin(ctx context.Context) (err error) {
	for _, dir := range append([]string{s.file.base()}, s.file.ModuleDirs...) {
		if err := s.stage.lock(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if s.lock, err = readLock(s.file.LockPath()); err != nil {
		return err
	}
	var names []string
	for _, e := range s.file.Modules {
		names = append(names, e.Name.String())
		if e.controlBranch && s.Branch == "" {
			s.Branch = currentBranch(ctx, s.Origin)
		}
	}
	for _, name := range s.Update {
		if !slices.ContainsFunc(s.file.Modules, func(e *Entry) bool { return e.isCalled(name) }) {
			return (&diag.Error{Message: fmt.Sprintf("%s has no module %q", s.file.Path, name)}).Suggest(name, names)
		}
	}
	if s.Locked {
		if err := s.checkLock(); err != nil {
			return err
		}
	}
	s.from, err = newSources(s.SyncOptions, s.file.Forge)
	return err
}

func (e *Entry) isCalled(name string) bool {
	return name == e.Name.Module || strings.EqualFold(strings.Replace(name, "/", "-", 1), e.Name.String())
}

func (s *syncing) relative(path string) string {
	if relative, err := filepath.Rel(s.file.base(), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func (s *syncing) asked(e *Entry) Asked {
	a := Asked{
		Name: e.Name.String(), Path: s.relative(e.Dir), Kind: e.Kind, Source: withoutCredentials(e.source),
		Wanted: e.version, KeepSpec: e.keepSpec || e.hasOwnFolder,
	}
	switch {
	case e.latest:
		a.Wanted = "latest"
	case e.controlBranch:
		a.Wanted = strings.TrimSpace("control branch " + s.Branch)
	case e.Kind == FromGit && e.version != "":
		a.Wanted = e.versionKey + " " + e.version
	}
	if e.Kind == FromGit && e.defaultBranch != "" {
		a.Wanted = strings.TrimPrefix(a.Wanted+", else "+e.defaultBranch, ", else ")
	}
	return a
}

// locked returns the lock file's answer to what is asked now, or nil.
func (s *syncing) locked(e *Entry) *Pin {
	asked := s.asked(e)
	if i := slices.IndexFunc(s.lock.pins(), func(p Pin) bool { return p.Asked == asked }); i >= 0 {
		return &s.lock.Modules[i]
	}
	return nil
}

func (s *syncing) checkLock() error {
	var differing []string
	for _, e := range s.file.Modules {
		if e.Kind != Local && s.locked(e) == nil {
			differing = append(differing, e.Name.String())
		}
	}
	for _, pin := range s.lock.pins() {
		if !slices.ContainsFunc(s.file.Modules, func(e *Entry) bool { return e.Kind != Local && e.Name.String() == pin.Name }) {
			differing = append(differing, pin.Name)
		}
	}
	problem := "differs from the Puppetfile in " + strings.Join(differing, ", ")
	if s.lock == nil {
		problem = "does not exist"
	} else if differing == nil {
		return nil
	}
	return &diag.Error{Message: s.file.LockPath() + " " + problem, Hint: "Run 'module sync' without --locked, and commit the lock file."}
}

// fetchAll goes on past a failure, to tell of them all at once.
func (s *syncing) fetchAll(ctx context.Context) ([]Outcome, error) {
	outcomes, failures := make([]Outcome, len(s.file.Modules)), make([]error, len(s.file.Modules))
	var workers errgroup.Group
	workers.SetLimit(cmp.Or(s.Jobs, defaultJobs))
	for i, e := range s.file.Modules {
		workers.Go(func() error {
			outcomes[i], failures[i] = s.fetch(ctx, e)
			return nil
		})
	}
	_ = workers.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var text string
	for i, err := range failures {
		if e := s.file.Modules[i]; err != nil {
			text += "\n  " + strings.ReplaceAll(e.failure(err).Error(), "\n", "\n  ")
		}
	}
	if text != "" {
		return nil, fmt.Errorf("Could not sync %s, so nothing was changed:%s", s.file.Path, text)
	}
	return outcomes, nil
}

// fetch stages one module, unless the right one is in place.
func (s *syncing) fetch(ctx context.Context, e *Entry) (Outcome, error) {
	if e.Kind == Local {
		return Outcome{Pin: Pin{Asked: s.asked(e)}, Action: Unchanged}, nil
	}
	there, err := inspect(e.Dir)
	if err != nil {
		return Outcome{}, err
	}
	updating := s.UpdateAll || slices.ContainsFunc(s.Update, e.isCalled)
	pin, locked := Pin{Asked: s.asked(e)}, s.locked(e)
	if locked != nil && !updating {
		pin = *locked
	} else if err := s.from.resolve(ctx, e, &pin, updating); err != nil {
		return Outcome{}, err
	}
	// An update that finds nothing new keeps the sum of the files, and so need not unpack them.
	if locked != nil && locked.Version == pin.Version && locked.Archive == pin.Archive {
		pin = *locked
	}
	if there.isIntact() && there.receipt.Tree == pin.Tree && there.receipt.Version == pin.Version {
		return Outcome{Pin: pin, Action: Unchanged}, nil
	}
	staged, err := s.unpack(ctx, e, &pin)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Pin: pin, Action: Updated, Previous: there.receipt.Version}
	switch {
	case !there.exists:
		outcome.Action = Added
	case there.tree == pin.Tree && cmp.Or(there.receipt.Version, pin.Version) == pin.Version:
		outcome.Action, outcome.Previous = Unchanged, ""
	case !there.isIntact() && there.tree != pin.Tree && !s.Force:
		return outcome, there.refusal(e.Dir, "replace")
	}
	if s.Noop {
		return outcome, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return outcome, s.stage.replace(e.Dir, staged)
}

// unpack returns a folder with the module and its receipt, and completes or checks the pin.
func (s *syncing) unpack(ctx context.Context, e *Entry, pin *Pin) (string, error) {
	scratch, err := s.scratch(filepath.Dir(e.Dir))
	if err != nil {
		return "", err
	}
	dir, err := s.from.extract(ctx, e, *pin, scratch)
	if err != nil {
		return "", err
	}
	if pin.Tree, err = checkTree(dir, *pin); err != nil {
		return "", err
	}
	return dir, host.WriteFile(filepath.Join(dir, receiptName), encodeLock(*pin), host.WriteOptions{Mode: new(uint32(0o644))})
}

func (s *syncing) scratch(parent string) (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Noop {
		if dir, err = os.MkdirTemp("", "bunraku-sync"); err == nil {
			s.stage.dirs = append(s.stage.dirs, dir)
		}
		return dir, err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return s.stage.scratch(parent)
}
