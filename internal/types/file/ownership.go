package file

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

func isRoot() bool { return os.Geteuid() == 0 }

// idCache remembers the ids of names until the run may have changed the machine.
type idCache struct {
	run    *resource.Run
	lookup func(string) (int, error)
	// local returns the ids of all the accounts that are in files.
	local func() map[string]int

	mu    sync.Mutex
	epoch uint64
	ids   map[string]int
	// misses counts the names that were not in ids.
	misses int
}

// missesBeforeIndex is about how many searches of the accounts' file cost as much as reading all of it.
const missesBeforeIndex = 16

func (c *idCache) idOf(name string) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch := c.run.Epoch(); c.ids == nil || epoch != c.epoch {
		c.ids, c.epoch, c.misses = map[string]int{}, epoch, 0
	}
	if id, known := c.ids[name]; known {
		return id, nil
	}
	c.misses++
	if c.misses == missesBeforeIndex {
		maps.Copy(c.ids, c.local())
	}
	id, err := c.lookup(name)
	if err == nil {
		c.ids[name] = id
	}
	return id, err
}

// account is the owner or the group, which differ only in these.
type account struct {
	property, noun string
	wanted         []string
	idOf           func(string) (int, error)
	nameOf         func(int) (string, bool)
}

func (s *state) account(property string) account {
	if property == "owner" {
		return account{property, "user", s.owners, s.file.t.users.idOf, host.UserName}
	}
	return account{property, "group", s.groups, s.file.t.groups.idOf, host.GroupName}
}

func (a account) of(info fs.FileInfo) int {
	uid, gid, _ := host.Ownership(info)
	if a.property == "owner" {
		return uid
	}
	return gid
}

func (a account) text(id int) string {
	if name, ok := a.nameOf(id); ok {
		return value.Quote(name)
	}
	return value.Int(id).String()
}

// Show implements resource.ValueFormatter.
func (s *state) Show(property string, v value.Value) string {
	if id, ok := v.(value.Int); ok && (property == "owner" || property == "group") {
		return s.account(property).text(int(id))
	}
	return resource.Display(v)
}

// missingAccount is ErrNoAccount in the words of Puppet's file type.
type missingAccount struct{ noun, name string }

func (e missingAccount) Error() string { return "Could not find " + e.noun + " " + e.name }

// choose returns the current id if it will do, and else the one to set.
func (a account) choose(current int) (int, error) {
	ids := make([]int, len(a.wanted))
	for i, name := range a.wanted {
		var err error
		if ids[i], err = a.idOf(name); errors.Is(err, host.ErrNoAccount) {
			return 0, missingAccount{a.noun, name}
		} else if err != nil {
			return 0, err
		}
	}
	if len(ids) == 0 || slices.Contains(ids, current) {
		return current, nil
	}
	return ids[0], nil
}

// toSet is choose for a caller that leaves errors to setAccount.
func (a account) toSet(current int) (int, bool) {
	id, err := a.choose(current)
	return id, err == nil && id != current
}

func (s *state) compareAccount(a account) (*resource.Change, error) {
	current := a.of(s.info)
	id, err := a.choose(current)
	if err == nil && (id == current || !s.mayOwn(a)) {
		return nil, nil
	}
	change := &resource.Change{From: value.Int(current), FromText: a.text(current), To: value.String(a.wanted[0])}
	if err == nil {
		change.To, change.ToText = value.Int(id), a.text(id)
	} else if _, missing := errors.AsType[missingAccount](err); missing && s.file.ctx.Noop() {
		// A real run may make the account first.
		return change, nil
	} else if missing && s.file.d.Sensitive(a.property) {
		err = missingAccount{a.noun, value.Redacted}
	}
	return change, err
}

// mayOwn warns, as Puppet does, that only root gives files away.
func (s *state) mayOwn(a account) bool {
	if a.property != "owner" || isRoot() {
		return true
	}
	if s.probing {
		s.hasNews = true
	} else {
		s.file.t.warnOnce(diag.Pos{}, "Cannot manage ownership unless running as root")
	}
	return false
}

func (s *state) setAccount(a account) error {
	if len(a.wanted) == 0 {
		return nil
	}
	info, err := s.stat()
	if info == nil {
		return err
	}
	id, err := a.choose(a.of(info))
	if err != nil || id == a.of(info) || !s.mayOwn(a) {
		return err
	}
	chown, uid, gid := os.Lchown, id, -1
	if s.follow {
		chown = os.Chown
	}
	if a.property == "group" {
		uid, gid = -1, id
	}
	if err := chown(s.path, uid, gid); err != nil {
		return fmt.Errorf("Failed to set %s to '%d': %w", a.property, id, host.Cause(err))
	}
	return nil
}

// reown is setAccount for a file whose mode may have been found right. The kernel
// clears the set-id bits of a file that changes hands, so they are put back.
func (s *state) reown(a account) error {
	if err := s.setAccount(a); err != nil || len(s.modes) == 0 {
		return err
	}
	if change, err := s.compareMode(); change != nil || err != nil {
		return nil //nolint:nilerr // The mode's own turn follows.
	}
	return s.setMode()
}

// wantedBits returns the current bits if they will do, and else those to set.
func (s *state) wantedBits(current uint32, isDir bool) (uint32, error) {
	for _, m := range s.modes {
		if bits, err := m.apply(current, isDir); err != nil || bits == current {
			return bits, err
		}
	}
	return s.modes[0].apply(current, isDir)
}

func (s *state) compareMode() (*resource.Change, error) {
	if s.kind == link {
		return nil, nil
	}
	_, _, current := host.Ownership(s.info)
	bits, err := s.wantedBits(current, s.info.IsDir())
	if err == nil && bits == current {
		return nil, nil
	}
	wanted := s.modes[0]
	change := &resource.Change{From: value.String(octal(current)), To: value.String(wanted.text(s.info.IsDir()))}
	if wanted.symbolic != "" {
		change.Message = fmt.Sprintf("mode changed '%s' to '%s' (%s)", octal(current), octal(bits), wanted.symbolic)
	}
	return change, err
}

func (s *state) setMode() error {
	if len(s.modes) == 0 {
		return nil
	}
	info, err := s.stat()
	if info == nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	_, _, current := host.Ownership(info)
	bits, err := s.wantedBits(current, info.IsDir())
	if err != nil || bits == current {
		return err
	}
	return s.chmod(bits)
}

func (s *state) chmod(bits uint32) error {
	path, err := s.followed()
	if err == nil {
		err = host.Chmod(path, bits)
	}
	if err != nil {
		return fmt.Errorf("failed to set mode %s on %s: %w", octal(bits), s.path, err)
	}
	return nil
}

// followed returns the path of the file whose metadata is managed.
func (s *state) followed() (string, error) {
	if s.follow {
		return filepath.EvalSymlinks(s.path)
	}
	return s.path, nil
}
