package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// LockedError says that another run holds the lock.
type LockedError struct {
	Path string
	// PID is the holder's process, or 0 if it has not said yet.
	PID int
}

func (e *LockedError) Error() string {
	holder := "another process"
	if e.PID > 0 {
		holder = "process " + strconv.Itoa(e.PID)
	}
	return fmt.Sprintf("Another run is already in progress: %s holds %s", holder, e.Path)
}

// LockRun keeps two runs from changing the machine at once, and waits as the
// settings waitforlock and maxwaitforlock say.
func LockRun(ctx context.Context, s *settings.Settings, log diag.Logger) (unlock func(), err error) {
	return AwaitLock(ctx, s, s.String(setting.AgentCatalogRunLockfile), log)
}

// AwaitLock takes the lock on a file, and waits as LockRun does.
func AwaitLock(ctx context.Context, s *settings.Settings, path string, log diag.Logger) (unlock func(), err error) {
	pause, start := s.Duration(setting.WaitForLock), time.Now()
	for {
		unlock, err = TryLock(path)
		if _, held := errors.AsType[*LockedError](err); !held || pause <= 0 || time.Since(start) >= s.Duration(setting.MaxWaitForLock) {
			return unlock, err
		}
		log.Log(diag.Entry{Level: diag.Info, Message: fmt.Sprintf("%v. Will try again in %.0f seconds.", err, pause.Seconds())})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// TryLock takes the kernel's lock on a file, which ends with the process
// however that dies. As with Puppet, the file holds the process's id, and
// exists only during a run.
func TryLock(path string) (unlock func(), err error) {
	file, err := lockedFile(path)
	for start := time.Now(); isHeldByTheDead(err) && time.Since(start) < orphanPatience; {
		time.Sleep(10 * time.Millisecond)
		file, err = lockedFile(path)
	}
	if _, held := errors.AsType[*LockedError](err); err != nil && !held {
		err = fmt.Errorf("Could not take the run lock: %w", err)
	}
	if err != nil {
		return nil, err
	}
	// On a full disk the id is lost, but the run, which may free space, goes on.
	if file.Truncate(0) == nil {
		_, _ = file.WriteString(strconv.Itoa(os.Getpid()))
	}
	return func() { os.Remove(path); file.Close() }, nil
}

// orphanPatience is how long a dead run's lock may take to end. If the run was killed as it
// started a command, that child shares the lock until it has loaded its program.
const orphanPatience = 5 * time.Second

func isHeldByTheDead(err error) bool {
	locked, held := errors.AsType[*LockedError](err)
	return held && locked.PID > 0 && errors.Is(syscall.Kill(locked.PID, 0), syscall.ESRCH)
}

func lockedFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o640)
		if err != nil {
			return nil, err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		text, _ := io.ReadAll(io.LimitReader(file, 32))
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		if errors.Is(err, syscall.EWOULDBLOCK) || isPuppetAgent(pid) {
			err = &LockedError{Path: path, PID: pid}
		}
		// The last holder may have removed the file between the opening and the locking.
		if err == nil && isStillAt(file, path) {
			return file, nil
		}
		file.Close()
		if err != nil {
			return nil, err
		}
	}
}

// isPuppetAgent recognises an installed Puppet that shares the lock file, which
// holds it by its id alone.
func isPuppetAgent(pid int) bool {
	if pid <= 0 {
		return false
	}
	command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Contains(strings.ReplaceAll(string(command), "\x00", " "), "puppet agent")
}

func isStillAt(file *os.File, path string) bool {
	opened, _ := file.Stat()
	named, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, named)
}
