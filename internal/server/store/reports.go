package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"bunraku/internal/server/querysql"
	"bunraku/internal/server/record"
)

const (
	// batchSize is how many rows one transaction deletes, so that other writers are not held up.
	batchSize = 500
	day       = 24 * time.Hour
	// keepTimings is how long the times within a report's resource_statuses stay exact.
	keepTimings = day
)

// Report describes the report of one run.
type Report struct {
	ID          string    `json:"id"`
	Node        string    `json:"node"`
	Received    time.Time `json:"received"`
	Environment string    `json:"environment"`
	// Status is the agent's, but "failed" for a run on a cached catalog.
	Status string `json:"status"`
	Noop   bool   `json:"noop"`
	// Job is what the agent was given as --job-id.
	Job string `json:"job_id,omitempty"`
	// Version is the code's, and Error the first in the log.
	Version string `json:"configuration_version,omitempty"`
	Error   string `json:"error,omitempty"`
}

// ReportFilter chooses reports. An empty field allows any.
type ReportFilter struct {
	Node, Status, Job string
	Since             time.Time
	Limit             int
}

// SaveReport stores a report and returns its ID, which comes from its content:
// an agent that got no answer may send it again, and it is kept once.
func (s *Store) SaveReport(ctx context.Context, r record.Report) (string, error) {
	id, packed := contentID([]byte(r.Body)), packReport(r)
	return id, s.update(ctx, func(tx Tx) error {
		node, err := tx.touch(ctx, r.Stamp, false)
		if err != nil {
			return err
		}
		return tx.insertReport(ctx, node.id, id, r, packed, r.Received.Add(keepTimings).UnixMicro())
	})
}

func contentID(content []byte) string {
	all := sha256.Sum256(content)
	return hex.EncodeToString(all[:12])
}

// insertReport keeps the report's exact timings until a time or, if that is 0, for as long as the report.
func (tx Tx) insertReport(ctx context.Context, node int64, id string, r record.Report, packed packedReport, exactUntil int64) error {
	seq, err := one(ctx, tx.conn, single[int64], `INSERT INTO reports (id, node, received, produced, started, ended, status, environment, noop, noop_pending,
		corrective, cached_catalog, type, format, puppet_version, version, producer, transaction_uuid, catalog_uuid, code_id, job, error)
		VALUES (`+reportPlaceholders+`) ON CONFLICT (id) DO NOTHING RETURNING seq`,
		id, node, r.Received.UnixMicro(), r.Produced.UnixMicro(), r.Start.UnixMicro(), r.End.UnixMicro(), r.Status, orNull(r.Environment), r.Noop, r.NoopPending,
		r.Corrective, orNull(r.CachedCatalog), r.Type, orNull(r.Format), orNull(r.PuppetVersion), orNull(r.Version), orNull(r.Producer),
		orNull(r.TransactionUUID), orNull(r.CatalogUUID), orNull(r.CodeID), orNull(r.JobID), orNull(r.Error))
	if errors.Is(err, ErrNotFound) {
		return nil // it is here already
	} else if err != nil {
		return err
	}
	// Rounded up, so that a shared row is written once a day at most.
	used := r.Received.Truncate(day).Add(day).UnixMicro()
	_, err = tx.share(ctx, "report_labels", "environment, producer", []string{digestOf(r.Environment, r.Producer)}, used,
		func(int) []any { return []any{orNull(r.Environment), orNull(r.Producer)} })
	if err == nil {
		err = tx.insertBody(ctx, seq, packed, used, exactUntil)
	}
	if err == nil {
		err = tx.insertEvents(ctx, seq, r.Events, used)
	}
	if err == nil {
		err = tx.noteReport(ctx, node, seq, r)
	}
	if err == nil {
		err = tx.countRun(ctx, node, r, exactUntil == 0)
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, "UPDATE nodes SET latest_report = ?2, report_produced = ?3 WHERE id = ?1 AND report_produced <= ?3", node, seq, r.Produced.UnixMicro())
}

var reportPlaceholders = placeholders(22)

func (tx Tx) insertEvents(ctx context.Context, report int64, events []record.Event, used int64) error {
	digests := make([]string, len(events))
	for i, e := range events {
		digests[i] = digestOf(e.Status, e.ResourceType, e.ResourceTitle, e.Property, e.Name, strconv.FormatBool(e.Corrective),
			e.File, strconv.FormatInt(e.Line, 10), e.Path, e.Message, e.Old, e.New)
	}
	const columns = "status, type, title, property, name, corrective, class, file, line, path, message, old_value, new_value"
	details, err := tx.share(ctx, "event_details", columns, digests, used, func(i int) []any {
		e := events[i]
		return []any{e.Status, e.ResourceType, e.ResourceTitle, orNull(e.Property), orNull(e.Name), e.Corrective,
			orNull(e.Class), orNull(e.File), orNull(e.Line), e.Path, orNull(e.Message), e.Old, e.New}
	})
	for i, detail := range details {
		err := tx.exec(ctx, "INSERT INTO events (report, position, detail, happened) VALUES (?1, ?2, ?3, ?4)", report, i, detail.id, events[i].Time.UnixMicro())
		if err != nil {
			return err
		}
	}
	return err
}

// Reports returns the reports that a filter allows, the latest first.
func (s *Store) Reports(ctx context.Context, f ReportFilter) ([]Report, error) {
	query := `SELECT r.id, n.name, r.received, COALESCE(r.environment, ''), ` + querysql.RunStatus + `, r.noop,
		COALESCE(r.job, ''), COALESCE(r.version, ''), COALESCE(r.error, '') FROM reports r JOIN nodes n ON n.id = r.node WHERE TRUE`
	var args []any
	for _, test := range [][2]string{{"n.name", f.Node}, {querysql.RunStatus, f.Status}, {"r.job", f.Job}} {
		if column, wanted := test[0], test[1]; wanted != "" {
			args = append(args, wanted)
			query += fmt.Sprintf(" AND %s = ?%d", column, len(args))
		}
	}
	if !f.Since.IsZero() {
		args = append(args, f.Since.UnixMicro())
		query += fmt.Sprint(" AND r.received >= ?", len(args))
	}
	query += " ORDER BY r.received DESC, r.seq DESC"
	if f.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", f.Limit)
	}
	return all(ctx, s.conn, func(r *Report) []any {
		return []any{&r.ID, &r.Node, instant{&r.Received}, &r.Environment, &r.Status, &r.Noop, &r.Job, &r.Version, &r.Error}
	}, query, args...)
}

// ExpireReports deletes the reports received before a time, with what only they used, and counts them.
// It also drops the finest timings of those that are over a day old. It works even on a full disk.
func (s *Store) ExpireReports(ctx context.Context, before time.Time) (int64, error) {
	return s.makingRoom(ctx, func() (int64, error) { return s.expireReports(ctx, before) })
}

func (s *Store) expireReports(ctx context.Context, before time.Time) (int64, error) {
	total, err := s.expireUnconverted(ctx, before)
	for more := true; more && err == nil; {
		var ids []int64
		err = s.update(ctx, func(tx Tx) (err error) {
			ids, err = tx.deleteOldReports(ctx, before)
			return err
		})
		if err == nil {
			total += int64(len(ids))
		}
		more = len(ids) > 0
	}
	for _, table := range []string{"report_chunks", "event_details", "report_labels"} {
		if err == nil {
			_, err = s.deleteBefore(ctx, table, "id", "used", before)
		}
	}
	if err == nil {
		err = s.expireSummaries(ctx, before)
	}
	if err == nil {
		_, err = s.deleteBefore(ctx, "report_timings", "report", "expires", time.Now())
	}
	return total, err
}

func (tx Tx) deleteOldReports(ctx context.Context, before time.Time) ([]int64, error) {
	ids, err := all(ctx, tx.conn, single[int64], "DELETE FROM reports WHERE seq IN (SELECT seq FROM reports WHERE received < ?1 LIMIT ?2) RETURNING seq", before.UnixMicro(), batchSize)
	for _, table := range []string{"report_bodies", "report_timings", "events"} {
		if err == nil {
			err = tx.execFor(ctx, "DELETE FROM "+table+" WHERE report IN %s", ids)
		}
	}
	return ids, err
}

// deleteBefore deletes, in batches, the rows of a table whose column has an earlier time.
func (s *Store) deleteBefore(ctx context.Context, table, key, column string, before time.Time) (total int64, err error) {
	// The outer test is for a row that another transaction changes meanwhile.
	statement := fmt.Sprintf("DELETE FROM %[1]s WHERE %[2]s IN (SELECT %[2]s FROM %[1]s WHERE %[3]s < ?1 LIMIT ?2) AND %[3]s < ?1", table, key, column)
	for {
		count, err := s.write(ctx, statement, before.UnixMicro(), batchSize)
		total += count
		if count == 0 {
			return total, err
		}
	}
}
