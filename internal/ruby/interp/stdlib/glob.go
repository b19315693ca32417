package stdlib

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
)

// globArgs finds the paths for the pattern, or the array of patterns, in the first argument.
func globArgs(c *call) []string {
	patterns := []object{c.Arg(0)}
	list, isList := c.Arg(0).(*interp.Array)
	if isList {
		patterns = list.Items()
	}
	g := globber{call: c}
	for _, item := range patterns {
		pattern := pathOf(item)
		isRecursive := strings.Contains(pattern, "**")
		if strings.Contains(pattern, `\`) || strings.Contains(pattern, "//") || isRecursive && strings.Contains(pattern, "{") {
			c.Unknown()
		}
		g.expand(pattern)
	}
	c.AllowItems(len(g.found))
	return g.found
}

type globber struct {
	*call
	found []string
}

// expand searches for each choice between braces in turn.
func (g *globber) expand(pattern string) {
	g.Spend(1)
	before, rest, hasBraces := strings.Cut(pattern, "{")
	if !hasBraces {
		g.search(pattern)
		return
	}
	choices, after, closed := strings.Cut(rest, "}")
	// Ruby sorts across the choices if an earlier directory has a wildcard.
	if !closed || strings.ContainsAny(choices, "{[") || strings.ContainsAny(before[:strings.LastIndex(before, "/")+1], "*?[") {
		g.Unknown()
	}
	for choice := range strings.SplitSeq(choices, ",") {
		g.expand(before + choice + after)
	}
}

func (g *globber) search(pattern string) {
	segments := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	for i, segment := range segments {
		isLast := i == len(segments)-1
		switch {
		case segment == "" && (!isLast || i == 0), segment != "" && segment[0] == '.' && hasWildcard(segment):
			g.Unknown()
		case segment == "**" && !isLast && (i != len(segments)-2 || strings.Trim(segments[i+1], ".") == ""):
			g.Unknown()
		}
	}
	prefix := ""
	if path.IsAbs(pattern) {
		prefix = "/"
	}
	g.descend(prefix, segments)
}

func hasWildcard(segment string) bool { return strings.ContainsAny(segment, "*?[") }

// descend matches segments beneath a prefix, which is empty or ends with a slash.
func (g *globber) descend(prefix string, segments []string) {
	g.Spend(1)
	segment, rest := segments[0], segments[1:]
	switch {
	case segment == "**" && len(rest) > 0:
		g.walk(prefix, rest[0])
	case hasWildcard(segment):
		for _, entry := range g.entries(prefix) {
			if g.matches(segment, entry.Name()) {
				g.reach(prefix+entry.Name(), rest)
			}
		}
	default:
		_, err := os.Lstat(locate(g.call, prefix+segment))
		if err == nil {
			g.reach(prefix+segment, rest)
		}
	}
}

func (g *globber) reach(found string, rest []string) {
	if len(rest) == 0 {
		g.found = append(g.found, found)
		return
	}
	g.descend(found+"/", rest)
}

// walk matches names at any depth, and enters neither hidden directories nor links.
func (g *globber) walk(prefix, segment string) {
	for _, entry := range g.entries(prefix) {
		if g.matches(segment, entry.Name()) {
			g.found = append(g.found, prefix+entry.Name())
		}
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			g.walk(prefix+entry.Name()+"/", segment)
		}
	}
}

// entries is sorted. As in Ruby, what cannot be listed has none.
func (g *globber) entries(prefix string) []os.DirEntry {
	entries, _ := os.ReadDir(locate(g.call, prefix+"."))
	g.Spend(len(entries))
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !utf8.ValidString(entry.Name()) }) {
		interp.Decline("a file name that is not text in UTF-8")
	}
	return entries
}

// matches never lets a wildcard match the dot that a name starts with.
func (g *globber) matches(segment, name string) bool {
	matched, err := path.Match(strings.ReplaceAll(segment, "[!", "[^"), name)
	interp.Exactly(err)
	return matched && (name[0] != '.' || segment[0] == '.')
}
