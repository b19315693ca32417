package file

import (
	"os"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/testenv"
)

func TestAPurgeSparesTheFoldersAboveAManagedFile(t *testing.T) {
	b := newBench(t, "d/a/b/kept=1", "d/a/b/stray=", "d/a/c/stray=", "d/e/linked=2", "d/f/gone=", "other->d")
	for name, ensure := range map[string]string{"d/a/b/kept": regular, "other/e/linked": regular, "d/f/gone": absent} {
		_, err := b.Declare(b.at(name), "ensure", ensure)
		b.must(err)
	}
	b.must(b.applyTree("d", "ensure", directory, "recurse", true, "purge", true, "force", true))
	b.wantTree("d", "a/", "a/b/", "a/b/kept=1", "e/", "e/linked=2")
}

func TestAFolderThatStaysIsNoChange(t *testing.T) {
	b := newBench(t, "d/f=")
	if changes := b.MustApply(b.at("d"), "ensure", absent, "mode", "0600"); len(changes) > 0 {
		t.Errorf("got %d changes", len(changes))
	}
	// Something has appeared in a folder since tidy chose it.
	b.NextRun()
	RemoveOnlyIfEmpty(b.Run, b.at("d"))
	instance, err := b.Declare(b.at("d"), "ensure", absent, "force", true)
	b.must(err)
	var changes []*resource.Change
	if changes, err = b.Converge(instance); len(changes) > 0 || err != nil {
		t.Errorf("got %d changes, %v", len(changes), err)
	}
	b.wantTree(".", "d/", "d/f=")
}

func TestADeclaredModeOutlastsAChangeOfOwner(t *testing.T) {
	testenv.Root(t)
	for _, property := range []string{"owner", "group"} {
		b := newBench(t, "tool=")
		b.must(os.Chmod(b.at("tool"), 0o755|os.ModeSetuid|os.ModeSetgid))
		if b.MustApply(b.at("tool"), "mode", "6755", property, 1); b.mode("tool") != "6755" {
			t.Errorf("a new %s left the mode %s", property, b.mode("tool"))
		}
	}
}
