// Package provider holds what the providers of packages, services, accounts
// and record files share.
//
//	tools.go   running the machine's own tools
//	choice.go  which provider a declaration gets
//	ensure.go  the changes and errors of "ensure", in Puppet's words
package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/resource"
)

// Tools runs programs for a provider.
type Tools struct {
	// Base holds the settings of every command.
	Base host.Command

	ctx context.Context
}

// NewTools returns tools that log what they run at the debug level.
func NewTools(run *resource.Run) Tools {
	debug := func(message string) { run.Log.Log(diag.Entry{Level: diag.Debug, Message: message}) }
	return Tools{ctx: run.Context, Base: host.Command{Debug: debug}}
}

// Quiet returns tools that log nothing, for reading ahead.
func (t Tools) Quiet() Tools {
	t.Base.Debug = nil
	return t
}

// Uninterrupted returns tools whose commands start, and run to their end, even
// once the run is told to stop. They serve a change that is unsafe to cut.
func (t Tools) Uninterrupted() Tools {
	t.ctx = context.WithoutCancel(t.ctx)
	return t
}

// Hiding returns tools that show neither arguments nor output if one of the
// attributes is Sensitive.
func (t Tools) Hiding(d *resource.Declaration, attributes ...string) Tools {
	t.Base.Sensitive = t.Base.Sensitive || slices.ContainsFunc(attributes, d.Sensitive)
	return t
}

// With returns tools that add NAME=value settings to the environment.
func (t Tools) With(env ...string) Tools {
	t.Base.Env = slices.Concat(t.Base.Env, env)
	return t
}

// Feeding returns tools for one command that reads input.
func (t Tools) Feeding(input string) Tools {
	t.Base.Stdin = strings.NewReader(input)
	return t
}

// command names the program by its path, as Puppet's messages do.
func (t Tools) command(args []string, combine bool) host.Command {
	c := t.Base
	c.Args, c.Combine = slices.Clone(args), combine
	if path, found := host.FindProgram(args[0]); found {
		c.Args[0] = path
	}
	return c
}

// Do runs a command that must succeed.
func (t Tools) Do(args ...string) error {
	t.Base.Abridge = true
	_, err := t.Transcript(args...)
	return err
}

// Transcript runs a command that must succeed, and returns all that it printed.
func (t Tools) Transcript(args ...string) (string, error) {
	return host.Output(t.ctx, t.command(args, true))
}

// Output runs a command that must succeed, and returns its standard output.
func (t Tools) Output(args ...string) (string, error) {
	return host.Output(t.ctx, t.command(args, false))
}

// Ask runs a command whose exit status is an answer. One that was killed gave none.
func (t Tools) Ask(args ...string) (host.Result, error) {
	command := t.command(args, false)
	result, err := host.Run(t.ctx, command)
	if err == nil && result.Signal != 0 {
		err = &host.ExitError{Command: command, Result: result}
	}
	return result, err
}

// Failure returns the error for an exit status that is not among Ask's answers.
func (t Tools) Failure(result host.Result, args ...string) error {
	return &host.ExitError{Command: t.command(args, false), Result: result}
}

// Needs returns a Candidate's Suitable for a provider that runs these programs.
func Needs(programs ...string) func() error {
	return func() error {
		for _, program := range programs {
			if _, found := host.FindProgram(program); !found {
				return fmt.Errorf("the command %s is missing", program)
			}
		}
		return nil
	}
}

// RefuseOption records a fault if a tool would take an attribute for an option.
func RefuseOption(d *resource.Declaration, attribute string) {
	if text := d.String(attribute); strings.HasPrefix(text, "-") {
		d.Fail(attribute, "%q begins with a dash, and would be read as an option", text)
	}
}
