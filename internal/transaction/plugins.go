package transaction

import (
	"errors"
	"fmt"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Place implements resource.RunningCatalog.
func (t *Transaction) Place(ref value.Ref) (path string, container resource.Entry) {
	n := t.find(ref)
	switch {
	case n == nil:
		return "", resource.Entry{}
	case n.parent == nil:
		return n.source(), resource.Entry{}
	}
	return n.source(), n.parent.entry()
}

// Halt implements resource.RunningCatalog.
func (t *Transaction) Halt() { t.halted = true }

// Count implements resource.RunningCatalog.
func (t *Transaction) Count(name string) int {
	if k := t.kinds[name]; k != nil {
		return len(k.nodes)
	}
	return 0
}

// errWaitsForDeferred is what Resolve answers while a plan is made: the value
// may depend on changes that are not being made.
var errWaitsForDeferred = errors.New("it needs a Deferred value, which is resolved during the run")

// Resolve implements resource.RunningCatalog.
func (t *Transaction) Resolve(ref value.Ref) (resource.Entry, error) {
	n := t.find(ref)
	switch {
	case n == nil:
		return resource.Entry{}, fmt.Errorf("%s is not in the catalog", ref.Label())
	case !n.pending:
		return n.entry(), nil
	case t.previewing:
		return resource.Entry{}, errWaitsForDeferred
	}
	whole := n.decl
	if err := n.resolveLate(); err != nil {
		err = n.scrubError(err)
		// The resource meets the same fault in its own turn.
		n.decl, n.pending = whole, true
		return resource.Entry{}, err
	}
	return n.entry(), nil
}
