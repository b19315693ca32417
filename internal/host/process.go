package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// grace is how long a process group has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// Files are a child's descriptors. A nil standard one is /dev/null; Extra are
// numbered from 3. The caller closes its copies once Start has returned.
type Files struct {
	Stdin, Stdout, Stderr *os.File
	Extra                 []*os.File
}

// Process is a started command.
type Process struct {
	pid    int
	stop   context.CancelFunc
	done   chan struct{}
	result Result
	err    error
}

// Start starts a command whose input and output are the caller's business:
// its Stdin and Combine are not used. Cancelling ctx ends its process group,
// once no package manager runs within it.
func Start(ctx context.Context, c Command, files Files) (*Process, error) {
	p, watch, err := start(ctx, c, files)
	if err == nil {
		go watch()
	}
	return p, err
}

// start also returns the function that waits for the process, which must be called.
func start(ctx context.Context, c Command, files Files) (p *Process, watch func(), err error) {
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	c.announce()
	child, err := c.spawn(files)
	if err != nil {
		return nil, nil, err
	}
	p = &Process{pid: child.Pid, done: make(chan struct{})}
	if c.Timeout > 0 {
		ctx, p.stop = context.WithTimeoutCause(ctx, c.Timeout, ErrTimeout)
	} else {
		ctx, p.stop = context.WithCancel(ctx)
	}
	return p, func() { p.watch(ctx, child) }, nil
}

// PID returns the process's id, which is also that of its group.
func (p *Process) PID() int { return p.pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns how the process ended. It may be called many times.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

// Stop ends the process and its group, if it still runs, and waits for that.
func (p *Process) Stop() {
	p.stop()
	<-p.done
}

func (p *Process) watch(ctx context.Context, child *os.Process) {
	defer close(p.done)
	defer p.stop()
	ended := make(chan struct{})
	var finished atomic.Bool
	spare := context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), ErrTimeout) {
			finished.Store(awaitInstallers(p.pid))
		}
		endGroup(p.pid)
		close(ended)
	})
	state, err := child.Wait()
	if !spare() {
		<-ended
		// A command that was left to finish has its own outcome.
		if !finished.Load() || state.ExitCode() < 0 {
			err = context.Cause(ctx)
		}
	}
	p.result, p.err = Result{Status: state.ExitCode()}, err
	if state != nil {
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			p.result.Signal = status.Signal()
		}
	}
}

func endGroup(id int) {
	err := syscall.Kill(-id, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); err == nil; err = syscall.Kill(-id, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-id, syscall.SIGKILL)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (c Command) announce() {
	if c.Debug == nil {
		return
	}
	with := ""
	if c.User != "" {
		with += " uid=" + c.User
	}
	if c.Group != "" {
		with += " gid=" + c.Group
	}
	if with != "" {
		with = " with" + with
	}
	c.Debug(fmt.Sprintf("Executing%s: '%s'", with, c))
}

func (c Command) spawn(files Files) (*os.Process, error) {
	if c.Dir != "" {
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("Working directory %s does not exist!", c.Dir)
		}
	}
	credential, err := c.credential()
	if err != nil {
		return nil, err
	}
	env := c.environment()
	program, err := c.program(env)
	if err != nil {
		return nil, err
	}
	// os.OpenFile would take six more system calls, to add the file to Go's poller and take it out again.
	descriptor, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	null := os.NewFile(uintptr(descriptor), os.DevNull)
	defer null.Close()
	standard := []*os.File{cmp.Or(files.Stdin, null), cmp.Or(files.Stdout, null), cmp.Or(files.Stderr, null)}
	attr := &os.ProcAttr{
		Dir: c.Dir, Env: env, Files: append(standard, files.Extra...),
		Sys: &syscall.SysProcAttr{Setsid: true, Credential: credential},
	}
	child, err := c.exec(program, attr)
	if err != nil {
		return nil, fmt.Errorf("cannot run '%s': %w", c.redact(program), Cause(err))
	}
	return child, nil
}

func (c Command) exec(program string, attr *os.ProcAttr) (*os.Process, error) {
	throughShell := func(prefix ...string) (*os.Process, error) {
		return os.StartProcess("/bin/sh", slices.Concat(prefix, []string{program}, c.Args[1:]), attr)
	}
	if c.Umask != nil {
		// The umask belongs to the whole process, so only the child may change it.
		return throughShell("sh", "-c", fmt.Sprintf(`umask %04o && exec "$@"`, *c.Umask&0o777), "sh")
	}
	child, err := os.StartProcess(program, c.Args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// A script without a #! line is the shell's, as it is for execvp.
		return throughShell("sh")
	}
	return child, err
}

func (c Command) redact(text string) string {
	if c.Sensitive {
		return redacted
	}
	return text
}

// credential returns nil if the command runs as this process does.
func (c Command) credential() (*syscall.Credential, error) {
	if c.User == "" && c.Group == "" {
		return nil, nil
	}
	user := User{UID: os.Geteuid()}
	var err error
	if c.User != "" {
		if user, err = LookupUser(c.User); err != nil {
			return nil, invalid("user", c.User, err)
		}
	}
	gid := user.GID
	if c.Group != "" {
		if gid, err = GroupID(c.Group); err != nil {
			return nil, invalid("group", c.Group, err)
		}
	}
	credential := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(gid)}
	if user.UID != os.Geteuid() {
		credential.Groups, err = groupsOf(user)
		return credential, err
	}
	if gid == os.Getegid() {
		return nil, nil
	}
	credential.NoSetGroups = true
	return credential, nil
}

// unknownAccount is ErrNoAccount in Puppet's words.
type unknownAccount struct{ kind, name string }

func (e unknownAccount) Error() string { return "Invalid " + e.kind + ": " + e.name }
func (unknownAccount) Unwrap() error   { return ErrNoAccount }

func invalid(kind, name string, err error) error {
	if errors.Is(err, ErrNoAccount) {
		return unknownAccount{kind, name}
	}
	return err
}
