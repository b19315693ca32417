package manual

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"bunraku/internal/testenv"
)

// TestAReleasesManualWorksAcrossAnUpgrade plays each page of an earlier release once for each of its
// commands. That release's programs run the commands before it, and ours the rest, so ours open what
// theirs have stored. BUNRAKU_TEST_RELEASED is a Git checkout of the release.
func TestAReleasesManualWorksAcrossAnUpgrade(t *testing.T) {
	released := testenv.OptIn(t, "BUNRAKU_TEST_RELEASED")
	theirs, ours := publicDir(t), programs(t)
	revision, err := exec.CommandContext(t.Context(), "git", "-C", released, "rev-parse", "HEAD").Output()
	check(t, err)
	t.Logf("The release is %s", revision)
	output, err := exec.CommandContext(t.Context(), "go", "-C", released, "build", "-o", theirs+"/", "./cmd/...").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	upgrade := fmt.Sprintf("PATH=%s:$PATH; ln -sf %[1]s/bunraku ~/bunraku\n", ours)
	for path, text := range pages(t, released) {
		shown := examplesOf(text)
		for at := range shown {
			// These are not parallel, since a page may listen on a fixed port.
			t.Run(fmt.Sprintf("%s/%d", filepath.Base(path), at), func(t *testing.T) {
				compare(t, shown, play(t, released, theirs, scriptOf(shown[:at])+upgrade+scriptOf(shown[at:])))
			})
		}
	}
}
