package console

import (
	"slices"

	"bunraku/internal/query"
	"bunraku/internal/server/ca"
	"bunraku/internal/server/store"
)

// overviewFailures is how many causes the first page has.
const overviewFailures = 5

// tile is the number of nodes in one state.
type tile struct {
	State, Meaning string
	Nodes          int
}

type overviewView struct {
	Nodes, Requests int
	Tiles           []tile
	Chart           runChart
	Failures        []groupRow
	Causes          int
}

var meanings = map[string]string{
	"failed": "The last run or compile failed", "changed": "The last run made changes", "pending": "Noop holds changes back",
	"silent": "Not heard from for four runs", "well": "Nothing needed changing",
}

func overview(r *request) (err error) {
	var view overviewView
	if err := r.offerEnvironments(); err != nil {
		return err
	}
	if view.Tiles, view.Nodes, err = countStates(r); err != nil {
		return err
	}
	if view.Chart, err = chartRuns(r); err != nil {
		return err
	}
	if view.Failures, view.Causes, err = groupRows(r, store.Scope{Environment: r.Env}, overviewFailures, 0); err != nil {
		return err
	}
	if view.Requests, err = r.Store.CountRequests(r.ctx); err != nil {
		return err
	}
	return render(r, "overview", "Overview", view)
}

func countStates(r *request) (tiles []tile, total int, _ error) {
	type group struct {
		lastRun
		Count int
	}
	counts := map[string]int{}
	for silent, condition := range map[bool]query.Condition{true: r.silent(), false: query.Not{Operand: r.silent()}} {
		groups, err := ask[group](r, counted(r.fleet("run_status", "latest_report_noop_pending").Restrict(condition)))
		if err != nil {
			return nil, 0, err
		}
		for _, g := range groups {
			total += g.Count
			for _, state := range g.states(silent) {
				counts[state] += g.Count
			}
		}
	}
	for _, state := range states {
		tiles = append(tiles, tile{state, meanings[state], counts[state]})
	}
	return tiles, total, nil
}

type requestsView struct {
	Requests []ca.Status
	Pager    pager
}

func signingRequests(r *request) error {
	waiting, err := r.CA.List(r.ctx, ca.Requested)
	if err != nil {
		return err
	}
	var view requestsView
	view.Requests, view.Pager = pageOf(r, waiting, 100)
	for i, request := range view.Requests {
		view.Requests[i].AltNames = slices.DeleteFunc(request.AltNames, func(name string) bool { return name == "DNS:"+request.Name })
	}
	return render(r, "requests", "Waiting for signing", view)
}
