package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"bunraku/internal/server/store"
)

// hourLayout is how a URL names an hour, in UTC.
const hourLayout = "2006-01-02T15"

type runsView struct {
	Rows  []store.Run
	Pager pager
	// OfNode says that all are one node's. From is zero unless they are those of a span of time.
	OfNode   bool
	From, To time.Time
	Outcomes []string
}

func listRuns(r *request, filter store.RunFilter, size int) (view runsView, err error) {
	view = runsView{OfNode: filter.Node != "", From: filter.From, To: filter.To, Outcomes: outcomes}
	view.Rows, view.Pager, err = fetchPage(r, size, func(limit, offset int) ([]store.Run, error) { return r.Store.Runs(r.ctx, filter, limit, offset) })
	return view, err
}

func (v runsView) hide(hide secrets) {
	for i := range v.Rows {
		run := &v.Rows[i]
		run.Error, run.Version = hide.errorLine(run.Node, run.Error), clip(hide.text(run.Version), 80)
	}
}

func runFilter(r *request) (store.RunFilter, error) {
	filter := store.RunFilter{Environment: r.Env, Outcome: r.Param("status")}
	if filter.Outcome != "" && !slices.Contains(outcomes, filter.Outcome) {
		return filter, badRequest("There is no status %.40q. A run is failed, changed, pending or unchanged.", filter.Outcome)
	} else if r.Param("from") == "" {
		return filter, nil
	}
	from, fromErr := time.Parse(hourLayout, r.Param("from"))
	hours, hoursErr := strconv.ParseUint(cmp.Or(r.Param("hours"), "1"), 10, 16)
	if fromErr != nil || hoursErr != nil {
		return filter, badRequest("A span is an hour in UTC and a number of hours, as in from=2027-01-31T06&hours=12.")
	}
	filter.From, filter.To = from, from.Add(time.Duration(hours)*time.Hour)
	return filter, nil
}

func runs(r *request) error {
	filter, err := runFilter(r)
	if err != nil {
		return err
	}
	view, err := listRuns(r, filter, 50)
	if err != nil {
		return err
	}
	var failed []string
	for _, run := range view.Rows {
		if run.Error != "" {
			failed = append(failed, run.Node)
		}
	}
	hide, err := r.secretsOf(failed...)
	if err := cmp.Or(err, r.offerEnvironments()); err != nil {
		return err
	}
	view.hide(hide)
	return render(r, "runs", "Reports", view)
}
