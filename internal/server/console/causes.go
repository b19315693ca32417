package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
)

const (
	groupsInPage = 25
	// namedNodes is how many of a group's nodes its row names.
	namedNodes = 3
	// everyRun is the streak from which a change is taken never to converge.
	everyRun = 3
)

// groupRow is one failure or change, on all its nodes.
type groupRow struct {
	store.Group
	// Heading names the resource, or else what failed.
	Heading, Link string
	// First has the nodes that began first, and Others counts the rest.
	First   []store.Incident
	Others  int
	Version string
}

func heading(c record.Cause, hide secrets) string {
	switch c.Kind {
	case record.FailedCompile:
		return "The code does not compile"
	case record.FailedRun:
		return "The run failed"
	}
	return reference(c.Type, c.Title, hide)
}

func reference(typeName, title string, hide secrets) string {
	return hide.text(typeName) + "[" + clip(hide.text(title), 500) + "]"
}

func groupRows(r *request, scope store.Scope, limit, offset int) ([]groupRow, int, error) {
	groups, total, err := r.Store.Groups(r.ctx, scope, limit, offset)
	if err != nil {
		return nil, 0, err
	}
	var rows []groupRow
	var nodes []string
	for _, g := range groups {
		first, err := r.Store.Incidents(r.ctx, scope, g.ID, namedNodes, 0)
		if err != nil {
			return nil, 0, err
		} else if len(first) == 0 {
			continue // It has ended this moment.
		}
		g.Line = first[0].Line
		rows = append(rows, groupRow{Group: g, First: first, Others: max(g.Nodes-len(first), 0)})
		nodes = append(nodes, first[0].Node)
	}
	hide, err := r.secretsOf(nodes...)
	for i := range rows {
		row := &rows[i]
		row.Heading, row.Message, row.Version = heading(row.Cause, hide), hide.text(row.Message), clip(hide.text(row.First[0].Version), 80)
		row.Link = r.Link(fmt.Sprint("/failures/", row.ID))
		if !row.Kind.IsFailure() {
			row.Link = r.Link(fmt.Sprint("/changes/", row.ID), "kind", r.Param("kind"), "period", r.Param("period"))
		}
	}
	return rows, total, err
}

type groupsView struct {
	Rows  []groupRow
	Pager pager
	// The rest is for changes.
	Kind    changeKind
	Kinds   []changeKind
	Period  period
	Periods []period
}

func listGroups(r *request, scope store.Scope) (view groupsView, err error) {
	if err := r.offerEnvironments(); err != nil {
		return view, err
	}
	view.Pager = r.pager(groupsInPage)
	view.Rows, view.Pager.Total, err = groupRows(r, scope, groupsInPage, view.Pager.offset())
	view.Pager.fill(r, len(view.Rows), view.Pager.offset()+groupsInPage < view.Pager.Total)
	return view, err
}

func failures(r *request) error {
	view, err := listGroups(r, store.Scope{Environment: r.Env})
	if err != nil {
		return err
	}
	return render(r, "failures", "Failures", view)
}

// changeKind is one tab of the changes.
type changeKind struct{ Name, Tab, Meaning string }

var changeKinds = []changeKind{
	{string(record.Intended), "Intended", "The code or its data asked for something new."},
	{string(record.Corrective), "Corrective", "Something else had changed the machine, and the run put it back."},
	{string(record.Pending), "Pending", "Noop held these back."},
	{"every-run", "On every run", "These changed in each of a node's last three runs or more, so they never settle."},
}

func changeScope(r *request) (store.Scope, changeKind, period, error) {
	name := cmp.Or(r.Param("kind"), changeKinds[0].Name)
	at := slices.IndexFunc(changeKinds, func(k changeKind) bool { return k.Name == name })
	if at < 0 {
		return store.Scope{}, changeKind{}, period{}, badRequest("There is no kind of change %.40q. There are intended, corrective, pending and every-run.", name)
	}
	chosen, err := r.period()
	scope := store.Scope{Changes: record.CauseKind(name), Since: r.now.Add(-time.Duration(chosen.Hours) * time.Hour), Environment: r.Env}
	if name == "every-run" {
		scope = store.Scope{Streak: everyRun, Environment: r.Env}
	}
	return scope, changeKinds[at], chosen, err
}

func changes(r *request) error {
	scope, kind, chosen, err := changeScope(r)
	if err != nil {
		return err
	}
	view, err := listGroups(r, scope)
	if err != nil {
		return err
	}
	view.Kind, view.Kinds, view.Period, view.Periods = kind, changeKinds, chosen, periods
	return render(r, "changes", "Changes", view)
}

type causeView struct {
	record.Cause
	Heading   string
	Incidents []store.Incident
	Pager     pager
}

// oneCause lists the nodes of one failure or change.
func oneCause(r *request) error {
	id, _ := strconv.ParseInt(r.pathValue("id"), 10, 64) // No cause has the ID 0.
	cause, err := r.Store.Cause(r.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return notFound("No node has had this failure or change within report_ttl.")
	}
	scope := store.Scope{Environment: r.Env}
	if err == nil && !cause.Kind.IsFailure() {
		scope, _, _, err = changeScope(r)
	}
	if err != nil {
		return err
	}
	view := causeView{Cause: cause}
	view.Incidents, view.Pager, err = fetchPage(r, 100, func(limit, offset int) ([]store.Incident, error) {
		return r.Store.Incidents(r.ctx, scope, id, limit, offset)
	})
	if err != nil {
		return err
	} else if len(view.Incidents) == 0 {
		// Without a node, there is no catalog to tell which of its words are secrets.
		return problem{http.StatusNotFound, "No node has this any more", "It has ended, or was in another environment or period. The lists of failures and changes have those that last."}
	}
	hide, err := r.secretsOf(view.Incidents[0].Node)
	if err != nil {
		return err
	}
	view.Heading, view.Message, view.Line = heading(cause, hide), hide.text(cause.Message), view.Incidents[0].Line
	for i, incident := range view.Incidents {
		view.Incidents[i].Version = clip(hide.text(incident.Version), 80)
	}
	return render(r, "cause", view.Heading, view)
}
