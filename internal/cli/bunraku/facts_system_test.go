//go:build system

package bunraku

import (
	"os/exec"
	"regexp"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// unsettled matches facts that change from one moment to the next, or that need
// device files, which a container lacks.
var unsettled = regexp.MustCompile(`uptime|load_av|free|available|used|capacity|^/(disks|partitions|dhcp_servers)|^/mountpoints/.*/size`)

func TestSystemFactsAreThoseOfFacterWithStdlib(t *testing.T) {
	testenv.SameFactsAsFacter(t)
	dir := t.TempDir()
	if out, err := exec.Command("cp", "-rL", testenv.Modulepath(t)+"/stdlib", dir).CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
	args := []string{"facts", "show", "--show-legacy", "--modulepath", dir, "--vardir", dir + "/var.d", "--confdir", dir, "--codedir", dir}
	theirs, err := exec.Command(testenv.Program(t, "puppet"), args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, ours := command(args...)
	want, err := json.ParseString(string(theirs))
	if err != nil {
		t.Fatal(err)
	}
	got, err := json.ParseString(ours)
	if err != nil {
		t.Fatal(err, ours)
	}
	compareFacts(t, "", got, want)
}

func compareFacts(t *testing.T, path string, got, want value.Value) {
	hash, ok := want.(*value.Hash)
	if !ok && !value.Equal(got, want) && !unsettled.MatchString(path) {
		t.Errorf("%s is %s, not %s", path, value.Inspect(got), value.Inspect(want))
	}
	for name, inner := range hash.All() {
		ours, _ := got.(*value.Hash)
		v, _ := ours.Get(name)
		compareFacts(t, path+"/"+name.String(), v, inner)
	}
}
