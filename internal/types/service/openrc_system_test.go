//go:build system

package service

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/testenv"
)

func TestSystemOpenRC(t *testing.T) {
	testenv.Unpacked(t, "rc-service", "openrc")
	log := t.TempDir() + "/log"
	script := "#!/sbin/openrc-run\nstart() { echo start >>" + log + "; }\nstop() { echo stop >>" + log + "; }\n"
	// This is what OpenRC makes when it boots a machine.
	const prepare = `mkdir -p /run/openrc /etc/runlevels/default /etc/runlevels/boot; cd /run/openrc; touch softlevel
		mkdir -p daemons exclusive failed hotplugged inactive options scheduled started starting stopping tmp wasinactive`
	if os.WriteFile("/etc/init.d/bkapp", []byte(script), 0o755) != nil || exec.Command("sh", "-ec", prepare).Run() != nil {
		t.Fatal("cannot set OpenRC up")
	}
	h := resourcetest.New(t, New)
	expect := func(want string, attributes ...any) {
		t.Helper()
		changes := h.MustApply("bkapp", append(attributes, "provider", "openrc")...)
		if got := strings.Join(resourcetest.Messages(changes), "; "); got != want {
			t.Errorf("%v: got %q, want %q", attributes, got, want)
		}
	}
	expect("ensure: ensure changed 'stopped' to 'running'", "ensure", "running", "enable", true)
	h.NextRun()
	instance, _ := h.Declare("bkapp", "provider", "openrc")
	if err := instance.(resource.Refresher).Refresh(); err != nil {
		t.Error(err)
	}
	if output, err := exec.Command("rc-update", "add", "bkapp", "boot").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	expect("enable: enable changed 'true' to 'false'", "enable", false)
	expect("ensure: ensure changed 'running' to 'stopped'", "ensure", "stopped")
	if got, _ := os.ReadFile(log); string(got) != "start\nstop\nstart\nstop\n" {
		t.Errorf("the script did %q", got)
	}
}
