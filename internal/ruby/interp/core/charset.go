package core

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
)

// characterSet is an argument of tr and its like: characters and ranges, perhaps after ^.
type characterSet struct {
	spans   []codeSpan
	negated bool
}

type codeSpan struct{ first, last rune }

func characterSetOf(c *Call, s *String, v Object, mayNegate bool) characterSet {
	var set characterSet
	text := textOf(c, s, v)
	if mayNegate && len(text) > 1 {
		text, set.negated = strings.CutPrefix(text, "^")
	}
	for codes := charactersOf(c, s.With(text)).codes(); len(codes) > 0; codes = codes[1:] {
		if codes[0] == '\\' && len(codes) > 1 {
			codes = codes[1:]
		}
		first := codes[0]
		if len(codes) > 2 && codes[1] == '-' {
			codes = codes[2:]
			// Ruby refuses a range that runs backwards, and reads one of a single character twice.
			if codes[0] <= first {
				c.Unknown()
			}
		}
		set.spans = append(set.spans, codeSpan{first, codes[0]})
	}
	c.Spend(len(set.spans) * len(s.Text()) / bytesPerStep)
	return set
}

// index returns the last position of a character in the set, or -1. In a negated set it is beyond all.
func (set characterSet) index(code rune) int {
	found, before := -1, 0
	for _, span := range set.spans {
		if span.first <= code && code <= span.last {
			found = before + int(code-span.first)
		}
		before += int(span.last-span.first) + 1
	}
	switch {
	case !set.negated:
		return found
	case found < 0:
		return farthest
	}
	return -1
}

// at returns the character at a position, or the last if there are too few.
func (set characterSet) at(i int) rune {
	for _, span := range set.spans {
		if i <= int(span.last-span.first) {
			return span.first + rune(i)
		}
		i -= int(span.last-span.first) + 1
	}
	return set.spans[len(set.spans)-1].last
}

// selector returns a test for the characters that are in the set of every argument.
func selector(c *Call, s *String) func(rune) bool {
	var sets []characterSet
	for _, arg := range c.Rest(0) {
		sets = append(sets, characterSetOf(c, s, arg, true))
	}
	return func(code rune) bool {
		return !slices.ContainsFunc(sets, func(set characterSet) bool { return set.index(code) < 0 })
	}
}

func countCharacters(c *Call, s *String) Object {
	c.Arg(0)
	codes := charactersOf(c, s).codes()
	return Int(len(codes) - len(slices.DeleteFunc(codes, selector(c, s))))
}

func deleteCharacters(c *Call, s *String) string {
	c.Arg(0)
	return fromCodes(s, slices.DeleteFunc(charactersOf(c, s).codes(), selector(c, s)))
}

func squeeze(c *Call, s *String) string {
	selected := selector(c, s)
	return fromCodes(s, slices.CompactFunc(charactersOf(c, s).codes(), func(a, b rune) bool { return a == b && selected(a) }))
}

// translate is tr, or tr_s if it squeezes.
func translate(c *Call, s *String, squeezes bool) (string, bool, error) {
	sources, targets := characterSetOf(c, s, c.Arg(0), true), characterSetOf(c, s, c.Arg(1), false)
	codes := charactersOf(c, s).codes()
	out := codes[:0]
	matched, previous := false, rune(-1)
	for _, code := range codes {
		at := sources.index(code)
		if at < 0 {
			out = append(out, code)
			previous = -1
			continue
		}
		matched = true
		if len(targets.spans) == 0 {
			continue
		}
		code = targets.at(at)
		// With a negated set, Ruby writes only one byte of a character into text that is ASCII.
		if !utf8.ValidRune(code) || sources.negated && code >= utf8.RuneSelf {
			c.Unknown()
		}
		if !squeezes || code != previous {
			out = append(out, code)
		}
		previous = code
	}
	text := fromCodes(s, out)
	if matched && text == s.Text() && strings.HasSuffix(c.Name, "!") {
		interp.Decline("%s that replaces a character with itself", c.Name)
	}
	return text, matched, nil
}
