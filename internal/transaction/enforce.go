package transaction

import (
	"errors"

	"bunraku/internal/diag"
	"bunraku/internal/plan"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// PlanEnforcer holds a run to a plan. The caller has seen that the plan is current, so
// what is not in it can only come of an earlier change, or of another program.
type PlanEnforcer struct {
	// AllowUnplanned makes such a change, with a warning. Otherwise it fails.
	AllowUnplanned bool
	// Unplanned lists each, whether it was made or not.
	Unplanned []plan.Difference

	silentObserver
	evidence map[string]*plan.Evidence
}

// NewPlanEnforcer returns an enforcer that allows what a plan's evidence shows.
func NewPlanEnforcer(evidence []plan.Evidence) *PlanEnforcer {
	o := &PlanEnforcer{evidence: make(map[string]*plan.Evidence, len(evidence))}
	for i := range evidence {
		o.evidence[evidence[i].ID] = &evidence[i]
	}
	return o
}

// of returns what a resource may do. One that the plan never saw may do nothing,
// unless it was added in the turn of one that may do anything.
func (o *PlanEnforcer) of(n *node) *plan.Evidence {
	if e := o.evidence[stepID(n)]; e != nil {
		return e
	}
	return &plan.Evidence{Open: n.origin != nil && n.generator == nil && o.of(n.origin).Open}
}

func (o *PlanEnforcer) beforeChange(u *turn, change resource.Change) error {
	e := o.of(u.node)
	if e.Open {
		return nil
	}
	// A planned change of ensure takes in the other properties, which it hid.
	_, ensured := e.Changes["ensure"]
	wanted, planned := e.Changes[change.Property]
	if !planned && !ensured {
		return o.refuse(u.node, "The plan has no change of "+change.Property)
	}
	if _, to := change.Texts(); planned && wanted.Digest != plan.Digest(value.String(to)) {
		return o.refuse(u.node, "The plan changes "+change.Property+" to "+wanted.To)
	}
	if details, ok := u.state.(resource.PlanDetails); ok && (e.Incoming != "" || len(e.Changes) == 0) {
		if digest, err := incoming(details); err != nil {
			return err
		} else if digest != e.Incoming {
			return o.refuse(u.node, "The source is no longer as the plan read it")
		}
	}
	return nil
}

// beforeRefresh leaves a refresh that it refuses to the next run.
func (o *PlanEnforcer) beforeRefresh(n *node) error {
	if e := o.of(n); e.Open || e.Refresh {
		return nil
	}
	err := o.refuse(n, "The plan has no refresh")
	if err != nil {
		n.t.opts.State.SetOwed(n.label, true)
	}
	return err
}

func (o *PlanEnforcer) refuse(n *node, why string) error {
	o.Unplanned = append(o.Unplanned, plan.Difference{Resource: n.label, Message: why})
	if o.AllowUnplanned {
		n.logf(diag.Warning, "%s; going ahead, as --allow-unplanned asks", why)
		return nil
	}
	return errors.New(why)
}

// evaluated tells of a planned change that turned out not to be needed.
func (o *PlanEnforcer) evaluated(n *node) {
	if e := o.of(n); len(e.Changes) > 0 && len(n.status.Events) == 0 {
		n.logf(diag.Notice, "The planned change is no longer needed")
	}
}
