package bunraku

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/apply"
	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/plan"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
)

const (
	exitFailures = 4
	// exitStale is a bit that --detailed-exitcodes does not use.
	exitStale = 8
)

func (a *app) planCommand() *cobra.Command {
	var format cli.Format
	var detailed bool
	show := &cobra.Command{
		Use:     "show FILE",
		Short:   "Print a saved plan",
		Long:    "Prints what a plan will change, and what cannot be known ahead. It works on any machine, and shows no Sensitive value.",
		Example: "  bunraku plan show web.plan\n  bunraku plan show web.plan --format json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := plan.Open(args[0])
			switch {
			case err != nil:
			case format.IsJSON():
				err = cli.PrintJSON(cmd.OutOrStdout(), file.Plan)
			default:
				_, err = io.WriteString(cmd.OutOrStdout(), file.Text())
			}
			if err == nil && detailed {
				return cli.Exit(file.DetailedExitCode())
			}
			return err
		},
	}
	format.Add(show.Flags())
	show.Flags().BoolVar(&detailed, "detailed-exitcodes", false, "exit with 2 if it has changes, 4 if it has failures, and 6 if both")
	group := cli.Group("plan", "Read saved plans", show)
	group.Long = "'apply --noop --save-plan FILE' saves a plan, and 'apply --plan FILE' carries it out. 'agent' takes the same flags."
	group.Example = show.Example
	return group
}

// planFlags are those of apply and agent that concern plans.
type planFlags struct {
	save, apply    string
	allowUnplanned bool
	format         cli.Format
}

func (f *planFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.save, "save-plan", "", "with --noop, save what would change in this `FILE`")
	flags.StringVar(&f.apply, "plan", "", "make the changes saved in this `FILE`; with --noop, only check that it is current")
	flags.BoolVar(&f.allowUnplanned, "allow-unplanned", false, "with --plan, also make changes that show only once earlier ones are made")
	f.format.Add(flags)
	flags.Lookup("format").Usage = "with --plan or --save-plan, text or json"
}

func (f *planFlags) check(cmd *cobra.Command, args []string, s *settings.Settings) error {
	given := cmd.Flags().Changed
	switch {
	// An unset variable in a script must not turn a reviewed run into a whole one.
	case given("plan") && f.apply == "", given("save-plan") && f.save == "":
		return errors.New("The name of the plan's file is empty")
	case f.apply != "" && (len(args) > 0 || given("save-plan") || given("execute") || given("catalog") || given("loadclasses")):
		return errors.New("--plan applies the catalog in the plan, so it takes no code, catalog or --save-plan")
	case given("watch") && (f.apply != "" || f.save != ""):
		return errors.New("--watch goes on running, so it takes no --plan or --save-plan")
	case f.save != "" && !s.Bool(setting.Noop):
		return errors.New("--save-plan needs --noop")
	case f.apply == "" && f.allowUnplanned:
		return errors.New("--allow-unplanned needs --plan")
	case f.apply == "" && f.save == "" && f.format.IsJSON():
		return &diag.Error{Message: "--format json needs --plan or --save-plan", Hint: "For a run's report as JSON, use --lastrunreport FILE.json."}
	case f.save != "":
		return plan.CheckTarget(f.save)
	}
	return nil
}

// exit ends a run that has a report, and may have saved a plan.
func (f *planFlags) exit(cmd *cobra.Command, applied *apply.Applied, detailed bool) error {
	if applied.Plan != nil && f.format.IsJSON() {
		if err := cli.PrintJSON(cmd.OutOrStdout(), applied.Plan); err != nil {
			return err
		}
	}
	switch {
	case applied.Aborted:
		return cli.Exit(1)
	case detailed && applied.Plan != nil:
		return cli.Exit(applied.Plan.DetailedExitCode())
	case detailed:
		return cli.Exit(applied.Report.DetailedExitCode())
	}
	return nil
}

// carriedJSON is what apply --plan prints for scripts.
type carriedJSON struct {
	// Status is stale, current, or else the status of the report.
	Status    string            `json:"status"`
	Stale     []plan.Difference `json:"stale"`
	Unplanned []plan.Difference `json:"unplanned"`
	Changed   []string          `json:"changed"`
	Failed    []string          `json:"failed"`
	Skipped   []string          `json:"skipped"`
}

func (f *planFlags) carryOut(cmd *cobra.Command, s *settings.Settings, output apply.Output, detailed bool,
	carry func(context.Context, apply.PlanRequest) (*apply.PlanOutcome, error),
) error {
	say := func(level diag.Level, message string) { output.Log.Log(diag.Entry{Level: level, Message: message}) }
	carried, err := carry(cmd.Context(), apply.PlanRequest{Settings: s, Output: output, Path: f.apply, AllowUnplanned: f.allowUnplanned})
	if err != nil {
		say(diag.Err, diag.Render(err))
		return cli.Exit(1)
	}
	status, code := "current", 0
	switch {
	case len(carried.Stale) > 0:
		status, code = "stale", exitStale
		say(diag.Err, fmt.Sprintf("The plan %s is stale, so nothing was changed. Since it was saved:%s", f.apply, listed(carried.Stale)))
	case carried.Applied == nil:
		say(diag.Notice, "The plan "+f.apply+" is current (noop)")
	case carried.Aborted:
		status, code = "failed", 1
	default:
		if status, code = carried.Report.Outcome(), carried.Report.DetailedExitCode(); status == "failed" {
			code |= exitFailures
		}
		if !detailed {
			code &= exitFailures
		}
	}
	if len(carried.Unplanned) > 0 && !f.allowUnplanned {
		say(diag.Err, "These were held back, as the plan does not have them. Save another plan to review them:"+listed(carried.Unplanned))
	}
	if f.format.IsJSON() {
		if err := cli.PrintJSON(cmd.OutOrStdout(), summarize(carried, status)); err != nil {
			return err
		}
	}
	return cli.Exit(code)
}

func listed(differences []plan.Difference) string {
	var out strings.Builder
	for _, d := range differences {
		out.WriteString("\n  " + diag.PrintableLine(d.Resource+": "+d.Message))
	}
	return out.String()
}

func summarize(carried *apply.PlanOutcome, status string) carriedJSON {
	none := []plan.Difference{}
	out := carriedJSON{status, append(none, carried.Stale...), append(none, carried.Unplanned...), []string{}, []string{}, []string{}}
	if carried.Applied == nil {
		return out
	}
	for _, s := range carried.Report.Statuses {
		if s.Changed() {
			out.Changed = append(out.Changed, s.Resource.Label())
		}
		if s.Failed {
			out.Failed = append(out.Failed, s.Resource.Label())
		} else if s.Skipped {
			out.Skipped = append(out.Skipped, s.Resource.Label())
		}
	}
	return out
}
