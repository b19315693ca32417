package transaction

import (
	"errors"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/graph"
	"bunraku/internal/plan"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// child is a generated resource, or the declared one that it turned out to be.
type child struct {
	resource.Generated
	node  *node
	fresh bool
}

// generateEarly lets each resource add others before the graph is built. They
// take their places in manifest order next to their generator.
func (t *Transaction) generateEarly() error {
	declared := t.declared
	t.declared = make([]*node, 0, len(declared))
	var children []child
	for _, n := range declared {
		children = t.place(n, children)
	}
	for _, c := range children {
		if c.fresh {
			if err := t.relateDeclared(c.node); err != nil {
				return err
			}
		}
	}
	return nil
}

// place appends n and all that it generates to the manifest order, and those to all.
func (t *Transaction) place(n *node, all []child) []child {
	generator, ok := n.instance.(resource.Generator)
	if !ok {
		t.declared = append(t.declared, n)
		return all
	}
	children := n.generate("generate", generator.Generate, "noop", "loglevel", "schedule")
	n.hasParts = len(children) > 0
	placeFresh := func(first bool) {
		for _, c := range children {
			if c.fresh && c.First == first {
				all = t.place(c.node, all)
			}
		}
	}
	placeFresh(true)
	t.declared = append(t.declared, n)
	placeFresh(false)
	for _, c := range children {
		if c.fresh {
			c.node.generator = n
			if n.parent != nil {
				t.relations = append(t.relations, relation{from: n.parent, to: c.node, contains: true})
			}
		}
		order := relation{from: c.follows(n), to: c.node, weak: true}
		if c.First {
			order.from, order.to = order.to, order.from
		}
		t.relations = append(t.relations, order)
	}
	return append(all, children...)
}

func (c child) follows(generator *node) *node {
	if c.Parent != (value.Ref{}) {
		if parent := generator.t.find(c.Parent); parent != nil && parent != c.node {
			return parent
		}
	}
	return generator
}

// generate declares what a resource generates. If any of it fails, none is added.
func (n *node) generate(method string, list func() ([]resource.Generated, error), inherited ...string) []child {
	generated, err := guarded(list)
	var children []child
	if err == nil {
		children, err = n.declareChildren(generated, inherited)
	}
	for i := 0; i < len(children) && err == nil; i++ {
		c := &children[i]
		if duplicate := n.t.duplicateOf(c.node); duplicate != nil {
			c.node, c.fresh = duplicate, false
		} else if c.fresh {
			err = n.t.register(c.node)
		}
	}
	if err != nil {
		n.failToGenerate(method, err)
		return nil
	}
	// What is managed is not purged, and owes its would-be purger no order.
	return slices.DeleteFunc(children, func(c child) bool { return c.node == n || c.Purge && !c.fresh })
}

// failToGenerate only logs, as Puppet does, unless the resource has added others
// already. Those are incomplete, as a file without its content, and must not be applied.
func (n *node) failToGenerate(method string, err error) {
	if errors.Is(err, errWaitsForDeferred) {
		n.cannotBeRead(plan.Unknown, errWaitsForDeferred.Error())
		return
	}
	n.t.report.FailedToGenerate = true
	n.logf(diag.Err, "Failed to generate additional resources using '%s': %s", method, diag.Explain(err))
	n.cannotBeRead(plan.Fail, "Failed to generate additional resources: "+err.Error())
	if n.hasParts && !n.t.previewing {
		n.unfinished = err
	}
}

func (n *node) declareChildren(generated []resource.Generated, inherited []string) ([]child, error) {
	children := make([]child, 0, len(generated))
	for _, g := range generated {
		if managed := n.t.managed(g); managed != nil {
			children = append(children, child{Generated: g, node: managed})
			continue
		}
		c, err := n.declareChild(g, inherited)
		if err != nil {
			return nil, err
		}
		wanted := true
		if g, ok := c.instance.(resource.PurgeGuard); ok && c.purge && n.kind.schema.AsksBeforePurging {
			if wanted, err = guarded(func() (bool, error) { return g.Purgeable(n.decl) }); err != nil {
				return nil, err
			}
		}
		if wanted {
			children = append(children, child{Generated: g, node: c, fresh: true})
		}
	}
	return children, nil
}

// managed returns the resource that already has a generated one's title.
func (t *Transaction) managed(g resource.Generated) *node {
	if g.Purge {
		return t.find(g.Decl.Ref())
	}
	return t.claimed[g.Decl.Ref()]
}

func (n *node) declareChild(g resource.Generated, inherited []string) (*node, error) {
	decl := g.Decl.Clone()
	decl.Kind = catalog.KindPrimitive
	for _, name := range inherited {
		if p := n.decl.Param(name); p != nil && decl.Param(name) == nil {
			decl.Params = append(decl.Params, *p)
		}
	}
	c, err := n.t.newNode(decl)
	if err != nil {
		return nil, err
	}
	c.origin, c.parent, c.purge, c.tags = n, n.parent, g.Purge, n.tags
	for _, tag := range append(decl.Tags, decl.Type, decl.Title) {
		c.addTag(tag)
	}
	return c, c.declareFirst()
}

// generateLate lets a resource add others in its turn. They follow it, and all
// that waited for it waits for them too, behind an anchor that forwards their events.
func (t *Transaction) generateLate(n *node) {
	generator, ok := n.instance.(resource.LateGenerator)
	if !ok {
		return
	}
	children := n.generate("eval_generate", generator.GenerateLate, n.inheritedLate()...)
	if len(children) == 0 {
		return
	}
	t.ahead.drop()
	rank, inside := t.walk.Rank(n.first), make(map[graph.Vertex]bool, len(children))
	previous := n
	for i, c := range children {
		if c.fresh {
			t.setVertex(c.node, t.walk.AddVertex(rank.Child(i)))
			c.node.next, previous.next, previous = previous.next, c.node, c.node
		} else {
			t.walk.SetRank(c.node.first, rank.Child(i))
		}
		inside[c.node.first] = true
	}
	end := n.anchor(closing, n.decl.Title)
	t.setVertex(end, t.walk.AddVertex(rank.Child(len(children))))
	t.walk.MoveEdges(n.first, end.first, func(e graph.Edge[signal]) bool { return !inside[e.To] })
	for _, c := range children {
		t.walk.AddEdge(c.node.first, end.first, refreshes)
		if parent := c.follows(n); !t.graph.HasEdge(c.node.first, parent.first) {
			t.walk.AddEdge(parent.first, c.node.first, silent)
		}
	}
	t.walk.AddEdge(n.first, end.first, refreshes)
}

// inheritedLate lists the metaparameters of what a resource generates in its turn.
func (n *node) inheritedLate() []string {
	if n.kind.schema.PassesOnAudit {
		return []string{"noop", "loglevel", "schedule", "audit"}
	}
	return []string{"noop", "loglevel", "schedule"}
}

// spared reports whether a purge must not go ahead, because a resource that
// stays has a relationship of its own with this one.
func (n *node) spared() bool {
	if len(n.keptBy) == 0 {
		return false
	}
	labels := make([]string, len(n.keptBy))
	for i, other := range n.keptBy {
		labels[i] = other.label
	}
	verb := "depends"
	if len(labels) > 1 {
		verb = "depend"
	}
	n.logf(diag.Warning, "%s still %s on me -- not purging", strings.Join(labels, ","), verb)
	return true
}
