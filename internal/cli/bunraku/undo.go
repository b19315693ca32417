package bunraku

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bunraku/internal/agent"
	"bunraku/internal/apply"
	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/undo"
)

func (a *app) undoCommand() *cobra.Command {
	var request apply.UndoRequest
	var detailed bool
	cmd := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Reverse the changes of a run",
		Long: "Reverse the last run that changed something, or the one that 'history' lists as RUN, and then\n" +
			"refresh what its changes refreshed. What cannot be reversed is listed first. --noop only shows it.",
		Example: "  bunraku undo --noop\n  bunraku undo 12 --skip-changed",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.undo(cmd, args, request, detailed) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.SkipChanged, "skip-changed", false, "leave what has changed since that run, and undo the rest")
	flags.BoolVar(&request.AllowRemoval, "allow-removal", false, "also remove what a module's type made, with any data that it holds")
	flags.BoolVar(&detailed, "detailed-exitcodes", false, "add 2 to the exit status after changes")
	return cmd
}

func runNumber(args []string) (int, error) {
	if len(args) == 0 {
		return 0, nil
	}
	id, err := strconv.Atoi(args[0])
	if err != nil || id < 1 {
		return 0, fmt.Errorf("'%s' is not the number of a run; 'bunraku history' lists them", args[0])
	}
	return id, nil
}

// historySettings are the agent's if only those lead to a history, as when [agent] sets vardir.
func (a *app) historySettings() (own, agents *settings.Settings, err error) {
	if agents, err = a.agentSettings(); err != nil {
		return nil, nil, err
	}
	if own, err = a.settings(settings.User); err != nil {
		return nil, nil, err
	}
	// A history that cannot be read is reported by whoever goes on to use it.
	ids, _ := undo.HistoryOf(agents).IDs()
	if len(ids) > 0 && agents.String(setting.StateDir) != own.String(setting.StateDir) {
		own = agents
	}
	return own, agents, nil
}

func (a *app) undo(cmd *cobra.Command, args []string, request apply.UndoRequest, detailed bool) (err error) {
	if request.ID, err = runNumber(args); err != nil {
		return err
	}
	s, agents, err := a.historySettings()
	if err != nil {
		return err
	}
	output, finish, err := a.output(s)
	if err != nil {
		return err
	}
	defer finish()
	request.Settings, request.Output = s, output
	request.BeforeChanges = func(run *undo.Run) error { return agent.DisableForUndo(agents, run, output.Log) }
	undone, err := apply.Undo(cmd.Context(), request)
	switch {
	case err != nil:
		output.Log.Log(diag.Entry{Level: diag.Err, Message: diag.Render(err)})
		return cli.Exit(1)
	case undone.Applied == nil:
		output.Log.Log(diag.Entry{Level: diag.Err, Message: fmt.Sprintf(
			"Nothing was undone, because these have changed since run %d:%s\n--skip-changed leaves them, and undoes the rest.",
			undone.Run.ID, listedNotes(undone.Changed))})
		return cli.Exit(exitStale)
	case undone.Aborted:
		return cli.Exit(1)
	case detailed:
		return cli.Exit(undone.Report.DetailedExitCode())
	}
	return cli.Exit(undone.Report.DetailedExitCode() & exitFailures)
}

func listedNotes(notes []undo.Note) string {
	var out strings.Builder
	for _, note := range notes {
		out.WriteString("\n  " + diag.PrintableLine(note.Resource+": "+note.Message))
	}
	return out.String()
}
