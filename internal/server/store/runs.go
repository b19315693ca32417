package store

import (
	"context"
	"fmt"
	"time"

	"bunraku/internal/server/record"
)

// countShards spreads an hour's count over rows, since PostgreSQL locks a row until its transaction is on the disk.
const countShards = 16

// RunCount is how many runs had one outcome in one hour.
type RunCount struct {
	Hour time.Time
	// Outcome is "failed", "changed", "pending" or "unchanged".
	Outcome string
	Runs    int
}

func outcomeOf(r record.Report) string {
	switch {
	case r.Status == "failed" || r.CachedCatalog == "on_failure":
		return "failed"
	case r.Status == "changed":
		return "changed"
	case r.NoopPending:
		return "pending"
	}
	return "unchanged"
}

// countRun adds a report to its hour. Converted ones come many to a transaction, and have a shard apart so that they cannot deadlock with new ones.
func (tx Tx) countRun(ctx context.Context, node int64, r record.Report, converted bool) error {
	var shard int64
	if converted {
		shard = countShards
	} else if tx.postgres {
		shard = node % countShards
	}
	return tx.exec(ctx, `INSERT INTO run_counts (hour, environment, outcome, shard, runs) VALUES (?1, ?2, ?3, ?4, 1)
		ON CONFLICT (hour, environment, outcome, shard) DO UPDATE SET runs = run_counts.runs + 1`,
		r.Received.Truncate(time.Hour).UnixMicro(), storedName(r.Environment), outcomeOf(r), shard)
}

// RunCounts returns the runs of each hour from a time on, in one environment or, for "", in all.
func (s *Store) RunCounts(ctx context.Context, environment string, since time.Time) ([]RunCount, error) {
	return all(ctx, s.conn, func(c *RunCount) []any { return []any{instant{&c.Hour}, &c.Outcome, &c.Runs} },
		"SELECT hour, outcome, CAST(sum(runs) AS BIGINT) FROM run_counts WHERE hour >= ?1 AND ?2 IN ('', environment) GROUP BY hour, outcome",
		since.UnixMicro(), storedName(environment))
}

const (
	// outcome is outcomeOf, for a row of reports. It is indexed, so it never changes.
	outcome = `CASE WHEN status = 'failed' OR cached_catalog = 'on_failure' THEN 'failed' WHEN status = 'changed' THEN 'changed'
		WHEN noop_pending THEN 'pending' ELSE 'unchanged' END`
	// eventful holds for the few runs that the index has.
	eventful = outcome + " <> 'unchanged'"
)

// Run is a report as the console lists it.
type Run struct {
	ID, Node, Environment, Outcome string
	Version, Error, Job            string
	Received, Start, End           time.Time
	Noop, Corrective, Cached       bool
	Events                         int
}

// RunFilter chooses runs. An empty field allows any.
type RunFilter struct {
	ID, Node, Environment, Outcome string
	// From is the earliest time of receipt, and To the first that is too late.
	From, To time.Time
}

// Runs returns a page of the runs that a filter allows, the latest first.
func (s *Store) Runs(ctx context.Context, f RunFilter, limit, offset int) ([]Run, error) {
	where, args := "TRUE", []any{}
	require := func(condition string, arg any) {
		if arg != nil {
			args = append(args, arg)
			where += " AND " + fmt.Sprintf(condition, len(args))
		}
	}
	require("id = ?%d", orNull(f.ID))
	require("node = (SELECT id FROM nodes WHERE name = ?%d)", orNull(f.Node))
	require("environment = ?%d", orNull(f.Environment))
	require(outcome+" = ?%d", orNull(f.Outcome))
	require("received >= ?%d", microsOrNull(f.From))
	require("received < ?%d", microsOrNull(f.To))
	if f.Outcome != "" && f.Outcome != "unchanged" && f.Node == "" {
		where += " AND " + eventful
	}
	return all(ctx, s.asking(), func(r *Run) []any {
		return []any{&r.ID, &r.Node, &r.Environment, &r.Outcome, &r.Version, &r.Error, &r.Job, instant{&r.Received}, instant{&r.Start}, instant{&r.End},
			&r.Noop, &r.Corrective, &r.Cached, &r.Events}
	}, fmt.Sprintf(`SELECT id, (SELECT name FROM nodes WHERE nodes.id = r.node), COALESCE(environment, ''), %s,
		COALESCE(version, ''), COALESCE(error, ''), COALESCE(job, ''), received, started, ended, noop, corrective, COALESCE(cached_catalog = 'on_failure', FALSE),
		(SELECT count(*) FROM events WHERE report = r.seq)
		FROM (SELECT * FROM reports WHERE %s ORDER BY received DESC, seq DESC LIMIT %d OFFSET %d) AS r ORDER BY received DESC, seq DESC`,
		outcome, where, limit, offset), args...)
}
