package bunraku

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/application"
	"bunraku/internal/orchestrate/handover"
	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

// jobCommands holds the flags of job's subcommands.
type jobCommands struct {
	*app
	format   cli.Format
	job      application.Job
	planOnly bool
	ssh      remote.Options
}

func (a *app) jobCommand() *cobra.Command {
	j := &jobCommands{app: a}
	run := &cobra.Command{
		Use:   "run [MANIFEST]",
		Short: "Run the nodes of applications, each after those that it depends on",
		Long: "Runs every node that has a component, or those of --application or --nodes. Each gets its whole catalog,\n" +
			"with the values that the nodes before it produced. A failure skips only the nodes that wait for it,\n" +
			"and the exit status is then 1. --noop changes nothing, and prints what would change.\n\n" +
			"Catalogs are compiled here and applied over SSH. With --server NAME, that server runs the job from its\n" +
			"own code, by starting the nodes' agents.",
		Example: "  bunraku job run site.pp --modulepath modules --ssh-user admin\n" +
			"  bunraku job run --server puppet.example.com --environment staging --application 'Shop[eu]' --noop",
		Args: cobra.MaximumNArgs(1),
		RunE: j.run,
	}
	flags := run.Flags()
	flags.StringVar(&j.job.Target.Application, "application", "", "only the nodes of an application, such as shop, or of an instance, such as 'Shop[eu]'")
	flags.StringSliceVar(&j.job.Target.Nodes, "nodes", nil, "only these `NAMES`, separated by commas")
	flags.BoolVar(&j.planOnly, "plan-only", false, "print the order of the nodes, and run none")
	flags.IntVar(&j.job.Concurrency, "concurrency", 10, "how many nodes may run at once; 0 is no limit")
	flags.StringToStringVar(&j.job.Hosts, "host", nil, "where SSH finds a node, as `NODE=[USER@]HOST[:PORT]`; the default is its name")
	cli.AddSSHFlags(flags, &j.ssh)
	run.MarkFlagsMutuallyExclusive("application", "nodes")
	group := cli.Group("job", "Run applications across nodes", run, &cobra.Command{
		Use:   "resume ID",
		Short: "Go on with a job that failed or was interrupted",
		Long: "Runs the nodes of a job that have not succeeded, with the flags that it was started with and the code as it\n" +
			"is now. With --server, a job that is still running is followed.",
		Example: "  bunraku job resume 20260314-093000-5f2c81d7",
		Args:    cobra.ExactArgs(1),
		RunE:    j.resume,
	}, &cobra.Command{
		Use: "list", Short: "List jobs, the newest first", Example: "  bunraku job list --server puppet.example.com", Args: cobra.NoArgs, RunE: j.list,
	}, &cobra.Command{
		Use: "show ID", Short: "Show how each node of a job has fared", Example: "  bunraku job show 20260314-093000-5f2c81d7", Args: cobra.ExactArgs(1), RunE: j.show,
	})
	group.Long = "Runs the nodes of the applications in a site, in order, from here or through a server."
	group.Example = run.Example
	j.format.Add(group.PersistentFlags())
	return group
}

// open returns the jobs of the server that the command line names, or else this machine's.
func (j *jobCommands) open(cmd *cobra.Command, screen *workflow.Renderer) (application.Jobs, *settings.Settings, error) {
	if _, given := j.flags["server"]; given {
		server, s, err := j.handOver(cmd, "manifest", "modulepath", "code")
		return application.Server{Server: server}, s, err
	}
	s, err := j.settings(settings.User)
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	cli.AbsoluteSSHPaths(&j.ssh)
	// These two kinds may hold a secret, so they are given again to a job that is resumed.
	kept := maps.Clone(j.flags)
	maps.DeleteFunc(kept, func(name, _ string) bool { return name == "code" || strings.Contains(name, "password") })
	kept["environment"] = s.String(setting.Environment)
	log := j.logger(s)
	return &application.Local{
		VarDir: cli.AbsolutePath(s.String(setting.VarDir)), Log: log, Setup: application.Setup{Dir: dir, Settings: kept, SSH: j.ssh},
		Open:    func(setup application.Setup) (*compile.Site, error) { return j.siteOf(setup, log) },
		Connect: func(setup application.Setup) *remote.Pool { return newPool(setup.SSH, s, screen.Pause) },
	}, s, nil
}

func (j *jobCommands) siteOf(setup application.Setup, log diag.Logger) (*compile.Site, error) {
	if err := os.Chdir(setup.Dir); err != nil {
		return nil, fmt.Errorf("cannot enter the folder that the job was started in: %w", err)
	}
	maps.Copy(j.flags, setup.Settings)
	s, err := j.settings(settings.User)
	if err != nil {
		return nil, err
	}
	return compile.NewSite(s, log)
}

func (j *jobCommands) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		j.flags["manifest"] = filepath.Clean(args[0])
	}
	if cmd.Flags().Changed("nodes") && len(j.job.Target.Nodes) == 0 || cmd.Flags().Changed("application") && j.job.Target.Application == "" {
		return errors.New("--nodes or --application is empty; leave it out to run every node")
	}
	j.job.ID = handover.NewID()
	return j.watch(cmd, j.job.ID, func(ctx context.Context, jobs application.Jobs, s *settings.Settings, show func(workflow.Event)) (*workflow.Summary, error) {
		if err := refuseSettings(s, "a job applies whole catalogs", setting.Tags, setting.SkipTags, setting.IgnoreSchedules); err != nil {
			return nil, err
		}
		j.job.Environment, j.job.Noop, j.job.ShowDiff = s.String(setting.Environment), s.Bool(setting.Noop), s.Bool(setting.ShowDiff)
		if j.planOnly {
			return nil, j.printPlan(cmd, jobs, j.logger(s))
		}
		summary, err := jobs.Run(ctx, j.job, show)
		return &summary, err
	})
}

func (j *jobCommands) printPlan(cmd *cobra.Command, jobs application.Jobs, log diag.Logger) error {
	plan, err := jobs.Plan(cmd.Context(), j.job)
	if err != nil {
		return err
	}
	if j.format.IsJSON() {
		return cli.PrintJSON(cmd.OutOrStdout(), plan)
	}
	for _, warning := range plan.Warnings {
		log.Log(diag.Entry{Level: diag.Warning, Message: warning})
	}
	_, err = fmt.Fprint(cli.Text(cmd), plan.Text())
	return err
}

func (j *jobCommands) resume(cmd *cobra.Command, args []string) error {
	return j.watch(cmd, args[0], func(ctx context.Context, jobs application.Jobs, s *settings.Settings, show func(workflow.Event)) (*workflow.Summary, error) {
		if err := refuseSettings(s, "a job is resumed as it was started", setting.Noop, setting.ShowDiff, setting.Environment, setting.Manifest, setting.ModulePath, setting.Tags, setting.SkipTags); err != nil {
			return nil, err
		}
		summary, err := jobs.Resume(ctx, args[0], show)
		return &summary, err
	})
}

// refuseSettings refuses flags that would seem to have been obeyed.
func refuseSettings(s *settings.Settings, why string, keys ...setting.Key) error {
	for _, key := range keys {
		if s.SetByFlag(key) {
			return fmt.Errorf("--%s cannot be given: %s", key.Setting().Name, why)
		}
	}
	return nil
}

// watch shows the events of some work, and its summary if it has one.
func (j *jobCommands) watch(cmd *cobra.Command, id string,
	work func(context.Context, application.Jobs, *settings.Settings, func(workflow.Event)) (*workflow.Summary, error),
) error {
	// What would change, and diffs, are in the nodes' output.
	screen, err := workflow.NewRenderer(cmd.OutOrStdout(), j.format.String(), j.verbose || j.debug || j.flags["noop"] == "true" || j.flags["show_diff"] == "true")
	if err != nil {
		return err
	}
	defer screen.Close()
	jobs, s, err := j.open(cmd, screen)
	if err != nil {
		return err
	}
	ctx, release := untilSignal(cmd.Context())
	defer release()
	summary, err := work(ctx, jobs, s, screen.Show)
	if err != nil || summary == nil {
		return err
	}
	screen.Show(summary.Event("Job "+id, time.Now()))
	if !summary.OK() {
		return cli.Exit(1)
	}
	return nil
}

func (j *jobCommands) list(cmd *cobra.Command, _ []string) error {
	jobs, _, err := j.open(cmd, nil)
	if err != nil {
		return err
	}
	all, err := jobs.List(cmd.Context())
	if err != nil {
		return err
	}
	if j.format.IsJSON() {
		return cli.PrintJSON(cmd.OutOrStdout(), all)
	}
	return printJobs(cmd, all...)
}

func printJobs(cmd *cobra.Command, all ...application.Status) error {
	rows := [][]string{{"ID", "STATE", "ENVIRONMENT", "TARGET", "NODES"}}
	for _, s := range all {
		if s.Noop {
			s.State += " (noop)"
		}
		rows = append(rows, []string{s.ID, s.State, s.Environment, s.Target.String(), s.Summary.String()})
	}
	return printRows(cmd, rows)
}

func (j *jobCommands) show(cmd *cobra.Command, args []string) error {
	jobs, _, err := j.open(cmd, nil)
	if err != nil {
		return err
	}
	status, err := jobs.Status(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	if j.format.IsJSON() {
		return cli.PrintJSON(cmd.OutOrStdout(), status)
	}
	rows := [][]string{{}, {"NODE", "STATUS", "ATTEMPT", "DETAIL"}}
	for _, n := range status.Nodes {
		rows = append(rows, []string{n.Name, n.Status, fmt.Sprint(n.Attempt), n.Detail})
	}
	return errors.Join(printJobs(cmd, *status), printRows(cmd, rows))
}

func printRows(cmd *cobra.Command, rows [][]string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = diag.PrintableLine(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}
