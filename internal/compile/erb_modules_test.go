package compile

import (
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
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

// casesWithERB reads the cases in which Puppet rendered a template and made a catalog.
func casesWithERB(t *testing.T, suite string) (cases []moduleCase) {
	paths, _ := filepath.Glob(filepath.Join(suite, "cases", "*.jsonl.gz"))
	for _, path := range paths {
		for line := range strings.Lines(unzipped(t, path)) {
			c, err := json.ParseString(line)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Contains(value.Flatten(dig(c, "needs")), value.Value(value.String("erb"))) || dig(c, "expect", "error") != value.Undef {
				continue
			}
			known, err := ReadFacts(filepath.Join(suite, "facts", dig(c, "facts", "set").String()+".json"))
			if err != nil {
				t.Fatal(err)
			}
			for name, v := range dig(c, "facts", "overrides").(*value.Hash).All() {
				if known.Set(name, v); v == value.Undef {
					known.Delete(name)
				}
			}
			cases = append(cases, moduleCase{dig(c, "id").String(), dig(c, "manifest").String(), dig(c, "certname").String(), known})
		}
	}
	return cases
}

// compile returns each resource's parameters as text, and why each template that ran in Ruby did.
func (c moduleCase) compile(t *testing.T, dir, modulepath, twins string) (resources, inRuby map[string]string) {
	s, err := settings.Isolated(dir, map[string]string{"modulepath": modulepath, "certname": c.certname, "twins": twins})
	if err != nil {
		t.Fatal(err)
	}
	quiet := diag.LoggerFunc(func(diag.Entry) {})
	site, err := NewSite(s, quiet)
	if err != nil {
		t.Fatal(err)
	}
	session, err := site.Session(t.Context(), Node{Facts: facts.FromHash(c.facts)}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	compiled, err := session.Compile(&diag.Source{Name: "site.pp", Text: c.manifest})
	if err != nil {
		t.Errorf("%s with twins=%s: %v", c.id, twins, err)
		return nil, nil
	}
	resources, inRuby = map[string]string{}, map[string]string{}
	for _, r := range compiled.Resources {
		for _, p := range r.Params {
			revealed, _ := value.Reveal(p.Value)
			resources[r.Ref().Label()+"/"+p.Name] = value.Inspect(revealed)
		}
	}
	for _, use := range session.plugins.Uses() {
		if use.Kind == "template" {
			inRuby[use.Name] = use.Why
		}
	}
	return resources, inRuby
}

// BUNRAKU_TEST_MODULE_SUITE names the folder of the module suite, with its cases and facts.
func TestModulesTemplatesRenderAlikeInGoAndRuby(t *testing.T) {
	suite := testenv.OptIn(t, "BUNRAKU_TEST_MODULE_SUITE")
	modulepath, dir := testenv.Modulepath(t), t.TempDir()
	testenv.Program(t, "ruby")
	reached, declined := map[string]string{}, map[string]string{}
	cases := casesWithERB(t, suite)
	for _, c := range cases {
		ours, fellBack := c.compile(t, dir, modulepath, "true")
		theirs, all := c.compile(t, dir, modulepath, "false")
		maps.Copy(declined, fellBack)
		maps.Copy(reached, all)
		for name, want := range theirs {
			if ours != nil && ours[name] != want {
				t.Errorf("%s: %s\n  Go: %s\nRuby: %s", c.id, name, ours[name], want)
			}
		}
	}
	t.Logf("%d cases reach %d templates, of which these need Ruby: %v", len(cases), len(reached), declined)
	if len(reached) == 0 || len(declined)*100 > len(reached)*3 {
		t.Errorf("%d of %d templates need Ruby, want at most 3%%", len(declined), len(reached))
	}
}
