package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// driftRows are the figures of docs/undo.md and docs/watch.md. They need no peer.
func (b *bench) driftRows() []row {
	return []row{
		{"Recording, 1,000 files rewritten", b.recording(true)},
		{"Recording, 1,000 files unchanged", b.recording(false)},
		{"Watching 10,000 files", b.watching},
	}
}

func middle(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2].Round(100 * time.Microsecond)
}

// recording compares runs with and without a history, in alternation.
func (b *bench) recording(rewrite bool) func(dir string) (string, error) {
	return func(dir string) (string, error) {
		if _, err := b.applyContest(dir, files(1000), changed); err != nil {
			return "", err
		}
		args := b.applying(b.binary, dir, "ours", changed).args
		if _, err := (side{args: args, status: changed}).run(false); err != nil {
			return "", err
		}
		var wall, cpu [2][]time.Duration
		for round := range 2 * b.rounds {
			want := unchanged
			for i := 1; i <= 1000 && rewrite; i++ {
				want = changed
				if err := os.WriteFile(fmt.Sprint(dir, "/out/file", i), []byte("by hand\n"), 0o644); err != nil {
					return "", err
				}
			}
			cmd := exec.Command(args[0], append(slices.Clone(args[1:]), []string{"--history", "--no-history"}[round%2])...)
			start := time.Now()
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
				return "", cmp.Or(err, errors.New("nothing changed"))
			}
			wall[round%2] = append(wall[round%2], time.Since(start))
			cpu[round%2] = append(cpu[round%2], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
		compare := func(times [2][]time.Duration) string {
			with, without := middle(times[0]), middle(times[1])
			return fmt.Sprintf("%s with, %s without, %+.0f%%", with, without, 100*(with.Seconds()/without.Seconds()-1))
		}
		return "time " + compare(wall) + "; CPU " + compare(cpu), nil
	}
}

// watching edits one file after another, and times each until it has its content again.
func (b *bench) watching(dir string) (string, error) {
	const idle, edits = 10 * time.Second, 21
	if _, err := b.applyContest(dir, files(10_000), changed); err != nil {
		return "", err
	}
	args := b.applying(b.binary, dir, "ours", changed).args
	cmd := exec.Command(args[0], append(args[1:], "--watch", "--rundir", dir+"/run")...)
	output, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return "", err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	lines := bufio.NewScanner(output)
	await := func(text string) error {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return nil
			}
		}
		return fmt.Errorf("it ended without saying %q", text)
	}
	var repairs []time.Duration
	err = await("Watching ")
	time.Sleep(idle / 2) // It first looks again at what it has just written.
	for i := 1; i <= edits && err == nil; i++ {
		start := time.Now()
		err = cmp.Or(os.WriteFile(fmt.Sprint(dir, "/out/file", 400*i), []byte("by hand\n"), 0o644), await("(corrective)"))
		repairs = append(repairs, time.Since(start))
		err = cmp.Or(err, await("Checked drift"))
	}
	if err != nil {
		return "", err
	}
	time.Sleep(idle / 2) // It gives its spare memory back.
	before, _, err := usage(cmd.Process.Pid)
	time.Sleep(idle)
	after, memory, errAfter := usage(cmd.Process.Pid)
	return fmt.Sprintf("median repair %s; idle for %s: %s of CPU, %d MB", middle(repairs), idle, after-before, memory>>20), cmp.Or(err, errAfter)
}

// usage returns the CPU time, to a hundredth of a second, and the resident bytes of a process.
func usage(pid int) (cpu time.Duration, memory int, err error) {
	stat, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
	if err != nil {
		return 0, 0, err
	}
	// These follow the name: the third field of proc(5) comes first.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	number := func(field int) int {
		n, failure := strconv.Atoi(fields[field-3])
		err = cmp.Or(err, failure)
		return n
	}
	cpu, memory = time.Duration(number(14)+number(15))*10*time.Millisecond, number(24)*os.Getpagesize()
	return cpu, memory, err
}
