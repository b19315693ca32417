package transaction

import (
	"maps"
	"slices"

	"bunraku/internal/resource"
)

// Conflict says that a run's change to one resource was undone by its change to a later one,
// as a file's content is by a file_line. Every run changes both.
type Conflict struct{ Earlier, Later, Path string }

// noteSharers finds the paths that several resources watch.
func (t *Transaction) noteSharers(all []Watched) {
	t.sharers = map[string][]*node{}
	for _, w := range all {
		for _, watch := range w.Watches {
			if !watch.Entries {
				t.sharers[watch.Path] = append(t.sharers[watch.Path], t.watched[w.Label])
			}
		}
	}
	maps.DeleteFunc(t.sharers, func(_ string, nodes []*node) bool { return len(nodes) < 2 })
}

// laterSharers calls visit for each resource that follows n and watches a path of n's, until that returns false.
func (t *Transaction) laterSharers(n *node, visit func(other *node, path string) bool) {
	if t.watched[n.label] != n {
		return
	}
	for _, watch := range n.watches() {
		nodes := t.sharers[watch.Path]
		place := slices.Index(nodes, n)
		if place < 0 {
			continue
		}
		for _, other := range nodes[place+1:] {
			if other != n && !visit(other, watch.Path) {
				return
			}
		}
	}
}

// Conflicts is for use after Watched. It covers the run, or else its latest repair.
func (t *Transaction) Conflicts() []Conflict {
	t.clearCaches()
	changed := make(map[*node]bool, len(t.changed))
	for _, n := range t.changed {
		changed[n] = true
	}
	var conflicts []Conflict
	for _, n := range t.changed {
		t.laterSharers(n, func(other *node, path string) bool {
			if !changed[other] {
				return true
			}
			if !n.status.Failed && !n.isAsDeclared() {
				conflicts = append(conflicts, Conflict{Earlier: n.label, Later: other.label, Path: path})
			}
			return false
		})
	}
	return conflicts
}

func (n *node) watches() []resource.Watch {
	watches, _ := guarded(func() ([]resource.Watch, error) { return n.instance.(resource.Watched).Watches(), nil })
	return watches
}

// isAsDeclared reads a resource out of its turn, and changes nothing.
func (n *node) isAsDeclared() bool {
	inSync, _ := guarded(func() (bool, error) {
		prober, canProbe := n.instance.(resource.Prober)
		return canProbe && prober.Probe() || resource.InSync(n.instance.Read()), nil
	})
	return inSync
}
