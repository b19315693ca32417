package rubyfmt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bunraku/internal/limit"
	"bunraku/internal/value"
)

// maxWidth bounds a width or precision, and so the memory that a format can ask for.
const maxWidth = 1 << 24

// Sprintf is Kernel#sprintf. %<name>s and %{name} read a hash with string keys.
func Sprintf(format string, args []value.Value) (string, error) {
	f := formatter{rest: format, args: args}
	var out strings.Builder
	for f.err == nil {
		text, rest, found := strings.Cut(f.rest, "%")
		if out.WriteString(text); !found {
			return out.String(), nil
		}
		f.rest = rest
		out.WriteString(f.directive())
		if limit.Size.Passed(out.Len()) {
			f.note(fmt.Errorf("the result is too large: %w", limit.Size))
		}
	}
	return "", f.err
}

// BigInteger is an argument of Sprintf that is an integer beyond 64 bits.
type BigInteger interface {
	Big() *big.Int
}

type formatter struct {
	rest string
	args []value.Value
	// used counts the arguments taken in order.
	used int
	// style is how arguments have been referred to. Styles do not mix.
	style string
	err   error
}

// spec is one directive. Its precision is negative if not given.
type spec struct {
	flags            string
	width, precision int
	arg              value.Value
	// given names the parts that have been read.
	given []string
}

func (s *spec) has(flag byte) bool { return strings.IndexByte(s.flags, flag) >= 0 }

func (f *formatter) note(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *formatter) directive() string {
	s := &spec{precision: -1}
	for start := len(f.rest); f.err == nil; {
		if f.rest == "" {
			f.note(errors.New("incomplete format specifier; use %% (double %) instead"))
			break
		}
		if f.option(s) {
			continue
		}
		letter, plain := f.rest[0], len(f.rest) == start
		switch f.rest = f.rest[1:]; {
		case letter == '{':
			s.arg = f.named("}")
			return f.convert(s, 's')
		case letter == '%' && plain:
			return "%"
		case (letter == '\n' || letter == 0) && plain:
			return "%" + string(letter)
		case letter == '%':
			f.note(errors.New("invalid format character - %"))
		case strings.IndexByte("spcdiuxXobBeEfgGaA", letter) < 0:
			f.note(fmt.Errorf("malformed format string - %%%c", letter))
		case s.arg == nil:
			s.arg = f.argument(0)
			fallthrough
		default:
			return f.convert(s, letter)
		}
	}
	return ""
}

// option reads one flag, size or choice of argument.
func (f *formatter) option(s *spec) bool {
	switch c := f.rest[0]; {
	case strings.IndexByte(" #+-0", c) >= 0:
		if s.width > 0 || s.precision >= 0 {
			f.note(errors.New("flag after width"))
		}
		s.flags, f.rest = s.flags+string(c), f.rest[1:]
	case c == '<':
		f.rest = f.rest[1:]
		s.arg = f.named(">")
	case c == '.':
		f.rest = f.rest[1:]
		f.once(s, "precision")
		s.precision = f.size()
	case c == '*' || c >= '1' && c <= '9':
		position := f.position()
		if position > 0 {
			f.once(s, "value")
			s.arg = f.argument(position)
			break
		}
		f.once(s, "width")
		s.width = f.size()
		if s.width < 0 {
			s.flags, s.width = s.flags+"-", -s.width
		}
	default:
		return false
	}
	return true
}

// once notes that a part of a directive is given, which Ruby allows only once.
func (f *formatter) once(s *spec, part string) {
	if slices.Contains(s.given, part) {
		f.note(fmt.Errorf("%s given twice", part))
	}
	if part == "width" && slices.Contains(s.given, "precision") {
		f.note(errors.New("width after precision"))
	}
	s.given = append(s.given, part)
}

// position reads "2$", or returns 0.
func (f *formatter) position() int {
	rest := strings.TrimLeft(f.rest, digits)
	n, err := strconv.Atoi(f.rest[:len(f.rest)-len(rest)])
	if err != nil || !strings.HasPrefix(rest, "$") {
		return 0
	}
	f.rest = rest[1:]
	return n
}

func (f *formatter) size() int {
	n := new(big.Int)
	if rest, ok := strings.CutPrefix(f.rest, "*"); ok {
		f.rest = rest
		size := f.argument(f.position())
		if size.Kind() == value.KindString {
			f.note(errors.New("no implicit conversion of String into Integer"))
		}
		n = f.integer(size)
	} else {
		rest = strings.TrimLeft(f.rest, digits)
		n.SetString("0"+f.rest[:len(f.rest)-len(rest)], 10)
		f.rest = rest
	}
	if n.CmpAbs(big.NewInt(maxWidth)) > 0 {
		f.note(errors.New("width too big"))
		return 0
	}
	return int(n.Int64())
}

func (f *formatter) referBy(style string) {
	if f.style != "" && f.style != style {
		f.note(fmt.Errorf("%s mixed with %s", style, f.style))
	}
	f.style = style
}

// argument returns that at a position from 1, or the next for 0.
func (f *formatter) argument(position int) value.Value {
	if position == 0 {
		f.referBy("unnumbered")
		f.used++
		position = f.used
	} else {
		f.referBy("numbered")
	}
	if position > len(f.args) {
		f.note(errors.New("too few arguments"))
		return value.Int(0)
	}
	return f.args[position-1]
}

func (f *formatter) named(closer string) value.Value {
	f.referBy("named")
	name, rest, closed := strings.Cut(f.rest, closer)
	f.rest = rest
	if !closed {
		f.note(errors.New("malformed name - unmatched parenthesis"))
	}
	if len(f.args) != 1 || f.args[0].Kind() != value.KindHash {
		f.note(errors.New("one hash required"))
		return value.Undef
	}
	v, ok := f.args[0].(*value.Hash).Field(name)
	if !ok {
		f.note(fmt.Errorf("key<%s> not found", name))
	}
	return v
}

func (f *formatter) convert(s *spec, letter byte) string {
	switch letter {
	case 's':
		return s.justify(s.clip(String(s.arg)))
	case 'p':
		return s.justify(s.clip(Inspect(s.arg)))
	case 'c':
		return s.justify(f.character(s.arg))
	case 'd', 'i', 'u':
		return s.integer(f.integer(s.arg), 10, "")
	case 'o':
		return s.integer(f.integer(s.arg), 8, "0")
	case 'x':
		return s.integer(f.integer(s.arg), 16, "0x")
	case 'X':
		return strings.ToUpper(f.convert(s, 'x'))
	case 'b', 'B':
		return s.integer(f.integer(s.arg), 2, "0"+string(letter))
	}
	if letter == 'f' && s.arg.Kind() == value.KindInt { // an integer never ends in a bare point
		s.flags = strings.ReplaceAll(s.flags, "#", "")
	}
	return s.float(f.float(s.arg), letter)
}

func (f *formatter) character(v value.Value) string {
	if text, ok := v.(value.String); ok {
		if utf8.RuneCountInString(string(text)) != 1 {
			f.note(errors.New("%c requires a character"))
		}
		return string(text)
	}
	n := f.integer(v)
	if n.BitLen() > 31 || !utf8.ValidRune(rune(n.Int64())) {
		f.note(errors.New("invalid character"))
	}
	return string(rune(n.Int64()))
}

func cannotConvert(v value.Value, to string) error {
	from := v.Kind().String()
	if v == value.Undef || v.Kind() == value.KindBool {
		from = Inspect(v)
	}
	return fmt.Errorf("can't convert %s into %s", from, to)
}

func (f *formatter) integer(v value.Value) *big.Int {
	switch v := v.(type) {
	case value.Int:
		return big.NewInt(int64(v))
	case BigInteger:
		return v.Big()
	case value.String:
		n, err := ParseInteger(string(v), 0)
		f.note(err)
		return big.NewInt(n)
	case value.Float:
		if x := float64(v); !math.IsNaN(x) && !math.IsInf(x, 0) {
			n, _ := big.NewFloat(x).Int(nil)
			return n
		}
	}
	f.note(cannotConvert(v, "Integer"))
	return new(big.Int)
}

func (f *formatter) float(v value.Value) float64 {
	switch v := v.(type) {
	case value.Int:
		return float64(v)
	case value.Float:
		return float64(v)
	case value.String:
		x, err := ParseFloat(string(v))
		f.note(err)
		return x
	}
	f.note(cannotConvert(v, "Float"))
	return 0
}

func (s *spec) clip(text string) string {
	count := 0
	for at := range text {
		if count == s.precision {
			return text[:at]
		}
		count++
	}
	return text
}

func (s *spec) justify(text string) string {
	padding := strings.Repeat(" ", max(s.width-utf8.RuneCountInString(text), 0))
	if s.has('-') {
		return text + padding
	}
	return padding + text
}

func (s *spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has('+'):
		return "+"
	case s.has(' '):
		return " "
	}
	return ""
}

func fill(with string, text string, width int) string {
	return strings.Repeat(with, max(width-len(text), 0)) + text
}

// integer writes a negative number that has no sign flag in two's complement, as ..f01.
func (s *spec) integer(n *big.Int, base int, prefix string) string {
	head, text, filler, least := s.sign(n.Sign() < 0), new(big.Int).Abs(n).Text(base), "0", s.precision
	complement := n.Sign() < 0 && base != 10 && s.sign(false) == ""
	if !s.has('#') || n.Sign() == 0 || base == 8 && (complement || least > len(text)) {
		prefix = ""
	}
	if complement {
		modulus := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(len(text)+1)), nil)
		filler = hexDigits[base-1 : base]
		text = filler + strings.TrimLeft(modulus.Add(modulus, n).Text(base), filler)
		head, least = prefix+"..", least-2
	} else {
		head += prefix
	}
	if s.precision == 0 && n.Sign() == 0 && (base != 8 || !s.has('#')) {
		text = ""
	}
	if s.precision < 0 && s.has('0') && !s.has('-') {
		least = s.width - len(head)
	}
	return s.justify(head + fill(filler, text, least))
}

func (s *spec) float(x float64, letter byte) string {
	head := s.sign(math.Signbit(x) && !math.IsNaN(x))
	switch {
	case math.IsNaN(x):
		return s.justify(head + "NaN")
	case math.IsInf(x, 0):
		return s.justify(head + "Inf")
	}
	text := s.magnitude(math.Abs(x), letter|0x20)
	if letter|0x20 == 'a' {
		head, text = head+text[:2], text[2:]
	}
	if s.has('0') && !s.has('-') {
		text = fill("0", text, s.width-len(head))
	}
	if letter < 'a' {
		return s.justify(strings.ToUpper(head + text))
	}
	return s.justify(head + text)
}

func (s *spec) magnitude(x float64, letter byte) string {
	precision, verb := s.precision, "%.*"+string(letter)
	if letter == 'a' {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64), "p")
		if s.has('#') && !strings.Contains(mantissa, ".") {
			mantissa += "."
		}
		return mantissa + "p" + exponent[:1] + strings.TrimPrefix(exponent[1:], "0")
	}
	if precision < 0 {
		precision = 6
	}
	if s.has('#') {
		verb = "%#" + verb[1:]
	}
	significant := max(precision, 1)
	switch letter {
	case 'e':
		significant = precision + 1
	case 'f':
		significant = precision + 1 + decimalExponent(x)
	}
	even, nearHalf := halfToEven(x, significant)
	heldBack := nearHalf && even < x && (x == math.Trunc(x) && x < 1e15 || fmt.Sprintf(verb, precision, even) != fmt.Sprintf(verb, precision, x))
	if heldBack && letter == 'g' && !s.has('#') {
		// Where Ruby holds a digit back from going up, it keeps the zeros at the end.
		return strings.Replace(strings.TrimSuffix(fmt.Sprintf("%#.*g", precision, even), "."), ".e", "e", 1)
	}
	return fmt.Sprintf(verb, precision, even)
}
