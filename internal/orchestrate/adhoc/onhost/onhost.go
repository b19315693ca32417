// Package onhost is the host's side of a command, a script, a task or an upload.
//
//	onhost.go   Request and Reply, and running a program
//	account.go  becoming another user
//	ruby.go     Ruby tasks on a host that has no Puppet
//	upload.go   putting files in place
package onhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bunraku/internal/host"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/value"
	valuejson "bunraku/internal/value/json"
)

const (
	// RunCommand is the hidden command that calls Run.
	RunCommand = "remote-action"
	// Files names the bundle of a request's files.
	Files = "files"
	// MaxOutput is how much of each output is kept. Beyond that its middle is left out.
	MaxOutput = 8 << 20
)

// Request has one of Command, Program and Upload. Text that need not be UTF-8 is in bytes.
type Request struct {
	Command []byte
	Program *Program
	Upload  *Upload
	// Env holds NAME=value settings.
	Env [][]byte
	// RunAs is the user to become, or "".
	RunAs string
	// Dir is the folder to run in. By default it is the user's home.
	Dir     string
	TempDir string
	Timeout time.Duration
}

// Program is a script or a task.
type Program struct {
	// Path is in the bundle Files.
	Path string
	// Interpreter replaces the program's #! line.
	Interpreter []string
	Args        [][]byte
	// Task is nil for a script.
	Task *Task
}

// Task says what a task is given.
type Task struct {
	// Parameters is a JSON object.
	Parameters []byte
	// ToStdin and ToEnvironment are the ways to pass them.
	ToStdin, ToEnvironment bool
	// HasFiles adds the parameter _installdir.
	HasFiles bool
}

// Reply is how a request ended.
type Reply struct {
	Stdout, Stderr []byte
	// Abridged says that Stdout was longer than MaxOutput.
	Abridged bool
	ExitCode int
	// Fault says why there is no exit code.
	Fault string
}

// job is a request under way.
type job struct {
	Request
	// files holds the request's files, and scratch is a folder for our own.
	files, scratch string
}

// Run reads a Request, does it, and writes a Reply.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	taskDir := os.Getenv(remote.TaskDirVariable)
	if taskDir == "" {
		return errors.New("this command is run by 'bunraku task run' and its like")
	}
	j := &job{files: filepath.Join(taskDir, Files)}
	if err := json.NewDecoder(in).Decode(&j.Request); err != nil {
		return fmt.Errorf("the request is malformed: %w", err)
	}
	result, err := j.run(ctx)
	reply := Reply{Stdout: []byte(result.Stdout), Stderr: []byte(result.Stderr), Abridged: result.Abridged, ExitCode: result.Status}
	switch {
	case errors.Is(err, host.ErrTimeout):
		reply.Fault = fmt.Sprintf("it did not end within %s, and was stopped", j.Timeout)
	case err != nil:
		reply.Fault = err.Error()
	case result.Signal != 0:
		reply.ExitCode = 128 + int(result.Signal) // as a shell reports it
	}
	return json.NewEncoder(out).Encode(reply)
}

func (j *job) run(ctx context.Context) (host.Result, error) {
	other, err := findOtherUser(j.RunAs)
	if err != nil {
		return host.Result{}, err
	}
	// Only the present user can read the bundle where it is, and nothing there may be run.
	if j.Program != nil || j.Upload != nil && other != nil {
		j.scratch, err = os.MkdirTemp(j.TempDir, "bunraku-")
		if err != nil {
			return host.Result{}, fmt.Errorf("cannot make a temporary folder: %w", err)
		}
		defer os.RemoveAll(j.scratch)
		if err := j.stage(); err != nil {
			return host.Result{}, err
		}
	}
	if err := j.become(other); err != nil {
		return host.Result{}, err
	}
	switch {
	case j.Upload != nil:
		return host.Result{}, j.Upload.place(j.files)
	case j.Program != nil:
		return j.runProgram(ctx)
	}
	return host.Run(ctx, j.command([]string{shell(), "-c", string(j.Command)}))
}

func (j *job) stage() error {
	staged := filepath.Join(j.scratch, Files)
	err := os.CopyFS(staged, os.DirFS(j.files))
	j.files = staged
	return err
}

// shell prefers bash, so that a command means the same with and without sudo, whatever the login shell.
func shell() string {
	bash, found := host.FindProgram("bash")
	if found {
		return bash
	}
	return "/bin/sh"
}

func (j *job) command(args []string) host.Command {
	return host.Command{
		Args: args, Env: texts(j.Env), KeepLocale: true, KeepUserEnv: true,
		Abridge: true, AbridgeTo: MaxOutput / 2, Timeout: j.Timeout,
	}
}

func texts(words [][]byte) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = string(word)
	}
	return all
}

func (j *job) runProgram(ctx context.Context) (host.Result, error) {
	path := filepath.Join(j.files, j.Program.Path)
	content, err := os.ReadFile(path)
	if err != nil {
		return host.Result{}, err
	}
	content = host.AsUnixScript(content)
	if err := errors.Join(os.WriteFile(path, content, 0o700), os.Chmod(path, 0o700)); err != nil {
		return host.Result{}, err
	}
	interpreter := j.Program.Interpreter
	if len(interpreter) == 0 {
		interpreter = firstLineOf(content)
	}
	// Naming the interpreter ourselves also serves where the temporary folder is mounted noexec.
	command := j.command(slices.Concat(interpreter, []string{path}, texts(j.Program.Args)))
	if j.Program.Task == nil {
		return host.Run(ctx, command)
	}
	if err := j.Program.Task.pass(&command, j.files); err != nil {
		return host.Result{}, err
	}
	if needsOurPuppet(interpreter, content) {
		return j.runWithOurPuppet(ctx, command)
	}
	return host.Run(ctx, command)
}

// firstLineOf returns the program of a #! line and its one argument, as Linux reads them.
func firstLineOf(script []byte) []string {
	line, _, _ := strings.Cut(string(script[:min(len(script), 256)]), "\n")
	line, hasInterpreter := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !hasInterpreter || len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return words
	}
	_, argument, _ := strings.Cut(line, words[0])
	return []string{words[0], strings.TrimSpace(argument)}
}

// maxVariable is the longest NAME=value that Linux starts a program with.
const maxVariable = 128<<10 - 1

// pass gives a command the task's parameters.
func (t *Task) pass(command *host.Command, installDir string) error {
	document, err := valuejson.ParseString(string(t.Parameters))
	parameters, isObject := document.(*value.Hash)
	if err != nil || !isObject {
		return errors.New("the parameters are malformed")
	}
	if t.HasFiles {
		parameters.SetField("_installdir", value.String(installDir))
	}
	if t.ToStdin {
		text, _ := valuejson.Append(nil, parameters) // What was read from JSON can be written as JSON.
		command.Stdin = strings.NewReader(string(text))
	}
	if !t.ToEnvironment {
		return nil
	}
	for name, v := range parameters.All() {
		text := []byte(v.String())
		if v.Kind() != value.KindString {
			text, _ = valuejson.Append(nil, v)
		}
		setting := "PT_" + name.String() + "=" + string(text)
		if len(setting) > maxVariable || strings.Contains(setting, "\x00") {
			return fmt.Errorf("the parameter %s cannot be a variable, which holds 128 KiB and no NUL: the task needs the input_method stdin", name)
		}
		command.Env = append(command.Env, setting)
	}
	return nil
}
