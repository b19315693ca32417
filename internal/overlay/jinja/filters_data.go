package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
	"bunraku/internal/value/yaml"
)

func dataFilters() table {
	const yamlOptions = "* indent width default_flow_style sort_keys explicit_start explicit_end"
	return table{
		"default": {"default_value boolean", func(c *call) py.Value {
			if py.Is[py.Undefined](c.v) || c.flag("boolean", false) && !py.Truth(c.v) {
				return c.or("default_value", py.Str(""))
			}
			return c.v
		}},
		"mandatory": {"msg", func(c *call) py.Value {
			if undefined, ok := c.v.(py.Undefined); ok {
				py.Raise("%s", c.text("msg", "a mandatory value is missing: "+undefined.Why))
			}
			return c.v
		}},
		"ternary": {"true_val false_val none_val", func(c *call) py.Value {
			if v, ok := c.option("none_val"); ok && py.IsNone(c.v) {
				return v
			}
			if py.Truth(c.v) {
				return c.need("true_val")
			}
			return c.need("false_val")
		}},
		"type_debug": {"", func(c *call) py.Value { return py.Str(c.v.TypeName()) }},
		"attr": {"name", func(c *call) py.Value {
			if v, ok := ownAttribute(c.v, py.Text(c.need("name"))); ok {
				return v
			}
			return missing(c.v, c.need("name"))
		}},
		"items": {"", func(c *call) py.Value {
			if py.Is[py.Undefined](c.v) {
				return py.NewList()
			}
			return pairs(mapping(c.v).Entries())
		}},
		"extract":      {"container morekeys", extract},
		"dictsort":     {"case_sensitive by reverse", dictSort},
		"dict2items":   {"key_name value_name", dictToItems},
		"items2dict":   {"key_name value_name", itemsToDict},
		"combine":      {"* recursive list_merge", combine},
		"pprint":       {"", func(c *call) py.Value { return py.Str(prettyPrint(sortedKeys(c.v, 0), 0, 0)) }},
		"to_json":      {"* indent sort_keys ensure_ascii separators", func(c *call) py.Value { return toJSON(c, py.None, false) }},
		"to_nice_json": {"indent sort_keys ensure_ascii", func(c *call) py.Value { return toJSON(c, py.NewInt(4), true) }},
		"tojson": {"indent", func(c *call) py.Value {
			safe := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
			return py.Str(safe.Replace(py.Text(toJSON(c, py.None, true))))
		}},
		"to_yaml":      {yamlOptions, func(c *call) py.Value { return toYAML(c, 2, py.None) }},
		"to_nice_yaml": {"indent " + yamlOptions, func(c *call) py.Value { return toYAML(c, 4, py.Bool(false)) }},
		"from_json":    {"", func(c *call) py.Value { return read(c, py.ReadJSON) }},
		"from_yaml": {"", func(c *call) py.Value {
			if !py.Is[py.Str](c.v) {
				return c.v
			}
			return read(c, py.ReadYAML)
		}},
	}.alias("d=default")
}

func read(c *call, reader func(*diag.Source) (py.Value, error)) py.Value {
	v, err := reader(&diag.Source{Text: py.Text(c.v)})
	if err != nil {
		py.Raise("%s failed: %s", c.name, err.Error())
	}
	return py.MarkPlain(v)
}

func toJSON(c *call, indent py.Value, sortKeys bool) py.Value {
	style := py.JSONStyle{Comma: ", ", Colon: ": ", SortKeys: c.flag("sort_keys", sortKeys), Unicode: !c.flag("ensure_ascii", true)}
	if indent = c.or("indent", indent); !py.IsNone(indent) {
		if !py.Is[py.Str](indent) {
			indent = py.Arith("*", py.Str(" "), indent)
		}
		style.Indented, style.Indent, style.Comma = true, py.Text(indent), ","
	}
	if separators, ok := c.option("separators"); ok {
		style.Comma, style.Colon = py.Text(itemOf(separators, py.NewInt(0))), py.Text(itemOf(separators, py.NewInt(1)))
	}
	return py.Str(style.Dump(c.v))
}

func toYAML(c *call, indent int, flow py.Value) py.Value {
	flow = c.or("default_flow_style", flow)
	return py.Str(py.YAMLStyle{
		PythonLayout: yaml.PythonLayout{
			Indent: c.number("indent", indent), Width: c.number("width", 80),
			Start: c.flag("explicit_start", false), End: c.flag("explicit_end", false),
		},
		Flow: py.Truth(flow), FlowLeaves: py.IsNone(flow), SortKeys: c.flag("sort_keys", true),
	}.Dump(c.v))
}

func extract(c *call) py.Value {
	v := itemOf(c.need("container"), c.v)
	if more, ok := c.option("morekeys"); ok {
		keys, several := py.Sequence(more)
		if !several {
			keys = []py.Value{more}
		}
		for _, key := range keys {
			v = itemOf(v, key)
		}
	}
	return v
}

func dictSort(c *call) py.Value {
	side := slices.Index([]string{"key", "value"}, c.text("by", "key"))
	if side < 0 {
		py.Raise("dictsort sorts by 'key' or by 'value'")
	}
	key := func(pair py.Value) py.Value { return c.folded(py.Items(pair)[side]) }
	return py.NewList(sortedBy(pairs(mapping(c.v).Entries()).Items, c.flag("reverse", false), key)...)
}

func (c *call) entryNames() (key, value py.Value) {
	return c.or("key_name", py.Str("key")), c.or("value_name", py.Str("value"))
}

func dictToItems(c *call) py.Value {
	key, value := c.entryNames()
	out := py.NewList()
	for _, e := range mapping(c.v).Entries() {
		out.Items = append(out.Items, (&py.Dict{}).Set(key, e.Key).Set(value, e.Value))
	}
	return out
}

func itemsToDict(c *call) py.Value {
	key, value := c.entryNames()
	out := &py.Dict{}
	for _, item := range py.Items(c.v) {
		out.Set(itemOf(mapping(item), key), py.Defined(itemOf(item, value)))
	}
	return out
}

func combine(c *call) py.Value {
	m := combiner{recursive: c.flag("recursive", false), lists: c.text("list_merge", "replace")}
	if !slices.Contains([]string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}, m.lists) {
		py.Raise("list_merge must be replace, keep, append, prepend, append_rp or prepend_rp")
	}
	result := &py.Dict{}
	for _, d := range flatten(nil, append([]py.Value{c.v}, c.positional...), 1, true, &py.Walk{}) {
		result = m.merge(result, mapping(d), 0)
	}
	return result
}

type combiner struct {
	recursive bool
	lists     string
	walk      py.Walk
}

func (m *combiner) merge(low, high *py.Dict, depth int) *py.Dict {
	out := low.Clone()
	for _, e := range high.Entries() {
		m.walk.Visit(depth)
		old, _ := out.Get(e.Key)
		switch v := py.Defined(e.Value); {
		case m.recursive && py.Is[*py.Dict](old) && py.Is[*py.Dict](v):
			out.Set(e.Key, m.merge(mapping(old), mapping(v), depth+1))
		case py.Is[*py.List](old) && py.Is[*py.List](v):
			out.Set(e.Key, m.mergeLists(old, v))
		default:
			out.Set(e.Key, v)
		}
	}
	return out
}

func (m *combiner) mergeLists(low, high py.Value) py.Value {
	order, dropsRepeats := strings.CutSuffix(m.lists, "_rp")
	if dropsRepeats {
		low = keep(py.Items(low), func(item py.Value) bool { return !py.Contains(high, item) })
	}
	switch order {
	case "keep":
		return low
	case "append":
		return py.Arith("+", low, high)
	case "prepend":
		return py.Arith("+", high, low)
	}
	return high
}

// sortedKeys returns a copy of v with every mapping in the order of its keys.
func sortedKeys(v py.Value, depth int) py.Value {
	if depth == 0 {
		v = py.MapLeaves(v, itself, itself) // refuses data that is too large or deep
	}
	if d, ok := v.(*py.Dict); ok {
		out := &py.Dict{}
		for _, e := range py.SortedEntries(d) {
			out.Set(e.Key, sortedKeys(e.Value, depth+1))
		}
		return out
	}
	if items, ok := py.Sequence(v); ok {
		for i, item := range items {
			items[i] = sortedKeys(item, depth+1)
		}
	}
	return v
}

// prettyPrint breaks a collection that does not fit between a column and the
// closers that follow it into one item a line. Strings are never broken.
func prettyPrint(v py.Value, column, closers int) string {
	const width = 80
	whole := py.Repr(v)
	if !py.Iterable(v) || py.Is[py.Str](v) || py.Len(v) == 0 || column+utf8.RuneCountInString(whole)+closers <= width {
		return whole
	}
	items := py.Items(v)
	lines := make([]string, len(items))
	for i, item := range items {
		if d, ok := v.(*py.Dict); ok {
			lines[i], item = py.Repr(item)+": ", d.Entries()[i].Value
		}
		after := 1
		if i == len(items)-1 {
			after += closers
		}
		lines[i] += prettyPrint(item, column+1+utf8.RuneCountInString(lines[i]), after)
	}
	return whole[:1] + strings.Join(lines, ",\n"+strings.Repeat(" ", column+1)) + whole[len(whole)-1:]
}
