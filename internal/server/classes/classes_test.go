package classes

import (
	"os"
	"testing"

	"bunraku/internal/value/json"
)

func describeText(t *testing.T, text string) (string, error) {
	path := t.TempDir() + "/init.pp"
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	classes, err := classesIn(path)
	if err != nil {
		return "", err
	}
	encoded, err := json.Append(nil, classes)
	return string(encoded), err
}

func TestAParameterIsDescribedAsItIsWritten(t *testing.T) {
	for param, want := range map[string]string{
		"$a":                           `{"name":"a"}`,
		"$a = undef":                   `{"name":"a","default_source":"undef"}`,
		"$a # why\r\n  = 1 # more\r\n": `{"name":"a","default_literal":1,"default_source":"1"}`,
		"$a = { 1 => 2 }":              `{"name":"a","default_source":"{ 1 => 2 }"}`,
		"$a = pick('#', f(1, 2))":      `{"name":"a","default_source":"pick('#', f(1, 2))"}`,
		"Integer[$low] $a":             `{"name":"a","type":null}`,
		"$a = @(END),\ntext, )\nEND\n": `{"name":"a","default_source":"@(END)"}`,
	} {
		got, err := describeText(t, "class c ("+param+") {}")
		if err != nil || got != `[{"name":"c","params":[`+want+`]}]` {
			t.Errorf("%q: %s, %v", param, got, err)
		}
	}
}

// The text of a parameter is cut by positions, which must never lead out of the file.
func FuzzAnyManifestIsDescribedOrRefused(f *testing.F) {
	f.Add("class a (\n\tOptional[Array[String]] $b = ['é', \"${c}\"], /* d */ $e = @(F)\nx\nF\n) { class g ($h = -1) {} }")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := describeText(t, text); err == nil && got[0] != '[' {
			t.Error(got)
		}
	})
}
