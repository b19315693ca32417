// Package exec is the resource type that runs commands.
//
//	schema.go   the attributes
//	declare.go  a declaration, checked and typed
//	exec.go     guards, tries, refresh and relationships
//	command.go  finding and running one command
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

const notRun = value.String("notrun")

type exec struct {
	t    *execType
	ctx  resource.Context
	decl *catalog.Resource

	command        command
	refresh        *command
	unless, onlyif []command
	creates        []string
	refreshOnly    bool
	// secret covers every command and its output, if any one is Sensitive.
	secret, secretEnvironment bool

	provider, user, group, cwd string
	// path is nil if it was not declared.
	path, environment []string
	umask             *uint32

	returns           []string
	logOutput         string
	tries             int
	timeout, trySleep time.Duration
}

// Name is the title: the command may be shared, or secret.
func (e *exec) Name() string { return e.decl.Title }

func (e *exec) Provider() (string, error) {
	if e.provider == "windows" {
		return "", &resource.UnsuitableError{Type: "exec", Provider: e.provider}
	}
	return cmp.Or(e.provider, "posix"), nil
}

func (e *exec) AutoRelations() ([]resource.Relation, error) {
	var relations []resource.Relation
	require := func(typeName string, titles ...string) {
		for _, title := range titles {
			relations = append(relations, resource.Relation{Target: value.Ref{Type: typeName, Title: title}})
		}
	}
	if e.cwd != "" {
		require("File", e.cwd)
	}
	for _, c := range slices.Concat([]command{e.command}, e.onlyif, e.unless) {
		require("File", c.namedFiles()...)
	}
	if _, numeric := host.ParseID(e.user); e.user != "" && !numeric {
		require("User", e.user)
	}
	return relations, nil
}

func (e *exec) shown(text string) string {
	if e.secret {
		return value.Redacted
	}
	return text
}

func (e *exec) shownOutput(output string) string {
	if e.secret {
		return "[output redacted]"
	}
	return output
}

func (e *exec) shownCommand() string {
	if e.secret {
		return "[command redacted]"
	}
	return "'" + e.command.String() + "'"
}

// logLines leaves out the middle of a long output, since the report keeps every line.
func (e *exec) logLines(level diag.Level, attribute, output string) {
	const linesAtEachEnd = 25_000
	output = strings.TrimRight(e.shownOutput(output), "\n")
	number, total := 0, strings.Count(output, "\n")+1
	for line := range strings.Lines(output) {
		number++
		if number <= linesAtEachEnd || number > total-linesAtEachEnd {
			e.ctx.Log(level, attribute, strings.TrimSuffix(line, "\n"))
		} else if number == linesAtEachEnd+1 {
			e.ctx.Log(level, attribute, "[more lines of output left out]")
		}
	}
}

func (e *exec) created() bool {
	return slices.ContainsFunc(e.creates, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// Command implements resource.Commander.
func (e *exec) Command(inTurn, onRefresh bool) string {
	switch {
	case !onRefresh || e.refresh == nil:
		return e.shown(e.command.String())
	case inTurn:
		return e.shown(e.command.String() + "\non a refresh: " + e.refresh.String())
	}
	return e.shown(e.refresh.String())
}

// Guarded implements resource.Commander.
func (e *exec) Guarded() bool { return len(e.unless)+len(e.onlyif) > 0 && !e.Probe() }

// Probe runs no guard, since a guard may do anything.
func (e *exec) Probe() bool { return e.refreshOnly || e.created() }

func (e *exec) Read() (resource.State, error) {
	due, err := e.due(false)
	if err != nil {
		return nil, err
	}
	return state{e, due}, nil
}

// due reports whether every check lets the command run.
func (e *exec) due(refreshing bool) (bool, error) {
	check, err := e.failedCheck(refreshing)
	if check != "" && err == nil {
		e.ctx.Log(diag.Debug, "", fmt.Sprintf("%s won't be executed because of failed check '%s'", e.shownCommand(), check))
	}
	return check == "", err
}

func (e *exec) failedCheck(refreshing bool) (string, error) {
	switch {
	case e.refreshOnly && !refreshing:
		return "refreshonly", nil
	case e.created():
		return "creates", nil
	}
	if ok, err := e.guardsAllow("unless", e.unless, false); !ok {
		return "unless", err
	}
	if ok, err := e.guardsAllow("onlyif", e.onlyif, true); !ok {
		return "onlyif", err
	}
	return "", nil
}

func (e *exec) guardsAllow(attribute string, guards []command, mustSucceed bool) (bool, error) {
	for _, guard := range guards {
		e.t.run.Touched()
		result, err := e.execute(guard, true)
		if errors.Is(err, host.ErrTimeout) {
			// Puppet holds the command back, and counts no failure.
			e.ctx.Log(diag.Err, attribute, "Check "+e.shown(resource.Inspect(guard.declared))+" exceeded timeout")
			return false, nil
		} else if err != nil {
			return false, err
		}
		e.logLines(diag.Debug, attribute, result.Stdout)
		if (result.Status == 0) != mustSucceed {
			return false, nil
		}
	}
	return true, nil
}

func (e *exec) Refresh() error {
	if due, err := e.due(true); !due {
		return err
	}
	if e.refresh == nil {
		return e.run()
	}
	result, err := e.execute(*e.refresh, false)
	if err != nil || e.succeeded(result) {
		return err
	}
	// Puppet counts no failure here, and so loses the refresh.
	if e.logOutput != "false" {
		e.logLines(e.ctx.LogLevel(), "refresh", result.Stdout)
	}
	return fmt.Errorf("'%s' returned %s instead of one of [%s]", e.shown(e.refresh.String()), status(result), strings.Join(e.returns, ","))
}

// status is empty for a command that a signal ended, as in Puppet's messages.
func status(result host.Result) string {
	if result.Signal != 0 {
		return ""
	}
	return strconv.Itoa(result.Status)
}

func (e *exec) succeeded(result host.Result) bool { return slices.Contains(e.returns, status(result)) }

func (e *exec) run() error {
	result, err := e.try()
	failed := err != nil || !e.succeeded(result)
	worthLogging := err == nil || errors.Is(err, host.ErrTimeout) && result.Stdout != ""
	if worthLogging && (e.logOutput == "true" || e.logOutput == "on_failure" && failed) {
		e.logLines(e.ctx.LogLevel(), "returns", result.Stdout)
	}
	if err == nil && failed {
		return fmt.Errorf("%s returned %s instead of one of [%s]", e.shownCommand(), status(result), strings.Join(e.returns, ","))
	}
	return err
}

func (e *exec) try() (host.Result, error) {
	ctx := e.t.run.Context
	for try := 1; ; try++ {
		if e.tries > 1 {
			e.ctx.Log(diag.Debug, "returns", fmt.Sprintf("Exec try %d/%d", try, e.tries))
		}
		result, err := e.execute(e.command, false)
		if err != nil || e.succeeded(result) || try == e.tries {
			return result, err
		}
		select {
		case <-time.After(e.trySleep):
		case <-ctx.Done():
			return result, context.Cause(ctx)
		}
	}
}

type state struct {
	*exec
	isDue bool
}

func (state) Managed() []string { return []string{"returns"} }
func (state) Exists() bool      { return true }

func (s state) Current(string) (value.Value, error) {
	if s.isDue {
		return notRun, nil
	}
	return value.Strings(s.returns), nil
}

func (s state) Compare(string) (*resource.Change, error) {
	if !s.isDue {
		return nil, nil
	}
	return &resource.Change{
		Property: "returns", From: notRun, To: value.Strings(s.returns),
		Message: "executed successfully", Event: "executed_command",
	}, nil
}

func (s state) Apply(resource.Change) error { return s.run() }
