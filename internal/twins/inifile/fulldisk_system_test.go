//go:build system && linux

package inifile

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bunraku/internal/testenv"
)

func TestSystemFullDiskLosesNoSetting(t *testing.T) {
	testenv.Disposable(t)
	h, _ := harness(t, Release{}.NewSetting, "")
	dir, before := t.TempDir(), strings.Repeat("key = value\n", 4000)
	if err := errors.Join(unix.Mount("small", dir, "tmpfs", 0, "size=64k"), os.WriteFile(dir+"/f", []byte(before), 0o644)); err != nil {
		t.Fatal(err)
	}
	// A change needs room for a copy. An addition needs it for the note of its text, and then for the text.
	for _, c := range []struct {
		setting string
		length  int
	}{{"key", 1}, {"new", 20000}, {"new", 12000}} {
		_, err := h.Apply("x", "path", dir+"/f", "setting", c.setting, "value", strings.Repeat("1", c.length))
		after, _ := os.ReadFile(dir + "/f")
		if !errors.Is(err, unix.ENOSPC) || string(after) != before {
			t.Errorf("%v: %d of %d bytes are left after %v", c, len(after), len(before), err)
		}
	}
	if err := unix.Unmount(dir, 0); err != nil {
		t.Fatal(err)
	}
}
