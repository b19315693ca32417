package fleet

import (
	"slices"
	"strings"

	"bunraku/internal/lang/compiler"
	"bunraku/internal/value"
)

// index gives the positions of a type's exports by each tag and title. Without it,
// each node's collector would look at every other node's exports.
type index map[[2]string][]int

// candidates returns the exports of a type, in order, but for some that a collector's filter rules out.
func (f *Fleet) candidates(typeName string, filter value.Array) ([]compiler.Export, error) {
	all, err := f.offers("exports/" + typeName)
	if err != nil {
		return nil, err
	}
	byKey, _ := f.indexes.get(typeName, func() (index, error) { return newIndex(all), nil })
	positions, narrowed := byKey.find(filter)
	if !narrowed {
		return all, nil
	}
	found := make([]compiler.Export, len(positions))
	for i, position := range positions {
		found[i] = all[position]
	}
	return found, nil
}

func newIndex(exports []compiler.Export) index {
	byKey := index{}
	for i, export := range exports {
		title := [2]string{"title", strings.ToLower(export.Resource.Title)}
		byKey[title] = append(byKey[title], i)
		for _, tag := range export.Resource.Tags {
			key := [2]string{"tag", strings.ToLower(tag)}
			byKey[key] = append(byKey[key], i)
		}
	}
	for key, positions := range byKey { // An export may have a tag in two cases.
		byKey[key] = slices.Compact(positions)
	}
	return byKey
}

// find returns the positions of all that may meet a condition, unless that is not about tags and titles.
func (byKey index) find(condition value.Value) (positions []int, narrowed bool) {
	terms, _ := condition.(value.Array)
	if len(terms) == 0 {
		return nil, false
	}
	switch terms[0].String() {
	case "=":
		field := terms[1].String()
		return byKey[[2]string{field, strings.ToLower(terms[2].String())}], field == "tag" || field == "title"
	case "and":
		for _, term := range terms[1:] {
			some, known := byKey.find(term)
			if known && (!narrowed || len(some) < len(positions)) {
				positions, narrowed = some, true
			}
		}
		return positions, narrowed
	case "or":
		for _, term := range terms[1:] {
			some, known := byKey.find(term)
			if !known {
				return nil, false
			}
			positions = append(positions, some...)
		}
		slices.Sort(positions)
		return slices.Compact(positions), true
	}
	return nil, false
}
