package plugins

import (
	"fmt"
	"sync"

	"bunraku/internal/diag"
	"bunraku/internal/lang/fn"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/erb"
)

// Template renders a template in Go, or in Ruby if Go declines it. path is "" for inline text.
func (h *Host) Template(c *fn.Call, path, text string) (string, error) {
	if !h.code.Settings.Bool("twins") {
		return h.childTemplate(c, path, text, "the setting twins is off")
	}
	if h.ruby.Rendering() {
		return h.childTemplate(c, path, text, "a template in Ruby renders it")
	}
	scope := erbScope{Scope: c.Scope, pos: c.Pos, code: h.code}
	out, err := h.code.templates.get(diag.Source{Name: path, Text: text}).Render(scope)
	switch err := err.(type) { //nolint:errorlint // a function's error inside a Failure may wrap either kind
	case *erb.Unsupported:
		again := *c
		again.Scope = replayedScope{c.Scope, err.Done}
		return h.childTemplate(&again, path, text, fmt.Sprintf("it uses %s (%s)", err.Reason, templateLine(err.Pos)))
	case *erb.Failure:
		return "", fmt.Errorf("%w (%s)", err.Err, templateLine(err.Pos))
	}
	return out, err
}

func templateLine(pos diag.Pos) string {
	if pos.Source == nil || pos.Source.Name == "" {
		return fmt.Sprintf("line %d of the template", pos.Line)
	}
	return fmt.Sprintf("%s:%d", pos.Source.Name, pos.Line)
}

// maxTemplates bounds parsedTemplates, since inline text may differ for every node.
const maxTemplates = 4096

// parsedTemplates keeps a site's ERB templates by their text, so none is ever stale.
type parsedTemplates struct {
	mutex  sync.Mutex
	parsed map[diag.Source]*erb.Template
}

func (t *parsedTemplates) get(source diag.Source) *erb.Template {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	template := t.parsed[source]
	if template == nil {
		if t.parsed == nil || len(t.parsed) >= maxTemplates {
			t.parsed = map[diag.Source]*erb.Template{}
		}
		template = erb.Parse(new(source))
		t.parsed[source] = template
	}
	return template
}

// childTemplate renders ERB; path is "" for inline text. Why is for the profile.
func (h *Host) childTemplate(c *fn.Call, path, text, why string) (string, error) {
	p := child.Plugin{Kind: "template", Name: path, Path: path, Why: why}
	if path == "" {
		p.Name = "at " + c.Pos.LineOnly().String()
	}
	return h.ruby.Template(p, rubyScope{c.Scope, c.Pos, h.code}, text)
}

// CheckTemplate returns an ERB template's syntax error, or nil. It starts Ruby
// only for syntax that Go lacks, and fails if Ruby cannot say.
func (h *Host) CheckTemplate(source *diag.Source) (*diag.Error, error) {
	if h.code.templates.get(*source).Parsed() {
		return nil, nil
	}
	p := child.Plugin{Kind: "template", Name: source.Name, Path: source.Name, Why: "Go does not know all its syntax"}
	line, complaint, err := h.ruby.TemplateSyntax(p, source.Text)
	if complaint == "" {
		return nil, err
	}
	return &diag.Error{Pos: diag.Pos{Source: source, Line: int32(line)}, Message: complaint}, nil
}
