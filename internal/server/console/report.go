package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// levels are those of a log, the gravest first.
var levels = []string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}

// eventStates has, for the status of an event, the state that it is shown as. They are listed in the order of eventOrder.
var (
	eventStates = map[string]string{"failure": "failed", "success": "changed", "noop": "pending", "skipped": "skipped", "audit": "audited"}
	eventOrder  = []string{"failure", "success", "noop", "audit", "skipped"}
)

type eventRow struct {
	State, Resource, Link, Property, Place string
	Message, Old, New                      string
	Corrective                             bool
	Diff                                   []diffLine
}

type logEntry struct {
	Level, Source, Message string
	Time                   string
}

type levelCount struct {
	Level   string
	Entries int
}

type reportView struct {
	store.Run
	// Tab is "events", "log" or "time". Only its part is filled.
	Tab        string
	LogEntries int
	Pager      pager

	EventRows []eventRow

	Log    []logEntry
	Levels []levelCount

	Phases, Types, Slowest []bar
}

// shownReport is a report with what hides its secrets.
type shownReport struct {
	record.Report
	secrets
	log []logEntry
}

func report(r *request) error {
	id := r.pathValue("id")
	found, err := r.Store.Runs(r.ctx, store.RunFilter{ID: id}, 1, 0)
	if err != nil {
		return err
	} else if len(found) == 0 {
		return notFound("There is no report %.100q. Reports are kept for report_ttl.", id)
	}
	view := reportView{Run: found[0], Tab: cmp.Or(r.Param("show"), "events")}
	shown, err := openReport(r, view.Run)
	if err != nil {
		return err
	}
	view.Error, view.Version, view.LogEntries = shown.text(view.Error), clip(shown.text(view.Version), 80), len(shown.log)
	switch view.Tab {
	case "events":
		view.EventRows, view.Pager = shown.events(r)
	case "log":
		view.Log, view.Levels, view.Pager = shown.entries(r)
	case "time":
		view.Phases, view.Types, view.Slowest = shown.timings()
	default:
		return badRequest("A report shows its events, its log or its time, not %.40q.", view.Tab)
	}
	return render(r, "report", "A run of "+view.Node, view)
}

func openReport(r *request, run store.Run) (shown shownReport, err error) {
	body, err := r.Store.ReportBody(r.ctx, run.ID)
	if err != nil {
		return shown, err
	}
	shown.Report, err = record.ReadReport(record.Stamp{Node: run.Node, Received: run.Received}, string(body))
	if err != nil {
		shown.Report = record.Report{} // An earlier release stored what an agent sent, whatever it was. The row's own fields are still shown.
	}
	if err := json.Unmarshal([]byte(record.Logs(shown.summary())), &shown.log); err != nil {
		return shown, err
	}
	if shown.secrets, err = r.secretsOf(run.Node); err != nil {
		return shown, err
	}
	// The catalog has only the present value of a secret, and the log may quote the earlier one.
	for _, e := range shown.Events {
		if shown.hidesProperty(e) {
			shown.Add(value.Array{parseValue(e.Old), parseValue(e.New)})
		}
	}
	return shown, nil
}

// summary returns the report without its resources, which are most of it.
func (s shownReport) summary() string {
	if s.Statuses == "" {
		return s.Before
	}
	return s.Before + "{}" + s.After
}

// link returns the address of a resource, or "" if the node's catalog lacks it, as it does one that a run generates.
func (s shownReport) link(typeName, title string) string {
	_, found := s.find(typeName, title)
	if !found {
		return ""
	}
	return resourceLink(s.Node, typeName, title)
}

func (s shownReport) hidesProperty(e record.Event) bool {
	if e.Property != "content" && e.Property != "value" {
		return value.IsSecretName(e.Property)
	}
	resource, _ := s.find(e.ResourceType, e.ResourceTitle)
	wanted, _ := resource.Get(e.Property)
	return s.HidesParameter(resource, e.Property) || s.HidesText(wanted.String())
}

// isAbout reports whether a log's entry is about an event's property.
func (l logEntry) isAbout(e record.Event) bool {
	return strings.HasSuffix(l.Source, e.ResourceType+"["+e.ResourceTitle+"]/"+e.Property)
}

func (s shownReport) events(r *request) ([]eventRow, pager) {
	all := slices.Clone(s.Events)
	slices.SortStableFunc(all, func(a, b record.Event) int {
		return cmp.Or(slices.Index(eventOrder, a.Status)-slices.Index(eventOrder, b.Status), a.Time.Compare(b.Time))
	})
	events, p := pageOf(r, all, 100)
	rows := make([]eventRow, len(events))
	for i, e := range events {
		row := eventRow{
			State: cmp.Or(eventStates[e.Status], "unknown"), Resource: reference(e.ResourceType, e.ResourceTitle, s.secrets),
			Link: s.link(e.ResourceType, e.ResourceTitle), Property: s.text(e.Property), Place: place(e.File, e.Line),
			Message: s.message(e.Message), Corrective: e.Corrective,
		}
		if !s.hidesProperty(e) {
			s.addDifference(&row, e)
		}
		rows[i] = row
	}
	return rows, p
}

// addDifference takes the diff that the agent logged or, without one, compares the event's two values.
func (s shownReport) addDifference(row *eventRow, e record.Event) {
	before, after := parseValue(e.Old).String(), parseValue(e.New).String()
	at := slices.IndexFunc(s.log, func(l logEntry) bool { return isDiff(l.Message) && l.isAbout(e) })
	switch {
	case at >= 0:
		row.Diff = s.diff(s.log[at].Message)
		row.Message = "" // It has only two checksums.
		if e.Status == "failure" {
			row.Message = s.message(e.Message)
		}
	case e.Status == "failure" || before == after:
	case strings.Contains(before+after, "\n") && !s.HidesText(before) && !s.HidesText(after):
		row.Diff = s.diff(udiff.Unified("before", "after", s.text(before)+"\n", s.text(after)+"\n"))
	default:
		row.Old, row.New = clip(s.text(before), 300), clip(s.text(after), 300)
	}
}

// entries returns the log from the chosen level up.
func (s shownReport) entries(r *request) ([]logEntry, []levelCount, pager) {
	least, counts := slices.Index(levels, r.Param("level")), map[string]int{}
	var chosen []logEntry
	for _, l := range s.log {
		counts[l.Level]++
		if least < 0 || slices.Index(levels, l.Level) <= least {
			chosen = append(chosen, l)
		}
	}
	var present []levelCount
	sum := 0
	for _, level := range levels {
		sum += counts[level]
		if counts[level] > 0 {
			present = append(present, levelCount{level, sum})
		}
	}
	chosen, p := pageOf(r, chosen, 300)
	for i, l := range chosen {
		chosen[i] = logEntry{Level: clip(l.Level, 20), Source: s.text(l.Source), Message: s.message(l.Message)}
		if isDiff(l.Message) && slices.ContainsFunc(s.Events, func(e record.Event) bool { return l.isAbout(e) && s.hidesProperty(e) }) {
			chosen[i].Message = value.Redacted
		}
		at, err := record.ParseTime(l.Time)
		if err == nil {
			chosen[i].Time = at.UTC().Format(time.TimeOnly)
		}
	}
	return chosen, present, p
}
