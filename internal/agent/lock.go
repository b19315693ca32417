package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// lockRun takes our own lock and those of an installed Puppet, so that the two agents never apply at once.
func lockRun(ctx context.Context, s *settings.Settings, log diag.Logger) (unlock func(), err error) {
	lock := setting.AgentCatalogRunLockfile
	return lockBeside(ctx, s, s.String(lock), s.InstalledPuppetPaths(lock), log)
}

func lockBeside(ctx context.Context, s *settings.Settings, own string, puppets []string, log diag.Logger) (unlock func(), err error) {
	var releases []func()
	unlock = func() {
		for _, release := range slices.Backward(releases) {
			release()
		}
	}
	paths := []string{own}
	for _, path := range puppets {
		// Puppet's packages make this folder, so without it there is no Puppet to keep out.
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			continue
		}
		if releases == nil {
			releases = append(releases, nameProcessForPuppet())
		}
		if path != own {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		release, err := apply.AwaitLock(ctx, s, path, log)
		if err != nil {
			unlock()
			return nil, err
		}
		releases = append(releases, release)
	}
	return unlock, nil
}

// nameProcessForPuppet is needed because Puppet removes a lock as stale unless the name of its holder ends in "puppet".
func nameProcessForPuppet() (restore func()) {
	const path = "/proc/self/comm"
	name, err := os.ReadFile(path)
	if err != nil || string(name) == "puppet\n" || os.WriteFile(path, []byte("bunraku-puppet"), 0) != nil {
		return func() {}
	}
	return func() { _ = os.WriteFile(path, name[:len(name)-1], 0) }
}
