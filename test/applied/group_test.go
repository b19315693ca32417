package applied

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"bunraku/internal/testenv"
)

// A group is the modules that share one machine. Its archive has these files:
//
//	debian         the release of Debian
//	modules        the checkouts on its module path; with none, the path is that of Debian's packages
//	preinstalled   the packages that the fresh machine has
//	packages       those that the manifest installs
//	daemons        the init scripts that really run, each with other names of its unit
//	prepare        a script that finishes the fresh machine
//	site.pp        the manifest
//	questions      a script that must succeed, and whose output is compared
//	drift          a script that spoils the machine
//	types          on each line, a type and a title that "bunraku resource" must list
type group struct {
	work    string   // what all groups share
	dir     string   // the archive's files, and a folder of results for each way
	machine []string // the command that gives a fresh machine
}

func newGroup(t *testing.T, root, name string) *group {
	testenv.Root(t)
	root, err := filepath.Abs(root)
	check(t, err)
	g := &group{work: root + "/work", dir: root + "/work/groups/" + name}
	archive, err := txtar.ParseFile("testdata/groups/" + name + ".txtar")
	check(t, err)
	for _, file := range archive.Files {
		write(t, filepath.Join(g.dir, file.Name), string(file.Data))
	}
	g.machine = strings.Fields(required(t, "BUNRAKU_TEST_DEBIAN"+g.words(t, "debian")[0]))
	programs := required(t, "BUNRAKU_TEST_PROGRAMS")
	g.install(t, "programs", programs+"/bunraku", programs+"/bunraku-server")
	g.install(t, "scripts", "testdata/machine", "testdata/systemctl")
	g.linkModules(t, root+"/modules")
	g.download(t)
	return g
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	said, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, said, &complaints)
	}
	return string(said)
}

func (g *group) words(t *testing.T, file string) []string {
	return strings.Fields(read(t, g.dir, file))
}

func (g *group) lines(t *testing.T, file string) []string {
	return strings.Split(strings.TrimSpace(read(t, g.dir, file)), "\n")
}

// install copies programs to where the machine can see them.
func (g *group) install(t *testing.T, folder string, files ...string) {
	output(t, exec.Command("install", append([]string{"-C", "-D", "-t", filepath.Join(g.work, folder)}, files...)...))
}

// linkModules makes the group's module path, and records each module's version and revision.
func (g *group) linkModules(t *testing.T, checkouts string) {
	modulepath := "/usr/share/puppet/modules"
	var revisions strings.Builder
	for _, name := range g.words(t, "modules") {
		modulepath = g.dir + "/linked"
		checkout := filepath.Join(checkouts, name)
		var metadata struct{ Name, Version string }
		check(t, json.Unmarshal([]byte(read(t, checkout, "metadata.json")), &metadata))
		revision := output(t, exec.Command("git", "-C", checkout, "rev-parse", "--short=8", "HEAD"))
		fmt.Fprint(&revisions, metadata.Name, " ", metadata.Version, " ", revision)
		check(t, os.MkdirAll(modulepath, 0o755))
		output(t, exec.Command("ln", "-sfn", checkout, filepath.Join(modulepath, name)))
	}
	write(t, g.dir+"/modulepath", modulepath)
	write(t, g.dir+"/revisions", revisions.String())
	t.Logf("modules:\n%s", &revisions)
}

func (g *group) onMachine(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(g.machine[0], append(g.machine[1:], args...)...)
	cmd.Dir = g.dir
	return output(t, cmd)
}

// once does a piece of work unless it was last done with the same inputs.
func (g *group) once(t *testing.T, name string, inputs []string, work func()) {
	stamp := filepath.Join(g.dir, name+".stamp")
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", inputs)))
	last, _ := os.ReadFile(stamp)
	if string(last) == digest {
		return
	}
	check(t, os.RemoveAll(stamp))
	work()
	write(t, stamp, digest)
}

// download makes an apt repository of the packages that the machine lacks.
func (g *group) download(t *testing.T) {
	packages := append(g.words(t, "preinstalled"), g.words(t, "packages")...)
	installed := g.onMachine(t, "sha256sum", "/var/lib/dpkg/status")
	g.once(t, "download", append(packages, installed), func() {
		ask := append([]string{"apt-get", "-qq", "--print-uris", "--no-install-recommends", "install"}, packages...)
		cmd := exec.Command("testdata/download", g.work+"/debs")
		cmd.Stdin = strings.NewReader(g.onMachine(t, ask...))
		write(t, g.dir+"/Packages", output(t, cmd))
	})
}

// run converges a fresh machine, and keeps the results in a folder of that name.
func (g *group) run(t *testing.T, name string, args ...string) outcome {
	out := filepath.Join(g.dir, name)
	check(t, os.RemoveAll(out))
	check(t, os.Mkdir(out, 0o755))
	g.onMachine(t, append([]string{"env", "-i", g.work + "/scripts/machine", out}, args...)...)
	return outcome(out)
}

// puppet returns the results of the machine's own Puppet.
func (g *group) puppet(t *testing.T) outcome {
	inputs := []string{read(t, "testdata/machine"), read(t, "testdata/systemctl")}
	for _, file := range []string{"revisions", "Packages", "preinstalled", "daemons", "prepare", "site.pp", "questions", "drift"} {
		inputs = append(inputs, read(t, g.dir, file))
	}
	g.once(t, "puppet", inputs, func() { g.run(t, "puppet", "puppet") })
	return outcome(g.dir + "/puppet")
}
