package plugins

import (
	"cmp"
	"fmt"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/plugins/puppet"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
)

// Template renders a template in the interpreter, or in the child if that declines it. Path is "" for inline text.
func (h *Host) Template(c *fn.Call, path, text string) (string, error) {
	s := &scope{host: h, caller: c.Scope, pos: c.Pos, journal: new(h.newJournal())}
	if h.ruby.Rendering() && h.journal != nil && h.journal.replaying {
		// The interpreter's attempt at the outer template may have reached into this one.
		s.journal = h.journal
	}
	defer h.enter(s.journal)()
	if h.childOnly != "" || h.ruby.Rendering() {
		return h.childTemplate(s, path, text, cmp.Or(h.childOnly, "a template in Ruby renders it"))
	}
	out, err := h.interpreter().Render(s, diag.Source{Name: path, Text: text})
	switch err := err.(type) { //nolint:errorlint // A function's error inside one of these may wrap any kind.
	case *interp.Declined:
		why := h.noteDecline(err)
		helpers := h.runtime.Family(path)
		delete(helpers, path)
		h.runtime.Move(helpers)
		return h.childTemplate(s, path, text, why)
	case *puppet.Raised:
		return "", fmt.Errorf("%w (%s)", err, placeInRuby(err.Pos))
	}
	h.discard(s.journal)
	return out, h.worded(err)
}

// childTemplate renders ERB in Ruby. Why is for the profile.
func (h *Host) childTemplate(s *scope, path, text, why string) (string, error) {
	p := child.Plugin{Kind: "template", Name: path, Path: path, Why: why}
	if path == "" {
		p.Name = "at " + s.pos.LineOnly().String()
	}
	if err := h.carryState(); err != nil {
		return "", err
	}
	if !s.journal.replaying {
		s.journal.replay()
	}
	return h.ruby.Template(p, s, text)
}

// CheckTemplate returns an ERB template's syntax error, or nil. It starts Ruby
// only for syntax that Go lacks, and fails if Ruby cannot say.
func (h *Host) CheckTemplate(source *diag.Source) (*diag.Error, error) {
	program, err := h.code.files.Template(*source)
	if err == nil && !program.Doubtful {
		return nil, nil
	}
	p := child.Plugin{Kind: "template", Name: source.Name, Path: source.Name, Why: "Go does not know all its syntax"}
	line, complaint, err := h.ruby.TemplateSyntax(p, source.Text)
	if complaint == "" {
		return nil, err
	}
	return &diag.Error{Pos: diag.Pos{Source: source, Line: int32(line)}, Message: complaint}, nil
}
