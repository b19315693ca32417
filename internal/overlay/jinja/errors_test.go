package jinja

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestErrorsNameCauseAndPlace(t *testing.T) {
	const variables = "{d: {k: 1}, a: '{{ b }}', b: '{{ a }}', bad: '{{ 1 / 0 }}', lazy: '{{ nope }}'}"
	for text, want := range map[string]string{
		"one\n  {{ 1 + nope }}":                  "'nope' is undefined (file: t.j2, line: 2, column: 10)",
		"{{ d.j | upper }}":                      "the dict has no attribute 'j' (file: t.j2, line: 1, column: 6)",
		"{{ 1 + 'a' }}":                          "does not apply to int and str (file: t.j2, line: 1, column: 6)",
		"\r\n{{ 1 | uper }}":                     "unknown filter 'uper' (file: t.j2, line: 2, column: 8)",
		"{% for x in d %}\n":                     "expected endfor (file: t.j2, line: 1, column: 4)",
		"{% if 1 %}{% endfor %}":                 "unknown tag 'endfor'; the open block expects elif or else or endif",
		"{{ 'a }}":                               "the string is not closed (file: t.j2, line: 1, column: 4)",
		"\n{{ bad }}":                            "division by zero, in the variable 'bad' (file: t.j2, line: 2, column: 4)",
		"{{ lazy }}":                             "'nope' is undefined, in the variable 'lazy' (file: t.j2, line: 1, column: 4)",
		"{{ a }}":                                "the variable 'a' is recursive",
		"{{ d.items }}":                          "a value of type function cannot be printed",
		"{{ 1 | round(digits=1) }}":              "round takes no argument 'digits'",
		"{{ 9 | random(salt=1) }}":               "random takes no argument 'salt'",
		"{{ lookup('pipe', 'id') }}":             "the lookup 'pipe' is not supported",
		"{% include 'gone.j2' %}":                "cannot find the template 'gone.j2'",
		"#jinja2:line_statement_prefix:'%'\nabc": "cannot set line_statement_prefix (file: t.j2, line: 1, column: 1)",
	} {
		if _, err := render(t, text, variables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"self.j2": "{% include 'self.j2' %}", "ring.j2": "{% extends 'ring.j2' %}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const doubling = "{% set ns = namespace(v=SEED) %}{% for i in range(99) %}{% set ns.v = STEP %}{% endfor %}{{ ns.v == ns.v }}"
	for text, want := range map[string]string{
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":    "recursive",
		"{% include 'self.j2' %}":                            "recursive",
		"{% extends 'ring.j2' %}":                            "recursive",
		"{% set l = [] %}{{ l.append(l) }}{{ l }}":           "recursive",
		"{% set l = [] %}{{ l.append(l) }}{{ l | to_yaml }}": "recursive",
		"{{ range(10 ** 12) }}":                              "limit",
		"{{ 'a' * 10 ** 12 }}":                               "limit",
		"{{ 9 ** (9 ** 9) }}":                                "limit",
		"{{ '%999999999999d' % 1 }}":                         "limit",
		strings.NewReplacer("SEED", "[1]", "STEP", "[ns.v, ns.v]").Replace(doubling): "limit",
		"{{ " + strings.Repeat("(", 5000) + strings.Repeat(")", 5000) + " }}":        "max_nesting",
		"{{ 1" + strings.Repeat(" + 1", 5000) + " }}":                                "max_nesting",
		strings.Repeat("{% if 1 %}", 5000):                                           "max_nesting",
	} {
		if _, err := render(t, text, "{}", dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}
