package conformance

import (
	"path/filepath"
	"strings"
	"testing"
)

// evaluationSite lays out a module, an environment and facts, and returns a
// function that runs a command among them.
func evaluationSite(t *testing.T) func(stdin string, args ...string) outcome {
	dir := tempDir(t)
	for path, content := range map[string]string{
		"m/motd/templates/t.epp":       "<%| $a = 1 |%>a=<%= $a %> v=<%= $v %>",
		"p.epp":                        "<%= $role %>\n\n",
		"v.yaml":                       "a: 5\n",
		"f.json":                       `{"role": "web"}`,
		"saved.yaml":                   "name: n\ntimestamp: today\nvalues:\n  role: db\n",
		"list.json":                    "[]",
		"role.pp":                      "node 'db' { notify { 'by fact': } } node default { notify { \"role ${role}\": } }",
		"unknown.pp":                   "notify { \"[${nope}]\": }",
		"envs/test/environment.conf":   "config_version = /bin/echo v42\n",
		"envs/test/manifests/1.pp":     "$first = 'one'",
		"envs/test/manifests/sub/2.pp": "notify { \"${first} in ${environment}\": }",
	} {
		writeFile(t, filepath.Join(dir, path), content)
	}
	return func(stdin string, args ...string) outcome {
		common := []string{"--confdir", dir, "--codedir", dir, "--vardir", dir, "--modulepath", "m"}
		return execute(t, dir, stdin, append(append([]string{"bunraku"}, args...), common...)...)
	}
}

// The outputs are those of `puppet epp render`.
func TestEPPRenderPrintsWhatPuppetDoes(t *testing.T) {
	run := evaluationSite(t)
	for _, c := range []struct {
		stdin string
		args  []string
		want  string
	}{
		{"", []string{"motd/t.epp", "--values", "$v = 2; { a => 3 }"}, "a=3 v=2\n"},
		{"", []string{"motd/t", "p.epp", "--values_file", "v.yaml", "--facts", "f.json"}, "--- motd/t\na=5 v=\n--- p.epp\nweb\n\n"},
		{"", []string{"motd/t", "p.epp", "--no-header", "--facts", "f.json"}, "a=1 v=web\n\n"},
		{"<%= Sensitive(1) %>", nil, "1\n"},
		{"unread", []string{"-e", ""}, "\n"},
	} {
		if got := run(c.stdin, append([]string{"epp", "render"}, c.args...)...); got.status != 0 || got.stdout != c.want {
			t.Errorf("%q: got %+v, want %q", c.args, got, c.want)
		}
	}
}

func TestCompileFollowsItsFlags(t *testing.T) {
	run := evaluationSite(t)
	for args, want := range map[string]string{
		"role.pp --facts f.json":                                   `"title":"role web"`,
		"role.pp --facts saved.yaml --node_name_fact role":         `"title":"by fact"`,
		"--facts f.json --environmentpath envs --environment test": `"title":"one in test"`,
		"--facts f.json --environment test --environmentpath envs": `"version":"v42"`,
	} {
		if got := run("", strings.Fields("compile "+args)...); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %s", args, got, want)
		}
	}
}

func TestBadInputToCompileAndRenderNamesItsCause(t *testing.T) {
	run := evaluationSite(t)
	for args, want := range map[string]string{
		"compile nope.pp --facts f.json":                       "nope.pp",
		"compile role.pp --facts nope.json":                    "cannot read the facts",
		"compile role.pp --facts list.json":                    "holds an empty list",
		"compile role.pp --facts f.json --node_name_fact nope": "'nope'",
		"compile unknown.pp --facts f.json --strict_variables": "Unknown variable: 'nope'",
		"compile unknown.pp --facts f.json --strict error":     "Unknown variable: 'nope'",
		"epp render motd/u.epp":                                "Did you mean 'motd/t.epp'?",
		"epp render motd/t --values [1]":                       "must be a Hash",
		"epp render motd/t --values {b=>1}":                    "has no parameter named 'b'",
		"epp render motd/t --values_file f.json":               "Only .yaml or .pp",
	} {
		if got := run("", strings.Fields(args)...); got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %s", args, got, want)
		}
	}
}

func TestCompileProfileNamesItsPhases(t *testing.T) {
	run := evaluationSite(t)
	got := run("", "compile", "role.pp", "--facts", "f.json", "--profile")
	for _, phase := range []string{"1 settings_and_facts", "2 evaluation", "3 catalog_output"} {
		if !strings.Contains(got.stderr, "PROFILE [compile] "+phase+": took") {
			t.Errorf("the profile lacks %s: %+v", phase, got)
		}
	}
	if got.status != 0 || !strings.HasPrefix(got.stdout, "{") {
		t.Errorf("the profile disturbed the catalog: %+v", got)
	}
}
