// Package code gives a server one whole version of each environment at a time.
//
//	code.go           Environments: which there are, and the version that each has now
//	deployment.go     one version, with its caches and its Ruby
//	roots.go          which folders an environment's code and data are in
//	tree.go           noticing that any of them changed
//	notify_linux.go   doing that without a scan
//
// Code is read from where it is deployed, as it is needed, and kept parsed. So
// work is checked afterwards: if a file changed meanwhile, the result is
// thrown away, and the work is done again once the files have settled.
package code

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

const (
	// Marker is the file in codedir that holds changed code back while it exists.
	Marker = ".deploying"
	// patience is how long a request waits for changed code to settle.
	patience = 10 * time.Second
	// A deployment is dropped when it has been unused, or has been filling its caches, for so long.
	maxIdle, maxAge = 10 * time.Minute, 6 * time.Hour
)

// The errors of Environments.With.
var (
	ErrUnknown   = errors.New("no such environment")
	ErrDeploying = errors.New("code is being deployed")
)

// Environments holds the deployment of each environment in use. It is safe for concurrent use.
type Environments struct {
	settings *settings.Settings
	log      diag.Logger
	mutex    sync.Mutex
	slots    map[string]*slot
}

type slot struct {
	mutex   sync.Mutex
	current *Deployment
	used    time.Time
	// pending is changed code that has not settled yet.
	pending *tree
}

// New returns the environments of some settings. It reads none yet.
func New(s *settings.Settings, log diag.Logger) *Environments {
	return &Environments{settings: s, log: log, slots: map[string]*slot{}}
}

// Check returns ErrUnknown if there is no such environment, or ErrDeploying
// if its folder may be about to return.
func (e *Environments) Check(name string) error {
	switch {
	case e.exists(name):
		return nil
	case e.held():
		return ErrDeploying
	}
	return ErrUnknown
}

// exists reports whether a name is an environment's. Production needs no folder.
func (e *Environments) exists(name string) bool {
	return name == "production" || ValidName(name) && slices.ContainsFunc(e.settings.List("environmentpath"), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.IsDir()
	})
}

// Names lists the environments that have a folder.
func (e *Environments) Names() []string {
	var names []string
	for _, dir := range e.settings.List("environmentpath") {
		entries, _ := os.ReadDir(dir) // one that is missing holds none
		for _, entry := range entries {
			if e.exists(entry.Name()) && !slices.Contains(names, entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

// With runs work on an environment, and again if its files change meanwhile.
func (e *Environments) With(ctx context.Context, name string, work func(*Deployment) error) error {
	if err := e.Check(name); err != nil {
		return err
	}
	const attempts = 3
	for range attempts {
		d, err := e.await(ctx, name)
		if err != nil {
			return err
		}
		if changed, err := d.use(work, e.log); !changed {
			return err
		}
	}
	return ErrDeploying
}

func (e *Environments) held() bool {
	_, err := os.Lstat(filepath.Join(e.settings.String("codedir"), Marker))
	return err == nil
}

func (e *Environments) await(ctx context.Context, name string) (*Deployment, error) {
	e.mutex.Lock()
	s := e.slots[name]
	if s == nil {
		s = &slot{}
		e.slots[name] = s
	}
	e.mutex.Unlock()
	for start := time.Now(); ; {
		d, fresh, err := e.acquire(s, name)
		if fresh {
			e.makeRoom()
		}
		if d != nil || err != nil {
			return d, err
		}
		if time.Since(start) > patience+e.settings.Duration("code_settle_time") {
			return nil, ErrDeploying
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// acquire returns nothing while changed code has yet to settle. Fresh says that it loaded the deployment.
func (e *Environments) acquire(s *slot, name string) (d *Deployment, fresh bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.used = time.Now()
	if fresh = s.current == nil || s.current.spoilt.Load() || s.current.tree.changed(); fresh {
		s.retire()
		if e.held() {
			return nil, false, ErrDeploying
		}
		if err := e.deploy(s, name); s.current == nil {
			return nil, false, err
		}
	}
	s.current.users.Add(1)
	return s.current, fresh, nil
}

// makeRoom frees the deployments past max_environments that were used longest
// ago. A site may have an environment for each of hundreds of branches.
func (e *Environments) makeRoom() {
	var uses []time.Time
	e.each(func(s *slot) {
		if s.current != nil {
			uses = append(uses, s.used)
		}
	})
	if excess := len(uses) - e.settings.Int("max_environments"); excess > 0 {
		slices.SortFunc(uses, time.Time.Compare)
		e.drop(func(s *slot) bool { return s.current != nil && !s.used.After(uses[excess-1]) })
	}
}

// deploy fills a slot if the environment's files have settled.
func (e *Environments) deploy(s *slot, name string) error {
	settle := e.settings.Duration("code_settle_time")
	if s.pending != nil && !s.pending.settled(settle) {
		return nil
	}
	named, err := e.settings.With(map[string]string{"environment": name})
	if err != nil {
		return err
	}
	// The site is opened after the watch begins, so that the watch covers what it reads.
	if s.pending == nil {
		s.pending = watch(rootsOf(named))
	}
	if !s.pending.settled(settle) {
		return nil
	}
	files := s.pending
	s.pending = nil
	site, err := compile.NewSite(named, e.log)
	if stale := !slices.Equal(files.roots, rootsOf(named)) || files.changed(); stale || err != nil {
		if files.close(); stale {
			return nil
		}
		return err
	}
	s.current = &Deployment{Site: site, Pool: compile.NewPool(site), tree: files}
	s.current.users.Store(1)
	e.log.Log(diag.Entry{Level: diag.Info, Message: "Loaded the environment " + name})
	return nil
}

func (s *slot) retire() {
	if s.current != nil {
		s.current.release()
		s.current = nil
	}
}

// Sweep frees the memory and Ruby of deployments that are unused or old.
func (e *Environments) Sweep() {
	e.drop(func(s *slot) bool {
		return time.Since(s.used) > maxIdle || s.current != nil && time.Since(s.current.tree.began) > maxAge
	})
}

// Close frees every deployment, each once its work ends. Later work reads the code afresh.
func (e *Environments) Close() { e.drop(func(*slot) bool { return true }) }

func (e *Environments) drop(due func(*slot) bool) {
	e.each(func(s *slot) {
		if !due(s) {
			return
		}
		if s.retire(); s.pending != nil {
			s.pending.close()
			s.pending = nil
		}
	})
}

// each locks one slot at a time, so that one that is being scanned holds up no request for another.
func (e *Environments) each(visit func(*slot)) {
	e.mutex.Lock()
	slots := slices.Collect(maps.Values(e.slots))
	e.mutex.Unlock()
	for _, s := range slots {
		s.mutex.Lock()
		visit(s)
		s.mutex.Unlock()
	}
}

// ValidName reports whether an environment could have a name.
func ValidName(name string) bool {
	return name != "" && len(name) <= 255 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}
