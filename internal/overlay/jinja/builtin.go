package jinja

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

// arguments holds the evaluated arguments of a call.
type arguments struct {
	positional []py.Value
	named      *py.Dict
}

// callable is a value that can be called.
type callable interface {
	invoke(*frame, arguments) py.Value
}

// builtin is a filter, test, method or global function.
type builtin struct {
	// params lists the parameters after the subject, separated by spaces. "*"
	// takes any more positional arguments, and "**" any other named ones.
	params string
	run    func(*call) py.Value
}

type table map[string]builtin

// alias gives builtins more names, written "alias=name".
func (t table) alias(pairs ...string) table {
	for _, pair := range pairs {
		at := strings.LastIndexByte(pair, '=')
		t[pair[:at]] = t[pair[at+1:]]
	}
	return t
}

// The tables refer to each other, through map and select, so they are built
// on first use by functions that no initialiser mentions.
var (
	tablesOnce       sync.Once
	filterTab, tests table
)

func builtins(isTest bool) (table, string) {
	tablesOnce.Do(func() {
		filterTab, tests = table{}, testTable()
		for _, part := range []table{
			textFilters(), markupFilters(), numberFilters(), listFilters(), dataFilters(), regexFilters(), networkFilters(), randomFilters(),
		} {
			maps.Copy(filterTab, part)
		}
	})
	if isTest {
		return tests, "test"
	}
	return filterTab, "filter"
}

// withoutCollection returns the short name of a filter or test of Ansible's own collections.
func withoutCollection(name string) string {
	for _, collection := range []string{"ansible.builtin.", "ansible.utils.", "ansible.netcommon."} {
		name = strings.TrimPrefix(name, collection)
	}
	return name
}

func findBuiltin(name string, isTest bool, pos diag.Pos) builtin {
	known, noun := builtins(isTest)
	b, ok := known[withoutCollection(name)]
	if !ok {
		py.Check(diag.Errorf(pos, "unknown %s '%s'", noun, name).Suggest(name, slices.Collect(maps.Keys(known))))
	}
	return b
}

// bound is a builtin as a value: a global function, or a method with its subject.
type bound struct {
	builtin
	name    string
	subject py.Value
}

func function(name, params string, run func(*call) py.Value) py.Value {
	return &bound{builtin: builtin{params, run}, name: name}
}

func (*bound) TypeName() string { return "function" }

func (b *bound) invoke(f *frame, args arguments) py.Value { return b.apply(f, b.name, b.subject, args) }

// call is one call of a builtin.
type call struct {
	arguments
	frame  *frame
	name   string
	params []string
	// v is the subject: what is filtered or tested, or whose method is called.
	v py.Value
}

func (b builtin) apply(f *frame, name string, subject py.Value, args arguments) py.Value {
	c := &call{arguments: args, frame: f, name: name, params: strings.Fields(b.params), v: subject}
	if !slices.Contains(c.params, "*") && len(args.positional) > len(c.params) {
		py.Raise("%s takes at most %d arguments", name, len(c.params))
	}
	for _, key := range args.named.Keys() {
		if !slices.Contains(c.params, py.ToStr(key)) && !slices.Contains(c.params, "**") {
			py.Raise("%s takes no argument %s", name, py.Repr(key))
		}
	}
	return b.run(c)
}

// given returns an argument, and whether the call has it.
func (c *call) given(name string) (py.Value, bool) {
	if i := slices.Index(c.params, name); i >= 0 && i < len(c.positional) && !slices.Contains(c.params[:i], "*") {
		return c.positional[i], true
	}
	return c.named.Get(py.Str(name))
}

// option is given, for an argument where None means the same as leaving it out.
func (c *call) option(name string) (py.Value, bool) {
	v, ok := c.given(name)
	return v, ok && !py.IsNone(v)
}

func (c *call) need(name string) py.Value {
	v, ok := c.given(name)
	if !ok {
		py.Raise("%s needs the argument '%s'", c.name, name)
	}
	return v
}

func (c *call) or(name string, fallback py.Value) py.Value {
	if v, ok := c.given(name); ok {
		return v
	}
	return fallback
}

func (c *call) text(name, fallback string) string {
	if v, ok := c.option(name); ok {
		return py.Text(v)
	}
	return fallback
}

func (c *call) number(name string, fallback int) int {
	if v, ok := c.option(name); ok {
		return py.Index(v)
	}
	return fallback
}

func (c *call) flag(name string, fallback bool) bool { return py.Truth(c.or(name, py.Bool(fallback))) }

// str returns the subject as Python's str() would.
func (c *call) str() string { return py.ToStr(c.v) }

// onText makes a builtin without arguments from a function of the subject's text.
func onText(f func(string) string) builtin {
	return builtin{"", func(c *call) py.Value { return py.Str(f(c.str())) }}
}

func mapping(v py.Value) *py.Dict {
	d, ok := v.(*py.Dict)
	if !ok {
		py.Raise("expected a mapping, got %s", py.Defined(v).TypeName())
	}
	return d
}

// each returns a list of f's results for the items of v.
func each(v py.Value, f func(py.Value) py.Value) *py.List {
	items := py.Items(v)
	out := make([]py.Value, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return py.NewList(out...)
}

// keep returns a list of the items for which f is true.
func keep(items []py.Value, f func(py.Value) bool) *py.List {
	return py.NewList(slices.DeleteFunc(slices.Clone(items), func(item py.Value) bool { return !f(item) })...)
}

func pairs(entries []py.Entry) *py.List {
	out := make([]py.Value, len(entries))
	for i, e := range entries {
		out[i] = py.Tuple{e.Key, e.Value}
	}
	return py.NewList(out...)
}
