package core

import (
	"strconv"
	"strings"

	"bunraku/internal/ruby/interp"
)

func matchDataDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.MatchDataClass, Methods: methods(table{
		"[]":             on(matchGroup),
		"values_at":      plain(matchValuesAt),
		"match":          plain(func(c *Call, m *interp.MatchData) Object { return m.Capture(existingGroup(c, m)) }),
		"to_a":           plain(func(_ *Call, m *interp.MatchData) Object { return interp.NewArray(groups(m)) }),
		"captures":       plain(func(_ *Call, m *interp.MatchData) Object { return interp.NewArray(groups(m)[1:]) }),
		"names":          plain(func(_ *Call, m *interp.MatchData) Object { return interp.Strings(groupNames(m.Pattern)) }),
		"named_captures": plain(namedCaptures),
		"size length":    plain(func(_ *Call, m *interp.MatchData) Object { return Int(m.Len()) }),
		"to_s":           plain(func(_ *Call, m *interp.MatchData) Object { return m.Capture(0) }),
		"pre_match":      plain(func(_ *Call, m *interp.MatchData) Object { return subjectPart(m, m.Before()) }),
		"post_match":     plain(func(_ *Call, m *interp.MatchData) Object { return subjectPart(m, m.After()) }),
		"string":         plain(func(_ *Call, m *interp.MatchData) Object { return frozen(subjectPart(m, subjectOf(m))) }),
		"regexp":         plain(matchPattern),
		"begin":          plain(func(c *Call, m *interp.MatchData) Object { return groupOffsets(c, m).At(0) }),
		"end":            plain(func(c *Call, m *interp.MatchData) Object { return groupOffsets(c, m).At(1) }),
		"offset":         plain(func(c *Call, m *interp.MatchData) Object { return groupOffsets(c, m) }),
		"inspect":        plain(inspectMatch),
		"== === eql?":    plain(matchEqual),
	})}}
}

func subjectOf(m *interp.MatchData) string { return m.Before() + m.Text() + m.After() }

func subjectPart(m *interp.MatchData, text string) *String {
	if m.Binary {
		return interp.NewBytes(text)
	}
	return interp.NewString(text)
}

func groups(m *interp.MatchData) []Object {
	all := make([]Object, m.Len())
	for i := range all {
		all[i] = m.Capture(i)
	}
	return all
}

// groupNumber reads a group's name, or its number, which may count from the end.
func groupNumber(c *Call, m *interp.MatchData, v Object) int {
	switch v.(type) {
	case *String, Symbol:
		number := m.Index(c.ToS(v))
		if number < 0 {
			c.Unknown()
		}
		return number
	}
	number := indexOf(c, v)
	if number == -m.Len() {
		// Some of Ruby's methods reach the whole match from the end, and some do not.
		c.Unknown()
	}
	return absolute(number, m.Len())
}

func matchGroup(c *Call, m *interp.MatchData) (Object, error) {
	_, isRange := c.Arg(0).(*Range)
	if isRange || c.Has(1) {
		return c.Forward(interp.NewArray(groups(m)), "[]", 0)
	}
	return m.Capture(groupNumber(c, m, c.Arg(0))), nil
}

func matchValuesAt(c *Call, m *interp.MatchData) Object {
	var found []Object
	for _, group := range c.Rest(0) {
		found = append(found, m.Capture(groupNumber(c, m, group)))
	}
	return interp.NewArray(found)
}

func namedCaptures(c *Call, m *interp.MatchData) Object {
	all := interp.NewHash()
	for _, name := range groupNames(m.Pattern) {
		all.Set(c.VM, interp.NewString(name), m.Capture(m.Index(name)))
	}
	return all
}

// existingGroup reads the argument of a method that raises for a group that the pattern lacks.
func existingGroup(c *Call, m *interp.MatchData) int {
	group := groupNumber(c, m, c.Arg(0))
	if group >= m.Len() || isNumber(c.Arg(0)) && indexArg(c, 0) < 0 {
		c.Unknown()
	}
	return group
}

func groupOffsets(c *Call, m *interp.MatchData) *Array {
	from, to, found := m.Bounds(existingGroup(c, m))
	if !found {
		return interp.ArrayOf(interp.Nil, interp.Nil)
	}
	subject := charactersOf(c, subjectPart(m, subjectOf(m)))
	return interp.ArrayOf(Int(subject.index(from)), Int(subject.index(to)))
}

func inspectMatch(c *Call, m *interp.MatchData) Object {
	if m.Pattern.IsLiteral() {
		// Ruby makes the pattern only when it is asked for, and shows no groups until then.
		c.Unknown()
	}
	parts := []string{"#<MatchData", c.Inspect(m.Capture(0))}
	for i, name := range m.Pattern.Names() {
		if name == "" {
			name = strconv.Itoa(i + 1)
		}
		parts = append(parts, name+":"+c.Inspect(m.Capture(i+1)))
	}
	return description(strings.Join(parts, " ") + ">")
}

func matchEqual(c *Call, m *interp.MatchData) Object {
	other, ok := c.Arg(0).(*interp.MatchData)
	if ok && other != m {
		c.Unknown()
	}
	return Bool(ok)
}

func matchPattern(c *Call, m *interp.MatchData) Object {
	if m.Pattern.IsLiteral() {
		return c.CompilePattern(subjectPart(m, m.Pattern.Source()), 0)
	}
	return m.Pattern
}
