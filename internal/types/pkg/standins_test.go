package pkg

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/testenv"
)

// standIns puts scripts first on the PATH. They run in one folder, which is returned.
func standIns(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\ncd "+dir+"\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func expectChanges(t *testing.T, h *resourcetest.Harness, want, name string, attributes ...any) {
	t.Helper()
	if got := strings.Join(resourcetest.Messages(h.MustApply(name, attributes...)), "; "); got != want {
		t.Errorf("%s %v: got %q, want %q", name, attributes, got, want)
	}
}

// apkStandIn has one package, my-app, which provides cmd:app. The file "has" holds its version.
const apkStandIn = `has=$(cat has 2>/dev/null)
case "$*" in
  "info -v") echo 'WARNING: opening from cache https://example.com/x-1-r0: No such file'; echo musl-1.2.5-r0; [ -z "$has" ] || echo my-app-$has ;;
  "info -v -e my-app"|"info -v -e cmd:app") [ -n "$has" ] && echo my-app-$has ;;
  "info -v -e "*) exit 1 ;;
  "version my-app") echo 'Installed:  Available:'; [ $has = 2.0-r1 ] && is='=' || is='<'; echo "my-app-$has  $is 2.0-r1 " ;;
  "add --no-progress my-app~1.0"|"add --no-progress my-app=1.0-r3") echo 1.0-r3 >has ;;
  "add --no-progress --upgrade my-app") [ -e pinned ] || echo 2.0-r1 >has ;;
  "add --no-progress slow") echo "$WORD" >finished ;;
  "add --no-progress locked") echo 'ERROR: Unable to lock database: temporary error'; exit 99 ;;
  "del --no-progress my-app") [ -e needed ] || rm has ;;
  *) echo "unknown: $*"; exit 1 ;;
esac`

func onAlpine(t *testing.T) (*resourcetest.Harness, string) {
	h := resourcetest.New(t, New)
	h.Run.Facts = resourcetest.Facts{"os": resourcetest.Hash("name", "Alpine")}
	return h, standIns(t, map[string]string{"apk": apkStandIn})
}

func TestApk(t *testing.T) {
	h, _ := onAlpine(t)
	expectChanges(t, h, "ensure: created", "my-app", "ensure", "1.0")
	expectChanges(t, h, "", "cmd:app")
	expectChanges(t, h, "", "cmd:app", "ensure", "absent")
	expectChanges(t, h, "ensure: ensure changed '1.0-r3' to '2.0-r1'", "my-app", "ensure", "latest")
	expectChanges(t, h, "ensure: ensure changed '2.0-r1' to '1.0-r3'", "my-app", "ensure", "1.0-r3")
	expectChanges(t, h, "ensure: removed", "my-app", "ensure", "absent")
}

func TestASuccessThatChangedNothingIsAFailure(t *testing.T) {
	h, dir := onAlpine(t)
	h.MustApply("my-app", "ensure", "1.0")
	if os.WriteFile(dir+"/pinned", nil, 0o644) != nil || os.WriteFile(dir+"/needed", nil, 0o644) != nil {
		t.Fatal("cannot write in", dir)
	}
	for _, ensure := range []string{"latest", "absent"} {
		if _, err := h.Apply("my-app", "ensure", ensure); err == nil || !strings.Contains(err.Error(), "is still") {
			t.Errorf("%s: got %v", ensure, err)
		}
	}
}

// changeAfterStop tells the run to stop between comparing a package and changing it.
func changeAfterStop(t *testing.T, h *resourcetest.Harness, name string, attributes ...any) error {
	var stop context.CancelFunc
	h.Run.Context, stop = context.WithCancel(t.Context())
	defer stop()
	instance, err := h.Declare(name, attributes...)
	if err != nil {
		t.Fatal(err)
	}
	state, err := instance.Read()
	if err != nil {
		t.Fatal(err)
	}
	change, _ := state.Compare("ensure")
	stop()
	return state.Apply(*change)
}

func TestAStopEndsTheWaitForALockButNoInstaller(t *testing.T) {
	h, dir := onAlpine(t)
	if err := changeAfterStop(t, h, "locked"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	h.NextRun()
	_ = changeAfterStop(t, h, "slow", "environment", "WORD=whole")
	if got, err := os.ReadFile(dir + "/finished"); string(got) != "whole\n" {
		t.Errorf("the installer left %q, %v", got, err)
	}
}

func TestDnf5(t *testing.T) {
	testenv.Root(t)
	standIns(t, map[string]string{
		"rpm": `[ -e has ] && echo "app 0 $(cat has) 1 noarch" || [ $1 = -qa ]`,
		"dnf": `case "$*" in
  "-y list app --showduplicates") printf 'Available packages\napp.noarch 1.0-1 base\napp.noarch 1.5-1 base\napp.noarch 2.0-1 base\n' ;;
  "-y install app-1.5-1") echo 1.5 >has ;;
  "-y check-update") [ $(cat has) = 2.0 ] || { printf 'Upgrades\napp.noarch 2.0-1 base\nObsoleting packages\n'; exit 100; } ;;
  "-y upgrade app") echo 2.0 >has ;;
  "-y remove app") rm has ;;
  *) echo "Unknown argument: $*"; exit 2 ;;
esac`,
	})
	h := resourcetest.New(t, New)
	expectChanges(t, h, "ensure: created", "app", "provider", "dnf", "ensure", "<2.0")
	expectChanges(t, h, "ensure: ensure changed '1.5-1' to '0:2.0-1'", "app", "provider", "dnf", "ensure", "latest")
	expectChanges(t, h, "ensure: purged", "app", "provider", "dnf", "ensure", "purged")
}
