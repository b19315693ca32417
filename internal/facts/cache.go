package facts

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// cacheFormat is the version of an entry. One of any other is made anew.
const cacheFormat = 1

// cache keeps facts between runs, for as long as the ttls of facter.conf say. A nil one keeps nothing.
type cache struct {
	dir string
	// ttls is by the name of a fact, or of a file of external facts.
	ttls map[string]time.Duration
	warn func(string)
}

// cacheKey says what an entry holds: a group of core facts, a Ruby fact, or an external file's facts.
type cacheKey struct{ kind, source string }

// newCache returns nil if nothing is to be kept.
func newCache(conf facterConf, opts Options) *cache {
	listed := dig(conf.sections, "facts", "ttls")
	if listed == nil || opts.NoCache {
		return nil
	}
	c := &cache{dir: filepath.Join(opts.Settings.String(setting.VarDir), "cached_facts"), ttls: map[string]time.Duration{}, warn: opts.warn}
	for _, item := range value.Flatten(listed) {
		entries, isHash := item.(*value.Hash)
		if !isHash {
			c.warn(fmt.Sprintf(`Ignoring %s in the ttls of facter.conf: an entry looks like { "name": 1 day }`, value.Inspect(item)))
		}
		for group, text := range entries.All() {
			ttl, err := parseTTL(text.String())
			if err != nil {
				c.warn(fmt.Sprintf("Not caching '%s': in the ttls of facter.conf, %v", group, err))
			}
			for _, name := range withGroups(conf.withOwnGroup(group.String())) {
				c.ttls[name] = max(c.ttls[name], ttl)
			}
		}
	}
	return c
}

// parseTTL reads a whole number and a unit. As in Facter, a number alone is in milliseconds.
func parseTTL(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[time.Duration]string{
		time.Nanosecond: "ns nano nanos nanosecond nanoseconds", time.Microsecond: "us micro micros microsecond microseconds",
		time.Millisecond: " ms mili milis milli millis millisecond milliseconds", time.Second: "s second seconds",
		time.Minute: "m minute minutes", time.Hour: "h hour hours", day: "d day days",
	}
	word := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(text, word), 10, 64)
	for unit, spellings := range units {
		if err == nil && slices.Contains(strings.Split(spellings, " "), strings.TrimSpace(word)) {
			const longest = 100 * 365 * day // More could overflow.
			return time.Duration(min(count, int64(longest/unit))) * unit, nil
		}
	}
	return 0, fmt.Errorf("'%s' is not a time such as '30 minutes' or '1 day'", text)
}

// lifetime returns how long all of some facts may be kept, which is 0 if any may not.
func (c *cache) lifetime(names []string) time.Duration {
	if c == nil || len(names) == 0 {
		return 0
	}
	shortest := c.ttls[names[0]]
	for _, name := range names {
		shortest = min(shortest, c.ttls[name])
	}
	return shortest
}

func (c *cache) path(key cacheKey) string {
	first, _, _ := strings.Cut(filepath.Base(key.source), " ")
	return filepath.Join(c.dir, key.kind+"-"+url.PathEscape(first)+".json")
}

// load returns nil for an entry that is missing, damaged or too old for today's ttls.
func (c *cache) load(key cacheKey) value.Value {
	if c == nil {
		return nil
	}
	text, err := host.ReadPrivate(c.path(key))
	if err != nil {
		return nil
	}
	entry, err := json.ParseString(string(text))
	if err != nil || dig(entry, "format") != value.Int(cacheFormat) || dig(entry, "source") != value.String(key.source) {
		return nil
	}
	listed, _ := dig(entry, "names").(value.Array)
	var names []string
	for _, name := range listed {
		names = append(names, name.String())
	}
	stored, _ := dig(entry, "time").(value.Int)
	age := time.Since(time.Unix(int64(stored), 0))
	// An entry from the future was written under a wrong clock.
	if age < 0 || age >= c.lifetime(names) {
		return nil
	}
	return dig(entry, "value")
}

// store keeps a value if all the names have a ttl. A fact without a value is asked for again by the next run.
func (c *cache) store(key cacheKey, v value.Value, names []string) {
	if v == nil || c.lifetime(names) == 0 {
		return
	}
	entry := newFields().number("format", cacheFormat).text("source", key.source).number("time", time.Now().Unix()).
		set("names", value.Strings(names)).set("value", v)
	text, err := json.Append(nil, entry.Hash)
	if err == nil {
		err = os.MkdirAll(c.dir, 0o750)
	}
	if err == nil {
		// A fact may be a secret, as a cloud's user data often is.
		err = host.WriteFile(c.path(key), text, host.WriteOptions{Mode: new(uint32(0o600)), UID: new(os.Geteuid())})
	}
	if err != nil {
		c.warn("Could not cache facts: " + err.Error())
	}
}

// group resolves a group of core facts, or takes it from the cache. It is kept if each of its structured facts may be.
func (c *cache) group(g group, m *machine) resolvedGroup {
	key := cacheKey{kind: "core", source: g.names}
	cached := c.load(key)
	facts, _ := dig(cached, "facts").(*value.Hash)
	legacy, _ := dig(cached, "legacy").(*value.Hash)
	if facts != nil && legacy != nil {
		return resolvedGroup{facts, legacy}
	}
	resolved := g.run(m)
	var names []string
	for name := range resolved.facts.All() {
		names = append(names, name.String())
	}
	c.store(key, newFields().set("facts", resolved.facts).set("legacy", resolved.legacy).Hash, names)
	return resolved
}

// external reads a file of external facts, or takes its facts from the cache.
func (c *cache) external(path string, read func() (*value.Hash, error)) (*value.Hash, error) {
	key := cacheKey{kind: "external", source: path}
	cached, _ := c.load(key).(*value.Hash)
	if cached != nil {
		return cached, nil
	}
	found, err := read()
	if err == nil && found.Len() > 0 {
		c.store(key, plain(withoutUndef(found)), []string{filepath.Base(path)})
	}
	return found, err
}

func withoutUndef(facts *value.Hash) *value.Hash {
	defined := value.NewHash(facts.Len())
	for name, v := range facts.All() {
		if v != value.Undef {
			defined.Set(name, v)
		}
	}
	return defined
}
