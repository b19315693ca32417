package transaction

import (
	"cmp"
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/plan"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// planRecorder makes a plan of a run in which nothing changes.
type planRecorder struct {
	silentObserver
	t     *Transaction
	notes map[*node]*prediction
	// anyChange says that some resource so far may change.
	anyChange bool
}

// prediction is what is foreseen of one vertex.
type prediction struct {
	step     plan.Step
	evidence plan.Evidence
	// follows is a resource before this one, by their relationships, that may change.
	follows *node
	// notified says whether an event will come.
	notified plan.Certainty
	// swallows says that a change is to take the place of any refresh.
	swallows bool
}

func (s *planRecorder) of(n *node) *prediction {
	f := s.notes[n]
	if f == nil {
		f = &prediction{evidence: plan.Evidence{Turn: plan.Read, Values: map[string]string{}}}
		s.notes[n] = f
	}
	return f
}

// unread marks a resource that cannot be read, and so may do anything.
func (s *planRecorder) unread(n *node, action plan.Action, why string) {
	if f := s.of(n); f.evidence.Turn != plan.Unread {
		f.evidence.Turn, f.step.Action, f.step.Unknown = plan.Unread, action, n.scrub(why)
	}
}

// declared is given a resource's declaration with its Deferred values resolved.
func (s *planRecorder) declared(n *node, resolved *catalog.Resource) {
	for _, p := range n.decl.Params {
		if v, _ := resolved.Get(p.Name); isDeferred(p) {
			s.of(n).evidence.Values["the Deferred value of "+p.Name] = plan.Digest(v)
		}
	}
}

func (s *planRecorder) differs(u *turn, change resource.Change, secret bool, diff string) {
	f := s.of(u.node)
	from, to := change.Texts()
	wanted := plan.Wanted{From: u.scrub(from), To: u.scrub(to), Digest: plan.Digest(value.String(to))}
	if secret {
		wanted.From, wanted.To = value.Redacted, value.Redacted
	}
	if f.evidence.Changes == nil {
		f.evidence.Changes = map[string]plan.Wanted{}
	}
	f.evidence.Changes[change.Property], f.swallows = wanted, f.swallows || change.SwallowsRefresh
	f.step.Changes = append(f.step.Changes, plan.Change{Property: change.Property, From: wanted.From, To: wanted.To, Diff: u.scrub(diff)})
	switch {
	case f.step.Action != plan.None:
	case change.Property == "ensure" && !u.state.Exists() && !u.leaving():
		f.step.Action = plan.Create
	case change.Property == "ensure" && (change.To == resource.Absent || change.To == value.String("purged")):
		f.step.Action = plan.Remove
	default:
		f.step.Action = plan.Modify
	}
}

// compared records what was read of a resource, once it has been compared.
func (s *planRecorder) compared(u *turn) (err error) {
	f := s.of(u.node)
	details, _ := u.state.(resource.PlanDetails)
	if !slices.Contains(u.state.Managed(), "ensure") {
		f.evidence.Values["whether it exists"] = plan.Digest(value.Bool(u.state.Exists()))
	}
	for _, property := range slices.Concat(u.state.Managed(), u.audited) {
		if details != nil && details.Ignores(property) || !u.supports(u.status.Provider, property) && f.evidence.Changes[property] == (plan.Wanted{}) {
			continue
		}
		// A property that comparing did not need may be one that cannot be read.
		v, err := guarded(func() (value.Value, error) { return currentValue(u.state, property) })
		if err != nil || v == nil {
			v = value.Undef
		}
		f.evidence.Values[property] = plan.Digest(v)
	}
	_, ensured := f.evidence.Changes["ensure"]
	if ensured && f.step.Action == plan.Create && s.t.opts.ShowDiff {
		s.noteCreation(u)
	}
	if details == nil || f.evidence.Changes == nil {
		return nil
	}
	if f.evidence.Incoming, err = incoming(details); err != nil || !ensured {
		return err
	}
	destroyed, err := details.Destroyed()
	f.evidence.Values[plan.Destroyed] = plan.Digest(destroyed)
	if err == nil && s.t.opts.ShowDiff {
		var diff string
		diff, err = details.Preview()
		f.step.Changes[0].Diff = u.scrub(diff)
	}
	return err
}

func incoming(details resource.PlanDetails) (string, error) {
	v, err := details.Incoming()
	if err != nil {
		return "", err
	}
	return plan.Digest(v), nil
}

// noteCreation lists the properties that a change of ensure hides.
func (s *planRecorder) noteCreation(u *turn) {
	f := s.of(u.node)
	// A type that previews its content hides only that for show_diff; any other hides its values.
	_, hasDiff := u.state.(resource.PlanDetails)
	showDiff, given := u.decl.Get("show_diff")
	hidesValues := given && showDiff.String() != "true" && !hasDiff
	for _, a := range u.kind.schema.Attributes {
		declared, given := u.decl.Get(a.Name)
		if !given || a.Role != resource.Property || a.Name == "ensure" {
			continue
		}
		if hasDiff && a.Name == "content" {
			continue
		}
		text := resource.Display(declared)
		if u.isSecret(a.Name) || hidesValues {
			text = value.Redacted
		} else if describer, ok := u.state.(resource.WantedDescriber); ok {
			text = describer.Wanted(a.Name)
		}
		f.step.Changes = append(f.step.Changes, plan.Change{Property: a.Name, To: u.scrub(text)})
	}
}

// concluded ends a vertex's turn: it reports a resource's step, and tells those that follow.
func (s *planRecorder) concluded(n *node) {
	f := s.of(n)
	emits := plan.No
	switch {
	case n.role != primitive:
		// Even a skipped class passes a refresh on, since applying a plan writes down who is owed one.
		emits = f.notified
	case n.status.Skipped && !n.status.Failed:
		*f = prediction{evidence: plan.Evidence{Turn: plan.Skipped}, follows: f.follows}
	default:
		emits = s.judge(n, f)
	}
	follows := f.follows
	if n.role == primitive {
		if emits != plan.No {
			follows, s.anyChange = n, true
		}
		f.evidence.ID, f.evidence.Resource, f.step.Resource = stepID(n), n.label, n.label
		f.step.File, f.step.Line = n.decl.Pos.File(), int(n.decl.Pos.Line)
		if n.origin != nil {
			f.step.AddedBy, f.step.File, f.step.Line = n.origin.label, "", 0
		}
		s.t.opts.OnPlanStep(f.step, f.evidence, n.kind.schema)
	}
	for _, e := range s.t.graph.Out(n.first) {
		target := s.t.vertices[e.To]
		next := s.of(target)
		if next.follows = cmp.Or(next.follows, follows); e.Label == refreshes && (target.pending || target.canRefresh()) {
			next.notified = next.notified.Or(emits)
		}
	}
}

func stepID(n *node) string { return plan.Digest(value.String(n.label)) }

// judge completes a resource's step, and returns whether it will send an event.
func (s *planRecorder) judge(n *node, f *prediction) (emits plan.Certainty) {
	for _, event := range n.status.Events {
		switch event.Result {
		case report.Failure:
			s.unread(n, plan.Fail, event.Message)
		case report.Audit:
			emits = plan.Yes
		}
	}
	if n.generator != nil && s.of(n.generator).evidence.Turn == plan.Unread {
		s.unread(n, plan.Unknown, "it depends on "+n.generator.label)
	}
	if n.declaredNoop {
		// What it finds changes nothing, so it makes no plan stale either.
		*f = prediction{evidence: plan.Evidence{Turn: plan.Skipped}, follows: f.follows}
		return emits
	}
	if f.step.Action == plan.Fail && s.anyChange {
		f.step.Action = plan.Unknown
	}
	s.judgeRefresh(n, f)
	s.judgeCommand(n, f)
	f.evidence.Open = f.step.Action == plan.Unknown || f.step.Action == plan.Fail
	f.evidence.Refresh = f.step.Refresh != plan.No
	switch {
	case f.step.Action == plan.Fail:
		return emits
	case f.evidence.Open:
		return emits.Or(plan.Maybe).Or(f.step.Refresh)
	case f.evidence.Changes != nil:
		return plan.Yes
	}
	return emits.Or(f.step.Refresh)
}

func (s *planRecorder) judgeRefresh(n *node, f *prediction) {
	refresh := f.notified
	if n.owed() || f.evidence.Changes != nil && n.refreshesItself() {
		refresh = plan.Yes
	}
	// A service that this run starts needs no restart, but an earlier change may start it first.
	if (f.swallows || f.evidence.Turn == plan.Unread) && refresh == plan.Yes {
		refresh = plan.Maybe
	}
	if f.step.Refresh = refresh; refresh != plan.No && f.step.Action == plan.None {
		f.step.Action = plan.Refresh
	}
}

func (s *planRecorder) judgeCommand(n *node, f *prediction) {
	commander, ok := n.instance.(resource.Commander)
	switch {
	case !ok:
		return
	case f.step.Action == plan.Modify:
		f.step.Action, f.step.Changes, f.step.Unknown = plan.Run, nil, "what the command does"
	case f.evidence.Turn == plan.Read && f.follows != nil && commander.Guarded():
		f.step.Action, f.step.Unknown = plan.Unknown, "its checks hold it back now, but are made again after "+f.follows.label
	case f.step.Action == plan.Refresh:
		f.step.Unknown = "what the command does"
	}
	if f.step.Action != plan.None {
		f.step.Command = n.scrub(commander.Command(f.step.Action != plan.Refresh, f.step.Refresh != plan.No))
	}
}
