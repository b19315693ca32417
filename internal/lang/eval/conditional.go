package eval

import (
	"slices"
	"strings"

	"bunraku/internal/lang/syntax"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/regexp"
)

// A conditional defers SetMatch, because the groups that it matches end with it.

func (s *Scope) branch(n *syntax.If) (value.Value, error) {
	defer s.SetMatch(s.match)
	holds, err := s.holds(n.Test)
	switch {
	case err != nil:
		return nil, err
	case holds != n.Unless:
		return s.choose(n.Then)
	}
	return s.choose(n.Else)
}

// choose evaluates the branch that a conditional takes, which may be absent, and notes where its value is from.
func (s *Scope) choose(branch syntax.Node) (v value.Value, err error) {
	switch branch := branch.(type) {
	case nil:
		v = value.Undef
	case *syntax.Block:
		v, err = s.block(branch)
	default:
		v, err = s.Eval(branch)
	}
	s.ev.shared.chosen = s.sourceOf(branch)
	return v, err
}

func (s *Scope) caseOf(n *syntax.Case) (value.Value, error) {
	defer s.SetMatch(s.match)
	test, err := s.Eval(n.Test)
	if err != nil {
		return nil, err
	}
	var fallback syntax.Node
	for i := range n.Options {
		option := &n.Options[i]
		for _, candidate := range option.Values {
			if isDefault(candidate) {
				fallback = option.Body
			} else if chosen, err := s.chooses(test, candidate); err != nil {
				return nil, err
			} else if chosen {
				return s.choose(option.Body)
			}
		}
	}
	return s.choose(fallback)
}

func (s *Scope) selector(n *syntax.Selector) (value.Value, error) {
	defer s.SetMatch(s.match)
	test, err := s.Eval(n.Test)
	if err != nil {
		return nil, err
	}
	var fallback syntax.Node
	for i := range n.Options {
		option := &n.Options[i]
		if isDefault(option.Key) {
			fallback = option.Value
		} else if chosen, err := s.chooses(test, option.Key); err != nil {
			return nil, err
		} else if chosen {
			return s.choose(option.Value)
		}
	}
	if fallback == nil {
		return nil, Errorf(n.Test.Pos(), "No matching entry for selector parameter with value '%s'", test)
	}
	return s.choose(fallback)
}

func isDefault(n syntax.Node) bool {
	literal, ok := unparen(n).(*syntax.Literal)
	return ok && literal.Value == value.Default
}

// chooses reports whether an option of a case or selector matches.
func (s *Scope) chooses(test value.Value, option syntax.Node) (bool, error) {
	pattern, err := s.Eval(option)
	if err != nil {
		return false, err
	}
	if _, isSplat := unparen(option).(*syntax.Splat); !isSplat {
		return s.matches(test, pattern)
	}
	return anyOf(pattern.(value.Array), func(pattern value.Value) (bool, error) { return s.matches(test, pattern) })
}

func anyOf(items value.Array, test func(value.Value) (bool, error)) (bool, error) {
	for _, item := range items {
		if ok, err := test(item); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

// matches is how case and selectors compare a value with an option.
func (s *Scope) matches(v, pattern value.Value) (bool, error) {
	switch pattern := pattern.(type) {
	case value.String:
	case *regexp.Regexp:
		return s.search(pattern, v)
	case value.Array:
		items, ok := v.(value.Array)
		ok = ok && len(items) == len(pattern)
		var err error
		for i := 0; ok && i < len(items); i++ {
			ok, err = s.matches(items[i], pattern[i])
		}
		return ok, err
	case *value.Hash:
		hash, ok := v.(*value.Hash)
		var err error
		for i := 0; ok && i < pattern.Len(); i++ {
			item, _ := hash.Get(pattern.Pairs()[i].Key)
			ok, err = s.matches(item, pattern.Pairs()[i].Value)
		}
		return ok, err
	default:
		if matched, handled, err := describes(pattern, v); handled {
			return matched, err
		}
		if text, ok := v.(value.String); ok && pattern.Kind() == value.KindSemVer {
			version, err := datatype.ParseSemVer(string(text))
			return err == nil && datatype.Equals(version, pattern), nil
		}
	}
	return pattern == value.Default || datatype.Equals(v, pattern), nil
}

// describes handles the patterns that stand for a set of values: types and version ranges.
func describes(pattern, v value.Value) (matched, handled bool, err error) {
	if t, ok := datatype.AsType(pattern); ok {
		matched, err = datatype.Instance(t, v)
		return matched, true, err
	}
	if versions, ok := pattern.(*datatype.SemVerRange); ok {
		return versions.Includes(v), true, nil
	}
	return false, false, nil
}

// search sets the match variables if v is a String that has a match.
func (s *Scope) search(pattern *regexp.Regexp, v value.Value) (bool, error) {
	text, ok := v.(value.String)
	if !ok {
		return false, nil
	}
	match, err := pattern.Match(string(text))
	if match != nil {
		s.match = match.Values()
	}
	return match != nil, err
}

func (s *Scope) matchOperator(n *syntax.Binary, left, right value.Value) (bool, error) {
	if matched, handled, err := describes(right, left); handled {
		return matched, err
	}
	pattern, ok := right.(*regexp.Regexp)
	if !ok {
		const refusal = "Can not convert right match operand to a regular expression. Caused by "
		source, isText := right.(value.String)
		if !isText {
			return false, Errorf(n.Right.Pos(), refusal+"'no implicit conversion of %s into String'.", label(right))
		}
		var err error
		if pattern, err = regexp.Compile(string(source)); err != nil {
			return false, Errorf(n.Right.Pos(), refusal+"'%w'.", err)
		}
	}
	if left.Kind() != value.KindString {
		return false, Errorf(n.Left.Pos(), "Left match operand must result in a String value. Got %s.", Describe(left))
	}
	return s.search(pattern, left)
}

// Contains is the operator `wanted in whole`.
func (s *Scope) Contains(whole, wanted value.Value) (bool, error) {
	if word, ok := wanted.(value.String); ok {
		if words := s.ev.wordsOf(whole); words != nil {
			return words[lowerASCII(string(word))], nil
		}
	}
	switch whole := whole.(type) {
	case value.String:
		if pattern, ok := wanted.(*regexp.Regexp); ok {
			return s.search(pattern, whole)
		}
		part, ok := wanted.(value.String)
		return ok && strings.Contains(strings.ToLower(string(whole)), strings.ToLower(string(part))), nil
	case value.Binary:
		return containsBytes(string(whole), wanted), nil
	case *value.Hash:
		return s.Contains(whole.Keys(), wanted)
	case value.Array:
		switch wanted.Kind() {
		case value.KindString, value.KindSemVer:
			// Puppet takes the items as the patterns here: 'a' in [/a/] holds.
			return anyOf(whole, func(item value.Value) (bool, error) { return s.matches(wanted, item) })
		case value.KindRegexp, value.KindType, value.KindRef:
			return anyOf(whole, func(item value.Value) (bool, error) { return s.matches(item, wanted) })
		}
		return slices.ContainsFunc(whole, func(item value.Value) bool { return datatype.Equals(item, wanted) }), nil
	}
	if whole.Kind() == value.KindSemVerRange {
		return s.matches(wanted, whole)
	}
	return false, nil
}

func containsBytes(whole string, wanted value.Value) bool {
	switch wanted := wanted.(type) {
	case value.Binary:
		return strings.Contains(whole, string(wanted))
	case value.String:
		return strings.Contains(whole, string(wanted))
	case value.Int:
		return 0 <= wanted && wanted <= 255 && strings.IndexByte(whole, byte(wanted)) >= 0
	case value.Float:
		return value.Float(value.Int(wanted)) == wanted && containsBytes(whole, value.Int(wanted))
	}
	return false
}
