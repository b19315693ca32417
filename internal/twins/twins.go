// Package twins decides when Go may stand in for a module's Ruby: only if the
// plugin's file, and every helper that it loads, has the digest that it has in
// a release that the twin was tested against.
//
//	twins.go    Chooser
//	types.go    the twins of resource types
//	bundled.go  the native types, as twins of the modules that Puppet bundles
//	facts.go    the twins of stdlib's facts
//	digests.go  the digests of the known releases, kept in digests.txt
//	record/     the command that writes digests.txt from module folders
//	release/    which releases have a type's files, by their parsed code
//	textfile/   what the types that edit a file share
//	anchor/ fileline/ concat/ inifile/  resource types
//	parity/     tests of the types against Puppet running the Ruby
package twins

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/lang/loader"
	"bunraku/internal/twins/release"
)

// Chooser finds twins for one environment's plugins. It reads each file once,
// and is safe for concurrent use. A nil Chooser finds none.
type Chooser struct {
	code  *loader.Loader
	files release.Finder
	mutex sync.Mutex
	known map[string][]Release
	table func() map[knownFile][]Release
}

// New returns a Chooser for an environment's code.
func New(code *loader.Loader) *Chooser {
	return &Chooser{code: code, files: release.Finder{Table: release.Known}, known: map[string][]Release{}, table: sync.OnceValue(knownFiles)}
}

// releases returns those that have the file at lib/name exactly as it is here.
func (c *Chooser) releases(lib, name string) []Release {
	if c == nil {
		return nil
	}
	path := filepath.Join(lib, name)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found, ok := c.known[path]
	if !ok {
		// Ruby reports a file that cannot be read.
		if digest, err := Digest(path); err == nil {
			found = c.table()[knownFile{digest, name}]
		}
		c.known[path] = found
	}
	return found
}

// intact reports whether helpers are as in a release. Ruby may load either the
// module's own copy or the first on the modulepath, so both must be.
func (c *Chooser) intact(release Release, lib string, helpers []string) bool {
	for _, helper := range helpers {
		first, _ := c.code.Require(helper)
		if !slices.Contains(c.releases(lib, helper), release) ||
			!slices.Contains(c.releases(strings.TrimSuffix(first, helper), helper), release) {
			return false
		}
	}
	return true
}

// Release returns a known release that has the file at path, which is below a
// module's lib, and these helpers, which are named from lib.
func (c *Chooser) Release(path string, helpers ...string) (Release, bool) {
	if i := strings.LastIndex(path, "/lib/"); i >= 0 {
		lib, name := path[:i+len("/lib")], path[i+len("/lib/"):]
		for _, release := range c.releases(lib, name) {
			if c.intact(release, lib, helpers) {
				return release, true
			}
		}
	}
	return Release{}, false
}
