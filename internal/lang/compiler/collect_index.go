package compiler

import (
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/value"
)

// term stands for the resources whose attribute may equal a value with that key.
// The attribute "tag" has every tag that a resource has or inherits.
type term struct{ attribute, key string }

// cover is a list of terms, one of which holds for any resource that a query matches.
type cover []term

// keyOf gives equal strings and equal numbers the same key. Other values have none.
func keyOf(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.String:
		return strings.ToLower(string(v)), true
	case value.Int:
		return keyOf(value.Float(v))
	case value.Float:
		return strconv.FormatInt(int64(max(-1e18, min(1e18, v))), 10), true
	}
	return "", false
}

// indexes spare each collector from testing every resource of its type. They
// last for one round, in which only collectors change resources. They may name
// too many resources but never too few: the query still decides.
type indexes map[string]*index

// index holds positions in the list of one type's resources.
type index struct {
	attributes []string
	// byTerm has an entry for each term that a query uses, and for no other.
	byTerm map[term][]int
	// unsure holds, by attribute, the resources that have a pattern, a type or the like there.
	unsure map[string][]int
	// tagLengths has a bit for the length of each tag that a query uses, which rules out most others unread.
	tagLengths uint64
	// tagChanges counts the times that inherited tags have changed.
	tagChanges int
	// read counts the resources that have been entered.
	read int
}

// inheritedTerms holds for one index, until its tags change.
type inheritedTerms struct {
	index      *index
	tagChanges int
	terms      []term
}

func newIndexes(collectors []*collector) indexes {
	all := indexes{}
	for _, c := range collectors {
		for _, t := range slices.Concat(c.query.covers...) {
			x := all[c.typeName]
			if x == nil {
				x = &index{byTerm: map[term][]int{}, unsure: map[string][]int{}}
				all[c.typeName] = x
			}
			if !slices.Contains(x.attributes, t.attribute) {
				x.attributes = append(x.attributes, t.attribute)
			}
			x.byTerm[t] = nil
			x.tagLengths |= lengthBit(t.key)
		}
	}
	return all
}

// candidates returns, in order, the positions of the resources that c may match.
func (all indexes) candidates(c *collector, resources []*declared) []int {
	x := all[c.typeName]
	if x == nil || len(c.query.covers) == 0 {
		every := make([]int, len(resources))
		for i := range every {
			every[i] = i
		}
		return every
	}
	for ; x.read < len(resources); x.read++ {
		x.enter(resources[x.read], x.read)
	}
	var found []int
	for _, t := range slices.MinFunc(c.query.covers, func(a, b cover) int { return x.count(a) - x.count(b) }) {
		found = append(append(found, x.byTerm[t]...), x.unsure[t.attribute]...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (x *index) count(terms cover) int {
	n := 0
	for _, t := range terms {
		n += len(x.byTerm[t]) + len(x.unsure[t.attribute])
	}
	return n
}

// amended notes that o has been applied to the resource at a position.
func (all indexes) amended(r *declared, at int, o *override) {
	if x := all[r.ref.Type]; x != nil && slices.ContainsFunc(x.attributes, func(name string) bool { return o.attributes.find(name) != nil }) {
		x.enter(r, at)
	}
	if r.evaluated && o.attributes.find("tag") != nil {
		// Whatever r declared, of any type, inherits the tags.
		for _, x := range all {
			x.read = 0
			for t := range x.byTerm {
				x.byTerm[t] = nil
			}
			clear(x.unsure)
			x.tagChanges++
		}
	}
}

func (x *index) enter(r *declared, at int) {
	for _, name := range x.attributes {
		switch name {
		case "tag":
			for _, t := range x.appendTagTerms(x.inheritedTerms(r.in.resource), r) {
				x.put(t, at)
			}
		case "title":
			x.enterValue(name, value.String(r.ref.Title), at)
		default:
			v := r.attributes.value(name)
			items, isArray := v.(value.Array)
			if !isArray {
				x.enterValue(name, v, at)
			}
			for _, item := range items {
				x.enterValue(name, item, at)
			}
		}
	}
}

// inheritedTerms returns the terms for the tags that a container passes on.
func (x *index) inheritedTerms(container *declared) []term {
	if known := container.passesOn; known.index == x && known.tagChanges == x.tagChanges {
		return known.terms
	}
	var terms []term
	if outer := container.in.resource; outer != container {
		terms = x.inheritedTerms(outer)
	}
	terms = slices.Clip(x.appendTagTerms(terms, container))
	container.passesOn = inheritedTerms{x, x.tagChanges, terms}
	return terms
}

// appendTagTerms adds the terms for those of a resource's own tags that a query uses.
func (x *index) appendTagTerms(terms []term, r *declared) []term {
	for _, tag := range r.tags {
		if x.tagLengths&lengthBit(tag) == 0 {
			continue
		}
		t := term{"tag", tag}
		if _, wanted := x.byTerm[t]; wanted && !slices.Contains(terms, t) {
			terms = append(terms, t)
		}
	}
	return terms
}

func lengthBit(tag string) uint64 { return 1 << (len(tag) % 64) }

func (x *index) enterValue(name string, v value.Value, at int) {
	if key, ok := keyOf(v); ok {
		x.put(term{name, key}, at)
	} else if v != value.Undef && v.Kind() != value.KindBool {
		x.unsure[name] = append(x.unsure[name], at)
	}
}

func (x *index) put(t term, at int) {
	if list, wanted := x.byTerm[t]; wanted && (len(list) == 0 || list[len(list)-1] != at) {
		x.byTerm[t] = append(list, at)
	}
}
