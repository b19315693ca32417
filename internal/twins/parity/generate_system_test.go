//go:build system

package parity

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

// missing stands for the content of a file that does not exist.
const missing = "(missing)"

// testCase has one file, whose path is also the title of its main resource.
type testCase struct{ path, before, code string }

// generator keeps away from the deliberate differences that docs/compatibility.md lists.
type generator struct {
	*rand.Rand
	dir        string
	dropsEmpty bool
	// findsSections is false for the releases of inifile that add a section again
	// on every run, if no setting is named or a heading has no suffix.
	findsSections bool
}

func (g generator) cases(modules []string, each int) []testCase {
	type maker func(path string) (before, code string)
	byModule := map[string][]maker{"stdlib": {g.fileLine}, "inifile": {g.iniSetting, g.iniSubsetting}, "concat": {g.concat}}
	var makers []maker
	for _, module := range modules {
		makers = append(makers, byModule[module]...)
	}
	var all []testCase
	for _, generate := range makers {
		for range each {
			path := fmt.Sprintf("%s/%d", g.dir, len(all))
			before, code := generate(path)
			all = append(all, testCase{path, before, code})
		}
	}
	return all
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe gives an attribute one time in n.
func (g generator) maybe(n int, name string, choices ...string) string {
	if g.IntN(n) > 0 {
		return ""
	}
	return ", " + name + " => " + g.pick(choices...)
}

func (g generator) file(lines []string) string {
	switch text := strings.Join(lines, "\n"); {
	case g.IntN(20) == 0:
		return missing
	case len(lines) == 0 || g.IntN(5) == 0:
		return text
	default:
		return text + "\n"
	}
}

func (g generator) fileLine(path string) (before, code string) {
	lines := make([]string, g.IntN(6))
	for i := range lines {
		lines[i] = g.pick("a=1", "a=2", "b=1", "# a=1", "", " a=1", "é", "[x]")
	}
	patterns := []string{"'^a='", "'a=1'", "'^b'", "'1$'", `'^\s*$'`, "'none'", `'\n'`, `'^\[x\]'`, "'.'"}
	match := g.maybe(2, "match", patterns...)
	options := g.maybe(3, "multiple", "true", "false")
	if g.IntN(5) == 0 {
		options = ", replace_all_matches_not_matching_line => true" + g.maybe(2, "multiple", "true")
	} else if match != "" {
		options += g.maybe(3, "replace", "true", "false")
	}
	line := g.maybe(1, "line", "'a=1'", "'a=3'", "'é'", "''") + g.maybe(3, "ensure", "absent")
	if match != "" && g.IntN(5) == 0 {
		line = ", ensure => absent, match_for_absence => true"
	}
	return g.file(lines), fmt.Sprintf("file_line { '%s': path => '%[1]s'%s }", path,
		line+match+g.maybe(3, "after", patterns...)+options+g.maybe(4, "append_on_no_match", "false"))
}

// ini repeats no section, and a key only if asked to. No line is indented deeper than the others of its section.
func (g generator) ini(prefix, suffix, separator string, repeats bool, values ...string) string {
	var lines []string
	for _, name := range []string{"", "one", "two", "a]b"} {
		if g.IntN(3) == 0 {
			continue
		}
		if name != "" {
			lines = append(lines, g.pick("", "", " ")+prefix+name+suffix+g.pick("", "", " "))
		}
		keys := []string{"k", "key", "other key", "é", "k"}
		if !repeats {
			keys = keys[:4]
		}
		indent := g.pick("", "", "  ", "\t")
		for _, i := range g.Perm(len(keys))[:g.IntN(4)] {
			lines = append(lines, indent+g.pick("", "", "", "", "", "#", "; ", "## ")+keys[i]+
				g.pick("", " ")+separator+g.pick("", " ", "\t")+g.pick(values...))
			if g.IntN(3) == 0 {
				lines = append(lines, g.pick("", "", "  ", "# note", "bare"))
			}
		}
	}
	return g.file(lines)
}

func (g generator) iniPlace(path, separator string) string {
	return fmt.Sprintf("'%s': path => '%[1]s', key_val_separator => '%s'", path, separator) +
		g.maybe(1, "section", "''", "one", "two", "'a]b'", "fresh") + g.maybe(5, "show_diff", "md5", "false")
}

func (g generator) iniSetting(path string) (before, code string) {
	separator, prefix, suffix := g.pick(" = ", " = ", "=", ": ", " "), "[", "]"
	if g.IntN(6) == 0 {
		prefix, suffix = g.pick("<", "-"), g.pick(">", "", " {")
	}
	if suffix == "" && !g.findsSections {
		suffix = ">"
	}
	code = g.iniPlace(path, separator) + fmt.Sprintf(", section_prefix => '%s', section_suffix => '%s'", prefix, suffix)
	names := []string{"k", "key", "'é'", "'other key'"}
	if separator == " " {
		names = names[:3]
	}
	absent := g.IntN(3) == 0
	if absent {
		code += ", ensure => absent"
	}
	if absent || !g.findsSections || g.IntN(10) > 0 {
		code += g.maybe(1, "setting", names...) +
			g.maybe(1, "value", "v", "' v '", "''", "1", "true", "'a = b'", "undef", "[v]", "Sensitive('w')") +
			g.maybe(6, "force_new_section_creation", "false") + g.maybe(10, "refreshonly", "true")
	}
	code += g.maybe(6, "indent_width", "0", "3") + g.maybe(6, "indent_char", `"\t"`)
	mark := strings.TrimSpace(separator)
	if mark == "" {
		mark = " "
	}
	return g.ini(prefix, suffix, mark, !absent, "v", "", "1", "v ", "x ; y", "a = b"), "ini_setting { " + code + " }"
}

func (g generator) iniSubsetting(path string) (before, code string) {
	between := g.pick(" ", " ", ",", ", ", ":")
	code = g.iniPlace(path, g.pick(" = ", "=")) + g.maybe(1, "setting", "k", "key") + g.maybe(1, "subsetting", "'-a'", "'-b'", "c") +
		g.maybe(3, "ensure", "absent") + g.maybe(4, "quote_char", `'"'`, `"'"`) + ", subsetting_separator => '" + between + "'"
	if g.IntN(4) == 0 {
		code += ", use_exact_match => true"
	} else {
		code += g.maybe(1, "value", "'1'", "'2'", "''", "undef") + g.maybe(4, "subsetting_key_val_separator", "'='")
	}
	switch g.IntN(4) {
	case 0:
		code += g.maybe(1, "insert_type", "start", "before", "after") + g.maybe(1, "insert_value", "'-a'", "c", "none")
	case 1:
		code += ", insert_type => index" + g.maybe(1, "insert_value", "0", "1", "9", "-1", "-2", "'1'")
	}
	// No list is left empty, where delete_if_empty would matter.
	values := []string{"-a1|z", `"-a1|z|-b2"`, "'c|-a=1| -a2|z'", "z|-b|c|-a1", "", `""`, "c|-b=2|x.y"}
	for i, list := range values {
		values[i] = strings.ReplaceAll(list, "|", between)
	}
	return g.ini("[", "]", "=", false, values...), "ini_subsetting { " + code + " }"
}

func (g generator) concat(path string) (before, code string) {
	format := g.pick("plain", "plain", "plain", "yaml", "json", "json-pretty", "json-array", "json-array-pretty")
	code = fmt.Sprintf("concat_file { '%s': show_diff => false, format => '%s'", path, format) + g.maybe(2, "order", "alpha") +
		g.maybe(3, "ensure_newline", "true") + g.maybe(2, "force", "true") + g.maybe(9, "ensure", "absent") + g.maybe(9, "replace", "false")
	if g.dropsEmpty {
		code += g.maybe(3, "create_empty_file", "false")
	}
	tag := "t" + filepath.Base(path)
	code += g.maybe(1, "tag", tag, tag, "["+tag+", "+tag+"b]") + " }"
	contents := []string{`'{"a": 1}'`, `'{"a": 1.0, "b": [1, "é"]}'`, `'{"b": [2, 1], "c": {"d": null}}'`, `'{"c": {"e": {}, "f": []}}'`,
		`'{"a": "two words: yes"}'`, `'{}'`, `'{"g": "0755"}'`, `'[1]'`}
	if format == "plain" {
		contents = []string{`"x\n"`, "y", "''", `"z\n\n"`, `"é\r\n"`, "w"}
	}
	for _, i := range g.Perm(9)[:g.IntN(5)] {
		destination := "target => '" + path + "'"
		if g.IntN(5) == 0 {
			destination = "tag => '" + tag + g.pick("", "", "b") + "'"
		}
		code += fmt.Sprintf("\nconcat_fragment { '%s%d%s': %s%s }", g.pick("a", "B", "_", "a_"), i, path, destination,
			g.maybe(1, "content", contents...)+g.maybe(2, "order", "1", "2", "'01'", "'10'", "100", "'9'", "'9'", "'1_'", "'1-x'"))
	}
	return g.pick(missing, "old"), code
}
