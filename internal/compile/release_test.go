package compile

import (
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/value"
)

func TestEachAgentIsCompiledForAsItsOwnRelease(t *testing.T) {
	files := map[string]string{"manifests/site.pp": `
		notify { "${serverversion} ${max(SemVer('1.9.0'), SemVer('1.10.0'))} ${settings::strict}": }
		if $facts['careless'] { notice($unknown) }`}
	for _, c := range []struct {
		setting, agent string
		careless       value.Bool
		want           string
	}{
		{"", "7.34.0", true, "7.23.0 1.9.0 warning"},
		{"", "8.23.1", false, "8.10.0 1.10.0 error"},
		{"", "8.23.1", true, "Unknown variable: 'unknown'"},
		{"7", "8.23.1", true, "7.23.0 1.9.0 warning"},
		{"8", "7.34.0", false, "8.10.0 1.10.0 error"},
	} {
		flags := map[string]string{}
		if c.setting != "" {
			flags["puppet_version"] = c.setting
		}
		node := Node{
			Name:        "n",
			Facts:       facts.FromHash(value.NewHash(2).SetField("clientversion", value.String(c.agent)).SetField("careless", c.careless)),
			ServerFacts: value.NewHash(1).SetField("serverversion", value.String("")),
		}
		compiled, _, err := poolOf(t, flags, files)().Compile(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}))
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = compiled.Resources[len(compiled.Resources)-1].Title
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestWhatIsCutFromASecretStaysSecret(t *testing.T) {
	files := map[string]string{"manifests/site.pp": `
		$parts = split(Sensitive('a,b'), ',')
		$whole = regsubst(Sensitive('abc'), /b/, 'x')
		$mixed = regsubst(['ab', Sensitive('bc')], 'b', 'x')
		notify { "${parts} ${parts.unwrap} ${whole} ${whole.unwrap} ${mixed[0]} ${mixed[1]} ${mixed[1].unwrap}": }`}
	node := Node{Name: "n", Facts: facts.FromHash(value.NewHash(0))}
	compiled, _, err := poolOf(t, map[string]string{}, files)().Compile(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.ReplaceAll(compiled.Resources[len(compiled.Resources)-1].Title, "Sensitive [value redacted]", "*")
	if got != "* [a, b] * axc ax * xc" {
		t.Errorf("got %s", got)
	}
}
