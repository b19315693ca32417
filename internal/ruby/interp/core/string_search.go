package core

import (
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/regexp"
)

func stringSearches() table {
	return table{
		"[] slice":    plain(substring),
		"include?":    on(stringIncludes),
		"start_with?": plain(startsWith),
		"end_with?":   plain(endsWith),
		"index":       plain(stringIndex),
		"rindex":      plain(stringLastIndex),
		"partition":   plain(partition),
		"rpartition":  plain(lastPartition),
		"=~":          on(stringMatchOperator),
		"match":       on(func(c *Call, s *String) (Object, error) { return match(c, sourceArg(c), s) }),
		"match?":      plain(func(c *Call, s *String) Object { return matches(c, sourceArg(c), s) }),
		"scan":        on(scan),
	}
}

// locate returns the bytes that the arguments of [] name.
func locate(c *Call, s *String, args []Object) (from, to int, found bool) {
	if len(args) == 0 || len(args) > 2 {
		c.Unknown()
	}
	text := charactersOf(c, s)
	switch first := args[0].(type) {
	case *interp.Regexp:
		m := search(c, first, s, 0)
		if m == nil {
			return 0, 0, false
		}
		group := 0
		if len(args) == 2 {
			group = groupNumber(c, m, args[1])
			if group == 0 && args[1] != Int(0) {
				c.Unknown()
			}
		}
		return m.Bounds(group)
	case *String:
		if len(args) == 1 {
			from = strings.Index(text.text, textOf(c, s, first))
			return from, from + len(first.Text()), from >= 0
		}
	}
	length := text.length()
	from, to, found = sectionOf(c, args, length).within(length)
	return text.offset(from), text.offset(to), found
}

// substringAt returns what locate found. A string that was sought is given back in its own encoding.
func substringAt(c *Call, s *String, from, to int) Object {
	sought, isString := c.Arg(0).(*String)
	if isString {
		return sought.Copy()
	}
	return s.With(s.Text()[from:to])
}

func substring(c *Call, s *String) Object {
	from, to, found := locate(c, s, c.Rest(0))
	if !found {
		return interp.Nil
	}
	return substringAt(c, s, from, to)
}

func stringIncludes(c *Call, s *String) (Object, error) {
	sought, err := required[*String](c, 0)
	if err != nil {
		return nil, err
	}
	c.Spend(len(s.Text()) / bytesPerStep)
	return Bool(strings.Contains(validText(c, s), textOf(c, s, sought))), nil
}

func startsWith(c *Call, s *String) Object {
	for _, prefix := range c.Rest(0) {
		pattern, isPattern := prefix.(*interp.Regexp)
		if !isPattern {
			if strings.HasPrefix(validText(c, s), textOf(c, s, prefix)) {
				return Bool(true)
			}
			continue
		}
		m := search(c, withoutKeep(c, pattern), s, 0)
		if m != nil && m.Start() == 0 {
			return Bool(true)
		}
		c.SetMatch(nil)
	}
	return Bool(false)
}

func endsWith(c *Call, s *String) Object {
	for _, suffix := range c.Rest(0) {
		if strings.HasSuffix(validText(c, s), textOf(c, s, suffix)) {
			return Bool(true)
		}
	}
	return Bool(false)
}

func stringIndex(c *Call, s *String) Object {
	text := charactersOf(c, s)
	start := 0
	pattern, isPattern := c.Arg(0).(*interp.Regexp)
	if c.Has(1) {
		start = absolute(indexArg(c, 1), text.length())
		if start < 0 || start > text.length() {
			return notFound(c, s, isPattern)
		}
	}
	from := text.offset(start)
	if isPattern {
		return matchIndex(text, search(c, pattern, s, from))
	}
	at := strings.Index(text.text[from:], textArg(c, s, 0))
	if at < 0 {
		return interp.Nil
	}
	return Int(text.index(from + at))
}

// notFound is the result of a search that begins outside the string.
func notFound(c *Call, s *String, isPattern bool) Object {
	if isPattern {
		c.SetMatch(nil)
	} else {
		textArg(c, s, 0)
	}
	return interp.Nil
}

func matchIndex(text characters, m *interp.MatchData) Object {
	if m == nil {
		return interp.Nil
	}
	return Int(text.index(m.Start()))
}

func stringLastIndex(c *Call, s *String) Object {
	text := charactersOf(c, s)
	start := absolute(indexOr(c, 1, farthest), text.length())
	pattern, isPattern := c.Arg(0).(*interp.Regexp)
	if start < 0 {
		return notFound(c, s, isPattern)
	}
	if isPattern {
		return matchIndex(text, searchBack(c, pattern, s, text.offset(start)))
	}
	sought := textArg(c, s, 0)
	at := strings.LastIndex(text.text[:min(text.offset(start)+len(sought), len(text.text))], sought)
	if at < 0 {
		return interp.Nil
	}
	return Int(text.index(at))
}

func partition(c *Call, s *String) Object {
	return partitionAt(c, s, len(s.Text()), strings.Index, func(pattern *interp.Regexp) *interp.MatchData {
		return search(c, pattern, s, 0)
	})
}

func lastPartition(c *Call, s *String) Object {
	return partitionAt(c, s, 0, strings.LastIndex, func(pattern *interp.Regexp) *interp.MatchData {
		return searchBack(c, pattern, s, len(s.Text()))
	})
}

// partitionAt cuts a string around what one of two searches finds, or at an offset if that finds nothing.
func partitionAt(c *Call, s *String, otherwise int, index func(text, sought string) int,
	find func(*interp.Regexp) *interp.MatchData,
) Object {
	text := validText(c, s)
	from, to := otherwise, otherwise
	pattern, isPattern := c.Arg(0).(*interp.Regexp)
	if isPattern {
		m := find(pattern)
		if m != nil {
			from, to = m.Start(), m.End()
		}
	} else {
		at := index(text, textArg(c, s, 0))
		if at >= 0 {
			to = at + len(c.Text(0))
			return interp.ArrayOf(s.With(text[:at]), substringAt(c, s, at, to), s.With(text[to:]))
		}
	}
	return stringsLike(c, s, []string{text[:from], text[from:to], text[to:]})
}

func stringMatchOperator(c *Call, s *String) (Object, error) {
	if interp.IsNil(c.Arg(0)) {
		return interp.Nil, nil
	}
	return matchIndex(charactersOf(c, s), search(c, interp.ArgAs[*interp.Regexp](c, 0), s, 0)), nil
}

// sourceArg reads a pattern, or a string that is the source of one.
func sourceArg(c *Call) *interp.Regexp {
	source, isString := c.Arg(0).(*String)
	if isString {
		return c.CompilePattern(source, 0)
	}
	return interp.ArgAs[*interp.Regexp](c, 0)
}

// patternArg reads a pattern, or a string that stands for itself.
func patternArg(c *Call, s *String) *interp.Regexp {
	pattern, isPattern := c.Arg(0).(*interp.Regexp)
	if isPattern {
		return pattern
	}
	return &interp.Regexp{Regexp: regexp.Literal(textArg(c, s, 0))}
}

func scan(c *Call, s *String) (Object, error) {
	pattern := patternArg(c, s)
	subject := s.Text()
	all := allMatches(c, pattern, s)
	var found []Object
	var last *interp.MatchData
	for _, m := range all {
		last = &interp.MatchData{Match: m, Pattern: pattern, Binary: s.Binary()}
		item := last.Capture(0)
		if m.Len() > 1 {
			item = interp.NewArray(groups(last)[1:])
		}
		if !c.HasBlock() {
			found = append(found, item)
			continue
		}
		c.SetMatch(last)
		_, err := c.Yield(item)
		if err != nil {
			return nil, err
		}
		requireUnchanged(c, s, subject)
	}
	c.SetMatch(last)
	if c.HasBlock() {
		return s, nil
	}
	return interp.NewArray(found), nil
}

// requireUnchanged declines if a block has changed the string that is being read.
func requireUnchanged(c *Call, s *String, text string) {
	if s.Text() != text {
		interp.Decline("a block that changes the string during %s", c.Name)
	}
}

// substitute is sub or gsub. It reports whether anything matched.
func substitute(c *Call, s *String, all bool) (string, bool, error) {
	subject := validText(c, s)
	pattern := patternArg(c, s)
	replace := newReplacer(c, s)
	var found []*regexp.Match
	if all {
		found = allMatches(c, pattern, s)
	} else {
		found = firstMatch(c, pattern, s)
	}
	var out strings.Builder
	var last *interp.MatchData
	done := 0
	for _, m := range found {
		last = &interp.MatchData{Match: m, Pattern: pattern, Binary: s.Binary()}
		text, err := replace.textFor(last)
		if err != nil {
			return "", false, err
		}
		requireUnchanged(c, s, subject)
		out.WriteString(subject[done:m.Start()])
		grow(c, &out, text)
		done = m.End()
	}
	c.SetMatch(last)
	if last == nil {
		return subject, false, nil
	}
	out.WriteString(subject[done:])
	return out.String(), true, nil
}

// grow appends text, and asks for room each time that the builder takes more.
func grow(c *Call, out *strings.Builder, text string) {
	if out.Len()+len(text) > out.Cap() {
		c.AllowBytes(out.Len() + len(text))
	}
	out.WriteString(text)
}

// replacer gives the replacement of a match: from a hash, a template, or else the block.
type replacer struct {
	call     *Call
	subject  *String
	hash     *Hash
	template string
	// references counts the template's backslashes.
	references int
}

func newReplacer(c *Call, s *String) replacer {
	r := replacer{call: c, subject: s}
	if !c.Has(1) {
		if !c.HasBlock() {
			c.Unknown()
		}
		return r
	}
	r.hash, _ = c.Arg(1).(*Hash)
	if r.hash == nil {
		r.template = textArg(c, s, 1)
		r.references = strings.Count(r.template, `\`)
	}
	return r
}

func (r *replacer) textFor(m *interp.MatchData) (string, error) {
	c := r.call
	if c.Has(1) && r.hash == nil {
		if r.references > maxReferences {
			allowProduct(c.AllowBytes, r.references, len(r.subject.Text()))
		}
		text, err := m.Expand(r.template)
		interp.Exactly(err)
		return text, nil
	}
	c.SetMatch(m)
	var v Object
	var err error
	if r.hash != nil {
		v, err = r.hash.Index(c.VM, m.Capture(0))
	} else {
		v, err = c.Yield(m.Capture(0))
	}
	if err != nil {
		return "", err
	}
	return textOf(c, r.subject, c.ToString(v)), nil
}

// maxReferences is how many copies of the subject one replacement may hold before room is asked for.
const maxReferences = 16
