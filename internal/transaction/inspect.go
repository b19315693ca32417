package transaction

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/graph"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// Inspection is what can be known of a catalog away from its node.
type Inspection struct {
	// Faults would each stop a run before its first change.
	Faults []Fault
	Links  []Link
	// Cycles holds a shortest loop through each cycle. Each member runs before the next, and the last before the first.
	Cycles [][]*catalog.Resource
	// Order is that of the turns, without containers. It is nil if there is a cycle.
	Order []*catalog.Resource

	t *Transaction
}

// Precedes reports whether relationships, direct or not, put one resource of Order before another.
func (in *Inspection) Precedes(earlier, later *catalog.Resource) bool {
	seen := map[graph.Vertex]bool{}
	for queue := []graph.Vertex{in.t.find(later.Ref()).first}; len(queue) > 0; queue = queue[1:] {
		for _, v := range in.t.graph.In(queue[0]) {
			if !seen[v] {
				seen[v], queue = true, append(queue, v)
			}
		}
	}
	return seen[in.t.find(earlier.Ref()).last]
}

// Fault is an error in a declaration. Resource is nil if it is in none alone.
type Fault struct {
	Resource *catalog.Resource
	Err      error
}

// LinkKind says why two resources are linked.
type LinkKind uint8

// The kinds of link.
const (
	// Declared is a metaparameter, which is also what an arrow becomes.
	Declared LinkKind = iota
	// Automatic is a relationship that a type adds.
	Automatic
	// Generated orders a resource and one that it adds to the run.
	Generated
	// Contains says that From contains To.
	Contains
)

// Link says that From runs before To, or contains it.
type Link struct {
	Kind     LinkKind
	From, To *catalog.Resource
	// Refreshes says that a change to From refreshes To.
	Refreshes bool
	// Relation is the kind of a Declared or Automatic link. Require and Subscribe are To's, the others From's.
	Relation resource.RelationKind
}

// Inspect does what a run does before its first change, and carries on past
// faults. It leaves out the resources that tidy, purging and recursion find on
// the machine. If opaque is set no type sees a declaration, so there are only
// declared links.
func Inspect(cat *catalog.Catalog, opts Options, opaque bool) *Inspection {
	opts.State, opts.LateDeferred = report.NewState(), true
	t := &Transaction{opts: opts, index: newIndex(len(cat.Resources)), kinds: map[string]*kind{}, report: &report.Report{}}
	opts.Run.Catalog, opts.Run.Touched, opts.Run.Epoch = t, func() {}, func() uint64 { return 0 }
	in := &inspector{Transaction: t, found: Inspection{t: t}, declaredPairs: pairs{}}
	in.declareAll(cat, opaque)
	in.generateFromCatalog()
	for _, n := range t.declared {
		in.link(n)
		// A Ruby type's check before the run may look at the machine.
		if checker, ok := n.instance.(resource.Checker); ok && n.kind.schema.ChecksAnywhere {
			in.fault(n.decl, n.scrubError(guard(checker.CheckCatalog)))
		}
	}
	if err := t.buildGraph(); err == nil {
		in.readGraph()
	} else if len(in.found.Faults) == 0 { // otherwise it is likely to be their echo
		in.fault(nil, err)
	}
	return &in.found
}

type inspector struct {
	*Transaction
	found         Inspection
	declaredPairs pairs
}

func (in *inspector) fault(decl *catalog.Resource, err error) {
	if err != nil {
		in.found.Faults = append(in.found.Faults, Fault{decl, err})
	}
}

func (in *inspector) declareAll(cat *catalog.Catalog, opaque bool) {
	nodes := make(map[value.Ref]*node, len(cat.Resources))
	for _, decl := range cat.Resources {
		n, err := in.newNode(decl)
		if in.fault(decl, err); err != nil {
			n.role = container // which needs no type
		}
		nodes[decl.Ref()], in.declared = n, append(in.declared, n)
	}
	in.fault(nil, in.contain(cat.Edges, nodes))
	for _, n := range in.declared {
		if !opaque {
			in.fault(n.decl, n.declareForAnyProvider())
		}
		in.fault(n.decl, in.register(n))
	}
}

// declareForAnyProvider accepts what some provider would, if none is declared:
// the default one here says nothing of the node's.
func (n *node) declareForAnyProvider() error {
	declared := n.decl
	err := n.declareFirst()
	if err == nil || declared.Param("provider") != nil {
		return err
	}
	defer func() { n.decl = declared }()
	for _, provider := range n.kind.schema.Providers {
		n.decl = declared.Clone()
		if n.decl.Set("provider", value.String(provider.Name)); n.declareFirst() == nil {
			return nil
		}
	}
	return err
}

// generateFromCatalog runs the generators that read only the catalog.
func (in *inspector) generateFromCatalog() {
	declared := in.declared
	in.declared = nil
	for _, n := range declared {
		if n.kind != nil && n.kind.schema.GeneratesAnywhere {
			in.place(n, nil)
		} else {
			in.declared = append(in.declared, n)
		}
	}
}

// link is relateDeclared, but remembers each relation's cause. The compile has
// found every target, so one that is missing here is a fault already.
func (in *inspector) link(n *node) {
	for _, kind := range []resource.RelationKind{resource.Require, resource.Subscribe, resource.Before, resource.Notify} {
		p := n.decl.Param(kind.String())
		if p == nil {
			continue
		}
		targets, _ := value.Reveal(p.Value)
		for _, v := range value.Flatten(targets) {
			if named, err := in.target(n, kind, *p, v); err == nil {
				r := relate(n, kind, named)
				in.relations = append(in.relations, r)
				in.declaredPairs.add(r)
				in.found.Links = append(in.found.Links, Link{Declared, r.from.decl, r.to.decl, bool(r.signal), kind})
			}
		}
	}
}

func (in *inspector) readGraph() {
	for _, r := range in.relations {
		link := Link{Kind: Automatic, From: r.from.decl, To: r.to.decl, Refreshes: bool(r.signal), Relation: r.kind}
		switch {
		case r.contains:
			link.Kind = Contains
		case r.weak:
			link.Kind = Generated
		case in.declaredPairs[[2]*node{r.from, r.to}]:
			continue
		}
		in.found.Links = append(in.found.Links, link)
	}
	if order, acyclic := graph.Order(&in.graph); acyclic {
		in.found.Order = in.declarations(slices.DeleteFunc(order, func(v graph.Vertex) bool { return in.vertices[v].isAnchor() }))
		return
	}
	for _, cycle := range in.graph.Cycles() {
		in.found.Cycles = append(in.found.Cycles, slices.Compact(in.declarations(in.graph.Loop(cycle[0])[1:])))
	}
}

func (in *inspector) declarations(vertices []graph.Vertex) []*catalog.Resource {
	decls := make([]*catalog.Resource, len(vertices))
	for i, v := range vertices {
		decls[i] = in.vertices[v].decl
	}
	return decls
}
