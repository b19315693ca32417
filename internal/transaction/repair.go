package transaction

import (
	"slices"

	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/undo"
)

// Watched is a resource whose drift shows in files.
type Watched struct {
	Label   string
	Watches []resource.Watch
	// Settled says that its last turn left it as declared.
	Settled bool
}

// Watched lists what can be watched after Apply. It leaves out what the tags do.
func (t *Transaction) Watched() []Watched {
	var all []Watched
	t.watched = map[string]*node{}
	for _, n := range t.order {
		_, ok := n.instance.(resource.Watched)
		if !ok || t.lacksTags(n) || n.taggedWithAny(t.opts.SkipTags) {
			continue
		}
		settled := n.status != nil && !n.status.Failed && !n.status.Skipped && n.status.Count(report.Noop) == 0
		t.watched[n.label] = n
		all = append(all, Watched{n.label, n.watches(), settled})
	}
	t.noteSharers(all)
	return all
}

// Drifted reads some of the watched resources, and returns those that are not as declared. It changes nothing.
func (t *Transaction) Drifted(labels []string) []string {
	t.clearCaches()
	return slices.DeleteFunc(labels, func(label string) bool {
		n := t.watched[label]
		return n == nil || n.isAsDeclared()
	})
}

func (t *Transaction) clearCaches() {
	t.ahead.drop()
	for _, k := range t.kinds {
		if caching, ok := k.Type.(resource.CachingType); ok {
			caching.ClearCache()
		}
	}
}

// Repair gives some of the watched resources another turn after Apply, in the
// same order, and refreshes what their changes refresh. Labels holds true for
// each that is to generate its resources anew, after which Watched is out of date.
func (t *Transaction) Repair(labels map[string]bool, into *report.Report, recorder *undo.Recorder) error {
	t.clearCaches()
	t.report, t.observers, t.repairing, t.changed = into, nil, true, nil
	t.record(recorder)
	due := map[*node]bool{}
	for label, regenerates := range labels {
		if n := t.watched[label]; n != nil {
			due[n] = regenerates
		}
	}
	for _, n := range t.order {
		n.inbox, n.failedDependencies = inbox{}, nil
	}
	// What shares a file with a repaired resource may have lost its part of that.
	disturbed := map[*node]bool{}
	// Generating changes the order from the generator on.
	for i := 0; i < len(t.order); i++ {
		if t.opts.Run.Context.Err() != nil {
			return ErrInterrupted
		}
		if err := t.repeatTurn(i, due, disturbed); err != nil {
			return err
		}
	}
	into.Completed = true
	return nil
}

func (t *Transaction) repeatTurn(place int, due, disturbed map[*node]bool) error {
	n := t.order[place]
	t.inheritFailedDependencies(n)
	regenerates, isDue := due[n]
	isDue = isDue || disturbed[n] && !n.isAsDeclared()
	if !isDue && n.inbox.count == 0 {
		return nil
	}
	if n.secrets != nil {
		t.secretHolder.Store(n)
		defer t.secretHolder.Store(nil)
	}
	defer n.conclude()
	n.status, n.announced = nil, 0
	status := n.openStatus()
	if n.usedProvider != nil {
		status.Provider = n.usedProvider.provider
	}
	skip, err := t.skips(n)
	if skip || err != nil {
		status.Skipped = true
		return err
	}
	if n.unfinished != nil {
		n.failWith(n.unfinished.Error())
		return nil
	}
	if regenerates {
		t.regenerate(place, due)
	}
	if isDue {
		t.evaluate(n)
		t.observers.tell(func(o observer) { o.evaluated(n) })
	}
	if status.Changed() {
		t.laterSharers(n, func(other *node, _ string) bool {
			disturbed[other] = true
			return true
		})
	}
	t.refresh(n)
	return nil
}

// regenerate replaces what a resource has generated in its turn. The walk is over,
// so the new resources share its vertex, and with that its relationships.
func (t *Transaction) regenerate(place int, due map[*node]bool) {
	n := t.order[place]
	generator, ok := n.instance.(resource.LateGenerator)
	if !ok {
		return
	}
	isOld := func(other *node) bool { return other.origin == n && other.generator == nil }
	for _, other := range t.order {
		if isOld(other) {
			other.status = nil
		}
	}
	t.order = slices.DeleteFunc(t.order, isOld)
	t.unregister(isOld)
	var fresh []*node
	for _, c := range n.generate("eval_generate", generator.GenerateLate, n.inheritedLate()...) {
		if c.fresh {
			c.node.first, c.node.last, c.node.usedProvider = n.first, n.first, n.usedProvider
			fresh, due[c.node] = append(fresh, c.node), false
		}
	}
	t.order = slices.Insert(t.order, place+1, fresh...)
}
