package host_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/host"
)

func TestRunGivesOutputAndStatus(t *testing.T) {
	t.Setenv("HOME", "/home/someone")
	t.Setenv("LANG", "fr_FR")
	script := oldFile(t)
	must(t, host.WriteFile(script, []byte("echo plain $1"), host.WriteOptions{Mode: new(uint32(0o755))}))
	both, big := host.Shell("echo a; echo b >&2; echo c; exit 3"), strings.Repeat("x", 1<<21)
	odd := "it's $HOME; *"
	for name, c := range map[string]struct {
		command host.Command
		want    host.Result
	}{
		"separate":    {host.Command{Args: both}, host.Result{Stdout: "a\nc\n", Stderr: "b\n", Status: 3}},
		"combined":    {host.Command{Args: both, Combine: true}, host.Result{Stdout: "a\nb\nc\n", Status: 3}},
		"input":       {host.Command{Args: []string{"cat"}, Stdin: strings.NewReader(big)}, host.Result{Stdout: big}},
		"unread":      {host.Command{Args: []string{"true"}, Stdin: strings.NewReader(big)}, host.Result{}},
		"environment": {host.Command{Args: host.Shell("echo $HOME$LANG$A"), Env: []string{"A=1", "A=2"}}, host.Result{Stdout: "C2\n"}},
		"kept":        {host.Command{Args: host.Shell("echo $HOME $LANG"), KeepLocale: true, KeepUserEnv: true}, host.Result{Stdout: "/home/someone fr_FR\n"}},
		"exact":       {host.Command{Args: []string{"env"}, ExactEnv: true}, host.Result{}},
		"umask":       {host.Command{Args: host.Shell("umask; pwd"), Umask: new(uint32(0o27)), Dir: "/"}, host.Result{Stdout: "0027\n/\n"}},
		"no #! line":  {host.Command{Args: []string{script, "arg"}}, host.Result{Stdout: "plain arg\n"}},
		"quoted":      {host.Command{Args: host.Shell("echo " + host.ShellQuote(odd))}, host.Result{Stdout: odd + "\n"}},
		"signal":      {host.Command{Args: host.Shell("kill -9 $$")}, host.Result{Status: -1, Signal: syscall.SIGKILL}},
	} {
		if got, err := host.Run(t.Context(), c.command); err != nil || got != c.want {
			t.Errorf("%s: got %.80v, %v", name, got, err)
		}
	}
}

func TestRunDoesNotWaitForADaemonThatHoldsThePipe(t *testing.T) {
	got, err := host.Run(t.Context(), host.Command{Args: host.Shell("sleep 3600 & echo $!")})
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(got.Stdout))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL)) // It was left running.
}

func TestTimeoutIsAnError(t *testing.T) {
	_, err := host.Run(t.Context(), host.Command{Args: []string{"sleep", "3600"}, Timeout: time.Millisecond})
	if !errors.Is(err, host.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestStopEndsChildrenThatIgnoreTerm(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	command := host.Command{Args: host.Shell("(trap '' TERM; echo ready >&3; sleep 3600) & wait")}
	process, err := host.Start(t.Context(), command, host.Files{Extra: []*os.File{w}})
	must(t, err)
	w.Close()
	lines := bufio.NewReader(r)
	if line, _ := lines.ReadString('\n'); line != "ready\n" {
		t.Fatalf("descriptor 3 gave %q", line)
	}
	process.Stop()
	// The pipe ends only when its last holder has.
	_, err = io.ReadAll(lines)
	must(t, err)
}

func TestSensitiveCommandStaysOutOfMessages(t *testing.T) {
	for _, args := range [][]string{host.Shell("echo hunter2; exit 1"), {"hunter2"}, {"/no/hunter2"}} {
		var said string
		_, err := host.Output(t.Context(), host.Command{Args: args, Sensitive: true, Debug: func(m string) { said = m }})
		if err == nil || said != "Executing: '[redacted]'" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("said %q, then %v", said, err)
		}
	}
	_, err := host.Output(t.Context(), host.Command{Args: host.Shell("echo no; exit 2")})
	if want := "Execution of '/bin/sh -c echo no; exit 2' returned 2: no"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAccountsByNameAndNumber(t *testing.T) {
	if root, err := host.LookupUser("0"); err != nil || root.Name != "root" {
		t.Errorf("user 0 is %v, %v", root, err)
	}
	if id, err := host.GroupID("987654"); err != nil || id != 987654 {
		t.Errorf("a number gave %d, %v", id, err)
	}
	for _, name := range []string{"", "roo", "root:x", "--help", "no such user", "987654"} {
		if user, err := host.LookupUser(name); !errors.Is(err, host.ErrNoAccount) {
			t.Errorf("%q gave %v, %v", name, user, err)
		}
	}
}

func TestAnAbridgedOutputKeepsItsEnds(t *testing.T) {
	command := host.Command{Args: host.Shell("echo first; head -c 20000000 /dev/zero; echo last"), Abridge: true}
	output, err := host.Output(t.Context(), command)
	must(t, err)
	if len(output) > 3<<20 || !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "last\n") ||
		!strings.Contains(output, "[17902859 bytes of output left out]") {
		t.Errorf("got %d bytes: %q", len(output), strings.ReplaceAll(output, "\x00", ""))
	}
}

func TestAPackageManagerWithinACancelledCommandFinishes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this needs /proc")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/dpkg", []byte("#!/bin/sh\necho started >&3; sleep 0.3; echo whole >done\n"), 0o755))
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	ctx, cancel := context.WithCancel(t.Context())
	process, err := host.Start(ctx, host.Command{Args: host.Shell("./dpkg; sleep 3600"), Dir: dir}, host.Files{Extra: []*os.File{w}})
	must(t, err)
	w.Close()
	_, err = bufio.NewReader(r).ReadString('\n')
	must(t, err)
	cancel()
	if _, err := process.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("the rest of the command ended with %v", err)
	}
	wantContent(t, dir+"/done", "whole\n")
}
