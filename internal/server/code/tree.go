package code

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A tree is scanned again even though the kernel watches it, which misses a write through a hard link
// elsewhere, and all that another machine does. That is after rescan at the soonest. On a local
// disk it may be up to longestRescan, so that scans take one part in rescanShare of the time.
const (
	rescan, longestRescan = 15 * time.Second, 5 * time.Minute
	rescanShare           = 1000
)

// tree tells whether anything beneath some roots has changed since it was made.
type tree struct {
	roots     []root
	inventory inventory
	began     time.Time
	first     *scan
	notifier  *notifier
	// remote says that a root is on a file system that another machine may change.
	remote bool
	// trusted is how long the kernel is believed without a scan.
	trusted time.Duration

	mutex sync.Mutex
	// scanned is when the latest scan began.
	scanned time.Time
	stale   bool
}

// stamp changes when what a path leads to does. It is zero if that is nothing.
type stamp struct {
	device, inode uint64
	isDir         bool
	size, changed int64
}

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{
		device: uint64(stat.Dev), inode: stat.Ino, //nolint:unconvert // Dev is narrower on macOS
		isDir: stat.Mode&unix.S_IFMT == unix.S_IFDIR, size: stat.Size, changed: stat.Ctim.Nano(),
	}
}

func (s stamp) exists() bool { return s != stamp{} }

// identity leaves out a folder's own size and time, since its entries speak for it.
func (s stamp) identity() stamp {
	if s.isDir {
		s.size, s.changed = 0, 0
	}
	return s
}

// scan is one walk of a tree, which follows links.
type scan struct {
	hash maphash.Hash
	// newest is the time of the last change, in nanoseconds since 1970.
	newest int64
	// anchors holds what can come to lead elsewhere with no event: the roots, and links that the notifier cannot follow.
	anchors map[string]stamp
	visited map[stamp]bool
	files   []uint64
	// notifier is nil for a scan that only looks.
	notifier *notifier
}

// watch scans some roots. The inventories of two trees can be compared if they have one seed.
func watch(roots []root, seed maphash.Seed) *tree {
	t := &tree{roots: roots, notifier: newNotifier(), scanned: time.Now()}
	for _, r := range roots {
		// A folder above a root may be moved away and back between two looks at the root.
		t.notifier.follow(r.path)
		t.remote = t.remote || isRemote(r.path)
	}
	t.first = scanOf(roots, seed, t.notifier)
	for _, r := range roots {
		t.first.newest = max(t.first.newest, lastMove(r.path))
	}
	slices.Sort(t.first.files)
	t.inventory = inventory{roots: filled(roots), files: t.first.files}
	t.began, t.trusted = time.Now(), rescan
	if !t.remote {
		t.trusted = min(max(rescan, rescanShare*t.began.Sub(t.scanned)), longestRescan)
	}
	return t
}

// lastMove returns when a path last came to lead elsewhere, or to nothing, as far as the names above it show.
func lastMove(path string) (latest int64) {
	missing := false
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil {
			missing = true
			continue
		}
		// A folder's entries change both of its times, and a move of the folder only one.
		if missing || stat.Ctim != stat.Mtim || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			latest = max(latest, stat.Ctim.Nano())
		}
		missing = false
	}
	return latest
}

func scanOf(roots []root, seed maphash.Seed, n *notifier) *scan {
	s := &scan{anchors: map[string]stamp{}, visited: map[stamp]bool{}, notifier: n}
	s.hash.SetSeed(seed)
	for _, r := range roots {
		s.visit(r.path, true)
	}
	s.visited = nil
	return s
}

func (s *scan) visit(path string, anchor bool) {
	found := stampOf(path)
	s.newest = max(s.newest, found.changed)
	found = found.identity()
	_, _ = s.hash.WriteString(path)
	maphash.WriteComparable(&s.hash, found)
	if anchor {
		s.anchors[path] = found
	}
	if found.size > 0 && s.notifier != nil {
		s.files = append(s.files, maphash.String(s.hash.Seed(), path))
	}
	if !found.isDir || s.visited[found] {
		return
	}
	s.visited[found] = true
	if s.notifier != nil {
		s.notifier.add(path)
	}
	entries, _ := os.ReadDir(path) // A compile cannot read it either.
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		child := path + "/" + entry.Name()
		unwatched := entry.Type()&os.ModeSymlink != 0 && s.notifier != nil && !s.notifier.follow(child)
		s.visit(child, unwatched)
	}
}

// quietFor reports whether the last change that the first scan saw is some time
// ago. Our own clock decides too, in case a file server's is ahead.
func (t *tree) quietFor(quiet time.Duration) bool {
	return time.Since(time.Unix(0, t.first.newest)) >= quiet || time.Since(t.began) >= quiet
}

// changed reports what the kernel has noticed. Thorough also finds what another machine has just done, which costs a scan.
func (t *tree) changed(thorough bool) bool {
	asked := time.Now()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stale = t.stale || t.notifier.fired() || t.moved()
	due := !t.notifier.complete() || thorough && t.remote || asked.Sub(t.scanned) > t.trusted
	// All who waited for the lock share the scan that began after they asked.
	if !t.stale && due && t.scanned.Before(asked) {
		t.scanned = time.Now()
		t.stale = scanOf(t.roots, t.first.hash.Seed(), nil).hash.Sum64() != t.first.hash.Sum64()
	}
	return t.stale
}

func (t *tree) moved() bool {
	for path, before := range t.first.anchors {
		if stampOf(path).identity() != before {
			return true
		}
	}
	return false
}

func (t *tree) close() { t.notifier.close() }
