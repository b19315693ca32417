package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/query"
	"bunraku/internal/value"
)

// maxBranches bounds a tree on a page. A search still reaches the rest.
const maxBranches = 5000

// branch is a key with its value, or with the branches within that.
type branch struct {
	Key, Value, Link string
	Within           []branch
	Open             bool
}

// treeBuilder turns a value whose secrets are hidden into branches.
type treeBuilder struct {
	// search keeps the leaves that have it in their path or their value.
	search string
	// link returns the address for a leaf's path. It may be nil.
	link  func(path string) string
	built int
}

// entry is one member of a hash or an array.
type entry struct {
	key   string
	value value.Value
}

// entries returns a hash's members by name, or an array's in order. A scalar has none.
func entries(v value.Value) []entry {
	var all []entry
	switch v := v.(type) {
	case value.Array:
		for i, item := range v {
			all = append(all, entry{strconv.Itoa(i), item})
		}
	case *value.Hash:
		for key, item := range v.All() {
			all = append(all, entry{key.String(), item})
		}
		slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	}
	return all
}

// childPath adds a key to a path, as query.ParseField reads it.
func childPath(path, key string) string {
	if strings.ContainsAny(key, ".[") {
		key = `"` + key + `"`
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

func (t *treeBuilder) branches(v value.Value, path string) []branch {
	var found []branch
	for _, e := range entries(v) {
		if t.built >= maxBranches {
			return append(found, branch{Key: "…", Value: "Too much to show. Search for the rest."})
		}
		own := childPath(path, e.key)
		b := branch{Key: diag.Printable(e.key), Open: t.search != ""}
		if len(entries(e.value)) > 0 {
			b.Within = t.branches(e.value, own)
			if b.Within == nil {
				continue
			}
		} else {
			b.Value = cmp.Or(diag.Printable(query.CellText(plain(e.value))), `""`)
			if !matches(own, t.search) && !matches(b.Value, t.search) {
				continue
			}
			b.Value = clip(b.Value, maxText)
			if t.link != nil {
				b.Link = t.link(own)
			}
		}
		t.built++
		found = append(found, b)
	}
	return found
}
