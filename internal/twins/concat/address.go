package concat

import (
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// address is how a fragment names its files, or how a file may be named.
type address struct {
	// A file has a title and a path. A fragment has its target for both.
	title, path string
	// tags has the identity of each tag that is compared.
	tags []string
	// unknown says that part of it is Deferred.
	unknown bool
}

func fragmentAddress(decl *catalog.Resource) address { return addressOf(decl, "target", "") }

func (r Release) fileAddress(decl *catalog.Resource) address {
	a := addressOf(decl, "path", decl.Title)
	a.title = decl.Title
	tag, _ := decl.Get("tag")
	if list, ok := tag.(value.Array); ok && r.TagLists {
		for _, item := range list {
			a.tags = append(a.tags, value.Identity(item))
		}
	}
	return a
}

func addressOf(decl *catalog.Resource, attribute, byDefault string) address {
	a := address{title: byDefault, path: byDefault}
	name, named := decl.Get(attribute)
	name, _ = value.Reveal(name)
	if named {
		a.title, a.path = name.String(), name.String()
	}
	tag, tagged := decl.Get("tag")
	if tagged {
		a.tags = []string{value.Identity(tag)}
	}
	a.unknown = name.Kind() == value.KindDeferred || tag.Kind() == value.KindDeferred
	return a
}

func (a address) keys() []string { return append([]string{a.title, a.path}, a.tags...) }

// belongsTo reports whether the fragment with this address is part of a file.
func (a address) belongsTo(file address, resources resource.Catalog) bool {
	if a.path != "" && (a.path == file.path || a.path == file.title) {
		return true
	}
	if a.tags == nil || !slices.Contains(file.tags, a.tags[0]) {
		return false
	}
	// The module's defines make one tag of /etc/a/b and /etc/a_b, which would
	// put each file's fragments into the other too.
	byAccident := a.tags[0] == derivedTag(a.path) && a.tags[0] == derivedTag(file.title)
	_, hasOwnFile := resources.Find(value.Ref{Type: "Concat_file", Title: a.path})
	return !byAccident || !hasOwnFile
}

func derivedTag(name string) string {
	return value.Identity(value.String(strings.Map(func(r rune) rune {
		if strings.ContainsRune("\\/:~+*()@ \t\n\v\f\r", r) {
			return '_'
		}
		return r
	}, name)))
}

// directory finds the files that a fragment may name, or the fragments that may
// name a file, without comparing each with each.
type directory struct {
	typeName  string
	addressOf func(*catalog.Resource) address

	refs    []value.Ref
	byKey   map[string][]int
	unknown []int
}

// update takes in the resources that the run has added, which it does only at the end.
func (d *directory) update(resources resource.Catalog) {
	running, counts := resources.(resource.RunningCatalog)
	if d.byKey != nil && counts && running.Count(d.typeName) == len(d.refs) {
		return
	}
	if d.byKey == nil {
		d.byKey = map[string][]int{}
	}
	for _, entry := range resources.OfType(d.typeName)[len(d.refs):] {
		a := d.addressOf(entry.Decl)
		for _, key := range a.keys() {
			d.byKey[key] = append(d.byKey[key], len(d.refs))
		}
		if a.unknown {
			d.unknown = append(d.unknown, len(d.refs))
		}
		d.refs = append(d.refs, entry.Decl.Ref())
	}
}

// candidates returns the resources that share a name or a tag with an address, in order.
func (d *directory) candidates(resources resource.Catalog, wanted address) []resource.Entry {
	d.update(resources)
	places := slices.Clone(d.unknown)
	for _, key := range wanted.keys() {
		places = append(places, d.byKey[key]...)
	}
	slices.Sort(places)
	var found []resource.Entry
	for _, i := range slices.Compact(places) {
		entry, _ := resources.Find(d.refs[i])
		found = append(found, entry)
	}
	return found
}
