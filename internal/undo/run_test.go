package undo

import (
	"os"
	"slices"
	"testing"

	"bunraku/internal/catalog"
)

// The record in testdata/version-1 must never change.
const sample = "testdata/version-1/1.run"

func TestARecordOfVersion1Opens(t *testing.T) {
	run, err := History{Dir: "testdata/version-1"}.Last()
	if err != nil {
		t.Fatal(err)
	}
	if run.ID != 1 || run.Command != "apply" || run.Status != "changed" || len(run.Actions) != 3 || len(run.Lost()) != 1 {
		t.Fatalf("got %+v", run)
	}
	text, _ := os.ReadFile(sample)
	file := run.Actions[0]
	if old := string(text[file.offset:][:file.Stored]); old != "old\n" || file.Before.Mode != 0o644 || run.left[file.Path].Size != 3 {
		t.Errorf("got %q and %+v", old, file)
	}
	group, err := decode(run.Actions[2].Back)
	if err != nil || group.Ref().Label() != "Group[sample]" || !slices.Equal(file.Refreshes, []string{"Exec[/bin/true]"}) {
		t.Errorf("got %v, %v and %q", group, err, file.Refreshes)
	}
}

func TestARecordThatIsCutAnywhereOpensAsInterrupted(t *testing.T) {
	text, _ := os.ReadFile(sample)
	path, actions := t.TempDir()+"/1.run", 0
	for size := range len(text) {
		if err := os.WriteFile(path, text[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		run, err := readRun(path)
		if err != nil || run.Status != Interrupted || len(run.Actions) < actions {
			t.Fatalf("at byte %d: %+v, %v", size, run, err)
		}
		actions = len(run.Actions)
	}
	if actions != 3 {
		t.Errorf("only %d actions were read", actions)
	}
}

// agreeable finds every resource as declared.
type agreeable struct{}

func (agreeable) Validate(*catalog.Resource) error                         { return nil }
func (agreeable) Differences(*catalog.Resource) (map[string]string, error) { return nil, nil }

func FuzzRecord(f *testing.F) {
	text, _ := os.ReadFile(sample)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		path := t.TempDir() + "/1.run"
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		run, err := readRun(path)
		if err != nil {
			return
		}
		reversal, err := Prepare(run, agreeable{}, false)
		if err != nil || len(reversal.Tasks) > len(run.Actions) {
			t.Errorf("got %+v, %v", reversal, err)
		}
	})
}
