package hiera

import (
	"os"
	"testing"

	"bunraku/internal/settings"
)

func TestOnlyFilesOutsideTheCodeAreLookedAtAgain(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/code", 0o755); err != nil {
		t.Fatal(err)
	}
	files := newStats(&settings.Environment{Dir: dir + "/code"})
	for name, isSeen := range map[string]bool{"/code/a.yaml": false, "/code.yaml": true, "/code/../b.yaml": true} {
		_, before := files.of(dir + name)
		if err := os.WriteFile(dir+name, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		_, after := files.of(dir + name)
		if before == nil || isSeen != (after == nil) {
			t.Errorf("%s: before %v, after %v", name, before, after)
		}
	}
}
