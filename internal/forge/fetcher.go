package forge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// FetchOptions says where a Fetcher finds modules. Settings and Log are required.
type FetchOptions struct {
	Settings *settings.Settings
	Log      diag.Logger
	// Jobs is how many modules are fetched at once.
	Jobs int
	// GitEnv, if set, returns more environment for the git that fetches from an address.
	GitEnv func(address string) []string
	// ObeyForge lets a Puppetfile name its own Forge.
	ObeyForge bool
	// KeepSpec keeps the spec folder of a module that does not say.
	KeepSpec bool
}

// Fetcher gets the modules of many Puppetfiles, and asks each repository and
// Forge a question only once. It is safe for concurrent use.
type Fetcher struct {
	options FetchOptions
	common  *sources
	forges  Memo[string, *Client]
	answers Memo[question, Pin]
	// turns holds a token for each job that is running.
	turns chan struct{}
}

// question is all that the version of a module depends on.
type question struct {
	asked   Asked
	address string
}

// NewFetcher returns a Fetcher that has asked nothing yet.
func NewFetcher(options FetchOptions) (*Fetcher, error) {
	common, err := newSources(SyncOptions{Settings: options.Settings, Log: options.Log}, "")
	if err != nil {
		return nil, err
	}
	common.gitEnvFor = options.GitEnv
	return &Fetcher{options: options, common: common, turns: make(chan struct{}, cmp.Or(options.Jobs, defaultJobs))}, nil
}

// takeTurn waits until a job may start, and returns what ends it.
func (f *Fetcher) takeTurn() (end func()) {
	f.turns <- struct{}{}
	return func() { <-f.turns }
}

// Choice is one version of a Puppetfile's module.
type Choice struct {
	Pin
	// Key is the same for choices that have the same files. It is fit to be a file's name.
	Key string

	fetcher *Fetcher
	from    *sources
	entry   *Entry
}

// Choose finds the version of each module of a branch's Puppetfile, in the
// file's order. A lock file that has the module decides. Installed gives, by
// full or short name, the releases that an entry without a version keeps.
func (r *Repository) Choose(ctx context.Context, file *Puppetfile, branch string, installed map[string]string) ([]*Choice, error) {
	f := r.fetcher
	lock, err := readLock(file.LockPath())
	if err != nil {
		return nil, err
	}
	from := *f.common
	from.Branch, from.Origin = branch, r.origin()
	if from.forge, err = f.forgeOf(file); err != nil {
		return nil, err
	}
	wishes := &syncing{SyncOptions: from.SyncOptions, file: file, lock: lock}
	choices := make([]*Choice, len(file.Modules))
	failures := make([]error, len(file.Modules))
	var workers sync.WaitGroup
	for i, e := range file.Modules {
		choices[i] = &Choice{Pin: Pin{Asked: wishes.asked(e)}, fetcher: f, from: &from, entry: e}
		workers.Go(func() {
			kept := cmp.Or(installed[e.Name.String()], installed[e.Name.Module])
			if err := choices[i].settle(ctx, wishes.locked(e), kept); err != nil {
				failures[i] = e.failure(err)
			}
		})
	}
	workers.Wait()
	return choices, errors.Join(failures...)
}

func (f *Fetcher) forgeOf(file *Puppetfile) (*Client, error) {
	if !f.options.ObeyForge || file.Forge == "" || file.Forge == f.common.forge.base {
		return f.common.forge, nil
	}
	address := file.Forge
	if isPuppetsForge(address) {
		address = setting.ModuleRepository.Default
	}
	return f.forges.Get(address, func() (*Client, error) {
		// The key is for the Forge that the operator named.
		conf, err := f.options.Settings.With(map[string]string{"module_repository": address, "forge_authorization": ""})
		if err != nil {
			return nil, err
		}
		return NewClient(conf, f.options.Log)
	})
}

// settle completes the choice. A version that is written out needs no network.
func (c *Choice) settle(ctx context.Context, locked *Pin, installed string) (err error) {
	e := c.entry
	address := c.from.forge.base + "/" + e.Name.key()
	if e.Kind != FromForge {
		address = withoutCredentials(c.from.address(e))
	}
	c.KeepSpec = c.KeepSpec || c.fetcher.options.KeepSpec && !e.decidesSpec
	switch {
	case e.Kind == Local:
		return nil
	case locked != nil:
		c.Pin = *locked
	case e.Kind == FromForge && !e.latest && cmp.Or(e.version, installed) != "":
		c.Version = cmp.Or(e.version, installed)
	case e.Kind == FromGit && isCommit(e.version) && e.defaultBranch == "":
		c.Version = e.version
	default:
		c.Pin, err = c.fetcher.answers.Get(question{c.Asked, address}, func() (Pin, error) {
			defer c.fetcher.takeTurn()()
			pin := c.Pin
			err := c.from.resolve(ctx, e, &pin, false)
			return pin, err
		})
	}
	identity := fmt.Sprintf("%q %q %q %q %t", c.Kind, address, c.Version, c.Tree, c.KeepSpec)
	c.Key = fmt.Sprintf("%s-%.12x", e.Name.Module, sha256.Sum256([]byte(identity)))
	return err
}

// Unpack returns a folder, within the empty folder scratch, that has the module's files.
func (c *Choice) Unpack(ctx context.Context, scratch string) (string, error) {
	defer c.fetcher.takeTurn()()
	dir, err := c.unpack(ctx, scratch)
	if err != nil {
		return "", c.entry.failure(err)
	}
	return dir, nil
}

func (c *Choice) unpack(ctx context.Context, scratch string) (dir string, err error) {
	pin := c.Pin
	if c.Kind == FromForge && pin.Archive == "" {
		if _, pin.Archive, err = c.from.fetchRelease(ctx, c.entry, pin.Version); err != nil {
			return "", err
		}
	}
	dir, err = c.from.extract(ctx, c.entry, pin, scratch)
	if err == nil && pin.Tree != "" {
		_, err = checkTree(dir, pin)
	}
	return dir, err
}
