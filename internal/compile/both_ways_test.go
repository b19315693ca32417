package compile

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/ruby/child"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// moduleCase is one manifest of the module suite.
type moduleCase struct {
	id, manifest, certname string
	facts                  *value.Hash
}

func dig(v value.Value, keys ...string) value.Value {
	for _, key := range keys {
		h, _ := v.(*value.Hash)
		v, _ = h.Field(key)
	}
	return v
}

func unzipped(t *testing.T, path string) string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// suiteCases reads every case, also those that Puppet refuses.
func suiteCases(t *testing.T, suite string) (cases []moduleCase) {
	paths, _ := filepath.Glob(filepath.Join(suite, "cases", "*.jsonl.gz"))
	for _, path := range paths {
		for line := range strings.Lines(unzipped(t, path)) {
			c, err := json.ParseString(line)
			if err != nil {
				t.Fatal(err)
			}
			known, err := ReadFacts(filepath.Join(suite, "facts", dig(c, "facts", "set").String()+".json"))
			if err != nil {
				t.Fatal(err)
			}
			for name, v := range dig(c, "facts", "overrides").(*value.Hash).All() {
				known.Set(name, v)
				if v == value.Undef {
					known.Delete(name)
				}
			}
			cases = append(cases, moduleCase{dig(c, "id").String(), dig(c, "manifest").String(), dig(c, "certname").String(), known})
		}
	}
	return cases
}

// outcome is what one compile of a case gave.
type outcome struct {
	// parameters holds each as text, in the catalog's order.
	parameters []string
	warnings   []string
	err        error
	inRuby     []child.Use
}

// way compiles with one value of the setting twins.
type way struct{ pool *Pool }

func newWay(t *testing.T, vardir, modulepath, twins string) way {
	s, err := settings.Isolated(vardir, map[string]string{"modulepath": modulepath, "twins": twins})
	if err != nil {
		t.Fatal(err)
	}
	site, err := NewSite(s, diag.LoggerFunc(func(diag.Entry) {}))
	if err != nil {
		t.Fatal(err)
	}
	pool := NewPool(site)
	t.Cleanup(pool.Close)
	return way{pool}
}

func (w way) compile(t *testing.T, c moduleCase) outcome {
	var got outcome
	log := diag.LoggerFunc(func(entry diag.Entry) {
		if entry.Level >= diag.Notice {
			got.warnings = append(got.warnings, entry.Message)
		}
	})
	node := Node{Name: c.certname, Trusted: LocalTrust(c.certname), Facts: facts.FromHash(c.facts)}
	got.err = w.pool.With(t.Context(), node, log, func(session *Session) error {
		compiled, err := session.Compile(&diag.Source{Name: "site.pp", Text: c.manifest})
		got.inRuby = slices.DeleteFunc(session.plugins.Uses(), func(use child.Use) bool { return use.Kind != "function" && use.Kind != "template" })
		if err != nil {
			return err
		}
		for _, r := range compiled.Resources {
			for _, p := range r.Params {
				revealed, _ := value.Reveal(p.Value)
				got.parameters = append(got.parameters, r.Ref().Label()+"/"+p.Name+": "+value.Inspect(revealed))
			}
		}
		return nil
	})
	return got
}

func compareLines(t *testing.T, id string, ours, theirs []string) {
	for i := range max(len(ours), len(theirs)) {
		if i >= len(ours) || i >= len(theirs) || ours[i] != theirs[i] {
			t.Errorf("%s\n  Go: %.2000q\nRuby: %.2000q", id, ours[i:min(i+1, len(ours))], theirs[i:min(i+1, len(theirs))])
			return
		}
	}
}

// templateLine is what only the interpreter adds to a template's error. The child gives the line as a hint.
var templateLine = regexp.MustCompile(` \((/\S+:\d+|line \d+ of the template)\)`)

func errorLines(err error) []string {
	if err == nil {
		return nil
	}
	return []string{templateLine.ReplaceAllString(err.Error(), "")}
}

// BUNRAKU_TEST_MODULE_SUITE names the folder of the module suite, with its cases and facts.
func TestModulesRunAlikeInTheInterpreterAndInRuby(t *testing.T) {
	suite := testenv.OptIn(t, "BUNRAKU_TEST_MODULE_SUITE")
	modulepath, vardir := testenv.Modulepath(t), t.TempDir()
	testenv.Program(t, "ruby")
	interpreted, real := newWay(t, vardir, modulepath, "true"), newWay(t, vardir, modulepath, "false")
	reached, declined := map[string]map[string]bool{"function": {}, "template": {}}, map[string]string{}
	cases := suiteCases(t, suite)
	for _, c := range cases {
		ours, theirs := interpreted.compile(t, c), real.compile(t, c)
		compareLines(t, c.id, ours.parameters, theirs.parameters)
		compareLines(t, c.id, ours.warnings, theirs.warnings)
		compareLines(t, c.id, errorLines(ours.err), errorLines(theirs.err))
		for _, use := range theirs.inRuby {
			reached[use.Kind][use.Name] = true
		}
		for _, use := range ours.inRuby {
			// Ruby words some errors, and its start costs nothing that matters then.
			if ours.err == nil || strings.Contains(use.Why, interp.Fault) {
				declined[use.Name] = use.Why
			}
		}
	}
	t.Logf("%d cases reach %d functions and %d templates", len(cases), len(reached["function"]), len(reached["template"]))
	for name, why := range declined {
		t.Logf("%s needs Ruby, because %s", name, why)
		if strings.Contains(why, interp.Fault) {
			t.Fail()
		}
	}
	if len(reached["function"]) == 0 || len(reached["template"]) == 0 || len(declined) > 5 {
		t.Errorf("%d functions and templates need Ruby", len(declined))
	}
}
