package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	udiff "github.com/aymanbagabas/go-udiff"
)

// side is one of the two programs in a contest.
type side struct {
	args []string
	// status is the exit status that it must have.
	status int
}

// outcome is one run. Memory is in KiB.
type outcome struct {
	took, cpu time.Duration
	memory    int
	stdout    string
}

// run runs the program once. Watching its children's memory costs time, so a
// run is either timed or watched.
func (s side) run(watched bool) (outcome, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(s.args[0], s.args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), "LC_ALL=C.UTF-8")
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return outcome{}, err
	}
	ended, peak := make(chan struct{}), make(chan int, 1)
	if watched {
		go func() { peak <- watchMemory(cmd.Process.Pid, ended) }()
	} else {
		peak <- 0
	}
	err := cmd.Wait()
	took := time.Since(start)
	close(ended)
	if cmd.ProcessState.ExitCode() != s.status {
		return outcome{}, fmt.Errorf("%s should exit with %d: %w\n%.2000s%.2000s", s.args[0], s.status, cmp.Or(err, os.ErrProcessDone), &stderr, &stdout)
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return outcome{took, cpu, <-peak, stdout.String()}, nil
}

// watchMemory returns the greatest sum of the peaks of a process and its live
// descendants. The kernel's own figure at exit leaves out children that run at
// the same time, and counts the memory of this program, which started it.
func watchMemory(pid int, ended <-chan struct{}) (peak int) {
	start := time.Now()
	for {
		select {
		case <-ended:
			return peak
		default:
			peak = max(peak, treeMemory(strconv.Itoa(pid)))
			// The kernel keeps each peak, so a long run need not be looked at often.
			time.Sleep(min(200*time.Microsecond+time.Since(start)/200, 5*time.Millisecond))
		}
	}
}

// treeMemory ignores errors: a process may end while it is read.
func treeMemory(pid string) (total int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &total)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Until it has called exec, a child shows its parent's memory.
			if !sameCommand(pid, child) {
				total += treeMemory(child)
			}
		}
	}
	return total
}

func sameCommand(a, b string) bool {
	first, _ := os.ReadFile("/proc/" + a + "/cmdline")
	second, _ := os.ReadFile("/proc/" + b + "/cmdline")
	return bytes.Equal(first, second)
}

// contest is one piece of work for both programs.
type contest struct {
	ours, peer side
	// reset, if set, is called before every run.
	reset func() error
	// result returns what a run produced, which must be the same on both sides.
	result func(outcome) (string, error)
}

func (c contest) once(s side, watched bool) (outcome, error) {
	if c.reset != nil {
		if err := c.reset(); err != nil {
			return outcome{}, err
		}
	}
	return s.run(watched)
}

// measure first runs us with nothing cached, then checks that both give the same
// result while it watches their memory, and then times them in alternation.
func (b *bench) measure(c contest) (string, error) {
	cold, err := c.once(c.ours, false)
	if err != nil {
		return "", err
	}
	var memory [2]int
	var results [2]string
	var times [2][]time.Duration
	for round := range b.rounds + 1 {
		for i, s := range []side{c.ours, c.peer} {
			o, err := c.once(s, round == 0)
			if err == nil && round == 0 {
				memory[i] = o.memory
				results[i], err = c.result(o)
			}
			if err != nil {
				return "", err
			}
			times[i] = append(times[i], o.took)
		}
		if results[0] != results[1] {
			return "", fmt.Errorf("the results differ:\n%s", difference(results[1], results[0]))
		}
	}
	ours, peer := median(times[0][1:]), median(times[1][1:])
	return strings.Join([]string{duration(ours), duration(cold.took), duration(peer), ratio(peer, ours), megabytes(memory[0]), megabytes(memory[1])}, " | "), nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func duration(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func ratio[T int | time.Duration](a, b T) string { return fmt.Sprintf("%.1f×", float64(a)/float64(b)) }

func megabytes(kib int) string { return fmt.Sprintf("%d MB", kib>>10) }

func difference(peer, ours string) string {
	return fmt.Sprintf("%.2000s", udiff.Unified("peer", "bunraku", peer, ours))
}
