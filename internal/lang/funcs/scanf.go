package funcs

import (
	"fmt"
	"strconv"
	"strings"

	"bunraku/internal/lang/fn"
	"bunraku/internal/value"
	"bunraku/internal/value/regexp"
	"bunraku/internal/value/rubyfmt"
	"bunraku/internal/value/rubyops"
)

func scanning() []*fn.Func {
	return []*fn.Func{fn.Def("scanf", "String data, String format, &?", func(c *fn.Call) (value.Value, error) {
		fields, err := scanf(c, c.String(0), c.String(1))
		return yielded(c, fields, err)
	})}
}

// directivePattern finds the directives of a format, and the words between them.
const directivePattern = `(?<space>\s*)%(?:%|(?<skip>\*?)(?<width>\d*)(?<verb>\[\[:\w+:\]\]|\[[^\]]*\]|(?i:[diuxofegsca])))|[^%\s]+`

// directive is one step of a format.
type directive struct {
	// text is all of it, with the space before it.
	text, verb string
	// width is -1 if none is given.
	width        int
	spaced, skip bool
}

func scanf(c *fn.Call, text, format string) (value.Value, error) {
	finder, err := regexp.CompileFlags(directivePattern, 0)
	if err != nil {
		return nil, err
	}
	found, err := finder.All(format)
	fields := value.Array{}
	for _, m := range found {
		d := readDirective(m)
		if !d.seesSpace() {
			text = strings.TrimLeft(text, rubyfmt.Space)
		}
		source, converts := d.pattern()
		pattern, err := regexp.CompileFlags(`\A(?:`+source+`)`, regexp.Multiline)
		if err != nil {
			return nil, fmt.Errorf("scanf(): cannot read the directive %s: %w", d.text, err)
		}
		field, err := pattern.Match(text)
		if field == nil {
			return fields, err
		}
		if converts && !d.skip {
			v, err := d.convert(field.Text())
			if err != nil {
				return nil, err
			}
			fields = append(fields, v)
		}
		if text = field.After(); text == "" {
			break
		}
	}
	return fields, err
}

func readDirective(m *regexp.Match) directive {
	group := func(name string) string { text, _ := m.Group(m.Index(name)); return text }
	d := directive{text: m.Text(), verb: group("verb"), spaced: group("space") != "", skip: group("skip") != "", width: -1}
	if width, err := strconv.Atoi(group("width")); err == nil {
		d.width = width
	}
	return d
}

// seesSpace reports whether white space in the data is part of the field.
func (d directive) seesSpace() bool {
	return d.verb == "c" && !d.spaced || strings.HasPrefix(d.verb, "[") && !d.skip
}

// run returns a pattern for a prefix of a known length and then some
// characters of a class, within the width. It cannot match if none would fit.
func (d directive) run(prefix string, length int, class string) string {
	switch {
	case d.width < 0:
		return prefix + class + "+"
	case d.width <= length:
		return "(?!)"
	}
	return fmt.Sprintf("%s%s{1,%d}", prefix, class, d.width-length)
}

// pattern returns what the directive matches, and whether that gives a value.
func (d directive) pattern() (string, bool) {
	const sign, float = `[-+]`, `[-+]?(?:0[xX](?:\.\h+|\h+\.?\h*)[pP][-+]?\d+|\d+(?![\d.])|\d*\.\d*(?:[eE][-+]?\d+)?)`
	signed := func(prefix string, length int, class string) string {
		return d.run(sign+prefix, length+1, class) + "|" + d.run(prefix, length, class)
	}
	switch d.verb {
	case "d", "u":
		return signed("", 0, `\d`), true
	case "o":
		return signed("", 0, "[0-7]"), true
	case "x", "X":
		return signed("0[xX]", 2, `\h`) + "|" + signed("", 0, `\h`), true
	case "i":
		single := `\d` // without a width, Ruby reads no lone 0
		if d.width < 0 {
			single = `[-+]?[1-9]`
		}
		return signed("0", 1, "[0-7]") + "|" + signed("0[xX]", 2, `\h`) + "|" + signed("[1-9]", 1, `\d`) + "|" + single, true
	case "a", "e", "f", "g", "A", "E", "F", "G":
		if d.width < 0 {
			return float, true
		}
		return d.run("(?="+float+")", 0, `\S`), true
	case "s":
		return d.run("", 0, `\S`), true
	case "c":
		if d.width < 0 {
			return ".", true
		}
		return d.run("", 0, "."), true
	}
	if strings.HasPrefix(d.verb, "[") {
		return d.run("", 0, d.verb), true
	}
	if strings.HasSuffix(d.text, "%%") {
		return "%", false
	}
	return regexp.Escape(d.text), false
}

func (d directive) convert(field string) (value.Value, error) {
	radix := 0
	switch d.verb {
	case "d", "u":
		radix = 10
	case "o":
		radix = 8
	case "x", "X":
		radix = 16
	case "i":
	case "a", "e", "f", "g", "A", "E", "F", "G":
		if f, err := strconv.ParseFloat(field, 64); err == nil && strings.ContainsAny(field, "pP") {
			return value.Float(f), nil
		}
		return value.Float(rubyops.ToFloat(strings.NewReplacer(".e+", "e+", ".e-", "e-", ".E+", "e+", ".E-", "e-").Replace(field))), nil
	default:
		return value.String(field), nil
	}
	n, err := rubyfmt.ParseInteger(field, radix)
	return value.Int(n), err
}
