package transaction

import (
	"runtime"
	"sync"
	"sync/atomic"

	"bunraku/internal/graph"
	"bunraku/internal/resource"
)

const (
	// farthestAhead bounds how many resources are read ahead together, and so
	// how old an answer can be when it is used.
	farthestAhead = 128
	// fewestAhead is the smallest batch that is worth starting goroutines for.
	fewestAhead = 4
	// fewestReaders keeps slow disks and programs busy on a machine with few cores.
	fewestReaders = 4
)

// readAhead reads coming resources in parallel batches. The run waits for each
// batch, so reading never overlaps a change. A batch is as long as the run has
// gone without a change, so a run that changes much wastes little.
type readAhead struct {
	// epoch counts the times that the machine may have changed.
	epoch uint64
	// unchanged counts the resources that were candidates since then.
	unchanged int
}

// probeResult is a node's part in reading ahead.
type probeResult struct {
	// next is the resource that is expected to follow this one.
	next *node
	// probed is 1 more than the epoch in which inSync was found.
	probed uint64
	inSync bool
}

// drop forgets all that was read ahead.
func (r *readAhead) drop() { r.epoch, r.unchanged = r.epoch+1, 0 }

func (r *readAhead) fresh(n *node) bool { return n.probed == r.epoch+1 }

// linkInOrder notes which resource follows which. If the order turns out otherwise, only a probe is wasted.
func (t *Transaction) linkInOrder(order []graph.Vertex) {
	previous := &node{}
	for _, v := range order {
		if n := t.vertices[v]; n.role == primitive {
			previous.next, previous = n, n
		}
	}
}

// knownInSync reports whether reading ahead shows that n has nothing to do.
func (t *Transaction) knownInSync(n *node) bool {
	if !t.probeable(n) {
		return false
	}
	t.ahead.unchanged++
	if !t.ahead.fresh(n) && t.ahead.unchanged >= fewestAhead {
		t.ahead.probe(t.batchFrom(n, min(2*t.ahead.unchanged, farthestAhead)))
	}
	return t.ahead.fresh(n) && n.inSync
}

// probeable leaves out the resources whose values the run needs, since a probe gives
// only yes or no: an agent, a plan and an audit each record them. It also leaves
// out those that the run may not read at all.
func (t *Transaction) probeable(n *node) bool {
	_, ok := n.instance.(resource.Prober)
	return ok && !t.opts.TrackDrift && !t.previewing && len(n.audited) == 0 && !n.pending && t.isSureOfItsTurn(n)
}

// isSureOfItsTurn reports whether only a failure can keep the run from reading a resource.
func (t *Transaction) isSureOfItsTurn(n *node) bool {
	return !t.repairing && n.schedule == "" && !t.lacksTags(n) && !n.taggedWithAny(t.opts.SkipTags)
}

// batchFrom returns first, and those that can be read now among the span after it.
func (t *Transaction) batchFrom(first *node, span int) []*node {
	batch := []*node{first}
	for n := first.next; n != nil && span > 1; n, span = n.next, span-1 {
		if n.status == nil && !t.ahead.fresh(n) && t.probeable(n) && n.providerReady() {
			batch = append(batch, n)
		}
	}
	return batch
}

// providerReady keeps reading ahead from making a provider read its database early.
func (n *node) providerReady() bool {
	if len(n.kind.providers) == 0 {
		return false
	}
	provider, err := n.provider()
	b := n.kind.providers[provider]
	return err == nil && b != nil && !b.broken
}

func (r *readAhead) probe(batch []*node) {
	expectProbes(batch)
	var taken atomic.Int32
	work := func() {
		for i := int(taken.Add(1)); i <= len(batch); i = int(taken.Add(1)) {
			n := batch[i-1]
			// A panic counts as "not in sync"; reading in turn will report it.
			n.inSync, _ = guarded(func() (bool, error) { return n.instance.(resource.Prober).Probe(), nil })
			n.probed = r.epoch + 1
		}
	}
	var readers sync.WaitGroup
	for range min(max(runtime.GOMAXPROCS(0), fewestReaders), len(batch)) - 1 {
		readers.Go(work)
	}
	work()
	readers.Wait()
}
