package child

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// cacheFormat is the version of cacheEntry. An entry of any other is made anew.
const cacheFormat = 1

// cacheEntry is one type's outline, with the digest of all that it came from.
type cacheEntry struct {
	Format int `json:"format"`
	// Library is the digest of our own Ruby.
	Library string `json:"library"`
	// Files maps the path of each of the modules' files to its digest.
	Files map[string]string `json:"files"`
	// Facts holds the readings of facts that are known to give this outline, oldest first.
	Facts   []factReading `json:"facts"`
	Outline *Outline      `json:"schema"`
}

// factReading maps the name of each fact that a type read as it loaded to its value's digest.
type factReading map[string]string

// maxFactReadings bounds the entry of a type that reads a fact which differs on every node.
const maxFactReadings = 64

// libraryDigest reads through one small buffer, since a compile that starts no Ruby has no other use for the text.
var libraryDigest = sync.OnceValue(func() string {
	sum, buffer := sha256.New(), make([]byte, 8192)
	_ = fs.WalkDir(library, "lib", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			file, _ := library.Open(path) // embedded files cannot fail to read
			_, _ = io.CopyBuffer(sum, file, buffer)
		}
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil))
})

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// fileDigest returns "" for a file that cannot be read.
func (r *Runtime) fileDigest(path string) string {
	sum, known := r.digests[path]
	if !known {
		if text, err := os.ReadFile(path); err == nil {
			sum = digest(text)
		}
		r.digests[path] = sum
	}
	return sum
}

// cachePath differs with the type's file, the set of its providers and Ruby's load path, so that
// environments do not evict each other, and a new provider or a helper that hides another is noticed.
func (r *Runtime) cachePath(p Plugin) string {
	paths := slices.Concat([]string{p.Path}, r.config.Modules.ProviderFiles(p.Name), r.config.Environment.ModulePath)
	for _, module := range r.config.Environment.PluginModules() {
		paths = append(paths, module.Dir)
	}
	key := digest([]byte(strings.Join(paths, "\x00")))
	return filepath.Join(r.config.Settings.String(setting.VarDir), "ruby_types", p.Name+"-"+key[:16]+".json")
}

// TypeCache holds the entries that have been read from the cache on disk. Each
// Runtime still compares an entry with the files that it came from. The zero
// value is empty, and safe for concurrent use.
type TypeCache struct{ entries sync.Map }

func (r *Runtime) cachedOutline(p Plugin) (*Outline, bool) {
	path, shared := r.cachePath(p), cmp.Or(r.config.Types, &TypeCache{})
	if kept, ok := shared.entries.Load(path); ok && r.isCurrent(kept.(*cacheEntry)) {
		return kept.(*cacheEntry).Outline, true
	}
	entry := readCache[cacheEntry](path)
	if !r.isCurrent(entry) {
		return nil, false
	}
	shared.entries.Store(path, entry)
	return entry.Outline, true
}

func (r *Runtime) isCurrent(entry *cacheEntry) bool {
	return r.hasCurrentCode(entry) && slices.ContainsFunc(entry.Facts, r.readsTheSame)
}

func (r *Runtime) readsTheSame(reading factReading) bool {
	for name, sum := range reading {
		if r.factDigest(name) != sum {
			return false
		}
	}
	return true
}

// factDigest returns "" for a fact without a value.
func (r *Runtime) factDigest(name string) string {
	if r.facts == nil {
		return ""
	}
	v, found := r.facts.Fact(name)
	if !found {
		return ""
	}
	return digest([]byte(value.Inspect(v)))
}

func (r *Runtime) hasCurrentCode(entry *cacheEntry) bool {
	if entry.Format != cacheFormat || entry.Library != libraryDigest() || entry.Outline == nil {
		return false
	}
	for path, sum := range entry.Files {
		if r.fileDigest(path) != sum {
			return false
		}
	}
	return true
}

func (r *Runtime) cacheOutline(p Plugin, o *Outline, loaded, facts []string) {
	entry := cacheEntry{Format: cacheFormat, Library: libraryDigest(), Files: map[string]string{}, Outline: o}
	for _, path := range slices.Concat(loaded, r.config.Modules.ProviderFiles(p.Name), []string{p.Path}) {
		entry.Files[path] = r.fileDigest(path)
	}
	reading := factReading{}
	for _, name := range facts {
		reading[name] = r.factDigest(name)
	}
	path := r.cachePath(p)
	earlier := readCache[cacheEntry](path)
	if r.hasCurrentCode(earlier) && reflect.DeepEqual(earlier.Outline, o) {
		entry.Facts = earlier.Facts[max(0, len(earlier.Facts)+1-maxFactReadings):]
		maps.Copy(entry.Files, earlier.Files)
	}
	entry.Facts = append(entry.Facts, reading)
	writeCache(r.config.Log, path, "the type "+p.Name, entry)
}
