package bunraku

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/cli"
)

// command runs a command line, and returns its status and all that it printed.
func command(args ...string) (int, string) {
	var out strings.Builder
	root := (&app{}).root(args)
	root.SetOut(&out)
	root.SetErr(&out)
	return cli.Execute(root, args), out.String()
}

// dataSite is a folder that serves as confdir, codedir and vardir.
type dataSite struct {
	*testing.T
	dir string
}

func newDataSite(t *testing.T, files map[string]string) dataSite {
	site := dataSite{t, t.TempDir()}
	for name, text := range files {
		path := filepath.Join(site.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return site
}

// expect runs a line. What it prints must be want or, if it fails, hold want.
func (s dataSite) expect(line string, status int, want string) {
	s.Helper()
	args := append(strings.Fields(strings.ReplaceAll(line, "DIR", s.dir)), "--confdir", s.dir, "--codedir", s.dir, "--vardir", s.dir, "--basemodulepath", s.dir+"/modules")
	got, out := command(args...)
	out = strings.ReplaceAll(out, s.dir, "DIR")
	if got != status || out != want && (status == 0 || want == "" || !strings.Contains(out, want)) {
		s.Errorf("%s gave %d and\n%s", line, got, out)
	}
}

func TestLookupAnswersForANode(t *testing.T) {
	const env = "environments/production/"
	s := newDataSite(t, map[string]string{
		env + "hiera.yaml":        "version: 5\nhierarchy:\n  - {name: all, paths: ['%{trusted.certname}.yaml', '%{::role}.yaml', common.yaml]}",
		env + "data/n1.yaml":      "list: [c, --a]",
		env + "data/web.yaml":     "who: web",
		env + "data/common.yaml":  "list: [b, a]\nwho: '%{facts.who}'\nsecret: x\nlookup_options: {secret: {convert_to: Sensitive}}\nrole: '%{::role}'",
		env + "manifests/site.pp": "$role = 'web'",
		"n1.yaml":                 "who: me",
	})
	const lookup = "lookup --strict off --node n1 --facts DIR/n1.yaml "
	s.expect(lookup+"absent who", 0, "--- me\n")
	s.expect(lookup+"who --compile --render-as s", 0, "web\n")
	s.expect(lookup+"list --merge deep --knock-out-prefix=-- --sort-merged-arrays --render-as json", 0, `["b","c"]`+"\n")
	s.expect(lookup+"secret", 0, "--- Sensitive [value redacted]\n")
	s.expect(lookup+"absent", 1, "")
	s.expect(lookup+"absent --default 5", 0, "--- '5'\n")
	s.expect(lookup+"who --type Integer", 1, "The value is set at (file: DIR/"+env+"data/common.yaml, line: 2)")
	s.expect(lookup+"list --merge hash", 1, "data/n1.yaml, line: 1) and (file: DIR/"+env+"data/common.yaml, line: 1)")
	s.expect(lookup+"role --strict error", 1, "Undefined variable '::role' (file: DIR/"+env+"data/common.yaml, line: 5)")
	s.expect(lookup+"who --sort-merged-arrays", 1, "only available with '--merge deep'")
	s.expect("lookup who --node other", 1, "No facts available")
}

func TestLookupExplainsInPuppetsWords(t *testing.T) {
	s := newDataSite(t, map[string]string{"hiera.yaml": "version: 5", "data/common.yaml": "a: {b: '%{clientcert}'}"})
	const level = `  Global Data Provider (hiera configuration version 5)
    Using configuration "DIR/hiera.yaml"
    Hierarchy entry "Common"
      Path "DIR/data/common.yaml"
        Original path: "common.yaml"
`
	s.expect("lookup a.b --explain --certname n1", 0, `Searching for "lookup_options"`+"\n"+level+`        No such key: "lookup_options"
Searching for "a.b"`+"\n"+level+`        Interpolation on "%{clientcert}"
          Global Scope
            Found key: "clientcert" value: "n1"
        Found key: "a" value: {
          "b" => "n1"
        }
  Sub key: "b"
    Found key: "b" value: "n1"
`)
}

func TestLookupDecryptsWhatEyamlWrote(t *testing.T) {
	eyaml, err := filepath.Abs("testdata/eyaml")
	if err != nil {
		t.Fatal(err)
	}
	private, err := os.ReadFile(eyaml + "/keys/private_key.pkcs7.pem")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEST_EYAML_KEY", string(private))
	t.Setenv("FACTER_kernel", "Plan9")
	level := "version: 5\nhierarchy:\n  - {name: s, lookup_key: eyaml_lookup_key, datadir: '" + eyaml + "/data', path: secrets.eyaml, " +
		"options: {pkcs7_public_key: '" + eyaml + "/keys/public_key.pkcs7.pem', "
	s := newDataSite(t, map[string]string{
		"5.yaml":      level + "pkcs7_private_key_env_var: TEST_EYAML_KEY}}",
		"no-key.yaml": level + "pkcs7_private_key: /absent.pem}}",
		"3.yaml": ":backends: [eyaml]\n:hierarchy: secrets\n:eyaml:\n  :datadir: " + eyaml + "/data\n  :pkcs7_public_key: " + eyaml +
			"/keys/public_key.pkcs7.pem\n  :pkcs7_private_key: " + eyaml + "/keys/private_key.pkcs7.pem",
	})
	for key, want := range map[string]string{
		"plain": `"open sesame"`, "block": `"in a block"`, "mixed": `"user:pä55:two"`, "nested": `{"list":["Plan9",5]}`, "lines": `"a\nb"`, "short": `"x"`,
	} {
		for _, version := range []string{"3", "5"} {
			s.expect("lookup --strict off --render-as json --hiera_config DIR/"+version+".yaml "+key, 0, want+"\n")
		}
	}
	for key, secret := range map[string]string{"plain": "sesame", "block": "in a block", "mixed": "pä55", "nested": "Plan9"} {
		for _, format := range []string{"s", "json", "yaml"} {
			status, out := command("lookup", key, "--explain", "--render-as", format, "--hiera_config", s.dir+"/5.yaml", "--confdir", s.dir, "--vardir", s.dir)
			if status != 0 || strings.Contains(out, secret) || !strings.Contains(out, "redacted") {
				t.Errorf("explaining %s as %s gave %d and\n%s", key, format, status, out)
			}
		}
	}
	s.expect("lookup plain --hiera_config DIR/no-key.yaml", 1, "cannot read pkcs7_private_key: open /absent.pem")
}

// A loop of links stands for whatever exists and cannot be read, since root can read all else.
func TestDataThatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	s := newDataSite(t, map[string]string{
		"path.yaml":        "version: 5\nhierarchy: [{name: a, paths: [loop/a.yaml, common.yaml]}]",
		"glob.yaml":        "version: 5\nhierarchy: [{name: a, globs: ['loop/*.yaml', common.yaml]}]",
		"data/common.yaml": "password: default",
	})
	if err := os.Symlink("loop", s.dir+"/data/loop"); err != nil {
		t.Fatal(err)
	}
	s.expect("lookup password --hiera_config DIR/path.yaml", 1, "too many levels of symbolic links")
	s.expect("lookup password --hiera_config DIR/glob.yaml", 1, "too many levels of symbolic links")
}

func TestConfigPrintsWhatItSet(t *testing.T) {
	s := newDataSite(t, map[string]string{"puppet.conf": "[main]\nstoreconfigs = true\nnoop = perhaps\n"})
	s.expect("config print noop", 1, "expected true or false")
	s.expect("config set noop true", 0, "")
	s.expect("config print storeconfigs noop", 0, "noop = true\nstoreconfigs = true\n")
	s.expect("lookup k --default v", 0, "--- v\n")
	s.expect("compile", 1, "storeconfigs = true is not supported")
	s.expect("config delete storeconfigs", 0, "")
	s.expect("config set runinterval 1h --section agent", 0, "")
	s.expect("config print runinterval", 0, "1800\n")
	s.expect("config print runinterval modulepath --section agent --render-as json", 0, `{"modulepath":"DIR/modules","runinterval":3600}`+"\n")
	s.expect("config print nop", 1, "Did you mean 'noop'?")
}

func TestFactsAnswersQueries(t *testing.T) {
	s := newDataSite(t, map[string]string{"modules/m/facts.d/a.yaml": "site: {racks: [r1]}"})
	s.expect("facts site.racks.0 absent", 0, "{\n  \"site.racks.0\": \"r1\",\n  \"absent\": \"\"\n}\n")
	s.expect("facts show puppetversion --value-only", 0, "7.23.0\n")
	s.expect("facts show site --render-as yaml", 0, "---\nsite:\n  racks:\n  - r1\n")
	s.expect("facts show a b --value-only", 1, "exactly one query")
}
