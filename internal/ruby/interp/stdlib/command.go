package stdlib

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/ruby/interp"
)

var (
	open3Module = interp.BuiltinModule("Open3")
	statusClass = interp.BuiltinClass("Process::Status", interp.ObjectClass)
)

// status is a Process::Status.
type status struct {
	// code is -1 if a signal ended the command.
	code   int
	signal syscall.Signal
}

// Class implements interp.Object.
func (*status) Class() *interp.Class { return statusClass }

// raw is the number that wait gives.
func (s *status) raw() int { return max(s.code, 0)<<8 | int(s.signal) }

func commandLibrary() interp.Library {
	ifExited := func(get func(s *status) object) interp.Native {
		return getter(func(s *status) object {
			if s.code < 0 {
				return interp.Nil
			}
			return get(s)
		})
	}
	return interp.Library{Features: []string{"open3", "English"}, Definitions: definitions{
		{Class: interp.KernelModule, Functions: methods{"`": backticks, "system": system}},
		{Class: open3Module, Functions: aliased(methods{"capture2 capture2e capture3": capture})},
		{Class: ioClass, ClassMethods: methods{"popen": popen}},
		{Class: statusClass, Methods: methods{
			"exitstatus": ifExited(func(s *status) object { return interp.Int(s.code) }),
			"success?":   ifExited(func(s *status) object { return interp.Bool(s.code == 0) }),
			"exited?":    predicate(func(s *status) bool { return s.code >= 0 }),
			"signaled?":  predicate(func(s *status) bool { return s.code < 0 }),
			"to_i":       intGetter((*status).raw),
			"==":         method(func(c *call, s *status) (object, error) { return interp.Bool(s.raw() == c.Int(0)), nil }),
		}},
	}}
}

// Spawn returns the arguments that run a line as Ruby's spawn would.
func Spawn(line string) []string {
	words, plain := host.CommandWords(line)
	if len(words) == 0 || strings.Contains(line, "\x00") {
		interp.Decline("an empty or malformed command")
	}
	if plain {
		return words
	}
	return host.Shell(line)
}

// Run runs a command in the VM's environment, to which command.Env is added, and sets $?. It declines
// unless the VM may run commands. The error is host.ErrTimeout if the command outlived its own Timeout;
// any other is for the Ruby code.
func Run(vm *interp.VM, command host.Command) (host.Result, error) {
	if !vm.MayRunCommands {
		interp.Decline("a command")
	}
	process := ProcessOf(vm)
	command.Dir = process.Dir
	command.ExactEnv = true
	command.Env = slices.Concat(process.Environ(), command.Env)
	var outer *deadline
	if process.deadline != nil && (command.Timeout == 0 || time.Until(process.deadline.at) < command.Timeout) {
		outer = process.deadline
		command.Timeout = max(time.Until(outer.at), time.Nanosecond)
	}
	result, err := process.run(vm.Context(), command)
	switch {
	case vm.Context().Err() != nil:
		panic(&interp.Stopped{Err: context.Cause(vm.Context())})
	case errors.Is(err, host.ErrTimeout) && outer != nil:
		return result, outer.err()
	case errors.Is(err, host.ErrTimeout):
		return result, host.ErrTimeout
	case errors.Is(err, host.ErrNoProgram), errors.Is(err, syscall.ENOENT):
		const notFound = 127
		vm.SetStatus(&status{code: notFound})
		return result, systemError(vm, syscall.ENOENT, "- "+command.Args[0])
	}
	interp.Exactly(err)
	vm.AllowBytes(len(result.Stdout) + len(result.Stderr))
	vm.SetStatus(&status{result.Status, result.Signal})
	return result, nil
}

func (p *Process) run(ctx context.Context, command host.Command) (host.Result, error) {
	if p.Waiting != nil {
		ended := p.Waiting()
		defer ended()
	}
	return host.Run(ctx, command)
}

// Print passes on what a command printed and the code did not capture.
func (p *Process) Print(text string) {
	if p.Output != nil && text != "" {
		_, _ = io.WriteString(p.Output, text) // As for any child's output, a failure has nowhere to be told.
	}
}

// commandOf reads a hash of variables, if there is one, and then a line or a program and its arguments.
func commandOf(c *call, args []object) host.Command {
	var command host.Command
	if len(args) > 0 && args[0].Class() == interp.HashClass {
		for name, text := range args[0].(*interp.Hash).All() {
			command.Env = append(command.Env, pathOf(name)+"="+pathOf(text))
		}
		args = args[1:]
	}
	for _, arg := range args {
		command.Args = append(command.Args, pathOf(arg))
	}
	switch len(args) {
	case 0:
		c.Unknown()
	case 1:
		command.Args = Spawn(command.Args[0])
	}
	return command
}

func backticks(c *call) (object, error) {
	result, err := Run(c.VM, host.Command{Args: Spawn(c.Text(0))})
	ProcessOf(c.VM).Print(result.Stderr)
	return interp.NewString(result.Stdout), err
}

func system(c *call) (object, error) {
	result, err := Run(c.VM, commandOf(c, c.Rest(0)))
	ProcessOf(c.VM).Print(result.Stdout + result.Stderr)
	if interp.Rescue(err, interp.SystemCallError) != nil {
		return interp.Nil, nil
	}
	return interp.Bool(result.Status == 0), err
}

func capture(c *call) (object, error) {
	input, _ := optionalText(c.Options(), "stdin_data")
	command := commandOf(c, c.Rest(0))
	command.Stdin = strings.NewReader(input)
	command.Combine = c.Name == "capture2e"
	// Open3 waits in a thread of its own, so the caller's $? stays as it is.
	defer c.SetStatus(c.Status())
	result, err := Run(c.VM, command)
	output, ended := interp.NewString(result.Stdout), &status{result.Status, result.Signal}
	if c.Name == "capture3" {
		return interp.ArrayOf(output, interp.NewString(result.Stderr), ended), err
	}
	ProcessOf(c.VM).Print(result.Stderr)
	return interp.ArrayOf(output, ended), err
}

// popen takes only a block, since without one the command would run beside the code.
func popen(c *call) (object, error) {
	args := []object{c.Arg(0)}
	list, isList := c.Arg(0).(*interp.Array)
	if isList {
		args = list.Items()
	}
	if !c.HasBlock() || c.Len() > 1 || isList && len(args) < 2 || !isList && c.Text(0) == "-" {
		c.Unknown()
	}
	result, err := Run(c.VM, commandOf(c, args))
	ProcessOf(c.VM).Print(result.Stderr)
	if err != nil {
		return nil, err
	}
	return (&stream{class: ioClass, content: interp.NewString(result.Stdout), loaded: true}).lend(c)
}
