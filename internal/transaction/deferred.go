package transaction

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Defers reports whether any of a resource's values waits for a call on the node.
func Defers(decl *catalog.Resource) bool { return slices.ContainsFunc(decl.Params, isDeferred) }

func isDeferred(p catalog.Param) bool { return HasDeferred(p.Value) }

// HasDeferred reports whether v is a Deferred or holds one at any depth, even in a secret.
func HasDeferred(v value.Value) bool {
	switch v := v.(type) {
	case *value.Deferred:
		return true
	case *value.Sensitive:
		return HasDeferred(v.Unwrap())
	case value.Array:
		return slices.ContainsFunc(v, HasDeferred)
	case *value.Hash:
		return slices.ContainsFunc(v.Pairs(), func(p value.Pair) bool { return HasDeferred(p.Value) })
	}
	return false
}

// resolved returns decl, or a copy with each Deferred replaced by its result.
func (t *Transaction) resolved(decl *catalog.Resource) (*catalog.Resource, error) {
	if !slices.ContainsFunc(decl.Params, isDeferred) {
		return decl, nil
	}
	decl = decl.Clone()
	for i, p := range decl.Params {
		if !isDeferred(p) {
			continue
		}
		t.ahead.drop()
		v, err := guarded(func() (value.Value, error) { return t.opts.Resolve(p.Value) })
		if err != nil {
			return nil, diag.Locate(err, p.Pos.LineOnly())
		}
		decl.Params[i].Value = v
	}
	decl.Params = slices.DeleteFunc(decl.Params, func(p catalog.Param) bool { return p.Value == value.Undef })
	return decl, nil
}

// declareProvisionally declares a resource without its Deferred values, for
// its name and automatic relationships. What is left may not be valid alone;
// it is checked in earnest by resolveLate.
func (n *node) declareProvisionally() error {
	whole := n.decl
	defer func() { n.decl, n.pending = whole, true }()
	n.decl = whole.Clone()
	n.decl.Params = slices.DeleteFunc(n.decl.Params, isDeferred)
	if err := n.readMeta(); err != nil {
		return err
	}
	_ = n.instantiate()
	return nil
}

// resolveLate declares a resource again, now that its turn has come.
func (n *node) resolveLate() error {
	decl, err := n.t.resolved(n.decl)
	if err != nil {
		return err
	}
	provisional := n.instance
	n.decl, n.pending = decl, false
	if err := n.declare(); err != nil {
		return err
	}
	inheritor, ok := n.instance.(resource.Inheritor)
	if !ok {
		return nil
	}
	return n.scrubError(guard(func() error { return inheritor.InheritFrom(provisional) }))
}
