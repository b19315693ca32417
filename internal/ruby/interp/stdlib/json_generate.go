package stdlib

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/json"
)

var jsonStateClass = interp.BuiltinClass("JSON::Ext::Generator::State", interp.ObjectClass)

// jsonState holds the generator's options and its depth. A to_json written in Ruby passes it on.
type jsonState struct {
	indent, space, spaceBefore, objectBreak, arrayBreak string
	allowNaN, asciiOnly, escapeSlash                    bool
	// maxNesting is 0 if there is no bound.
	maxNesting, depth int
}

// Class implements interp.Object.
func (*jsonState) Class() *interp.Class { return jsonStateClass }

func compactJSON() *jsonState { return &jsonState{maxNesting: jsonDepth} }

func prettyJSON() *jsonState {
	return &jsonState{indent: "  ", space: " ", objectBreak: "\n", arrayBreak: "\n", maxNesting: jsonDepth}
}

// configured applies the options in argument i, if there are any.
func (s *jsonState) configured(c *call, i int) *jsonState {
	switch given := c.ArgOr(i, interp.Nil).(type) {
	case interp.NilValue:
		return s
	case *jsonState:
		return given
	}
	options := c.OptionsAt(i)
	for name, field := range map[string]*string{
		"indent": &s.indent, "space": &s.space, "space_before": &s.spaceBefore, "object_nl": &s.objectBreak, "array_nl": &s.arrayBreak,
	} {
		if options.Flag(name) {
			*field, _ = optionalText(options, name)
		}
	}
	options.Get("quirks_mode")
	s.allowNaN = options.Flag("allow_nan")
	s.asciiOnly = options.Flag("ascii_only")
	s.escapeSlash = options.Flag("escape_slash")
	s.maxNesting = maxNesting(options, s.maxNesting)
	return s
}

func toJSON(c *call) (object, error) {
	state := compactJSON().configured(c, 0)
	if isJSONData(c.Self) {
		return state.generate(c, c.Self)
	}
	return state.generate(c, c.ToString(c.Self))
}

func isJSONData(v object) bool {
	switch v.(type) {
	case interp.NilValue, interp.Bool, interp.Int, *interp.BigInt, interp.Float, *interp.String, *interp.Array, *interp.Hash:
		return true
	}
	return false
}

func tooDeep(c *call, depth int) error {
	return c.Raise(jsonNestingError, fmt.Sprintf("nesting of %d is too deep", depth))
}

func (s *jsonState) generate(c *call, v object) (object, error) {
	out, err := s.append(c, nil, v)
	if err != nil {
		return nil, err
	}
	return newText(c, string(out)), nil
}

func (s *jsonState) append(c *call, out []byte, v object) ([]byte, error) {
	if limit.Size.Passed(len(out)) {
		c.AllowBytes(len(out))
	}
	switch v := v.(type) {
	case interp.NilValue:
		return append(out, "null"...), nil
	case interp.Bool, interp.Int, *interp.BigInt:
		return append(out, c.Inspect(v)...), nil
	case interp.Float:
		if !s.allowNaN && (math.IsNaN(float64(v)) || math.IsInf(float64(v), 0)) {
			return nil, c.RaiseUnworded(jsonGeneratorError)
		}
		return append(out, c.Inspect(v)...), nil
	case *interp.String:
		return s.appendString(out, checkedText(v)), nil
	case interp.Symbol:
		return s.appendString(out, string(v)), nil
	case *interp.Array, *interp.Hash:
		return s.appendCollection(c, out, v)
	}
	written, err := c.Send(v, "to_json", s)
	if err != nil {
		return nil, err
	}
	text, isString := written.(*interp.String)
	if !isString {
		interp.Decline("a method to_json that gives no string")
	}
	return append(out, checkedText(text)...), nil
}

func (s *jsonState) appendCollection(c *call, out []byte, v object) ([]byte, error) {
	if s.maxNesting > 0 && s.depth >= s.maxNesting {
		return nil, tooDeep(c, s.depth)
	}
	c.Enter()
	defer c.Leave()
	s.depth++
	defer func() { s.depth-- }()
	array, isArray := v.(*interp.Array)
	if isArray {
		return s.appendArray(c, out, array)
	}
	return s.appendHash(c, out, v.(*interp.Hash))
}

func (s *jsonState) appendArray(c *call, out []byte, array *interp.Array) ([]byte, error) {
	out = append(append(out, '['), s.arrayBreak...)
	for i, item := range array.Items() {
		if i > 0 {
			out = append(append(out, ','), s.arrayBreak...)
		}
		var err error
		out, err = s.append(c, s.appendIndent(out, s.depth), item)
		if err != nil {
			return nil, err
		}
	}
	return s.appendEnd(out, s.arrayBreak, ']'), nil
}

func (s *jsonState) appendHash(c *call, out []byte, hash *interp.Hash) ([]byte, error) {
	out = append(out, '{')
	separator := ""
	for key, item := range hash.All() {
		out = append(append(out, separator...), s.objectBreak...)
		out = s.appendString(s.appendIndent(out, s.depth), checkedText(c.ToString(key)))
		out = append(append(append(out, s.spaceBefore...), ':'), s.space...)
		var err error
		out, err = s.append(c, out, item)
		if err != nil {
			return nil, err
		}
		separator = ","
	}
	return s.appendEnd(out, s.objectBreak, '}'), nil
}

func (s *jsonState) appendEnd(out []byte, lineBreak string, bracket byte) []byte {
	return append(s.appendIndent(append(out, lineBreak...), s.depth-1), bracket)
}

func (s *jsonState) appendIndent(out []byte, depth int) []byte {
	for range depth {
		out = append(out, s.indent...)
	}
	return out
}

func (s *jsonState) appendString(out []byte, text string) []byte {
	if !s.asciiOnly && !s.escapeSlash {
		return json.AppendString(out, text)
	}
	literal := string(json.AppendString(nil, text))
	if s.escapeSlash {
		literal = strings.ReplaceAll(literal, "/", `\/`)
	}
	for _, r := range literal {
		if r < utf8.RuneSelf || !s.asciiOnly {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
