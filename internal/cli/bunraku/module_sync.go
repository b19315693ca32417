package bunraku

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/forge"
	"bunraku/internal/settings"
)

// everyModule is the value of a bare --update.
const everyModule = "*"

func (a *app) moduleSyncCommand() *cobra.Command {
	var opts forge.SyncOptions
	var format cli.Format
	var detailed bool
	cmd := &cobra.Command{
		Use:   "sync [DIR | PUPPETFILE]",
		Short: "Install the modules that a Puppetfile lists",
		Long: "Installs a Puppetfile's modules in the versions that its lock file has, and adds to the lock file what is new. " +
			"If anything fails, the installed modules stay as they were.",
		Example: "  bunraku module sync\n  bunraku module sync --update=stdlib\n  bunraku module sync --locked /etc/puppet/code/environments/production",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			synced, err := a.syncModules(cmd, append(args, ".")[0], opts)
			switch {
			case err != nil:
				return err
			case format.IsJSON():
				err = cli.PrintJSON(cmd.OutOrStdout(), synced)
			default:
				err = printSynced(cmd.OutOrStdout(), synced, opts.Noop)
			}
			if err == nil && detailed && synced.Changed() {
				return cli.Exit(2)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Update, "update", nil, "choose versions anew: of all modules, or of these `NAMES`")
	flags.Lookup("update").NoOptDefVal = everyModule
	flags.BoolVar(&opts.Locked, "locked", false, "fail if the lock file does not match the Puppetfile")
	flags.BoolVar(&opts.Offline, "offline", false, "use only the cache")
	flags.BoolVar(&opts.Noop, "noop", false, "show what would change")
	flags.BoolVarP(&opts.Force, "force", "f", false, "replace modules that are changed, or were installed otherwise")
	flags.BoolVar(&opts.Purge, "purge", false, "remove every folder among the modules that the Puppetfile does not name")
	flags.StringVar(&opts.Branch, "branch", "", "the branch for :control_branch (default the one checked out)")
	flags.IntVarP(&opts.Jobs, "jobs", "j", 8, "how many modules to fetch at once")
	flags.BoolVar(&detailed, "detailed-exitcodes", false, "exit with 2 after changes")
	format.Add(flags)
	cmd.MarkFlagsMutuallyExclusive("update", "locked")
	return cmd
}

func (a *app) syncModules(cmd *cobra.Command, path string, opts forge.SyncOptions) (synced *forge.Synced, err error) {
	if opts.Jobs < 1 {
		return nil, errors.New("--jobs must be at least 1")
	}
	if opts.UpdateAll = slices.Contains(opts.Update, everyModule); opts.UpdateAll {
		opts.Update = nil
	}
	a.lenient = true
	if opts.Settings, err = a.settings(settings.User); err != nil {
		return nil, err
	}
	opts.Log = a.logger(opts.Settings)
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	file, err := forge.ReadPuppetfile(ctx, path)
	if err != nil {
		return nil, err
	}
	return forge.Sync(ctx, file, opts)
}

func printSynced(w io.Writer, synced *forge.Synced, noop bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	counts := map[forge.Action]int{}
	for _, m := range synced.Modules {
		if counts[m.Action]++; m.Action == forge.Unchanged {
			continue
		}
		version := versionChange(m.Previous, m.Version)
		switch {
		case m.Action == forge.Unmanaged:
			version = "not in the Puppetfile; --purge removes it"
		case m.Wanted != "" && m.Wanted != m.Version:
			version += " (" + m.Wanted + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", m.Action, diag.PrintableLine(m.Path), diag.PrintableLine(version))
	}
	summary := fmt.Sprintf("%d installed, %d updated, %d removed, %d unchanged",
		counts[forge.Added], counts[forge.Updated], counts[forge.Removed], counts[forge.Unchanged])
	if synced.LockChanged {
		summary += "; the lock file changed"
	}
	if noop {
		summary += " (noop)"
	}
	fmt.Fprintln(table, summary)
	return table.Flush()
}

// versionChange returns "OLD -> NEW", or one version if the other is the same or missing. Commits and sums are cut short.
func versionChange(previous, current string) string {
	versions := strings.Fields(previous + " " + current)
	for i, version := range versions {
		if len(version) >= 40 {
			versions[i] = version[:12]
		}
	}
	return strings.Join(slices.Compact(versions), " -> ")
}
