package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

const redacted = "[redacted]"

// ErrTimeout is the error of a command that outlived its Timeout.
var ErrTimeout = errors.New("Command exceeded timeout")

// Command is a program to run. It gets a session of its own, so it has no
// terminal to prompt on, and can be ended together with its children.
type Command struct {
	// Args is the program and its arguments; no shell reads them. A program
	// without a slash is sought on the command's own PATH.
	Args []string
	// Env holds NAME=value settings to add to this process's environment.
	Env []string
	// KeepLocale passes the locale on. Otherwise it is C, so that output can be parsed.
	KeepLocale bool
	// KeepUserEnv passes HOME, USER and LOGNAME on, which Puppet withholds.
	KeepUserEnv bool
	// ExactEnv makes Env the whole environment.
	ExactEnv bool
	Dir      string
	// User and Group are names or numbers. Group defaults to the user's own.
	User, Group string
	Umask       *uint32
	// Stdin is the command's input; nil is empty.
	Stdin io.Reader
	// Stdout, if set, gets the standard output in place of Result.
	Stdout *os.File
	// Combine sends standard error to Result.Stdout too, in the order written.
	Combine bool
	// Abridge keeps only the first and the last MiB of each output, with a line
	// between them that says how much was left out. It suits what is only shown.
	Abridge bool
	// AbridgeTo, if not 0, is the bytes that Abridge keeps of each end.
	AbridgeTo int
	// Extra are further descriptors for Run to give the command, numbered from 3.
	Extra []*os.File
	// Timeout, if not 0, ends the command and its process group.
	Timeout time.Duration
	// Sensitive keeps the arguments and the output out of errors and Debug.
	Sensitive bool
	// Label, if set, stands for Args in messages.
	Label string
	// Debug, if set, is given Puppet's line "Executing: '...'".
	Debug func(message string)
}

// Shell returns the arguments that have the shell run a line.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// String returns the command as messages show it.
func (c Command) String() string {
	switch {
	case c.Sensitive:
		return redacted
	case c.Label != "":
		return c.Label
	}
	return strings.Join(c.Args, " ")
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 if Signal ended the command.
	Status int
	Signal syscall.Signal
	// Abridged says that the middle of Stdout was left out.
	Abridged bool
}

// ExitError is the error of Output for a command that did not exit with 0.
type ExitError struct {
	Command Command
	Result  Result
}

func (e *ExitError) Error() string {
	output := strings.TrimSpace(e.Result.Stdout + e.Result.Stderr)
	if e.Command.Sensitive {
		output = redacted
	}
	if e.Result.Signal != 0 {
		return fmt.Sprintf("Execution of '%s' was ended by signal %d: %s", e.Command, int(e.Result.Signal), output)
	}
	return fmt.Sprintf("Execution of '%s' returned %d: %s", e.Command, e.Result.Status, output)
}

// Run runs a command to its end. No exit status is an error: that is kept for
// a command that could not start, timed out or was cancelled, and the Result
// then holds its output so far. Run does not wait for children that the command
// leaves behind, even if they hold its output open.
func Run(ctx context.Context, c Command) (Result, error) {
	failed := Result{Status: -1}
	streams, err := connect(c)
	if err != nil {
		return failed, fmt.Errorf("cannot run '%s': %w", c, err)
	}
	files := streams.child
	files.Stdout = cmp.Or(c.Stdout, files.Stdout)
	files.Extra = c.Extra
	process, watch, err := start(ctx, c, files)
	streams.closeChildEnds()
	if err != nil {
		streams.finish()
		return failed, err
	}
	watch()
	result, err := process.Wait()
	result.Stdout, result.Stderr = streams.finish()
	result.Abridged = streams.stdout.text.dropped > 0
	return result, err
}

// Output runs a command that must succeed, and returns its standard output.
// Any exit status but 0 is an *ExitError, in Puppet's words.
func Output(ctx context.Context, c Command) (string, error) {
	result, err := Run(ctx, c)
	if err == nil && result.Status != 0 {
		err = &ExitError{Command: c, Result: result}
	}
	return result.Stdout, err
}
