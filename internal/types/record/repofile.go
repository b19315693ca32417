package record

import (
	"slices"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/value"
)

// repoLine is a key with the lines of its value, or else one other line of a section.
type repoLine struct {
	key, text string
}

func (s repoLine) value() value.Value {
	_, text, _ := strings.Cut(s.text, "=")
	return value.String(joinContinued(text))
}

// joinContinued gives a value of several lines one spelling, in which each later line is indented.
func joinContinued(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && (lines == nil || !isRepoComment(line)) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n ")
}

func isRepoComment(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "" || line[0] == '#' || line[0] == ';' || strings.HasPrefix(line, "rem ")
}

func sectionName(line string) string {
	if name, _, closed := strings.Cut(line, "]"); closed && strings.HasPrefix(name, "[") {
		return name[1:]
	}
	return ""
}

// splitSettings returns the lines of a section, its heading among them.
func splitSettings(text string) []repoLine {
	var settings []repoLine
	open := -1 // the last line with a key, which an indented line continues
	for line := range strings.Lines(text) {
		key, _, assigns := strings.Cut(line, "=")
		switch {
		case isRepoComment(line) || len(settings) == 0:
			settings = append(settings, repoLine{text: line})
		case open >= 0 && indentOf(line) > indentOf(settings[open].text):
			for _, between := range settings[open+1:] {
				settings[open].text += between.text
			}
			settings = settings[:open+1]
			settings[open].text += line
		case assigns:
			open = len(settings)
			settings = append(settings, repoLine{key: strings.TrimSpace(key), text: line})
		default:
			open = -1
			settings = append(settings, repoLine{text: line})
		}
	}
	return settings
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// parseRepos makes an entry of each section. The comments after its last
// setting are left out of it, as they often belong to the next.
func parseRepos(text string) []*entry {
	var chunks []string
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		if sectionName(line) != "" && offset > start {
			chunks, start = append(chunks, text[start:offset]), offset
		}
		offset += len(line)
	}
	var entries []*entry
	for _, chunk := range append(chunks, text[start:]) {
		heading, _, _ := strings.Cut(chunk, "\n")
		if name := sectionName(heading); name != "" {
			e := parseSection(name, chunk)
			entries, chunk = append(entries, e), chunk[len(e.text):]
		}
		if chunk != "" {
			entries = append(entries, &entry{text: chunk})
		}
	}
	return entries
}

func parseSection(name, chunk string) *entry {
	e := &entry{name: name, fields: fields{}}
	end, offset := 0, 0
	for i, s := range splitSettings(chunk) {
		offset += len(s.text)
		if s.key != "" {
			e.fields[propertyOf(s.key)] = s.value()
		}
		if i == 0 || !isRepoComment(s.text) {
			end = offset
		}
	}
	e.text = chunk[:end]
	return e
}

// mergeSections joins the sections that have one name, of whose settings the last counts.
func mergeSections(sections []*entry) entry {
	var settings []repoLine
	for i, section := range sections {
		own := splitSettings(strings.TrimSuffix(section.text, "\n") + "\n")
		for _, s := range own {
			settings = slices.DeleteFunc(settings, func(earlier repoLine) bool { return s.key != "" && earlier.key == s.key })
		}
		settings = append(settings, own[min(i, 1):]...)
	}
	return *parseSection(sections[0].name, joinSettings(settings))
}

func joinSettings(settings []repoLine) string {
	var text strings.Builder
	for _, s := range settings {
		text.WriteString(s.text)
	}
	return text.String()
}

// propertyOf swaps the key "name" and the property "descr", either way.
func propertyOf(key string) string {
	switch key {
	case "name":
		return "descr"
	case "descr":
		return "name"
	}
	return key
}

// renderRepo edits the section's text, so that the settings which stay keep their bytes.
func renderRepo(e *entry) (string, error) {
	settings := []repoLine{{text: "[" + e.name + "]\n"}}
	if e.text != "" {
		settings = splitSettings(strings.TrimSuffix(e.text, "\n") + "\n")
	}
	for _, option := range repoOptions() {
		key, v := propertyOf(option.name), e.fields.get(option.name)
		hasKey := func(s repoLine) bool { return s.key == key }
		fresh := repoLine{key, key + "=" + v.String() + "\n"}
		last := -1 // of a repeated key, the one that counts
		for i, s := range settings {
			if hasKey(s) {
				last = i
			}
		}
		switch {
		case v == resource.Absent:
			settings = slices.DeleteFunc(settings, hasKey)
		case last < 0:
			settings = append(settings, fresh)
		case settings[last].value().String() != v.String():
			indent := settings[last].text[:indentOf(settings[last].text)]
			fresh.text = indent + key + "=" + strings.ReplaceAll(v.String(), "\n", "\n"+indent) + "\n"
			settings[last] = fresh
		}
	}
	return joinSettings(settings), nil
}
