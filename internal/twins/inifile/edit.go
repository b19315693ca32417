package inifile

import (
	"fmt"
	"slices"
	"strings"
)

// layout is how new lines are written.
type layout struct {
	separator, indent string
	// width is nil to indent as the section does.
	width *int
}

// edit is a change to a document's lines, which it names by their indexes.
type edit struct {
	doc *document
	// before holds the new lines that go before an old one, or at the end.
	before  map[int][]string
	removed map[int]bool
}

func (doc *document) edit() *edit {
	return &edit{doc: doc, before: map[int][]string{}, removed: map[int]bool{}}
}

// insert adds the lines of a text.
func (e *edit) insert(at int, text, ending string) {
	for line := range strings.SplitSeq(text, "\n") {
		e.before[at] = append(e.before[at], strings.TrimSuffix(line, "\r")+ending)
	}
}

// remove takes out an occurrence with all its lines. Where it is in doubt which
// those are, it fails, unless the resource shows that values do go on below.
func (e *edit) remove(o occurrence, valuesContinue bool) error {
	if o.doubtful && !valuesContinue {
		return fmt.Errorf("cannot tell whether line %d of %s continues the setting on line %d; "+
			"remove it if it does, or else indent it no deeper than that line", o.lines[0]+1, e.doc.Path, o.line+1)
	}
	e.removed[o.line] = true
	for _, i := range o.lines {
		e.removed[i] = true
	}
	return nil
}

// replace gives an occurrence another value.
func (e *edit) replace(o occurrence, value string) error {
	e.insert(o.line, spell(o.indent, o.name+o.separator, value), e.doc.EndingOf(e.doc.Lines[o.line]))
	return e.remove(o, strings.Contains(value, "\n"))
}

// spell indents all the lines of a value with its name, so that those that were deeper still are.
func spell(indent, lead, value string) string {
	return indent + lead + strings.ReplaceAll(value, "\n", "\n"+indent)
}

// result returns the edited document, or an error if a line that was not edited would mean something else in it.
func (e *edit) result() (*document, error) {
	old := e.doc
	lines := make([]string, 0, len(old.Lines)+2)
	// origins has the old index of each line, or -1 for a new one.
	origins := make([]int, 0, cap(lines))
	for i := range len(old.Lines) + 1 {
		for _, line := range e.before[i] {
			lines, origins = append(lines, line), append(origins, -1)
		}
		if i < len(old.Lines) && !e.removed[i] {
			lines, origins = append(lines, old.Ended(old.Lines[i])), append(origins, i)
		}
	}
	file, err := old.With(lines)
	if err != nil {
		return nil, err
	}
	doc := parse(file, old.syntax)
	for i, origin := range origins {
		if origin >= 0 && (doc.roles[i] == continuedLine) != (old.roles[origin] == continuedLine) {
			return nil, fmt.Errorf("the change would alter which setting line %d of %s belongs to", origin+1, old.Path)
		}
	}
	return doc, nil
}

// withValue returns the document with a value in place of some occurrences, or added if there are none.
func (doc *document) withValue(l layout, sectionName, name, value string, replaced []occurrence) (*document, error) {
	verify := func(edited *document, err error) (*document, error) {
		if err != nil {
			return nil, err
		}
		if o := edited.last(sectionName, name); o == nil || !edited.holds(o, value) {
			return nil, unreadable(doc.Path, value)
		}
		return edited, nil
	}
	if replaced != nil {
		e := doc.edit()
		for _, o := range replaced {
			if err := e.replace(o, value); err != nil {
				return nil, err
			}
		}
		return verify(e.result())
	}
	sections := doc.sections[sectionName]
	if sections == nil {
		e := doc.newSection(sectionName)
		e.insert(len(doc.Lines), spell(doc.indentation(l, &section{}), name+l.separator, value), doc.Ending)
		return verify(e.result())
	}
	s := sections[len(sections)-1]
	text := spell(doc.indentation(l, s), name+l.separator, value)
	if len(doc.Lines) > 0 && s.end == 0 {
		text += "\n"
	}
	insertAt := func(at int) (*document, error) {
		flat := doc.withFlatSetting(s, at, text)
		if flat != nil {
			return verify(flat, nil)
		}
		e := doc.edit()
		e.insert(at, text, doc.Ending)
		return verify(e.result())
	}
	if example := doc.commentedOut(s, name); example >= 0 {
		if edited, err := insertAt(example + 1); err == nil {
			return edited, nil
		}
	}
	at := s.end
	for at > s.body && isBlank(doc.Lines[at-1]) {
		at--
	}
	return insertAt(at)
}

func unreadable(path, value string) error {
	if strings.Contains(value, "\n") {
		return fmt.Errorf("the value has a line break, and its later lines would not be read back from %s as part of it; "+
			"indent them, and let none look like a setting, a comment or a heading", path)
	}
	return fmt.Errorf("the setting would not be read back from %s as it was written; check its section, name and separator", path)
}

// newSection begins an edit that adds a heading at the end.
func (doc *document) newSection(name string) *edit {
	e, heading := doc.edit(), doc.prefix+name+doc.suffix
	if len(doc.Lines) > 0 {
		heading = "\n" + heading
	}
	e.insert(len(doc.Lines), heading, doc.Ending)
	return e
}

func (doc *document) withSection(name string) (*document, error) {
	edited, err := doc.newSection(name).result()
	if err == nil && !edited.hasSection(name) {
		return nil, fmt.Errorf("the section's name would not be read back from %s as it was written", doc.Path)
	}
	return edited, err
}

// commentedOut returns the first comment of a section that shows a setting, or -1.
// One among the lines of another's value does not count.
func (doc *document) commentedOut(s *section, name string) int {
	for i := s.body; i < s.end; i++ {
		if more := doc.spans[i].lines; more != nil {
			i = more[len(more)-1]
			continue
		}
		text := unindented(doc.body(i))
		if !isComment(text) {
			continue
		}
		if _, shows := doc.named(strings.TrimLeft(text, "#;"), name); shows {
			return i
		}
	}
	return -1
}

func (doc *document) indentation(l layout, s *section) string {
	if l.width != nil {
		return strings.Repeat(l.indent, *l.width)
	}
	least := -1
	for i := s.body; i < s.end && least != 0; i++ {
		if indent := indentOf(doc.Lines[i]); doc.roles[i] == settingLine && (least < 0 || indent < least) {
			least = indent
		}
	}
	return strings.Repeat(l.indent, max(least, 0))
}

// without returns the document without some occurrences, and without the sections that the release drops with them.
func (doc *document) without(release Release, removed []occurrence) (*document, error) {
	e := doc.edit()
	for _, o := range removed {
		if err := e.remove(o, false); err != nil {
			return nil, err
		}
	}
	for _, o := range removed {
		if release.Emptied != KeepsSection && e.leavesEmpty(o.section, release.Emptied == DropsBlankSection) {
			e.removeSection(o.section)
		}
	}
	return e.result()
}

// withoutSection removes the sections of a name, if nothing would be lost with them.
func (doc *document) withoutSection(name string) (*document, error) {
	e := doc.edit()
	for _, s := range doc.sections[name] {
		if !e.leavesEmpty(s, true) {
			return nil, fmt.Errorf("no setting is named, and the section is not empty; name the setting to remove from %s", doc.Path)
		}
		e.removeSection(s)
	}
	return e.result()
}

// leavesEmpty reports whether nothing but a plain heading will be left of a section.
func (e *edit) leavesEmpty(s *section, blankIsEmpty bool) bool {
	if s.start == s.body || !isBlank(s.remark) {
		return false
	}
	for i := s.body; i < s.end; i++ {
		if !e.removed[i] && (!blankIsEmpty || e.doc.body(i) != "") {
			return false
		}
	}
	return true
}

func (e *edit) removeSection(s *section) {
	for i := s.start; i < s.end; i++ {
		e.removed[i] = true
	}
}

// inLastSection keeps the occurrences of the last section that has any. Sections
// that share a name may each describe another thing, as WireGuard's peers do.
func inLastSection(found []occurrence) []occurrence {
	if found == nil {
		return nil
	}
	last := found[len(found)-1].section
	return slices.DeleteFunc(found, func(o occurrence) bool { return o.section != last })
}
