package core

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/regexp"
	"bunraku/internal/value/rubyfmt"
)

func regexpDefinitions() []interp.Definition {
	return []interp.Definition{{
		Class: interp.RegexpClass,
		Constants: map[string]interp.Constant{
			"IGNORECASE": constant(Int(regexp.IgnoreCase)),
			"EXTENDED":   constant(Int(regexp.Extended)),
			"MULTILINE":  constant(Int(regexp.Multiline)),
		},
		ClassMethods: methods(table{
			"new compile":  newRegexp,
			"escape quote": escapeRegexp,
			"union":        unionOfPatterns,
			"last_match":   lastMatch,
			"try_convert":  tryConvert(interp.RegexpClass),
		}),
		Methods: methods(table{
			"== eql?":        plain(regexpEqual),
			"===":            plain(regexpCaseEqual),
			"=~":             plain(regexpMatchOperator),
			"match":          on(regexpMatch),
			"match?":         plain(regexpMatches),
			"source":         plain(func(_ *Call, re *interp.Regexp) Object { return interp.NewString(re.Source()) }),
			"to_s":           plain(func(_ *Call, re *interp.Regexp) Object { return interp.NewString(re.Embedded()) }),
			"inspect":        plain(func(_ *Call, re *interp.Regexp) Object { return interp.NewString(re.Inspect()) }),
			"casefold?":      plain(func(_ *Call, re *interp.Regexp) Object { return Bool(re.Flags()&regexp.IgnoreCase != 0) }),
			"names":          plain(func(_ *Call, re *interp.Regexp) Object { return interp.Strings(groupNames(re)) }),
			"named_captures": plain(groupNumbers),
			"options":        plain(regexpOptions),
		}),
	}}
}

// searchable returns the text of a subject. It declines what Ruby's patterns treat otherwise than ours:
// bytes that are not UTF-8, and letters whose other case is two letters.
func searchable(c *Call, re *interp.Regexp, s *String) string {
	const bytesPerSearchStep = 64
	text := charactersOf(c, s)
	c.Spend(len(text.text) / bytesPerSearchStep)
	if re.IsLiteral() && re.Source() != "" {
		return text.text
	}
	if s.Binary() && !rubyfmt.IsASCII(text.text) {
		interp.Decline("a pattern on binary text")
	}
	if text.wide && strings.ContainsFunc(text.text, foldsToSeveral) && mayIgnoreCase(re) {
		interp.Decline("a pattern that ignores case, on this text")
	}
	return text.text
}

func foldsToSeveral(r rune) bool {
	return r >= utf8.RuneSelf && unicode.IsLetter(r) &&
		(r == 'ẞ' || r == 'İ' || utf8.RuneCountInString(rubyfmt.Upcase(string(r))) > 1)
}

func mayIgnoreCase(re *interp.Regexp) bool {
	return re.Flags()&regexp.IgnoreCase != 0 || strings.Contains(re.Source(), "(?")
}

// withoutKeep declines a pattern with \K or \G, for a method that needs to know where a search began.
func withoutKeep(c *Call, re *interp.Regexp) *interp.Regexp {
	if strings.Contains(re.Source(), `\K`) || strings.Contains(re.Source(), `\G`) {
		c.Unknown()
	}
	return re
}

// find returns the first match from a byte on, or Go's nil.
func find(c *Call, re *interp.Regexp, s *String, from int) *interp.MatchData {
	m, err := re.MatchFrom(searchable(c, re, s), from)
	interp.Exactly(err)
	if m == nil {
		return nil
	}
	return &interp.MatchData{Match: m, Pattern: re, Binary: s.Binary()}
}

// search is find, and sets $~.
func search(c *Call, re *interp.Regexp, s *String, from int) *interp.MatchData {
	m := find(c, re, s, from)
	c.SetMatch(m)
	return m
}

// searchBack finds the last match that begins at or before a byte, and sets $~.
func searchBack(c *Call, re *interp.Regexp, s *String, latest int) *interp.MatchData {
	withoutKeep(c, re)
	var last *interp.MatchData
	// The search starts twice as far back each time, so that a match near the end is found without reading the rest.
	for reach := 1; last == nil && reach < 2*(latest+1); reach *= 2 {
		for from := max(latest+1-reach, 0); from <= latest; from = last.Start() + 1 {
			m := find(c, re, s, from)
			if m == nil || m.Start() > latest {
				break
			}
			last = m
		}
	}
	c.SetMatch(last)
	return last
}

func firstMatch(c *Call, re *interp.Regexp, s *String) []*regexp.Match {
	m := find(c, re, s, 0)
	if m == nil {
		return nil
	}
	return []*regexp.Match{m.Match}
}

func allMatches(c *Call, re *interp.Regexp, s *String) []*regexp.Match {
	all, err := re.All(searchable(c, re, s))
	interp.Exactly(err)
	c.Spend(len(all) / 4)
	return all
}

// startArg reads the character at which match begins, as a byte. It reports false if that is before the string.
func startArg(c *Call, s *String) (int, bool) {
	if !c.Has(1) {
		return 0, true
	}
	text := charactersOf(c, s)
	start := absolute(indexArg(c, 1), text.length())
	if start > text.length() {
		c.Unknown()
	}
	return text.offset(max(start, 0)), start >= 0
}

// match is the method of that name, whichever side the pattern is on.
func match(c *Call, re *interp.Regexp, s *String) (Object, error) {
	block := c.Block()
	from, inside := startArg(c, s)
	if !inside {
		c.SetMatch(nil)
		return interp.Nil, nil
	}
	m := search(c, re, s, from)
	switch {
	case m == nil:
		return interp.Nil, nil
	case block != nil:
		return c.Yield(m)
	}
	return m, nil
}

// matches is match?, which leaves $~ alone.
func matches(c *Call, re *interp.Regexp, s *String) Object {
	from, inside := startArg(c, s)
	if from > 0 || !inside {
		return Bool(inside && find(c, re, s, from) != nil)
	}
	found, err := re.Matches(searchable(c, re, s))
	interp.Exactly(err)
	return Bool(found)
}

// subjectArg reads a String or a Symbol.
func subjectArg(c *Call) *String {
	name, isSymbol := c.Arg(0).(Symbol)
	if isSymbol {
		return nameOf(c, name)
	}
	return interp.ArgAs[*String](c, 0)
}

func regexpMatch(c *Call, re *interp.Regexp) (Object, error) {
	if interp.IsNil(c.Arg(0)) {
		c.Block()
		c.SetMatch(nil)
		return interp.Nil, nil
	}
	return match(c, re, subjectArg(c))
}

func regexpMatches(c *Call, re *interp.Regexp) Object {
	if interp.IsNil(c.Arg(0)) {
		return Bool(false)
	}
	return matches(c, re, subjectArg(c))
}

func regexpMatchOperator(c *Call, re *interp.Regexp) Object {
	if interp.IsNil(c.Arg(0)) {
		c.SetMatch(nil)
		return interp.Nil
	}
	s := subjectArg(c)
	return matchIndex(charactersOf(c, s), search(c, re, s, 0))
}

func regexpCaseEqual(c *Call, re *interp.Regexp) Object {
	switch v := c.Arg(0).(type) {
	case *String, Symbol:
		return Bool(search(c, re, subjectArg(c), 0) != nil)
	default:
		if convertsBy(c, v, "to_str") {
			c.Unknown()
		}
	}
	c.SetMatch(nil)
	return Bool(false)
}

func regexpEqual(c *Call, re *interp.Regexp) Object {
	other, ok := c.Arg(0).(*interp.Regexp)
	return Bool(ok && re.Source() == other.Source() && re.Flags() == other.Flags())
}

// regexpOptions declines where Ruby would add the option that fixes a pattern's encoding.
func regexpOptions(c *Call, re *interp.Regexp) Object {
	source := re.Source()
	if !rubyfmt.IsASCII(source) || strings.Contains(source, `\u`) || strings.Contains(source, `\p`) ||
		strings.Contains(source, `\P`) || strings.Contains(source, `\x`) {
		c.Unknown()
	}
	return Int(re.Flags())
}

// groupNames lists each name once.
func groupNames(re *interp.Regexp) []string {
	var names []string
	for _, name := range re.Names() {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func groupNumbers(c *Call, re *interp.Regexp) Object {
	all := interp.NewHash()
	for i, name := range re.Names() {
		if name != "" {
			groupUnder(c, all, interp.NewString(name), Int(i+1))
		}
	}
	return all
}

func newRegexp(c *Call) (Object, error) {
	original, isPattern := c.Arg(0).(*interp.Regexp)
	if isPattern {
		return &interp.Regexp{Regexp: original.Regexp}, nil
	}
	var flags regexp.Flags
	switch options := c.ArgOr(1, interp.Nil).(type) {
	case Int:
		if options < 0 || options > Int(regexp.IgnoreCase|regexp.Extended|regexp.Multiline) {
			c.Unknown()
		}
		flags = regexp.Flags(options)
	case interp.NilValue, Bool, *String:
		if interp.Truthy(options) {
			flags = regexp.IgnoreCase
		}
	default:
		c.Unknown()
	}
	return c.CompilePattern(interp.ArgAs[*String](c, 0), flags), nil
}

func escapeRegexp(c *Call) (Object, error) {
	s := subjectArg(c)
	escaped := regexp.Escape(validText(c, s))
	c.AllowBytes(len(escaped))
	if !rubyfmt.IsASCII(escaped) {
		return s.With(escaped), nil
	}
	return asciiString(c, escaped), nil
}

func unionOfPatterns(c *Call) (Object, error) {
	parts := c.Rest(0)
	if len(parts) == 1 {
		list, isArray := asArray(c, parts[0])
		if isArray {
			parts = list.Items()
		}
	}
	sources := make([]string, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case *interp.Regexp:
			if len(parts) == 1 {
				return part, nil
			}
			sources[i] = part.Embedded()
		default:
			sources[i] = regexp.Escape(textOf(c, interp.NewString(""), part))
		}
	}
	if len(parts) == 0 {
		sources = []string{"(?!)"}
	}
	return c.CompilePattern(interp.NewString(strings.Join(sources, "|")), 0), nil
}

func lastMatch(c *Call) (Object, error) {
	m := c.LastMatch()
	switch {
	case m == nil:
		c.ArgOr(0, interp.Nil)
		return interp.Nil, nil
	case c.Has(0):
		return m.Capture(groupNumber(c, m, c.Arg(0))), nil
	}
	return m, nil
}
