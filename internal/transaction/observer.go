package transaction

import (
	"bunraku/internal/catalog"
	"bunraku/internal/plan"
	"bunraku/internal/resource"
)

// observer follows the harness through a run. Making a plan, holding a run to
// one, and recording how to undo it are each an observer.
type observer interface {
	// declared is given a resource's declaration with its Deferred values resolved.
	declared(n *node, resolved *catalog.Resource)
	// unread is told of a resource that cannot be read, and why.
	unread(n *node, action plan.Action, why string)
	// differs is told of each difference, whether or not it is to be changed.
	differs(u *turn, change resource.Change, secret bool, diff string)
	// beforeChange and beforeRefresh may refuse.
	beforeChange(u *turn, change resource.Change) error
	beforeRefresh(n *node) error
	// compared follows a resource's last property, if none has failed.
	compared(u *turn) error
	// evaluated follows a resource's changes, and comes before its refresh.
	evaluated(n *node)
	// concluded ends the turn of every vertex.
	concluded(n *node)
}

// silentObserver is embedded by an observer, for the moments that it has no use for.
type silentObserver struct{}

func (silentObserver) declared(*node, *catalog.Resource)            {}
func (silentObserver) unread(*node, plan.Action, string)            {}
func (silentObserver) differs(*turn, resource.Change, bool, string) {}
func (silentObserver) beforeChange(*turn, resource.Change) error    { return nil }
func (silentObserver) beforeRefresh(*node) error                    { return nil }
func (silentObserver) compared(*turn) error                         { return nil }
func (silentObserver) evaluated(*node)                              {}
func (silentObserver) concluded(*node)                              {}

// observers are told in order. One that refuses keeps the rest from being asked.
type observers []observer

func (all observers) tell(news func(observer)) {
	for _, o := range all {
		news(o)
	}
}

func (all observers) ask(question func(observer) error) error {
	for _, o := range all {
		if err := question(o); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) cannotBeRead(action plan.Action, why string) {
	n.t.observers.tell(func(o observer) { o.unread(n, action, why) })
}

func (n *node) conclude() { n.t.observers.tell(func(o observer) { o.concluded(n) }) }
