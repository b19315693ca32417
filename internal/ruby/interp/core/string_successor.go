package core

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func stringSuccessor(c *Call, s *String) string { return successor(c, s.Text()) }

// successor is succ, for text in ASCII.
func successor(c *Call, text string) string {
	if !rubyfmt.IsASCII(text) || strings.HasSuffix(text, "\x7f") {
		c.Unknown()
	}
	next := []byte(text)
	// carried is where the last letter or digit went round, as from z to a.
	carried := -1
	for i := len(next) - 1; i >= 0; i-- {
		if !isLetter(next[i]) && !isDigit(next[i]) {
			continue
		}
		// A carry crosses punctuation only from a letter to a letter, or from a digit to a digit.
		if carried > i+1 && isDigit(next[i]) != isDigit(next[carried]) {
			break
		}
		kind := strings.IndexByte("9zZ", next[i])
		if kind < 0 {
			next[i]++
			return string(next)
		}
		next[i] = "0aA"[kind]
		carried = i
	}
	switch {
	case carried >= 0:
		next = slices.Insert(next, carried, max(next[carried], '1'))
	case len(next) > 0:
		next[len(next)-1]++
	}
	return string(next)
}

func stringUpto(c *Call, s *String) (Object, error) {
	exclusive := interp.Truthy(c.ArgOr(1, interp.Nil))
	return s, countStrings(c, s, c.Arg(0), exclusive, func(item Object) error {
		_, err := c.Yield(item)
		return err
	})
}

// countStrings visits the strings of a range.
func countStrings(c *Call, from *String, to Object, exclusive bool, visit func(Object) error) error {
	first, last := from.Text(), textOf(c, from, to)
	if !isPrintableASCII(first+last) || from.Binary() {
		c.Unknown()
	}
	numbered := func(low, high int, text func(int) string) error {
		if exclusive {
			high--
		}
		return countIntegers(c, Int(low), Int(high), 1, func(n Object) error {
			item := text(int(n.(Int)))
			if !isPrintableASCII(item) {
				c.Unknown()
			}
			return visit(from.With(item))
		})
	}
	if len(first) == 1 && len(last) == 1 {
		return numbered(int(first[0]), int(last[0]), func(n int) string { return string(rune(n)) })
	}
	if isPlainNumber(first) && isPlainNumber(last) {
		low, lowErr := strconv.Atoi(first)
		high, highErr := strconv.Atoi(last)
		if lowErr != nil || highErr != nil {
			c.Unknown()
		}
		return numbered(low, high, func(n int) string { return fmt.Sprintf("%0*d", len(first), n) })
	}
	if first > last || exclusive && first == last {
		return nil
	}
	beyond := successor(c, last)
	for current := first; current != beyond; {
		c.Spend(1)
		err := visit(from.With(current))
		if err != nil || current == last {
			return err
		}
		current = successor(c, current)
		if exclusive && current == last || len(current) > len(last) || current == "" {
			break
		}
	}
	return nil
}

// isPlainNumber reports whether text is digits without a leading zero.
func isPlainNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == "" && (text[0] != '0' || len(text) == 1)
}
