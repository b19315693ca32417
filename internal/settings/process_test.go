package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/limit"
)

func TestOnlyEnforcingChangesTheLimitsOfTheProcess(t *testing.T) {
	before := limit.Steps.Value()
	defer limit.Steps.Set(before)
	s, err := Load(Options{Flags: map[string]string{"confdir": t.TempDir(), "max_steps": "77"}})
	if err != nil || limit.Steps.Value() != before {
		t.Fatalf("after loading, max_steps is %d: %v", limit.Steps.Value(), err)
	}
	s.EnforceLimits()
	if limit.Steps.Value() != 77 {
		t.Errorf("after enforcing, max_steps is %d", limit.Steps.Value())
	}
}

func TestAnotherSectionIsCheckedBeforeItIsRead(t *testing.T) {
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "puppet.conf"), []byte("[server]\nreportdir = $nowhere/reports\n"), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Load(Options{Flags: map[string]string{"confdir": dir}})
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.InSection(Server)
	if err == nil || !strings.Contains(err.Error(), "$nowhere") || !strings.Contains(err.Error(), "line: 2") {
		t.Errorf("got %v", err)
	}
}
