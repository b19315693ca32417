package transaction

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/undo"
	"bunraku/internal/value"
)

// undoRecorder has each change recorded before it is made.
type undoRecorder struct {
	silentObserver
	t        *Transaction
	recorder *undo.Recorder
	// open is the resource that has steps without an outcome yet, and told counts its events that have one.
	open *node
	told int
	// cached says that reading it again may not show its changes.
	cached bool
}

// record adds the observer for a recorder, if there is one.
func (t *Transaction) record(recorder *undo.Recorder) {
	if recorder != nil {
		t.observers = append(t.observers, &undoRecorder{t: t, recorder: recorder})
		t.opts.Run.AwaitRecord = recorder.Await
	}
}

func (r *undoRecorder) step(n *node) undo.Step {
	r.open = n
	step := undo.Step{Resource: n.label, Secret: slices.ContainsFunc(n.decl.Params, isSensitive), Secrets: &r.t.secrets}
	step.Refreshes = r.refreshedBy(n)
	return step
}

func (r *undoRecorder) refreshedBy(n *node) (labels []string) {
	for _, subscriber := range r.t.subscribers(n) {
		labels = append(labels, subscriber.label)
	}
	return labels
}

// coming lists the files that follow n. It stops at any other resource, and
// at one with a Deferred value, which may turn out to be a secret.
func (r *undoRecorder) coming(n *node, most int) (files []undo.Coming) {
	for n = n.next; n != nil && most > 0; n, most = n.next, most-1 {
		rewriter, isFile := n.instance.(resource.Rewriter)
		if !isFile || n.pending {
			break
		}
		if n.status == nil && r.t.isSureOfItsTurn(n) && !n.noop && !slices.ContainsFunc(n.decl.Params, isSensitive) {
			files = append(files, undo.Coming{Resource: n.label, Refreshes: r.refreshedBy(n), Rewriter: rewriter})
		}
	}
	return files
}

const commandIsLost = "what its command did cannot be reversed"

func (r *undoRecorder) beforeChange(u *turn, change resource.Change) error {
	if u.kind.schema.OnlyLogs {
		return nil
	}
	step := r.step(u.node)
	step.Secret = step.Secret || change.Sensitive
	reversible, isReversible := u.state.(resource.Reversible)
	_, isCommand := u.instance.(resource.Commander)
	switch {
	case isReversible:
		var err error
		step.Reversal, err = guarded(func() (resource.Reversal, error) { return reversible.Reversal(change) })
		if err != nil {
			step.Reversal = resource.Reversal{Lost: "its state before could not be read: " + u.scrub(err.Error())}
		}
	case isCommand:
		step.Lost = commandIsLost
	default:
		step.Lost = "its type cannot reverse a change of " + change.Property
	}
	if _, isFile := u.instance.(resource.Rewriter); isFile {
		step.Coming = func(most int) []undo.Coming { return r.coming(u.node, most) }
	}
	r.cached = step.Cached
	r.recorder.Before(step)
	return nil
}

func (r *undoRecorder) beforeRefresh(n *node) error {
	step := r.step(n)
	decl := &catalog.Resource{Type: n.decl.Type, Title: n.decl.Title, Kind: catalog.KindPrimitive}
	for _, p := range n.decl.Params {
		if !resource.IsMetaparameter(p.Name) {
			decl.Set(p.Name, p.Value)
		}
	}
	if refreshGuard, ok := n.instance.(resource.RefreshGuard); ok {
		var err error
		if decl, err = guarded(refreshGuard.BeforeRefresh); err != nil {
			decl = n.kind.schema.WithoutProperties(n.decl)
		}
	}
	if _, isCommand := n.instance.(resource.Commander); isCommand {
		step.Lost = commandIsLost + "; it is run again if what refreshed it is reversed"
	}
	r.recorder.BeforeRefresh(step, decl)
	return nil
}

func (r *undoRecorder) evaluated(n *node) { r.settle(n) }

func (r *undoRecorder) concluded(n *node) {
	r.settle(n)
	r.told = 0
}

// settle records the outcome of a resource's steps.
func (r *undoRecorder) settle(n *node) {
	if r.open != n {
		return
	}
	var messages []string
	for _, event := range n.status.Events[r.told:] {
		// A resource that has no secret itself may be replacing another's.
		message := r.t.secrets.Scrub(event.Message)
		if event.Property != "" {
			message = event.Property + ": " + message
		}
		messages = append(messages, message)
	}
	r.open, r.told = nil, len(n.status.Events)
	r.recorder.After(n.label, messages, n.status.Changed(), func(back *catalog.Resource) *catalog.Resource {
		after, _ := guarded(func() (*catalog.Resource, error) { return r.asLeft(n, back) })
		return after
	})
}

// asLeft returns a declaration that sets a resource back, with the values that it has now instead.
func (r *undoRecorder) asLeft(n *node, back *catalog.Resource) (*catalog.Resource, error) {
	if back.Ref() != n.decl.Ref() || r.cached && n.status.Failed {
		return nil, nil
	}
	current := func(property string) (value.Value, error) {
		declared, _ := n.decl.Get(property)
		return declared, nil
	}
	if !r.cached {
		r.t.ahead.drop()
		state, err := n.instance.Read()
		if err != nil {
			return nil, err
		}
		current = state.Current
	}
	after := n.kind.schema.WithoutProperties(back)
	for _, p := range back.Params {
		if after.Param(p.Name) != nil {
			continue
		}
		v, err := current(p.Name)
		if err != nil {
			return nil, err
		}
		if v != nil && v != value.Undef {
			after.Set(p.Name, v)
		}
		if p.Name == "ensure" && v == resource.Absent {
			break
		}
	}
	return after, nil
}
