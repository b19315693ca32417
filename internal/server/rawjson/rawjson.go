// Package rawjson works on JSON as text, without building values from it: the
// server stores and searches far more JSON than it ever needs to understand.
//
//	rawjson.go  checking, walking and rewriting
//	compare.go  order, equality and containment, as PostgreSQL's jsonb has them
//
// Only Check takes text that may be invalid.
package rawjson

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"bunraku/internal/limit"
	"bunraku/internal/value/json"
)

// Check returns an error unless text is one JSON value that nests within the limit.
func Check(text string) error {
	// The depth comes first, because validation recurses.
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '[', '{':
			depth++
			if limit.Nesting.Passed(depth) {
				return fmt.Errorf("it nests deeper than %w", limit.Nesting)
			}
		case ']', '}':
			depth--
		}
	}
	if !gjson.Valid(text) {
		return errors.New("it is not valid JSON")
	}
	return nil
}

// closingQuote returns where the string that opens at an offset ends, or the end of the text.
func closingQuote(text string, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}

// IsObject reports whether a value is an object.
func IsObject(text string) bool { return strings.HasPrefix(text, "{") }

// IsArray reports whether a value is an array.
func IsArray(text string) bool { return strings.HasPrefix(text, "[") }

// IsString reports whether a value is a string.
func IsString(text string) bool { return strings.HasPrefix(text, `"`) }

// Members yields an object's keys and values, or an array's values with empty keys. A scalar has none.
func Members(text string) iter.Seq2[string, string] {
	// As one function literal it is inlined, so that a loop over it allocates nothing.
	return func(yield func(key, value string) bool) {
		if IsObject(text) || IsArray(text) {
			gjson.Result{Type: gjson.JSON, Raw: text}.ForEachRaw(yield)
		}
	}
}

// Dig returns the value at a path, or "" if there is none. Digits are an index in an array, and a key in an object.
func Dig(text string, path ...string) string {
	for _, wanted := range path {
		index := -1
		if IsArray(text) {
			n, err := strconv.ParseUint(wanted, 10, 31)
			if err != nil {
				return ""
			}
			index = int(n)
		}
		found, at := "", 0
		for key, member := range Members(text) {
			if at == index || index < 0 && key == wanted {
				found = member
				break
			}
			at++
		}
		text = found
	}
	return text
}

// Text returns a string's content, "" for null, and any other value as PostgreSQL prints it.
func Text(text string) string {
	switch {
	case IsString(text):
		return gjson.Parse(text).Str
	case text == "null":
		return ""
	case IsObject(text) || IsArray(text):
		return string(Style{Sorted: true, Spaced: true}.Append(nil, text))
	}
	return text
}

// Clean replaces what PostgreSQL cannot hold in text: NUL, and bytes that are not UTF-8.
func Clean(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

// AppendString appends a text, cleaned, as a JSON string.
func AppendString(out []byte, text string) []byte { return json.AppendString(out, Clean(text)) }

// Style is a way to rewrite JSON. In each, strings are cleaned and have only
// the escapes that they need, so that both databases can read the result.
type Style struct {
	// Sorted puts keys in jsonb's order, so that equal objects have the same text.
	Sorted bool
	// Spaced puts a space after each comma and colon.
	Spaced bool
	// Replace, if set, may return other JSON for an object. It returns "" to keep it.
	Replace func(object string) string
}

// Member is one key of an object, and its value as JSON.
type Member struct{ Key, Value string }

// Append appends a value, rewritten.
func (s Style) Append(out []byte, text string) []byte {
	if s.Replace != nil && IsObject(text) {
		other := s.Replace(text)
		if other != "" {
			return s.Append(out, other)
		}
	}
	switch {
	case IsObject(text):
		return s.AppendObject(out, membersOf(text))
	case IsArray(text):
		out = append(out, '[')
		start := len(out)
		for _, item := range Members(text) {
			if len(out) > start {
				out = s.mark(out, ',')
			}
			out = s.Append(out, item)
		}
		return append(out, ']')
	case isOddString(text):
		return AppendString(out, Text(text))
	case isNumber(text) && (len(text) > 100 || strings.ContainsAny(text, "eE")):
		// PostgreSQL would fail every query that met a number beyond its range.
		x, _ := strconv.ParseFloat(text, 64)
		if math.IsInf(x, 0) {
			return AppendString(out, text)
		}
		return strconv.AppendFloat(out, x, 'e', -1, 64)
	}
	return append(out, text...)
}

// Rewrite returns what Append would append.
func (s Style) Rewrite(text string) string {
	if IsString(text) && !isOddString(text) {
		return text
	}
	return string(s.Append(make([]byte, 0, len(text)), text))
}

// isOddString holds for a string that may have a needless escape, or what Clean replaces.
func isOddString(text string) bool {
	return IsString(text) && (strings.Contains(text, `\u`) || strings.Contains(text, `\/`) || !utf8.ValidString(text))
}

// AppendObject appends an object of some members, which it may reorder.
func (s Style) AppendObject(out []byte, members []Member) []byte {
	if s.Sorted {
		SortMembers(members)
	}
	out = append(out, '{')
	for i, member := range members {
		if i > 0 {
			out = s.mark(out, ',')
		}
		out = s.mark(AppendString(out, member.Key), ':')
		out = s.Append(out, member.Value)
	}
	return append(out, '}')
}

func (s Style) mark(out []byte, mark byte) []byte {
	if s.Spaced {
		return append(out, mark, ' ')
	}
	return append(out, mark)
}

func membersOf(text string) []Member {
	members := make([]Member, 0, 8)
	for key, item := range Members(text) {
		members = append(members, Member{key, item})
	}
	return members
}

// SortMembers puts the shorter key first, as jsonb does.
func SortMembers(members []Member) {
	slices.SortStableFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), strings.Compare(a.Key, b.Key))
	})
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || '0' <= text[0] && text[0] <= '9')
}

// Leaves calls visit with each scalar within a value, and its path as a JSON
// array. Prefix is the start of that array, without the closing bracket.
func Leaves(prefix []byte, text string, visit func(path, leaf string)) {
	if !IsObject(text) && !IsArray(text) {
		visit(string(prefix)+"]", text)
		return
	}
	index := int64(0)
	for key, member := range Members(text) {
		path := append(prefix, ',')
		if IsArray(text) {
			path = strconv.AppendInt(path, index, 10)
		} else {
			path = AppendString(path, key)
		}
		Leaves(path, member, visit)
		index++
	}
}
