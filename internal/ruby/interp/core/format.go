package core

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value"
	"bunraku/internal/value/rubyfmt"
)

// format is sprintf.
func format(c *Call, pattern *String, args []Object) (Object, error) {
	values := make([]value.Value, len(args))
	for i, arg := range args {
		values[i] = formatValue(c, pattern, arg)
	}
	if len(args) == 1 && hasDirective(pattern.Text(), "<{") {
		values[0] = namedValues(c, pattern, args[0])
	}
	text, err := rubyfmt.Sprintf(validText(c, pattern), values)
	interp.Exactly(err)
	// What %c makes of a code beyond ASCII depends on whether the format is in US-ASCII.
	if !rubyfmt.IsASCII(text) && (pattern.Binary() || hasDirective(pattern.Text(), "c")) {
		c.Unknown()
	}
	c.AllowBytes(len(text))
	return pattern.With(text), nil
}

// hasDirective reports whether a format has one of some letters after a percent sign and its options.
func hasDirective(pattern, letters string) bool {
	for {
		_, rest, found := strings.Cut(pattern, "%")
		rest = strings.TrimLeft(rest, " #+-.*$0123456789")
		if !found || rest == "" {
			return false
		}
		if strings.IndexByte(letters, rest[0]) >= 0 {
			return true
		}
		pattern = rest[1:]
	}
}

func namedValues(c *Call, pattern *String, arg Object) value.Value {
	hash, ok := arg.(*Hash)
	if !ok {
		c.Unknown()
	}
	named := value.NewHash(hash.Len())
	for key, item := range hash.All() {
		name, isSymbol := key.(Symbol)
		if isSymbol {
			named.SetField(string(name), formatValue(c, pattern, item))
		}
	}
	return named
}

func formatValue(c *Call, pattern *String, v Object) value.Value {
	switch v := v.(type) {
	case Int:
		// Ruby shows every digit of a large integer even with %f, which Sprintf refuses for a BigInteger.
		if v < -1<<53 || v > 1<<53 {
			return formattedInteger{toBig(v)}
		}
		return value.Int(v)
	case Float:
		return value.Float(v)
	case *interp.BigInt:
		return formattedInteger{v.Value}
	case *String:
		if !v.Binary() && utf8.ValidString(v.Text()) || isPrintableASCII(v.Text()) {
			return value.String(v.Text())
		}
	}
	return formattedObject{c, v}
}

// formattedObject is an argument that only %s and %p can show, and that is asked only if one does.
type formattedObject struct {
	call   *Call
	object Object
}

func (formattedObject) Kind() value.Kind { return value.KindDefault }

func (f formattedObject) String() string {
	s := f.call.ToString(f.object)
	if s.Binary() && !rubyfmt.IsASCII(s.Text()) {
		f.call.Unknown()
	}
	return validText(f.call, s)
}

func (f formattedObject) Inspect() string { return f.call.Inspect(f.object) }

// formattedInteger is an argument that a float cannot hold.
type formattedInteger struct{ *big.Int }

func (formattedInteger) Kind() value.Kind { return value.KindInt }

func (f formattedInteger) Big() *big.Int { return f.Int }
