package pkg

import (
	"maps"
	"os"
	"strings"
	"testing"

	"bunraku/internal/resource/resourcetest"
)

func TestCandidatesAreReadForEachName(t *testing.T) {
	got := parseCandidates(`one:
  Installed: 1
  Candidate: 1:2.0-1
  Version table:
     1:2.0-1 500
one:i386:
  Candidate: 3
only:i386:
  Candidate: 4
virtual:
  Installed: (none)
  Candidate: (none)
`)
	if want := map[string]string{"one": "1:2.0-1", "only": "4", "virtual": ""}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOneListServesMissingPackagesUntilSomethingChanges(t *testing.T) {
	h := resourcetest.New(t, New)
	dir := standIns(t, map[string]string{"pip3": `echo "$WHERE" >>calls; cat has 2>/dev/null; true`})
	h.Run.Touched()
	exists := func(name string, more ...any) bool {
		instance, _ := h.Declare(name, append([]any{"provider", "pip3"}, more...)...)
		found, err := instance.Read()
		if err != nil {
			t.Fatal(err)
		}
		return found.(*state).have.installed()
	}
	if exists("a") || exists("b") || exists("c", "environment", "WHERE=elsewhere") {
		t.Error("a missing package was found")
	}
	if err := os.WriteFile(dir+"/has", []byte("d==1.0\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	h.Run.Touched()
	if !exists("d") {
		t.Error("a list outlived a change")
	}
	calls, _ := os.ReadFile(dir + "/calls")
	if got := strings.ReplaceAll(string(calls), "\n", ";"); got != ";elsewhere;;" {
		t.Errorf("pip was called with %q", got)
	}
}
