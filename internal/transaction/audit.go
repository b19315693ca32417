package transaction

import (
	"slices"

	"bunraku/internal/diag"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

// readAudited saves the audited values as they are before any change.
func (u *turn) readAudited() error {
	if len(u.audited) == 0 {
		return nil
	}
	u.historical, u.current = u.record.Audited, value.NewHash(len(u.audited))
	for _, property := range u.audited {
		if !u.supports(u.status.Provider, property) {
			continue
		}
		v, err := currentValue(u.state, property)
		if err != nil {
			return err
		}
		// A value that was once a secret stays one, though the code no longer says so.
		earlier, _ := u.historical.Field(property)
		if u.isSecret(property) || report.IsSealed(earlier) || value.HasSensitive(v) {
			v = u.t.opts.State.Seal(v)
		}
		u.current.SetField(property, report.Storable(v))
	}
	u.record.Audited = u.historical.Merge(u.current)
	return nil
}

// auditedChange returns a property's value in the last run, nil if there was
// none, and whether it is different now.
func (u *turn) auditedChange(property string) (historical value.Value, differs bool) {
	historical, known := u.historical.Field(property)
	current, audited := u.current.Field(property)
	if !known || !audited {
		return nil, false
	}
	if report.IsSealed(current) && !report.IsSealed(historical) {
		historical = u.t.opts.State.Seal(historical)
	}
	return historical, !value.Equal(historical, current)
}

// reportAudited tells of the audited properties that had no event of their own.
func (u *turn) reportAudited() {
	for name, current := range u.current.All() {
		property, secret := name.String(), report.IsSealed(current)
		historical, differs := u.auditedChange(property)
		synced := slices.ContainsFunc(u.status.Events, func(e *report.Event) bool { return e.Property == property })
		switch {
		case historical == nil && secret:
			u.Log(diag.Notice, property, "audit change: newly-recorded value "+value.Redacted)
		case historical == nil:
			u.Log(diag.Notice, property, "audit change: newly-recorded value "+rubyfmt.String(current))
		case differs && !synced:
			event := &report.Event{
				Name: u.eventName(&resource.Change{Property: property}), Property: property,
				Result: report.Audit, Audited: true, Previous: current, Historical: historical,
				Message: "audit change: previously recorded value " + u.show(property, historical, secret) +
					" has been changed to " + u.show(property, current, secret),
			}
			if secret {
				redact(event)
			}
			u.emit(event)
		}
	}
}

func (u *turn) show(property string, v value.Value, secret bool) string {
	if secret || report.IsSealed(v) {
		return value.Redacted
	}
	if formatter, ok := u.state.(resource.ValueFormatter); ok {
		return formatter.Show(property, v)
	}
	return resource.Display(v)
}

func (u *turn) tracksDrift(property string) bool {
	if !u.t.opts.TrackDrift {
		return false
	}
	a := u.kind.schema.Attribute(property)
	return a != nil && !a.NeverInSync && !u.isSecret(property)
}

// noteInSync remembers the value that a run found right. It is sealed, since
// only a difference matters, and it may be a secret from some other attribute.
func (u *turn) noteInSync(property string) {
	if !u.tracksDrift(property) {
		return
	}
	if v, err := u.state.Current(property); err == nil {
		u.record.Observed = u.record.Observed.Clone().SetField(property, u.t.opts.State.Seal(v))
		u.record.Enforced = without(u.record.Enforced, property)
	}
}

// noteChange marks a change as corrective if the property is no longer as the
// last run left it, and remembers how this run leaves it.
func (u *turn) noteChange(change *resource.Change, event *report.Event) {
	property := change.Property
	if event.Redacted || !u.tracksDrift(property) || change.From == nil || change.To == nil {
		return
	}
	from, to := u.t.opts.State.Seal(change.From), u.t.opts.State.Seal(change.To)
	observed, wasObserved := u.record.Observed.Field(property)
	enforced, wasEnforced := u.record.Enforced.Field(property)
	if wasObserved && !value.Equal(observed, from) || wasEnforced && value.Equal(enforced, to) {
		markCorrective(event)
	}
	if event.Result == report.Success {
		u.record.Enforced = u.record.Enforced.Clone().SetField(property, to)
		u.record.Observed = without(u.record.Observed, property)
	} else if !wasObserved && !wasEnforced {
		u.record.Observed = u.record.Observed.Clone().SetField(property, from)
	}
}

func markCorrective(event *report.Event) {
	event.Corrective = true
	event.Message += " (corrective)"
}

func without(hash *value.Hash, name string) *value.Hash {
	hash = hash.Clone()
	hash.Delete(value.String(name))
	return hash
}
