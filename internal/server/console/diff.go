package console

import (
	"fmt"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// maxDiffLines bounds one diff on a page.
const maxDiffLines = 1000

// diffLine is one line of a unified diff.
type diffLine struct {
	// Kind is "added", "removed", "kept" or "note".
	Kind, Sign, Text string
}

func isDiff(message string) bool {
	return strings.HasPrefix(strings.TrimLeft(message, "\n"), "--- ") && strings.Contains(message, "\n@@ -")
}

// diff takes a unified diff apart, without its heading of two file names and without secrets.
func (s secrets) diff(text string) []diffLine {
	if s.HidesText(text) {
		return []diffLine{{Kind: "note", Text: value.Redacted}}
	}
	if isDiff(text) {
		text = text[strings.Index(text, "\n@@ -")+1:]
	}
	var lines []diffLine
	var before, after strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		sign := line[:min(1, len(line))]
		kind, isContent := map[string]string{"+": "added", "-": "removed", " ": "kept"}[sign]
		if !isContent {
			lines = append(lines, diffLine{Kind: "note", Text: line})
			continue
		}
		lines = append(lines, diffLine{kind, sign, line[1:]})
		if sign != "+" {
			before.WriteString(line[1:] + "\n")
		}
		if sign != "-" {
			after.WriteString(line[1:] + "\n")
		}
	}
	// A secret of several lines is whole only within one side.
	scrub := s.LineScrubber(before.String(), after.String(), text)
	shown := lines[:min(len(lines), maxDiffLines)]
	for i, line := range shown {
		shown[i].Text = scrub(line.Text)
	}
	hideReplacedSecrets(shown)
	for i, line := range shown {
		shown[i].Text = clip(diag.Printable(withoutLikelySecrets(line.Text)), maxText)
	}
	if len(lines) > len(shown) {
		shown = append(shown, diffLine{Kind: "note", Text: fmt.Sprintf("… and %s more", count(len(lines)-len(shown), "line"))})
	}
	return shown
}

// hideReplacedSecrets hides the rest of each removed line that starts as an added one does up to a secret. It had the earlier one there.
// If the two lines end alike, that end stays, or it would seem to have been added.
func hideReplacedSecrets(lines []diffLine) {
	for _, added := range lines {
		start, end, hasSecret := strings.Cut(added.Text, value.Redacted)
		if added.Sign != "+" || !hasSecret {
			continue
		}
		for i, line := range lines {
			if line.Sign != "-" || !strings.HasPrefix(line.Text, start) {
				continue
			}
			lines[i].Text = start + value.Redacted
			if strings.HasSuffix(line.Text, end) {
				lines[i].Text += end
			}
		}
	}
}
