package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bunraku/internal/query"
	"bunraku/internal/value"
)

// maxNeighbours bounds one side of the picture. The rest are listed beneath it.
const maxNeighbours = 12

// maxLinks bounds such a list, and that of a container's resources.
const maxLinks = 300

// edge leads from what is applied first, or from a container.
type edge struct {
	Relationship string
	SourceType   string `json:"source_type"`
	SourceTitle  string `json:"source_title"`
	TargetType   string `json:"target_type"`
	TargetTitle  string `json:"target_title"`
}

func (e edge) source() value.Ref { return value.Ref{Type: e.SourceType, Title: e.SourceTitle} }
func (e edge) target() value.Ref { return value.Ref{Type: e.TargetType, Title: e.TargetTitle} }

// neighbour is a resource that is related to the one in the middle.
type neighbour struct {
	Name, Link string
	// Through names the container whose relationship it is, unless it is the resource's own.
	Through   string
	Refreshes bool
	// Curve is the SVG path of its arrow, in a box of 100 by 100.
	Curve string
}

// side is the neighbours that come before, or those that come after.
type side struct {
	Drawn []neighbour
	Rest  linkList
}

// linkList is the first of some resources.
type linkList struct {
	Listed          []neighbour
	Total, Unlisted int
}

func newLinkList(all []neighbour) linkList {
	listed := all[:min(len(all), maxLinks)]
	return linkList{listed, len(all), len(all) - len(listed)}
}

type dependencies struct {
	Before, After side
	// Containers lead from the outermost inwards.
	Containers []neighbour
	Contents   linkList
}

func drawDependencies(r *request, node string, middle value.Ref, hide secrets) (dependencies, error) {
	edges, err := ask[edge](r, query.From("edges", "relationship", "source_type", "source_title", "target_type", "target_title").Restrict(query.Is("certname", node)))
	named := func(ref value.Ref) neighbour {
		return neighbour{Name: reference(ref.Type, ref.Title, hide), Link: resourceLink(node, ref.Type, ref.Title)}
	}
	var d dependencies
	var contents []neighbour
	before, after := map[value.Ref]neighbour{}, map[value.Ref]neighbour{}
	// What a container depends on, all within it does too.
	lineage := []value.Ref{middle}
	for i := 0; i < len(lineage); i++ {
		member := lineage[i]
		relate := func(side map[value.Ref]neighbour, e edge, other value.Ref) {
			n, known := side[other]
			if !known {
				n = named(other)
			}
			if !known && i > 0 {
				n.Through = reference(member.Type, member.Title, hide)
			}
			n.Refreshes = n.Refreshes || e.Relationship == "notifies" || e.Relationship == "subscription-of"
			side[other] = n
		}
		for _, e := range edges {
			contains := e.Relationship == "contains"
			switch {
			case contains && e.target() == member && !slices.Contains(lineage, e.source()):
				lineage = append(lineage, e.source())
				d.Containers = slices.Insert(d.Containers, 0, named(e.source()))
			case contains && e.source() == member && i == 0:
				contents = append(contents, named(e.target()))
			case !contains && e.target() == member:
				relate(before, e, e.source())
			case !contains && e.source() == member:
				relate(after, e, e.target())
			}
		}
	}
	slices.SortFunc(contents, ownFirst)
	d.Contents = newLinkList(contents)
	d.Before, d.After = newSide(before, true), newSide(after, false)
	return d, err
}

func ownFirst(a, b neighbour) int {
	return cmp.Or(cmp.Compare(a.Through, b.Through), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Link, b.Link))
}

// newSide gives each neighbour an arrow between its row and the middle. The rows are equally high.
func newSide(neighbours map[value.Ref]neighbour, leadsIn bool) side {
	all := slices.SortedFunc(maps.Values(neighbours), ownFirst)
	drawn := all[:min(len(all), maxNeighbours)]
	for i := range drawn {
		from, to := 50.0, 100*(float64(i)+0.5)/float64(len(drawn))
		if leadsIn {
			from, to = to, from
		}
		drawn[i].Curve = fmt.Sprintf("M0 %.1f C50 %.1f 50 %.1f 100 %.1f", from, from, to, to)
	}
	return side{drawn, newLinkList(all[len(drawn):])}
}
