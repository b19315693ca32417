package overlay

import (
	"slices"
	"strings"
	"unicode"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

const defaultSection = "DEFAULT"

// entry is an option with its continuation lines, or a line that is only copied.
type entry struct {
	// name is empty for a comment or blank line, whose whole text is in value.
	indent, name, value string
	valueless           bool
	continuation        []string
}

// resets reports whether e is an empty value, which clears those before it in systemd's files.
func (e *entry) resets() bool { return e.value == "" && len(e.continuation) == 0 }

func (e *entry) lines() string {
	first := e.indent + e.name + " = " + e.value
	if e.name == "" || e.valueless {
		first = e.indent + e.name + e.value
	}
	return strings.Join(append([]string{first}, e.continuation...), "\n") + "\n"
}

type section struct {
	name    string
	entries []*entry
	// repeated says that others have its name, and each describes a thing of its own.
	repeated bool
}

// iniFile has the lines before any section first, under the empty name, and DEFAULT second.
type iniFile struct {
	Options
	sections []*section
	byName   map[string]*section
}

func (f *iniFile) section(name string) *section {
	if f.byName[name] == nil {
		f.byName[name] = &section{name: name}
		f.sections = append(f.sections, f.byName[name])
	}
	return f.byName[name]
}

func newINI(options Options) *iniFile {
	f := &iniFile{Options: options, byName: map[string]*section{}}
	f.section("")
	f.section(defaultSection)
	return f
}

func parseINI(source *diag.Source, options Options) (*iniFile, error) {
	if err := source.CheckLines(); err != nil {
		return nil, err
	}
	f := newINI(options)
	current := f.section("")
	var written []*section
	var open *entry // the option that a deeper line continues
	number := int32(0)
	for line := range strings.Lines(strings.TrimPrefix(source.Text, "\ufeff")) {
		number++
		line = strings.TrimRight(line, "\r\n")
		text := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := line[:len(line)-len(text)]
		switch {
		case strings.ContainsAny(line, "\r\x00"):
			return nil, diag.Errorf(diag.Pos{Source: source, Line: number}, "invalid INI: the line has a NUL or a lone carriage return; save the file as UTF-8 with LF or CRLF")
		case (&diag.Source{Text: text}).RefuseUTF16() != nil:
			return nil, diag.Errorf(diag.Pos{Source: source, Line: number}, "invalid INI: text in UTF-16 begins here; save the file as UTF-8")
		case text == "":
			if !f.IgnoreNone && current.name != "" && current.name != defaultSection {
				current.entries = append(current.entries, &entry{})
			}
		case text[0] == '#' || text[0] == ';':
			current.entries = append(current.entries, &entry{value: line})
		case open != nil && len(indent) > len(open.indent):
			current.continueOption(open, line)
		case line[0] == '[':
			name := sectionName(line)
			if name == "" {
				return nil, diag.Errorf(diag.Pos{Source: source, Line: number, Column: 1}, "invalid INI: a section needs a name and a closing ]")
			}
			current, open = &section{name: name}, nil
			written = append(written, current)
		default:
			open = parseOption(indent, text)
			current.entries = append(current.entries, open)
		}
	}
	f.adopt(written)
	for _, s := range f.sections {
		s.gatherRepeats()
	}
	return f, nil
}

// adopt adds sections as they were written. One continues an earlier one of its
// name, unless two of that name set the same option, as WireGuard's peers do.
func (f *iniFile) adopt(written []*section) {
	type option struct{ section, name string }
	setIn, repeated := map[option]*section{}, map[string]bool{}
	for _, s := range written {
		for _, e := range s.entries {
			key := option{s.name, e.name}
			if other := setIn[key]; other != nil && other != s && e.name != "" {
				repeated[s.name] = true
			}
			setIn[key] = s
		}
	}
	for _, s := range written {
		if repeated[s.name] && s.name != defaultSection {
			s.repeated, f.byName[s.name], f.sections = true, s, append(f.sections, s)
			continue
		}
		whole := f.section(s.name)
		whole.entries = append(whole.entries, s.entries...)
	}
}

// sectionName returns the text up to the bracket that closes the first, or "".
func sectionName(line string) string {
	open := 0
	for i, c := range line {
		switch c {
		case '[':
			open++
		case ']':
			if open--; open == 0 {
				return line[1:i]
			}
		}
	}
	return ""
}

func parseOption(indent, text string) *entry {
	at := separatorIn(text)
	if at <= 0 {
		name := strings.TrimRightFunc(text, unicode.IsSpace)
		return &entry{indent: indent, name: name, value: text[len(name):], valueless: true}
	}
	value := strings.TrimSpace(text[at+1:])
	if value == `""` {
		value = ""
	}
	return &entry{indent: indent, name: strings.TrimSpace(text[:at]), value: value}
}

// separatorIn returns the offset of the colon in "word: value", or else of the
// first equals sign, or else of the first colon. A name may hold colons, as Samba's do.
func separatorIn(text string) int {
	word := text
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word = text[:end]
	}
	equals := strings.IndexByte(text, '=')
	switch {
	case strings.HasSuffix(word, ":") && !strings.Contains(word, "="):
		return len(word) - 1
	case equals >= 0:
		return equals
	}
	return strings.IndexByte(text, ':')
}

// continueOption adds a line to an option, and with it the comments between them.
func (s *section) continueOption(option *entry, line string) {
	at := len(s.entries)
	for s.entries[at-1] != option {
		at--
	}
	for _, between := range s.entries[at:] {
		option.continuation = append(option.continuation, between.value)
	}
	option.continuation, s.entries = append(option.continuation, line), s.entries[:at]
}

// gatherRepeats moves each repeat of a name up behind the one before, and drops exact duplicates.
func (s *section) gatherRepeats() {
	var groups [][]*entry
	groupOf, seen := map[string]int{}, map[int]map[string]bool{}
	for _, e := range s.entries {
		at, repeated := groupOf[e.name]
		if e.name == "" || e.valueless || e.resets() || !repeated {
			at = len(groups)
			groups, seen[at] = append(groups, nil), map[string]bool{}
			if e.name != "" && !e.valueless {
				groupOf[e.name] = at
			}
		} else {
			e.indent = groups[at][0].indent // or the next option might read as its continuation
		}
		if lines := e.lines(); !seen[at][lines] {
			groups[at], seen[at][lines] = append(groups[at], e), true
		}
	}
	s.entries = slices.Concat(groups...)
}

func (s *section) isWritten() bool {
	return len(s.entries) > 0 || s.name != "" && s.name != defaultSection
}

func (f *iniFile) text() string {
	var out strings.Builder
	for _, s := range f.sections {
		if !s.isWritten() {
			continue
		}
		if s.name != "" {
			out.WriteString("[" + s.name + "]\n")
		}
		for _, e := range s.entries {
			out.WriteString(e.lines())
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func (f *iniFile) data() py.Value {
	out := &py.Dict{}
	for _, s := range f.sections {
		name := py.Str(s.name)
		if s.name == "" {
			name = py.Str(f.DefaultSection)
		}
		options := &py.Dict{}
		if earlier, ok := out.Get(name); ok {
			options = earlier.(*py.Dict)
		}
		for _, e := range s.entries {
			e.addTo(options)
		}
		if options.Len() > 0 || s.name != "" && s.name != defaultSection {
			out.Set(name, options)
		}
	}
	return out
}

func (e *entry) addTo(options *py.Dict) {
	if e.name == "" {
		return
	}
	text := strings.TrimSpace(e.value)
	for _, line := range e.continuation {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			text += "\n" + line
		}
	}
	v := py.Value(py.Str(text))
	if e.valueless && text == "" {
		v = py.None
	}
	earlier, repeated := options.Get(py.Str(e.name))
	if list, ok := earlier.(*py.List); ok {
		list.Items = append(list.Items, v)
	} else if repeated {
		options.Set(py.Str(e.name), py.NewList(earlier, v))
	} else {
		options.Set(py.Str(e.name), v)
	}
}
