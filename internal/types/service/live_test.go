//go:build systemd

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

const (
	sleeper = "[Service]\nExecStart=/bin/sleep 3600\n"
	wanted  = "[Install]\nWantedBy=multi-user.target\n"
)

// live is a machine whose process 1 is systemd, with one unit of the test's.
type live struct {
	*resourcetest.Harness
	t *testing.T
}

func newLive(t *testing.T, name, text string) live {
	testenv.Disposable(t)
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		testenv.Missing(t, "a running systemd")
	}
	if err := os.WriteFile("/lib/systemd/system/"+name+".service", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return live{resourcetest.New(t, New), t}
}

func (live) shell(script string) string {
	output, _ := exec.Command("sh", "-c", script).CombinedOutput()
	return strings.Join(strings.Fields(string(output)), " ")
}

// expect converges a service, and checks what systemd then says of it.
func (l live) expect(changes int, states, name string, attributes ...any) {
	l.t.Helper()
	made := resourcetest.Messages(l.MustApply(name, attributes...))
	got := l.shell("systemctl is-active " + name + "; systemctl is-enabled " + name)
	if len(made) != changes || got != states {
		l.t.Errorf("%s %v: made %q, and left it %q; want %d changes and %q", name, attributes, made, got, changes, states)
	}
}

func TestLiveUnitIsStartedRestartedAndStopped(t *testing.T) {
	l := newLive(t, "bkplain", sleeper+wanted)
	l.expect(1, "active enabled", "bkplain", "ensure", "running", "enable", true)
	l.shell("sed -i s/3600/3601/ /lib/systemd/system/bkplain.service")
	l.NextRun()
	instance, _ := l.Declare("bkplain")
	if err := instance.(resource.Refresher).Refresh(); err != nil || !strings.Contains(l.shell("systemctl status bkplain"), "sleep 3601") {
		t.Errorf("the changed unit does not run: %v", err)
	}
	l.expect(1, "inactive masked", "bkplain", "ensure", "stopped", "enable", "mask")
}

func TestLiveRestartLoopIsStopped(t *testing.T) {
	l := newLive(t, "bkloop", "[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=3600\n"+wanted)
	l.shell("systemctl start bkloop; until systemctl is-active bkloop | grep -q activating; do sleep 0.1; done")
	l.expect(1, "inactive disabled", "bkloop", "ensure", "stopped")
}

func TestLiveRuntimeStatesConverge(t *testing.T) {
	l := newLive(t, "bkrun", sleeper+wanted)
	l.shell("systemctl enable --runtime bkrun")
	l.expect(1, "inactive enabled", "bkrun", "enable", true)
	l.expect(1, "inactive disabled", "bkrun", "enable", false)
	l.shell("systemctl mask --runtime bkrun")
	l.expect(1, "inactive masked", "bkrun", "enable", "mask")
	l.expect(1, "active disabled", "bkrun", "ensure", "running")
}

func TestLiveAliasStandsForItsUnit(t *testing.T) {
	l := newLive(t, "bkreal", sleeper+wanted)
	l.shell("ln -s bkreal.service /lib/systemd/system/bkalias.service; systemctl daemon-reload")
	l.expect(0, "inactive alias", "bkalias", "enable", false)
	l.expect(1, "inactive alias", "bkalias", "enable", true)
	l.expect(0, "inactive enabled", "bkreal", "enable", true)
	l.expect(1, "inactive alias", "bkalias", "enable", false)
	l.expect(1, "inactive masked", "bkalias", "enable", "mask")
	l.expect(1, "active alias", "bkalias", "ensure", "running", "enable", true)
}
