package stdlib

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/glob"
	"bunraku/internal/ruby/interp"
)

// globArgs finds the paths for the pattern, or the array of patterns, in the first argument.
func globArgs(c *call) []string {
	patterns := []object{c.Arg(0)}
	list, isList := c.Arg(0).(*interp.Array)
	if isList {
		patterns = list.Items()
	}
	var found []string
	for _, item := range patterns {
		pattern := pathOf(item)
		if strings.Contains(pattern, `\`) || strings.Contains(pattern, "**") && strings.Contains(pattern, "{") {
			c.Unknown()
		}
		declineOddGlob(c, pattern)
		found = append(found, glob.Find(callTree{c}, pattern)...)
	}
	c.AllowItems(len(found))
	return found
}

// declineOddGlob leaves to Ruby the patterns whose matches or order depend on its version.
func declineOddGlob(c *call, pattern string) {
	c.Spend(1)
	before, rest, hasBraces := strings.Cut(pattern, "{")
	if hasBraces {
		inside, _, closed := strings.Cut(rest, "}")
		if !closed || strings.ContainsAny(inside, "{[") || hasWildcard(before[:strings.LastIndex(before, "/")+1]) {
			c.Unknown()
		}
		for _, choice := range glob.ExpandBraces(pattern) {
			declineOddGlob(c, choice)
		}
		return
	}
	segments := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	for i, segment := range segments {
		interp.Exactly(glob.CheckName(segment))
		isLast := i == len(segments)-1
		switch {
		case segment == "" && (!isLast || i == 0), strings.HasPrefix(segment, ".") && hasWildcard(segment):
			c.Unknown()
		case segment == "**" && !isLast && (i != len(segments)-2 || strings.Trim(segments[i+1], ".") == ""):
			c.Unknown()
		}
	}
}

func hasWildcard(segment string) bool { return strings.ContainsAny(segment, "*?[") }

// callTree implements glob.Tree in the working folder of a call.
type callTree struct{ *call }

// List has no entries for what cannot be listed, as in Ruby.
func (t callTree) List(folder string) []os.DirEntry {
	entries, _ := os.ReadDir(locate(t.call, folder+"."))
	t.Spend(1 + len(entries))
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !utf8.ValidString(entry.Name()) }) {
		interp.Decline("a file name that is not text in UTF-8")
	}
	return entries
}

func (t callTree) Exists(path string) bool {
	_, err := os.Lstat(locate(t.call, path))
	return err == nil
}

func (t callTree) Branch() bool {
	t.Spend(1)
	return true
}
