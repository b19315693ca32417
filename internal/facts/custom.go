package facts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Ruby runs the facts that modules define. Its methods are never called at the
// same time. What a fact raises itself is logged and leaves it without a value,
// as in Facter. An error means that Facter's answer cannot be known.
type Ruby interface {
	// Load runs the files, in order. It is called once, when one of their facts
	// may be wanted. Known holds every other fact, for Facter.value.
	Load(files *Files, known *Set) error
	// Names lists the facts that the files define.
	Names() ([]string, error)
	// Prepare says that all of some facts are about to be resolved, which may then be done at the same time.
	Prepare(names []string)
	// Resolve returns a fact, or Undef if it has no value or no file defines it. The value
	// replaces a core fact's, so it must be the core fact's own unless Facter would let it win.
	// It is called again for a name only through Set.Now.
	Resolve(name string) (value.Value, error)
}

// Files is the Ruby files of facts.
type Files struct {
	Paths []string

	dirs []string
	// reaches has that of each file that MayDefine has been asked about.
	reaches map[string]*reach
}

// MayDefine reports whether a file's text leaves it possible that it defines a fact.
func (f *Files) MayDefine(path, name string) bool {
	if f.reaches[path] == nil {
		f.reaches[path] = reachOf([]string{path}, f.dirs)
	}
	return f.reaches[path].mayDefine(name)
}

// custom is the facts of Ruby files. Loading those costs more than all else
// together, so it waits for a name that they may define. A fact may take
// seconds, as apt's do, so each waits until it is read.
type custom struct {
	opts    Options
	blocked []string
	cache   *cache
	// sequential keeps facts from being resolved at the same time.
	sequential bool
	// known is every fact that needs no Ruby.
	known *Set
	files func() *Files
	reach func() *reach
	load  func() error

	mutex    sync.Mutex
	resolved map[string]resolution
	// failure is the first error that a reader met.
	failure error
}

// resolution is a fact's value, which is nil if it has none.
type resolution struct {
	value value.Value
	err   error
}

func newCustom(opts Options, p places, given, core source) *custom {
	c := &custom{opts: opts, blocked: p.blocked, cache: p.cache, sequential: p.sequential, known: newSet(given, core), resolved: map[string]resolution{}}
	c.files = sync.OnceValue(func() *Files { return c.list(p.custom) })
	c.reach = sync.OnceValue(func() *reach { return reachOf(c.files().Paths, p.custom) })
	c.load = sync.OnceValue(c.loadFiles)
	return c
}

func (c *custom) list(dirs []string) *Files {
	files := &Files{dirs: dirs, reaches: map[string]*reach{}}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // most modules have no facts
		for _, entry := range entries {
			name := entry.Name()
			if filepath.Ext(name) == ".rb" && name[0] != '.' && !slices.Contains(c.blocked, name) {
				files.Paths = append(files.Paths, filepath.Join(dir, name))
			}
		}
	}
	return files
}

func (c *custom) loadFiles() error {
	if c.opts.Ruby == nil {
		return loadError(errors.New("this command does not run Ruby"))
	}
	return loadError(c.opts.Ruby.Load(c.files(), c.known))
}

func loadError(err error) error {
	if err == nil {
		return nil
	}
	return withoutFact("Could not load the facts of modules", "the file's name", err)
}

// names lists the facts that the files define. The caller holds the mutex.
func (c *custom) names() ([]string, error) {
	if len(c.files().Paths) == 0 {
		return nil, nil
	}
	if err := c.load(); err != nil {
		return nil, err
	}
	names, err := c.opts.Ruby.Names()
	return names, loadError(err)
}

// withoutFact words the error that keeps code from running on a missing fact.
func withoutFact(failure, entry string, err error) error {
	return &diag.Error{
		Message: failure + ": " + diag.Explain(err), Cause: err,
		Hint: "To do without it, add " + entry + " to the blocklist of facter.conf.",
	}
}

// resolve asks Ruby for a fact as it is now. The caller holds the mutex.
func (c *custom) resolve(name string) resolution {
	if err := c.load(); err != nil {
		return resolution{err: err}
	}
	v, err := c.opts.Ruby.Resolve(name)
	switch {
	case err != nil:
		return resolution{err: withoutFact("Could not resolve the fact '"+name+"'", "its name or its file's", err)}
	case v == value.Undef:
		return resolution{}
	}
	return resolution{value: plain(v)}
}

// resolveOnce is resolve for the value that a fact keeps. The caller holds the mutex.
func (c *custom) resolveOnce(name string) resolution {
	if !c.isResolved(name) {
		found := c.resolve(name)
		c.resolved[name] = found
		c.cache.store(customKey(name), found.value, []string{name})
	}
	return c.resolved[name]
}

func customKey(name string) cacheKey { return cacheKey{kind: "ruby", source: name} }

// isResolved also takes a fact from the cache. The caller holds the mutex.
func (c *custom) isResolved(name string) bool {
	_, done := c.resolved[name]
	if done || c.cache.lifetime([]string{name}) == 0 {
		return done
	}
	cached := c.cache.load(customKey(name))
	if cached != nil {
		c.resolved[name] = resolution{value: cached}
	}
	return cached != nil
}

// prepareAll returns the names of all facts, which are about to be resolved. The caller holds the mutex.
func (c *custom) prepareAll() ([]string, error) {
	names, err := c.names()
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(c.blocked, name) })
	missing := slices.DeleteFunc(slices.Clone(names), c.isResolved)
	if len(missing) > 1 && !c.sequential {
		c.opts.Ruby.Prepare(missing)
	}
	return names, err
}

// read returns what Ruby gives for a fact by one of the two ways above, and records a failure.
func (c *custom) read(name string, resolve func(name string) resolution) value.Value {
	if name == "" || slices.Contains(c.blocked, name) || !c.reach().mayDefine(name) {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := resolve(name)
	c.fail(found.err)
	return found.value
}

func (c *custom) fail(err error) {
	if c.failure == nil {
		c.failure = err
	}
}

func (c *custom) err() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.failure
}

func (c *custom) fact(name string) value.Value { return c.read(name, c.resolveOnce) }

func (c *custom) now(name string) value.Value { return c.read(name, c.resolve) }

// settle resolves every fact. A failure waits for the code that reads that fact.
func (c *custom) settle() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	names, _ := c.prepareAll()
	for _, name := range names {
		c.resolveOnce(name)
	}
}

func (c *custom) all() *value.Hash {
	c.mutex.Lock()
	names, err := c.prepareAll()
	c.fail(err)
	c.mutex.Unlock()
	facts := value.NewHash(len(names))
	// Going through fact keeps All and Fact in agreement.
	for _, name := range names {
		fields{facts}.set(name, c.fact(name))
	}
	return facts
}
