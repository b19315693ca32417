package core

import (
	"strings"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func stringPieces() table {
	return table{
		"split":          listing(split),
		"lines":          listing(lines),
		"chars":          listing(chars),
		"bytes":          listing(byteValues),
		"codepoints":     listing(codePoints),
		"each_line":      on(eachLine),
		"each_char":      iterator(listing(chars)),
		"each_byte":      iterator(listing(byteValues)),
		"each_codepoint": iterator(listing(codePoints)),
	}
}

// listing makes a method that returns a string's pieces, or yields them if it has a block.
func listing(pieces func(c *Call, s *String) *Array) interp.Native {
	return on(func(c *Call, s *String) (Object, error) {
		all := pieces(c, s)
		if !c.HasBlock() {
			return all, nil
		}
		text := s.Text()
		for _, piece := range all.Items() {
			_, err := c.Yield(piece)
			if err != nil {
				return nil, err
			}
			requireUnchanged(c, s, text)
		}
		return s, nil
	})
}

func eachLine(c *Call, s *String) (Object, error) {
	if !c.HasBlock() {
		return EnumeratorOf(c), nil
	}
	return listing(lines)(c)
}

func chars(c *Call, s *String) *Array {
	c.AllowItems(len(s.Text()))
	return stringsLike(c, s, charactersOf(c, s).split())
}

func byteValues(c *Call, s *String) *Array {
	c.AllowItems(len(s.Text()))
	return interp.BytesOf(s.Text())
}

func codePoints(c *Call, s *String) *Array {
	c.AllowItems(len(s.Text()))
	codes := charactersOf(c, s).codes()
	items := make([]Object, len(codes))
	for i, code := range codes {
		items[i] = Int(code)
	}
	return interp.NewArray(items)
}

func lines(c *Call, s *String) *Array {
	chomp := c.Options().Flag("chomp")
	separator := "\n"
	if c.Has(0) {
		separator = textArg(c, s, 0)
	}
	if separator == "" {
		c.Unknown()
	}
	if separator != "\n" {
		validText(c, s)
	}
	c.AllowItems(strings.Count(s.Text(), separator))
	pieces := strings.SplitAfter(s.Text(), separator)
	if pieces[len(pieces)-1] == "" {
		pieces = pieces[:len(pieces)-1]
	}
	for i, piece := range pieces {
		line, ended := strings.CutSuffix(piece, separator)
		if chomp && ended && separator == "\n" {
			line = strings.TrimSuffix(line, "\r")
		}
		if chomp {
			pieces[i] = line
		}
	}
	return stringsLike(c, s, pieces)
}

func split(c *Call, s *String) *Array {
	text := charactersOf(c, s)
	limit := indexOr(c, 1, 0)
	separator := " "
	pattern, isPattern := c.ArgOr(0, interp.Nil).(*interp.Regexp)
	if given(c, 0) && !isPattern {
		separator = textArg(c, s, 0)
	}
	var fields []string
	switch {
	case text.text == "":
	case limit == 1:
		fields = []string{text.text}
	case isPattern:
		fields = splitAtPattern(c, pattern, s, limit)
	case separator == "":
		c.AllowItems(len(text.text))
		fields = append(text.split(), "")
		if limit > 0 && limit < len(fields) {
			fields = append(fields[:limit-1], text.text[text.offset(limit-1):])
		}
	case separator == " ":
		fields = splitAtSpace(text.text, limit)
	case limit > 0:
		fields = strings.SplitN(text.text, separator, limit)
	default:
		c.AllowItems(strings.Count(text.text, separator))
		fields = strings.Split(text.text, separator)
	}
	for limit == 0 && len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return stringsLike(c, s, fields)
}

func splitAtPattern(c *Call, pattern *interp.Regexp, s *String, limit int) []string {
	fields, err := withoutKeep(c, pattern).Split(searchable(c, pattern, s), limit)
	interp.Exactly(err)
	return fields
}

func splitAtSpace(text string, limit int) []string {
	var fields []string
	for {
		text = strings.TrimLeft(text, rubyfmt.Space)
		end := strings.IndexAny(text, rubyfmt.Space)
		if end < 0 || len(fields) == limit-1 {
			return append(fields, text)
		}
		fields = append(fields, text[:end])
		text = text[end:]
	}
}
