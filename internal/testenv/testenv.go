// Package testenv gives tests what they need of the machine. A test that
// lacks it is skipped, but fails when CI=true, so that CI cannot pass by
// running nothing.
//
//	testenv.go   root, programs and folders
//	pin.go       what every release must keep
//	ruby.go      asking the real ruby
//	postgres.go  a PostgreSQL server
//	temporal.go  a Temporal server
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for want of something, or fails it in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}

// Root requires that the test runs as root.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
}

// Program returns the path of a program on the PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Modulepath returns the folder of Debian's Puppet modules that
// BUNRAKU_TEST_MODULEPATH names.
func Modulepath(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("BUNRAKU_TEST_MODULEPATH")
	if dir == "" {
		Missing(t, "a folder of Debian's Puppet modules in BUNRAKU_TEST_MODULEPATH")
	}
	return dir
}

// Disposable requires a machine that the test may change at will, or run
// Puppet and Facter on, which BUNRAKU_TEST_DISPOSABLE=1 declares.
func Disposable(t testing.TB) {
	t.Helper()
	Root(t)
	if os.Getenv("BUNRAKU_TEST_DISPOSABLE") != "1" {
		Missing(t, "a disposable machine, declared by BUNRAKU_TEST_DISPOSABLE=1")
	}
}

// SameFactsAsFacter is Disposable for a test that compares with the installed Facter.
// It removes Docker's marker file, from which we tell a container and that Facter does not.
func SameFactsAsFacter(t testing.TB) {
	t.Helper()
	Disposable(t)
	if err := os.RemoveAll("/.dockerenv"); err != nil {
		t.Fatal(err)
	}
}

// OptIn returns the folder that an environment variable names, for a check on
// fetched code. Without it the test is skipped, in CI too.
func OptIn(t testing.TB, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("opt in by setting %s to a folder", variable)
	}
	return dir
}

// Unpacked makes sure of a program that must not be installed for good, as it
// would change which providers other tests get. It takes the files of a Debian
// package and its dependencies from their folder in BUNRAKU_TEST_DEBS.
func Unpacked(t testing.TB, program, debianPackage string) {
	t.Helper()
	Disposable(t)
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	debs, _ := filepath.Glob(filepath.Join(os.Getenv("BUNRAKU_TEST_DEBS"), debianPackage, "*.deb"))
	if len(debs) == 0 {
		Missing(t, program+", or its packages in the folder BUNRAKU_TEST_DEBS/"+debianPackage)
	}
	const script = `for deb; do dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C /; done; ldconfig`
	if output, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, debs...)...).CombinedOutput(); err != nil {
		t.Fatalf("cannot unpack %s: %v: %s", debianPackage, err, output)
	}
}
