package exec

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/types/file/fileset"
	"bunraku/internal/value"
)

// notFound is the status with which a shell says that it found no program.
const notFound = 127

// command is a command line, or a program and its arguments.
type command struct {
	declared value.Value
	// words has one element for a line.
	words []string
}

func (c command) isList() bool { return c.declared.Kind() == value.KindArray }

func (c command) String() string {
	if c.isList() {
		return resource.Inspect(c.declared)
	}
	return c.words[0]
}

// program returns the first word, as Puppet finds it.
func (c command) program() string {
	line := c.words[0]
	if c.isList() || line == "" {
		return line
	}
	if quote := line[:1]; quote == `"` || quote == "'" {
		if inner, _, closed := strings.Cut(line[1:], quote); closed && inner != "" {
			return inner
		}
	}
	// Puppet ends the word only at a space, and then finds no such program.
	if end := strings.IndexAny(line, " \t\n"); end >= 0 {
		return line[:end]
	}
	return line
}

// args does as Ruby's exec: a lone string goes to the shell only if it needs one.
func (c command) args() []string {
	if len(c.words) > 1 {
		return c.words
	}
	return host.CommandLine(c.words[0])
}

// namedFiles returns the absolute paths that begin the command's lines.
func (c command) namedFiles() []string {
	var files []string
	for line := range strings.Lines(c.words[0]) {
		if strings.HasPrefix(line, "/") {
			files = append(files, strings.Fields(line)[0])
		} else if rest, quoted := strings.CutPrefix(line, `"`); quoted {
			inner, _, _ := strings.Cut(rest, `"`)
			files = append(files, inner)
		}
	}
	return files
}

func (e *exec) checkProgram(program string) error {
	shown := e.shown(program)
	if path.IsAbs(program) {
		switch info, err := fileset.Stat(program, true); {
		case err != nil:
			return fmt.Errorf("Could not find command '%s': %w", shown, host.Cause(err))
		case info == nil:
		case !info.Mode().IsRegular():
			return fmt.Errorf("'%s' is a %s, not a file", shown, fileset.TypeOf(info))
		case !host.IsExecutable(program):
			return fmt.Errorf("'%s' is not executable", shown)
		default:
			return nil
		}
	} else if slices.ContainsFunc(e.path, func(dir string) bool { return host.IsExecutable(path.Join(dir, program)) }) {
		return nil
	}
	return fmt.Errorf("Could not find command '%s'", shown)
}

// execute runs one command. As in Puppet, one that cannot be started, as when
// its user is yet to be made, has the status 1.
func (e *exec) execute(c command, isGuard bool) (host.Result, error) {
	args := append([]string{"/bin/sh", "-c"}, c.words...)
	if e.provider != "shell" {
		if err := e.checkProgram(c.program()); err != nil {
			return host.Result{}, err
		}
		args = c.args()
	}
	verb := "Executing"
	if isGuard {
		verb = "Executing check"
	}
	e.ctx.Log(diag.Debug, "", fmt.Sprintf("%s '%s'", verb, e.shown(c.String())))
	result, err := host.Run(e.t.run.Context, host.Command{
		Args: args, Env: e.variables(), KeepLocale: true, Dir: e.cwd, User: e.user, Group: e.group, Umask: e.umask,
		Combine: true, Abridge: true, Timeout: e.timeout, Sensitive: e.secret,
	})
	switch {
	case isStartFailure(err):
		result = host.Result{Status: 1, Stdout: "Could not execute posix command: " + err.Error()}
		if isGuard {
			e.ctx.Log(diag.Warning, "", result.Stdout)
		}
		return result, nil
	case err == nil && result.Status == notFound:
		return result, errors.New(e.shownOutput(strings.TrimSuffix(result.Stdout, "\n")))
	}
	return result, err
}

func isStartFailure(err error) bool {
	for _, cause := range []error{host.ErrNoAccount, host.ErrNoProgram, fs.ErrNotExist, syscall.EACCES, syscall.EPERM} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// variables returns the settings to add to the environment.
func (e *exec) variables() []string {
	var settings []string
	seen := map[string]bool{"PATH": e.path != nil}
	if e.path != nil {
		settings = append(settings, "PATH="+strings.Join(e.path, ":"))
	}
	for _, setting := range e.environment {
		name, text, _ := strings.Cut(setting, "=")
		if text == "" && !e.t.warned[name] {
			e.t.warned[name] = true
			e.t.run.Log.Log(diag.Entry{
				Level: diag.Warning, Message: "Empty environment setting '" + name + "'", Pos: e.decl.Pos.LineOnly(),
			})
		}
		if seen[name] {
			if e.secretEnvironment {
				text = value.Redacted
			}
			e.ctx.Log(diag.Warning, "", fmt.Sprintf("Overriding environment setting '%s' with '%s'", name, text))
		}
		seen[name] = true
		settings = append(settings, setting)
	}
	return settings
}
