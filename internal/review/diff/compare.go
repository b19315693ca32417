package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/review"
	"bunraku/internal/value"
)

// Kind says how a resource differs.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	// Reordered stands for the whole catalog, and names the first resource that is declared earlier than it was.
	Reordered Kind = "reordered"
)

// Change is one resource that differs.
type Change struct {
	Kind Kind `json:"kind"`
	// Resource starts with @@ if it is exported to other nodes.
	Resource string `json:"resource"`
	// Before is what a Reordered resource has overtaken.
	Before string `json:"before,omitempty"`
	review.Place
	Parameters []Parameter `json:"parameters,omitempty"`
}

// The names under which what is no parameter is compared.
const (
	containerName = "(contained in)"
	tagsName      = "(tags)"
)

// Ignore holds patterns for what is left out: TYPE[TITLE], or TYPE[TITLE]/PARAMETER, with * for any text.
type Ignore []string

// Validate refuses a pattern that has neither form.
func (ignore Ignore) Validate() error {
	for _, pattern := range ignore {
		if _, rest, _ := strings.Cut(pattern, "["); !strings.HasSuffix(rest, "]") && !strings.Contains(rest, "]/") {
			return fmt.Errorf("cannot ignore '%s': write TYPE[TITLE] or TYPE[TITLE]/PARAMETER, with * for any text", pattern)
		}
	}
	return nil
}

func (ignore Ignore) has(name string) bool {
	return slices.ContainsFunc(ignore, func(pattern string) bool { return fits(strings.ToLower(pattern), strings.ToLower(name)) })
}

// fits is not path.Match, since titles are full of slashes and brackets.
func fits(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// version is one of the two catalogs. Its side is nil if it came from a file.
type version struct {
	*review.Compiled
	side *side
}

// comparison is of one subject.
type comparison struct {
	old, new version
	ignore   Ignore
	tags     bool
	secrets  func() *review.Secrets
	// err is the first source that could not be read.
	err error
}

func newComparison(old, new version, ignore Ignore) *comparison {
	// What either side marks is hidden on both.
	secrets := sync.OnceValue(func() *review.Secrets { return review.NewSecrets().Learn(old.Compiled).Learn(new.Compiled) })
	return &comparison{old: old, new: new, ignore: ignore, secrets: secrets}
}

func (c *comparison) failure(v version) string {
	if v.Err == nil {
		return ""
	}
	return c.secrets().Scrub(v.side.relative(v.Err.Error()))
}

// entry is a resource with what its catalog says of it.
type entry struct {
	*catalog.Resource
	label      string
	containers []string
	side       *side
}

func (v version) entries() (ordered []*entry, byLabel map[string]*entry) {
	byLabel = make(map[string]*entry, len(v.Catalog.Resources))
	for i, r := range slices.Concat(v.Catalog.Resources, v.Exports) {
		e := &entry{Resource: r, label: v.side.atHome(r.Ref().Label()), side: v.side}
		if i >= len(v.Catalog.Resources) {
			e.label = "@@" + e.label
		}
		ordered, byLabel[e.label] = append(ordered, e), e
	}
	for _, edge := range v.Catalog.Edges {
		if e := byLabel[v.side.atHome(edge.Target.Label())]; e != nil {
			e.containers = append(e.containers, v.side.atHome(edge.Source.Label()))
		}
	}
	return ordered, byLabel
}

func (c *comparison) changes() []*Change {
	oldOrder, olds := c.old.entries()
	newOrder, news := c.new.entries()
	var changes []*Change
	note := func(kind Kind, e, old, new *entry) {
		if c.ignore.has(e.label) {
			return
		}
		if params := c.parameters(e.label, old, new); kind != Changed || len(params) > 0 {
			changes = append(changes, &Change{Kind: kind, Resource: c.secrets().Scrub(e.label), Place: e.place(), Parameters: params})
		}
	}
	for _, e := range newOrder {
		if old := olds[e.label]; old != nil {
			note(Changed, e, old, e)
		} else {
			note(Added, e, nil, e)
		}
	}
	for _, e := range oldOrder {
		if news[e.label] == nil {
			note(Removed, e, e, nil)
		}
	}
	return append(changes, c.reordering(c.applied(oldOrder, news), c.applied(newOrder, olds))...)
}

func (e *entry) place() review.Place {
	return review.Place{File: e.side.relative(e.Pos.File()), Line: int(e.Pos.Line)}
}

// applied returns the resources whose order of declaration decides their turn, and that the other catalog has too.
func (c *comparison) applied(ordered []*entry, other map[string]*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(ordered), func(e *entry) bool {
		twin := other[e.label]
		return twin == nil || e.isContainer() || twin.isContainer() || e.label[0] == '@' || c.ignore.has(e.label)
	})
}

func (e *entry) isContainer() bool {
	return e.Kind == catalog.KindDefined || e.Type == "Class" || e.Type == "Node" || e.Type == "Stage"
}

func (c *comparison) reordering(old, new []*entry) []*Change {
	for i, e := range new {
		if old[i].label != e.label {
			scrub := c.secrets().Scrub
			return []*Change{{Kind: Reordered, Resource: scrub(e.label), Before: scrub(old[i].label), Place: e.place()}}
		}
	}
	return nil
}

// parameters compares two versions of a resource, of which one may be nil.
func (c *comparison) parameters(label string, old, new *entry) []Parameter {
	before, after := old.values(), new.values()
	if old != nil && new != nil {
		before[containerName], after[containerName] = setOf(old.containers), setOf(new.containers)
		if c.tags {
			before[tagsName], after[tagsName] = setOf(old.Tags), setOf(new.Tags)
		}
	}
	var params []Parameter
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		a, b := orUndef(before[name]), orUndef(after[name])
		if value.Equal(a, b) || c.ignore.has(label+"/"+name) {
			continue
		}
		if a, b = mapTexts(a, c.old.side.atHome), mapTexts(b, c.new.side.atHome); !value.Equal(a, b) {
			params = append(params, c.describe(name, a, b, c.hides(name, old, new)))
		}
	}
	if c.ignore.has(label + "/source") {
		return params
	}
	return append(params, c.servedChanges(old, new)...)
}

func orUndef(v value.Value) value.Value {
	if v == nil {
		return value.Undef
	}
	return v
}

func (c *comparison) hides(name string, entries ...*entry) bool {
	return slices.ContainsFunc(entries, func(e *entry) bool { return e != nil && c.secrets().HidesParameter(e.Resource, name) })
}

func (e *entry) values() map[string]value.Value {
	values := map[string]value.Value{}
	if e == nil {
		return values
	}
	for _, p := range e.Params {
		values[p.Name] = p.Value
		if _, isRelationship := resource.RelationKindOf(p.Name); isRelationship && !value.HasSensitive(p.Value) {
			values[p.Name] = targetsOf(p.Value)
		}
	}
	// A name that repeats the title says nothing. Puppet's server sends one for Stage[main], and its agent drops that from the cache.
	if name, isText := values["name"].(value.String); isText && e.Type == "Stage" && string(name) == e.Title {
		delete(values, "name")
	}
	return values
}

// targetsOf returns a relationship's targets in one spelling and order, since neither has an effect.
func targetsOf(v value.Value) value.Value {
	var labels []string
	for _, target := range value.Flatten(v) {
		if ref, ok := target.(value.Ref); ok {
			labels = append(labels, ref.Label())
		} else if target != value.Undef {
			labels = append(labels, target.String())
		}
	}
	return setOf(labels)
}

func setOf(texts []string) value.Value {
	switch texts = slices.Compact(slices.Sorted(slices.Values(texts))); len(texts) {
	case 0:
		return value.Undef
	case 1:
		return value.String(texts[0])
	}
	return value.Strings(texts)
}
