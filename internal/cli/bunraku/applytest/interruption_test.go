package applytest

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/report"
)

// startStuck starts a run, and returns when its exec is running, with that child's id.
func (n *node) startStuck() (run *exec.Cmd, child int) {
	n.must(syscall.Mkfifo(n.path("fifo"), 0o600))
	run, _ = n.start("apply", "-e", `
		file { 'DIR/before': ensure => file }
		exec { 'stuck': command => 'echo $$ >DIR/fifo; exec /bin/sleep 600', provider => shell }
		file { 'DIR/after': ensure => file }`)
	child, err := strconv.Atoi(strings.TrimSpace(n.read("fifo")))
	n.must(err)
	return run, child
}

func TestASecondRunStopsAndADeadOneDoesNotBlock(t *testing.T) {
	n := newNode(t)
	first, child := n.startStuck()
	defer syscall.Kill(child, syscall.SIGKILL) //nolint:errcheck // only cleaning up
	n.contains(n.apply(1, oneFile), fmt.Sprintf("Another run is already in progress: process %d holds DIR/", first.Process.Pid))
	if n.exists("f") {
		t.Error("the second run made a change")
	}
	n.must(first.Process.Kill())
	_ = first.Wait()
	if n.apply(2, oneFile); n.exists("var/state/agent_catalog_run.lock") {
		t.Error("the lock outlived the run")
	}
}

func TestAPuppetAgentsLockIsRespected(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("processes are recognised through /proc")
	}
	n := newNode(t)
	agent := exec.CommandContext(t.Context(), "/bin/sh", "-c", "echo; read line", "puppet agent: applying configuration")
	input, err := agent.StdinPipe()
	n.must(err)
	output, err := agent.StdoutPipe()
	n.must(err)
	n.must(agent.Start())
	_, err = output.Read(make([]byte, 1))
	n.must(err)
	n.write("var/state/agent_catalog_run.lock", strconv.Itoa(agent.Process.Pid))
	n.contains(n.apply(1, oneFile), "Another run is already in progress")
	input.Close()
	_ = agent.Wait()
	n.apply(2, oneFile)
}

func TestASignalEndsTheChildAndLeavesAReport(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			n := newNode(t)
			run, child := n.startStuck()
			n.must(run.Process.Signal(signal))
			_ = run.Wait()
			if status := run.ProcessState.ExitCode(); status != 1 || syscall.Kill(child, 0) == nil {
				t.Errorf("exit status %d, or the child still runs", status)
			}
			got := []string{
				n.reported("status"), n.reported("transaction_completed"),
				n.reported("resource_statuses", "File["+n.path("before")+"]", "changed"),
				n.reported("resource_statuses", "File["+n.path("after")+"]", "skipped"),
			}
			if strings.Join(got, " ") != "failed false true true" || n.exists("after") {
				t.Errorf("the report says %q", got)
			}
		})
	}
}

const managedFiles = 4

func generation(number int) string {
	return strings.Repeat(fmt.Sprintf("generation %d\n", number), 4000)
}

func killableRun() []string {
	code := `exec { 'reload': command => 'read x <DIR/managed/0; echo $x >>DIR/loaded', provider => shell, refreshonly => true }`
	for i := range managedFiles {
		code += fmt.Sprintf(` file { 'DIR/managed/%d': source => 'DIR/source', audit => content, notify => Exec['reload'] }`, i)
	}
	return []string{"apply", "--verbose", "-e", code}
}

// A moment is a number of log lines and then a delay, so that the kills fall
// all through a run however fast the machine is.
func TestAKillAtAnyMomentLosesNothing(t *testing.T) {
	const nodes, killsEach = 4, 50
	for seed := range uint64(nodes) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			n, r := newNode(t), rand.New(rand.NewPCG(seed, 3))
			n.must(os.Mkdir(n.path("managed"), 0o755))
			n.write("source", generation(0))
			n.expect(0, killableRun()...)
			killed := 0
			for number := 1; killed < killsEach; number++ {
				if number > 10*killsEach {
					t.Fatalf("only %d runs were killed before their end", killed)
				}
				n.write("source", generation(number))
				if n.killAt(1+r.IntN(3*managedFiles+4), time.Duration(r.IntN(1500))*time.Microsecond) {
					killed++
				}
				n.checkFiles(generation(number-1), generation(number))
				n.checkStateOpens()
				n.expect(0, killableRun()...)
				n.checkFiles(generation(number), generation(number))
				n.checkConverged(number)
			}
		})
	}
}

// killAt reports whether the kill came before the run's end.
func (n *node) killAt(lines int, delay time.Duration) bool {
	run, output := n.start(killableRun()...)
	for ; lines > 0 && output.Scan(); lines-- {
	}
	time.Sleep(delay)
	_ = run.Process.Kill()
	_ = run.Wait()
	return run.ProcessState.ExitCode() < 0
}

func (n *node) checkFiles(old, current string) {
	n.t.Helper()
	for i := range managedFiles {
		if content := n.read("managed/" + strconv.Itoa(i)); content != old && content != current {
			n.t.Fatalf("file %d is neither old nor new: %d bytes, beginning %.20q", i, len(content), content)
		}
	}
}

func (n *node) checkStateOpens() {
	n.t.Helper()
	state, err := report.OpenState(n.path("var/state/state.json"), diag.LoggerFunc(func(e diag.Entry) { n.t.Fatal(e.Message) }))
	if n.must(err); state.Find("Exec[reload]") == nil {
		n.t.Fatal("the state is empty")
	}
	if status := n.reported("status"); status != "changed" && status != "unchanged" {
		n.t.Fatalf("the report's status is %q", status)
	}
}

func (n *node) checkConverged(number int) {
	n.t.Helper()
	if !strings.Contains(n.read("loaded"), fmt.Sprintf("generation %d\n", number)) {
		n.t.Fatal("the refresh was lost")
	}
	n.must(filepath.WalkDir(n.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), ".") {
			n.t.Fatalf("%s was left behind", path)
		}
		return err
	}))
}
