package transaction

import (
	"iter"

	"bunraku/internal/resource"
)

// expect tells a type that a question is about to be put to some of its nodes.
func (k *kind) expect(question resource.Question, nodes []*node) {
	if k == nil {
		return
	}
	batcher, ok := k.Type.(resource.Batcher)
	if !ok {
		return
	}
	instances := make([]resource.Instance, len(nodes))
	for i, n := range nodes {
		instances[i] = n.instance
	}
	// Whatever fails here fails again for its own resource.
	_ = guard(func() error {
		batcher.Expect(question, instances)
		return nil
	})
}

// expectProbes tells each type which of its nodes are about to be probed together.
func expectProbes(batch []*node) {
	byKind := map[*kind][]*node{}
	for _, n := range batch {
		if _, ok := n.kind.Type.(resource.Batcher); ok {
			byKind[n.kind] = append(byKind[n.kind], n)
		}
	}
	for k, nodes := range byKind {
		k.expect(resource.WhetherInSync, nodes)
	}
}

// runsOfOneKind cuts nodes wherever the type changes. A class or a define goes with what precedes it.
func runsOfOneKind(nodes []*node) iter.Seq[[]*node] {
	return func(yield func([]*node) bool) {
		start := 0
		for end := 1; end <= len(nodes); end++ {
			if end < len(nodes) && (nodes[end].instance == nil || nodes[end].kind == nodes[start].kind) {
				continue
			}
			if !yield(nodes[start:end]) {
				return
			}
			start = end
		}
	}
}
