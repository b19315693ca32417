package code

import (
	"slices"
	"sync"
	"time"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// slot is one environment through all its versions. But for acquire and missingFor, its methods need the mutex held.
type slot struct {
	all  *Environments
	name string

	mutex   sync.Mutex
	current *Deployment
	used    time.Time
	// served is what the last version that was used had.
	served inventory
	// pending is changed code that has not settled yet.
	pending *tree
	// missed is when the environment's folder was first found missing, or zero.
	missed time.Time
}

// acquire returns ErrDeploying while changed code has yet to settle. Loaded says that the deployment is new.
func (s *slot) acquire() (d *Deployment, loaded bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.used, s.missed = time.Now(), time.Time{}
	loaded = s.current == nil || s.current.spoilt.Load() || s.current.tree.changed(false)
	if loaded {
		s.retire()
		if err := s.load(); err != nil {
			return nil, false, err
		}
	}
	s.current.users.Add(1)
	return s.current, loaded, nil
}

func (s *slot) settings() (*settings.Settings, error) {
	return s.all.settings.With(map[string]string{"environment": s.name})
}

// load fills the slot if the environment's files have settled.
func (s *slot) load() error {
	if s.all.held() {
		return errHeld
	}
	if s.pending != nil {
		// A deployment that is under way is scanned once in each wait, and not at each of its writes.
		if !s.pending.quietFor(s.all.waits.changed) {
			return ErrDeploying
		}
		if s.pending.changed(false) {
			s.free()
		} else if err := s.all.waits.unsettled(s.pending, s.served); err != nil {
			return err
		}
	}
	named, err := s.settings()
	if err != nil {
		return err
	}
	if s.pending == nil {
		s.pending = watch(rootsOf(named), s.all.seed)
	}
	// The roots were found before the watch began, so they may be those of an earlier state.
	if !slices.Equal(s.pending.roots, rootsOf(named)) {
		s.free()
		return ErrDeploying
	}
	if err := s.all.waits.unsettled(s.pending, s.served); err != nil {
		return err
	}
	return s.open(named)
}

// open makes the pending code current. Its watch has begun, and so covers all that the site reads.
func (s *slot) open(named *settings.Settings) error {
	site, err := compile.NewSite(named, s.all.log)
	switch {
	case s.all.held(): // A deployment began after load looked, so the watch may have missed its first writes.
		err = errHeld
	case s.pending.changed(true):
		err = ErrDeploying
	}
	if err != nil {
		s.free()
		return err
	}
	s.current = &Deployment{Site: site, Pool: compile.NewPool(site), tree: s.pending}
	s.current.users.Store(1)
	s.served, s.pending = s.pending.inventory, nil
	s.all.log.Log(diag.Entry{Level: diag.Info, Message: "Loaded the environment " + s.name})
	return nil
}

// missingFor is called when the environment's folder is not there, and returns how long that has been known.
func (s *slot) missingFor() time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.noteMissing()
	return time.Since(s.missed)
}

func (s *slot) noteMissing() {
	if s.missed.IsZero() {
		s.missed = time.Now()
		s.free()
	}
}

// survey notes whether the environment is there, and its roots if no version has been served.
func (s *slot) survey() {
	if !s.all.exists(s.name) {
		s.noteMissing()
		if time.Since(s.missed) > maxIdle { // A branch of that name may come, and owes this one nothing.
			s.served = inventory{}
		}
		return
	}
	s.missed = time.Time{}
	if s.served.roots != nil {
		return
	}
	if named, err := s.settings(); err == nil { // A request reports the error.
		s.served.roots = filled(rootsOf(named))
	}
}

func (s *slot) retire() {
	if s.current != nil {
		s.current.release()
		s.current = nil
	}
}

// free drops the caches and the watches, but not the memory of what was served.
func (s *slot) free() {
	s.retire()
	if s.pending != nil {
		s.pending.close()
		s.pending = nil
	}
}
