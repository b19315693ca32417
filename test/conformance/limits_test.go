package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// runaway is input that would take all of a machine's time or memory.
type runaway struct {
	name, limit string
	// file is site.pp, which is compiled, site.j2, which is rendered, or a file that lookup('k0') reads.
	file, text string
}

func chain(n int, first, link string) string {
	text := fmt.Sprintf(first, n) + "\n"
	for i := n - 1; i >= 0; i-- {
		text += fmt.Sprintf(link, i, i+1) + "\n"
	}
	return text
}

func runaways() []runaway {
	const (
		pp, j2 = "site.pp", "site.j2"
		times  = "$x = Integer[1, 99].reduce"
	)
	deep := func(opening, inner, closing string) string {
		return strings.Repeat(opening, 100_000) + inner + strings.Repeat(closing, 100_000)
	}
	nested := strings.Repeat("[", 1500) + "f()" + strings.Repeat("]", 1500)
	return []runaway{
		{"brackets", "max_code_nesting", pp, "$x = " + deep("[", "1", "]")},
		{"conditions", "max_code_nesting", pp, deep("if true { ", "", "}")},
		{"interpolations", "max_code_nesting", pp, "$x = " + deep(`"${`, "1", `}"`)},
		{"groups in a pattern", "max_code_nesting", pp, "$x = 'a' =~ /" + deep("(", "a", ")") + "/"},
		{"brackets in YAML", "max_nesting", "data/common.yaml", "k0: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)},
		{"brackets in JSON", "max_nesting", "data/common.json", `{"k0": ` + deep("[", "", "]") + "}"},
		{"brackets in Jinja", "max_nesting", j2, "{{ " + deep("[", "", "]") + " }}"},
		{"brackets in a type", "max_nesting", pp, "$x = Type('" + deep("Array[", "Any", "]") + "')"},
		{"function", "max_recursion", pp, "function f() { f() } $x = f()"},
		{"function within brackets", "max_recursion", pp, "function f() { " + nested + " } $x = f()"},
		{"EPP", "max_recursion", pp, "$t = '<%= inline_epp($t) %>' $x = inline_epp($t)"},
		{"ERB", "max_recursion", pp, "$t = '<%= scope.function_inline_template([@t]) %>' $x = inline_template($t)"},
		{"Jinja", "max_recursion", j2, "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"},
		{"define", "max_recursion", pp, `define d() { d { "${title}x": } } d { 'a': }`},
		{"nested value", "max_recursion", pp, "$x = Integer[1, 1000000].reduce([]) |$a, $i| { [$a] }"},
		{"doubling function", "max_steps", pp, "function f($n) { if $n > 0 { f($n - 1) + f($n - 1) } else { 0 } } $x = f(99)"},
		{"doubling EPP", "max_steps", pp, `$t = '<% if $n > 0 { [1, 2].each |$i| { %><%= inline_epp($t, n => $n - 1) %><% } } %>' $x = inline_epp($t, n => 99)`},
		{"doubling ERB", "max_steps", pp, `$x = inline_template('<% def f(n); n > 0 ? f(n - 1) + f(n - 1) : 0; end %><%= f(99) %>')`},
		{"doubling Jinja", "max_steps", j2, "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(99) }}"},
		{"endless loop", "max_steps", pp, "Integer[0, 99999999999].each |$i| { }"},
		{"doubling define", "max_resources", pp, `define d() { d { ["${title}a", "${title}b"]: } } d { 'a': }`},
		{"doubling title", "max_size", pp, `define d() { d { "${title}${title}": } } d { 'a': }`},
		{"doubling string", "max_size", pp, times + `('a') |$s, $i| { "${s}${s}" }`},
		{"doubling by join", "max_size", pp, times + `('a') |$s, $i| { [$s, $s].join }`},
		{"squaring by join", "max_(size|expansion)", pp, times + `('abc') |$s, $i| { $s.split('').join($s) }`},
		{"squaring by regsubst", "max_(size|expansion)", pp, times + `('abc') |$s, $i| { $s.regsubst('.', $s, 'G') }`},
		{"doubling in EPP", "max_size", pp, times + `('a') |$s, $i| { inline_epp('<%= $s %><%= $s %>', s => $s) }`},
		{"doubling in ERB", "max_size", pp, `$x = inline_template('<% s = "a"; 99.times { s += s } %>')`},
		{"doubling in Jinja", "max_size", j2, "{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}"},
		{"doubling array", "max_size", pp, times + "([1]) |$a, $i| { $a + $a }"},
		{"doubling by sharing", "max_size", pp, times + "([1]) |$a, $i| { [$a, $a] } notice($x)"},
		{"doubling hash", "max_size", pp, times + "({}) |$h, $i| { Hash({ a => $h, b => $h }) } notice($x)"},
		{"doubling in Hiera", "max_expansion", "data/common.yaml", chain(99, "k%d: a", `k%d: "%%{lookup('k%d')}%%{lookup('k%[2]d')}"`)},
		{"many large strings", "max_memory", pp, `function f($s) { f("a${s}") } $x = f(sprintf('%9999999s', 'a'))`},
		{"YAML aliases", "max_expansion", "data/common.yaml", chain(99, "k%d: &k%[1]d a", "k%d: &k%[1]d [*k%d, *k%[2]d]")},
		{"Hiera aliases", "max_expansion", "data/common.yaml", chain(99, "k%d: a", `k%d: ["%%{alias('k%d')}", "%%{alias('k%[2]d')}"]`)},
		{"backtracking", "max_pattern_seconds", pp, "$x = '" + strings.Repeat("a", 60) + `!' =~ /^(a|aa)+\1$/`},
		{"backtracking in Jinja", "max_pattern_seconds", j2, "{{ '" + strings.Repeat("a", 60) + "!' is match('(a|aa)+$') }}"},
	}
}

func (r runaway) command(tb testing.TB, flags ...string) *exec.Cmd {
	dir := tb.TempDir()
	files := map[string]string{
		"site.pp": "notice(lookup('k0'))", "facts.json": "{}",
		"hiera.yaml": "{version: 5, hierarchy: [{name: a, path: common.yaml}, {name: b, path: common.json, data_hash: json_data}]}",
	}
	files[r.file] = r.text
	for name, text := range files {
		writeFile(tb, filepath.Join(dir, name), text)
	}
	args := "compile site.pp --facts facts.json --certname n --hiera_config hiera.yaml"
	if r.file == "site.j2" {
		args = "template site.j2 --type ini"
	}
	cmd := exec.CommandContext(tb.Context(), "bunraku", append(strings.Fields(args+" --confdir . --codedir . --vardir ."), flags...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	return cmd
}

func (r runaway) refuse(tb testing.TB, cmd *exec.Cmd) {
	output, _ := cmd.CombinedOutput()
	want := regexp.MustCompile(`\AError: .*the limit ` + r.limit + ` is \d+.*\(file: [^)]*, line: \d+`)
	if cmd.ProcessState.ExitCode() != 1 || !want.Match(output) || strings.Contains(string(output), "goroutine") {
		tb.Errorf("%v, without %s and a place:\n%.1000s", cmd.ProcessState, r.limit, output)
	}
}

func TestRunawayInputIsRefusedWithItsLimitAndPlace(t *testing.T) {
	lowered := strings.Fields("--max_size 2000000 --max_memory 50000000 --max_steps 50000 --max_expansion 20000 --max_resources 5000 --max_pattern_seconds 1")
	for _, r := range runaways() {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			flags := lowered
			if r.limit == "max_memory" {
				flags = lowered[2:]
			}
			r.refuse(t, r.command(t, flags...))
		})
	}
}

func TestALimitCanBeRaisedButNotPastWhatIsSafe(t *testing.T) {
	dir := tempDir(t)
	writeFile(t, dir+"/site.pp", "function f($n) { if $n > 0 { f($n - 1) } } f(1500)")
	for setting, want := range map[string]string{"2000": "max_recursion is 2000", "4000": "", "99999999": "a number from 1 to 10000"} {
		writeFile(t, dir+"/puppet.conf", "max_recursion = "+setting)
		got := execute(t, dir, "", "bunraku", "compile", "site.pp", "--confdir", ".", "--codedir", ".", "--vardir", ".")
		if (got.status == 0) != (want == "") || !strings.Contains(got.stderr, want) {
			t.Errorf("%s gave %d and %q, want %q", setting, got.status, got.stderr, want)
		}
	}
}

// BenchmarkRefusal gives the time and peak memory of each refusal at the default limits.
func BenchmarkRefusal(b *testing.B) {
	for _, r := range runaways() {
		b.Run(r.name, func(b *testing.B) {
			for b.Loop() {
				cmd := r.command(b)
				r.refuse(b, cmd)
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "MB")
			}
		})
	}
}
