package hiera

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/limit"
)

// globFiles returns the files that an absolute pattern matches, in the order
// of Ruby's Dir.glob, which is their priority. It knows *, ?, [a-z], {a,b} and **/.
func globFiles(pattern string) ([]string, error) {
	var g globber
	if g.walk("/", segmentsOf(pattern)); g.alternatives > limit.Expansion.Value() {
		return nil, fmt.Errorf("The glob '%s' has too many alternatives: %w", pattern, limit.Expansion)
	}
	return g.files, g.err
}

type globber struct {
	files        []string
	alternatives int
	// err is the first failure to read something that exists. To pass over it would give a lower level's values.
	err error
}

func (g *globber) note(err error) {
	if err != nil && g.err == nil && !host.IsAbsent(err) {
		g.err = fmt.Errorf("cannot search for data files: %w", err)
	}
}

func segmentsOf(pattern string) []string {
	return strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })
}

// expandBraces expands the first pair of braces, or returns nil.
func expandBraces(pattern string) []string {
	var choices []string
	open, start, depth := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				open, start = i, i+1
			}
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			choices = append(choices, pattern[start:i])
			for j, choice := range choices {
				choices[j] = pattern[:open] + choice + pattern[i+1:]
			}
			return choices
		}
	}
	return nil
}

func (g *globber) walk(path string, segments []string) {
	if len(segments) == 0 {
		info, err := os.Stat(path)
		g.note(err)
		if err == nil && !info.IsDir() {
			g.files = append(g.files, path)
		}
		return
	}
	here := segments
	for len(here) > 1 && here[0] == "**" {
		here = here[1:]
	}
	if i := strings.IndexAny(here[0], "*?[{"); i >= 0 && here[0][i] == '{' && g.walkAlternatives(path, segments) {
		return
	}
	if !strings.ContainsAny(segments[0], `*?[\`) {
		g.walk(filepath.Join(path, segments[0]), segments[1:])
		return
	}
	entries, err := os.ReadDir(path)
	g.note(err)
	for _, entry := range entries {
		name := entry.Name()
		if g.matches(here[0], name) {
			g.walk(filepath.Join(path, name), here[1:])
		}
		if len(here) < len(segments) && entry.IsDir() && name[0] != '.' {
			g.walk(filepath.Join(path, name), segments)
		}
	}
}

// walkAlternatives tries the choices of braces in their written order. Ruby
// does so unless a wildcard comes before them in the same name.
func (g *globber) walkAlternatives(path string, segments []string) bool {
	choices := expandBraces(strings.Join(segments, "/"))
	for _, choice := range choices {
		if g.alternatives++; g.alternatives <= limit.Expansion.Value() {
			g.walk(path, segmentsOf(choice))
		}
	}
	return choices != nil
}

func (g *globber) matches(pattern, name string) bool {
	if choices := expandBraces(pattern); choices != nil {
		g.alternatives++
		return g.alternatives <= limit.Expansion.Value() && slices.ContainsFunc(choices, func(choice string) bool { return g.matches(choice, name) })
	}
	matches, _ := filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // as in Ruby, a bad pattern matches nothing
	return matches && (name[0] != '.' || strings.HasPrefix(pattern, "."))
}
