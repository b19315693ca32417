package transaction

import (
	"fmt"
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/resource"
)

// inbox holds the events that a resource has been sent.
type inbox struct {
	count int
	// real is false if all of them only say what noop would have done.
	real bool
}

func (n *node) canRefresh() bool {
	if chooser, ok := n.instance.(resource.RefreshChooser); ok && !chooser.CanRefresh() {
		return false
	}
	_, ok := n.instance.(resource.Refresher)
	return ok || n.isAnchor()
}

func (n *node) refreshesItself() bool {
	return n.role == primitive && n.kind.schema.SelfRefresh && !n.leaving() && n.canRefresh()
}

// send passes a resource's events to its subscribers. As in Puppet, events of
// one name travel together, and count once for the resource itself.
func (t *Transaction) send(n *node, events []*report.Event) {
	var names []string
	batches := map[string]inbox{}
	for _, e := range events {
		batch := batches[e.Name]
		if batch.count == 0 {
			names = append(names, e.Name)
		}
		batches[e.Name] = inbox{count: batch.count + 1, real: batch.real || e.Result != report.Noop}
	}
	for _, name := range names {
		t.forward(n, batches[name])
		if n.refreshesItself() {
			n.deliver(n, inbox{count: 1, real: batches[name].real})
		}
	}
}

func (t *Transaction) forward(n *node, batch inbox) {
	for _, e := range t.graph.Out(n.first) {
		if target := t.vertices[e.To]; e.Label == refreshes && target.canRefresh() {
			n.deliver(target, batch)
		}
	}
}

func (n *node) deliver(target *node, batch inbox) {
	if target.role == closing {
		n.logf(diag.Debug, "The container %s will propagate my refresh event", target.label)
	} else {
		n.logf(diag.Info, "Scheduling refresh of %s", target.label)
	}
	target.inbox = inbox{count: target.inbox.count + batch.count, real: target.inbox.real || batch.real}
}

func (n *node) dropInbox() {
	if n.inbox.count > 0 {
		n.logf(diag.Info, "Unscheduling all events on %s", n.label)
	}
	n.inbox = inbox{}
}

func (n *node) swallowRefresh() {
	n.logf(diag.Info, "Unscheduling refresh on %s", n.label)
	n.inbox = inbox{}
	if !n.noop {
		n.clearOwed()
	}
}

// refresh acts on the events that a resource or anchor has been sent.
func (t *Transaction) refresh(n *node) {
	// What a resource that has just failed is owed waits for a run in which it does not.
	if n.owed() && !n.inbox.real && !n.status.Failed {
		n.logf(diag.Notice, "A refresh is still owed from an earlier change")
		n.inbox = inbox{count: n.inbox.count + 1, real: true}
	}
	if n.inbox.count == 0 {
		return
	}
	cause := "'refresh' from " + plural(n.inbox.count, "event")
	if n.noop || !n.inbox.real {
		n.logf(diag.Notice, "Would have triggered %s", cause)
		t.forward(n, inbox{count: 1})
		return
	}
	if n.role == primitive {
		if err := t.callRefresh(n); err != nil {
			message := "Failed to call refresh: " + err.Error()
			n.logf(diag.Err, "%s", message)
			n.status.FailedToRestart = true
			n.failWith(message)
			n.logf(diag.Err, "%s", diag.Explain(err))
			return
		}
		n.logf(diag.Notice, "Triggered %s", cause)
		n.status.Add(&report.Event{Name: "refresh", Result: report.Success, Message: "Triggered " + cause})
		n.status.Restarted = true
	}
	t.forward(n, inbox{count: 1, real: true})
}

func (t *Transaction) callRefresh(n *node) error {
	if err := t.observers.ask(func(o observer) error { return o.beforeRefresh(n) }); err != nil {
		return err
	}
	if t.opts.SaveState == nil {
		n.clearOwed() // without keep_refreshes, one that a plan left is tried once
	}
	owed, err := t.oweRefreshes(n)
	if err != nil {
		return err
	}
	t.aboutToChange()
	if err := guard(n.instance.(resource.Refresher).Refresh); err != nil {
		cancelOwed(owed)
		return err
	}
	n.clearOwed()
	return nil
}

// owed reports whether the state holds a refresh for the resource.
func (n *node) owed() bool {
	if n.role != primitive || !n.canRefresh() {
		return false
	}
	record := n.t.opts.State.Find(n.label)
	return record != nil && record.RefreshOwed
}

func (n *node) clearOwed() {
	n.t.opts.State.SetOwed(n.label, false)
}

// oweRefreshes writes down, before n changes, whom the change will refresh, so
// that neither a failure nor a kill can come between the two. It returns those
// that were not owed one before, for the caller to cancel if nothing changes after all.
func (t *Transaction) oweRefreshes(n *node) ([]*node, error) {
	if t.opts.SaveState == nil {
		return nil, nil
	}
	var owed []*node
	for _, subscriber := range t.subscribers(n) {
		isNew := t.opts.State.SetOwed(subscriber.label, true)
		if isNew {
			owed = append(owed, subscriber)
		}
	}
	if len(owed) == 0 {
		return nil, nil
	}
	if err := t.opts.SaveState(); err != nil {
		cancelOwed(owed)
		return nil, fmt.Errorf("Could not record the refreshes that this change will owe: %w", err)
	}
	return owed, nil
}

func cancelOwed(owed []*node) {
	for _, n := range owed {
		n.clearOwed()
	}
}

// subscribers returns the resources that n's events would refresh, through any anchors.
func (t *Transaction) subscribers(n *node) []*node {
	reached, seen := []*node{n}, map[*node]bool{}
	for i := 0; i < len(reached); i++ {
		if i > 0 && !reached[i].isAnchor() {
			continue
		}
		for _, e := range t.graph.Out(reached[i].first) {
			if target := t.vertices[e.To]; e.Label == refreshes && target.canRefresh() && !seen[target] {
				seen[target] = true
				reached = append(reached, target)
			}
		}
	}
	if !n.refreshesItself() {
		reached = reached[1:]
	}
	return slices.DeleteFunc(reached, func(r *node) bool { return r.isAnchor() || r.noop })
}
