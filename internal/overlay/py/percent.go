package py

import (
	"strings"
)

// Percent returns Python's "format % args".
func Percent(format string, args Value) string {
	p := percenter{rest: format, pending: []Value{args}}
	if tuple, ok := args.(Tuple); ok {
		p.pending = tuple
	}
	p.named, _ = args.(*Dict)
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(p.rest, "%")
		out.WriteString(literal)
		if !found {
			break
		}
		p.rest = rest
		out.WriteString(p.directive())
		CheckText(out.Len())
	}
	if len(p.pending) > 0 && p.named == nil && !Is[*List](args) {
		Raise("the format %s does not use all its arguments", quote(format))
	}
	return out.String()
}

type percenter struct {
	rest    string
	pending []Value
	named   *Dict
}

func (p *percenter) next() Value {
	if len(p.pending) == 0 {
		Raise("the format needs more arguments")
	}
	v := p.pending[0]
	p.pending = p.pending[1:]
	return v
}

func (p *percenter) number() int {
	if take(&p.rest, "*") != 0 {
		return Index(p.next())
	}
	return max(takeNumber(&p.rest), 0)
}

func (p *percenter) namedArgument() {
	name, rest, closed := strings.Cut(p.rest, ")")
	if !closed || p.named == nil {
		Raise("%%(name) in a format needs a closing bracket and a mapping")
	}
	v, ok := p.named.Get(Str(name))
	if !ok {
		Raise("the format's mapping has no key %s", quote(name))
	}
	p.rest, p.pending = rest, []Value{v}
}

func (p *percenter) directive() string {
	if take(&p.rest, "%") != 0 {
		return "%"
	}
	if take(&p.rest, "(") != 0 {
		p.namedArgument()
	}
	flags := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "-+ #0"))]
	p.rest = p.rest[len(flags):]
	s := spec{fill: " ", align: '>', precision: -1, width: p.number(), alternate: strings.Contains(flags, "#")}
	if take(&p.rest, ".") != 0 {
		s.precision = p.number()
	}
	take(&p.rest, "hlL")
	if s.verb = take(&p.rest, "sradiuoxXeEfFgGc"); s.verb == 0 {
		Raise("the format has an unknown or incomplete %% directive")
	}
	numeric := !strings.ContainsRune("srac", rune(s.verb))
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if numeric && strings.Contains(flags, "0") {
		s.align, s.fill = '=', "0"
	}
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	return s.percent(p.next())
}

func (s spec) percent(v Value) string {
	switch s.verb {
	case 's':
		return s.text(ToStr(v))
	case 'r':
		return s.text(Repr(v))
	case 'a':
		return s.text(asciiRepr(v))
	case 'c':
		if Is[Str](v) {
			return s.text(Text(v))
		}
	case 'd', 'i', 'u':
		s.verb, v = 'd', Truncate(v)
	}
	return s.number(v)
}
