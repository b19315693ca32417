// Package cli holds what the command lines of both binaries share. Each binary
// has a package beneath it, which reads flags and prints, and nothing else.
//
//	cli.go       running a command, its exit status, and its errors
//	usage.go     errors in flags and arguments
//	settings.go  every setting as a flag
//	ssh.go       the flags for reaching hosts
//	screen.go    output that a terminal shows and does not obey
//	format.go    the flag --format, and JSON
//	rows.go      the command "query", and its table and CSV
//	heap*.go     the pace of the garbage collector, and the size of the heap's pages
//	timers_*.go  how exact the sleeps of a server are
//	manual.go    man pages from the command definitions
package cli

import (
	"errors"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/diag"
)

// Exit is the error of a command that has said all it has to say, and wants
// this exit status.
type Exit int

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// Execute runs a command line and returns its exit status. An error is
// printed with its source line, and a panic as a request for a bug report.
func Execute(root *cobra.Command, args []string) (status int) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetErr(&printer{out: root.ErrOrStderr()})
	root.SetFlagErrorFunc(flagFault)
	defer func() {
		if fault := recover(); fault != nil {
			status = 1
			root.PrintErrf("Error: internal fault: %v\n  This is a bug in bunraku. Please report it, with the output of --trace.\n", fault)
			if slices.Contains(args, "--trace") {
				root.PrintErr(string(debug.Stack()))
			}
		}
	}()
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[Exit](err); ok {
		return int(exit)
	}
	root.PrintErrln("Error:", diag.Render(argumentFault(cmd, err)))
	return 1
}

// groupExamples is how many of its commands lend an example to a group's help.
const groupExamples = 4

// Group returns a command that only holds others. Unlike cobra's default, a
// misspelt subcommand is an error, so that a script does not carry on.
func Group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   name,
		Short: summary,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return unknownCommand(cmd, args[0])
		},
		Args:        cobra.ArbitraryArgs,
		Annotations: map[string]string{isGroup: "true"},
	}
	group.AddCommand(commands...)
	var examples []string
	for _, command := range commands {
		if first, _, _ := strings.Cut(command.Example, "\n"); first != "" && len(examples) < groupExamples {
			examples = append(examples, first)
		}
	}
	group.Example = strings.Join(examples, "\n")
	return group
}

// isGroup is the annotation of a command that Group made.
const isGroup = "group"

// Job is a heading of a program's help, with the commands that it lists.
type Job struct {
	Title    string
	Commands []*cobra.Command
}

// Program returns a program's root command, whose help lists the commands by job, in the order given.
// The last job also lists help and completion.
func Program(name, summary string, jobs ...Job) *cobra.Command {
	cobra.EnableCommandSorting = false
	var commands []*cobra.Command
	var headings []*cobra.Group
	for _, job := range jobs {
		headings = append(headings, &cobra.Group{ID: job.Title, Title: job.Title + ":"})
		for _, command := range job.Commands {
			command.GroupID = job.Title
			commands = append(commands, command)
		}
	}
	root := Group(name, summary, commands...)
	root.AddGroup(headings...)
	last := jobs[len(jobs)-1].Title
	root.SetHelpCommandGroupID(last)
	root.SetCompletionCommandGroupID(last)
	return root
}
