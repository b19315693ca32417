package core

import (
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

// stringChanges has the methods that change a string, and have no form that does not.
func stringChanges() table {
	return table{
		"<<":      on(func(c *Call, s *String) (Object, error) { return s, appendArg(c, s, s, 0) }),
		"concat":  on(stringConcat),
		"prepend": plain(stringPrepend),
		"replace": plain(stringReplace),
		"clear":   plain(func(c *Call, s *String) Object { s.Set(c.VM, ""); return s }),
		"insert":  plain(stringInsert),
		"setbyte": plain(setByte),
		"[]=":     on(setSubstring),
		"slice!":  on(cutSubstring),
	}
}

// appendArg adds a string, or the character of a code, that is meant for s to the end of another.
func appendArg(c *Call, s, to *String, i int) error {
	requireUnfrozen(c, s)
	switch c.Arg(i).(type) {
	case Int, *interp.BigInt:
		code := countArg(c, i)
		// A string that might be in US-ASCII would take a code beyond ASCII as a byte.
		known := code < utf8.RuneSelf || s.Binary() && code < 256 ||
			!s.Binary() && !rubyfmt.IsASCII(s.Text()) && code <= utf8.MaxRune && utf8.ValidRune(rune(code))
		if !known {
			c.Unknown()
		}
		to.Append(c.VM, s.With(fromCodes(s, []rune{rune(code)})))
		return nil
	}
	other, err := required[*String](c, i)
	if err == nil {
		to.Append(c.VM, other)
	}
	return err
}

func stringConcat(c *Call, s *String) (Object, error) {
	requireUnfrozen(c, s)
	added := s.With("")
	for i := range c.Len() {
		err := appendArg(c, s, added, i)
		if err != nil {
			return nil, err
		}
	}
	s.Append(c.VM, added)
	return s, nil
}

func stringPrepend(c *Call, s *String) Object {
	front := s.With("")
	for i := range c.Len() {
		front.Append(c.VM, s.With(textArg(c, s, i)))
	}
	s.Set(c.VM, front.Text()+s.Text())
	return s
}

func stringReplace(c *Call, s *String) Object {
	other := interp.ArgAs[*String](c, 0)
	s.Set(c.VM, other.Text())
	s.SetBinary(c.VM, other.Binary())
	return s
}

// splice replaces the bytes between two offsets.
func splice(c *Call, s *String, from, to int, text string) {
	s.Set(c.VM, s.Text()[:from]+text+s.Text()[to:])
}

func stringInsert(c *Call, s *String) Object {
	text := charactersOf(c, s)
	length := text.length()
	at := absolute(indexArg(c, 0), length+1)
	if at < 0 || at > length {
		c.Unknown()
	}
	splice(c, s, text.offset(at), text.offset(at), textArg(c, s, 1))
	return s
}

func setByte(c *Call, s *String) Object {
	at := absolute(indexArg(c, 0), len(s.Text()))
	if at < 0 || at >= len(s.Text()) {
		c.Unknown()
	}
	splice(c, s, at, at+1, string([]byte{byte(c.Int(1))}))
	return c.Arg(1)
}

func setSubstring(c *Call, s *String) (Object, error) {
	last := c.Len() - 1
	if last < 1 {
		c.Unknown()
	}
	where := c.Rest(0)[:last]
	from, to, found := locate(c, s, where)
	if !found {
		// One index may also name the end of the string.
		_, isIndex := where[0].(Int)
		if !isIndex || last != 1 || indexArg(c, 0) != charactersOf(c, s).length() {
			c.Unknown()
		}
		from, to = len(s.Text()), len(s.Text())
	}
	splice(c, s, from, to, textArg(c, s, last))
	return c.Arg(last), nil
}

func cutSubstring(c *Call, s *String) (Object, error) {
	requireUnfrozen(c, s)
	from, to, found := locate(c, s, c.Rest(0))
	if !found {
		return interp.Nil, nil
	}
	cut := substringAt(c, s, from, to)
	splice(c, s, from, to, "")
	return cut, nil
}
