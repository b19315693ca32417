// Package examples runs short manifests, each written beside its result, for the
// tests of the evaluator and of the functions.
//
// An example is one line of code. The line after it is "=> " and what the code's
// notices say, or "!! " and a part of its error. In the code, show(X) gives the
// notice of a value as it would be written. Lines that start with # are comments.
package examples

import (
	"os"
	"strings"
	"testing"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

const prelude = "function show($v) { notice(String($v, '%p')) }\n"

// Run checks every example of a file.
func Run(t *testing.T, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.Isolated(t.TempDir(), map[string]string{"puppet_version": "7"})
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(content), "\n")
	checked := 0
	for i, line := range lines {
		want, wantsResult := strings.CutPrefix(line, "=> ")
		part, wantsError := strings.CutPrefix(line, "!! ")
		if !wantsResult && !wantsError {
			continue
		}
		checked++
		got, err := evaluate(t, s, lines[i-1])
		if wantsResult && (err != nil || got != want) || wantsError && (err == nil || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s:%d: %s\n gave %s, %v\n want %s", path, i, lines[i-1], got, err, line)
		}
	}
	if checked == 0 {
		t.Errorf("%s has no examples", path)
	}
}

func evaluate(t *testing.T, s *settings.Settings, code string) (string, error) {
	var notices []string
	log := diag.LoggerFunc(func(e diag.Entry) {
		if e.Level == diag.Notice {
			notices = append(notices, strings.ReplaceAll(e.Message, "\n", `\n`))
		}
	})
	site := compile.SiteAt(s, &settings.Environment{Name: "production"})
	known := value.NewHash(1).SetField("networking", value.NewHash(1).SetField("fqdn", value.String("Node.example")))
	session, err := site.Session(t.Context(), compile.Node{Name: "node", Facts: facts.FromHash(known)}, log)
	if err != nil {
		return "", err
	}
	defer session.Close()
	_, err = session.Compile(&diag.Source{Text: prelude + code})
	return strings.Join(notices, " | "), err
}
