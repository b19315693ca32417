// Package watch waits for the kernel to say that a managed path has changed.
//
//	watch.go     Set: which paths stand for which resources, and what an event means
//	kernel_*.go  inotify
//	backoff.go   slowing down for a resource that something keeps changing back
//	busy.go      whether a package manager or an account tool is at work
package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/checksum"
)

// Event says that something has happened to a name in a folder.
type Event struct {
	folder int
	name   string
	kind   eventKind
}

type eventKind uint8

const (
	written eventKind = iota
	// altered is a change of the owner, the mode or the attributes.
	altered
	// renamed is a name that has come or gone.
	renamed
	// dropped says that the folder is no longer watched, and lost that events are missing.
	dropped
	lost
)

// Target is something to watch, under a key of the caller's.
type Target struct {
	Key     string
	Watches []resource.Watch
	// Costly says that a false alarm is dear, so Arm suspects it only of what has surely changed.
	Costly bool
}

// Suspects is what may have changed.
type Suspects struct {
	// Keys holds true for a target that has a new entry in one of its folders.
	Keys map[string]bool
	// Everything says that events were lost.
	Everything bool
}

// Add adds a key, and whether it has a new entry.
func (s *Suspects) Add(key string, newEntry bool) {
	if s.Keys == nil {
		s.Keys = map[string]bool{}
	}
	s.Keys[key] = s.Keys[key] || newEntry
}

type interest struct {
	key                string
	notContent, costly bool
}

// folder is one that holds a watched path, or leads to one.
type folder struct {
	// id is the kernel's, or 0 if the folder is not watched now.
	id int
	// holds says that it has a watched path itself, and armedHolds what the kernel was told of that.
	holds, armedHolds bool
}

// Set is the paths that are watched. Each folder on the way to one is watched too, so no rename goes unseen.
type Set struct {
	kernel  *kernel
	paths   map[string][]interest
	entries map[string][]interest
	folders map[string]*folder
	// names has the paths of each of the kernel's folders. Links may give one several.
	names map[int][]string
	// disarmed says that a folder has come or gone since Arm.
	disarmed bool
}

// NewSet returns a set that watches nothing yet. The caller closes it.
func NewSet() (*Set, error) {
	k, err := openKernel()
	if err != nil {
		return nil, err
	}
	return &Set{kernel: k, folders: map[string]*folder{}, names: map[int][]string{}}, nil
}

// Close ends the watches.
func (s *Set) Close() { s.kernel.close() }

// Events delivers what the kernel says, for Note.
func (s *Set) Events() <-chan []Event { return s.kernel.events }

// Len returns the number of watched paths.
func (s *Set) Len() int { return len(s.paths) }

// Follow replaces what is watched. It takes effect with Arm.
func (s *Set) Follow(targets []Target) {
	s.paths, s.entries, s.disarmed = make(map[string][]interest, len(targets)), map[string][]interest{}, true
	for _, target := range targets {
		for _, w := range target.Watches {
			path := filepath.Clean(w.Path)
			switch {
			case !filepath.IsAbs(path):
			case w.Entries:
				s.entries[path] = append(s.entries[path], interest{target.Key, w.NotContent, target.Costly})
				s.need(path).holds = true
			default:
				s.paths[path] = append(s.paths[path], interest{target.Key, w.NotContent, target.Costly})
				s.need(filepath.Dir(path)).holds = true
			}
		}
	}
}

func (s *Set) need(dir string) *folder {
	if s.folders[dir] == nil {
		s.folders[dir] = &folder{}
		s.need(filepath.Dir(dir))
	}
	return s.folders[dir]
}

// Arm watches each folder that exists and is not watched yet. In those, all that
// may have changed since a time is suspect. An error means that some go unwatched.
func (s *Set) Arm(since time.Time, suspects *Suspects) (err error) {
	if !s.disarmed {
		return nil
	}
	s.disarmed = false
	fresh := map[string]bool{}
	// A folder is watched before what is in it, so that one which appears meanwhile is seen.
	for _, dir := range slices.Sorted(maps.Keys(s.folders)) {
		f := s.folders[dir]
		if f.id != 0 && f.holds == f.armedHolds {
			continue
		}
		id, failure := s.kernel.add(dir, f.holds)
		fresh[dir] = true
		switch {
		case failure == nil:
			f.id, f.armedHolds = id, f.holds
			if !slices.Contains(s.names[id], dir) {
				s.names[id] = append(s.names[id], dir)
			}
		case host.IsAbsent(failure), errors.Is(failure, fs.ErrPermission) && !f.holds:
		default:
			err = fmt.Errorf("cannot watch %s: %w", dir, failure)
		}
	}
	s.suspectIn(fresh, since, suspects)
	return err
}

// tick is more than the kernel's clock for files is ever behind.
const tick = 20 * time.Millisecond

// changeTime returns when a path last changed, or the latest that it may have on a file system that keeps only seconds.
func changeTime(path string) (changed time.Time, exists bool) {
	times, err := checksum.TimesOf(path, false)
	if err == nil && times.Changed.Nanosecond() == 0 {
		return times.Changed.Add(time.Second), true
	}
	return times.Changed, err == nil
}

func (i interest) isConcerned(changed, since time.Time) bool {
	return changed.After(since) || !i.costly && changed.After(since.Add(-tick))
}

func (s *Set) suspectIn(folders map[string]bool, since time.Time, suspects *Suspects) {
	for path, interests := range s.paths {
		if !folders[filepath.Dir(path)] {
			continue
		}
		changed, exists := changeTime(path)
		for _, i := range interests {
			if exists && i.isConcerned(changed, since) || !exists && !i.costly {
				suspects.Add(i.key, false)
			}
		}
	}
	for dir, interests := range s.entries {
		if !folders[dir] {
			continue
		}
		changed, exists := changeTime(dir + "/")
		for _, i := range interests {
			if exists && i.isConcerned(changed, since) {
				suspects.Add(i.key, true)
			}
		}
	}
}

func suspectEntries(interests []interest, suspects *Suspects) {
	for _, i := range interests {
		suspects.Add(i.key, true)
	}
}

func suspect(interests []interest, kind eventKind, suspects *Suspects) {
	for _, i := range interests {
		if kind != written || !i.notContent {
			suspects.Add(i.key, false)
		}
	}
}

// Note adds to the suspects what some events concern.
func (s *Set) Note(events []Event, suspects *Suspects) {
	for _, e := range events {
		if e.kind == lost {
			suspects.Everything = true
			continue
		}
		for _, dir := range slices.Clone(s.names[e.folder]) {
			if e.kind == dropped {
				s.disarm(dir, suspects)
			} else if e.name != "" {
				s.noteAt(dir, e, suspects)
			}
		}
	}
}

func (s *Set) noteAt(dir string, e Event, suspects *Suspects) {
	path := filepath.Join(dir, e.name)
	interests, watched := s.paths[path]
	suspect(interests, e.kind, suspects)
	if e.kind == renamed && s.folders[path] != nil {
		s.disarm(path, suspects)
	}
	if watched || len(s.entries[dir]) == 0 || host.IsTemporary(e.name) {
		return
	}
	suspectEntries(s.entries[dir], suspects)
}

// disarm is for a folder that has come, gone or been replaced, with all beneath it.
func (s *Set) disarm(root string, suspects *Suspects) {
	s.disarmed = true
	beneath := func(path string) bool { return path == root || strings.HasPrefix(path, root) && path[len(root)] == '/' }
	for dir, f := range s.folders {
		if f.id == 0 || !beneath(dir) {
			continue
		}
		s.names[f.id] = slices.DeleteFunc(s.names[f.id], func(name string) bool { return name == dir })
		if len(s.names[f.id]) == 0 {
			s.kernel.remove(f.id)
			delete(s.names, f.id)
		}
		f.id = 0
	}
	for path, interests := range s.paths {
		if beneath(path) {
			suspect(interests, renamed, suspects)
		}
	}
	for dir, interests := range s.entries {
		if beneath(dir) {
			suspectEntries(interests, suspects)
		}
	}
}

// Tree returns the watches for a file, or for all in a folder but what skip names.
func Tree(root string, skip func(dir string) bool) []resource.Watch {
	watches := resource.WatchFile(root)
	// What cannot be listed cannot be compiled either.
	_ = fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, relative)
		switch {
		case err != nil || !entry.IsDir():
		case relative != "." && skip(path):
			return fs.SkipDir
		default:
			watches = append(watches, resource.Watch{Path: path, Entries: true})
		}
		return nil
	})
	return watches
}
