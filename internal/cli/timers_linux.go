package cli

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a sleep may end. The kernel's own default is a twentieth of this.
const timerSlack = time.Millisecond

// RelaxTimers lets a server's sleeps end a little late. After any slow system call, Go's monitor thread wakes
// every 20 microseconds for a while, which on a virtual machine takes 3% of a warm compile. Children
// inherit the setting, so it is not for a process that may start a node's services.
func RelaxTimers() {
	// This fails in a build with cgo, and nothing is lost.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
