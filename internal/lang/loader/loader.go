// Package loader finds an environment's code by Puppet's autoloading rules.
//
//	loader.go     Loader, and the cache that parses each file once
//	manifests.go  the main manifest, classes and defines
//	functions.go  functions in Puppet or Ruby
//	aliases.go    type aliases
//	templates.go  templates, and the files that modules serve
//	plugins.go    where Ruby types, providers and facts are; none is run
//
// A Loader is safe for concurrent use. It never notices that a file changed:
// make a new one to read new code.
package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/lang/syntax"
	"bunraku/internal/limit"
	"bunraku/internal/settings"
)

// Loader reads the code of one environment.
type Loader struct {
	env       *settings.Environment
	files     cache[*File]
	templates cache[*syntax.Template]
	erb       cache[*diag.Source]
	inline    cache[*syntax.Template]
	indexes   cache[map[string][]*Plugin]
	folders   cache[[]libFolder]
	owners    cache[map[string][]*settings.Module]
	exists    cache[bool]
	listings  cache[[]string]
	groups    cache[[]autoloadGroup]
	functions cache[*Function]
	aliases   cache[*Alias]
	// references holds the templates again, by the names that code gives.
	references cache[*syntax.Template]
}

// New returns a Loader. It reads nothing until it is asked.
func New(env *settings.Environment) *Loader { return &Loader{env: env} }

// Environment returns the environment that l reads.
func (l *Loader) Environment() *settings.Environment { return l.env }

// ForgetManifests frees those that have been parsed. Any that is needed later is read again.
func (l *Loader) ForgetManifests() {
	l.files.clear()
	l.groups.clear()
}

// cache computes each key's result once, while other keys proceed.
type cache[T any] struct {
	mutex   sync.Mutex
	entries map[string]func() (T, error)
}

func (c *cache[T]) get(key string, compute func() (T, error)) (T, error) {
	c.mutex.Lock()
	entry, ok := c.entries[key]
	if !ok {
		if c.entries == nil {
			c.entries = map[string]func() (T, error){}
		}
		entry = sync.OnceValues(compute)
		c.entries[key] = entry
	}
	c.mutex.Unlock()
	return entry()
}

func (c *cache[T]) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries = nil
}

func (l *Loader) isFile(path string) bool {
	found, _ := l.exists.get(path, func() (bool, error) {
		info, err := os.Stat(path)
		// A file that may not be looked at counts, so that reading it says why it failed.
		return err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission), nil
	})
	return found
}

// ReadSource reads a manifest or template, and stops just past limit.Size.
func ReadSource(path string) (*diag.Source, error) {
	text, err := host.ReadText(path, limit.Size.Value())
	if err != nil {
		return nil, fmt.Errorf("cannot read code: %w", err)
	}
	return &diag.Source{Name: path, Text: text}, nil
}

// isAbsent reports whether reading failed because there is no such file, as isFile would have said.
func isAbsent(err error) bool { return host.IsAbsent(err) || errors.Is(err, syscall.EISDIR) }

// segments splits a name of any case at its "::". It returns nil unless each
// part is a plain word, so that no name leads out of its module.
func segments(name string) []string {
	parts := strings.Split(strings.ToLower(strings.TrimPrefix(name, "::")), "::")
	for _, part := range parts {
		if part == "" || strings.ContainsFunc(part, isNotInName) {
			return nil
		}
	}
	return parts
}

func isNotInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// namesUnder lists the files below dir that end in ext, as "a::b".
func namesUnder(dir, ext string) []string {
	var names []string
	paths, _ := filesUnder(dir, ext) // suggestions can do without what is unreadable
	for _, path := range paths {
		names = append(names, strings.ReplaceAll(path[len(dir)+1:len(path)-len(ext)], "/", "::"))
	}
	return names
}

// filesUnder lists what Ruby's glob dir/**/*ext does: hidden names are left
// out, and links to folders are not followed. It lists what it can, and reports
// the folders that it could not read.
func filesUnder(dir, ext string) ([]string, error) {
	var paths []string
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.':
		case entry.IsDir():
			below, failure := filesUnder(dir+"/"+name, ext)
			paths, err = append(paths, below...), errors.Join(err, failure)
		case strings.HasSuffix(name, ext):
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths, err
}
