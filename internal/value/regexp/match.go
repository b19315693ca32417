package regexp

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// Match is one place where a pattern matched.
type Match struct {
	re      *Regexp
	subject string
	// bounds holds each group's first and last byte offset, or -1 twice.
	bounds []int
}

// Len returns the number of groups, counting the whole match as group 0.
func (m *Match) Len() int { return len(m.bounds) / 2 }

// Group returns the text of group i, and whether that group took part.
func (m *Match) Group(i int) (string, bool) {
	start, end, ok := m.Bounds(i)
	return m.subject[start:end], ok
}

// Bounds returns the byte offsets of group i, and whether that group took part.
func (m *Match) Bounds(i int) (start, end int, ok bool) {
	if i < 0 || i >= m.Len() || m.bounds[2*i] < 0 {
		return 0, 0, false
	}
	return m.bounds[2*i], m.bounds[2*i+1], true
}

// Index returns the number of the last group of that name to take part, else
// that of any group of that name, else -1.
func (m *Match) Index(name string) int {
	found := -1
	for i, other := range m.re.names {
		if other == name && name != "" && (found < 0 || m.bounds[2*i+2] >= 0) {
			found = i + 1
		}
	}
	return found
}

// Values returns every group, with undef for those that took no part.
func (m *Match) Values() value.Array {
	out := make(value.Array, m.Len())
	for i := range out {
		out[i] = value.Undef
		if text, ok := m.Group(i); ok {
			out[i] = value.String(text)
		}
	}
	return out
}

// Start returns the byte offset of the match.
func (m *Match) Start() int { return m.bounds[0] }

// End returns the byte offset after the match.
func (m *Match) End() int { return m.bounds[1] }

// Text returns the whole match.
func (m *Match) Text() string { return m.subject[m.Start():m.End()] }

// Before returns the subject up to the match.
func (m *Match) Before() string { return m.subject[:m.Start()] }

// After returns the subject from the end of the match.
func (m *Match) After() string { return m.subject[m.End():] }

// Matches reports whether the pattern matches anywhere in s.
func (re *Regexp) Matches(s string) (bool, error) {
	if re.recursive {
		m, err := re.Match(s)
		return m != nil, err
	}
	if re.surelyMisses(s) {
		return false, nil
	}
	return re.verdicts.of(s, re.engineMatches)
}

func (re *Regexp) engineMatches(s string) (bool, error) {
	engine, err := re.engine(isASCII(s))
	if err != nil {
		return false, err
	}
	found, err := engine.MatchString(s)
	return found, re.failure(err)
}

// Match returns the first match in s, or nil.
func (re *Regexp) Match(s string) (*Match, error) { return re.MatchFrom(s, 0) }

// MatchFrom returns the first match at or after a byte offset, or nil.
func (re *Regexp) MatchFrom(s string, offset int) (*Match, error) {
	var first *Match
	err := re.search(s, offset, func(m *Match) bool { first = m; return false })
	return first, err
}

// All returns the successive matches in s, as scan finds them.
func (re *Regexp) All(s string) ([]*Match, error) {
	var all []*Match
	err := re.search(s, 0, func(m *Match) bool { all = append(all, m); return true })
	return all, err
}

// search yields successive matches. A byte that is not UTF-8 counts as one
// character, and is kept as it is in every result.
func (re *Regexp) search(s string, from int, yield func(*Match) bool) error {
	if re.literal != nil && *re.literal != "" {
		return re.searchLiteral(s, from, yield)
	}
	whole := from == 0
	if whole && re.surelyMisses(s) {
		return nil
	}
	decoded := decode(s)
	defer decodedSubjects.Put(decoded)
	ascii, offsets := decoded.ascii, decoded.offsets
	engine, err := re.engine(ascii)
	if err != nil {
		return err
	}
	if !ascii {
		from, _ = slices.BinarySearch(offsets, from)
	}
	var refusal error
	matches := 0
	err = engine.FindRunesMatches(decoded.characters, from, func(view regexp2.MatchView) bool {
		if _, _, cut := view.GroupRange(len(re.names) + cutMark); cut {
			refusal = errors.New("its subexpression calls nest too deep")
			return false
		}
		if matches++; limit.Expansion.Passed(matches) {
			refusal = fmt.Errorf("it matches too often: %w", limit.Expansion)
			return false
		}
		bounds := make([]int, 0, 2*len(re.names)+2)
		for group := range len(re.names) + 1 {
			switch at, length, ok := view.GroupRange(group); {
			case !ok:
				bounds = append(bounds, -1, -1)
			case ascii:
				bounds = append(bounds, at, at+length)
			default:
				bounds = append(bounds, offsets[at], offsets[at+length])
			}
		}
		if at, _, ok := view.GroupRange(len(re.names) + keepMark); ok {
			if bounds[0] = at; !ascii {
				bounds[0] = offsets[at]
			}
		}
		return yield(&Match{re: re, subject: s, bounds: bounds})
	})
	err = errors.Join(err, refusal)
	if whole && matches == 0 && err == nil {
		re.noteMiss(s)
	}
	return re.failure(err)
}

// subject is a text as the engine reads it.
type subject struct {
	text       string
	ascii      bool
	characters []rune
	// offsets holds each character's byte offset and then the length, unless the text is ASCII.
	offsets []int
}

// decodedSubjects keeps the last text decoded, since code often searches one text many
// times over, and to decode it each time would take time by the square of its length.
var decodedSubjects = sync.Pool{New: func() any { return &subject{ascii: true} }}

func decode(text string) *subject {
	s := decodedSubjects.Get().(*subject)
	if s.text == text {
		return s
	}
	s.text, s.ascii = text, isASCII(text)
	s.characters, s.offsets = slices.Grow(s.characters[:0], len(text)), s.offsets[:0]
	for at, r := range text {
		s.characters = append(s.characters, r)
		if !s.ascii {
			s.offsets = append(s.offsets, at)
		}
	}
	if !s.ascii {
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

// failure words the engine's errors, which quote the subject: it may be a secret.
func (re *Regexp) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, regexp2.ErrMatchTimeout):
		return fmt.Errorf("the pattern %s backtracks too much: %w", re, limit.PatternSeconds)
	}
	return fmt.Errorf("cannot match the pattern %s: %w", re, err)
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
