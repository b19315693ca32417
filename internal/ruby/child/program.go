package child

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"bunraku/internal/host"
	"bunraku/internal/ruby"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

// Program is Ruby that runs on the plugin API and is in charge: it asks, and the
// engine answers. It has the user's gems, environment and standard streams.
type Program struct {
	// Files has a folder lib, whose files join those of the API.
	Files embed.FS
	// Main is the file that is required. Config is added to its Engine.config.
	Main   string
	Config *value.Hash
	Dir    string
	// Forks is how many forks may ask at the same time. Fork n, from 1, calls the
	// operation "program.fork" with n beforehand, and then uses the descriptors 3+2n and 4+2n.
	Forks int
	// Attend returns what answers the "program." calls of one process, and what to do when that has ended.
	Attend func(*ProgramProcess) (answer func(name string, args value.Array) (value.Value, error), end func())
}

// ProgramProcess is one process of a Program.
type ProgramProcess struct {
	*Runtime
	answer func(name string, args value.Array) (value.Value, error)
	scope  ruby.Scope
}

// SetScope gives the process the scope that it has outside any call from the engine.
func (p *ProgramProcess) SetScope(scope ruby.Scope) { p.scope = scope }

// startedProgram is a Program that has started.
type startedProgram struct {
	Program
	// channels has one for the first process, and then one for each fork.
	channels  []*child
	processes sync.WaitGroup
}

// RunProgram runs a program with this Runtime's configuration, and returns its exit status.
// When ctx ends the program is interrupted, as by Ctrl-C, and has a few seconds to finish.
func (r *Runtime) RunProgram(ctx context.Context, program Program) (int, error) {
	run := &startedProgram{Program: program}
	defer run.hangUp()
	process, err := run.start(r.config.Settings.String(setting.Ruby))
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() {
		_ = syscall.Kill(process.PID(), syscall.SIGINT)
		awaitOrStop(process)
	})()
	first := run.channels[0]
	source := librarySource()
	// A process that has ended already is noticed below.
	_, _ = first.requests.Write(append(appendSources(slices.Clone(source[:len(source)-1]), program.Files), 0))
	_ = r.send(first, r.greeting().Merge(program.Config).SetField("program", value.String(program.Main)))
	run.attend(New(r.config), first)
	result, err := process.Wait()
	if err == nil && result.Signal != 0 {
		err = fmt.Errorf("Ruby was ended by a signal (%s)", result.Signal)
	}
	return result.Status, err
}

func (run *startedProgram) start(program string) (*host.Process, error) {
	var theirs []*os.File
	defer func() { closeAll(theirs) }()
	silent := make(chan string)
	close(silent) // a crash report goes straight to the user
	for range run.Forks + 1 {
		theirInput, requests, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		replies, theirOutput, err := os.Pipe()
		theirs = append(theirs, theirInput, theirOutput)
		run.channels = append(run.channels, &child{requests: requests, replies: replies, reader: bufio.NewReaderSize(replies, 64<<10), crash: silent})
		if err != nil {
			return nil, err
		}
	}
	process, err := host.Start(context.Background(), host.Command{
		Args: []string{program, "--disable=did_you_mean", "-EUTF-8", "-e", bootstrap},
		Dir:  run.Dir, KeepLocale: true, KeepUserEnv: true,
	}, host.Files{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Extra: theirs})
	if errors.Is(err, host.ErrNoProgram) {
		return nil, fmt.Errorf("this command needs Ruby, and there is no program '%s'; install Ruby, or name it in the setting ruby", program)
	}
	for _, c := range run.channels {
		c.process = process
	}
	return process, err
}

// hangUp ends every conversation, even with a fork that has outlived the program.
func (run *startedProgram) hangUp() {
	for _, c := range run.channels {
		closeAll([]*os.File{c.requests, c.replies})
	}
	run.processes.Wait()
}

// attend answers one process in the background, until its channel closes.
func (run *startedProgram) attend(r *Runtime, c *child) {
	r.child, r.programProcess = c, &ProgramProcess{Runtime: r}
	answer, end := run.Attend(r.programProcess)
	r.programProcess.answer = func(name string, args value.Array) (value.Value, error) {
		if name == "fork" {
			return value.Undef, run.fork(r, arguments(args).number(0))
		}
		return answer(name, args)
	}
	run.processes.Go(func() {
		defer end()
		// The process must not wait for an answer that will never come.
		defer c.requests.Close()
		for r.child == c {
			received, err := r.decode(c.reader)
			if err != nil {
				return
			}
			r.attendTo(c, asList(received))
		}
	})
}

func (r *Runtime) attendTo(c *child, message arguments) {
	defer func() {
		if fault := recover(); fault != nil {
			r.reply(c, nil, fmt.Errorf("internal fault: %v. This is a bug in bunraku; please report it", fault))
		}
	}()
	if message.text(0) == "log" {
		r.log(message.from(1))
		return
	}
	result, err := r.answer(Plugin{Kind: "program", Name: "in Ruby"}, message.text(1), message.from(2))
	r.reply(c, result, err)
}

// fork attends a copy of a process, which knows by number all that the original does.
func (run *startedProgram) fork(original *Runtime, number int) error {
	if number < 1 || number > run.Forks {
		return fmt.Errorf("there is no channel for the fork %d", number)
	}
	r := New(original.config)
	r.handles, r.raised = slices.Clone(original.handles), slices.Clone(original.raised)
	r.kept.values = slices.Clone(original.kept.values)
	run.attend(r, run.channels[number])
	return nil
}
