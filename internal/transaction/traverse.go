package transaction

import (
	"errors"
	"slices"
	"strings"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/graph"
	"bunraku/internal/plan"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// usedProvider is one provider of one type, from its first resource's turn on.
type usedProvider struct {
	kind     *kind
	provider string
	// broken says that prefetching failed.
	broken bool
}

// postponed is a resource that is put off for want of a provider.
type postponed struct {
	node   *node
	reason error
}

// traverse gives each vertex its turn. A resource with no suitable provider is
// put off until nothing else can run, since another may install what it needs.
func (t *Transaction) traverse() error {
	t.walk = graph.NewWalk(&t.graph)
	var putOff []postponed
	var missingDefaults []error
	progressed := false
	for t.opts.Run.Context.Err() == nil {
		if t.halted {
			t.skipTheRest(putOff)
			return nil
		}
		v, ok := t.walk.Next()
		if !ok && len(putOff) == 0 {
			for _, err := range missingDefaults {
				t.log(diag.Err, "%v", err)
			}
			return nil
		}
		if !ok {
			for _, u := range putOff {
				if progressed {
					t.walk.PutBack(u.node.first)
				} else {
					missingDefaults = t.giveUp(u, missingDefaults)
				}
			}
			putOff, progressed = nil, false
			continue
		}
		n := t.vertices[v]
		if n.pending && t.previewing {
			if err := t.skipPending(n); err != nil {
				return err
			}
			continue
		}
		if n.pending {
			if err := n.resolveLate(); err != nil {
				return err
			}
		}
		provider, err := n.provider()
		if err != nil {
			putOff = append(putOff, postponed{n, err})
			continue
		}
		if err := t.takeTurn(n, provider); err != nil {
			return err
		}
		progressed = true
	}
	t.skipTheRest(putOff)
	return ErrInterrupted
}

// skipPending stands in for the turn of a resource that waits for a Deferred,
// whose value may depend on changes that are not being made.
func (t *Transaction) skipPending(n *node) error {
	defer t.walk.Finish(n.first)
	defer n.conclude()
	status := n.openStatus()
	skip, err := t.skips(n)
	status.Skipped = skip
	n.cannotBeRead(plan.Unknown, "it has a Deferred value, which is resolved in its turn")
	return err
}

func (n *node) provider() (string, error) {
	if provided, ok := n.instance.(resource.Provided); ok {
		return guarded(provided.Provider)
	}
	return "", nil
}

// giveUp fails a resource whose provider never became suitable. The lack of a
// default provider is told once a type, at the end, so it is added to missingDefaults.
func (t *Transaction) giveUp(u postponed, missingDefaults []error) []error {
	n := u.node
	defer t.walk.Finish(n.first)
	status := n.openStatus()
	status.Skipped = t.previewing && t.lacksTags(n)
	n.cannotBeRead(plan.Fail, u.reason.Error())
	defer n.conclude()
	if t.lacksTags(n) {
		return missingDefaults
	}
	status.Failed = true
	unsuitable, _ := errors.AsType[*resource.UnsuitableError](u.reason)
	if unsuitable == nil || unsuitable.Provider != "" {
		if unsuitable != nil && unsuitable.Reason != nil {
			n.logf(diag.Debug, "%v", unsuitable.Reason)
		}
		n.logf(diag.Err, "%s", diag.Explain(u.reason))
	} else if !slices.ContainsFunc(missingDefaults, func(told error) bool { return told.Error() == u.reason.Error() }) {
		missingDefaults = append(missingDefaults, u.reason)
	}
	return missingDefaults
}

func (t *Transaction) skipTheRest(putOff []postponed) {
	for _, u := range putOff {
		t.walk.PutBack(u.node.first)
	}
	for v, ok := t.walk.Next(); ok; v, ok = t.walk.Next() {
		t.vertices[v].openStatus().Skipped = true
		t.vertices[v].logf(diag.Debug, "Transaction canceled, skipping")
		t.walk.Finish(v)
	}
}

func (t *Transaction) takeTurn(n *node, provider string) error {
	defer t.walk.Finish(n.first)
	t.order = append(t.order, n)
	t.turns++
	if n.secrets != nil {
		t.secretHolder.Store(n)
		defer t.secretHolder.Store(nil)
	}
	if n.role == primitive {
		if t.opts.Progress != nil {
			t.opts.Progress(t.turns-1, t.graph.Len(), n.label)
		}
		t.prefetch(n, provider)
		t.generateLate(n)
	}
	if t.opts.EvalTrace {
		n.logf(diag.Info, "Starting to evaluate the resource (%d of %d)", t.turns, t.graph.Len())
		defer func(start time.Time) {
			n.logf(diag.Info, "Evaluated in %0.2f seconds", time.Since(start).Seconds())
		}(time.Now())
	}
	status := n.openStatus()
	status.Provider = provider
	t.inheritFailures(n)
	skip, err := t.skips(n)
	switch {
	case err != nil:
		return err
	case skip:
		status.Skipped = true
		n.dropInbox()
	case n.unfinished != nil:
		n.failWith(n.unfinished.Error())
	default:
		if n.role == primitive {
			t.evaluate(n)
			t.observers.tell(func(o observer) { o.evaluated(n) })
		}
		t.refresh(n)
	}
	n.conclude()
	return nil
}

// prefetch lets a provider read all its resources before the first has its turn.
func (t *Transaction) prefetch(n *node, provider string) {
	if n.usedProvider = n.kind.providers[provider]; n.usedProvider != nil {
		return
	}
	n.usedProvider = &usedProvider{kind: n.kind, provider: provider}
	n.kind.providers[provider] = n.usedProvider
	t.used = append(t.used, n.usedProvider)
	prefetcher, ok := n.kind.Type.(resource.Prefetcher)
	if !ok {
		return
	}
	var instances []resource.Instance
	n.kind.expect(resource.WhichProvider, n.kind.nodes)
	for _, other := range n.kind.nodes {
		if name, err := other.provider(); err == nil && name == provider && other.instance != nil {
			instances = append(instances, other.instance)
		}
	}
	t.log(diag.Debug, "Prefetching %s resources for %s", provider, n.kind.schema.Name)
	if err := guard(func() error { return prefetcher.Prefetch(provider, instances) }); err != nil {
		t.log(diag.Err, "Could not prefetch %s provider '%s': %s", n.kind.schema.Name, provider, diag.Explain(err))
		n.usedProvider.broken = true
	}
}

func (t *Transaction) finishProviders() {
	for _, b := range t.used {
		if finisher, ok := b.kind.Type.(resource.Finisher); ok {
			if err := guard(func() error { return finisher.Finish(b.provider) }); err != nil {
				t.log(diag.Err, "post_resource_eval failed for provider %s of %s: %s",
					b.provider, b.kind.schema.Name, diag.Explain(err))
			}
		}
	}
}

func (t *Transaction) inheritFailures(n *node) {
	if n.usedProvider != nil && n.usedProvider.broken {
		n.failWith("Prefetch failed for " + n.kind.schema.Name + " provider '" + n.usedProvider.provider + "'")
	}
	if !t.previewing {
		t.inheritFailedDependencies(n)
	}
}

func (t *Transaction) lacksTags(n *node) bool {
	return len(t.opts.Tags) > 0 && !n.taggedWithAny(t.opts.Tags)
}

// skips reports whether a resource must sit this run out, and logs why.
func (t *Transaction) skips(n *node) (bool, error) {
	if n.taggedWithAny(t.opts.SkipTags) {
		n.logf(diag.Debug, "Skipping with skip tags %s", strings.Join(t.opts.SkipTags, ", "))
		return true, nil
	}
	if t.lacksTags(n) {
		n.logf(diag.Debug, "Not tagged with %s", strings.Join(t.opts.Tags, ", "))
		return true, nil
	}
	switch due, err := t.isDue(n); {
	case err != nil:
		return false, err
	case !due:
		n.logf(diag.Debug, "Not scheduled")
	case n.failedDependencies != nil:
		t.announceFailedDependencies(n)
	case n.status.Failed:
		n.logf(diag.Warning, "Skipping because provider prefetch failed")
	default:
		return false, nil
	}
	return true, nil
}

func (t *Transaction) isDue(n *node) (bool, error) {
	if n.schedule == "" || t.opts.IgnoreSchedules {
		return true, nil
	}
	entry, _ := t.Find(value.Ref{Type: "Schedule", Title: n.schedule})
	schedule, found := entry.Instance.(resource.Schedule)
	if !found {
		return false, diag.Errorf(n.decl.Pos.LineOnly(), "Could not find schedule %s", n.schedule)
	}
	previous := time.Unix(0, 0)
	if record := t.opts.State.Find(n.label); record != nil && !record.Checked.IsZero() {
		previous = record.Checked
	}
	return schedule.Due(previous, time.Now()), nil
}
