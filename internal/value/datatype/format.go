package datatype

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/value"
)

const formatsType = `Variant[Default, String[1], Hash[Type, Variant[String, Struct[{format => Optional[String],
	separator => Optional[String], separator2 => Optional[String], string_formats => Optional[Hash[Type, String]]}]]]]`

// Format evaluates String(v, formats). formats is a directive such as '%p', a
// hash from types to directives, or else default or undef.
func Format(v, formats value.Value) (string, error) {
	var p printer
	var rules formatRules
	switch formats := formats.(type) {
	case value.String:
		applies := Bare(BaseAny)
		if v.Kind() == value.KindArray || v.Kind() == value.KindHash {
			applies, _ = Core(v.Kind().String())
		} else if v.Kind() == value.KindIterator {
			applies = Bare(BaseIterator)
		}
		rules = formatRules{{applies, p.directive(formats)}}
	case *value.Hash:
		rules = p.rules(formats)
		slices.SortStableFunc(rules, func(a, b formatRule) int { return rules.narrowness(b) - rules.narrowness(a) })
	}
	if p.err != nil {
		return "", p.err
	}
	p.top = rules
	text := p.print(v, p.directiveFor(v), indentation{first: true})
	return text, p.err
}

// directive is a parsed format: %<flags><width>.<precision><letter>.
type directive struct {
	flags string
	// sizes is the width and precision as written.
	sizes  string
	width  int
	letter byte
	// The rest apply to arrays and hashes; nil means the default.
	separator, arrow value.Value
	elements         formatRules
}

type formatRule struct {
	applies *Type
	directive
}

type formatRules []formatRule

// narrowness counts the rules whose types hold that of r, so that the most specific is tried first.
func (rules formatRules) narrowness(r formatRule) (count int) {
	for _, other := range rules {
		if covers(other.applies, r.applies) {
			count++
		}
	}
	return count
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

// printer notes its first error and goes on.
type printer struct {
	checker
	top formatRules
}

func (p *printer) directive(format value.Value) directive {
	text := format.String()
	rest := strings.TrimPrefix(text, "%")
	sizes := strings.TrimLeft(rest, " \t[+#0{<(|-")
	letter := strings.TrimLeft(sizes, digits+".")
	d := directive{flags: rest[:len(rest)-len(sizes)], sizes: sizes[:len(sizes)-len(letter)]}
	width, precision, precise := strings.Cut(d.sizes, ".")
	d.width, _ = strconv.Atoi(width)
	delimiters := 0
	for i := range len(d.flags) {
		if strings.IndexByte(d.flags, d.flags[i]) < i {
			p.note(fmt.Errorf("The same flag can only be used once, got '%s'", text))
		}
		delimiters += strings.Count(openers, d.flags[i:i+1])
	}
	switch {
	case rest == text || len(letter) != 1 || !isLetter(letter[0]) || precise && !isDigits(precision):
		p.note(fmt.Errorf("The format '%s' is not a valid format on the form '%%<flags><width>.<prec><format>'", text))
	case delimiters > 1:
		p.note(fmt.Errorf("Only one of the delimiters [ { ( < | can be given in the format flags, got '%s'", text))
	default:
		d.letter = letter[0]
	}
	return d
}

func (p *printer) rules(formats *value.Hash) (rules formatRules) {
	for key, format := range formats.All() {
		applies, ok := AsType(key)
		if !ok {
			p.note(fmt.Errorf("top level keys in the format hash must be data types, got instance of '%s'", key.Kind()))
			return nil
		}
		options, _ := format.(*value.Hash)
		if options != nil {
			format, _ = options.Field("format")
		}
		rule := formatRule{applies, p.directive(format)}
		if separator, ok := field[value.String](options, "separator"); ok {
			rule.separator = separator
		}
		if arrow, ok := field[value.String](options, "separator2"); ok {
			rule.arrow = arrow
		}
		if inner, ok := field[*value.Hash](options, "string_formats"); ok {
			rule.elements = p.elementRules(applies, inner)
		}
		rules = append(rules, rule)
	}
	return rules
}

// elementRules orders the formats of a collection's elements. Those of the
// bare Array and Hash add to Puppet's defaults; any other's replace them.
func (p *printer) elementRules(container *Type, formats *value.Hash) formatRules {
	rules := p.rules(formats)
	if !same(container, Bare(BaseArray)) && !same(container, Bare(BaseHash)) {
		return append(rules, formatRule{Bare(BaseAny), directive{letter: 's'}})
	}
	slices.SortStableFunc(rules, func(a, b formatRule) int { return rules.narrowness(b) - rules.narrowness(a) })
	return rules
}

func (p *printer) find(rules formatRules, v value.Value, fallback byte) directive {
	for _, rule := range rules {
		if p.instance(rule.applies, v, nil) {
			return rule.directive
		}
	}
	return directive{letter: fallback}
}

func (p *printer) directiveFor(v value.Value) directive {
	letter := byte('s')
	switch v.Kind() {
	case value.KindInt:
		letter = 'd'
	case value.KindFloat:
		letter = 'f'
	case value.KindBinary:
		letter = 'B'
	case value.KindObject, value.KindDeferred:
		if _, isSymbol := v.(value.Symbol); !isSymbol {
			letter = 'p'
		}
	}
	return p.find(p.top, v, letter)
}

// indentation says where a value stands inside pretty-printed collections.
type indentation struct {
	level         int
	first, pretty bool
}

func (in indentation) padding() string { return strings.Repeat("  ", in.level) }

// opening returns the line break before a collection that is not the first of its array.
func (in indentation) opening() string {
	if in.pretty && in.level > 0 && !in.first {
		return "\n" + in.padding()
	}
	return ""
}

func isCollection(v value.Value) bool {
	return v.Kind() == value.KindArray || v.Kind() == value.KindHash
}

func (p *printer) print(v value.Value, d directive, in indentation) string {
	in.pretty = in.pretty || d.has('#')
	switch v := v.(type) {
	case value.Symbol:
		return p.scalar(value.String(v), d)
	case *Iterator:
		items, err := toArray(v)
		p.note(err)
		return p.print(items, p.directiveFor(items), indentation{in.level, in.first, false})
	case value.Array:
		p.allow(d, v, "asp")
		return p.array(v, d, in)
	case *value.Hash:
		if p.allow(d, v, "hasp"); d.letter == 'a' {
			pairs := value.Array(mapped(v.Pairs(), pairAsArray))
			return p.print(pairs, p.directiveFor(pairs), indentation{in.level, in.first, false})
		}
		return p.hash(v, d, in)
	case *Object, *value.Deferred, *URI:
		if d.letter == 'p' || v.Kind() != value.KindURI {
			p.allow(d, v, "spq")
			w := writer{pretty: in.pretty && d.letter == 'p', level: in.level}
			w.value(v)
			return string(w.out)
		}
	}
	return p.scalar(v, d)
}

func (p *printer) allow(d directive, v value.Value, letters string) {
	if strings.IndexByte(letters, d.letter) < 0 {
		p.note(fmt.Errorf("Illegal format '%c' specified for value of %s type - expected one of the characters '%s'",
			d.letter, v.Kind(), letters))
	}
}

// element prints one value of a collection. Inner collections follow the top rules.
func (p *printer) element(v value.Value, container directive, in indentation) string {
	if name, isSymbol := v.(value.Symbol); isSymbol {
		v = value.String(name)
	}
	if isCollection(v) || v.Kind() == value.KindObject || v.Kind() == value.KindDeferred {
		return p.print(v, p.directiveFor(v), in)
	}
	return p.print(v, p.find(container.elements, v, 'p'), in)
}

const openers, closers = "[{(<|", "]})>|"

func (d directive) delimiters(opener, closer string) (string, string) {
	if at := strings.IndexAny(openers, d.flags); at >= 0 {
		return openers[at : at+1], closers[at : at+1]
	}
	if d.has(' ') {
		return "", ""
	}
	return opener, closer
}

func textOr(v value.Value, fallback string) string {
	if v == nil {
		return fallback
	}
	return v.String()
}

func (p *printer) array(items value.Array, d directive, in indentation) string {
	inner := indentation{level: in.level + 1, pretty: d.has('#')}
	texts := make([]string, len(items))
	// With a width, a run of plain values wider than it puts each on a line of its own.
	tooWide, run := false, 0
	for i, item := range items {
		texts[i] = p.element(item, d, inner)
		if run += utf8.RuneCountInString(texts[i]); isCollection(item) {
			run = 0
		}
		tooWide = tooWide || inner.pretty && d.width > 0 && run > d.width
	}
	opener, closer := d.delimiters("[", "]")
	out := []byte(in.opening() + opener)
	for i, text := range texts {
		plain := !isCollection(items[i])
		if i > 0 {
			out = append(out, textOr(d.separator, ", ")...)
		}
		switch {
		case i == 0 && tooWide && plain:
			text = " " + text
		case i > 0 && plain && (tooWide || inner.pretty && isCollection(items[i-1])):
			text = "\n" + inner.padding() + text
		}
		for strings.HasPrefix(text, "\n") && len(out) > 0 && out[len(out)-1] == ' ' {
			out = out[:len(out)-1]
		}
		out = append(out, text...)
	}
	return string(out) + closer
}

func (p *printer) hash(h *value.Hash, d directive, in indentation) string {
	inner := indentation{level: in.level + 1, first: true}
	opener, closer := d.delimiters("{", "}")
	separator, padding := textOr(d.separator, ", "), ""
	if d.has('#') {
		if !strings.HasSuffix(separator, "\n") {
			separator = strings.TrimRight(separator, " \t")
		}
		separator, padding = separator+"\n", inner.padding()
		opener, closer = opener+"\n", "\n"+in.padding()+closer
	}
	entries := mapped(h.Pairs(), func(e value.Pair) string {
		return padding + p.element(e.Key, d, inner) + textOr(d.arrow, " => ") + p.element(e.Value, d, inner)
	})
	return in.opening() + opener + strings.Join(entries, separator) + closer
}
