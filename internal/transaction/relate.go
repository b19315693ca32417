package transaction

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/graph"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// signal labels an edge: whether events travel along it.
type signal bool

const (
	silent    signal = false
	refreshes signal = true
)

// relation orders two resources or containers, or puts one inside the other.
type relation struct {
	from, to *node
	kind     resource.RelationKind
	signal   signal
	contains bool
	// weak gives way to any declared relation between the same two.
	weak bool
}

// relate returns the relation that a resource has with one that it names.
func relate(n *node, kind resource.RelationKind, named *node) relation {
	r := relation{from: named, to: n, kind: kind, signal: kind == resource.Subscribe || kind == resource.Notify}
	if kind == resource.Before || kind == resource.Notify {
		r.from, r.to = n, named
	} else if named.purge && !n.leaving() && n != named.generator && !slices.Contains(named.keptBy, n) {
		named.keptBy = append(named.keptBy, n)
	}
	return r
}

// relateDeclared adds the relationships in a resource's metaparameters.
func (t *Transaction) relateDeclared(n *node) error {
	for _, kind := range []resource.RelationKind{resource.Require, resource.Subscribe, resource.Before, resource.Notify} {
		p := n.decl.Param(kind.String())
		if p == nil {
			continue
		}
		targets, _ := value.Reveal(p.Value)
		for _, v := range value.Flatten(targets) {
			if v == value.Undef {
				continue
			}
			named, err := t.target(n, kind, *p, v)
			if err != nil {
				return n.scrubError(err)
			}
			t.relations = append(t.relations, relate(n, kind, named))
		}
	}
	return nil
}

func (t *Transaction) target(n *node, kind resource.RelationKind, p catalog.Param, v value.Value) (*node, error) {
	ref, ok := v.(value.Ref)
	if !ok {
		if ref, ok = catalog.ParseRef(v.String()); !ok {
			return nil, n.parameterError(p,
				fmt.Errorf("No title provided and %s is not a valid resource reference", resource.Inspect(v)))
		}
	}
	if named := t.find(value.NewRef(ref.Type, ref.Title)); named != nil {
		return named, nil
	}
	noun := "dependency"
	if kind == resource.Before || kind == resource.Notify {
		noun = "dependent"
	}
	return nil, diag.Errorf(n.decl.Pos.LineOnly(), "Could not find %s %s for %s", noun, labelOf(ref), n.label)
}

// pairs is the set of pairs that are directly related, in either direction.
type pairs map[[2]*node]bool

// add reports whether r is the first relation between its two.
func (p pairs) add(r relation) bool {
	known := p[[2]*node{r.from, r.to}] || p[[2]*node{r.to, r.from}]
	p[[2]*node{r.from, r.to}] = true
	return !known
}

func (t *Transaction) buildGraph() error {
	related := pairs{}
	for _, r := range t.relations {
		if !r.contains && !r.weak {
			related.add(r)
		}
	}
	t.relations = slices.DeleteFunc(t.relations, func(r relation) bool { return r.weak && !related.add(r) })
	for run := range runsOfOneKind(t.declared) {
		run[0].kind.expect(resource.WhichRelations, run)
		for _, n := range run {
			if err := t.relateAutomatically(n, related); err != nil {
				return err
			}
		}
	}
	t.writeDeclared("relationships", false)
	t.expand()
	t.writeGraph("expanded_relationships", &t.graph, func(v graph.Vertex) string { return t.vertices[v].graphName() })
	return nil
}

func (t *Transaction) relateAutomatically(n *node, related pairs) error {
	relator, ok := n.instance.(resource.AutoRelator)
	if !ok {
		return nil
	}
	wanted, err := guarded(relator.AutoRelations)
	if err != nil {
		return n.scrubError(err)
	}
	for _, w := range wanted {
		named := t.find(w.Target)
		if named == nil {
			continue
		}
		if r := relate(n, w.Kind, named); related.add(r) {
			n.logf(diag.Debug, "Adding auto%s relationship with %s", w.Kind, named.label)
			t.relations = append(t.relations, r)
		}
	}
	return nil
}

// expand gives each resource a vertex and each container two, numbered in
// manifest order, which is therefore the order among those that are ready.
func (t *Transaction) expand() {
	for _, n := range t.declared {
		if n.role == primitive {
			t.setVertex(n, t.graph.AddVertex())
			continue
		}
		n.first, n.last = t.graph.AddVertex(), t.graph.AddVertex()
		t.setVertex(n.anchor(opening, n.label), n.first)
		t.setVertex(n.anchor(closing, n.label), n.last)
	}
	filled := map[*node]bool{}
	for _, r := range t.relations {
		if !r.contains {
			t.graph.AddEdge(r.from.last, r.to.first, r.signal)
		}
	}
	for _, r := range t.relations {
		if r.contains {
			filled[r.from] = true
			t.graph.AddEdge(r.from.first, r.to.first, refreshes)
			t.graph.AddEdge(r.to.last, r.from.last, refreshes)
		}
	}
	for _, n := range t.declared {
		if n.role == container && !filled[n] {
			t.graph.AddEdge(n.first, n.last, silent)
		}
	}
}

func (t *Transaction) setVertex(n *node, v graph.Vertex) {
	n.first, n.last = v, v
	t.vertices = append(t.vertices, n)
}

func (n *node) anchor(role role, label string) *node {
	return &node{t: n.t, role: role, decl: n.decl, label: label, meta: meta{noop: n.t.opts.Noop, tags: n.tags}}
}

// graphName is Puppet's name for a vertex, by which it also sorts cycles.
func (n *node) graphName() string {
	switch n.role {
	case opening:
		return "Whit[Admissible_" + strings.ToLower(n.label[:1]) + n.label[1:] + "]"
	case closing:
		return "Whit[Completed_" + strings.ToLower(n.label[:1]) + n.label[1:] + "]"
	}
	return n.label
}

// failCycles names each cycle, and fails the resources in it.
func (t *Transaction) failCycles() error {
	byName := func(a, b graph.Vertex) int {
		return strings.Compare(t.vertices[a].graphName(), t.vertices[b].graphName())
	}
	cycles := t.graph.Cycles()
	for _, cycle := range cycles {
		slices.SortFunc(cycle, byName)
	}
	slices.SortFunc(cycles, func(a, b []graph.Vertex) int { return byName(a[0], b[0]) })

	message := "Found " + plural(len(cycles), "dependency cycle") + ":\n"
	for _, cycle := range cycles {
		var labels []string
		for _, v := range t.graph.Loop(cycle[0]) {
			labels = append(labels, t.vertices[v].label)
		}
		message += "(" + strings.Join(labels, " => ") + ")\n"
		for _, v := range cycle {
			t.vertices[v].failWith("resource is part of a dependency cycle")
		}
	}
	if path := t.writeCycles(cycles); path != "" {
		message += "Cycle graph written to " + path + "."
	} else {
		message += "Try the '--graph' option and opening the resulting '.dot' file in OmniGraffle or GraphViz"
	}
	t.log(diag.Err, "%s", message)
	return errors.New("One or more resource dependency cycles detected in graph")
}

func (t *Transaction) writeCycles(cycles [][]graph.Vertex) string {
	members := slices.Concat(cycles...)
	var only graph.Graph[signal]
	renumbered := map[graph.Vertex]graph.Vertex{}
	for _, v := range members {
		renumbered[v] = only.AddVertex()
	}
	for _, v := range members {
		for _, e := range t.graph.Out(v) {
			if to, inside := renumbered[e.To]; inside {
				only.AddEdge(renumbered[v], to, e.Label)
			}
		}
	}
	return t.writeGraph("cycles", &only, func(v graph.Vertex) string { return t.vertices[members[v]].label })
}

// writeDeclared draws resources and containers, with containment or with order.
func (t *Transaction) writeDeclared(name string, containment bool) {
	if t.opts.WriteGraph == nil {
		return
	}
	var g graph.Graph[signal]
	vertices := map[*node]graph.Vertex{}
	for _, n := range t.declared {
		vertices[n] = g.AddVertex()
	}
	for _, r := range t.relations {
		if r.contains == containment {
			g.AddEdge(vertices[r.from], vertices[r.to], r.signal)
		}
	}
	t.writeGraph(name, &g, func(v graph.Vertex) string { return t.declared[v].label })
}

// writeGraph returns the path written, or "" if graphs are off or it failed.
func (t *Transaction) writeGraph(name string, g *graph.Graph[signal], label func(graph.Vertex) string) string {
	if t.opts.WriteGraph == nil {
		return ""
	}
	path, err := t.opts.WriteGraph(name, g.Dot(value.TypeName(name), label))
	if err != nil {
		t.log(diag.Err, "Could not write the graph %s: %v", name, err)
		return ""
	}
	return path
}
