package host

import "testing"

func TestAShellReadsEachSpellingAsTheSameWord(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", `"$HOME" 'x' \`, "`id`", "a=b", "*", "~", "two\nlines", "é;#"}
	for name, quote := range map[string]func(string) string{
		"ours": ShellQuote, "Python": ShellQuoteAsPython, "Puppet": ShellQuoteAsPuppet, "Ruby": ShellQuoteAsRuby,
	} {
		line, want := "printf '<%s>'", ""
		for _, word := range words {
			line += " " + quote(word)
			want += "<" + word + ">"
		}
		got, err := Output(t.Context(), Command{Args: Shell(line)})
		if err != nil || got != want {
			t.Errorf("%s: %s printed %q, %v", name, line, got, err)
		}
	}
}
