package overlay

import (
	"slices"
	"strings"

	"bunraku/internal/overlay/py"
)

func (f *iniFile) override(data py.Value) {
	if py.IsNone(data) {
		return
	}
	overrides, ok := data.(*py.Dict)
	if !ok {
		py.Raise("overrides for INI must be a mapping, not a value of type %s", data.TypeName())
	}
	for _, e := range overrides.Entries() {
		name := iniName(e.Key)
		options, isSection := e.Value.(*py.Dict)
		switch preamble := f.section(""); {
		case isSection:
			s := f.namedSection(name)
			for _, option := range options.Entries() {
				f.set(s, iniName(option.Key), option.Value)
			}
		case slices.ContainsFunc(preamble.entries, named(name)):
			f.set(preamble, name, e.Value)
		default:
			f.set(f.namedSection(f.DefaultSection), name, e.Value)
		}
	}
}

// iniName refuses a name that would write lines of its own.
func iniName(key py.Value) string {
	name := py.ToStr(key)
	if strings.TrimSpace(name) == "" || strings.ContainsAny(name, "\r\n") {
		py.Raise("%s cannot be a name in INI", py.Repr(key))
	}
	return name
}

func (f *iniFile) namedSection(name string) *section {
	if sectionName("["+iniName(py.Str(name))+"]") != name {
		py.Raise("%s cannot be the name of a section: its brackets do not match", py.Repr(py.Str(name)))
	}
	s := f.section(name)
	if s.repeated {
		py.Raise("there are several sections named %s, so an override for it is ambiguous", py.Repr(py.Str(name)))
	}
	return s
}

// addDefaultSection puts a custom default section before those that overrides add.
func (f *iniFile) addDefaultSection() {
	if f.byName[f.DefaultSection] == nil {
		f.namedSection(f.DefaultSection)
	}
}

func named(name string) func(*entry) bool {
	return func(e *entry) bool { return e.name == name }
}

func (f *iniFile) set(s *section, name string, v py.Value) {
	if name[0] == '[' {
		py.Raise("%s cannot be the name of an option: it would open a section", py.Repr(py.Str(name)))
	}
	s.entries = slices.DeleteFunc(s.entries, named(name))
	at, indent := len(s.entries), ""
	if comment := slices.IndexFunc(s.entries, commentedOut(name)); comment >= 0 && s.name == defaultSection {
		at = comment + 1
		// An option below that is indented deeper would read as a continuation.
		if next := slices.IndexFunc(s.entries[at:], func(e *entry) bool { return e.name != "" }); next >= 0 {
			indent = s.entries[at+next].indent
		}
	}
	var added []*entry
	lineBreaks := strings.NewReplacer("\r\n", "\n\t"+indent, "\r", "\n\t"+indent, "\n", "\n\t"+indent)
	for _, text := range iniValues(v) {
		added = append(added, &entry{indent: indent, name: name, value: lineBreaks.Replace(text)})
	}
	if py.IsNone(v) && !f.IgnoreNone {
		added[0].value, added[0].valueless = "", true
	}
	s.entries = slices.Insert(s.entries, at, added...)
}

// commentedOut matches "#name", "#name = ..." and "#name: ...".
func commentedOut(name string) func(*entry) bool {
	return func(e *entry) bool {
		rest, ok := strings.CutPrefix(e.value, "#"+name)
		rest = strings.TrimSpace(rest)
		return ok && e.name == "" && (rest == "" || rest[0] == '=' || rest[0] == ':')
	}
}

// iniValues returns the value of each line that an override writes.
func iniValues(v py.Value) []string {
	spelt := func() (texts []string) {
		for _, item := range py.Items(v) {
			texts = append(texts, py.ToStr(item))
		}
		return texts
	}
	switch v := v.(type) {
	case *py.List, py.Tuple:
		return []string{strings.Join(spelt(), ",")}
	case py.Set:
		return spelt()
	case *py.Dict:
		if !slices.ContainsFunc(v.Entries(), func(e py.Entry) bool { return !py.IsNone(e.Value) }) {
			return spelt()
		}
	}
	return []string{py.ToStr(v)}
}
