package host

import "strings"

// Each language spells a shell's word in its own way, and the spelling shows in the
// files that code writes. A shell reads the same word from all of them.

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// The characters that need no quoting. Ruby leaves out "=", which can make a word an assignment.
const (
	plainInRuby   = alphanumerics + "_-.,:+/@"
	plainInOthers = plainInRuby + "%="
)

func isPlainWord(word, plain string) bool { return word != "" && strings.Trim(word, plain) == "" }

// singleQuoted puts a word in single quotes, with each of its own spelt as quote.
func singleQuoted(word, quote string) string { return "'" + strings.ReplaceAll(word, "'", quote) + "'" }

// ShellQuote returns text as one word of a shell's command line.
func ShellQuote(text string) string {
	if isPlainWord(text, plainInRuby) {
		return text
	}
	return singleQuoted(text, `'\''`)
}

// ShellQuoteAsPython is shlex.quote.
func ShellQuoteAsPython(text string) string {
	if isPlainWord(text, plainInOthers) {
		return text
	}
	return singleQuoted(text, `'"'"'`)
}

// ShellQuoteAsPuppet is the function shellquote, for one word.
func ShellQuoteAsPuppet(text string) string {
	switch {
	case isPlainWord(text, plainInOthers):
		return text
	case !strings.ContainsAny(text, "!\"`$\\"):
		return `"` + text + `"`
	case !strings.Contains(text, "'"):
		return "'" + text + "'"
	}
	return `"` + strings.NewReplacer("!", `\!`, `"`, `\"`, "`", "\\`", "$", `\$`, `\`, `\\`).Replace(text) + `"`
}

// ShellQuoteAsRuby is Shellwords.escape, for text in UTF-8.
func ShellQuoteAsRuby(text string) string {
	if text == "" {
		return "''"
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString("'\n'")
		case strings.ContainsRune(plainInRuby, r):
			out.WriteRune(r)
		default:
			out.WriteByte('\\')
			out.WriteRune(r)
		}
	}
	return out.String()
}
