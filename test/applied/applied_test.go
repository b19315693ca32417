// Package applied converges whole machines with published modules, and compares them with Puppet's.
//
//	applied_test.go   the two checks
//	group_test.go     a group of modules, its packages, and running it on a fresh machine
//	outcome_test.go   what a machine was like after each run, and how two differ
//
// A group is a file in testdata/groups. These variables say what it runs on:
//
//	BUNRAKU_TEST_APPLIED    a folder with Git checkouts in modules/NAME; the test keeps its own files in work/
//	BUNRAKU_TEST_PROGRAMS   a folder with bunraku and bunraku-server
//	BUNRAKU_TEST_DEBIAN12   a command that runs its arguments as root on a fresh, disposable Debian 12 with Puppet.
//	                        That machine has no network, starts in the current folder, and shares the first folder above.
//	BUNRAKU_TEST_DEBIAN13   the same for Debian 13
package applied

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

func TestCurrentModulesGivePuppetsMachine(t *testing.T) {
	root := testenv.OptIn(t, "BUNRAKU_TEST_APPLIED")
	for _, name := range []string{"base", "data", "web"} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t, root, name)
			for _, way := range []string{"apply", "agent"} {
				for _, release := range []string{"7", "8"} {
					t.Run(way+release, func(t *testing.T) {
						got := g.run(t, way+release, way, "--puppet_version", release)
						got.converged(t)
						if t.Failed() {
							return
						}
						if way == "apply" {
							got.listed(t, g.lines(t, "types"))
						}
						want := g.puppet(t)
						want.converged(t)
						got.equals(t, want)
					})
				}
			}
		})
	}
}

// The modules are Debian's packages, and the group's questions fail unless each service answers as it should.
func TestDebiansModulesConvergeThroughTheAgent(t *testing.T) {
	g := newGroup(t, testenv.OptIn(t, "BUNRAKU_TEST_APPLIED"), "debian")
	g.run(t, "agent", "agent").converged(t)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}

// required returns a variable without which an opted-in check cannot run.
func required(t *testing.T, variable string) string {
	t.Helper()
	text := strings.TrimSpace(os.Getenv(variable))
	if text == "" {
		t.Fatalf("set %s, as the package's comment says", variable)
	}
	return text
}
