package environments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/forge"
	"bunraku/internal/host"
	"bunraku/internal/settings"
)

// stampSuffix names the file beside a stored module that holds its stamp.
const stampSuffix = ".stamp"

// store holds each version of a module once. Environments link to it only where
// the kernel can refuse every edit, even root's. Elsewhere each gets a copy.
//
// Hard links would not do. An edit through one changes all environments, and each
// new one alters the file's ctime, which a server takes for a change of its code.
type store struct {
	dir    string
	base   *basedir
	shares bool

	ready forge.Memo[string, struct{}]
	mutex sync.Mutex
	// added holds the stamps of the modules that may not be on the disk yet.
	added map[string]string
}

// obtain makes sure that the store has a module as it was unpacked.
func (s *store) obtain(ctx context.Context, choice *forge.Choice) error {
	_, err := s.ready.Get(choice.Key, func() (struct{}, error) { return struct{}{}, s.fill(ctx, choice) })
	return err
}

func (s *store) fill(ctx context.Context, choice *forge.Choice) error {
	dir := filepath.Join(s.dir, choice.Key)
	vouched, _ := os.ReadFile(dir + stampSuffix) // Without one, the module is unpacked again.
	found := stampTree(dir)
	if found == "" || found != string(vouched) {
		if found != "" && len(vouched) > 0 {
			warn(s.base.log, "Restoring %s, which was edited in %s, for every environment that shares it", choice.Name, dir)
		}
		if err := s.unpack(ctx, choice, dir); err != nil {
			return err
		}
	}
	if !s.shares || host.IsImmutable(dir) {
		return nil
	}
	if err := protect(dir); err != nil {
		return fmt.Errorf("cannot protect %s from edits: %w", dir, err)
	}
	return nil
}

func (s *store) unpack(ctx context.Context, choice *forge.Choice, dir string) error {
	scratch, err := s.base.scratch()
	if err != nil {
		return err
	}
	unpacked, err := choice.Unpack(ctx, scratch)
	if err != nil {
		return err
	}
	wasShared := host.IsImmutable(dir)
	if err := unprotect(dir); err != nil {
		return fmt.Errorf("cannot replace %s: %w", dir, err)
	}
	if err := replace(dir, unpacked); err != nil {
		return err
	}
	s.mutex.Lock()
	if s.added == nil {
		s.added = map[string]string{}
	}
	s.added[dir] = stampTree(dir)
	s.mutex.Unlock()
	// Other environments may link to it, even if this deployment copies.
	if wasShared {
		return protect(dir)
	}
	return nil
}

// vouch records the stamps of the new modules, once those are on the disk.
func (s *store) vouch() (err error) {
	for dir, stamp := range s.added {
		err = errors.Join(err, os.WriteFile(dir+stampSuffix, []byte(stamp), 0o644))
	}
	return err
}

// place puts a stored module into a staged environment.
func (s *store) place(choice *forge.Choice, environment string) error {
	path := filepath.Join(environment, choice.Path)
	if !s.shares {
		return copyTree(filepath.Join(s.dir, choice.Key), path)
	}
	// The link is relative, so that the basedir can be copied or mounted elsewhere.
	target, err := filepath.Rel(filepath.Dir(filepath.Join(s.base.path, "environment", choice.Path)), filepath.Join(s.dir, choice.Key))
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// hasProtected reports whether an earlier deployment could share modules.
func (s *store) hasProtected() bool {
	entries, _ := os.ReadDir(s.dir) // There is none before the first deployment.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return host.IsImmutable(filepath.Join(s.dir, entry.Name())) })
}

// prune deletes the modules that no environment has.
func (s *store) prune() error {
	environments, err := os.ReadDir(s.base.path)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, environment := range environments {
		dir := filepath.Join(s.base.path, environment.Name())
		made, err := readRecord(dir)
		if err != nil {
			return err
		}
		if made == nil && exists(filepath.Join(dir, settings.CommitFile)) {
			// Its record was removed, so any module may be one that it links to.
			return nil
		}
		if made == nil {
			continue
		}
		for _, module := range made.Modules {
			used[module.Key] = true
		}
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !used[strings.TrimSuffix(entry.Name(), stampSuffix)] {
			path := filepath.Join(s.dir, entry.Name())
			err = errors.Join(err, unprotect(path), host.RemoveTree(path))
		}
	}
	return err
}
