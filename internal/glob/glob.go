// Package glob finds paths as Ruby's Dir.glob does, and in its order, which for Hiera
// is their priority. It knows *, ?, [a-z], {a,b}, **/ and the backslash.
package glob

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Tree is where paths are sought. Its callers differ in what they make of a
// folder that cannot be read, and in how they bound the work.
type Tree interface {
	// List returns a folder's entries, sorted. The folder is "" or ends in a slash.
	List(folder string) []os.DirEntry
	// Exists reports whether a path that no listing has shown is there.
	Exists(path string) bool
	// Branch is called for each choice between braces, and reports whether to try it.
	Branch() bool
}

// Find returns the paths that a pattern matches, spelt as the pattern spells them.
func Find(tree Tree, pattern string) []string {
	s := &search{tree: tree}
	s.walk("", pattern)
	return s.found
}

type search struct {
	tree  Tree
	found []string
}

// walk matches a pattern beneath a folder, which is "" or ends in a slash.
func (s *search) walk(folder, pattern string) {
	name, rest, hasMore := cutName(pattern)
	choices := ExpandBraces(name)
	switch {
	case choices != nil:
		// The choices come in their written order, each with all its matches.
		for _, choice := range choices {
			if s.tree.Branch() {
				s.walk(folder, choice+pattern[len(name):])
			}
		}
	case name == "**" && hasMore:
		for strings.HasPrefix(rest, "**/") {
			rest = rest[len("**/"):]
		}
		s.walkListing(folder, rest, true)
	case strings.ContainsAny(name, `*?[\`):
		s.walkListing(folder, pattern, false)
	case hasMore:
		s.walk(folder+name+"/", rest)
	case s.tree.Exists(folder + name):
		s.found = append(s.found, folder+name)
	}
}

// walkListing matches a pattern's first name against a folder's entries. At any depth it enters
// neither hidden folders nor links, and there braces only choose among names, which stay sorted.
func (s *search) walkListing(folder, pattern string, atAnyDepth bool) {
	name, rest, hasMore := cutName(pattern)
	for _, entry := range s.tree.List(folder) {
		found := folder + entry.Name()
		switch {
		case !match(name, entry.Name(), s.tree.Branch):
		case hasMore:
			s.walk(found+"/", rest)
		default:
			s.found = append(s.found, found)
		}
		if atAnyDepth && entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			s.walkListing(found+"/", pattern, true)
		}
	}
}

// cutName cuts a pattern at its first slash that is not between braces.
func cutName(pattern string) (name, rest string, hasMore bool) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '/' && depth == 0:
			return pattern[:i], pattern[i+1:], true
		}
	}
	return pattern, "", false
}

// ExpandBraces returns a pattern with its first pair of braces replaced by each
// choice, or nil if it has no pair.
func ExpandBraces(pattern string) []string {
	var choices []string
	open, start, depth := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0:
			open, start, depth = i, i+1, 1
		case c == '{':
			depth++
		case c == ',' && depth == 1:
			choices = append(choices, pattern[start:i])
			start = i + 1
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

// Match reports whether one name fits a pattern. No wildcard matches the dot
// that a name starts with, and a malformed pattern matches nothing.
func Match(pattern, name string) bool { return match(pattern, name, func() bool { return true }) }

func match(pattern, name string, branch func() bool) bool {
	choices := ExpandBraces(pattern)
	if choices != nil {
		return branch() && slices.ContainsFunc(choices, func(choice string) bool { return match(choice, name, branch) })
	}
	matched, _ := path.Match(inGoSyntax(pattern), name)
	return matched && (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, "."))
}

// CheckName fails for a name's pattern that Match takes as malformed. Ruby accepts a few of those, such as [a-].
func CheckName(pattern string) error {
	_, err := path.Match(inGoSyntax(pattern), "")
	return err
}

func inGoSyntax(pattern string) string { return strings.ReplaceAll(pattern, "[!", "[^") }
