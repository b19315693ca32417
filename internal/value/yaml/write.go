package yaml

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/value"
)

// longestSimpleKey is the most bytes that a key has without a "?" before it.
const longestSimpleKey = 128

// Writer writes YAML with the options of Ruby's to_yaml.
type Writer struct {
	// Indent is the spaces of one level, from 2 to 9. The default is 2.
	Indent int
	// LineWidth is the column after which text is folded: 80 by default, never if negative.
	LineWidth int
	// Aliases writes an array or hash that occurs twice, as the same object,
	// once with an anchor. Ruby always does.
	Aliases bool
}

// Append appends v as one document, as Ruby's to_yaml writes it. A value that
// YAML has no form for is written as its text, so a Sensitive stays redacted.
func Append(out []byte, v value.Value) []byte { return Writer{}.Append(out, v) }

// Append appends v as one document.
func (w Writer) Append(out []byte, v value.Value) []byte {
	d := document{Writer: w, emitter: emitter{out: out, step: 2, width: 80, indent: -1, spaced: true}}
	if w.Indent >= 2 && w.Indent <= 9 {
		d.step = w.Indent
	}
	if w.LineWidth < 0 {
		d.width = math.MaxInt
	} else if w.LineWidth > 2*d.step {
		d.width = w.LineWidth
	}
	if w.Aliases {
		d.shared = map[value.Address]*anchor{}
		d.findShared(v)
	}
	d.indicator("---", false)
	d.node(v, false)
	if d.openEnded {
		d.newLine()
		d.indicator("...", false)
	}
	d.newLine()
	return d.out
}

type anchor struct {
	number  int // 0 while it has occurred once
	written bool
}

type document struct {
	Writer
	emitter
	shared  map[value.Address]*anchor
	anchors int
}

func (d *document) findShared(v value.Value) {
	id := value.AddressOf(v)
	if id == (value.Address{}) {
		return
	}
	if seen := d.shared[id]; seen != nil {
		if seen.number == 0 {
			d.anchors++
			seen.number = d.anchors
		}
		return
	}
	d.shared[id] = &anchor{}
	items, _ := v.(value.Array)
	for _, item := range items {
		d.findShared(item)
	}
	hash, _ := v.(*value.Hash)
	for key, item := range hash.All() {
		d.findShared(key)
		d.findShared(item)
	}
}

// aliased writes v's anchor or alias, if it has one, and reports an alias.
func (d *document) aliased(v value.Value) bool {
	id := value.AddressOf(v)
	a := d.shared[id]
	if a == nil || a.number == 0 {
		return false
	}
	if a.written {
		d.indicator("*"+strconv.Itoa(a.number), false)
		return true
	}
	a.written = true
	d.indicator("&"+strconv.Itoa(a.number), false)
	return false
}

func (d *document) node(v value.Value, inMapping bool) {
	if d.anchors > 0 && d.aliased(v) {
		return
	}
	switch v := v.(type) {
	case value.Array:
		d.sequence(v, inMapping)
	case *value.Hash:
		d.mapping(v)
	case Object:
		d.indicator(v.Tag, false)
		d.mapping(v.Fields)
	default:
		d.scalar(d.styled(v), false)
	}
}

func (d *document) sequence(items value.Array, inMapping bool) {
	if len(items) == 0 {
		d.indicator("[]", false)
		return
	}
	outer := d.indent
	if !inMapping || d.atIndent { // a list directly under a key is not indented
		d.indent = d.deeper()
	}
	for _, item := range items {
		d.newLine()
		d.indicator("-", true)
		d.node(item, false)
	}
	d.indent = outer
}

func (d *document) mapping(hash *value.Hash) {
	if hash.Len() == 0 {
		d.indicator("{}", false)
		return
	}
	outer := d.indent
	d.indent = d.deeper()
	for _, p := range hash.Pairs() {
		d.newLine()
		if d.simpleKey(p.Key) {
			d.spaced = true
			d.indicator(":", false)
		} else {
			d.indicator("?", true)
			d.node(p.Key, true)
			d.newLine()
			d.indicator(":", true)
		}
		d.node(p.Value, true)
	}
	d.indent = outer
}

// simpleKey writes a key if it may stand without a "?".
func (d *document) simpleKey(key value.Value) bool {
	size := 0
	switch key := key.(type) {
	case value.Array:
		size = len(key)
	case *value.Hash:
		size = key.Len()
	default:
		s := d.styled(key)
		if len(s.text) > longestSimpleKey || strings.ContainsFunc(s.text, isBreak) {
			return false
		}
		if key == value.Undef {
			s.tag = "!"
		}
		d.scalar(s, true)
		return true
	}
	if size == 0 {
		d.node(key, true)
	}
	return size == 0
}

// styled returns a scalar's text, and the style that Ruby asks for.
func (d *document) styled(v value.Value) scalar {
	switch v := v.(type) {
	case value.Bool, value.Int, BigInt, Time:
		return scalar{text: v.String()}
	case value.Float:
		return scalar{text: floatText(v)}
	case value.Symbol:
		if v == "" {
			return scalar{tag: "!ruby/symbol", style: singleQuoted}
		}
		return scalar{text: ":" + string(v), typed: true}
	case value.Binary:
		return scalar{text: v.String(), tag: "!binary", style: literal}
	}
	if v == value.Undef {
		return scalar{}
	}
	return d.styledString(v.String())
}

func floatText(f value.Float) string {
	switch x := float64(f); {
	case math.IsNaN(x):
		return ".nan"
	case math.IsInf(x, 1):
		return ".inf"
	case math.IsInf(x, -1):
		return "-.inf"
	}
	return f.String()
}

func (d *document) styledString(text string) scalar {
	s := scalar{text: text}
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case !utf8.ValidString(text):
		return scalar{text: base64.StdEncoding.EncodeToString([]byte(text)), tag: "!binary", style: literal}
	case strings.Contains(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n"), "\n"):
		s.style = literal
	case text == "<<":
		s.tag, s.style = "!!str", singleQuoted
	case text == "y", text == "n":
		s.style = doubleQuoted
	case d.LineWidth > 0 && utf8.RuneCountInString(text) > d.LineWidth:
		s.style = folded
	case strings.HasSuffix(text, "\n\n"), text != "" && !isWordCharacter(first) && !strings.Contains(text[size:], `"`):
		s.style = doubleQuoted
	case Resolve(text).Kind() != value.KindString || looksLikeBadOctal(text):
		s.style = singleQuoted
	}
	return s
}

func isWordCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Pc, unicode.Nl)
}

// looksLikeBadOctal is true of 089, which other readers take for a number.
func looksLikeBadOctal(text string) bool {
	return strings.HasPrefix(text, "0") && strings.IndexAny(strings.TrimLeft(text, "01234567"), "89") == 0
}
