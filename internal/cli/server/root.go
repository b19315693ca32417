// Package server is the command line of bunraku-server.
//
//	root.go    what every command shares: settings, the database, output
//	serve.go   running the server
//	worker.go  doing the steps of jobs and deployments
//	ca.go      certificates
//	node.go    nodes
//	node_list.go  choosing among them, and the state of each
//	report.go  reports
//	query.go   queries, and copying a PuppetDB
//	console.go  logins to the console, and its example fleet
//
// Commands other than serve work on the database, so the server need not be running.
package server

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/server"
	"bunraku/internal/server/store"
	"bunraku/internal/settings"
)

// app is what the command line says to every command.
type app struct {
	flags  cli.SettingFlags
	format cli.Format
}

// Main runs a command line, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	root := Root(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return cli.Execute(root, args)
}

// Root returns the tree of commands, with a flag for each setting that args name.
func Root(args []string) *cobra.Command {
	a := &app{}
	root := cli.Program("bunraku-server", "Serve catalogs, files and certificates to Puppet agents",
		cli.Job{Title: "Run the server", Commands: []*cobra.Command{a.serveCommand(), a.workerCommand(), a.caCommand(), a.importCommand()}},
		cli.Job{Title: "See the fleet", Commands: []*cobra.Command{a.consoleCommand(), a.nodeCommand(), a.reportCommand(), a.queryCommand()}},
		cli.Job{Title: "Help", Commands: []*cobra.Command{cli.ManCommand("bunraku-server", settings.Version())}},
	)
	root.Long = "bunraku-server stands in for Puppet Server, its CA, and PuppetDB.\n\n" +
		"It reads [main] and [server] of puppet.conf. Every setting is also a flag: --NAME VALUE."
	root.Version = settings.Version()
	root.Flags().BoolP("version", "V", false, "print the version")
	root.SetVersionTemplate("{{.Version}}\n")
	a.flags = cli.AddSettingFlags(root.PersistentFlags(), append([]string{"--database"}, args...))
	root.PersistentFlags().Lookup("database").Hidden = false
	return root
}

// config loads the settings, and holds the process to their limits.
func (a *app) config() (server.Config, error) {
	config, err := server.Load(a.flags)
	if err != nil {
		return config, err
	}
	config.Settings.EnforceLimits()
	return config, nil
}

// session is a command that has the database open.
type session struct {
	*cobra.Command
	config server.Config
	db     *store.Store
	json   bool
}

// withStore gives a command the database, which it makes only if create is set.
func (a *app) withStore(create bool, run func(s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		db, err := config.OpenStore(cmd.Context(), create)
		if err != nil {
			return err
		}
		defer db.Close()
		return run(session{cmd, config, db, a.format.IsJSON()}, args)
	}
}

func (a *app) formatted(cmd *cobra.Command) *cobra.Command {
	a.format.Add(cmd.Flags())
	return cmd
}

func printJSON[T any](s session, v T) error { return cli.PrintJSON(s.OutOrStdout(), v) }

// printList prints items as JSON, or as a table.
func printList[T any](s session, items []T, heading string, row func(T) []string) error {
	if s.json {
		return printJSON(s, items)
	}
	table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(heading, " ", "\t"))
	for _, item := range items {
		fmt.Fprintln(table, diag.PrintableLine(strings.Join(row(item), "\t")))
	}
	return table.Flush()
}

func when(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.RFC3339)
}
