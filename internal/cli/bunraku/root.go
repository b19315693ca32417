// Package bunraku is the command line of the binary for nodes and operators.
//
//	root.go      what every command shares: settings, verbosity, the program's name
//	commands.go  the commands, by job
//	subject.go   the flags that name the node which code is evaluated for
//	adhoc.go     the commands command, script and file
//	targets.go   the flags that they and task share; workspace.go runs them
//
// Each other file is one command, named for it.
package bunraku

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// app is what the command line says to every command.
type app struct {
	// asPuppet is set when the program is called through a link named "puppet".
	asPuppet bool
	// lenient is set by a command that no unsupported setting could affect.
	lenient bool
	// classifier is set by reviewSettings.
	classifier compile.Classifier
	// stdoutIsData sends all of a run's log to standard error.
	stdoutIsData   bool
	verbose, debug bool
	flags          cli.SettingFlags
}

// Main runs a command line, the program's name first, and returns its exit status.
func Main(args []string) int {
	a := &app{asPuppet: filepath.Base(args[0]) == "puppet"}
	return cli.Execute(a.root(args[1:]), args[1:])
}

// Root returns the tree of commands.
func Root() *cobra.Command { return new(app).root(nil) }

func (a *app) root(args []string) *cobra.Command {
	name, version := "bunraku", settings.Version()
	if a.asPuppet {
		name, version = "puppet", settings.InstalledRelease().Version
	}
	root := cli.Program(name, "Configure machines from Puppet code", a.jobs(args)...)
	root.Long = "bunraku runs Puppet manifests, Hiera data and modules unchanged.\n\n" +
		"Every setting of puppet.conf is also a flag: --NAME VALUE, or --NAME and --no-NAME\n" +
		"for one that is true or false. '" + name + " config print' lists them."
	root.Version = version
	for _, command := range root.Commands() {
		command.Version = version
	}

	flags := root.PersistentFlags()
	flags.BoolP("version", "V", false, "print the version")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log at the level info")
	flags.BoolVarP(&a.debug, "debug", "d", false, "log everything")
	a.flags = cli.AddSettingFlags(flags, args)
	// Scripts parse the bare number that Puppet prints, after any command.
	root.SetVersionTemplate("{{.Version}}\n")
	return root
}

// site loads the settings, and the environment that they name.
func (a *app) site(section string) (*compile.Site, diag.Logger, error) {
	cli.ExpectCompile()
	s, err := a.settings(section)
	if err != nil {
		return nil, nil, err
	}
	log := a.logger(s)
	site, err := compile.NewSite(s, log)
	return site, log, err
}

// settings loads puppet.conf with the command line laid over it, and holds the process to
// its limits. A command that implies a setting, as --test does, puts it in a.flags first.
func (a *app) settings(section string) (*settings.Settings, error) {
	if a.debug {
		a.flags["log_level"] = "debug"
	}
	s, err := settings.Load(settings.Options{Section: section, Flags: a.flags, AsPuppet: a.asPuppet, Lenient: a.lenient})
	if err != nil {
		return nil, err
	}
	s.EnforceLimits()
	return s, nil
}
