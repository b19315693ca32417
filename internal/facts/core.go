package facts

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bunraku/internal/value"
)

// group is facts that are resolved together.
type group struct {
	// names lists the structured facts, separated by spaces.
	names string
	// aliases lists legacy facts that copy part of those, as name=path.
	aliases string
	// computed lists the other legacy facts, which resolve sets itself. A name
	// that ends in * is a prefix.
	computed string
	resolve  func(m *machine, facts, legacy fields)
}

func groups(m *machine) []group {
	if m.uname().system == "Darwin" {
		return append(commonGroups(), darwinGroups()...)
	}
	return append(commonGroups(), linuxGroups()...)
}

func commonGroups() []group {
	return []group{kernelGroup(), networkGroup(), uptimeGroup(), identityGroup(), sshGroup(), processGroup(), rubyGroup(), augeasGroup()}
}

func linuxGroups() []group {
	return []group{osGroup(), memoryGroup(), processorGroup(), dmiGroup(), loadGroup(),
		virtualGroup(), cloudGroup(), metadataGroup(), diskGroup(), mountGroup(), partitionGroup(), filesystemGroup()}
}

type resolvedGroup struct{ facts, legacy *value.Hash }

// core is the facts that Facter itself has.
type core struct {
	machine  *machine
	index    func() *groupIndex
	blocked  []string
	noLegacy bool
}

type groupIndex struct {
	groups   []func() resolvedGroup
	byName   map[string]int
	prefixes map[string]int
}

func newCore(m *machine, kept *cache) core {
	return core{machine: m, index: sync.OnceValue(func() *groupIndex {
		index := &groupIndex{byName: make(map[string]int, 160), prefixes: map[string]int{}}
		for i, g := range groups(m) {
			index.groups = append(index.groups, sync.OnceValue(func() resolvedGroup { return kept.group(g, m) }))
			for word := range strings.FieldsSeq(g.names + " " + g.aliases + " " + g.computed) {
				name, _, _ := strings.Cut(word, "=")
				if prefix, ok := strings.CutSuffix(name, "*"); ok {
					index.prefixes[prefix] = i
				} else {
					index.byName[name] = i
				}
			}
		}
		return index
	})}
}

func (g group) run(m *machine) resolvedGroup {
	facts, legacy := newFields(), newFields()
	g.resolve(m, facts, legacy)
	for alias := range strings.FieldsSeq(g.aliases) {
		name, path, _ := strings.Cut(alias, "=")
		legacy.set(name, dig(facts.Hash, strings.Split(path, ".")...))
	}
	return resolvedGroup{facts.Hash, legacy.Hash}
}

// without returns a view that hides what facter.conf blocks.
func (c core) without(blocked []string, noLegacy bool) core {
	c.blocked = withGroups(blocked)
	c.noLegacy = noLegacy || slices.Contains(blocked, "legacy")
	return c
}

// withGroups returns some names, and the structured facts of each that is one of Facter's groups.
func withGroups(names []string) []string {
	members := map[string][]string{
		"file system": {"mountpoints", "filesystems", "partitions"}, "operating system": {"os"}, "processor": {"processors"},
		"desktop management interface": {"dmi"}, "load_average": {"load_averages"}, "id": {"identity"}, "fips": {"fips_enabled"},
		"uptime": {"system_uptime"}, "virtualization": {"virtual", "is_virtual"}, "disk": {"disks"},
		"kernel": {"kernelversion", "kernelrelease", "kernelmajversion"}, "EC2": {"ec2_metadata", "ec2_userdata"}, "GCE": {"gce"},
	}
	all := slices.Clone(names)
	for _, name := range names {
		all = append(all, members[name]...)
	}
	return all
}

func (c core) fact(name string) value.Value {
	index := c.index()
	i, ok := index.byName[name]
	if !ok {
		for prefix, owner := range index.prefixes {
			if strings.HasPrefix(name, prefix) {
				i, ok = owner, true
			}
		}
	}
	if !ok || slices.Contains(c.blocked, name) {
		return nil
	}
	resolved := index.groups[i]()
	if v := dig(resolved.facts, name); v != nil || c.noLegacy {
		return v
	}
	return dig(resolved.legacy, name)
}

func (c core) now(name string) value.Value {
	c.index = newCore(c.machine, nil).index
	return c.fact(name)
}

func (c core) all() *value.Hash {
	index := c.index()
	// A group is left alone if it is blocked, as one with a hung mount would be.
	wanted := slices.Clone(index.groups)
	for _, name := range []string{"mountpoints", "partitions"} {
		if i, ok := index.byName[name]; ok && slices.Contains(c.blocked, name) {
			wanted[i] = func() resolvedGroup { return resolvedGroup{} }
		}
	}
	var running sync.WaitGroup
	for _, resolve := range wanted {
		running.Go(func() { resolve() })
	}
	running.Wait()
	out := value.NewHash(160)
	for _, resolve := range wanted {
		for name := range resolve().facts.Merge(resolve().legacy).All() {
			fields{out}.set(name.String(), c.fact(name.String()))
		}
	}
	return out
}

// fields builds a hash that leaves out what is unknown, as Facter's do.
type fields struct{ *value.Hash }

func newFields() fields { return fields{value.NewHash(0)} }

func (f fields) set(name string, v value.Value) fields {
	if v != nil {
		f.SetField(name, v)
	}
	return f
}

func (f fields) text(name, text string) fields {
	if text == "" {
		return f
	}
	return f.set(name, value.String(text))
}

func (f fields) number(name string, n int64) fields { return f.set(name, value.Int(n)) }
func (f fields) flag(name string, b bool) fields    { return f.set(name, value.Bool(b)) }

func (f fields) nested(name string, inner fields) fields {
	if inner.Len() == 0 {
		return f
	}
	return f.set(name, inner.Hash)
}

// size sets name to a size for people, and name_bytes to the number.
func (f fields) size(name string, bytes int64) fields {
	text := strconv.FormatInt(bytes, 10) + " bytes"
	scaled := float64(bytes)
	for _, unit := range []string{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"} {
		if math.Round(scaled*100) < 1024*100 {
			break
		}
		scaled /= 1024
		text = fmt.Sprintf("%.2f %s", math.Round(scaled*100)/100, unit)
	}
	return f.text(name, text).number(name+"_bytes", bytes)
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.2f%%", float64(part)/float64(whole)*100)
}
