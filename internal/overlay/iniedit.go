package overlay

import (
	"slices"
	"strings"
)

// sectionEditor gathers the changes to a section, so that each does not search and move all its entries.
type sectionEditor struct {
	*section
	byName map[string][]*entry
	// comments holds those that may be an option which is commented out, by its name.
	comments map[string][]*entry
	// removed and below are the changes that the section's entries do not show yet.
	removed map[*entry]bool
	below   map[*entry][]*entry
	// hasIndent is set if any option is indented.
	hasIndent bool
}

type sectionEditors map[*section]*sectionEditor

func (all sectionEditors) of(s *section) *sectionEditor {
	if all[s] == nil {
		all[s] = newSectionEditor(s)
	}
	return all[s]
}

func (all sectionEditors) finish() {
	for _, editor := range all {
		editor.finish()
	}
}

func newSectionEditor(s *section) *sectionEditor {
	editor := &sectionEditor{
		section: s, byName: map[string][]*entry{}, comments: map[string][]*entry{},
		removed: map[*entry]bool{}, below: map[*entry][]*entry{},
	}
	for _, e := range s.entries {
		if e.name != "" {
			editor.byName[e.name] = append(editor.byName[e.name], e)
			editor.hasIndent = editor.hasIndent || e.indent != ""
		} else if text, isComment := strings.CutPrefix(e.value, "#"); isComment && s.name == defaultSection {
			editor.comments[firstWord(text)] = append(editor.comments[firstWord(text)], e)
		}
	}
	return editor
}

// firstWord is what a name shares with each comment that stands for it.
func firstWord(text string) string {
	if end := strings.IndexAny(text, "=:"); end >= 0 {
		text = text[:end]
	}
	return strings.TrimSpace(text)
}

func (s *sectionEditor) has(name string) bool { return s.byName[name] != nil }

func (s *sectionEditor) remove(name string) {
	for _, e := range s.byName[name] {
		s.removed[e] = true
	}
	delete(s.byName, name)
}

// commentedOut returns the first "#name", "#name = ..." or "#name: ..." of DEFAULT, or nil.
func (s *sectionEditor) commentedOut(name string) *entry {
	for _, e := range s.comments[firstWord(name)] {
		rest, matches := strings.CutPrefix(e.value[1:], name)
		rest = strings.TrimSpace(rest)
		if matches && (rest == "" || rest[0] == '=' || rest[0] == ':') {
			return e
		}
	}
	return nil
}

// indentBelow returns that of the next option after a comment, which may be nil.
// If that were indented deeper than an option before it, it would read as a continuation.
func (s *sectionEditor) indentBelow(comment *entry) string {
	if comment == nil || !s.hasIndent {
		return ""
	}
	s.finish()
	for _, e := range s.entries[slices.Index(s.entries, comment):] {
		if e.name != "" {
			return e.indent
		}
	}
	return ""
}

// add puts options straight after a comment, or at the end if that is nil.
func (s *sectionEditor) add(comment *entry, options []*entry) {
	for _, e := range options {
		s.byName[e.name] = append(s.byName[e.name], e)
	}
	if comment == nil {
		s.entries = append(s.entries, options...)
	} else {
		s.below[comment] = slices.Concat(options, s.below[comment])
	}
}

// finish makes the section's entries show the changes.
func (s *sectionEditor) finish() {
	var entries []*entry
	for _, e := range s.entries {
		entries = append(append(entries, e), s.below[e]...)
	}
	s.entries = slices.DeleteFunc(entries, func(e *entry) bool { return s.removed[e] })
	clear(s.removed)
	clear(s.below)
}
