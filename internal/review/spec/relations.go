package spec

import (
	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/transaction"
	"bunraku/internal/value"
)

// resourceSet is a set of a catalog's resources.
type resourceSet map[*catalog.Resource]bool

func (s resourceSet) meets(other resourceSet) bool {
	for r := range s {
		if other[r] {
			return true
		}
	}
	return false
}

// edges leads from each resource to others.
type edges map[*catalog.Resource][]*catalog.Resource

// reach adds to a set all that one or more steps lead to from another.
func (e edges) reach(from, reached resourceSet) resourceSet {
	seen := resourceSet{}
	var queue []*catalog.Resource
	for r := range from {
		queue = append(queue, r)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range e[queue[0]] {
			if !seen[next] {
				seen[next], reached[next], queue = true, true, append(queue, next)
			}
		}
	}
	return reached
}

// relations is a catalog's order as rspec-puppet reads it, which is narrower than the
// order of a run: a chain keeps to one metaparameter, and subscribe does not count as require.
// Specs must get the same verdict from both tools, so this does not use the run's graph.
type relations struct {
	// named holds, for each metaparameter, the resources that each one names in it.
	named        [resource.Notify + 1]edges
	containers   edges
	hasAutomatic bool
}

func (c *compiled) declaredRelations() *relations {
	found := &relations{named: [...]edges{{}, {}, {}, {}}, containers: edges{}}
	for _, edge := range c.catalog.Edges {
		inner := c.byRef[edge.Target]
		found.containers[inner] = append(found.containers[inner], c.byRef[edge.Source])
	}
	for _, r := range c.catalog.Resources {
		for _, p := range r.Params {
			kind, isRelation := resource.RelationKindOf(p.Name)
			if !isRelation {
				continue
			}
			for _, label := range value.Flatten(p.Value) {
				if named := c.findLabel(label.String()); named != nil {
					found.named[kind][r] = append(found.named[kind][r], named)
				}
			}
		}
	}
	return found
}

func (rs *relations) addAutomatic(links []transaction.Link) {
	rs.hasAutomatic = true
	for _, link := range links {
		if link.Kind != transaction.Automatic {
			continue
		}
		owner, named := link.To, link.From
		if link.Relation == resource.Before || link.Relation == resource.Notify {
			owner, named = named, owner
		}
		rs.named[link.Relation][owner] = append(rs.named[link.Relation][owner], named)
	}
}

func (rs *relations) withContainers(r *catalog.Resource) resourceSet {
	return rs.containers.reach(resourceSet{r: true}, resourceSet{r: true})
}

// holds reports whether first "precedes" second, or "notifies" it.
func (rs *relations) holds(how string, first, second *catalog.Resource) bool {
	earlier, later := rs.withContainers(first), rs.withContainers(second)
	followers := rs.named[resource.Notify].reach(earlier, resourceSet{})
	if how == "notifies" {
		return followers.meets(later) || rs.named[resource.Subscribe].reach(later, resourceSet{}).meets(earlier)
	}
	rs.named[resource.Before].reach(earlier, followers)
	required := rs.named[resource.Require].reach(later, resourceSet{})
	return followers.meets(later) || required.meets(earlier) || followers.meets(required)
}

// related asks the types for their automatic relationships only if the declared ones do not do.
func (c *compiled) related(how string, first, second *catalog.Resource) value.Array {
	switch {
	case c.isLive:
		return verdict("unjudged", value.String("the catalog of a function's example has no finished relationships"))
	case first == nil || second == nil:
		return verdict("ok", value.Bool(false))
	case c.relations == nil:
		c.relations = c.declaredRelations()
	}
	if !c.relations.hasAutomatic && !c.relations.holds(how, first, second) {
		c.relations.addAutomatic(c.inspect().Links)
	}
	if c.relations.holds(how, first, second) {
		return verdict("ok", value.Bool(true))
	}
	if doubt := c.doubt(); doubt != nil {
		return doubt
	}
	return verdict("ok", value.Bool(false))
}
