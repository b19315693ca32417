package facts

import (
	"errors"
	"maps"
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
	// Load runs the files, in order, and returns the names of the facts that
	// they define. It is called once, when one of those may be wanted. Known
	// holds every other fact, for Facter.value.
	Load(files []string, known *Set) (names []string, err error)
	// Resolve returns one of those facts, or Undef. The value replaces a core
	// fact's, so it must be the core fact's own unless Facter would let it win.
	// It is called again for a name only through Set.Now.
	Resolve(name string) (value.Value, error)
}

// Twin is a fact that Go resolves in place of a module's Ruby.
type Twin struct {
	Name string
	// Resolve returns Undef if the fact has no value. It may read any other
	// fact that is not Ruby's, but must not call known.All.
	Resolve func(known *Set) value.Value
}

// custom is the facts of Ruby files. Loading those costs more than all else
// together, so it waits for a name that they may define. A fact may take
// seconds, as apt's do, so each waits until it is read.
type custom struct {
	opts    Options
	blocked []string
	// known is every fact that needs no Ruby.
	known *Set
	files func() *rubyFiles
	names func() ([]string, error)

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

type rubyFiles struct {
	twins map[string]func() value.Value
	// paths lists the files without a twin.
	paths []string
	reach func() *reach
}

func newCustom(opts Options, p places, given, core source) *custom {
	c := &custom{opts: opts, blocked: p.blocked, resolved: map[string]resolution{}}
	c.known = newSet(given, core, twinned{c})
	c.files = sync.OnceValue(func() *rubyFiles { return c.list(p.custom) })
	c.names = sync.OnceValues(c.load)
	return c
}

func (c *custom) list(dirs []string) *rubyFiles {
	files := &rubyFiles{twins: map[string]func() value.Value{}}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // most modules have no facts
		for _, entry := range entries {
			name := entry.Name()
			if filepath.Ext(name) != ".rb" || name[0] == '.' || slices.Contains(c.blocked, name) {
				continue
			}
			path := filepath.Join(dir, name)
			if !c.addTwins(files, path) {
				files.paths = append(files.paths, path)
			}
		}
	}
	files.reach = sync.OnceValue(func() *reach { return reachOf(files.paths, dirs) })
	return files
}

func (c *custom) addTwins(files *rubyFiles, path string) bool {
	if c.opts.Twin == nil || !c.opts.Settings.Bool("twins") {
		return false
	}
	twins, ok := c.opts.Twin(path)
	for _, twin := range twins {
		files.twins[twin.Name] = sync.OnceValue(func() value.Value { return twin.Resolve(c.known) })
	}
	return ok
}

func (c *custom) load() ([]string, error) {
	paths := c.files().paths
	if len(paths) == 0 {
		return nil, nil
	}
	err := errors.New("this command does not run Ruby")
	var names []string
	if c.opts.Ruby != nil {
		names, err = c.opts.Ruby.Load(paths, c.known)
	}
	if err != nil {
		return nil, withoutFact("Could not load the facts of modules", "the file's name", err)
	}
	return names, nil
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
	names, err := c.names()
	if !slices.Contains(names, name) {
		return resolution{err: err}
	}
	v, err := c.opts.Ruby.Resolve(name)
	switch {
	case err != nil:
		return resolution{err: withoutFact("Could not resolve the fact '"+name+"'", "its name", err)}
	case v == value.Undef:
		return resolution{}
	}
	return resolution{value: plain(v)}
}

// resolveOnce is resolve for the value that a fact keeps. The caller holds the mutex.
func (c *custom) resolveOnce(name string) resolution {
	found, done := c.resolved[name]
	if !done {
		found = c.resolve(name)
		c.resolved[name] = found
	}
	return found
}

// read returns what Ruby gives for a fact by one of the two ways above, and records a failure.
func (c *custom) read(name string, resolve func(name string) resolution) value.Value {
	if name == "" || slices.Contains(c.blocked, name) {
		return nil
	}
	if c.files().reach().mayDefine(name) {
		c.mutex.Lock()
		found := resolve(name)
		c.fail(found.err)
		c.mutex.Unlock()
		if found.value != nil {
			return found.value
		}
	}
	return twinned{c}.fact(name)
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
	twinned{c}.all()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	names, _ := c.names()
	for _, name := range names {
		if !slices.Contains(c.blocked, name) {
			c.resolveOnce(name)
		}
	}
}

func (c *custom) all() *value.Hash {
	c.mutex.Lock()
	names, err := c.names()
	c.fail(err)
	c.mutex.Unlock()
	facts := value.NewHash(len(names))
	// Going through fact keeps All and Fact in agreement.
	for _, name := range slices.AppendSeq(slices.Clone(names), maps.Keys(c.files().twins)) {
		fields{facts}.set(name, c.fact(name))
	}
	return facts
}

// twinned is the part of custom that Go resolves.
type twinned struct{ *custom }

func (t twinned) fact(name string) value.Value {
	if resolve := t.files().twins[name]; resolve != nil && resolve() != value.Undef {
		return resolve()
	}
	return nil
}

func (t twinned) now(name string) value.Value { return t.fact(name) }

func (t twinned) all() *value.Hash {
	facts := value.NewHash(0)
	for name := range t.files().twins {
		if v := t.fact(name); v != nil {
			facts.SetField(name, v)
		}
	}
	return facts
}
