package overlay

import (
	"slices"
	"strings"

	"bunraku/internal/overlay/py"
)

// tree is a JSON or YAML document. Its root is None while it is empty.
type tree struct {
	Options
	root py.Value
}

func (t *tree) data() py.Value {
	if py.IsNone(t.root) {
		return &py.Dict{}
	}
	return t.root
}

func (t *tree) text() string { return t.Format.dump(t.data()) }

func (t *tree) override(data py.Value) {
	if t.Format == JSON {
		data = withTextKeys(data)
	}
	mapping, isMapping := data.(*py.Dict)
	switch {
	case py.IsNone(data), isMapping && mapping.Len() == 0:
	case !isMapping && !isList(data):
		py.Raise("overrides must be a mapping or a list, not a value of type %s", data.TypeName())
	case isMapping && isList(t.root), !isMapping && py.Is[*py.Dict](t.root):
		py.Raise("the overrides are a %s, and the document is a %s", data.TypeName(), t.root.TypeName())
	default:
		t.root = t.merge(t.root, data)
	}
}

func isList(v py.Value) bool { return py.Is[*py.List](v) || py.Is[py.Tuple](v) || py.Is[py.Set](v) }

// merge returns what an override makes of an old value, nil if there was none.
func (t *tree) merge(old, override py.Value) py.Value {
	switch v := override.(type) {
	case *py.Dict:
		merged, ok := old.(*py.Dict)
		if !ok {
			merged = &py.Dict{}
		}
		for _, e := range v.Entries() {
			current, _ := merged.Get(e.Key)
			merged.Set(e.Key, t.merge(current, e.Value))
		}
		return merged
	case py.Str:
		return t.split(string(v))
	}
	if t.ListExtend && py.Is[*py.List](old) && isList(override) {
		return py.NewList(slices.Concat(py.Items(old), py.Items(override))...)
	}
	return override
}

// split makes a list of a string with commas or newlines.
func (t *tree) split(text string) py.Value {
	if !strings.ContainsAny(text, ",\n") || t.Multilines && strings.Contains(text, "\n") || slices.Contains(t.Whole, text) {
		return py.Str(text)
	}
	pieces := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	return py.StrList(pieces)
}

// withTextKeys returns a copy of v as JSON will hold it: its keys strings, its sets lists.
func withTextKeys(v py.Value) py.Value {
	if d, ok := v.(*py.Dict); ok {
		out := &py.Dict{}
		for _, e := range d.Entries() {
			out.Set(py.Str(py.JSONKey(e.Key)), withTextKeys(e.Value))
		}
		return out
	}
	if !isList(v) {
		return v
	}
	out := py.NewList()
	for _, item := range py.Items(v) {
		out.Items = append(out.Items, withTextKeys(item))
	}
	return out
}
