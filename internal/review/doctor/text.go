package doctor

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"bunraku/internal/diag"
	"bunraku/internal/review"
	"bunraku/internal/review/diff"
)

// page is the text of a report as it is written.
type page struct {
	strings.Builder
	// most is how many items of a list are shown.
	most int
}

// WriteText writes the report, with the verdict last. Unless it is to be whole, long lists are cut short.
func (r *Report) WriteText(w io.Writer, whole bool) error {
	p := &page{most: 15}
	if whole {
		p.most = 1 << 30
	}
	if r.Node != "" {
		fmt.Fprintf(p, "Node: %s\n", r.Node)
	}
	if r.Code != "" {
		fmt.Fprintf(p, "Code: %s; %d of %s compiled\n", r.Code, r.Compiled, review.Count(r.Catalogs, "catalog"))
	}
	p.findings("Unsupported", r.Unsupported)
	p.findings("To look at", r.Doubts)
	if r.Node == "" && r.Compiled < r.Catalogs {
		p.WriteString("  A compile may fail only for want of a real node's facts, which --nodes gives.\n")
	}
	p.findings("Good to know", r.Notes)
	p.ruby(r)
	p.state(r.State)
	if r.Comparison != nil {
		p.comparison(r.Comparison)
	}
	p.WriteString("\n" + r.verdict() + "\n")
	_, err := io.WriteString(w, diag.Printable(p.String()))
	return err
}

// shorten returns the items that are shown, and a line for the others.
func shorten[T any](p *page, items []T) (shown []T, rest string) {
	if len(items) <= p.most {
		return items, ""
	}
	return items[:p.most], fmt.Sprintf("  and %d more, which --verbose shows\n", len(items)-p.most)
}

func (p *page) findings(heading string, findings []*Finding) {
	if len(findings) == 0 {
		return
	}
	p.WriteString("\n" + heading + ":\n")
	shown, rest := shorten(p, findings)
	for _, f := range shown {
		var places []string
		for _, place := range f.Places {
			places = append(places, diag.PrintableLine(place.String()))
		}
		lead := "  "
		if len(places) > 0 {
			lead += places[0] + ": "
		}
		p.WriteString(lead + strings.ReplaceAll(f.Message, "\n", "\n    ") + "\n")
		if len(places) > 1 {
			p.WriteString("    Also at " + review.List(places[1:], p.most/5) + "\n")
		}
		if f.Hint != "" {
			p.WriteString(review.Indent(f.Hint, "    "))
		}
	}
	p.WriteString(rest)
}

func (p *page) ruby(r *Report) {
	switch {
	case len(r.Ruby) == 0:
		p.WriteString("\nNothing that was examined needs Ruby.\n")
		return
	case r.RubyProgram == "":
		p.WriteString("\nNeeds Ruby, which is not installed here:\n")
	default:
		p.WriteString("\nNeeds Ruby (" + r.RubyProgram + "), but not Puppet:\n")
	}
	// The types have one reason, and so share a line.
	var lines, used, declared []string
	for _, plugin := range r.Ruby {
		switch {
		case plugin.Kind == "type" && plugin.Used:
			used = append(used, plugin.Name)
		case plugin.Kind == "type":
			declared = append(declared, plugin.Name)
		case strings.HasSuffix(plugin.Kind, "provider"):
			lines = append(lines, fmt.Sprintf("  %s %s\n", plugin.Kind, plugin.Name))
		default:
			lines = append(lines, fmt.Sprintf("  %s %s, because %s\n", plugin.Kind, plugin.Name, plugin.Why))
		}
	}
	if len(used) > 0 {
		p.WriteString("  types: " + review.List(used, p.most) + "\n")
	}
	if len(declared) > 0 {
		p.WriteString("  types, if a node uses them: " + review.List(declared, p.most) + "\n")
	}
	shown, rest := shorten(p, lines)
	p.WriteString(strings.Join(shown, "") + rest)
}

func (p *page) state(all []State) {
	for _, carried := range []bool{true, false} {
		heading := map[bool]string{true: "\nCarried over:\n", false: "\nNot carried over:\n"}[carried]
		table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
		for _, state := range all {
			if state.Carried == carried {
				fmt.Fprintf(table, "%s  %s\t%s\t%s\n", heading, state.What, diag.PrintableLine(state.Path), state.Fate)
				heading = ""
			}
		}
		_ = table.Flush() // It writes to memory.
	}
}

func (p *page) comparison(c *Comparison) {
	fmt.Fprintf(p, "\nPuppet's catalog, %s, of %s:\n", c.Path, c.Cached.Format("2006-01-02 15:04"))
	switch {
	case !c.Compared:
		p.WriteString("  It has " + review.Count(c.Resources, "resource") + ", and was not compared with ours.\n")
	case len(c.Differences) == 0:
		p.WriteString("  Ours is the same: " + review.Count(c.Resources, "resource") + ".\n")
	}
	words := map[diff.Kind]string{diff.Added: "is only in ours", diff.Removed: "is only in Puppet's", diff.Changed: "differs in ", diff.Reordered: "comes earlier in ours"}
	shown, rest := shorten(p, c.Differences)
	for _, d := range shown {
		line := d.Resource + " " + words[d.Kind] + strings.Join(d.Parameters, ", ")
		if d.File != "" {
			line += " (" + d.Place.String() + ")"
		}
		p.WriteString("  " + diag.PrintableLine(line) + "\n")
	}
	p.WriteString(rest)
	for _, caveat := range c.Caveats {
		p.WriteString("  " + caveat + "\n")
	}
}

func (r *Report) verdict() string {
	switch {
	case r.Verdict == Blocked:
		return "Not yet: bunraku does not support " + review.Count(len(r.Unsupported), "thing") + " here."
	case r.Verdict == Unsure && len(r.Doubts) == 0:
		return "Perhaps: nothing is unsupported, but the catalogs differ."
	case r.Verdict == Unsure:
		return "Perhaps: nothing is known to be unsupported, but look at the " + review.Count(len(r.Doubts), "point") + " above."
	case r.Code == "":
		return "Yes: bunraku can take over this node's agent."
	case r.Node == "":
		return "Yes: bunraku can run this code, as far as " + review.Count(r.Compiled, "catalog") + " and a reading of the rest can show."
	}
	return "Yes: bunraku can take over this node."
}
