package agenttest

import (
	"runtime"
	"syscall"
	"testing"
)

func TestAnAgentAppliesOnlyWhatItsPlanShows(t *testing.T) {
	s, n := setUp(t)
	serve := func(content string) { s.edit(func() { s.files["modules/m/f"] = content }) }
	serve("reviewed")
	s.manage(n.path("f"), `"source":"puppet:///modules/m/f"`)
	plan := n.path("plan")
	n.expect(1, "agent --save-plan "+plan, "needs --noop")
	n.expect(2, "agent --test --noop --save-plan "+plan, "1 to create")
	n.expect(0, "plan show "+plan, "+reviewed")
	n.expect(1, "apply --plan "+plan, "'agent --plan' applies it")
	s.manage(n.path("other"), `"content":"newer code"`)
	serve("not reviewed")
	n.expect(8, "agent --plan "+plan, "its source has changed")
	serve("reviewed")
	n.expect(0, "agent --disable")
	n.expect(1, "agent --plan "+plan, "administratively disabled")
	n.expect(0, "agent --enable")
	n.expect(0, "agent --noop --plan "+plan, "is current")
	n.lacks("f")
	n.expect(2, "agent --test --plan "+plan)
	n.holds("f", "reviewed")
	n.lacks("other")
	s.reported(t, `"status":"changed"`, `"configuration_version":7`)
	contains(t, n.read("var/client_data/catalog/web.json"), "puppet:///modules/m/f")
}

func TestUndoDisablesTheAgent(t *testing.T) {
	s, n := setUp(t)
	s.manage(n.path("f"), `"content":"bad"`)
	n.expect(2, "agent --test")
	n.expect(0, "undo --noop")
	n.expect(0, "agent --test")
	n.expect(0, "undo", "Disabled the agent")
	n.expect(1, "agent --test", "run 1 was undone")
	n.lacks("f")
}

func TestAWatchingAgentRepairsAndReports(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has inotify")
	}
	s, n := setUp(t)
	s.edit(func() { s.files["modules/m/f"] = "served" })
	s.manage(n.path("f"), `"source":"puppet:///modules/m/f"`)
	cmd, await := n.start("agent --watch")
	await("Watching 1 paths")
	n.must(syscall.Unlink(n.path("f")))
	await("Checked drift")
	n.holds("f", "served")
	s.reported(t, `"corrective_change":true,"cached_catalog_status"`)
	// The watcher must not fight the newer catalog of another run.
	s.manage(n.path("f"), `"content":"newer"`)
	n.expect(2, "agent --test --waitforlock 1")
	await("Watching 1 paths")
	n.holds("f", "newer")
	n.must(cmd.Process.Signal(syscall.SIGTERM))
	await("Stopping the agent")
	n.must(cmd.Wait())
}
