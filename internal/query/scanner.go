package query

import (
	"fmt"
	"strconv"
	"strings"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// scanner reads the smallest parts of PQL. What a character means depends on
// where it stands, as in a dotted path, so there is no list of tokens.
type scanner struct {
	text string
	at   int
	// inAST says that the text is one field of an AST.
	inAST bool
}

func (s *scanner) rest() string { return s.text[s.at:] }

// place passes over spaces, and returns the At of what follows.
func (s *scanner) place() int {
	s.at = len(s.text) - len(strings.TrimLeft(s.rest(), " \t\r\n\f\v"))
	return s.at + 1
}

// skip passes over a mark if it comes next, with no space before it.
func (s *scanner) skip(mark string) bool {
	found := strings.HasPrefix(s.rest(), mark)
	if found {
		s.at += len(mark)
	}
	return found
}

// take is skip, after any spaces.
func (s *scanner) take(mark string) bool {
	s.place()
	return s.skip(mark)
}

// sees reports whether a mark comes next, after any spaces.
func (s *scanner) sees(mark string) bool {
	s.place()
	return strings.HasPrefix(s.rest(), mark)
}

func (s *scanner) require(mark string) error {
	if !s.take(mark) {
		return s.expected("'" + mark + "'")
	}
	return nil
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// word returns an empty name if no word comes next.
func (s *scanner) word() Name {
	at := s.place()
	for s.at < len(s.text) && isWordByte(s.text[s.at]) {
		s.at++
	}
	return Name{s.text[at-1 : s.at], at}
}

// keywords passes over some words if they all come next.
func (s *scanner) keywords(words ...string) bool {
	start := s.at
	for _, wanted := range words {
		found := s.word()
		if found.Text != wanted {
			s.at = start
			return false
		}
	}
	return true
}

func (s *scanner) digits() string {
	start := s.at
	s.at = len(s.text) - len(strings.TrimLeft(s.rest(), "0123456789"))
	return s.text[start:s.at]
}

// through returns the text before a closing mark, and passes over both.
func (s *scanner) through(mark string) (string, error) {
	inside, _, closed := strings.Cut(s.rest(), mark)
	if !closed {
		return "", Errorf(s.at, "this quotation mark is never closed")
	}
	s.at += len(inside) + len(mark)
	return inside, nil
}

func (s *scanner) expected(what string) error {
	at := s.place()
	found := "the end of the query"
	word := s.word()
	if word.Text != "" {
		found = fmt.Sprintf("%.100q", word.Text)
	} else if s.rest() != "" {
		found = fmt.Sprintf("%.1q", s.rest())
	}
	return Errorf(at, "expected %s, but found %s", what, found)
}

// quoted reads a string. Double quotes take JSON's escapes, and single quotes only \'.
func (s *scanner) quoted() (string, error) {
	at := s.place()
	if !s.skip(`"`) && !s.skip(`'`) {
		return "", s.expected("a quoted string")
	}
	quote := s.text[at-1]
	for s.at < len(s.text) && s.text[s.at] != quote {
		if s.text[s.at] == '\\' {
			s.at++
		}
		s.at++
	}
	if s.at >= len(s.text) {
		return "", Errorf(at, "this string is never closed")
	}
	inside := s.text[at:s.at]
	s.at++
	if quote == '\'' {
		return strings.ReplaceAll(inside, `\'`, `'`), nil
	}
	return unescape(inside, at)
}

// unescape reads JSON's escapes. Any other backslash stays, so that "\d" is still a pattern.
func unescape(inside string, at int) (string, error) {
	if !strings.Contains(inside, `\`) {
		return inside, nil
	}
	literal := []byte{'"'}
	for i := 0; i < len(inside); i++ {
		c := inside[i]
		switch {
		case c < ' ':
			literal = fmt.Appendf(literal, `\u%04x`, c)
		case c != '\\':
			literal = append(literal, c)
		case strings.IndexByte(`"\/bfnrtu`, inside[i+1]) >= 0:
			i++
			literal = append(literal, c, inside[i])
		default:
			literal = append(literal, c, c)
		}
	}
	text, err := json.ParseString(string(literal) + `"`)
	if err != nil {
		return "", Errorf(at, `this string has a \u without four hexadecimal digits`)
	}
	return text.String(), nil
}

func (s *scanner) number() (value.Value, error) {
	at := s.place()
	s.skip("-")
	whole := s.digits()
	if whole == "" {
		s.at = at - 1
		return nil, s.expected("a quoted string, a number, true or false")
	}
	if s.skip(".") {
		s.digits()
	}
	if s.skip("e") || s.skip("E") {
		_ = s.skip("-") || s.skip("+")
		s.digits()
	}
	text := s.text[at-1 : s.at]
	integer, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return value.Int(integer), nil
	}
	fraction, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, Errorf(at, "%.100q is not a number that can be held", text)
	}
	return value.Float(fraction), nil
}
