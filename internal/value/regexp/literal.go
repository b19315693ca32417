package regexp

import (
	"fmt"
	"strings"

	"bunraku/internal/limit"
)

// Literal returns a pattern that matches exactly some text. Searching for it builds no matcher.
func Literal(text string) *Regexp { return &Regexp{source: Escape(text), literal: &text} }

// IsLiteral reports whether the pattern was made by Literal.
func (re *Regexp) IsLiteral() bool { return re.literal != nil }

// searchLiteral is search for text that is not empty.
func (re *Regexp) searchLiteral(s string, from int, yield func(*Match) bool) error {
	for matches := 1; ; matches++ {
		at := strings.Index(s[from:], *re.literal)
		if at < 0 {
			return nil
		}
		if limit.Expansion.Passed(matches) {
			return re.failure(fmt.Errorf("it matches too often: %w", limit.Expansion))
		}
		start := from + at
		from = start + len(*re.literal)
		if !yield(&Match{re: re, subject: s, bounds: []int{start, from}}) {
			return nil
		}
	}
}
