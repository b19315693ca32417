package transaction

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// index finds the resources of a run.
type index struct {
	// claimed holds each title, alias and identity, which no two may share.
	claimed map[value.Ref]*node
	// named holds the names that are only part of an identity; the first wins.
	named map[value.Ref]*node
	// parsed holds the identity that a title stands for, since every file asks for the same folders.
	parsed map[value.Ref]value.Ref
	// all is in the order added.
	all []*node
}

func newIndex(size int) index {
	return index{claimed: make(map[value.Ref]*node, size), named: map[value.Ref]*node{}, parsed: map[value.Ref]value.Ref{}}
}

// identity returns what no other resource of n's type may have, or nil.
func (n *node) identity() []string {
	if n.instance == nil || n.kind.schema.SharedNames {
		return nil
	}
	key := []string{n.instance.Name()}
	if keyed, ok := n.instance.(resource.Keyed); ok {
		key = keyed.Key()
	}
	if provided, ok := n.instance.(resource.Provided); ok && n.kind.schema.IdentifiedByProvider {
		provider, err := guarded(provided.Provider)
		if declared, given := n.decl.Get("provider"); err != nil && given {
			provider = declared.String()
		}
		key = append(slices.Clip(key), provider)
	}
	return key
}

func (n *node) refTo(key ...string) value.Ref {
	return value.Ref{Type: n.decl.Type, Title: strings.Join(key, "\x00")}
}

// duplicateOf returns the resource that already manages what n would, or nil.
func (x *index) duplicateOf(n *node) *node {
	if other := x.claimed[n.decl.Ref()]; other != nil {
		return other
	}
	if key := n.identity(); key != nil {
		return x.claimed[n.refTo(key...)]
	}
	return nil
}

func (x *index) register(n *node) error {
	if other := x.claimed[n.decl.Ref()]; other != nil {
		return diag.Errorf(n.decl.Pos.LineOnly(), "Duplicate declaration: %s is already declared%s; cannot redeclare",
			n.label, placed(" at ", other.decl.Pos))
	}
	x.claimed[n.decl.Ref()] = n
	if err := x.claim(n, n.ref().Title); err != nil {
		return err
	}
	if aliases, given := n.decl.Get("alias"); given {
		for _, alias := range value.Flatten(aliases) {
			if err := x.claim(n, alias.String()); err != nil {
				return err
			}
		}
	}
	if key := n.identity(); key != nil {
		if err := x.claim(n, key...); err != nil {
			return err
		}
		if name := n.refTo(n.instance.Name()); len(key) > 1 && x.named[name] == nil {
			x.named[name] = n
		}
	}
	x.all = append(x.all, n)
	if n.kind != nil {
		n.kind.nodes = append(n.kind.nodes, n)
	}
	return nil
}

// unregister takes some resources out of the run.
func (x *index) unregister(isOld func(*node) bool) {
	kinds := map[*kind]bool{}
	for _, n := range x.all {
		if isOld(n) && !kinds[n.kind] {
			kinds[n.kind], n.kind.nodes = true, slices.DeleteFunc(n.kind.nodes, isOld)
		}
	}
	x.all = slices.DeleteFunc(x.all, isOld)
	maps.DeleteFunc(x.claimed, func(_ value.Ref, n *node) bool { return isOld(n) })
	maps.DeleteFunc(x.named, func(_ value.Ref, n *node) bool { return isOld(n) })
}

func (x *index) claim(n *node, key ...string) error {
	ref := n.refTo(key...)
	if other := x.claimed[ref]; other != nil && other != n {
		return fmt.Errorf("Cannot alias %s to %s%s; resource %s already declared%s",
			n.label, resource.Inspect(value.Strings(key)), placed(" at ", n.decl.Pos),
			resource.Inspect(value.Strings(append([]string{ref.Type}, key...))), placed(" ", other.decl.Pos))
	}
	x.claimed[ref] = n
	return nil
}

func placed(lead string, pos diag.Pos) string {
	if pos.IsZero() {
		return ""
	}
	return lead + pos.LineOnly().String()
}

// find also reads the title as its type would, so File['/etc/'] finds /etc.
func (t *Transaction) find(ref value.Ref) *node {
	ref = value.Ref{Type: ref.Type, Title: ref.Title}
	if n := t.claimed[ref]; n != nil {
		return n
	}
	if n := t.named[ref]; n != nil {
		return n
	}
	if parsed, known := t.parsed[ref]; known {
		return t.claimed[parsed]
	}
	k := t.kinds[strings.ToLower(ref.Type)]
	if k == nil || k.schema.ParseTitle == nil {
		return nil
	}
	parts, err := guarded(func() (*value.Hash, error) { return k.schema.ParseTitle(ref.Title) })
	if err != nil {
		return nil
	}
	var key []string
	for _, namevar := range k.schema.Namevars() {
		part, _ := parts.Field(namevar)
		key = append(key, part.String())
	}
	t.parsed[ref] = value.Ref{Type: ref.Type, Title: strings.Join(key, "\x00")}
	return t.claimed[t.parsed[ref]]
}

func (n *node) entry() resource.Entry {
	entry := resource.Entry{Decl: n.decl, Instance: n.instance, Pending: n.pending, Done: n.status != nil}
	if !n.pending {
		return entry
	}
	for _, p := range n.decl.Params {
		if isDeferred(p) {
			entry.Waiting = append(entry.Waiting, p.Name)
		}
	}
	return entry
}

// Find implements resource.Catalog.
func (t *Transaction) Find(ref value.Ref) (resource.Entry, bool) {
	if n := t.find(ref); n != nil {
		return n.entry(), true
	}
	return resource.Entry{}, false
}

// OfType implements resource.Catalog.
func (t *Transaction) OfType(name string) []resource.Entry {
	nodes, primitives := t.all, t.kinds[name]
	if primitives != nil && len(primitives.nodes) > 0 {
		nodes = primitives.nodes
	}
	var entries []resource.Entry
	for _, n := range nodes {
		if name == "" || strings.EqualFold(n.decl.Type, name) {
			entries = append(entries, n.entry())
		}
	}
	return entries
}

// Type implements resource.Catalog.
func (t *Transaction) Type(name string) (resource.Type, error) {
	k, err := t.kindNamed(name)
	if err != nil {
		return nil, err
	}
	return k.Type, nil
}
