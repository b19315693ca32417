//go:build system

package parity

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

const casesOfEachType = 250

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSystemTypeTwinsMatchDebiansModules(t *testing.T) {
	modules := testenv.Modulepath(t)
	compare(t, build(t), modules+"/stdlib", modules+"/concat", modules+"/inifile")
}

// Each folder in BUNRAKU_TEST_RELEASES is a release of stdlib, concat or inifile, with a name such as concat-9.1.0.
func TestSystemTypeTwinsMatchEachRelease(t *testing.T) {
	releases, err := filepath.Glob(testenv.OptIn(t, "BUNRAKU_TEST_RELEASES") + "/*-*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no release was found (%v)", err)
	}
	binary := build(t)
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { compare(t, binary, release) })
	}
}

func build(t *testing.T) string {
	testenv.Disposable(t)
	binary := t.TempDir() + "/bunraku"
	if out, err := exec.Command("go", "build", "-pgo=off", "-o", binary, "bunraku/cmd/bunraku").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// outcome is what became of one case's file, and what was said of it.
type outcome struct {
	content string
	log     []string
}

func compare(t *testing.T, binary string, modules ...string) {
	puppet, dir := testenv.Program(t, "puppet"), t.TempDir()
	must(t, os.Mkdir(dir+"/modules", 0o755))
	seed, _ := strconv.ParseUint(os.Getenv("BUNRAKU_TEST_SEED"), 10, 64)
	g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), dir: dir + "/files"}
	var names []string
	for _, module := range modules {
		name, _, _ := strings.Cut(filepath.Base(module), "-")
		must(t, os.MkdirAll(dir+"/modules/"+name+"/lib", 0o755))
		must(t, os.Symlink(module+"/lib/puppet", dir+"/modules/"+name+"/lib/puppet"))
		names = append(names, name)
	}
	concatSource, _ := os.ReadFile(dir + "/modules/concat/lib/puppet/type/concat_file.rb")
	g.dropsEmpty = strings.Contains(string(concatSource), "create_empty_file")
	iniSource, _ := os.ReadFile(dir + "/modules/inifile/lib/puppet/provider/ini_setting/ruby.rb")
	g.findsSections = strings.Contains(string(iniSource), "if setting.nil?\n")
	cases := g.cases(names, casesOfEachType)

	want := apply(t, dir, cases, puppet)
	// Without Ruby on the path, only a twin can give a result.
	got := apply(t, dir, cases, "env", "PATH=/no-ruby", binary)
	changed, differing := 0, 0
	for i, c := range cases {
		if want[i].content != c.before {
			changed++
		}
		if len(want[i].log) > 0 && strings.HasPrefix(want[i].log[0], "Error: /Stage[main]/Main/Concat_file") {
			// Puppet goes on to write a file that it could not build, and needs the fragments of one that it removes.
			want[i], got[i].log = outcome{c.before, want[i].log[:1]}, got[i].log[:min(1, len(got[i].log))]
			if strings.Contains(c.code, "ensure => absent") {
				want[i] = outcome{missing, got[i].log}
			}
		}
		if got[i].content != want[i].content || !slices.Equal(got[i].log, want[i].log) {
			if differing++; differing <= 10 {
				t.Errorf("%s\nfrom %q\n got %q\nwant %q", c.code, c.before, got[i], want[i])
			}
		}
	}
	t.Logf("%d cases; Puppet changed %d files; %d differ", len(cases), changed, differing)
	if changed < len(cases)/4 {
		t.Error("too few cases change anything to prove much")
	}
}

func apply(t *testing.T, dir string, cases []testCase, command ...string) []outcome {
	must(t, os.RemoveAll(dir+"/files"))
	must(t, os.Mkdir(dir+"/files", 0o755))
	var manifest strings.Builder
	for _, c := range cases {
		manifest.WriteString(c.code + "\n")
		if c.before != missing {
			must(t, os.WriteFile(c.path, []byte(c.before), 0o644))
		}
	}
	must(t, os.WriteFile(dir+"/site.pp", []byte(manifest.String()), 0o644))
	state := t.TempDir()
	args := append(command[1:], "apply", "--color=false", "--show_diff", "--confdir", state, "--vardir", state,
		"--modulepath", dir+"/modules", dir+"/site.pp")
	out, _ := exec.Command(command[0], args...).CombinedOutput()
	if !strings.Contains(string(out), "Applied catalog") {
		t.Fatalf("%s gave:\n%.2000s", command, out)
	}
	outcomes := make([]outcome, len(cases))
	for i, c := range cases {
		content, err := os.ReadFile(c.path)
		if outcomes[i].content = string(content); err != nil {
			outcomes[i].content = missing
		}
		for line := range strings.Lines(string(out)) {
			if strings.Contains(line, ": /Stage[main]") && strings.Contains(line, "["+c.path+"]") {
				outcomes[i].log = append(outcomes[i].log, essence(line))
			}
		}
	}
	return outcomes
}

// essence keeps of an error only whose it is: the rest may quote Ruby.
func essence(line string) string {
	if source, _, found := strings.Cut(strings.TrimPrefix(line, "Error: "), ": "); found && strings.HasPrefix(line, "Error") {
		return "Error: " + source
	}
	// Puppet sends a carriage return to the terminal, where we spell it out.
	return diag.Printable(strings.TrimSuffix(line, "\n"))
}
