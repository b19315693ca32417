package plugins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestWhatModulesKeptUnderPuppetIsCopiedAndOursIsNeverLost(t *testing.T) {
	puppets, ours := t.TempDir(), t.TempDir()
	expect := func(files map[string]string) {
		t.Helper()
		if err := CopyModulesFiles([]string{puppets + "/none", puppets}, ours); err != nil {
			t.Fatal(err)
		}
		for name, want := range files {
			got, _ := os.ReadFile(filepath.Join(ours, name))
			if string(got) != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
	}
	for _, name := range []string{"cache/follows", "cache/deleted", "cache/edited", "own", "state/state.yaml"} {
		putFile(t, filepath.Join(puppets, name), "first")
	}
	putFile(t, ours+"/own", "ours")
	expect(map[string]string{"cache/follows": "first", "cache/deleted": "first", "own": "ours", "state/state.yaml": ""})
	if info, err := os.Stat(ours + "/cache/follows"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("a copy is %v (%v)", info, err)
	}

	putFile(t, ours+"/cache/edited", "ours")
	if err := os.Remove(ours + "/cache/deleted"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cache/follows", "cache/edited", "own", "later"} {
		putFile(t, filepath.Join(puppets, name), "the second")
	}
	expect(map[string]string{"cache/follows": "the second", "cache/deleted": "", "cache/edited": "ours", "own": "ours", "later": "the second"})
}

func TestAVardirThatCannotBeCopiedIsNamed(t *testing.T) {
	puppets, ours := t.TempDir(), t.TempDir()
	putFile(t, puppets+"/cache/secret", "kept")
	putFile(t, ours+"/cache", "a file in the way")
	if err := CopyModulesFiles([]string{puppets}, ours); err == nil || !strings.Contains(err.Error(), puppets) {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstFormatOfTheRecordOpens(t *testing.T) {
	record, err := readCopies("testdata/from_puppet-1.json")
	if err != nil || record.Files["cache/secret"].Digest != digest([]byte("kept")) {
		t.Errorf("got %+v, %v", record, err)
	}
}
