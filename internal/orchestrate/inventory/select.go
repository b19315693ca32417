package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bunraku/internal/glob"
)

// Select returns the targets that some words stand for, each once. A word lists
// groups, targets, aliases, patterns and URIs, with commas or blanks between them.
func (inv *Inventory) Select(words []string) ([]*Target, error) {
	var names []string
	for _, word := range words {
		for _, part := range splitList(word) {
			found, err := inv.expand(part)
			if err != nil {
				return nil, err
			}
			names = append(names, found...)
		}
	}
	return inv.Targets(names)
}

// Targets returns the target of each name, alias or URI, each once. Unlike Select it
// reads no name as a group or a pattern, so a node that is called "all" is one node.
func (inv *Inventory) Targets(names []string) ([]*Target, error) {
	var targets []*Target
	seen := map[string]bool{}
	for _, text := range names {
		name := cmp.Or(inv.aliases[text], withoutPassword(text))
		if seen[name] {
			continue
		}
		seen[name] = true
		target, err := inv.target(name, text)
		if err != nil {
			return nil, fmt.Errorf("the target %s: %w", name, err)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// splitList leaves alone the commas between braces and brackets.
func splitList(word string) []string {
	var parts []string
	start, depth := 0, 0
	for i, c := range word + "," {
		switch {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		case i == len(word), depth == 0 && isSeparator(c):
			parts = append(parts, strings.TrimFunc(word[start:i], isSeparator))
			start = i
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func (inv *Inventory) expand(word string) ([]string, error) {
	named := inv.groupByName[word]
	if named != nil {
		return named.allMembers(nil), nil
	}
	if inv.entries[word] != nil || !isPattern(word) {
		return []string{word}, nil
	}
	pattern := strings.ToLower(word)
	matches := func(name string) bool { return glob.Match(pattern, strings.ToLower(name)) }
	var names []string
	for _, g := range inv.groups {
		if matches(g.name) {
			names = g.allMembers(names)
		}
	}
	candidates := slices.Concat(inv.groupByName["all"].allMembers(nil), slices.Sorted(maps.Keys(inv.aliases)))
	for _, name := range candidates {
		if matches(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no target in the inventory matches %s", withoutPassword(word))
	}
	return names, nil
}

// isPattern tells a pattern from a URI, whose password or IPv6 address may have the same characters.
func isPattern(word string) bool {
	return strings.ContainsAny(word, "*?[{") && !strings.Contains(word, ":")
}

// allMembers appends the names of a group's targets and of its descendants'.
func (g *group) allMembers(names []string) []string {
	names = append(names, g.members...)
	for _, child := range g.children {
		names = child.allMembers(names)
	}
	return names
}
