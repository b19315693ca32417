package querysql

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bunraku/internal/query"
)

// Counts asks how many events of each status each subject has.
type Counts struct {
	// Subject is "certname", "containing_class" or "resource".
	Subject string
	// ByNode counts the nodes that have such an event, and not the events.
	ByNode bool
	// Filter, if not nil, is a condition on the counts.
	Filter query.Condition
}

// Window is a span of time, with both of its ends.
type Window struct{ Start, End time.Time }

// CountNames are the columns of counts that follow the subject's. Each counts one of countedStatuses.
var (
	CountNames      = []string{"successes", "failures", "noops", "skips"}
	countedStatuses = []string{"success", "failure", "noop", "skipped"}
)

// counts returns an entity whose rows are the counts of the events that a query finds, and the query to ask of it.
func (b *builder) counts(events *entity, q *query.Query, counts Counts) (*entity, *query.Query, error) {
	subject := []string{counts.Subject}
	switch counts.Subject {
	case "resource":
		subject = []string{"resource_type", "resource_title"}
	case "certname", "containing_class":
	default:
		return nil, nil, query.Errorf(0, "summarize_by must be certname, containing_class or resource, not %.100q", counts.Subject)
	}
	source, err := b.source(events, q.Where)
	if err != nil {
		return nil, nil, err
	}
	counted := &entity{name: "event-counts"}
	var keys, columns []string
	for _, name := range subject {
		f := events.field(name)
		keys, columns = append(keys, f.sql), append(columns, f.sql+" AS "+f.name)
		counted.fields = append(counted.fields, plain(f.name, Text, "c."+f.name))
	}
	each := "count(CASE d.status WHEN '%s' THEN 1 END) AS %s"
	if counts.ByNode {
		each = "count(DISTINCT CASE d.status WHEN '%s' THEN n.id END) AS %s"
	}
	for i, name := range CountNames {
		columns = append(columns, fmt.Sprintf(each, countedStatuses[i], name))
		counted.fields = append(counted.fields, plain(name, Number, "c."+name))
	}
	counted.tables = []string{fmt.Sprintf("(SELECT %s %s GROUP BY %s) AS c", strings.Join(columns, ", "), source, strings.Join(keys, ", "))}
	return counted, &query.Query{Where: counts.Filter, Page: q.Page}, nil
}

// latestEvents returns the entity of events, with only the latest of each kind within a window.
func (b *builder) latestEvents(events *entity, w Window) *entity {
	within := fmt.Sprintf("e.happened BETWEEN %s AND %s", b.bind(w.Start.UnixMicro()), b.bind(w.End.UnixMicro()))
	ranked := "SELECT e.report, e.position, row_number() OVER (PARTITION BY r.node, d.type, d.title, d.property, d.name ORDER BY e.happened DESC) AS place " +
		from(events.reversed, append(slices.Clone(events.links), within))
	latest := *events
	latest.links = append(slices.Clone(events.links), "(e.report, e.position) IN (SELECT report, position FROM ("+ranked+") AS ranked WHERE place = 1)")
	return &latest
}
