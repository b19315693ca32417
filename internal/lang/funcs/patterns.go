package funcs

import (
	"errors"
	"fmt"
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/datatype"
	"bunraku/internal/value/regexp"
	"bunraku/internal/value/rubyops"
)

func patternFunctions() []*fn.Func {
	const target, replacement = "Variant[Array[String], String] target, ", ", Variant[String, Hash[String, String]] replacement, "
	const texts = "Array[Variant[String, Sensitive[String]]]"
	const secretTarget = "Variant[Sensitive[String], " + texts + ", Sensitive[" + texts + "]] target, "
	return []*fn.Func{
		fn.New("match", fn.Sig("String string, Any pattern", match), fn.Sig("Array[String] string, Any pattern", match)),
		fn.New("regsubst",
			fn.Sig(target+"String pattern"+replacement+"Optional[Pattern[/^[GEIM]*$/]] flags?, Enum['N', 'E', 'S', 'U'] encoding?", regsubst),
			fn.Sig(target+"Variant[Regexp, Type[Regexp]] pattern"+replacement+"Pattern[/^G?$/] flags?", regsubst),
			fn.Sig(secretTarget+"String pattern"+replacement+"Optional[Pattern[/^[GEIM]*$/]] flags?", regsubst),
			fn.Sig(secretTarget+"Variant[Regexp, Type[Regexp]] pattern"+replacement+"Pattern[/^G?$/] flags?", regsubst)),
		fn.New("split",
			fn.Sig("String str, String pattern", split), fn.Sig("String str, Regexp pattern", split),
			fn.Sig("String str, Type[Regexp] pattern", split),
			fn.Sig("Sensitive[String] sensitive, Variant[String, Regexp, Type[Regexp]] pattern", split)),
	}
}

// patternOf reads a string, a pattern, or a Regexp type.
func patternOf(v value.Value, flags regexp.Flags) (*regexp.Regexp, error) {
	switch v := v.(type) {
	case *regexp.Regexp:
		return v, nil
	case *datatype.Type:
		if patterns := v.Resolved().Alternatives(); len(patterns) > 0 {
			return patternOf(patterns[0], flags)
		}
		return regexp.CompileFlags("", flags)
	}
	return regexp.CompileFlags(v.String(), flags)
}

// onStrings applies change to a string, or to each in an array. What is made of a Sensitive is one too.
func onStrings(v value.Value, change func(string) (value.Value, error)) (value.Value, error) {
	switch v := v.(type) {
	case value.Array:
		return mapped(v, func(item value.Value) (value.Value, error) { return onStrings(item, change) })
	case *value.Sensitive:
		changed, err := onStrings(v.Unwrap(), change)
		return value.NewSensitive(changed), err
	}
	return change(v.String())
}

func match(c *fn.Call) (value.Value, error) {
	return onStrings(c.Args[0], func(text string) (value.Value, error) { return matchAny(text, c.Args[1], 0) })
}

// matchAny returns the groups of the first pattern to match, among all that v holds.
func matchAny(text string, v value.Value, depth int) (value.Value, error) {
	const maxDepth = 200 // an alias may hold itself
	alternatives, ok := v.(value.Array)
	switch v := v.(type) {
	case value.String, *regexp.Regexp:
		pattern, err := patternOf(v, 0)
		if err != nil {
			return nil, err
		}
		found, err := pattern.Match(text)
		if found == nil {
			return value.Undef, err
		}
		return found.Values(), nil
	case *datatype.Type:
		base := v.Resolved().Base()
		alternatives = v.Resolved().Alternatives()
		if base == datatype.BaseRegexp && len(alternatives) == 0 {
			return nil, errors.New("Given Regexp Type has no regular expression")
		}
		ok = base == datatype.BaseRegexp || base == datatype.BasePattern || base == datatype.BaseVariant
	}
	if !ok || depth > maxDepth {
		return nil, fmt.Errorf("match() expects pattern of T, where T is String, Regexp, Regexp[r], Pattern[p], or Array[T]. Got %s", rubyops.Class(v))
	}
	for _, alternative := range alternatives {
		if groups, err := matchAny(text, alternative, depth+1); err != nil || groups != value.Undef {
			return groups, err
		}
	}
	return value.Undef, nil
}

func regsubst(c *fn.Call) (value.Value, error) {
	var flags regexp.Flags
	for i, flag := range []regexp.Flags{regexp.IgnoreCase, regexp.Extended, regexp.Multiline} {
		if strings.IndexByte(c.String(3), "IEM"[i]) >= 0 {
			flags |= flag
		}
	}
	source := c.Args[1]
	if t, ok := source.(*datatype.Type); ok { // Puppet looks for the text of a type's pattern
		pattern, err := patternOf(t, 0)
		if err != nil {
			return nil, err
		}
		source = value.String(regexp.Escape(pattern.Source()))
	}
	pattern, err := patternOf(source, flags)
	if err != nil {
		return nil, err
	}
	all := strings.Contains(c.String(3), "G")
	return onStrings(c.Args[0], func(text string) (value.Value, error) {
		if c.Args[2].Kind() == value.KindString {
			return textOrError(pattern.Replace(text, c.String(2), all))
		}
		return textOrError(pattern.ReplaceFunc(text, all, func(m *regexp.Match) (string, error) {
			replacement, _ := c.Hash(2).Field(m.Text())
			return replacement.String(), nil
		}))
	})
}

func split(c *fn.Call) (value.Value, error) {
	pattern, err := patternOf(c.Args[1], 0)
	if err != nil {
		return nil, err
	}
	return onStrings(c.Args[0], func(text string) (value.Value, error) {
		fields, err := pattern.Split(text, 0)
		return value.Strings(fields), err
	})
}
