package host

import (
	"bytes"
	"slices"
	"strings"
)

// CommandLine returns the arguments that run a line as Ruby's exec does: through
// the shell only if the line needs one. A shell would stay in the process
// table, where `pgrep -f NAME` would find it.
func CommandLine(line string) []string {
	words, plain := CommandWords(line)
	if !plain {
		return Shell(line)
	}
	// A missing program is left to the shell too, which makes it an exit status.
	_, found := FindProgram(words[0])
	if !found {
		return Shell(line)
	}
	return words
}

// CommandWords returns the words of a line, and reports whether Ruby would run them without a shell.
func CommandWords(line string) (words []string, plain bool) {
	const shellWords = "! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg " +
		"fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit umask unalias " +
		"unset until wait while"
	words = strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || strings.ContainsAny(line, "*?{}[]<>()~&|\\$;'`\"\n#") || strings.Contains(words[0], "=") {
		return words, false
	}
	return words, !slices.Contains(strings.Fields(shellWords), words[0])
}

// AsUnixScript undoes what an editor on Windows does to a script, which no shell would run.
func AsUnixScript(script []byte) []byte {
	script = bytes.TrimPrefix(script, []byte("\uFEFF"))
	first, _, _ := bytes.Cut(script, []byte("\n"))
	if bytes.HasSuffix(first, []byte("\r")) && !bytes.Contains(script, []byte{0}) {
		return bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
	}
	return script
}

// Environ returns the environment of a command that keeps the locale and the user's variables.
func Environ() []string { return Command{KeepLocale: true, KeepUserEnv: true}.environment() }
