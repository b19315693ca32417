// Package code gives a server one whole version of each environment at a time.
//
//	code.go           Environments: which there are, and running work on one
//	slot.go           the version that one environment has now, and the next
//	deployment.go     one version, with its caches and its Ruby
//	roots.go          which folders an environment's code and data are in
//	tree.go           noticing that any of them changed
//	notify_linux.go   doing that without a scan
//	settle.go         judging whether changed code is whole
//
// Code is read from where it is deployed, as it is needed, and kept parsed. So
// work is checked afterwards: if a file changed meanwhile, the result is
// thrown away, and the work is done again once the files have settled.
package code

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

const (
	// Marker is the file in codedir that holds changed code back while it exists.
	Marker = ".deploying"
	// poll is how often a request that waits for changed code looks again.
	poll = 50 * time.Millisecond
	// A deployment is dropped when it has been unused, or has been filling its caches, for so long.
	maxIdle, maxAge = 10 * time.Minute, 6 * time.Hour
)

// The errors of Environments.With.
var (
	ErrUnknown   = errors.New("no such environment")
	ErrDeploying = errors.New("code is being deployed")
)

// errHeld is not waited out, since a marker stays for as long as a whole deployment.
var errHeld = fmt.Errorf("%w: codedir has the file %s", ErrDeploying, Marker)

// Environments holds the deployment of each environment in use. It is safe for concurrent use.
type Environments struct {
	settings *settings.Settings
	log      diag.Logger
	waits    waits
	// patience is how long a request waits for changed code to settle.
	patience time.Duration
	seed     maphash.Seed

	mutex sync.Mutex
	slots map[string]*slot
}

// New returns the environments of some settings. It reads none yet.
func New(s *settings.Settings, log diag.Logger) *Environments {
	w := waitsFor(s.Duration(setting.CodeSettleTime))
	return &Environments{settings: s, log: log, waits: w, patience: w.lostFiles + 10*time.Second, seed: maphash.MakeSeed(), slots: map[string]*slot{}}
}

// Check returns ErrUnknown if there is no such environment. While its folder may be
// about to return it waits, and in the end returns ErrDeploying.
func (e *Environments) Check(ctx context.Context, name string) error {
	return e.patiently(ctx, func() error { return e.find(name) })
}

// find is Check without the wait.
func (e *Environments) find(name string) error {
	switch {
	case e.exists(name):
		return nil
	case e.held():
		return errHeld
	case e.mayReturn(name):
		return fmt.Errorf("%w: the folder of the environment %s is not there, and may be about to be", ErrDeploying, name)
	}
	return ErrUnknown
}

// exists reports whether a name is an environment's. Production needs no folder, unless it has had one.
func (e *Environments) exists(name string) bool {
	return name == "production" || ValidName(name) && slices.ContainsFunc(e.settings.List(setting.EnvironmentPath), func(dir string) bool {
		return stampOf(filepath.Join(dir, name)).isDir
	})
}

// mayReturn keeps a node from being sent to the default environment while a deployment replaces its own.
func (e *Environments) mayReturn(name string) bool {
	e.mutex.Lock()
	s := e.slots[name]
	e.mutex.Unlock()
	if s != nil {
		return s.missingFor() < e.waits.unfinished
	}
	// It may have come and gone since the last sweep.
	return ValidName(name) && slices.ContainsFunc(e.settings.List(setting.EnvironmentPath), func(dir string) bool {
		age := time.Since(time.Unix(0, lastMove(filepath.Join(dir, name))))
		return age.Abs() < e.waits.changed
	})
}

func (e *Environments) held() bool {
	_, err := os.Lstat(filepath.Join(e.settings.String(setting.CodeDir), Marker))
	return err == nil
}

// Names lists the environments that have a folder.
func (e *Environments) Names() []string {
	var names []string
	for _, dir := range e.settings.List(setting.EnvironmentPath) {
		entries, _ := os.ReadDir(dir) // One that is missing holds none.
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
	return e.with(ctx, name, true, work)
}

// WithOneFile is With for work that reads a single file, and so cannot mix two
// versions. That spares it the scan that a network file system needs.
func (e *Environments) WithOneFile(ctx context.Context, name string, work func(*Deployment) error) error {
	return e.with(ctx, name, false, work)
}

func (e *Environments) with(ctx context.Context, name string, thorough bool, work func(*Deployment) error) error {
	const attempts = 3
	for range attempts {
		var d *Deployment
		err := e.patiently(ctx, func() (err error) {
			d, err = e.acquire(name)
			return err
		})
		if err != nil {
			return err
		}
		changed, err := d.use(work, thorough, e.log)
		if !changed {
			return err
		}
	}
	return ErrDeploying
}

// patiently repeats an attempt for a while, if it finds that code is being deployed.
func (e *Environments) patiently(ctx context.Context, attempt func() error) error {
	start := time.Now()
	for {
		err := attempt()
		if !errors.Is(err, ErrDeploying) || errors.Is(err, errHeld) || time.Since(start) > e.patience {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(poll):
		}
	}
}

// acquire returns an environment's deployment, which the caller uses once.
func (e *Environments) acquire(name string) (*Deployment, error) {
	if err := e.find(name); err != nil {
		return nil, err
	}
	d, loaded, err := e.slot(name).acquire()
	if loaded {
		e.makeRoom()
	}
	return d, err
}

func (e *Environments) slot(name string) *slot {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.slots[name] == nil {
		e.slots[name] = &slot{all: e, name: name}
	}
	return e.slots[name]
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
	excess := len(uses) - e.settings.Int(setting.MaxEnvironments)
	if excess <= 0 {
		return
	}
	slices.SortFunc(uses, time.Time.Compare)
	e.each(func(s *slot) {
		if s.current != nil && !s.used.After(uses[excess-1]) {
			s.free()
		}
	})
}

// Sweep frees the memory and Ruby of deployments that are unused or old. It also notes
// what the environments have that no node has asked for yet, so that a loss of it is known.
func (e *Environments) Sweep() {
	for _, name := range append(e.Names(), "production") {
		e.slot(name)
	}
	e.each(func(s *slot) {
		if time.Since(s.used) > maxIdle || s.current != nil && time.Since(s.current.tree.began) > maxAge {
			s.free()
		}
		s.survey()
	})
}

// Reload makes later work read all code afresh, and go on without whatever has gone.
func (e *Environments) Reload() {
	e.each(func(s *slot) {
		s.free()
		s.served = inventory{}
		s.survey()
	})
}

// Close frees every deployment, each once its work ends.
func (e *Environments) Close() { e.each((*slot).free) }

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
