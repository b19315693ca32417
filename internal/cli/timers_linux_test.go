package cli

import (
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRelaxedTimersAreThoseOfEveryThread(t *testing.T) {
	want := int(timerSlack)
	if _, _, refused := syscall.AllThreadsSyscall(unix.SYS_GETPID, 0, 0, 0); refused != 0 {
		// A build with cgo cannot reach every thread, and must leave them as they were.
		want = slackOfAThread(t)
	}
	RelaxTimers()
	if got := slackOfAThread(t); got != want {
		t.Errorf("the slack is %d ns, not %d", got, want)
	}
}

func slackOfAThread(t *testing.T) int {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	other := make(chan int)
	go func() {
		slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		if err != nil {
			t.Error(err)
		}
		other <- slack
	}()
	return <-other
}
