package py

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spec is a parsed format specification, of str.format or of the % operator.
type spec struct {
	fill             string
	align, sign      byte
	alternate        bool
	grouping         byte
	width, precision int // precision is -1 if not given
	verb             byte
}

// take removes and returns the first byte of *s if it is one of chars, else 0.
func take(s *string, chars string) byte {
	if *s == "" || strings.IndexByte(chars, (*s)[0]) < 0 {
		return 0
	}
	c := (*s)[0]
	*s = (*s)[1:]
	return c
}

// takeNumber removes and returns the digits that *s starts with, else -1.
func takeNumber(s *string) int {
	rest := strings.TrimLeft(*s, "0123456789")
	if len(rest) == len(*s) {
		return -1
	}
	n, _ := strconv.Atoi((*s)[:len(*s)-len(rest)])
	CheckText(n)
	*s = rest
	return n
}

func parseSpec(text string, numeric bool) spec {
	s, rest := spec{precision: -1}, text
	if _, size := utf8.DecodeRuneInString(rest); size < len(rest) && strings.IndexByte("<>=^", rest[size]) >= 0 {
		s.fill, rest = rest[:size], rest[size:]
	}
	s.align, s.sign = take(&rest, "<>=^"), take(&rest, "+- ")
	s.alternate = take(&rest, "#") != 0
	zero := take(&rest, "0") != 0
	s.width, s.grouping = takeNumber(&rest), take(&rest, ",_")
	if take(&rest, ".") != 0 {
		s.precision = takeNumber(&rest)
	}
	if s.verb = take(&rest, "sbcdoxXneEfFgG%"); rest != "" {
		Raise("%s is not a format specification", quote(text))
	}
	if s.fill == "" {
		if s.fill = " "; zero {
			s.fill = "0"
		}
	}
	switch {
	case s.align != 0:
	case !numeric:
		s.align = '<'
	case zero:
		s.align = '='
	default:
		s.align = '>'
	}
	return s
}

// FormatValue returns Python's format(v, text).
func FormatValue(v Value, text string) string {
	if text == "" {
		return ToStr(v)
	}
	if t, ok := v.(Time); ok {
		return t.Strftime(text)
	}
	s := parseSpec(text, IsNumber(v))
	if !s.appliesTo(Defined(v)) {
		Raise("the format %s does not apply to %s", quote(text), v.TypeName())
	}
	if IsNumber(v) {
		return s.number(v)
	}
	return s.text(Text(v))
}

// appliesTo has the rules of format(), which are stricter than those of the % operator.
func (s spec) appliesTo(v Value) bool {
	if Is[Str](v) {
		return (s.verb == 0 || s.verb == 's') && s.sign == 0 && s.grouping == 0 && s.align != '=' && !s.alternate
	}
	_, whole := AsInt(v)
	if whole && s.precision >= 0 {
		return strings.IndexByte("eEfFgG%", s.verb) >= 0
	}
	return IsNumber(v)
}

func (s spec) text(text string) string {
	if chars := []rune(text); s.precision >= 0 && s.precision < len(chars) {
		text = string(chars[:s.precision])
	}
	return s.pad("", text)
}

func (s spec) pad(prefix, body string) string {
	CheckText(s.width)
	room := max(s.width-len(prefix)-utf8.RuneCountInString(body), 0)
	switch s.align {
	case '<':
		return prefix + body + strings.Repeat(s.fill, room)
	case '^':
		return strings.Repeat(s.fill, room/2) + prefix + body + strings.Repeat(s.fill, room-room/2)
	case '=':
		return prefix + strings.Repeat(s.fill, room) + body
	}
	return strings.Repeat(s.fill, room) + prefix + body
}

func (s spec) number(v Value) string {
	var prefix, body string
	n, whole := AsInt(v)
	var negative bool
	switch {
	case s.verb == 'c':
		return s.pad("", string(rune(Index(v))))
	case whole && strings.IndexByte("\x00bdoxXn", s.verb) >= 0:
		negative = n.Sign() < 0
		prefix, body = s.integer(new(big.Int).Abs(n))
	case strings.IndexByte("\x00neEfFgG%", s.verb) >= 0:
		negative = math.Signbit(ToFloat(v))
		body = s.float(math.Abs(ToFloat(v)))
	default:
		Raise("the format %c does not apply to %s", s.verb, Defined(v).TypeName())
	}
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.verb == 'X' || s.verb == 'E' || s.verb == 'F' || s.verb == 'G' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	return s.pad(prefix, s.group(body, s.width-len(prefix)))
}

func (s spec) base() (base int, prefix string) {
	switch s.verb {
	case 'b':
		return 2, "0b"
	case 'o':
		return 8, "0o"
	case 'x', 'X':
		return 16, "0x"
	}
	return 10, ""
}

func (s spec) integer(n *big.Int) (prefix, digits string) {
	base, prefix := s.base()
	if !s.alternate {
		prefix = ""
	}
	digits = n.Text(base)
	CheckText(s.precision)
	return prefix, strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
}

func (s spec) float(f float64) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	CheckSize(precision)
	suffix := ""
	if s.verb == '%' {
		f, suffix = f*100, "%"
	}
	var text string
	switch {
	case !isFinite(f):
		return floatRepr(f) + suffix
	case s.verb == 0 && s.precision < 0:
		text = floatRepr(f)
	case s.verb == 'e' || s.verb == 'E':
		text = strconv.FormatFloat(f, 'e', precision, 64)
	case s.verb == 'f' || s.verb == 'F' || s.verb == '%':
		text = strconv.FormatFloat(f, 'f', precision, 64)
	default:
		text = s.general(f, max(precision, 1))
	}
	// The alternate form always has a point, which follows the first digits.
	if s.alternate && !strings.Contains(text, ".") {
		rest := strings.TrimLeft(text, "0123456789")
		text = text[:len(text)-len(rest)] + "." + rest
	}
	return text + suffix
}

// general writes f with a number of significant digits, as %g does. With no
// verb, a whole number keeps ".0", which costs it one digit.
func (s spec) general(f float64, digits int) string {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	suffix := "e" + power
	if exponent >= -4 && exponent < digits && (s.verb != 0 || exponent < digits-1) {
		mantissa, suffix = strconv.FormatFloat(f, 'f', digits-1-exponent, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}

// group separates thousands. Zeros that pad the number to width are grouped too.
func (s spec) group(body string, width int) string {
	// Of all that is written here, only "inf" and "nan" have an n.
	if s.grouping == 0 || strings.ContainsAny(body, "nN") {
		return body
	}
	size, fraction := 3, strings.TrimLeft(body, "0123456789")
	if base, _ := s.base(); base != 10 {
		size, fraction = 4, ""
	}
	whole := body[:len(body)-len(fraction)]
	digits := len(whole)
	for s.fill == "0" && s.align == '=' && digits+(digits-1)/size+len(fraction) < width {
		digits++
	}
	whole = strings.Repeat("0", digits-len(whole)) + whole
	var out strings.Builder
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%size == 0 {
			out.WriteByte(s.grouping)
		}
		out.WriteByte(whole[i])
	}
	return out.String() + fraction
}

// Formatter does Python's str.format.
type Formatter struct {
	Args  []Value
	Named *Dict
	// Member returns v.name or v[name], for a field such as {0.port}.
	Member func(v, name Value) Value

	automatic int
	// numbered is set once a field has given its own index.
	numbered bool
}

// Format fills in the fields of a text.
func (f *Formatter) Format(text string) string { return f.format(text, 0) }

func (f *Formatter) format(text string, depth int) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(text, "{}")
		if at < 0 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		text = text[at:]
		if len(text) > 1 && text[0] == text[1] {
			out.WriteByte(text[0])
			text = text[2:]
			continue
		}
		end := closingBrace(text)
		if end <= 0 || depth > 1 {
			Raise("the braces of a format do not match")
		}
		out.WriteString(f.field(text[1:end], depth))
		CheckText(out.Len())
		text = text[end+1:]
	}
}

func closingBrace(text string) int {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open <= 0 {
				return i
			}
		}
	}
	return -1
}

func (f *Formatter) field(field string, depth int) string {
	path, specification, _ := strings.Cut(field, ":")
	path, conversion, _ := strings.Cut(path, "!")
	steps := strings.Split(strings.NewReplacer("[", ".", "]", "").Replace(path), ".")
	v := f.argument(steps[0])
	for _, step := range steps[1:] {
		v = f.Member(v, KeyOrIndex(step))
	}
	switch conversion {
	case "":
	case "s":
		v = Str(ToStr(v))
	case "r":
		v = Str(Repr(v))
	case "a":
		v = Str(asciiRepr(v))
	default:
		Raise("the conversion !%s is not supported", conversion)
	}
	return FormatValue(v, f.format(specification, depth+1))
}

func (f *Formatter) argument(name string) Value {
	key := KeyOrIndex(name)
	if name == "" {
		key = NewInt(f.automatic)
		f.automatic++
	} else if Is[Int](key) {
		f.numbered = true
	}
	if f.numbered && f.automatic > 0 {
		Raise("a format cannot have both {} and numbered fields")
	}
	if Is[Int](key) && Index(key) < len(f.Args) {
		return f.Args[Index(key)]
	}
	v, ok := f.Named.Get(key)
	if !ok {
		Raise("the format has no argument %s", Repr(key))
	}
	return v
}

// KeyOrIndex returns one step of a dotted path: an Int if it is all digits.
func KeyOrIndex(step string) Value {
	if n, err := strconv.ParseUint(step, 10, 31); err == nil {
		return NewInt(int(n))
	}
	return Str(step)
}
