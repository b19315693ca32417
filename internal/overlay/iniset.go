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
	editors := sectionEditors{}
	defer editors.finish()
	for _, e := range overrides.Entries() {
		name := iniName(e.Key)
		options, isSection := e.Value.(*py.Dict)
		switch preamble := editors.of(f.section("")); {
		case isSection:
			s := editors.of(f.namedSection(name))
			for _, option := range options.Entries() {
				f.set(s, iniName(option.Key), option.Value)
			}
		case preamble.has(name):
			f.set(preamble, name, e.Value)
		default:
			f.set(editors.of(f.namedSection(f.DefaultSection)), name, e.Value)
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

func (f *iniFile) set(s *sectionEditor, name string, v py.Value) {
	if name[0] == '[' {
		py.Raise("%s cannot be the name of an option: it would open a section", py.Repr(py.Str(name)))
	}
	s.remove(name)
	comment := s.commentedOut(name)
	indent := s.indentBelow(comment)
	var added []*entry
	lineBreaks := strings.NewReplacer("\r\n", "\n\t"+indent, "\r", "\n\t"+indent, "\n", "\n\t"+indent)
	for _, text := range iniValues(v) {
		added = append(added, &entry{indent: indent, name: name, value: lineBreaks.Replace(text)})
	}
	if py.IsNone(v) && !f.IgnoreNone {
		added[0].value, added[0].valueless = "", true
	}
	s.add(comment, added)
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
