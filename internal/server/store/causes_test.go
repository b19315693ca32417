package store

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"bunraku/internal/server/record"
)

// run stores a node's report of some hours after noon, whose version is "v" and that number.
func (f fleet) run(node string, hour int, status string, events ...record.Event) {
	f.Helper()
	_, err := f.SaveReport(f.Context(), record.Report{
		Stamp: stampOf(node, noon.Add(time.Duration(hour)*time.Hour)), Status: status, Version: fmt.Sprint("v", hour), Events: events, Body: fmt.Sprint(node, hour),
	})
	must(f.T, err)
}

func (f fleet) failCompile(node string, hour int, message string) {
	facts := record.Facts{Stamp: stampOf(node, noon.Add(time.Duration(hour)*time.Hour))}
	must(f.T, f.SaveFailure(f.Context(), facts, message+" on node "+node, fmt.Sprint("v", hour)))
}

// expectGroups takes each group as "TITLE MESSAGE: NODE@VERSION*STREAK ...".
func (f fleet) expectGroups(scope Scope, want ...string) {
	f.Helper()
	groups, total, err := f.Groups(f.Context(), scope, 10, 0)
	must(f.T, err)
	var got []string
	for _, g := range groups {
		incidents, err := f.Incidents(f.Context(), scope, g.ID, 10, 0)
		must(f.T, err)
		line := strings.TrimSpace(g.Title+" "+g.Message) + ":"
		for _, i := range incidents {
			line += fmt.Sprintf(" %s@%s*%d", i.Node, i.Version, i.Streak)
		}
		if g.Nodes != len(incidents) || !g.Began.Equal(incidents[0].Began) {
			f.Errorf("%+v does not sum up %+v", g, incidents)
		}
		got = append(got, line)
	}
	if total != len(want) || strings.Join(got, "\n") != strings.Join(want, "\n") {
		f.Errorf("%+v: got %d: %q, want %q", scope, total, got, want)
	}
}

func eventOf(status, title, message string) record.Event {
	return record.Event{Status: status, ResourceType: "File", ResourceTitle: title, Property: "ensure", Message: message, Path: "[]", Old: "null", New: "null"}
}

func checkFailures(f fleet) {
	full := func(node string, pid int) record.Event {
		return eventOf("failure", "/ssl/"+node+".pem", fmt.Sprintf("no room for /tmp/f%d.lock", pid))
	}
	f.run("a", 1, "failed", full("a", 1111))
	f.run("a", 2, "unchanged")
	f.run("b", 3, "failed", full("b", 2222), full("b", 3333))
	f.run("a", 4, "failed", full("a", 4444))
	f.run("b", 5, "failed", full("b", 5555))
	f.run("b", 0, "failed", full("b", 6666), eventOf("failure", "late", "it came out of order"))
	const group = "/ssl/<node>.pem no room for /tmp/f1111.lock:"
	f.expectGroups(Scope{}, group+" b@v3*2 a@v4*1")
	f.expectGroups(Scope{Environment: "other"})
	must(f.T, f.Deactivate(f.Context(), "b", noon))
	f.expectGroups(Scope{Environment: "production"}, group+" a@v4*1")
	f.run("a", 6, "changed")

	f.failCompile("c", 1, "Syntax error (file: /site.pp, line: 3, column: 1)")
	f.failCompile("c", 2, "Syntax error (file: /site.pp, line: 4, column: 1)")
	f.run("c", 2, "failed")
	f.expectGroups(Scope{}, "Syntax error: c@v1*2")
	f.failCompile("c", 3, "Unknown class")
	f.failCompile("c", 4, "Syntax error (file: /site.pp, line: 4, column: 1)")
	f.expectGroups(Scope{}, "Syntax error: c@v4*1")
	f.sendCatalog("c", noon.Add(5*time.Hour))
	f.run("c", 5, "unchanged")
	f.expectGroups(Scope{})
}

func checkChanges(f fleet) {
	drift := eventOf("success", "drifts", "")
	drift.Corrective = true
	f.run("a", 0, "changed", eventOf("success", "old", ""), drift)
	f.run("a", 1, "changed", drift, eventOf("skipped", "skipped", ""))
	f.run("a", 2, "changed", drift, eventOf("success", "new", ""))
	f.run("b", 2, "unchanged", eventOf("noop", "held", ""))
	since := noon.Add(time.Hour)
	f.expectGroups(Scope{Changes: record.Intended, Since: since}, "new: a@v2*1")
	f.expectGroups(Scope{Changes: record.Corrective, Since: since}, "drifts: a@v0*3")
	f.expectGroups(Scope{Changes: record.Pending, Since: since}, "held: b@v2*1")
	f.expectGroups(Scope{Streak: 3}, "drifts: a@v0*3")
	f.run("a", 3, "unchanged")
	f.run("a", 3, "unchanged") // An agent may send a report twice.
	f.expectGroups(Scope{Streak: 3})

	counts, err := f.RunCounts(f.Context(), "production", noon.Add(3*time.Hour))
	if len(counts) != 1 || counts[0].Outcome != "unchanged" || counts[0].Runs != 1 {
		f.Errorf("the last hour has %v: %v", counts, err)
	}
	runs, err := f.Runs(f.Context(), RunFilter{Outcome: "changed", Environment: "production", From: since, To: noon.Add(day)}, 1, 1)
	if len(runs) != 1 || runs[0].Version != "v1" || runs[0].Node != "a" || runs[0].Events != 2 {
		f.Errorf("the second of the changed runs is %+v: %v", runs, err)
	}
	_, err = f.ExpireReports(f.Context(), noon.Add(3*day))
	must(f.T, err)
	f.expectRows(map[string]int{"run_counts": 0, "causes": 0, "incidents": 0})
}

func checkSurveys(f fleet) {
	f.sendFacts("a", noon, `{"os":1,"rack":2}`)
	f.sendFacts("b", noon, `{"rack":3,"os":4}`)
	f.sendFacts("c", noon, `{"os":5}`)
	uses, err := f.FactUses(f.Context(), "")
	if fmt.Sprint(uses) != "[{os 3} {rack 2}]" {
		f.Errorf("the facts are %v: %v", uses, err)
	}
	for _, node := range []string{"a", "b", "c"} {
		f.sendCatalog(node, noon, resource("File", "shared", "{}"), resource("File", node, "{}"))
	}
	held, err := f.ResourcesOf(f.Context(), []string{"a", "b"})
	if len(held) != 3 {
		f.Errorf("two nodes have %v: %v", held, err)
	}
}

func checkLogins(f fleet) {
	ctx, later := f.Context(), noon.Add(time.Hour)
	refused := func(what string, err error) {
		if !errors.Is(err, ErrNotFound) {
			f.Errorf("%s: %v", what, err)
		}
	}
	link, err := f.NewLoginLink(ctx, "ada", noon, noon.Add(time.Minute))
	must(f.T, err)
	_, err = f.Login(ctx, link, noon)
	refused("a link as a login", err)
	_, err = f.StartLogin(ctx, link, noon.Add(time.Minute), later)
	refused("an expired link", err)
	token, err := f.StartLogin(ctx, link, noon, later)
	must(f.T, err)
	_, err = f.StartLogin(ctx, link, noon, later)
	refused("a used link", err)
	_, err = f.StartLogin(ctx, token, noon, later.Add(day))
	refused("a login as a link", err)
	_, err = f.Login(ctx, token, later)
	refused("an expired login", err)
	login, err := f.Login(ctx, token, noon)
	must(f.T, err)
	must(f.T, f.RevokeLogin(ctx, login.ID))
	_, err = f.Login(ctx, token, noon)
	refused("a revoked login", err)
}
