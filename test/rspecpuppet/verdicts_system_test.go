//go:build system

package rspecpuppet

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/testenv"
)

// leastAgreement is the share of examples that must get the same verdict. The rest must be named as not run.
const leastAgreement = 0.97

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bunraku": func() { os.Exit(bunraku.Main(os.Args)) }})
}

// Debian's rspec-puppet is the reference, for modules as they are and then with their manifests broken.
func TestSystemDebiansSpecs(t *testing.T) {
	testenv.Disposable(t)
	testenv.Program(t, "rspec-puppet-init")
	modules := testenv.Modulepath(t)
	t.Setenv("SPEC_FACTS_OS", "debian")
	newFailures := 0
	for _, name := range []string{"sysctl", "tftp", "chrony"} {
		t.Run(name, func(t *testing.T) {
			project := filepath.Join(t.TempDir(), name)
			check(t, exec.Command("cp", "-rL", filepath.Join(modules, name), project).Run())
			fixtures := filepath.Join(project, "spec/fixtures/modules")
			check(t, os.MkdirAll(fixtures, 0o755))
			check(t, os.Symlink(project, filepath.Join(fixtures, name)))
			for _, needed := range []string{"stdlib", "concat", "xinetd", "augeas_core"} {
				check(t, os.Symlink(filepath.Join(modules, needed), filepath.Join(fixtures, needed)))
			}
			whole := reference(t, project, t.TempDir())
			compare(t, whole, ours(t, project)).require(t)
			breakManifests(t, project)
			broken := reference(t, project, t.TempDir())
			newFailures += broken.count("failed") - whole.count("failed")
			compare(t, broken, ours(t, project)).require(t)
		})
	}
	if newFailures <= 0 {
		t.Error("breaking the manifests failed no example")
	}
}

// BUNRAKU_TEST_SPECS is a folder with projects/NAME, each with its modules in place, and with gems/NAME for any
// checkouts of the testing gems that are newer than the machine's. What rspec-puppet says is kept in answers/.
func TestSystemFetchedSpecs(t *testing.T) {
	folder := testenv.OptIn(t, "BUNRAKU_TEST_SPECS")
	testenv.Disposable(t)
	libraries, _ := filepath.Glob(filepath.Join(folder, "gems/*/lib"))
	for _, library := range libraries {
		t.Logf("%s is at %s", filepath.Base(filepath.Dir(library)), revision(t, filepath.Dir(library)))
	}
	t.Setenv("RUBYLIB", strings.Join(libraries, ":"))
	projects, _ := filepath.Glob(filepath.Join(folder, "projects/*"))
	var total tally
	for _, project := range projects {
		t.Run(filepath.Base(project), func(t *testing.T) {
			t.Logf("it is at %s", revision(t, project))
			one := compare(t, reference(t, project, filepath.Join(folder, "answers")), ours(t, project))
			total = tally{total.same + one.same, total.examples + one.examples, total.theirs + one.theirs, total.ours + one.ours}
		})
	}
	t.Logf("in all, %d of %d agree, in %.1f s of processor time beside %.1f s", total.same, total.examples, total.ours, total.theirs)
	total.require(t)
}

// revision reads a checkout's commit, or the file REVISION of an export.
func revision(t *testing.T, dir string) string {
	text, err := os.ReadFile(filepath.Join(dir, "REVISION"))
	if err != nil {
		text, err = exec.Command("git", "-C", dir, "rev-parse", "HEAD").Output()
	}
	check(t, err)
	return strings.TrimSpace(string(text))
}

// outcome is what RSpec's JSON formatter wrote, and the processor time that the run took.
type outcome struct {
	Examples []example `json:"examples"`
	seconds  float64
}

type example struct {
	ID      string `json:"id"`
	Name    string `json:"full_description"`
	Status  string `json:"status"`
	Pending string `json:"pending_message"`
}

func (o outcome) count(status string) (count int) {
	for _, e := range o.Examples {
		if e.Status == status {
			count++
		}
	}
	return count
}

// reference asks rspec-puppet, unless the folder has its answer.
func reference(t *testing.T, project, answers string) outcome {
	check(t, os.MkdirAll(answers, 0o755))
	answer := filepath.Join(answers, filepath.Base(project))
	if _, err := os.Stat(answer + ".seconds"); err != nil {
		// Puppet 7 reads a flat fact as it loads this type, and today's FacterDB has none.
		preload := filepath.Join(t.TempDir(), "preload.rb")
		check(t, os.WriteFile(preload, []byte("require 'puppet'\nPuppet::Type.type(:service)\n"), 0o644))
		run(t, project, answer, "rspec", "--require", preload)
	}
	return read(t, answer)
}

func ours(t *testing.T, project string) outcome {
	answer := filepath.Join(t.TempDir(), "ours")
	run(t, project, answer, "bunraku", "test", "--no-fetch")
	return read(t, answer)
}

func run(t *testing.T, project, answer string, command ...string) {
	command = append(command, "--format", "json", "--out", answer+".json")
	for _, kind := range []string{"classes", "defines", "functions", "hosts", "type_aliases"} {
		if _, err := os.Stat(filepath.Join(project, "spec", kind)); err == nil {
			command = append(command, "spec/"+kind)
		}
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = project, append(os.Environ(), "COVERAGE=no", "LANG=C.UTF-8")
	output, err := cmd.CombinedOutput()
	if info, missing := os.Stat(answer + ".json"); missing != nil || info.Size() == 0 {
		t.Fatalf("%s gave no report: %v\n%s", command[0], err, output)
	}
	seconds := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	check(t, os.WriteFile(answer+".seconds", strconv.AppendFloat(nil, seconds, 'f', 2, 64), 0o644))
}

func read(t *testing.T, answer string) (o outcome) {
	report, err := os.ReadFile(answer + ".json")
	check(t, err)
	check(t, json.Unmarshal(report, &o))
	if len(o.Examples) == 0 {
		t.Fatalf("no example ran: %s", report)
	}
	seconds, err := os.ReadFile(answer + ".seconds")
	check(t, err)
	o.seconds, err = strconv.ParseFloat(strings.TrimSpace(string(seconds)), 64)
	check(t, err)
	return o
}

type tally struct {
	same, examples int
	theirs, ours   float64
}

func (all tally) require(t *testing.T) {
	if all.examples == 0 || float64(all.same) < leastAgreement*float64(all.examples) {
		t.Errorf("only %d of %d examples have the same verdict", all.same, all.examples)
	}
}

// compare fails the test for each verdict that differs without being named as not run.
func compare(t *testing.T, want, got outcome) tally {
	// The example that checks coverage is named for the file that makes it, which is the tool's own.
	key := func(e example) string {
		if strings.HasPrefix(e.Name, "Code coverage must") {
			return e.Name
		}
		return e.ID
	}
	byKey := map[string]example{}
	for _, e := range got.Examples {
		byKey[key(e)] = e
	}
	result := tally{examples: len(want.Examples), theirs: want.seconds, ours: got.seconds}
	for _, theirs := range want.Examples {
		e, found := byKey[key(theirs)]
		if !found {
			file, _, _ := strings.Cut(theirs.ID, "[")
			e = byKey[file+"[1:1]"] // a file that cannot be loaded is one example
		}
		switch {
		case strings.HasPrefix(e.Pending, "Not run: "):
		case found && e.Status == theirs.Status:
			result.same++
		default:
			t.Errorf("%s %s: rspec-puppet says %s, and we say %q", theirs.ID, theirs.Name, theirs.Status, e.Status)
		}
	}
	if len(got.Examples) > len(want.Examples) {
		t.Errorf("we ran %d examples, and rspec-puppet %d", len(got.Examples), len(want.Examples))
	}
	t.Logf("%d of %d agree, of which %d fail; %.2f s of processor time beside %.2f s, %.1f times less",
		result.same, result.examples, got.count("failed"), got.seconds, want.seconds, want.seconds/got.seconds)
	return result
}

// breakManifests changes values, turns relationships round, and makes modes that no file can have.
func breakManifests(t *testing.T, project string) {
	edits := [][2]string{{`(ensure\s*=>\s*)\S+,`, "${1}absent,"}, {`\brequire(\s*=>)`, "before$1"}, {`(mode\s*=>\s*)'0?644'`, "$1'0999'"}}
	check(t, filepath.WalkDir(filepath.Join(project, "manifests"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		check(t, err)
		for _, edit := range edits {
			text = regexp.MustCompile(edit[0]).ReplaceAll(text, []byte(edit[1]))
		}
		return os.WriteFile(path, text, 0o644)
	}))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
