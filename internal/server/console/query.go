package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/value"
)

const (
	rowsInPage = 50
	maxCell    = 2000
)

var examples = []detail{
	{Name: "Nodes with a class", Value: `nodes[certname] { resources { type = "Class" and title = "Role::Web" } }`},
	{Name: "Facts of some nodes", Value: `inventory[certname, facts.os.release.full, facts.networking.ip] { facts.kernel = "Linux" }`},
	{Name: "The spread of a fact", Value: `facts[value, count()] { name = "kernelrelease" group by value }`},
	{Name: "Who manages a package", Value: `resources[certname, parameters.ensure] { type = "Package" and title = "openssl" }`},
	{Name: "What fails now", Value: `events[certname, resource_title, message] { latest_report? = true and status = "failure" }`},
	{Name: "The latest runs", Value: `reports[certname, receive_time, run_status] { order by receive_time desc limit 20 }`},
}

type queryView struct {
	Text     string
	Examples []detail
	// Excerpt marks the place of the Fault. FaultAt counts to that as JavaScript does, from 1, or is 0.
	Fault, Excerpt string
	FaultAt        int

	Columns []string
	// Rows have a Value and perhaps a Link in each cell.
	Rows  [][]detail
	Pager pager
	Took  time.Duration
}

func queryPage(r *request) error {
	// A form sends CR LF, which the text area counts as one character.
	view := queryView{Text: strings.ReplaceAll(r.Param("q"), "\r\n", "\n"), Examples: examples}
	if view.Text == "" {
		return render(r, "query", "Query", view)
	}
	start := time.Now()
	err := view.run(r)
	view.Took = time.Since(start)
	fault, isFault := errors.AsType[*query.Error](err)
	switch {
	case err == nil:
		return render(r, "query", "Query", view)
	case r.ctx.Err() != nil:
		view.Fault = "The query took over the query_timeout of " + r.Limits.Timeout.String() + "; narrow it."
	case !isFault:
		return err
	default:
		view.Fault, view.Excerpt, _ = strings.Cut(fault.Explain(view.Text), "\n")
		if fault.At > 0 && fault.At <= len(view.Text)+1 {
			view.FaultAt = len(utf16.Encode([]rune(view.Text[:fault.At-1]))) + 1
		}
	}
	return renderStatus(r, http.StatusBadRequest, "query", "Query", view)
}

func (view *queryView) run(r *request) error {
	q, err := query.Parse(value.String(view.Text))
	if err != nil {
		return err
	}
	shown := len(q.Columns)
	addOrigins(querysql.OnlyActive(q))
	var rows [][]rawjson.Member
	rows, view.Pager, err = fetchPage(r, rowsInPage, func(limit, offset int) ([][]rawjson.Member, error) {
		return fetchRows(r, *q, int64(limit), int64(offset))
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	if shown == 0 {
		shown = len(rows[0])
	}
	var nodes []string
	for _, row := range rows {
		for i, m := range row {
			if m.Key == "certname" || i == shown && m.Key == "min" {
				nodes = append(nodes, rawjson.Text(m.Value))
			}
		}
	}
	if !mayShowSecrets(q) {
		nodes = nil
	}
	hide, err := r.secretsOf(nodes...)
	for _, m := range rows[0][:shown] {
		view.Columns = append(view.Columns, m.Key)
	}
	for _, row := range rows {
		view.Rows = append(view.Rows, cells(q, row, shown, namesSecret(view.Text), hide))
	}
	return err
}

// fetchRows returns a part of the rows that a query's own limit and offset leave.
func fetchRows(r *request, q query.Query, limit, offset int64) ([][]rawjson.Member, error) {
	if q.Limit > 0 {
		limit = min(limit, q.Limit-offset)
	}
	if limit <= 0 || q.Offset+offset < 0 {
		return nil, nil
	}
	q.Limit, q.Offset = limit, q.Offset+offset
	text, err := r.answer(&q)
	var rows [][]rawjson.Member
	for _, object := range rawjson.Members(string(text)) {
		var row []rawjson.Member
		for key, member := range rawjson.Members(object) {
			row = append(row, rawjson.Member{Key: key, Value: member})
		}
		rows = append(rows, row)
	}
	return rows, err
}

// Entities whose rows belong to no node, and fields that code does not write, hold no copy of a secret.
var (
	fleetEntities = []string{"environments", "producers", "fact_names", "fact_paths", "packages"}
	plainFields   = []string{"", "certname", "environment", "type", "resource_type", "file", "line", "status", "run_status", "receive_time", "exported"}
)

func mayShowSecrets(q *query.Query) bool {
	written := slices.ContainsFunc(q.Columns, func(c query.Column) bool { return !slices.Contains(plainFields, c.Field.Root) })
	return !slices.Contains(fleetEntities, q.Entity.Text) && (written || len(q.Columns) == 0)
}

// namingFields has, for an entity, the field that names what its values are.
var namingFields = map[string]string{"facts": "name", "fact_contents": "path", "events": "property"}

// addOrigins adds the columns that tell each row's node and the name of its value, which say what to hide. A group gets one of its nodes.
func addOrigins(q *query.Query) {
	if len(q.Columns) == 0 || !mayShowSecrets(q) {
		return
	}
	if len(q.GroupBy) > 0 || slices.ContainsFunc(q.Columns, func(c query.Column) bool { return c.Function != "" && c.Function != "to_string" }) {
		q.Columns = append(q.Columns, query.Column{Function: "min", Field: query.Named("certname")})
		return
	}
	for _, name := range []string{"certname", namingFields[q.Entity.Text]} {
		if name != "" && !slices.ContainsFunc(q.Columns, func(c query.Column) bool { return c.Label() == name }) {
			q.Columns = append(q.Columns, query.Column{Field: query.Named(name)})
		}
	}
}

// cells returns the first few of a row. Unless the row names its value, that is a secret if the query names any.
func cells(q *query.Query, row []rawjson.Member, shown int, valueIsSecret bool, hide secrets) []detail {
	for _, m := range row {
		if m.Key == namingFields[q.Entity.Text] {
			valueIsSecret = namesSecret(m.Value)
		}
	}
	all := make([]detail, shown)
	for i, m := range row[:shown] {
		hidden := namesSecret(m.Key) || valueIsSecret && slices.Contains([]string{"value", "old_value", "new_value", "message"}, m.Key)
		all[i].Value = clip(hide.cell(hideNested(parseValue(m.Value), hide), hidden), maxCell)
		if m.Key == "certname" {
			all[i].Link = nodeLink(rawjson.Text(m.Value))
		} else if m.Key == "report" || m.Key == "latest_report_hash" || m.Key == "hash" && q.Entity.Text == "reports" {
			all[i].Link = "/reports/" + rawjson.Text(m.Value)
		}
	}
	return all
}

// hideNested treats the rows within a row, such as a report's log or a factset's facts, as their own pages would.
func hideNested(v value.Value, hide secrets) value.Value {
	children, _ := v.(*value.Hash)
	data, _ := children.Field("data")
	rows, _ := data.(value.Array)
	for _, item := range rows {
		row, isRow := item.(*value.Hash)
		if !isRow {
			continue
		}
		name, _ := row.Field("name")
		property, _ := row.Field("property")
		isSecret := value.IsSecretName(name.String()) || value.IsSecretName(property.String())
		for _, key := range []string{"value", "old_value", "new_value", "message"} {
			field, has := row.Field(key)
			if has && isSecret {
				row.SetField(key, value.String(value.Redacted))
			} else if has && key == "message" {
				row.SetField(key, value.String(hide.message(field.String())))
			}
		}
	}
	return v
}
