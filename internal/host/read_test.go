package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestReadTextReadsToTheEndOrJustPastTheBound(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"", "a", strings.Repeat("line\n", 5000)} {
		path := filepath.Join(dir, "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadText(path, len(content)); err != nil || got != content {
			t.Errorf("%d bytes came back as %d: %v", len(content), len(got), err)
		}
	}
	if got, err := ReadText("/dev/zero", 1000); err != nil || len(got) <= 1000 || len(got) > 4000 {
		t.Errorf("an endless file gave %d bytes: %v", len(got), err)
	}
	if _, err := ReadText(filepath.Join(dir, "none"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := ReadText(dir, 1); !errors.Is(err, unix.EISDIR) {
		t.Errorf("a folder gave %v", err)
	}
}

func TestReadTextReadsAKernelSettingWhole(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this needs /proc")
	}
	const path = "/proc/sys/kernel/pid_max"
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ReadText(path, 1<<20); err != nil || got != string(want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
