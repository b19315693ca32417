package queryapi

import (
	"context"
	"fmt"
	"strings"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/store"
)

// askCounts returns a row of counts for each subject.
func (s *Service) askCounts(ctx context.Context, q store.Question, p parameters, subject string) (store.Answer, error) {
	countBy := p.get("count_by").String()
	switch {
	case subject == "":
		return store.Answer{}, badRequest("the parameter summarize_by is missing")
	case countBy != "" && countBy != "resource" && countBy != "certname":
		return store.Answer{}, badRequest("count_by must be resource or certname, not %.100q", countBy)
	}
	filter, err := query.ParseOn("", p.get("counts_filter"))
	if err != nil {
		return store.Answer{}, badRequest("counts_filter: %v", err)
	}
	q.Counts = &querysql.Counts{Subject: subject, ByNode: countBy == "certname", Filter: filter.Where}
	return s.Store.Ask(ctx, q)
}

func (s *Service) countEvents(ctx context.Context, q store.Question, p parameters) (store.Answer, error) {
	kind := p.get("summarize_by").String()
	answer, err := s.askCounts(ctx, q, p, kind)
	answer.JSON = mapRows(answer.JSON, func(row string) string {
		subject := `{"title":` + rawjson.Dig(row, kind) + "}"
		if kind == "resource" {
			subject = `{"type":` + rawjson.Dig(row, "resource_type") + `,"title":` + rawjson.Dig(row, "resource_title") + "}"
		}
		text := fmt.Sprintf(`{"subject_type":%q,"subject":%s`, kind, subject)
		for _, name := range querysql.CountNames {
			text += fmt.Sprintf(",%q:%s", name, rawjson.Dig(row, name))
		}
		return text + "}"
	})
	return answer, err
}

// aggregateCounts tells, for each kind of subject, how many have an event of each status.
func (s *Service) aggregateCounts(ctx context.Context, q store.Question, p parameters) (store.Answer, error) {
	kinds := strings.Split(p.get("summarize_by").String(), ",")
	if len(kinds) > 3 {
		return store.Answer{}, badRequest("summarize_by takes each of certname, containing_class and resource once at most")
	}
	var rows []string
	for _, kind := range kinds {
		answer, err := s.askCounts(ctx, q, p, kind)
		if err != nil {
			return answer, err
		}
		total, subjects := 0, map[string]int{}
		for _, row := range rawjson.Members(string(answer.JSON)) {
			total++
			for name, count := range rawjson.Members(row) {
				if count != "0" {
					subjects[name]++
				}
			}
		}
		text := fmt.Sprintf(`{"summarize_by":%q,"total":%d`, kind, total)
		for _, name := range querysql.CountNames {
			text += fmt.Sprintf(",%q:%d", name, subjects[name])
		}
		rows = append(rows, text+"}")
	}
	return store.Answer{JSON: []byte("[" + strings.Join(rows, ",") + "]"), Total: int64(len(rows))}, nil
}
