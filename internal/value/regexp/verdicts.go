package regexp

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// verdicts remembers whether a much-used pattern matched some short subjects. A type such as
// Stdlib::Absolutepath sees each path at every level of a module, and again for the next node.
type verdicts struct {
	searches atomic.Int32
	table    atomic.Pointer[verdictTable]
}

// verdictTable has one place for a subject, which a later one may take.
type verdictTable [256]atomic.Pointer[verdict]

type verdict struct {
	subject string
	matches bool
}

// searchesBeforeTable spares most patterns a table.
const searchesBeforeTable = 16

var subjectSeed = maphash.MakeSeed()

// placeOf returns nil if the verdict on a subject is not worth keeping.
func (v *verdicts) placeOf(subject string) *atomic.Pointer[verdict] {
	if len(subject) > longestKept {
		return nil
	}
	table := v.table.Load()
	if table == nil {
		if v.searches.Add(1) == searchesBeforeTable {
			v.table.Store(new(verdictTable))
		}
		return nil
	}
	return &table[maphash.String(subjectSeed, subject)%uint64(len(table))]
}

// of returns what search does for a subject, and calls it only if that is not known.
func (v *verdicts) of(subject string, search func(string) (bool, error)) (bool, error) {
	place := v.placeOf(subject)
	if place == nil {
		return search(subject)
	}
	known := place.Load()
	if known != nil && known.subject == subject {
		return known.matches, nil
	}
	matches, err := search(subject)
	if err == nil {
		place.Store(&verdict{strings.Clone(subject), matches})
	}
	return matches, err
}
