package core

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

func symbolDefinitions() []interp.Definition {
	return []interp.Definition{{Class: interp.SymbolClass, Methods: methods(table{
		"== === eql?":   equal,
		"<=>":           compare,
		"to_sym intern": itself,
		"to_s id2name":  plain(func(c *Call, s Symbol) Object { return nameOf(c, s) }),
		"name":          plain(func(c *Call, s Symbol) Object { return frozen(nameOf(c, s)) }),
		"to_proc":       plain(func(c *Call, s Symbol) Object { return c.SymbolProc(s) }),
		"inspect":       plain(inspectSymbol),

		"[] slice =~ match match? length size empty? start_with? end_with? encoding": on(askName),
		"upcase downcase capitalize swapcase succ next":                              on(changeName),
		"casecmp casecmp?": on(compareNames),
	})}}
}

func nameOf(c *Call, s Symbol) *String {
	if rubyfmt.IsASCII(string(s)) {
		return asciiString(c, string(s))
	}
	return interp.NewString(string(s))
}

// askName calls the method of the symbol's text.
func askName(c *Call, s Symbol) (Object, error) {
	return c.Forward(nameOf(c, s), c.Name, 0)
}

func changeName(c *Call, s Symbol) (Object, error) {
	changed, err := askName(c, s)
	if err != nil {
		return nil, err
	}
	return Symbol(c.ToS(changed)), nil
}

func compareNames(c *Call, s Symbol) (Object, error) {
	return c.Send(c.ToString(s), c.Name, c.ToString(interp.ArgAs[Symbol](c, 0)))
}

func inspectSymbol(c *Call, s Symbol) Object {
	name := string(s)
	switch {
	case isBareSymbol(c, name):
		return interp.NewString(":" + name)
	case rubyfmt.IsASCII(name):
		return interp.NewString(":" + rubyfmt.InspectBytes(name))
	}
	return interp.NewString(":" + rubyfmt.InspectString(name))
}

// isBareSymbol reports whether a symbol can be written without quotes.
func isBareSymbol(c *Call, name string) bool {
	const operators = "+ - * / % ** +@ -@ ~ ! != !~ =~ == === <=> < <= > >= << >> & | ^ [] []= `"
	switch {
	case name == "":
		return false
	case strings.HasPrefix(name, "@@"):
		return isIdentifier(c, name[2:])
	case name[0] == '@':
		return isIdentifier(c, name[1:])
	case name[0] == '$':
		if !isIdentifier(c, name[1:]) {
			c.Unknown()
		}
		return true
	case isIdentifier(c, name):
		return true
	case strings.ContainsAny(name[len(name)-1:], "?!=") && isIdentifier(c, name[:len(name)-1]):
		return true
	}
	return slices.Contains(strings.Fields(operators), name)
}

func isIdentifier(c *Call, name string) bool {
	for _, r := range name {
		if r >= utf8.RuneSelf && !unicode.IsGraphic(r) {
			c.Unknown()
		}
		if r < utf8.RuneSelf && !isLetter(r) && !isDigit(r) && r != '_' {
			return false
		}
	}
	return name != "" && !isDigit(name[0])
}
