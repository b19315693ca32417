package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

// runOf returns an agent's report of 300 resources, with timings of its own.
func runOf(node string, at time.Time) string {
	random, statuses := rand.New(rand.NewPCG(uint64(at.Unix()), 1)), make([]string, 300)
	for i := range statuses {
		took := time.Duration(random.IntN(900_000))
		at = at.Add(took)
		statuses[i] = fmt.Sprintf(`"File[/%d]":{"title":"/%[1]d","resource_type":"File","evaluation_time":%s,"tags":["file"],"time":"%s+02:00","skipped":false,"events":[]}`,
			i, value.Float(took.Seconds()), at.Format(instantLayout))
	}
	return fmt.Sprintf(`{"host":%q,"status":"unchanged","logs":[],"resource_statuses":{%s},"noop":false}`, node, strings.Join(statuses, ","))
}

func (f fleet) saveRun(node string, at time.Time, text string) string {
	f.Helper()
	report, _ := record.ReadReport(stampOf(node, at), text) // an upgrade stores even what cannot be read
	id, err := f.SaveReport(f.Context(), report)
	must(f.T, err)
	return id
}

func (f fleet) bodyOf(id string) string {
	f.Helper()
	text, err := f.ReportBody(f.Context(), id)
	must(f.T, err)
	return string(text)
}

func checkReportBodies(f fleet) {
	now := time.Now()
	for _, text := range []string{runOf("a", now), "", "not JSON", " {\n\"resource_statuses\" : { \"x\" : 1 }, \"logs\": 5 }\n", `{"resource_statuses":[],"time":7}`} {
		got := f.bodyOf(f.saveRun("a", now, text))
		if got != text {
			f.Errorf("sent %.300s, and got %.300s", text, got)
		}
	}
	f.answer("reports {}")
	chunks, err := one(f.Context(), f.conn, single[int], "SELECT count(*) FROM report_chunks")
	must(f.T, err)
	f.saveRun("b", now, runOf("b", now.Add(time.Hour)))
	f.expectRows(map[string]int{"report_chunks": chunks})
}

func checkReportExpiry(f fleet) {
	now := time.Now()
	f.sendReport("a", now.Add(-20*day), "failed", "failure")
	f.saveRun("a", now.Add(-20*day), runOf("a", noon.Add(time.Hour)))
	const timed = `{"resource_statuses":{"x":{"evaluation_time":0.001234567,"time":"2027-01-01T12:00:00.987654321Z"}}}`
	aged, fresh := f.saveRun("a", now.Add(-2*day), timed), f.saveRun("a", now, runOf("a", noon))
	count, err := f.ExpireReports(f.Context(), now.Add(-14*day))
	if count != 2 || err != nil {
		f.Errorf("%d expired: %v", count, err)
	}
	if f.bodyOf(fresh) != runOf("a", noon) {
		f.Error("a report lost what it shared with one that expired")
	}
	if got, want := f.bodyOf(aged), `{"resource_statuses":{"x":{"evaluation_time":0.001,"time":"2027-01-01T12:00:00.987000000Z"}}}`; got != want {
		f.Errorf("after a day it is %s, want %s", got, want)
	}
	_, err = f.ExpireReports(f.Context(), now.Add(2*day))
	must(f.T, err)
	f.expectRows(map[string]int{"reports": 0, "report_bodies": 0, "report_timings": 0, "report_chunks": 0, "report_labels": 0, "events": 0, "event_details": 0})
}

func FuzzTimings(f *testing.F) {
	f.Add(`{"evaluation_time":1.5e-05,"time":"2027-01-01T12:00:00.987654321Z","time":"2027-01-01T1:00:00.987654321+01:00"}`)
	f.Add(`time":0.30000000000000004,time":-0.0,time":1.50,time":null,time":"2027-01-01T12:00:00,987654321",time":"2027-01-01T12:00:00.+87654321"time":`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, instantMark+durationMark+floatMark) {
			return // it is not JSON, so it is never cut
		}
		got, err := cutTimings(text).restore(nil)
		if string(got) != text || err != nil {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	})
}
