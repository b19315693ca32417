package stdlib

import (
	"strings"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/value/rubyfmt"
)

var shellwordsModule = interp.BuiltinModule("Shellwords")

func shellwordsLibrary() interp.Library {
	escape := func(c *call) (object, error) { return newText(c, shellEscape(c, c.Arg(0))), nil }
	join := func(c *call) (object, error) { return shellJoin(c, interp.ArgAs[*interp.Array](c, 0)) }
	split := func(c *call) (object, error) { return shellSplit(c, interp.ArgAs[*interp.String](c, 0)) }
	return interp.Library{Features: []string{"shellwords"}, Definitions: definitions{
		{
			Class:        shellwordsModule,
			Functions:    methods{"shellescape": escape, "shelljoin": join, "shellsplit": split, "shellwords": split},
			ClassMethods: methods{"escape": escape, "join": join, "split": split},
		},
		{Class: interp.StringClass, Methods: methods{
			"shellescape": func(c *call) (object, error) { return newText(c, shellEscape(c, c.Self)), nil },
			"shellsplit":  method(shellSplit),
		}},
		{Class: interp.ArrayClass, Methods: methods{"shelljoin": method(shellJoin)}},
	}}
}

func shellEscape(c *call, v object) string {
	return host.ShellQuoteAsRuby(checkedText(c.ToString(v)))
}

func shellJoin(c *call, words *interp.Array) (object, error) {
	var escaped []string
	for _, word := range words.Items() {
		escaped = append(escaped, shellEscape(c, word))
		c.AllowBytes(len(escaped[len(escaped)-1]))
	}
	return newText(c, strings.Join(escaped, " ")), nil
}

func shellSplit(c *call, line *interp.String) (object, error) {
	var words []object
	rest := strings.TrimLeft(checkedText(line), rubyfmt.Space)
	for rest != "" {
		word, after, closed := cutShellWord(rest)
		if !closed {
			return nil, c.Raise(interp.ArgumentError, "Unmatched quote: "+c.Inspect(line))
		}
		// Ruby gathers each word in a binary string, which only other characters than ASCII turn into text.
		if rubyfmt.IsASCII(word) {
			words = append(words, interp.NewBytes(word))
		} else {
			words = append(words, interp.NewString(word))
		}
		rest = strings.TrimLeft(after, rubyfmt.Space)
	}
	return interp.NewArray(words), nil
}

// cutShellWord reports false if a quote is left open.
func cutShellWord(line string) (word, rest string, closed bool) {
	var out []byte
	var quote byte
	for i := 0; i < len(line); i++ {
		char := line[i]
		switch {
		case char == '\\' && quote != '\'' && i+1 < len(line):
			i++
			keepsBackslash := line[i] == '\n'
			if quote == '"' {
				keepsBackslash = strings.IndexByte("$`\"\\\n", line[i]) < 0
			}
			if keepsBackslash {
				out = append(out, '\\')
			}
			out = append(out, line[i])
		case quote != 0 && char == quote:
			quote = 0
		case quote == 0 && (char == '\'' || char == '"'):
			quote = char
		case quote == 0 && strings.IndexByte(rubyfmt.Space, char) >= 0:
			return string(out), line[i:], true
		default:
			out = append(out, char)
		}
	}
	return string(out), "", quote == 0
}
