package core

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

// transform makes new text from a string. It reports false where the method's form with ! gives nil.
type transform func(c *Call, s *String) (text string, changed bool, err error)

// stringTransforms has the methods that make a new string, each with a form that changes the string itself.
func stringTransforms() table {
	all := table{"count": plain(countCharacters)}
	for name, change := range map[string]transform{
		"sub":           func(c *Call, s *String) (string, bool, error) { return substitute(c, s, false) },
		"gsub":          func(c *Call, s *String) (string, bool, error) { return substitute(c, s, true) },
		"tr":            func(c *Call, s *String) (string, bool, error) { return translate(c, s, false) },
		"tr_s":          func(c *Call, s *String) (string, bool, error) { return translate(c, s, true) },
		"reverse":       unconditional(reverse),
		"succ":          unconditional(stringSuccessor),
		"next":          unconditional(stringSuccessor),
		"scrub":         unconditional(scrub),
		"upcase":        ifChanged(letterCase(rubyfmt.Upcase, upperByte, upperByte)),
		"downcase":      ifChanged(letterCase(rubyfmt.Downcase, lowerByte, lowerByte)),
		"capitalize":    ifChanged(letterCase(rubyfmt.Capitalize, upperByte, lowerByte)),
		"swapcase":      ifChanged(letterCase(swapCase, swapByte, swapByte)),
		"strip":         ifChanged(ofText(rubyfmt.Strip)),
		"lstrip":        ifChanged(ofText(rubyfmt.StripLeft)),
		"rstrip":        ifChanged(ofText(rubyfmt.StripRight)),
		"chomp":         ifChanged(chomp),
		"chop":          ifChanged(chop),
		"delete":        ifChanged(deleteCharacters),
		"squeeze":       ifChanged(squeeze),
		"delete_prefix": ifChanged(func(c *Call, s *String) string { return strings.TrimPrefix(validText(c, s), textArg(c, s, 0)) }),
		"delete_suffix": ifChanged(func(c *Call, s *String) string { return strings.TrimSuffix(validText(c, s), textArg(c, s, 0)) }),
	} {
		all[name] = change.intoCopy
		all[name+"!"] = change.inPlace
	}
	return all
}

func (change transform) intoCopy(c *Call) (Object, error) {
	s := interp.SelfAs[*String](c)
	c.Spend(len(s.Text()) / bytesPerStep)
	text, _, err := change(c, s)
	if text == "" && c.Name == "capitalize" {
		// Ruby makes no copy here.
		return s, err
	}
	return s.With(text), err
}

func (change transform) inPlace(c *Call) (Object, error) {
	s := interp.SelfAs[*String](c)
	requireUnfrozen(c, s)
	c.Spend(len(s.Text()) / bytesPerStep)
	text, changed, err := change(c, s)
	if err != nil || !changed {
		return interp.Nil, err
	}
	s.Set(c.VM, text)
	return s, nil
}

func unconditional(change func(c *Call, s *String) string) transform {
	return func(c *Call, s *String) (string, bool, error) { return change(c, s), true, nil }
}

func ifChanged(change func(c *Call, s *String) string) transform {
	return func(c *Call, s *String) (string, bool, error) {
		text := change(c, s)
		return text, text != s.Text(), nil
	}
}

func ofText(change func(string) string) func(c *Call, s *String) string {
	return func(c *Call, s *String) string { return change(validText(c, s)) }
}

func reverse(c *Call, s *String) string {
	codes := charactersOf(c, s).codes()
	slices.Reverse(codes)
	return fromCodes(s, codes)
}

func chomp(c *Call, s *String) string {
	suffix := "\n"
	if c.Has(0) {
		suffix = textArg(c, s, 0)
	}
	text := s.Text()
	switch suffix {
	case "\n":
		return rubyops.Chomp(text)
	case "":
		for strings.HasSuffix(text, "\n") {
			text = rubyops.Chomp(text)
		}
		return text
	}
	return strings.TrimSuffix(validText(c, s), suffix)
}

func chop(c *Call, s *String) string {
	text := validText(c, s)
	if s.Binary() && text != "" && text[len(text)-1] >= utf8.RuneSelf {
		return text[:len(text)-1]
	}
	return rubyops.Chop(text)
}

// letterCase makes upcase and its like, from what they do to Unicode, and to the first and the later bytes of ASCII.
func letterCase(whole func(string) string, first, later func(byte) byte) func(c *Call, s *String) string {
	return func(c *Call, s *String) string {
		text := charactersOf(c, s)
		if c.Has(0) && c.Arg(0) != Symbol("ascii") {
			c.Unknown()
		}
		if text.wide && !c.Has(0) {
			requireSettledCase(c, text.text)
			return whole(text.text)
		}
		head := min(len(text.text), 1)
		return mapASCII(text.text[:head], first) + mapASCII(text.text[head:], later)
	}
}

// requireSettledCase declines for letters whose case differs between versions of Unicode, or that Ruby treats specially.
func requireSettledCase(c *Call, text string) {
	unsettled := func(r rune) bool {
		if r < 0x1c4 || r >= 0x386 && r < 0x530 {
			return false
		}
		return unicode.SimpleFold(r) != r || unicode.IsLower(r) || unicode.IsUpper(r)
	}
	if strings.ContainsFunc(text, unsettled) {
		c.Unknown()
	}
}

func swapCase(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			out.WriteString(rubyfmt.Downcase(string(r)))
		} else {
			out.WriteString(rubyfmt.Upcase(string(r)))
		}
	}
	return out.String()
}

func mapASCII(text string, change func(byte) byte) string {
	bytes := []byte(text)
	for i, b := range bytes {
		bytes[i] = change(b)
	}
	return string(bytes)
}

func swapByte(b byte) byte {
	if isLetter(b) {
		return b ^ 0x20
	}
	return b
}

func lowerByte(b byte) byte { return max(b, swapByte(b)) }
func upperByte(b byte) byte { return min(b, swapByte(b)) }
