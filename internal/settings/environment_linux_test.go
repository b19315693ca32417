package settings

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAModulePathMayBeAbsentButNotUnreadable(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Chmod(".", 0o755), os.Mkdir("closed", 0o100)); err != nil {
		t.Fatal(err)
	}
	// Root could read anything, so this thread becomes another user. For any other the call does nothing.
	runtime.LockOSThread()
	_ = unix.Setfsuid(65534)
	defer func() { _ = unix.Setfsuid(os.Geteuid()) }()

	if err := (&Environment{ModulePath: []string{"absent"}}).CheckModulePath(); err != nil {
		t.Error(err)
	}
	if err := (&Environment{ModulePath: []string{"closed", "absent"}}).CheckModulePath(); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}
