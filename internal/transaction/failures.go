package transaction

import (
	"slices"

	"bunraku/internal/diag"
)

// failures lists the failed resources before a vertex, direct or not. Vertices
// that follow the same ones share a list, so that a class behind many costs no more than one resource.
type failures struct {
	nodes []*node
	// announced is the set of messages that were logged about all of them.
	announced announcement
}

// announcement is a set of the messages that are logged only once for a failed resource.
type announcement uint8

const (
	hasFailures announcement = 1 << iota
	classSkipped
)

func (t *Transaction) inheritFailedDependencies(n *node) {
	var lists []*failures
	for _, v := range t.graph.In(n.first) {
		dependency := t.vertices[v]
		if dependency.failedDependencies != nil {
			lists = append(lists, dependency.failedDependencies)
		}
		if dependency.status != nil && dependency.status.Failed {
			lists = append(lists, &failures{nodes: []*node{dependency}})
		}
	}
	n.failedDependencies = mergeFailures(slices.Compact(lists))
}

// mergeFailures returns nil for no lists.
func mergeFailures(lists []*failures) *failures {
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	merged, seen := &failures{}, map[*node]bool{}
	for _, list := range lists {
		for _, failed := range list.nodes {
			if !seen[failed] {
				seen[failed] = true
				merged.nodes = append(merged.nodes, failed)
			}
		}
	}
	return merged
}

// unannounced returns the resources for which a message is still to be logged, and counts it as logged.
func (f *failures) unannounced(message announcement) []*node {
	if f.announced&message != 0 {
		return nil
	}
	f.announced |= message
	var fresh []*node
	for _, failed := range f.nodes {
		if failed.announced&message == 0 {
			failed.announced |= message
			fresh = append(fresh, failed)
		}
	}
	return fresh
}

// announceFailedDependencies says why a vertex is skipped. With merge_dependency_warnings,
// a class speaks for its resources, as in Puppet.
func (t *Transaction) announceFailedDependencies(n *node) {
	merging := t.opts.MergeDependencyWarnings
	if merging == n.isAnchor() {
		noun := "Dependency"
		if merging {
			noun = "Class dependency"
		}
		for _, failed := range n.failedDependencies.unannounced(hasFailures) {
			n.logf(diag.Notice, "%s %s has failures: true", noun, failed.label)
		}
	}
	if n.isAnchor() {
		return
	}
	if !merging || n.parent == nil || t.vertices[n.parent.first].failedDependencies == nil {
		n.logf(diag.Warning, "Skipping because of failed dependencies")
		return
	}
	for range t.vertices[n.parent.first].failedDependencies.unannounced(classSkipped) {
		n.parent.logf(diag.Warning, "Skipping resources in class because of failed class dependencies")
	}
}
