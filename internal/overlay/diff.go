package overlay

import (
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

// Difference is what changes in the meaning of a file. Each part is a mapping,
// or a list if the document is one.
type Difference struct {
	parts map[string]py.Value
	// keys has the dotted names under each part.
	keys map[string][]string
	// compared holds the data of the two texts.
	compared []py.Value
}

// The parts of a Difference.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// The keys of a replacement.
const (
	oldValue = py.Str("current_val")
	newValue = py.Str("new_val")
)

// Diff compares two texts as data. An old text that does not parse is empty.
func (o Options) Diff(oldText, newText string) (*Difference, error) {
	after, err := o.parse(&diag.Source{Text: newText})
	if err != nil {
		return nil, err
	}
	d := &Difference{
		parts: map[string]py.Value{added: &py.Dict{}, removed: &py.Dict{}, changed: &py.Dict{}},
		keys:  map[string][]string{},
	}
	return d, py.Catch(func() {
		old := py.Value(&py.Dict{})
		if before, err := o.parse(&diag.Source{Text: oldText}); err == nil {
			old = withTextKeys(before.data())
		}
		d.compared = []py.Value{old, withTextKeys(after.data())}
		d.compare(old, d.compared[1])
	})
}

func (d *Difference) compare(before, after py.Value) {
	switch now := after.(type) {
	case *py.Dict:
		old, ok := before.(*py.Dict)
		if !ok {
			old = &py.Dict{}
		}
		d.compareMappings(old, now, nil)
	case *py.List:
		old, _ := py.Sequence(before)
		come, gone := onlyIn(now.Items, old), onlyIn(old, now.Items)
		d.parts = map[string]py.Value{added: py.NewList(come...), removed: py.NewList(gone...), changed: py.NewList(slices.Concat(come, gone)...)}
	default:
		if !py.Identical(before, after) {
			d.parts[changed] = replacement(before, after)
		}
	}
}

func onlyIn(items, others []py.Value) []py.Value {
	return slices.DeleteFunc(slices.Clone(items), func(item py.Value) bool {
		return slices.ContainsFunc(others, func(other py.Value) bool { return py.Identical(item, other) })
	})
}

func replacement(old, now py.Value) py.Value {
	return (&py.Dict{}).Set(oldValue, old).Set(newValue, now)
}

// compareMappings compares the top level, or the one beneath the key parent.
func (d *Difference) compareMappings(before, after *py.Dict, parent py.Value) {
	for _, e := range before.Entries() {
		if _, kept := after.Get(e.Key); !kept {
			d.record(removed, parent, e)
		}
	}
	for _, e := range after.Entries() {
		switch old, existed := before.Get(e.Key); {
		case !existed:
			d.record(added, parent, e)
		case parent == nil && py.Is[*py.Dict](old) && py.Is[*py.Dict](e.Value):
			d.compareMappings(old.(*py.Dict), e.Value.(*py.Dict), e.Key)
		case !py.Identical(old, e.Value):
			d.record(changed, parent, py.Entry{Key: e.Key, Value: replacement(old, e.Value)})
		}
	}
}

func (d *Difference) record(part string, parent py.Value, e py.Entry) {
	into, name := d.parts[part].(*py.Dict), py.ToStr(e.Key)
	if parent != nil {
		nested, ok := into.Get(parent)
		if !ok {
			nested = &py.Dict{}
			into.Set(parent, nested)
		}
		into, name = nested.(*py.Dict), py.ToStr(parent)+"."+name
	}
	into.Set(e.Key, e.Value)
	d.keys[part] = append(d.keys[part], name)
}

// DiffJSON returns the difference as one object with the keys added, changed
// and removed, and no secret among their values.
func (j *Job) DiffJSON(oldText, newText string) (string, error) {
	d, err := j.Diff(oldText, newText)
	if err != nil {
		return "", err
	}
	whole := &py.Dict{}
	err = py.Catch(func() {
		known := j.secrets(d.compared)
		for name, part := range d.parts {
			whole.Set(py.Str(name), known.hide(part, false))
		}
	})
	if err != nil {
		return "", err
	}
	return JSON.Dump(whole)
}

// Summary names the keys that differ, and no value: "added a.b; changed c, d".
// For a list it counts the items. It is empty if the two texts mean the same.
func (d *Difference) Summary() string {
	var clauses []string
	for _, part := range []string{added, removed, changed} {
		if keys := d.keys[part]; len(keys) > 0 {
			clauses = append(clauses, part+" "+strings.Join(keys, ", "))
		} else if items, isList := py.Sequence(d.parts[part]); isList && len(items) > 0 && part != changed {
			clauses = append(clauses, part+" "+py.Repr(py.NewInt(len(items)))+" of the list's items")
		}
	}
	return strings.Join(clauses, "; ")
}
