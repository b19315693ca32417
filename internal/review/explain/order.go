package explain

import (
	"slices"

	"bunraku/internal/catalog"
	"bunraku/internal/review"
	"bunraku/internal/transaction"
)

// Order is why a resource has its turn when it does.
type Order struct {
	// ContainedIn lists what holds it, directly or not, innermost first.
	ContainedIn []string   `json:"contained_in"`
	After       []Relation `json:"after"`
	Before      []Relation `json:"before"`
	// Previous has the turn before, and Written says that only the order of declaration makes it so.
	Previous string `json:"previous,omitempty"`
	Written  bool   `json:"previous_by_declaration_order,omitempty"`
	// Fault says why the catalog has no order.
	Fault string `json:"fault,omitempty"`
}

// Relation is one relationship of the resource, or of something that contains it.
type Relation struct {
	Resource string `json:"resource"`
	// Through is the container that has the relationship, or "".
	Through   string `json:"through,omitempty"`
	Refreshes bool   `json:"refreshes"`
	Cause     string `json:"cause"`
	review.Place
}

func (e *explainer) order(found *transaction.Inspection) *Order {
	o := &Order{ContainedIn: []string{}, After: []Relation{}, Before: []Relation{}}
	// The inspection may hold a copy of the resource.
	for _, link := range found.Links {
		if link.To.Ref() == e.resource.Ref() {
			e.resource = link.To
		}
	}
	holders := withContainers(found.Links, e.resource)
	for i, holder := range holders {
		through := ""
		if i > 0 {
			through = e.label(holder.Ref())
			o.ContainedIn = append(o.ContainedIn, through)
		}
		for _, link := range found.Links {
			switch {
			case link.Kind == transaction.Contains:
			case link.To == holder:
				o.After = append(o.After, e.relation(link, link.From, through))
			case link.From == holder:
				o.Before = append(o.Before, e.relation(link, link.To, through))
			}
		}
	}
	o.After, o.Before = withoutRepeats(o.After), withoutRepeats(o.Before)
	if len(found.Cycles) > 0 || len(found.Faults) > 0 {
		o.Fault = "a node would refuse this catalog, and `bunraku check` says why"
	} else if i := slices.Index(found.Order, e.resource); i > 0 {
		o.Previous, o.Written = e.label(found.Order[i-1].Ref()), !found.Precedes(found.Order[i-1], e.resource)
	}
	return o
}

// withContainers returns a resource, and then all that contain it, nearest first.
func withContainers(links []transaction.Link, r *catalog.Resource) []*catalog.Resource {
	all := []*catalog.Resource{r}
	for i := 0; i < len(all); i++ {
		for _, link := range links {
			if link.Kind == transaction.Contains && link.To == all[i] && !slices.Contains(all, link.From) {
				all = append(all, link.From)
			}
		}
	}
	return all
}

func (e *explainer) relation(link transaction.Link, other *catalog.Resource, through string) Relation {
	cause, pos := e.links.Cause(link)
	return Relation{e.label(other.Ref()), through, link.Refreshes, cause, e.place(pos)}
}

func withoutRepeats(relations []Relation) []Relation {
	seen := map[Relation]bool{}
	return slices.DeleteFunc(relations, func(r Relation) bool {
		isRepeat := seen[r]
		seen[r] = true
		return isRepeat
	})
}
