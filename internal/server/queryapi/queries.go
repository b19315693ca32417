package queryapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// The parameters that keep only the latest event of each kind.
const distinct, distinctStart, distinctEnd = "distinct_resources", "distinct_start_time", "distinct_end_time"

// Query is the Handler of QueryPath.
func (s *Service) Query(ctx context.Context, r Request) (Reply, error) {
	if s.PuppetDB != nil && !r.Relayed {
		return s.PuppetDB.Relay(ctx, r.Method, QueryPath+r.Path, r.Params, r.Body)
	}
	p, err := readParameters(r)
	if err != nil {
		return refuse(err, "")
	}
	answer, err := s.answer(ctx, r.Path, p)
	if err != nil {
		pql, _ := p.get("query").(value.String)
		return refuse(err, string(pql))
	}
	reply := Reply{Status: http.StatusOK, ContentType: jsonType, Body: answer.JSON}
	if p.flag("include_total") {
		reply.Records = strconv.FormatInt(answer.Total, 10)
	}
	if p.flag("pretty") {
		var indented bytes.Buffer
		err = json.Indent(&indented, reply.Body, "", "  ")
		reply.Body = indented.Bytes()
	}
	return reply, err
}

func (s *Service) answer(ctx context.Context, path string, p parameters) (answer store.Answer, err error) {
	t, err := readPath(path)
	if err != nil {
		return answer, err
	}
	q, err := s.question(t, p)
	if err != nil {
		return answer, err
	}
	if t.parent != nil && !t.single {
		if err := s.checkExists(ctx, *t.parent); err != nil {
			return answer, err
		}
	}
	switch t.entity {
	case eventCounts:
		return s.countEvents(ctx, q, p)
	case aggregateCounts:
		return s.aggregateCounts(ctx, q, p)
	}
	if answer, err = s.Store.Ask(ctx, q); err != nil {
		return answer, err
	}
	answer.JSON, err = t.reshape(answer.JSON)
	return answer, err
}

// question reads a request's query and its paging.
func (s *Service) question(t target, p parameters) (q store.Question, err error) {
	q.QueryLimits, q.WantsTotal = s.Limits, p.flag("include_total")
	entity, others := t.entity, []string(nil)
	switch entity {
	case eventCounts, aggregateCounts:
		entity, others = "events", []string{"summarize_by", "count_by", "counts_filter", distinct, distinctStart, distinctEnd}
	case "events":
		others = []string{distinct, distinctStart, distinctEnd}
	}
	err = p.allow(others...)
	switch {
	case err != nil:
	case entity != "":
		q.Query, err = query.ParseOn(entity, p.get("query"))
	case p.has("query"):
		q.Query, err = query.Parse(p.get("query"))
	default:
		err = badRequest("the parameter query is missing")
	}
	if err != nil {
		return q, err
	}
	q.Restrict(t.filters...)
	if !t.showsInactive() {
		querysql.OnlyActive(q.Query)
	}
	if t.part != "" {
		q.Columns = query.From(entity, t.part).Columns
	} else if entity == "fact_names" {
		q.OrderBy = []query.Order{{Field: query.Named("name")}}
	}
	// A client may ask for less time than the server allows, but not for more.
	seconds, _ := strconv.ParseFloat(p.get("timeout").String(), 64)
	if seconds > 0 && seconds < q.Timeout.Seconds() {
		q.Timeout = time.Duration(seconds * float64(time.Second))
	}
	if q.Distinct, err = readWindow(p); err != nil {
		return q, err
	}
	return q, p.page(&q.Page)
}

func readWindow(p parameters) (*querysql.Window, error) {
	if !p.flag(distinct) {
		return nil, nil
	}
	start, startErr := record.ParseTime(p.get(distinctStart).String())
	end, endErr := record.ParseTime(p.get(distinctEnd).String())
	if startErr != nil || endErr != nil {
		return nil, badRequest("%s needs a time in both %s and %s", distinct, distinctStart, distinctEnd)
	}
	return &querysql.Window{Start: start, End: end}, nil
}

func (s *Service) checkExists(ctx context.Context, p parent) error {
	q := query.From(p.entity, p.key).Restrict(query.Is(p.key, p.name))
	answer, err := s.Store.Ask(ctx, store.Question{Request: querysql.Request{Query: q}, QueryLimits: s.Limits})
	if err == nil && string(answer.JSON) == "[]" {
		return unknown{p.word, p.name}
	}
	return err
}

// reshape turns rows into what the few paths give that are not a list of rows.
func (t target) reshape(rows []byte) ([]byte, error) {
	switch {
	case t.single && string(rows) == "[]":
		return nil, unknown{t.parent.word, t.parent.name}
	case t.part != "":
		return []byte(rawjson.Dig(string(rows), "0", t.part, "data")), nil
	case t.single:
		return []byte(rawjson.Dig(string(rows), "0")), nil
	case t.entity != "fact_names":
		return rows, nil
	}
	return mapRows(rows, func(row string) string { return cmp.Or(rawjson.Dig(row, "name"), row) }), nil
}

// mapRows returns an array of what a function makes of each row.
func mapRows(rows []byte, convert func(row string) string) []byte {
	out := []byte{'['}
	for _, row := range rawjson.Members(string(rows)) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(out, convert(row)...)
	}
	return append(out, ']')
}

// Ask answers PQL or an AST as the root of the API does, with a JSON array. A fault of the query is an error that shows its place.
func (s *Service) Ask(ctx context.Context, q value.Value, forCompile bool) ([]byte, error) {
	if s.PuppetDB != nil {
		return s.PuppetDB.Query(ctx, q)
	}
	var answer store.Answer
	parsed, err := query.Parse(q)
	if err == nil {
		request := querysql.Request{Query: querysql.OnlyActive(parsed)}
		answer, err = s.Store.Ask(ctx, store.Question{Request: request, QueryLimits: s.Limits, ForCompile: forCompile})
	}
	return answer.JSON, query.Explained(err, q)
}
