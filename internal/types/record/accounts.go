package record

import (
	"errors"
	"sync"

	"bunraku/internal/host"
)

// account is a user whose rights may be taken.
type account struct {
	host.User
	// groups is asked only when needed, since that starts a program.
	groups func() ([]int, error)
}

// accounts keeps users until the run may have changed them.
type accounts struct {
	epoch  uint64
	byName map[string]*account
}

// account returns nil for a user who does not exist.
func (k *kind) account(name string) (*account, error) {
	epoch := k.run.Epoch()
	if k.accounts.byName == nil || k.accounts.epoch != epoch {
		k.accounts = accounts{epoch: epoch, byName: map[string]*account{}}
	}
	found, isKnown := k.accounts.byName[name]
	if isKnown {
		return found, nil
	}
	user, err := host.LookupUser(name)
	if err == nil {
		found = &account{User: user, groups: sync.OnceValues(func() ([]int, error) { return host.GroupIDs(user) })}
	} else if !errors.Is(err, host.ErrNoAccount) {
		return nil, err
	}
	k.accounts.byName[name] = found
	return found, nil
}
