package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

// record is one declared resource. Between Read and Flush it is also its own state.
type record struct {
	*provider.Choice
	of   *kind
	ctx  resource.Context
	decl *resource.Declaration
	// name is that of the entry.
	name string
	// want has the managed properties, but for ensure.
	want fields
	// places returns the record's own store, and then any others that it is in and must leave.
	places func() ([]store, error)
	// seek, if set, returns the record's entries, where a name alone does not tell them.
	seek func(t *table) ([]*entry, error)
	// resembles, if set, reports whether a nameless entry in a target is this record.
	resembles func(e *entry, target string) bool
	// excludes maps a property to those that a change of it makes absent.
	excludes map[string][]string

	// stores are what places returned. In is the one where the record was found, as entry; both are nil if nowhere.
	stores []store
	in     store
	entry  *entry
	// repeats counts the entries besides that one, which must go.
	repeats int
	// changed holds what Flush must write, and removed says that it must remove instead.
	changed fields
	removed bool
}

func (r *record) Name() string { return r.name }

func (r *record) Read() (resource.State, error) { return r, r.locate() }

// EditedFile implements resource.FileEditor.
func (r *record) EditedFile() string {
	places, err := r.places()
	if err != nil || r.unwanted() {
		return ""
	}
	return places[0].target()
}

// Watches implements resource.Watched.
func (r *record) Watches() []resource.Watch {
	places, _ := r.places() // Its turn has reported why there are none.
	var watches []resource.Watch
	for _, s := range places {
		path := s.target()
		if table, ok := s.(crontab); ok {
			path = table.file()
		}
		watches = append(watches, resource.WatchFile(path)...)
	}
	return watches
}

func (r *record) unwanted() bool { return r.decl.String("ensure") == "absent" }

func (r *record) Managed() []string {
	var managed []string
	for _, a := range r.of.schema.Attributes {
		_, wanted := r.want[a.Name]
		if wanted || a.Name == "ensure" && (r.decl.Has("ensure") || r.repeats > 0) {
			managed = append(managed, a.Name)
		}
	}
	return managed
}

func (r *record) Exists() bool { return r.entry != nil }

func (r *record) Current(property string) (value.Value, error) {
	switch {
	case property == "ensure" || r.entry == nil:
		return provider.Presence(r.Exists()), nil
	case property == "target":
		return value.String(r.in.target()), nil
	}
	return r.entry.fields.get(property), nil
}

func (r *record) Compare(property string) (*resource.Change, error) {
	from, _ := r.Current(property)
	if property == "ensure" && r.repeats > 0 && !r.unwanted() {
		return r.repeatsChange(provider.Present), nil
	}
	if property == "ensure" {
		return provider.EnsureChange(r.of.schema.Name, from, value.String(r.decl.String("ensure"))), nil
	}
	if r.agrees(property, from) {
		return nil, nil
	}
	change := &resource.Change{Property: property, From: from, To: r.want[property]}
	if r.of.word != nil {
		r.of.word(change)
	}
	return change, nil
}

// repeatsChange leaves one entry of a record that has several.
func (r *record) repeatsChange(to value.Value) *resource.Change {
	from := fmt.Sprintf("present %d times", r.repeats+1)
	return &resource.Change{
		Property: "ensure", From: value.String(from), To: to, Event: r.of.schema.Name + "_changed",
		Message: "was " + from + "; kept one, as declared",
	}
}

// agrees compares lists whole. A host's address may be declared with alternatives.
func (r *record) agrees(property string, current value.Value) bool {
	have, want := fields{property: current}.list(property), r.want.list(property)
	if r.of.comparable != nil {
		have, want = r.of.comparable(property, have), r.of.comparable(property, want)
	}
	return slices.Equal(have, want) || property == "ip" && slices.Contains(r.decl.Strings(property), current.String())
}

// differing returns the managed properties that an entry does not have as declared.
func (r *record) differing(e *entry) []string {
	var properties []string
	for property := range r.want {
		if !r.agrees(property, e.fields.get(property)) {
			properties = append(properties, property)
		}
	}
	slices.Sort(properties)
	return properties
}

func (r *record) Apply(change resource.Change) error {
	switch {
	case change.Property != "ensure":
		r.stage(change.Property)
	case change.To == resource.Absent:
		r.removed = true
	default:
		r.stageAll()
	}
	return nil
}

func (r *record) stage(property string) {
	if r.changed == nil {
		r.changed = fields{}
	}
	if r.want[property] != resource.Absent {
		for _, other := range r.excludes[property] {
			r.changed[other] = resource.Absent
		}
	}
	r.changed[property] = r.want[property]
}

// stageAll serves a change of ensure, which hides the other properties from the harness.
func (r *record) stageAll() {
	if r.entry == nil {
		r.changed = maps.Clone(r.want)
		return
	}
	if r.repeats > 0 || r.isAway() {
		r.changed = fields{}
	}
	for _, property := range r.differing(r.entry) {
		r.stage(property)
	}
}

// isAway reports whether the record was found only in another store than its own.
func (r *record) isAway() bool { return r.in != nil && r.in.target() != r.stores[0].target() }

// Flush reads the files again, so that what others have written since stays.
func (r *record) Flush() error {
	// Since it was read, only this record has moved the epoch on, and it changes no account.
	r.of.accounts.epoch = r.of.run.Epoch()
	changed, removed := r.changed, r.removed
	r.changed, r.removed = nil, false
	switch {
	case removed:
		return r.leave(r.stores)
	case changed == nil:
		return nil
	}
	if err := r.write(changed); err != nil {
		return err
	}
	return r.leave(r.stores[1:])
}

// write leaves the record once in its own store, with some properties changed.
func (r *record) write(changed fields) error {
	t, err := r.of.load(r.stores[0], true)
	if err != nil {
		return err
	}
	old, repeats, err := r.lookUp(t)
	if err != nil {
		return err
	}
	updated := entry{name: r.name}
	if old != nil {
		updated = *old
	} else if r.entry != nil {
		updated = *r.entry
	}
	if r.of.merge != nil && len(repeats) > 0 {
		updated = r.of.merge(t.named(r.name))
		for _, property := range r.differing(&updated) {
			changed[property] = r.want[property]
		}
	}
	merged := fields{}
	maps.Copy(merged, updated.fields)
	maps.Copy(merged, changed)
	updated.fields = merged
	fresh, err := r.of.rendered(t, updated)
	if err != nil {
		return err
	}
	// What does not read back as declared would be written again on every run.
	misread := slices.DeleteFunc(r.differing(fresh), func(property string) bool { return changed[property] == nil })
	if len(misread) > 0 {
		return fmt.Errorf("cannot write %s to %s: the value of %s does not fit the file's format",
			r.of.schema.Name, t.store.target(), strings.Join(misread, " and "))
	}
	if r.of.respace {
		fresh.fields = merged // Reading back would lose the tab before an empty list of aliases.
	}
	if old == nil && t.canAppend() {
		return t.add(fresh)
	}
	return r.of.save(t, t.edited(old, fresh, slices.Concat(repeats, t.marksOf(r.name))))
}

// leave removes every entry of the record from some stores.
func (r *record) leave(stores []store) error {
	for _, s := range stores {
		t, err := r.of.load(s, true)
		if err != nil {
			return err
		}
		entries, err := r.entriesIn(t)
		if len(entries) > 0 {
			err = r.of.save(t, t.edited(nil, nil, entries))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wantList manages a property as a whole list. Puppet leaves an empty one unmanaged, unless keepEmpty.
func (r *record) wantList(property string, keepEmpty bool) []string {
	items := r.decl.Strings(property)
	if len(items) > 0 || keepEmpty && r.decl.Has(property) {
		r.want[property] = value.Strings(items)
	}
	return items
}
