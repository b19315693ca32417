package record

import (
	"fmt"
	"slices"
	"strings"
)

// QualifiedName names a record of one store, for a purge that cannot use the
// plain name because a record of another store has it too.
func QualifiedName(target, name string) string { return target + ":" + name }

// locate finds the record in its stores.
func (r *record) locate() (err error) {
	if _, err := r.Provider(); err != nil {
		return err
	}
	if err := r.checkArrays(); err != nil {
		return err
	}
	if r.stores, err = r.places(); err != nil {
		return err
	}
	r.in, r.entry, r.repeats, r.changed, r.removed = nil, nil, 0, nil, false
	for _, place := range r.stores {
		if !r.ctx.Noop() {
			if err := place.restore(); err != nil {
				return err
			}
		}
		t, err := r.of.load(place, false)
		if err != nil {
			return err
		}
		own, repeats, err := r.lookUp(t)
		if err != nil {
			return err
		}
		r.repeats += len(repeats)
		if own != nil && r.entry == nil {
			r.in, r.entry = place, own
		} else if own != nil {
			r.repeats++
		}
	}
	return nil
}

// checkArrays fails for several values where the file has room for one, since all but the first would be lost.
func (r *record) checkArrays() error {
	for _, property := range r.decl.Managed() {
		count := len(r.decl.Strings(property))
		if count > 1 && property != "ensure" && !slices.Contains(r.of.lists, property) && !r.unwanted() {
			return fmt.Errorf("%s takes one value, but is given an array of %d", property, count)
		}
	}
	return nil
}

// entriesIn returns all of the record's entries in a table, in order.
func (r *record) entriesIn(t *table) ([]*entry, error) {
	r.adoptFrom(t)
	plain, qualified := strings.CutPrefix(r.name, QualifiedName(t.store.target(), ""))
	if qualified && r.unwanted() && len(t.named(r.name)) == 0 {
		return t.named(plain), nil
	}
	if r.seek != nil {
		return r.seek(t)
	}
	return t.named(r.name), nil
}

// lookUp returns the entry that stays, or nil, and the others of the record.
// Of entries that differ in what the declaration leaves open, none is a repeat,
// and the last is managed as in Puppet.
func (r *record) lookUp(t *table) (own *entry, repeats []*entry, err error) {
	entries, err := r.entriesIn(t)
	if len(entries) == 0 {
		return nil, nil, err
	}
	if !r.unwanted() && !r.tellsApart(entries) {
		return entries[len(entries)-1], nil, err
	}
	own = slices.MinFunc(entries, func(a, b *entry) int { return r.distance(a) - r.distance(b) })
	return own, slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e == own }), err
}

// distance ranks an entry by how far it is from the declared record.
func (r *record) distance(e *entry) int {
	differing := r.differing(e)
	if slices.ContainsFunc(differing, func(property string) bool { return slices.Contains(r.of.defining, property) }) {
		return len(r.want) + len(differing)
	}
	return len(differing)
}

// tellsApart reports whether one of a record's entries can be chosen without a guess.
func (r *record) tellsApart(entries []*entry) bool {
	if len(r.want) == 0 && !r.decl.Has("ensure") {
		return false // The resource manages nothing.
	}
	alike := true
	for _, property := range r.of.defining {
		if r.decl.Has(property) {
			return true
		}
		for _, e := range entries {
			alike = alike && slices.Equal(e.fields.list(property), entries[0].fields.list(property))
		}
	}
	return alike
}

// adoptFrom gives the record's name to a nameless entry that is just like it.
func (r *record) adoptFrom(t *table) {
	if r.resembles == nil || len(t.named(r.name)) > 0 {
		return
	}
	for _, e := range t.entries {
		if e.nameless && !e.adopted && r.resembles(e, t.store.target()) {
			e.name, e.adopted, t.byName = r.name, true, nil
			return
		}
	}
}
