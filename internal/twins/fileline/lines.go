package fileline

import (
	"fmt"
	"strings"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
	"bunraku/internal/value"
)

type state struct {
	*fileLine
	file *indexed
	// own is where the file has the line.
	own    hits
	exists bool
}

// isSatisfied is what ensure reads as present: that no line need be added, or,
// for ensure => absent, that there is one to remove.
func (s *state) isSatisfied() (bool, error) {
	has := len(s.own) > 0
	switch {
	case s.match == nil:
		return has, nil
	case !s.present && !s.matchForAbsence, s.present && has && !s.replaceAll:
		return has, s.match.check()
	}
	matched, err := s.matched()
	switch {
	case !s.present:
		return len(matched) > 0, err
	case len(matched) == 0:
		return has || !s.appendOnNoMatch, err
	}
	return !s.replace, err
}

// matched returns the lines to replace or remove.
func (s *state) matched() (hits, error) {
	found, err := s.match.find(s.file, s.encoding)
	if s.present {
		found = found.without(s.own)
	}
	return found, err
}

func (*state) Managed() []string { return []string{"ensure"} }
func (s *state) Exists() bool    { return s.exists }

func (s *state) Current(property string) (value.Value, error) {
	if property == "line" && s.exists && s.wanted != nil {
		return value.String(s.line), nil
	}
	return provider.Presence(s.exists), nil
}

func (s *state) Compare(string) (*resource.Change, error) {
	return provider.EnsureChange("file_line", provider.Presence(s.exists), provider.Presence(s.present)), nil
}

// Reversal implements resource.Reversible.
func (s *state) Reversal(resource.Change) (resource.Reversal, error) {
	return resource.Edit(s.path), nil
}

func (s *state) Apply(resource.Change) error {
	edit := s.withoutLine
	if s.present {
		edit = s.withLine
	}
	lines, err := edit()
	if err != nil {
		return err
	}
	edited, err := s.file.With(lines)
	if err != nil {
		return err
	}
	parsed := newIndexed(edited)
	if s.present && len(parsed.find(s.wanted)) == 0 {
		return fmt.Errorf("the line would not be read back from %s as it was written", s.path)
	}
	return s.files.Save(edited, parsed)
}

// matchedOnce is matched, unless that is more lines than may be changed.
func (s *state) matchedOnce() (hits, error) {
	found, err := s.matched()
	if len(found) > 1 && !s.multiple {
		return nil, fmt.Errorf("More than one line in file '%s' matches pattern '%s'", s.path, s.match.shown)
	}
	return found, err
}

func (s *state) withoutLine() ([]string, error) {
	unwanted := s.own
	if s.removesMatches() {
		var err error
		if unwanted, err = s.matchedOnce(); err != nil {
			return nil, err
		}
	}
	kept := make([]string, 0, len(s.file.Lines))
	for i, line := range s.file.Lines {
		if !unwanted.has(i) {
			kept = append(kept, line)
		}
	}
	return kept, nil
}

func (s *state) withLine() ([]string, error) {
	matched, err := s.matchedOnce()
	if err != nil {
		return nil, err
	}
	var anchors hits
	if len(matched) == 0 {
		if anchors, err = s.anchors(); err != nil {
			return nil, err
		}
	}
	lines := make([]string, 0, len(s.file.Lines)+1)
	for i, line := range s.file.Lines {
		if matched.has(i) {
			line = s.text(s.file.EndingOf(line))
		}
		lines = append(lines, s.file.Ended(line))
		if anchors.has(i) {
			lines = append(lines, s.text(s.file.Ending))
		}
	}
	if len(matched) == 0 && len(anchors) == 0 {
		lines = append(lines, s.text(s.file.Ending))
	}
	return lines, nil
}

// text returns what to write. A line that was declared with a carriage return keeps it.
func (s *state) text(ending string) string {
	if strings.HasSuffix(strings.TrimSuffix(s.line, "\n"), "\r") {
		ending = "\r\n"
	}
	return strings.Join(s.wanted, ending) + ending
}

// anchors returns the lines after which the line is added: with a match that
// finds nothing the first that after finds, and with no match all of them.
func (s *state) anchors() (hits, error) {
	found, err := s.after.find(s.file, s.encoding)
	switch {
	case len(found) <= 1:
	case s.match != nil:
		found = found[:1]
	case !s.multiple:
		return nil, fmt.Errorf("%d lines match pattern '%s' in file '%s'. One or no line must match the pattern.",
			len(found), s.after.shown, s.path)
	}
	return found, err
}
