package compiler

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bunraku/internal/value"
)

// tagSet holds tags in lower case, in the order that they were added.
type tagSet []string

// ownTags is how many tags most resources have besides their container's, at most.
const ownTags = 4

// add adds the tags in a value or in nested arrays.
func (t *tagSet) add(v value.Value) error {
	if v == value.Undef {
		return nil
	}
	for _, item := range value.Flatten(v) {
		if item != value.Undef && !t.addIfValid(item.String()) {
			return fmt.Errorf("Invalid tag '%s'", strings.ToLower(item.String()))
		}
	}
	return nil
}

// addIfValid adds a tag, and each segment of one such as "apache::vhost".
func (t *tagSet) addIfValid(tag string) bool {
	if !isPlainTag(tag) {
		if !isTag(tag) {
			return false
		}
		tag = strings.ToLower(tag)
	}
	if t.put(tag) && strings.Contains(tag, "::") {
		for strings.HasSuffix(tag, "::") {
			tag = strings.TrimSuffix(tag, "::")
		}
		for segment := range strings.SplitSeq(tag, "::") {
			t.put(segment)
		}
	}
	return true
}

func (t *tagSet) put(tag string) bool {
	if slices.Contains(*t, tag) {
		return false
	}
	*t = append(*t, tag)
	return true
}

func (t *tagSet) merge(tags tagSet) {
	// The tags differ from each other, so each is compared only with those that were here before.
	own := *t
	*t = slices.Grow(own, len(tags))
	for _, tag := range tags {
		if !slices.Contains(own, tag) {
			*t = append(*t, tag)
		}
	}
}

// catalogTags is a tagSet for the thousands of tags that a catalog may have.
type catalogTags struct {
	list []string
	has  map[string]bool
}

func (t *catalogTags) merge(tags tagSet) {
	if t.has == nil {
		t.has = map[string]bool{}
	}
	for _, tag := range tags {
		if !t.has[tag] {
			t.list, t.has[tag] = append(t.list, tag), true
		}
	}
}

// isPlainTag holds for most tags: those in lower-case ASCII.
func isPlainTag(text string) bool {
	for i := range len(text) {
		c := text[i]
		word := 'a' <= c && c <= 'z' || c == '_' || '0' <= c && c <= '9'
		if !word && (i == 0 || c != ':' && c != '.' && c != '-') {
			return false
		}
	}
	return text != ""
}

// isTag follows Puppet's pattern, which lets one newline end a tag.
func isTag(text string) bool {
	text = strings.TrimSuffix(text, "\n")
	for i, r := range text {
		word := 'a' <= r && r <= 'z' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Nl, unicode.Other_Alphabetic)
		if !word && (i == 0 || r != ':' && r != '.' && r != '-') {
			return false
		}
	}
	return text != ""
}
