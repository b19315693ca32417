package diff

import (
	"fmt"
	"io"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/review"
)

// mostNamed is how many catalogs a heading names.
const mostNamed = 10

// WriteText writes the groups, the largest first, then the failures and the counts.
func (r *Result) WriteText(w io.Writer, color bool) error {
	var out strings.Builder
	heading := func(lead string, catalogs []string) {
		fmt.Fprintf(&out, "%s%s: %s\n", lead, review.Count(len(catalogs), "catalog"), diag.PrintableLine(review.List(catalogs, mostNamed)))
	}
	for _, g := range r.Groups {
		heading("", g.Catalogs)
		for _, change := range g.Changes {
			out.WriteString(change.text())
		}
		out.WriteString("\n")
	}
	for _, only := range []struct {
		where    string
		catalogs []string
	}{{r.New, r.Added}, {r.Old, r.Removed}} {
		if len(only.catalogs) > 0 {
			heading("Only in "+only.where+", ", only.catalogs)
			out.WriteString("\n")
		}
	}
	for _, f := range r.Failures {
		heading(map[string]string{"old": "Failing only in " + r.Old, "new": "Failing in " + r.New, "both": "Failing in both"}[f.At]+", ", f.Catalogs)
		out.WriteString(review.Indent(f.Message, "  ") + "\n")
	}
	out.WriteString(r.Uncompared.text())
	s := r.Summary
	fmt.Fprintf(&out, "Compared %s between %s and %s: %d changed, %d unchanged, %d failed\n",
		review.Count(s.Catalogs, "catalog"), r.Old, r.New, s.Changed, s.Unchanged, s.Failed)
	text := diag.Printable(out.String())
	if color {
		text = paint(text)
	}
	_, err := io.WriteString(w, text)
	return err
}

func (u Uncompared) text() string {
	var text string
	for _, part := range []struct {
		why   string
		names []string
	}{
		{"changed, and read by none of these catalogs", u.Files},
		{"changed, and run on the nodes", u.Plugins},
		{"what these collect from other nodes, which needs --server or --snapshot", u.Collectors},
	} {
		if len(part.names) > 0 {
			text += "  " + part.why + ": " + diag.PrintableLine(review.List(part.names, mostNamed)) + "\n"
		}
	}
	if text == "" {
		return ""
	}
	return "Not compared:\n" + text + "\n"
}

func (c *Change) text() string {
	text := "  " + map[Kind]string{Added: "+", Removed: "-", Changed: "~", Reordered: "^"}[c.Kind] + " " + diag.PrintableLine(c.Resource)
	if c.Kind == Reordered {
		text += " is now declared before " + diag.PrintableLine(c.Before)
	}
	if c.File != "" {
		text += "  (" + diag.PrintableLine(c.Place.String()) + ")"
	}
	text += "\n"
	// What a resource was matters little once it is no longer managed.
	for i := 0; i < len(c.Parameters) && c.Kind != Removed; i++ {
		text += c.Parameters[i].text(c.Kind)
	}
	return text
}

func (p Parameter) text(kind Kind) string {
	name, note := p.Name, ""
	if p.Source != "" {
		name = "content of " + p.Source
	}
	if name = "      " + diag.PrintableLine(name) + ":"; p.Secret {
		note = " (a secret differs)"
	}
	side := func(v *review.Shown) string {
		if v == nil {
			return "undef"
		}
		return diag.PrintableLine(v.String())
	}
	switch {
	case p.Diff != "":
		return name + note + "\n" + review.Indent(p.Diff, "        ")
	case kind == Added:
		return name + " " + side(p.New) + "\n"
	}
	return name + " " + side(p.Old) + " -> " + side(p.New) + note + "\n"
}

func paint(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		shade := ""
		switch {
		case strings.HasPrefix(line, "  + "), strings.HasPrefix(line, "        +"):
			shade = "32"
		case strings.HasPrefix(line, "  - "), strings.HasPrefix(line, "        -"):
			shade = "31"
		case strings.HasPrefix(line, "  ~ "), strings.HasPrefix(line, "  ^ "):
			shade = "33"
		case line[0] != ' ' && line[0] != '\n':
			shade = "1"
		}
		if shade != "" {
			line = "\x1b[" + shade + "m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
