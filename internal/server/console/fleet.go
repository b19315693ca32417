package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// answer returns the JSON rows of a query.
func (r *request) answer(q *query.Query) ([]byte, error) {
	answer, err := r.Store.Ask(r.ctx, store.Question{Request: querysql.Request{Query: q}, QueryLimits: store.QueryLimits{MaxSize: r.Limits.MaxSize}})
	return answer.JSON, err
}

func ask[Row any](r *request, q *query.Query) (rows []Row, err error) {
	text, err := r.answer(q)
	if err != nil {
		return nil, err
	}
	return rows, json.Unmarshal(text, &rows)
}

// counted makes a query count the rows that are alike in its columns.
func counted(q *query.Query) *query.Query {
	q.GroupBy = slices.Clone(q.Columns)
	q.Columns = append(q.Columns, query.Column{Function: "count"})
	return q
}

func isNull(field string, null bool) query.Condition {
	return query.IsNull{Field: query.Named(field), Null: null}
}

func isTrue(field string, wanted bool) query.Condition {
	return query.Compare{Operator: query.Equal, Field: query.Named(field), Value: value.Bool(wanted)}
}

// offerEnvironments puts the choice of one on the page.
func (r *request) offerEnvironments() error {
	rows, err := ask[struct{ Name string }](r, query.From("environments"))
	for _, row := range rows {
		r.Environments = append(r.Environments, row.Name)
	}
	if r.Env != "" && !slices.Contains(r.Environments, r.Env) {
		r.Environments = append(r.Environments, r.Env)
	}
	slices.Sort(r.Environments)
	return err
}

// fleet asks for some fields of the chosen environment's nodes. Expired ones are among them, as silent ones.
func (r *request) fleet(fields ...string) *query.Query {
	q := query.From("nodes", fields...).Restrict(isNull("deactivated", true))
	if r.Env != "" {
		q.Restrict(query.Or{query.Is("facts_environment", r.Env), query.And{isNull("facts_environment", true), query.Is("report_environment", r.Env)}})
	}
	return q
}

// states are those that the overview counts, as "node list" has them. A node may be in several, but a well one is in no other.
var states = []string{"failed", "changed", "pending", "silent", "well"}

// silentBefore returns the time since which a node must have been heard from.
func (r *request) silentBefore() time.Time {
	if r.RunInterval <= 0 {
		return time.Unix(0, 0)
	}
	return r.now.Add(-store.MissedRuns * r.RunInterval)
}

func (r *request) silent() query.Condition {
	overdue := query.Compare{Operator: query.Less, Field: query.Named("last_seen"), Value: value.String(record.FormatTime(r.silentBefore()))}
	return query.Or{isNull("expired", false), query.And{isNull("last_seen", false), overdue}}
}

func (r *request) inState(state string) (query.Condition, error) {
	switch state {
	case "failed", "changed":
		return query.Is("run_status", state), nil
	case "pending":
		return isTrue("latest_report_noop_pending", true), nil
	case "silent":
		return r.silent(), nil
	case "well":
		return query.And{query.Is("run_status", "unchanged"), isTrue("latest_report_noop_pending", false), query.Not{Operand: r.silent()}}, nil
	}
	return nil, badRequest("There is no status %.40q. There are failed, changed, pending, silent and well.", state)
}

// lastRun is how a node's latest run ended.
type lastRun struct {
	Status  string `json:"run_status"`
	Pending bool   `json:"latest_report_noop_pending"`
}

// states returns those for which inState holds.
func (l lastRun) states(silent bool) []string {
	var found []string
	if l.Status == "failed" || l.Status == "changed" {
		found = append(found, l.Status)
	}
	if l.Pending {
		found = append(found, "pending")
	}
	if silent {
		found = append(found, "silent")
	}
	if found == nil && l.Status == "unchanged" {
		found = append(found, "well")
	}
	return found
}

// nodeRow is a node as lists show it.
type nodeRow struct {
	lastRun
	Name              string    `json:"certname"`
	Error             string    `json:"run_error"`
	Report            string    `json:"latest_report_hash"`
	Environment       string    `json:"facts_environment"`
	ReportEnvironment string    `json:"report_environment"`
	Seen              time.Time `json:"last_seen"`
	Compiled          time.Time `json:"catalog_timestamp"`
	Expired           time.Time `json:"expired"`
	Deactivated       time.Time `json:"deactivated"`
	States            []string  `json:"-"`
}

var nodeFields = []string{
	"certname", "run_status", "latest_report_noop_pending", "run_error", "latest_report_hash", "facts_environment", "report_environment",
	"last_seen", "catalog_timestamp", "expired", "deactivated",
}

// complete works out what a row's fields imply.
func (n *nodeRow) complete(r *request) {
	n.Environment = cmp.Or(n.Environment, n.ReportEnvironment)
	n.States = n.states(!n.Expired.IsZero() || !n.Seen.IsZero() && n.Seen.Before(r.silentBefore()))
	if n.States == nil {
		n.States = []string{"unreported"}
	}
	if !n.Deactivated.IsZero() {
		n.States = []string{"deactivated"}
	}
	if n.Status != "failed" {
		n.Error = ""
	}
}

// digText returns the JSON at a path within an answer, or "".
func digText(answer []byte, path ...string) string { return rawjson.Dig(string(answer), path...) }
