package bunraku

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/forge/environments"
	"bunraku/internal/settings"
)

type codeFlags struct {
	environments.Options
	config           string
	check, detailed  bool
	format           cli.Format
	subjectsOfChecks subjectFlags
}

func (a *app) codeCommand() *cobra.Command {
	var f codeFlags
	deploy := &cobra.Command{
		Use:   "deploy [ENVIRONMENT]...",
		Short: "Make an environment of each branch, as r10k.yaml says",
		Long: "Fetches the control repositories of r10k.yaml, makes an environment of each branch with its Puppetfile's modules,\n" +
			"and removes those whose branch is gone. Each appears at once and whole, and one that fails stays as it was.",
		Example: "  bunraku code deploy\n  bunraku code deploy production --check --server puppet.example.com",
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Only = args
			return a.deployCode(cmd, f)
		},
	}
	flags := deploy.Flags()
	flags.StringVarP(&f.config, "r10k-config", "c", "", "the `file` to read (default r10k.yaml here, in /etc/puppetlabs/r10k, or in /etc)")
	flags.BoolVar(&f.check, "check", false, "keep out an environment that fails 'bunraku check'")
	flags.BoolVar(&f.Copy, "copy", false, "give each environment its own copy of its modules")
	flags.BoolVar(&f.Noop, "noop", false, "show what would change")
	flags.BoolVar(&f.detailed, "detailed-exitcodes", false, "exit with 2 after changes")
	f.format.Add(flags)
	f.subjectsOfChecks.add(flags)
	deploy.MarkFlagsMutuallyExclusive("check", "noop")
	return cli.Group("code", "Deploy environments from git", deploy)
}

func (a *app) deployCode(cmd *cobra.Command, f codeFlags) error {
	config, err := environments.ReadConfig(f.config)
	if err != nil {
		return err
	}
	a.lenient = true
	if f.Settings, err = a.settings(settings.User); err != nil {
		return err
	}
	f.Log = a.logger(f.Settings)
	if f.check {
		f.Check = func(ctx context.Context, name, dir string) error {
			return a.checkStaged(ctx, f.subjectsOfChecks, name, dir)
		}
	}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	outcomes, err := environments.Deploy(ctx, config, f.Options)
	if err != nil && outcomes == nil {
		return err
	}
	if f.format.IsJSON() {
		err = errors.Join(err, cli.PrintJSON(cmd.OutOrStdout(), map[string][]environments.Outcome{"environments": append([]environments.Outcome{}, outcomes...)}))
	} else {
		err = errors.Join(err, printDeployed(cli.Text(cmd), outcomes, f.Noop))
	}
	for _, outcome := range outcomes {
		if outcome.Action == environments.Failed {
			cmd.PrintErrf("Error: %s was not changed: %s\n", outcome.Name, strings.ReplaceAll(outcome.Error, "\n", "\n  "))
		}
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(outcomes, func(o environments.Outcome) bool { return o.Action == environments.Failed }):
		return cli.Exit(1)
	case f.detailed && slices.ContainsFunc(outcomes, func(o environments.Outcome) bool { return o.Action != environments.Unchanged }):
		return cli.Exit(2)
	}
	return nil
}

// checkStaged runs the command "check" on a new environment. What that prints is the error.
func (a *app) checkStaged(ctx context.Context, subjects subjectFlags, name, dir string) error {
	var findings strings.Builder
	check := &cobra.Command{}
	check.SetContext(ctx)
	check.SetOut(&findings)
	a.flags["environment"] = name
	err := a.check(check, checkFlags{subjectFlags: subjects, format: "text"}, dir)
	if _, hasFindings := errors.AsType[cli.Exit](err); !hasFindings {
		return err
	}
	// Paths that are relative to the working folder must not name the staging folder either.
	text := strings.TrimSpace(findings.String())
	if base, err := workingFolder(); err == nil && base != "/" {
		text = strings.ReplaceAll(text, strings.TrimPrefix(dir, base+"/")+"/", "")
	}
	return errors.New("it fails the check\n" + text)
}

func printDeployed(w io.Writer, outcomes []environments.Outcome, noop bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	counts := map[environments.Action]int{}
	for _, o := range outcomes {
		counts[o.Action]++
		switch o.Action {
		case environments.Unchanged:
			continue
		case environments.Removed, environments.Failed:
			fmt.Fprintf(table, "%s\t%s\n", o.Action, diag.PrintableLine(o.Name))
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", o.Action, o.Name, versionChange(o.Previous, o.Commit))
		if o.Action == environments.Created {
			continue
		}
		for _, module := range o.Modules {
			change := versionChange(module.Previous, module.Version)
			if module.Version == "" {
				change += " (removed)"
			}
			fmt.Fprintf(table, "\t  %s\t%s\n", diag.PrintableLine(module.Path), change)
		}
	}
	summary := fmt.Sprintf("%d created, %d updated, %d removed, %d unchanged",
		counts[environments.Created], counts[environments.Updated], counts[environments.Removed], counts[environments.Unchanged])
	if counts[environments.Failed] > 0 {
		summary += fmt.Sprintf(", %d failed", counts[environments.Failed])
	}
	if noop {
		summary += " (noop)"
	}
	fmt.Fprintln(table, summary)
	return table.Flush()
}
