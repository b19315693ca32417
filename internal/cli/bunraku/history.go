package bunraku

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/undo"
)

func (a *app) historyCommand() *cobra.Command {
	var format cli.Format
	cmd := &cobra.Command{
		Use:     "history [RUN]",
		Short:   "List the runs that changed this machine, or show one",
		Long:    "List the recorded runs that changed this machine, oldest first, or show what one changed. 'undo' reverses one.",
		Example: "  bunraku history\n  bunraku history 12 --format json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := runNumber(args)
			if err != nil {
				return err
			}
			s, _, err := a.historySettings()
			if err != nil {
				return err
			}
			if id != 0 {
				return showRun(cmd.OutOrStdout(), undo.HistoryOf(s), id, format.IsJSON())
			}
			return listRuns(cmd.OutOrStdout(), undo.HistoryOf(s), format.IsJSON())
		},
	}
	format.Add(cmd.Flags())
	return cmd
}

// runJSON is what history prints of a run for scripts.
type runJSON struct {
	Run           int         `json:"run"`
	Time          time.Time   `json:"time"`
	Command       string      `json:"command"`
	Undoes        int         `json:"undoes,omitempty"`
	Status        string      `json:"status"`
	Environment   string      `json:"environment"`
	Configuration string      `json:"configuration_version"`
	Resources     int         `json:"resources"`
	Changes       []undo.Note `json:"changes"`
	Irreversible  []undo.Note `json:"irreversible"`
}

func describeRun(run *undo.Run) runJSON {
	out := runJSON{
		Run: run.ID, Time: run.Time, Command: run.Command, Undoes: run.Undoes, Status: run.Status,
		Environment: run.Environment, Configuration: run.Configuration, Changes: []undo.Note{}, Irreversible: run.Lost(),
	}
	seen := map[string]bool{}
	for _, outcome := range run.Outcomes {
		seen[outcome.Resource] = true
		for _, message := range outcome.Messages {
			out.Changes = append(out.Changes, undo.Note{Resource: outcome.Resource, Message: message})
		}
	}
	for _, action := range run.Actions {
		if !seen[action.Resource] {
			seen[action.Resource] = true
			out.Changes = append(out.Changes, undo.Note{Resource: action.Resource, Message: "was being changed when the record ends"})
		}
	}
	out.Resources = len(seen)
	return out
}

func (r runJSON) command() string {
	if r.Undoes != 0 {
		return fmt.Sprint("undo ", r.Undoes)
	}
	return r.Command
}

// listRuns lists the records that it can read, and then fails for any other.
func listRuns(w io.Writer, history undo.History, asJSON bool) error {
	ids, unread := history.IDs()
	runs := []runJSON{}
	for _, id := range ids {
		run, err := history.Open(id)
		unread = errors.Join(unread, err)
		if err == nil && !run.IsEmpty() {
			runs = append(runs, describeRun(run))
		}
	}
	if asJSON {
		return errors.Join(cli.PrintJSON(w, runs), unread)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tTIME\tCOMMAND\tSTATUS\tRESOURCES\tIRREVERSIBLE")
	for _, r := range runs {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%d\t%d\n", r.Run, r.Time.Local().Format(time.DateTime), r.command(), r.Status, r.Resources, len(r.Irreversible))
	}
	return errors.Join(table.Flush(), unread)
}

func showRun(w io.Writer, history undo.History, id int, asJSON bool) error {
	run, err := history.Open(id)
	if err != nil {
		return err
	}
	r := describeRun(run)
	if asJSON {
		return cli.PrintJSON(w, r)
	}
	var out strings.Builder
	out.WriteString(diag.PrintableLine(fmt.Sprintf("Run %d: %s in environment %s at %s, %s",
		id, r.command(), r.Environment, r.Time.Local().Format(time.DateTime), r.Status)))
	out.WriteString(listedNotes(r.Changes) + "\n")
	if len(r.Irreversible) > 0 {
		out.WriteString("Not reversible:" + listedNotes(r.Irreversible) + "\n")
	}
	_, err = io.WriteString(w, out.String())
	return err
}
