//go:build system || systemd

package applytest

import (
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// newSystemNode is for a test that changes the machine, so runs alone.
func newSystemNode(t *testing.T) *node {
	testenv.Disposable(t)
	return &node{t: t, dir: t.TempDir()}
}

func (n *node) script(script string) string {
	n.t.Helper()
	output, err := exec.Command("sh", "-ec", strings.ReplaceAll(script, "DIR", n.dir)).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
