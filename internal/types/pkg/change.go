package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

const (
	// lockPatience is how long a change waits for another process to release the package database.
	lockPatience = 10 * time.Minute
	lockPoll     = time.Second
)

// purger is a manager that can remove configuration files too.
type purger interface {
	purge(r request, have status) error
}

// errNoSource is the one failure of "present" that Puppet words as unforeseen.
var errNoSource = errors.New("You cannot install dpkg packages without a source")

func (s *state) Apply(change resource.Change) error {
	s.pack.prefetched = nil
	r := s.r.forChange()
	if change.Property == "mark" {
		return hold(r, s.have.name, r.mark == "hold")
	}
	if r.unwanted() {
		return s.remove(r)
	}
	err := s.manager.install(r, s.have)
	if err == nil {
		err = s.verifyInstalled(r)
	}
	switch {
	case err != nil && r.want != present:
		return fmt.Errorf("Could not update: %w", err)
	case errors.Is(err, errNoSource):
		return provider.CannotEnsure(s.pack.decl, err)
	}
	return err
}

// forChange returns the request for a change, all of whose commands run to
// their end: a package manager that is cut leaves its database half written. It reads the machine afresh.
func (r request) forChange() request {
	r.tools, r.shared = r.tools.Uninterrupted(), nil
	return r
}

// verifyInstalled fails if the next run would find the same change to make.
func (s *state) verifyInstalled(r request) error {
	have, err := s.manager.query(r)
	switch {
	case err != nil:
		return err
	case !have.installed():
		return fmt.Errorf("Could not find package %s, although its installer succeeded", r.name)
	case r.exact() && have.ensure().String() != r.want && !s.manager.satisfies(r, have, r.want):
		return fmt.Errorf("Failed to update to version %s, got version %s instead", r.want, have.ensure())
	case r.want == latest && slices.Equal(have.versions, s.have.versions):
		return fmt.Errorf("%s is still at version %s, although its installer succeeded", r.name, have.ensure())
	}
	s.pack.realName = have.name
	return nil
}

func (s *state) remove(r request) error {
	remove := s.manager.remove
	if r.want == purged {
		remove = s.manager.(purger).purge
	}
	if err := remove(r, s.have); err != nil {
		return err
	}
	have, err := s.manager.query(r)
	if err == nil && have.installed() && have.name == s.have.name {
		return fmt.Errorf("%s is still installed at version %s, although its remover succeeded", have.name, have.ensure())
	}
	return err
}

// Flush tells apt that the package is wanted for itself, so that autoremove spares it.
func (p *pack) Flush() error {
	if p.Chosen() != "apt" || p.unwanted() {
		return nil
	}
	return p.request().forChange().do(aptMark, "manual", p.realName)
}

// do runs a command that changes the package database, once no other process has that locked.
func (r request) do(args ...string) error {
	return r.whenUnlocked(func() error { return r.tools.Do(args...) })
}

func (r request) whenUnlocked(attempt func() error) error {
	err := attempt()
	if isLockedOut(err) {
		r.log(diag.Notice, "Waiting for another process to release the package database")
	}
	for deadline := time.Now().Add(lockPatience); isLockedOut(err) && time.Now().Before(deadline); {
		select {
		case <-r.stop.Done():
			return fmt.Errorf("%w while waiting for the package database", context.Cause(r.stop))
		case <-time.After(lockPoll):
		}
		err = attempt()
	}
	return err
}

// isLockedOut reports whether a tool gave up for want of its lock, before it changed anything.
func isLockedOut(err error) bool {
	exit, exited := errors.AsType[*host.ExitError](err)
	if !exited {
		return false
	}
	output := exit.Result.Stdout + exit.Result.Stderr
	// A package's own script may have met the lock that its dpkg holds.
	if strings.Contains(output, "Errors were encountered while processing") || strings.Contains(output, "Permission denied") {
		return false
	}
	signs := []string{
		"E: Could not get lock", "locked by another process", // apt; dpkg and debconf
		"can't create transaction lock", "System management is locked", // rpm; zypper
		"could not lock database: File exists", "Unable to lock database", // pacman; apk
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}

// refusePattern keeps a name from standing for whichever packages match it.
func refusePattern(name string) error {
	if strings.ContainsAny(name, "*?[") {
		return fmt.Errorf("%s is a pattern, and not the name of a package", name)
	}
	return nil
}
