package jinja

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/overlay/py"
)

type dictVariables struct{ *py.Dict }

func (d dictVariables) Variable(name string) (py.Value, bool, error) {
	v, ok := d.Get(py.Str(name))
	return v, ok, nil
}

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func render(t testing.TB, text, variables string, searchPath ...string) (string, error) {
	t.Helper()
	data, err := py.ReadYAML(&diag.Source{Text: variables})
	if err != nil {
		t.Fatal(err)
	}
	r := Renderer{Variables: dictVariables{data.(*py.Dict)}, SearchPath: searchPath}
	return r.Render(&diag.Source{Name: "t.j2", Text: text}, DefaultSyntax())
}

// The results were recorded from ansible-core 2.14.18, ansible.utils 2.10.3 and netaddr 0.8.0 by testdata/record.
func TestRendersAsAnsibleDoes(t *testing.T) {
	var recorded map[string]*string
	if err := json.Unmarshal([]byte(readTestdata(t, "recorded.json")), &recorded); err != nil {
		t.Fatal(err)
	}
	variables := readTestdata(t, "vars.yaml")
	for _, line := range splitLines(readTestdata(t, "templates.txt"), false) {
		want, known := recorded[line]
		got, err := render(t, strings.ReplaceAll(line, "⏎", "\n"), variables)
		switch {
		case !known:
			t.Errorf("%s\nis not recorded", line)
		case want == nil && err == nil:
			t.Errorf("%s\n gave %q\n where Ansible fails", line, got)
		case want != nil && (err != nil || got != *want):
			t.Errorf("%s\n gave %q, %v\n want %q", line, got, err, *want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, line := range splitLines(readTestdata(f, "templates.txt"), false) {
		f.Add(line)
	}
	variables := readTestdata(f, "vars.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "lookup") || strings.Contains(text, "q(") || strings.Contains(text, "query") {
			t.Skip("a lookup may read any file")
		}
		got, err := render(t, text, variables)
		if plain := !strings.ContainsAny(text, "{#\r\ufeff"); plain && (err != nil || got != text) {
			t.Fatalf("plain text %q became %q, %v", text, got, err)
		}
	})
}
