package record

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

const (
	byteOrderMark = "\uFEFF"
	// emptied is what Puppet leaves of a file whose last line it has removed.
	emptied = "\n"
)

// fields are a record's properties. One that is missing is absent.
type fields map[string]value.Value

func (f fields) get(property string) value.Value {
	if v, ok := f[property]; ok {
		return v
	}
	return resource.Absent
}

// list returns a property's items, none if it is absent.
func (f fields) list(property string) []string {
	var items []string
	if v := f.get(property); v != resource.Absent {
		for _, item := range value.Flatten(v) {
			items = append(items, item.String())
		}
	}
	return items
}

// text returns a property's items with a separator between them.
func (f fields) text(property, separator string) string {
	return strings.Join(f.list(property), separator)
}

// entry is a record, or a stretch of other text.
type entry struct {
	// text is as in the file, with its line endings.
	text string
	// name is empty for what is not a record.
	name   string
	fields fields
	// nameless marks a record whose name is not in its text.
	nameless bool
	// adopted marks a nameless record that a declared resource has taken for its own.
	adopted bool
	// aside is the text within a record that is no part of it, and outlives it.
	aside string
	// marks is the name in a comment that names no record any more.
	marks string
}

// table is a file as it was last read or written.
type table struct {
	store   store
	text    string
	entries []*entry
	// byName is made when it is first needed.
	byName map[string][]*entry
	// epoch is the run's when the store was last read.
	epoch uint64
	// stamp is that of the file when it had this text.
	stamp fs.FileInfo
	// saved holds the text from the first save on, so that adding to it copies nothing.
	saved *strings.Builder
}

// byLine returns the parser of a format with one record a line. Its function
// gets a line without the ending, and returns nil for one that is no record.
func byLine(parse func(line string) *entry) func(string) []*entry {
	return func(text string) []*entry {
		var entries []*entry
		for line := range strings.Lines(text) {
			e := parse(strings.TrimRight(line, "\r\n"))
			if e == nil {
				e = &entry{}
			}
			e.text = line
			entries = append(entries, e)
		}
		return entries
	}
}

// load returns a store's table. Unless fresh, it is read again only if the run
// may have changed the machine since, and the store is cheap to read.
func (k *kind) load(s store, fresh bool) (*table, error) {
	old := k.tables[s.target()]
	if old != nil && !fresh && (s.costly() || old.epoch == k.run.Epoch()) {
		return old, nil
	}
	// A fresh reading follows another by a moment, in which only other processes can have written.
	stamp := stampOf(s)
	if old != nil && fresh && sameStamp(old.stamp, stamp) {
		old.store, old.epoch = s, k.run.Epoch()
		return old, nil
	}
	text, err := s.read()
	if err != nil {
		return nil, err
	}
	if old != nil && old.text == text {
		old.store, old.epoch, old.stamp = s, k.run.Epoch(), stamp
		return old, nil
	}
	t := &table{store: s, text: text, epoch: k.run.Epoch(), stamp: stamp}
	if text != emptied {
		t.entries = k.parse(strings.TrimPrefix(text, byteOrderMark))
	}
	k.nameEntries(t, old)
	k.tables[s.target()] = t
	return t, nil
}

// nameEntries names the nameless records. One that was there at the last
// reading keeps its name, by which a purge may be about to ask for it.
func (k *kind) nameEntries(t, old *table) {
	var known []*entry
	if old != nil {
		known = slices.Clone(old.entries)
	}
	for _, e := range t.entries {
		if !e.nameless {
			continue
		}
		if i := slices.IndexFunc(known, func(o *entry) bool { return o.nameless && o.text == e.text }); i >= 0 {
			e.name, e.adopted = known[i].name, known[i].adopted
			known = slices.Delete(known, i, i+1)
		} else {
			e.name = k.nameFor(e, t.store.target())
		}
	}
}

// named returns the records with a name, in order. The caller must not change the list.
func (t *table) named(name string) []*entry {
	if t.byName == nil {
		t.byName = make(map[string][]*entry, len(t.entries))
		for _, e := range t.entries {
			if e.name != "" {
				t.byName[e.name] = append(t.byName[e.name], e)
			}
		}
	}
	return t.byName[name]
}

// matching returns the records that pass a test, in order.
func (t *table) matching(test func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(t.entries), func(e *entry) bool { return e.name == "" || !test(e) })
}

// marksOf returns the comments that are left of a record.
func (t *table) marksOf(name string) []*entry {
	return slices.DeleteFunc(slices.Clone(t.entries), func(e *entry) bool { return e.marks != name })
}

func (t *table) lineEnding() string {
	if first, _, ok := strings.Cut(t.text, "\n"); ok && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// rendered returns an entry with its new text. A value that would spill out of
// the record, as a line break does, fails to read back and is refused.
func (k *kind) rendered(t *table, e entry) (*entry, error) {
	text, err := k.render(&e)
	if err != nil {
		return nil, err
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", t.lineEnding())
	again := k.parse(text)
	// Taking a section's last setting out can leave comments at its end.
	if len(again) == 2 && again[1].fields == nil && e.text != "" && onlyComments(again[1].text) {
		again[0].text, again = text, again[:1]
	}
	if len(again) != 1 || again[0].fields == nil || again[0].name != e.name && !again[0].nameless {
		return nil, fmt.Errorf("cannot write %s to %s: its name or one of its values does not fit the file's format",
			k.schema.Name, t.store.target())
	}
	again[0].name = e.name
	return again[0], nil
}

func onlyComments(text string) bool {
	return !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return !isRepoComment(line) })
}

// edited returns the entries without those dropped, and with fresh, if not nil,
// in the place of old, or last if that is nil.
func (t *table) edited(old, fresh *entry, dropped []*entry) []*entry {
	entries := make([]*entry, 0, len(t.entries)+1)
	for _, e := range t.entries {
		switch {
		case e == old:
			entries = append(entries, &entry{text: e.aside}, fresh)
		case slices.Contains(dropped, e):
			// A name that has lost its record must not come to stand before the next one.
			for i := len(entries) - 1; i >= 0 && entries[i].name == ""; i-- {
				if entries[i].marks != "" {
					entries[i] = &entry{}
				}
			}
			entries = append(entries, &entry{text: e.aside})
		default:
			entries = append(entries, e)
		}
	}
	if old == nil && fresh != nil {
		entries = append(entries, fresh)
	}
	return entries
}

// save makes entries the table's, once they are written.
func (k *kind) save(t *table, entries []*entry) error {
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.text == "" })
	text := &strings.Builder{}
	if strings.HasPrefix(t.text, byteOrderMark) {
		text.WriteString(byteOrderMark)
	}
	for i, e := range entries {
		if k.respace && e.name != "" {
			if respaced, err := k.rendered(t, *e); err == nil {
				respaced.fields = e.fields
				e = respaced
			}
		}
		if !strings.HasSuffix(e.text, "\n") && i < len(entries)-1 {
			ended := *e
			ended.text += t.lineEnding()
			e = &ended
		}
		entries[i] = e
		text.WriteString(e.text)
	}
	if text.Len() == 0 {
		text.WriteString(emptied)
	}
	if err := t.store.write(t.text, text.String()); err != nil {
		return err
	}
	t.text, t.entries, t.byName = text.String(), entries, nil
	t.saved, t.stamp = text, stampOf(t.store)
	return nil
}

// canAppend reports whether add would give what save would. A crontab may have names to take out.
func (t *table) canAppend() bool {
	return t.saved != nil && len(t.entries) > 0 && strings.HasSuffix(t.text, "\n") && !t.store.costly()
}

// add is save for one new record, in a time that does not grow with the table.
func (t *table) add(e *entry) error {
	text := t.saved
	t.saved = nil
	text.WriteString(e.text)
	if err := t.store.write(t.text, text.String()); err != nil {
		return err
	}
	t.text, t.entries, t.saved, t.stamp = text.String(), append(t.entries, e), text, stampOf(t.store)
	if t.byName != nil {
		t.byName[e.name] = append(t.byName[e.name], e)
	}
	return nil
}
