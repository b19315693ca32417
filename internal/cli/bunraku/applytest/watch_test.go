package applytest

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// watcher is a running apply --watch.
type watcher struct {
	*node
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

// watch returns once the first run is over. The process is killed if a test waits for it in vain.
func (n *node) watch(args ...string) *watcher {
	n.t.Helper()
	if runtime.GOOS != "linux" {
		n.t.Skip("only Linux has inotify")
	}
	w := &watcher{node: n}
	w.cmd, w.lines = n.start(append([]string{"apply", "--watch", "--rundir=DIR/run"}, args...)...)
	patience := time.AfterFunc(2*time.Minute, func() { _ = w.cmd.Process.Kill() })
	n.t.Cleanup(func() {
		patience.Stop()
		_ = w.cmd.Wait()
	})
	w.await("Watching ")
	return w
}

// await returns the output up to a line with some text.
func (w *watcher) await(text string) (output string) {
	w.t.Helper()
	for w.lines.Scan() {
		output += w.lines.Text() + "\n"
		if strings.Contains(w.lines.Text(), strings.ReplaceAll(text, "DIR", w.dir)) {
			return output
		}
	}
	w.t.Fatalf("it ended without saying %q:\n%s", text, output)
	return ""
}

// repairs waits for the end of a repair that says some text.
func (w *watcher) repairs(text string) string {
	w.t.Helper()
	return w.await(text) + w.await("Checked drift")
}

func (w *watcher) stop() {
	w.t.Helper()
	w.must(w.cmd.Process.Signal(syscall.SIGTERM))
	w.await("Stopping")
	w.must(w.cmd.Wait())
}

// replace changes a file at one stroke, so that no repair can come half-way.
func (n *node) replace(name, content string) {
	n.write("incoming", content)
	n.must(os.Rename(n.path("incoming"), n.path(name)))
}

func TestWatchRepairsOnlyWhatHasDrifted(t *testing.T) {
	n := newNode(t)
	w := n.watch("-e", `
		exec { 'echo >>DIR/always': provider => shell }
		file { 'DIR/d': ensure => directory }
		class inner { file { 'DIR/d/f': content => 'right', mode => '0644' } } include inner
		host { 'h': ip => '10.0.0.1', target => 'DIR/hosts' }
		Class['inner'] ~> exec { 'cat DIR/d/f >>DIR/seen': provider => shell, refreshonly => true }`)
	n.replace("d/f", "wrong")
	n.contains(w.repairs("File[DIR/d/f]/content"), "(corrective)")
	n.holds("seen", "rightright")
	if n.reported("corrective_change") != "true" {
		t.Error("the report does not say that it is corrective")
	}
	n.must(os.Chmod(n.path("d/f"), 0o600))
	w.repairs("File[DIR/d/f]/mode")
	n.must(os.Rename(n.path("d"), n.path("away")))
	// The file may be found missing, and fail, a moment before its folder is.
	w.repairs("File[DIR/d/f]/ensure: defined content")
	n.must(os.Remove(n.path("d/f")))
	w.repairs("File[DIR/d/f]/ensure")
	n.must(os.Truncate(n.path("hosts"), 0))
	w.repairs("Host[h]/ensure")
	w.stop()
	n.holds("always", "\n")
	n.contains(n.expect(0, "history"), "6    ", "watch")
}

func TestWatchPurgesStraysAndRefreshes(t *testing.T) {
	n := newNode(t)
	n.write("source/sub/kept", "kept")
	w := n.watch("-e", `file { 'DIR/d': source => 'DIR/source', recurse => true, purge => true, force => true }
		~> exec { 'echo >>DIR/refreshed': provider => shell, refreshonly => true }
		file { 'DIR/d/own': content => 'own' }`)
	for _, stray := range []string{"d/stray", "d/sub/stray", "d/stray"} {
		n.replace(stray, "x")
		w.repairs("File[DIR/" + stray + "]/ensure: removed (corrective)")
	}
	n.replace("d/sub/kept", "wrong")
	w.repairs("File[DIR/d/sub/kept]/content")
	n.holds("d/own", "own")
	n.holds("refreshed", "\n\n\n\n\n")
}

func TestWatchHonoursNoopAndTags(t *testing.T) {
	n := newNode(t)
	n.write("f", "new\n")
	w := n.watch("--noop", "--skip_tags=other", "-e", `file { 'DIR/skipped': ensure => absent, tag => other }`+oneFile)
	n.write("skipped", "")
	n.replace("f", "wrong")
	if output := w.repairs("(noop)"); strings.Contains(output, "skipped") {
		t.Errorf("a skipped resource had a turn:\n%s", output)
	}
	n.holds("f", "wrong")
}

func TestWatchWaitsWhileDisabledAndBacksOff(t *testing.T) {
	n := newNode(t)
	n.write("f", "old")
	w := n.watch("-e", oneFile)
	n.contains(n.expect(0, "undo", "--waitforlock=1"), "Disabled the agent")
	w.await("run 1 was undone")
	n.holds("f", "old")
	n.expect(0, "agent", "--enable")
	w.repairs("File[DIR/f]/content")
	stop := make(chan struct{})
	defer func() { stop <- struct{}{} }()
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Millisecond):
				_ = os.Remove(n.path("f"))
			}
		}
	}()
	w.await("Something keeps changing File[DIR/f]")
}

func TestWatchFollowsCodeAndDataThatCompile(t *testing.T) {
	n := newNode(t)
	n.write("site.pp", `file { 'DIR/f': content => lookup('text') }`)
	n.write("site.pp", strings.ReplaceAll(n.read("site.pp"), "DIR", n.dir))
	n.write("conf/hiera.yaml", "version: 5\nhierarchy: [{name: all, path: all.yaml}]\n")
	n.write("conf/data/all.yaml", "text: one")
	w := n.watch("DIR/site.pp")
	n.replace("conf/data/all.yaml", "text: two")
	w.await("File[DIR/f]/content")
	w.await("Watching ")
	n.holds("f", "two")
	n.replace("site.pp", "file {")
	w.await("The last catalog stays in force")
	w.await("Watching ")
	n.replace("f", "wrong")
	w.await("File[DIR/f]/content")
	n.holds("f", "two")
}

func TestWatchLeavesResourcesThatUndoEachOtherAsARunDoes(t *testing.T) {
	n := newNode(t)
	w := &watcher{node: n}
	w.cmd, w.lines = n.start("apply", "--watch", "--rundir=DIR/run", "-e", `
		file { 'DIR/hosts': content => "# ours\n" } -> host { 'web': ip => '10.0.0.1', target => 'DIR/hosts' }
		file { 'DIR/other': content => 'right' }`)
	defer time.AfterFunc(2*time.Minute, func() { _ = w.cmd.Process.Kill() }).Stop()
	n.contains(w.await("Watching "), "Host[web] undoes File[DIR/hosts]")
	whole := n.read("hosts")
	for range 2 {
		n.replace("other", "wrong")
		if output := w.repairs("File[DIR/other]"); strings.Contains(output, "hosts") {
			t.Errorf("it chased its own writes:\n%s", output)
		}
		n.replace("hosts", whole+"# by hand\n")
		n.contains(w.repairs("File[DIR/hosts]/content"), "Host[web]/ensure")
		n.holds("hosts", whole)
	}
	w.stop()
}
