package code

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// waits says how long changed code must stay as it is. Nothing tells the server that a
// deployment has ended, so it waits the longer the more the code looks like half of one.
type waits struct {
	// changed is for files that were only added or altered.
	changed time.Duration
	// lostFiles is for files that were removed or emptied, as by a commit, or by a copy that has not reached them yet.
	lostFiles time.Duration
	// unfinished is for a root that has gone, and for a tool that shows that it is still at work.
	unfinished time.Duration
}

// waitsFor returns the waits that go with code_settle_time. With 0 there are none.
func waitsFor(settle time.Duration) waits {
	if settle == 0 {
		return waits{}
	}
	return waits{changed: settle, lostFiles: max(settle, 5*time.Second), unfinished: max(settle, 30*time.Second)}
}

// inventory is what a version of an environment had. It outlasts that version's caches.
type inventory struct {
	// roots are the paths of those that held something.
	roots []string
	// files holds a sorted hash of each file's path, but for empty ones. It is nil if they were not listed.
	files []uint64
}

// unsettled returns ErrDeploying, with the reason, unless the tree may be used after the version that was served last.
func (w waits) unsettled(t *tree, served inventory) error {
	for _, r := range t.roots {
		if !slices.Contains(served.roots, r.path) || slices.Contains(t.inventory.roots, r.path) {
			continue
		}
		if r.vital {
			return fmt.Errorf("%w: %s is gone or empty; put it back, or send the server SIGHUP to go on without it", ErrDeploying, r.path)
		}
		// Nothing on the disk need show when it went, so only our own clock counts.
		if time.Since(t.began) < w.unfinished {
			return fmt.Errorf("%w: %s is gone or empty, and may be about to return", ErrDeploying, r.path)
		}
	}
	switch {
	case !t.quietFor(w.changed):
		return ErrDeploying
	case !t.quietFor(w.lostFiles) && t.inventory.lacksFilesOf(served):
		return fmt.Errorf("%w: some files are gone, and may be about to return", ErrDeploying)
	case !t.quietFor(w.unfinished) && slices.ContainsFunc(t.inventory.roots, isBeingDeployed):
		return fmt.Errorf("%w: git or r10k has not finished", ErrDeploying)
	}
	return nil
}

func (i inventory) lacksFilesOf(earlier inventory) bool {
	return slices.ContainsFunc(earlier.files, func(file uint64) bool {
		_, found := slices.BinarySearch(i.files, file)
		return !found
	})
}

// isBeingDeployed recognises a checkout in progress, and a new Puppetfile whose
// modules are still on their way: r10k and g10k write their record after those.
func isBeingDeployed(dir string) bool {
	if stampOf(filepath.Join(dir, ".git/index.lock")).exists() {
		return true
	}
	puppetfile := stampOf(filepath.Join(dir, "Puppetfile"))
	record := max(stampOf(filepath.Join(dir, ".r10k-deploy.json")).changed, stampOf(filepath.Join(dir, ".g10k-deploy.json")).changed)
	// A record may also be left from a tool that is no longer used.
	return record != 0 && puppetfile.changed > record && time.Since(time.Unix(0, puppetfile.changed)) < maxIdle
}
