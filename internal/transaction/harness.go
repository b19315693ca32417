package transaction

import (
	"fmt"
	"slices"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// turn is one resource's pass through the harness.
type turn struct {
	*node
	state  resource.State
	record *report.Record
	// historical and current hold audited values, from the last run and from now.
	historical, current *value.Hash
	swallowsRefresh     bool
	// newlyOwed are the refreshes that were first owed by this turn's changes.
	newlyOwed []*node
	// owedIsSaved says that the first change has written them down, which serves for the rest.
	owedIsSaved bool
}

// evaluate reads a resource, makes what must change, and sends its events on.
func (t *Transaction) evaluate(n *node) {
	status := n.status
	defer func() { status.Evaluated, status.EvaluationTime = true, time.Since(status.Time) }()
	if n.purge && n.spared() {
		return
	}
	if t.opts.RefreshAll && n.canRefresh() {
		n.inbox = inbox{count: 1, real: true}
		if _, guards := n.instance.(resource.RefreshGuard); !guards {
			return
		}
	}
	// Most resources of most runs end here, and cost no more than their probe.
	if t.knownInSync(n) {
		t.opts.State.Record(n.label).Checked = status.Time
		return
	}
	u := &turn{node: n}
	if err := guard(u.converge); err != nil {
		n.failEvaluation(err)
	}
	if status.Changed() {
		t.changed = append(t.changed, n)
	} else {
		cancelOwed(u.newlyOwed)
	}
	// As in Puppet, a resource that failed in part refreshes nothing. What it did change stays owed.
	if !status.Failed {
		t.send(n, status.Events)
		if u.swallowsRefresh {
			n.swallowRefresh()
		}
	}
}

// converge differs from resource.Converge in going on past a property that fails, as Puppet does.
func (u *turn) converge() (err error) {
	if u.state, err = u.instance.Read(); err != nil {
		return err
	}
	u.record = u.t.opts.State.Record(u.label)
	u.record.Checked = time.Now()
	if err := u.readAudited(); err != nil {
		return err
	}
	absent := resource.EachProperty(u.state, u.sync)
	if absent {
		u.logf(diag.Debug, "Nothing to manage: no ensure and the resource doesn't exist")
	}
	u.reportAudited()
	if !u.status.Failed {
		if err := u.t.observers.ask(func(o observer) error { return o.compared(u) }); err != nil {
			return err
		}
	}
	if !u.status.Changed() {
		return nil
	}
	u.record.Synced = time.Now()
	return resource.Flush(u.instance)
}

// sync brings one property in line, and reports whether it already was.
func (u *turn) sync(property string) (inSync bool) {
	change, err := guarded(func() (*resource.Change, error) { return u.state.Compare(property) })
	if change == nil && err == nil {
		u.noteInSync(property)
		return true
	}
	if change == nil {
		change = u.uncompared(property)
	}
	change.Property = property
	secret := change.Sensitive || u.isSecret(property) && !change.ValuesAreRedacted
	if err == nil {
		var made resource.Change
		made, err = guarded(func() (resource.Change, error) { return u.makeChange(*change, secret) })
		if err == nil {
			change = &made
		}
	}
	if err != nil {
		u.t.log(diag.Err, "%s", u.scrub(diag.Explain(err)))
	}
	event := u.newEvent(change, secret || change.Sensitive, err)
	u.noteChange(change, event)
	if u.t.repairing && !event.Corrective {
		markCorrective(event)
	}
	u.swallowsRefresh = u.swallowsRefresh || change.SwallowsRefresh
	u.emit(event)
	return false
}

// uncompared stands for the change to a property that could not be compared.
func (u *turn) uncompared(property string) *resource.Change {
	change := &resource.Change{}
	change.From, _ = guarded(func() (value.Value, error) { return u.state.Current(property) })
	if declared, given := u.decl.Get(property); given {
		change.To = declared
	}
	return change
}

// makeChange makes a change, unless in noop, and returns it with the message of its outcome.
func (u *turn) makeChange(change resource.Change, secret bool) (resource.Change, error) {
	var diff string
	if u.t.opts.ShowDiff && change.HasDiff {
		diff = u.showDiff(change, secret)
	}
	u.t.observers.tell(func(o observer) { o.differs(u, change, secret, diff) })
	if u.noop {
		return change, nil
	}
	if err := u.t.observers.ask(func(o observer) error { return o.beforeChange(u, change) }); err != nil {
		return change, err
	}
	if !u.owedIsSaved {
		owed, err := u.t.oweRefreshes(u.node)
		if err != nil {
			return change, err
		}
		u.newlyOwed, u.owedIsSaved = owed, true
	}
	u.t.aboutToChange()
	return resource.Make(u.state, change)
}

// showDiff returns what it logged.
func (u *turn) showDiff(change resource.Change, secret bool) string {
	if secret {
		u.Log(u.level, change.Property, resource.RedactedDiff)
		return resource.RedactedDiff
	}
	diff, err := u.state.(resource.Differ).Diff(change)
	if err != nil {
		u.Log(diag.Warning, change.Property, "Could not make a diff: "+err.Error())
	} else if diff != "" {
		u.Log(u.level, change.Property, "\n"+diff)
	}
	return diff
}

func (u *turn) newEvent(change *resource.Change, secret bool, failure error) *report.Event {
	event := &report.Event{
		Name: u.eventName(change), Property: change.Property, Previous: change.From, Desired: change.To,
		Audited: slices.Contains(u.audited, change.Property),
	}
	from, to := change.Texts()
	if secret {
		from, to = value.Redacted, value.Redacted
	}
	switch {
	case failure != nil:
		event.Result, event.Message = report.Failure, fmt.Sprintf("change from %s to %s failed: %v", from, to, failure)
	case u.noop:
		event.Result, event.Message = report.Noop, "current_value "+from+", should be "+to+" (noop)"
	case secret:
		event.Result, event.Message = report.Success, "changed "+from+" to "+to
	default:
		event.Result, event.Message = report.Success, change.Describe()
	}
	if historical, differs := u.auditedChange(change.Property); event.Audited {
		if event.Historical = historical; differs && failure == nil {
			event.Message += " (previously recorded value was " + u.show(change.Property, historical, secret) + ")"
		}
	}
	if secret {
		redact(event)
	}
	return event
}

func redact(event *report.Event) {
	event.Redacted = true
	for _, v := range []*value.Value{&event.Previous, &event.Desired, &event.Historical} {
		if *v != nil {
			*v = value.String(value.Redacted)
		}
	}
}

func (u *turn) eventName(change *resource.Change) string {
	switch {
	case change.Event != "":
		return change.Event
	case change.Property != "ensure":
		return change.Property + "_changed"
	case change.To == value.Value(value.String("present")):
		return u.kind.schema.Name + "_created"
	case change.To == value.Value(resource.Absent):
		return u.kind.schema.Name + "_removed"
	}
	return u.kind.schema.Name + "_changed"
}

// emit records and logs the event of a property.
func (u *turn) emit(event *report.Event) {
	level := u.level
	if event.Result == report.Failure {
		level = diag.Err
	}
	event.Message = u.scrub(event.Message)
	u.status.Add(event)
	u.Log(level, event.Property, event.Message)
}
