package code

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/lang/loader"
)

// A file is empty for its readers well before the kernel has freed its blocks, and told of the change.
func TestAFileThatIsReadAsEmptiedHasBeenNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.pp")
	for range 50 {
		if err := os.WriteFile(path, []byte(strings.Repeat("#", 1<<20)), 0o644); err != nil {
			t.Fatal(err)
		}
		watched := watch([]root{{path: filepath.Dir(path)}}, maphash.MakeSeed())
		emptied := make(chan error, 1)
		go func() { emptied <- os.Truncate(path, 0) }()
		for stampOf(path).size > 0 && len(emptied) == 0 {
			continue
		}
		text, err := loader.ReadText(path)
		noticed := watched.changed(false)
		watched.close()
		if failure := <-emptied; failure != nil || err != nil {
			t.Fatal(failure, err)
		}
		if text != "" || !noticed {
			t.Fatalf("%d bytes were read, and noticed is %v", len(text), noticed)
		}
	}
}
