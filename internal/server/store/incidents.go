package store

import (
	"context"
	"time"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
)

// An incident is the latest time that one node met one cause. Its streak counts the runs in a row
// that did, and it keeps the time and the code's version of the first of those. A run that meets
// no cause writes nothing here: an incident is over once its report is not the node's latest.
//
// A failed compile has no report, so its incident has noReport, and the node's row names its cause.
const noReport = 0

// occasion is the run or compile in which a node met some causes.
type occasion struct {
	record.Stamp
	node, report int64
	version      string
}

const insertIncident = `INSERT INTO incidents (cause, node, report, environment, line, happened, streak, began, version)
	VALUES (?1, ?2, ?3, ?4, ?5, ?6, 1, ?6, ?7) ON CONFLICT (cause, node) DO UPDATE SET report = ?3, environment = ?4, line = ?5, happened = ?6,
	streak = CASE WHEN incidents.report = ?8 THEN incidents.streak + 1 ELSE 1 END,
	began = CASE WHEN incidents.report = ?8 THEN incidents.began ELSE ?6 END,
	version = CASE WHEN incidents.report = ?8 THEN incidents.version ELSE ?7 END
	WHERE incidents.report <> ?3 AND ?9 OR incidents.report = 0`

// noteIncident continues the streak of an incident whose report is previous. Unless the occasion is the node's latest, it changes none.
func (tx Tx) noteIncident(ctx context.Context, o occasion, cause, line, previous int64, latest bool) error {
	return tx.exec(ctx, insertIncident, cause, o.node, o.report, o.Environment, line, o.Received.UnixMicro(), o.version, previous, latest)
}

func (tx Tx) shareCauses(ctx context.Context, causes []record.Cause, at time.Time) ([]sharedRow, error) {
	digests := make([]string, len(causes))
	for i, c := range causes {
		digests[i] = digestOf(c.Key()...)
	}
	return tx.share(ctx, "causes", "kind, type, title, message, file", digests, at.Truncate(day).Add(day).UnixMicro(), func(i int) []any {
		c := causes[i]
		return []any{string(c.Kind), c.Type, c.Title, c.Message, c.File}
	})
}

// noteReport must come before the report is made the node's latest.
func (tx Tx) noteReport(ctx context.Context, node, report int64, r record.Report) error {
	causes := r.Causes()
	if len(causes) == 0 {
		return nil
	}
	type run struct{ report, produced int64 }
	previous, err := one(ctx, tx.conn, func(p *run) []any { return []any{&p.report, &p.produced} }, "SELECT latest_report, report_produced FROM nodes WHERE id = ?1", node)
	if err != nil {
		return err
	}
	rows, err := tx.shareCauses(ctx, causes, r.Received)
	for i, row := range rows {
		o := occasion{r.Stamp, node, report, r.Version}
		if causes[i].Kind == record.FailedRun && r.CachedCatalog == "on_failure" {
			o.version = "" // The report has that of the cached catalog, which is not at fault.
		}
		if err := tx.noteIncident(ctx, o, row.id, causes[i].Line, previous.report, previous.produced <= r.Produced.UnixMicro()); err != nil {
			return err
		}
	}
	return err
}

// noteFailedCompile keeps why a node got no catalog, until it gets one.
func (tx Tx) noteFailedCompile(ctx context.Context, node int64, stamp record.Stamp, message, version string) error {
	cause := record.CauseOfError(record.FailedCompile, stamp.Node, message)
	rows, err := tx.shareCauses(ctx, []record.Cause{cause}, stamp.Received)
	if err != nil {
		return err
	}
	previous, err := one(ctx, tx.conn, single[int64], "SELECT CASE WHEN failure IS NOT NULL AND failure_cause = ?2 THEN 0 ELSE -1 END FROM nodes WHERE id = ?1", node, rows[0].id)
	if err == nil {
		err = tx.noteIncident(ctx, occasion{stamp, node, noReport, rawjson.Clean(version)}, rows[0].id, cause.Line, previous, true)
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, "UPDATE nodes SET failure = ?2, failure_cause = ?3 WHERE id = ?1", node, record.ShortError(message), rows[0].id)
}

// expireSummaries deletes the counts of runs from before a time, and the causes that no node has met since.
func (s *Store) expireSummaries(ctx context.Context, before time.Time) error {
	_, err := s.write(ctx, "DELETE FROM run_counts WHERE hour < ?1", before.Truncate(time.Hour).UnixMicro())
	for more := true; more && err == nil; {
		// One cause may have an incident for every node.
		err = s.update(ctx, func(tx Tx) error {
			ids, err := all(ctx, tx.conn, single[int64], "DELETE FROM causes WHERE id IN (SELECT id FROM causes WHERE used < ?1 LIMIT 10) AND used < ?1 RETURNING id", before.UnixMicro())
			more = len(ids) > 0
			if err != nil {
				return err
			}
			return tx.execFor(ctx, "DELETE FROM incidents WHERE cause IN %s", ids)
		})
	}
	return err
}
