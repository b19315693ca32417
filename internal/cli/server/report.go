package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bunraku/internal/cli"
	"bunraku/internal/diag"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
)

func (a *app) reportCommand() *cobra.Command {
	var filter store.ReportFilter
	var since string
	list := &cobra.Command{
		Use:   "list [NODE]",
		Short: "List reports",
		Long: "Lists the reports of all nodes or of one, the latest first. They are kept for report_ttl.\n" +
			"Each has the version of its code, and its first error. A run on a cached catalog counts as failed.",
		Example: "  bunraku-server report list --status failed --since 12h",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withStore(false, func(s session, args []string) (err error) {
			if filter.Since, err = readMoment("--since", since, time.Now()); err != nil {
				return err
			}
			if len(args) > 0 {
				filter.Node = args[0]
			}
			return listReports(s, filter)
		}),
	}
	list.Flags().StringVar(&filter.Status, "status", "", "only those that are changed, unchanged or failed")
	list.Flags().StringVar(&filter.Job, "job-id", "", "only those of the runs with this --job-id")
	list.Flags().StringVar(&since, "since", "", "only those received within a span, such as 90m, 12h or 2d, or from a time in UTC, such as 2027-01-31T22:00")
	list.Flags().IntVar(&filter.Limit, "limit", 100, "how many to list; 0 is all")
	show := &cobra.Command{
		Use:     "show ID|NODE",
		Short:   "Show a report",
		Long:    "Shows a report's log, or a node's latest. As JSON it is the whole report, as the agent sent it.",
		Example: "  bunraku-server report show web1.example.com",
		Args:    cobra.ExactArgs(1),
		RunE:    a.withStore(false, func(s session, args []string) error { return missing("report", args[0], showReport(s, args[0])) }),
	}
	return cli.Group("report", "List, show and delete reports", a.formatted(list), a.formatted(show), a.reportExpire())
}

func (a *app) reportExpire() *cobra.Command {
	var text string
	cmd := &cobra.Command{
		Use:   "expire --before SPAN|TIME",
		Short: "Delete old reports now",
		Long: "Deletes the reports that were received before a time, those that still wait for a processor too.\n" +
			"It works on a full disk, and a server that runs then takes writes again.",
		Example: "  bunraku-server report expire --before 3d",
		Args:    cobra.NoArgs,
		RunE: a.withStore(false, func(s session, _ []string) error {
			if text == "" {
				return errors.New("say which reports with --before, such as --before 3d")
			}
			before, err := readMoment("--before", text, time.Now())
			if err != nil {
				return err
			}
			stored, storedErr := s.db.ExpireReports(s.Context(), before)
			waiting, waitingErr := s.db.ExpireDeliveries(s.Context(), before)
			s.Printf("Deleted %d stored reports, and %d that waited for a processor\n", stored, waiting)
			return errors.Join(storedErr, waitingErr)
		}),
	}
	cmd.Flags().StringVar(&text, "before", "", "a span back from now, such as 12h or 3d, or a time in UTC, such as 2027-01-31T22:00")
	return cmd
}

// readMoment returns the zero time for an empty text.
func readMoment(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	span, err := time.ParseDuration(text)
	if err == nil && span >= 0 {
		return now.Add(-span), nil
	}
	count, inDays := strings.CutSuffix(text, "d")
	days, err := strconv.ParseUint(count, 10, 16)
	if err == nil && inDays {
		return now.Add(-time.Duration(days) * 24 * time.Hour), nil
	}
	moment, err := record.ParseTime(text)
	if err != nil {
		return moment, fmt.Errorf("%s takes a span such as 12h or 2d, or a time such as 2027-01-31T22:00, not %q", flag, text)
	}
	return moment, nil
}

func listReports(s session, filter store.ReportFilter) error {
	if !slices.Contains([]string{"", "changed", "unchanged", "failed"}, filter.Status) {
		return fmt.Errorf("--status must be changed, unchanged or failed, not %q", filter.Status)
	}
	reports, err := s.db.Reports(s.Context(), filter)
	if err != nil {
		return err
	}
	s.warnOfUnconverted()
	return printList(s, reports, "ID NODE RECEIVED ENVIRONMENT STATUS NOOP VERSION ERROR", func(r store.Report) []string {
		return []string{r.ID, r.Node, when(r.Received), r.Environment, r.Status, strconv.FormatBool(r.Noop), firstLine(r.Version), firstLine(r.Error)}
	})
}

func findReport(s session, key string) ([]byte, error) {
	body, err := s.db.ReportBody(s.Context(), key)
	if !errors.Is(err, store.ErrNotFound) || key == "" {
		return body, err
	}
	latest, failure := s.db.Reports(s.Context(), store.ReportFilter{Node: key, Limit: 1})
	if failure != nil {
		return nil, failure
	} else if len(latest) == 0 {
		return nil, err
	}
	return s.db.ReportBody(s.Context(), latest[0].ID)
}

func showReport(s session, key string) error {
	body, err := findReport(s, key)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(s, json.RawMessage(body))
	}
	var report struct {
		Host, Time, Environment, Status string
		Logs                            []struct{ Level, Source, Message string }
	}
	if err := json.Unmarshal(body, &report); err != nil {
		return fmt.Errorf("cannot read the report as text, so try --format json: %w", err)
	}
	s.Println(diag.PrintableLine(fmt.Sprintf("%s at %s in %s: %s", report.Host, report.Time, report.Environment, report.Status)))
	for _, line := range report.Logs {
		s.Println(diag.Printable(line.Level + ": " + line.Source + ": " + line.Message))
	}
	return nil
}
