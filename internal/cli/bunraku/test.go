package bunraku

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bunraku/internal/cli"
	"bunraku/internal/review/spec"
	"bunraku/internal/settings"
)

// maxTestJobs keeps the workers' pipes well within the usual limit on open files.
const maxTestJobs = 128

func (a *app) testCommand() *cobra.Command {
	var opts spec.Options
	var noFetch bool
	cmd := &cobra.Command{
		Use:   "test [PATH]... [-- RSPEC-OPTION...]",
		Short: "Run a module's or a control repository's rspec-puppet specs",
		Long: "Run specs of classes, defines, hosts, functions and type aliases, on all cores. It needs Ruby and RSpec, and no Puppet.\n" +
			"A PATH is a spec, FILE:LINE, a folder of specs, or the folder of a project. An example that needs Puppet's own\n" +
			"code is listed as not run. The output and the exit status are RSpec's.",
		Example: "  bunraku test\n  bunraku test spec/classes/init_spec.rb:12 --format documentation\n  SPEC_FACTS_OS=debian-12 bunraku test modules/ntp",
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, opts.Arguments = args[:dash], append(opts.Arguments, args[dash:]...)
			}
			return a.test(cmd, opts, args, !noFetch)
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&opts.Jobs, "jobs", "j", 0, "how many examples to run at once (default one for each core)")
	flags.StringArrayVar(&opts.FactFolders, "facts", nil, "a `folder` of facts for on_supported_os, beside any FacterDB")
	flags.BoolVar(&noFetch, "no-fetch", false, "do not fetch the missing modules of .fixtures.yml")
	flags.BoolVar(&opts.FailOnNotRun, "fail-on-not-run", false, "exit with 1 if an example could not be run")
	addRSpecFlags(flags, &opts.Arguments)
	return cmd
}

// bareFlag is the value of a flag that was given none.
const bareFlag = "true"

// rspecFlag passes a flag on. RSpec reads them in order: each --out belongs to the --format before it.
type rspecFlag struct {
	name      string
	isBare    bool
	arguments *[]string
}

func (f rspecFlag) String() string { return "" }

func (f rspecFlag) Type() string {
	if f.isBare {
		return "bool"
	}
	return "string"
}

func (f rspecFlag) Set(text string) error {
	argument := "--" + f.name
	if !f.isBare || text != bareFlag {
		argument += "=" + text
	}
	*f.arguments = append(*f.arguments, argument)
	return nil
}

func addRSpecFlags(flags *pflag.FlagSet, arguments *[]string) {
	for _, flag := range []struct {
		name, short, usage string
		isBare             bool
	}{
		{"format", "f", "RSpec's `formatter`: progress, documentation, json, html or a class", false},
		{"out", "o", "write the last --format to a `file`", false},
		{"example", "e", "run the examples whose full names have this `text`", false},
		{"example-matches", "E", "run the examples whose full names match a `regexp`", false},
		{"tag", "t", "run the examples with a `tag`, or with ~tag those without", false},
		{"pattern", "P", "load the files that match a `glob`", false},
		{"exclude-pattern", "", "leave out the files that match a `glob`", false},
		{"require", "r", "require a Ruby `file` first", false},
		{"order", "", "the `order`: defined, or rand[:SEED]", false},
		{"seed", "", "run in the random order of this `number`", false},
		{"fail-fast", "", "stop at the first failure, or with =N at the Nth", true},
		{"only-failures", "", "run the examples that failed last time", true},
		{"next-failure", "n", "run those until one fails", true},
		{"dry-run", "", "list the examples, and run none", true},
		{"backtrace", "b", "show whole backtraces", true},
		{"profile", "p", "list the slowest examples", true},
		{"color", "", "use colour on a terminal, as is the default", true},
		{"force-color", "", "use colour anywhere", true},
		{"no-color", "", "use no colour", true},
	} {
		added := flags.VarPF(rspecFlag{flag.name, flag.isBare, arguments}, flag.name, flag.short, flag.usage)
		if flag.isBare {
			added.NoOptDefVal = bareFlag
		}
	}
}

func (a *app) test(cmd *cobra.Command, opts spec.Options, paths []string, fetch bool) (err error) {
	if !cmd.Flags().Changed("jobs") {
		opts.Jobs = min(runtime.GOMAXPROCS(0), maxTestJobs)
	}
	if opts.Jobs < 1 || opts.Jobs > maxTestJobs {
		return errors.New("--jobs must be from 1 to 128")
	}
	if err := locateSpecs(&opts, paths); err != nil {
		return err
	}
	a.lenient, a.stdoutIsData = true, true
	if opts.Settings, err = a.settings(settings.User); err != nil {
		return err
	}
	opts.Log = a.logger(opts.Settings)
	ctx, release := interruptible(cmd.Context())
	defer release()
	if err := spec.PrepareFixtures(ctx, opts, fetch); err != nil {
		return err
	}
	status, err := spec.Run(ctx, opts)
	if err == nil && status != 0 {
		return cli.Exit(status)
	}
	return err
}

// locateSpecs sets the project's folder, and gives RSpec its paths.
func locateSpecs(opts *spec.Options, paths []string) (err error) {
	for i, folder := range opts.FactFolders {
		if _, err := os.ReadDir(folder); err != nil {
			return errors.New("cannot read the facts: " + err.Error())
		}
		opts.FactFolders[i] = cli.AbsolutePath(folder)
	}
	if opts.Dir, err = workingFolder(); err != nil {
		return err
	}
	switch {
	case len(paths) == 1 && spec.IsProject(paths[0]):
		opts.Dir, paths = cli.AbsolutePath(paths[0]), nil
	case len(paths) == 1 && filepath.Clean(paths[0]) == "spec":
		paths = nil
	}
	hasPattern := slices.ContainsFunc(opts.Arguments, func(argument string) bool { return strings.HasPrefix(argument, "--pattern") })
	if len(paths) == 0 && !hasPattern {
		paths, err = spec.Paths(opts.Dir)
	}
	// The paths come first, since a flag such as --fail-fast would take the next word.
	opts.Arguments = slices.Concat(paths, opts.Arguments)
	return err
}
