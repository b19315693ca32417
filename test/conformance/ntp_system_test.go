//go:build system

package conformance

import (
	"os"
	"testing"

	"bunraku/internal/testenv"
)

func TestSystemNTPModuleWritesPuppetsFile(t *testing.T) {
	testenv.SameFactsAsFacter(t)
	const code = "class { 'ntp': package_manage => false, service_manage => false }"
	dir := tempDir(t)
	for _, module := range []string{"/ntp", "/stdlib"} {
		if err := os.Symlink(testenv.Modulepath(t)+module, dir+module); err != nil {
			t.Fatal(err)
		}
	}
	apply := func(program string, status int) string {
		got := execute(t, dir, "", program, "apply", "--detailed-exitcodes", "--modulepath", dir, "--vardir", t.TempDir(), "-e", code)
		if got.status != status {
			t.Fatalf("%s exited with %d, not %d:\n%s%s", program, got.status, status, got.stdout, got.stderr)
		}
		return readFile(t, "/etc/ntp.conf")
	}
	want := apply(testenv.Program(t, "puppet"), 2)
	if err := os.Remove("/etc/ntp.conf"); err != nil {
		t.Fatal(err)
	}
	sameText(t, "ntp.conf", apply("bunraku", 2), want, false)
	apply("bunraku", 0)
}
