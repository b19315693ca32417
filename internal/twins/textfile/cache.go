package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"bunraku/internal/host"
	"bunraku/internal/resource"
)

// Cache holds what Parse made of the files of one run, so that many resources
// in one file cost one parse. It is safe for concurrent use.
type Cache[T any] struct {
	Run   *resource.Run
	Parse func(*File) T

	mutex sync.Mutex
	files map[string]*cached[T]
}

type cached[T any] struct {
	mutex  sync.Mutex
	file   *File
	parsed T
	// epoch is 1 more than the run's when the file was last read.
	epoch uint64
}

func (c *Cache[T]) entry(path string) *cached[T] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.files == nil {
		c.files = map[string]*cached[T]{}
	}
	if c.files[path] == nil {
		c.files[path] = &cached[T]{}
	}
	return c.files[path]
}

// Read returns the file as it is now. It first mends a write that a killed run left half done.
//
// The last reading does instead, if the machine cannot have changed since and inSync says that
// nothing is to be done. An agent reads every resource in its turn, and would else read the file for each.
func (c *Cache[T]) Read(ctx resource.Context, path string, inSync func(T) bool) (parsed T, err error) {
	recent, isRecent := c.recent(path)
	if isRecent && inSync(recent) {
		return recent, nil
	}
	if !ctx.Noop() {
		if err := host.RestoreInterrupted(path); err != nil {
			return parsed, err
		}
	}
	return c.load(path, true)
}

func (c *Cache[T]) recent(path string) (parsed T, isRecent bool) {
	e := c.entry(path)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.parsed, e.epoch == c.Run.Epoch()+1
}

// ReadAhead returns the file as it was at any time since the machine last may
// have changed. No change may be made from it.
func (c *Cache[T]) ReadAhead(path string) (T, error) { return c.load(path, false) }

func (c *Cache[T]) load(path string, afresh bool) (parsed T, err error) {
	e, epoch := c.entry(path), c.Run.Epoch()+1
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !afresh && e.epoch == epoch {
		return e.parsed, nil
	}
	e.epoch = 0
	content, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return parsed, fmt.Errorf("cannot read %s: %w", path, host.Cause(err))
	}
	if e.file == nil || e.file.Missing != missing || e.file.text != string(content) {
		file, err := Parse(path, string(content))
		if err != nil {
			return parsed, err
		}
		file.Missing = missing
		e.file, e.parsed = file, c.Parse(file)
	}
	e.epoch = epoch
	return e.parsed, nil
}

// Save writes a file in place, since hard links and containers' mounts share its inode.
// It keeps what the caller has parsed of it for the next Read.
func (c *Cache[T]) Save(file *File, parsed T) error {
	e := c.entry(file.Path)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	old := ""
	if e.file != nil {
		old = e.file.text
	}
	e.file, e.parsed, e.epoch = file, parsed, 0
	return host.Extend(file.Path, old, file.text, host.WriteOptions{FollowLink: true})
}
