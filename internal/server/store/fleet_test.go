package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/record"
	"bunraku/internal/value"
)

// fleet is a store under test. The checks of this package take one, so that both databases get the same.
type fleet struct {
	*testing.T
	*Store
}

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// fleetChecks are what each database must pass. Each starts from an empty one.
var fleetChecks = map[string]func(fleet){
	"queries": checkQueries, "faults": checkFaults, "limits": checkLimits, "largest queries": checkLargestQueries, "secrets": checkSecrets, "odd text": checkOddText,
	"sharing": checkSharing, "catalogs at random": checkRandomCatalogs, "facts at random": checkRandomFacts, "writers": checkConcurrentWriters,
	"late commands": checkLateCommands, "silence": checkSilence, "report bodies": checkReportBodies, "report expiry": checkReportExpiry,
	"failures": checkFailures, "changes": checkChanges, "surveys": checkSurveys, "logins": checkLogins,
}

func TestTheFleetInSQLite(t *testing.T) {
	checkFleets(t, func(t *testing.T) string { return t.TempDir() + "/db" })
}

func checkFleets(t *testing.T, emptyDatabase func(*testing.T) string) {
	for name, check := range fleetChecks {
		t.Run(name, func(t *testing.T) { check(openFleet(t, emptyDatabase(t))) })
	}
	t.Run("upgrade", func(t *testing.T) { checkUpgrade(t, emptyDatabase(t)) })
}

func openFleet(t *testing.T, location string) fleet {
	s, err := Open(t.Context(), location)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return fleet{t, s}
}

// body returns a command's body, which has some fields more than the usual ones.
func body(node string, at time.Time, fields string) string {
	return fmt.Sprintf(`{"certname":%q,"environment":"production","producer_timestamp":%q,%s}`, node, record.FormatTime(at), fields)
}

func (f fleet) sendFacts(node string, at time.Time, values string) {
	f.Helper()
	facts, err := record.ParseFacts(body(node, at, `"values":`+values), at)
	must(f.T, err)
	must(f.T, f.SaveFacts(f.Context(), facts))
}

func (f fleet) trySendCatalog(node string, at time.Time, edges string, resources ...string) error {
	catalog, err := record.ParseCatalog(body(node, at, `"version":"1","edges":[`+edges+`],"resources":[`+strings.Join(resources, ",")+`]`), at)
	if err != nil {
		return err
	}
	return f.SaveCatalog(f.Context(), catalog)
}

func (f fleet) sendCatalog(node string, at time.Time, resources ...string) {
	f.Helper()
	must(f.T, f.trySendCatalog(node, at, "", resources...))
}

// sendReport sends a run in which a file had an event of each of some statuses.
func (f fleet) sendReport(node string, at time.Time, status string, events ...string) {
	f.Helper()
	when, listed := record.FormatTime(at), make([]string, len(events))
	for i, event := range events {
		listed[i] = fmt.Sprintf(`{"status":%q,"timestamp":%q,"property":"mode","old_value":"0600","new_value":"0644","message":"m"}`, event, when)
	}
	report, err := record.ParseReport(body(node, at, fmt.Sprintf(`"status":%q,"start_time":%[2]q,"end_time":%[2]q,"configuration_version":"v1",
		"logs":[{"level":"err","source":"Puppet","message":"oh no","time":%[2]q}],"metrics":[{"category":"time","name":"total","value":1.5}],
		"resources":[{"resource_type":"File","resource_title":"/a","timestamp":%[2]q,"containment_path":["Stage[main]","Web","File[/a]"],"events":[%[3]s]}]`,
		status, when, strings.Join(listed, ","))), at)
	must(f.T, err)
	_, err = f.SaveReport(f.Context(), report)
	must(f.T, err)
}

func resource(typeName, title, parameters string) string {
	return fmt.Sprintf(`{"type":%q,"title":%q,"tags":["t1","t2"],"exported":false,"parameters":%s}`, typeName, title, parameters)
}

func exported(text string) string {
	return strings.Replace(text, `"exported":false`, `"exported":true`, 1)
}

func (f fleet) try(text string, limits QueryLimits) (string, error) {
	q, err := query.Parse(value.String(text))
	if err != nil {
		return "", err
	}
	answer, err := f.Ask(f.Context(), Question{Request: querysql.Request{Query: querysql.OnlyActive(q)}, QueryLimits: limits})
	return string(answer.JSON), err
}

func (f fleet) answer(text string) string {
	f.Helper()
	answer, err := f.try(text, QueryLimits{})
	if err != nil {
		f.Errorf("%.200s: %v", text, err)
	}
	return answer
}

// expect compares an answer, in which ' stands for ".
func (f fleet) expect(text, want string) {
	f.Helper()
	got := strings.ReplaceAll(f.answer(text), `"`, "'")
	if got != want {
		f.Errorf("%.200s\n got %s\nwant %s", text, got, want)
	}
}

// expectNodes checks which nodes, each named by one letter, have rows that a query finds.
func (f fleet) expectNodes(entity, filter, want string) {
	f.Helper()
	answer := f.answer(entity + "[certname] { " + filter + " order by certname }")
	got := strings.NewReplacer(`{"certname":"`, "", `"}`, "", ",", "", "[", "", "]", "").Replace(answer)
	if got != want {
		f.Errorf("%s { %.200s } finds %q, want %q", entity, filter, got, want)
	}
}

func (f fleet) expectFault(text string, limits QueryLimits, want string) {
	f.Helper()
	_, err := f.try(text, limits)
	fault, isFault := errors.AsType[*query.Error](err)
	if !isFault || !strings.Contains(fault.Message, want) {
		f.Errorf("%.200s gave %v, want %q", text, err, want)
	}
}

// expectRows checks how many rows some tables have.
func (f fleet) expectRows(want map[string]int) {
	f.Helper()
	for table, count := range want {
		got, err := one(f.Context(), f.conn, single[int], "SELECT count(*) FROM "+table)
		if got != count || err != nil {
			f.Errorf("%s has %d rows, want %d: %v", table, got, count, err)
		}
	}
}
