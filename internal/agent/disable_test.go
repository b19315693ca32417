package agent

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestPuppetsDisablingIsObeyed(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir + "/absent", dir + "/lock"}
	if err := checkPuppetEnabled(paths); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(paths[1], []byte(`{"disabled_message":"repair"}`), 0o644); err != nil {
		t.Fatal(err)
	}
	err := checkPuppetEnabled(paths)
	if !errors.Is(err, errDisabled) || !strings.Contains(err.Error(), "'repair'") || !strings.Contains(err.Error(), paths[1]) {
		t.Fatal(err)
	}
}
