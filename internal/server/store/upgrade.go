package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bunraku/internal/server/pack"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
)

// Version 6 of the schema kept facts, exports and reports whole. Each batch of
// their conversion is a transaction that deletes what it has converted, so the
// work can be cut off at any point, and replicas can share it.
const (
	conversionBatch = 50
	// reportsAtOpening bounds the wait for a server to start. It converts the rest as it runs.
	reportsAtOpening = 5000
)

// convertAtOpening converts every node with its latest report, and the most recent of the other reports.
func (s *Store) convertAtOpening(ctx context.Context) error {
	converted, err := s.convert(ctx, "nodes", -1, Tx.convertNodes, "DROP TABLE released_nodes; DROP TABLE released_exports")
	if converted {
		_, err = s.convert(ctx, "reports", reportsAtOpening/conversionBatch, Tx.convertNewestReports, "DROP TABLE released_reports")
	}
	return err
}

// ConvertReports converts the reports of an earlier release that opening the database has left, the newest first.
func (s *Store) ConvertReports(ctx context.Context) error {
	_, err := s.convert(ctx, "reports", -1, Tx.convertNewestReports, "DROP TABLE released_reports")
	return err
}

// HasUnconvertedReports reports whether ConvertReports has work to do. Until it is done, lists lack the oldest reports.
func (s *Store) HasUnconvertedReports(ctx context.Context) (bool, error) {
	return s.isUnconverted(ctx, "reports")
}

func (c conn) isUnconverted(ctx context.Context, what string) (bool, error) {
	return c.exists(ctx, "SELECT 1 FROM unconverted WHERE name = ?1", what)
}

// convert runs up to some batches, or any number for -1, and finishes once one finds nothing. It reports whether there was anything to do.
func (s *Store) convert(ctx context.Context, what string, batches int, batch func(Tx, context.Context) (int, error), finish string) (bool, error) {
	due, err := s.isUnconverted(ctx, what)
	for more := due; more && err == nil && batches != 0; batches-- {
		err = s.Exclusively(ctx, func(tx Tx) (err error) {
			if more, err = tx.isUnconverted(ctx, what); !more {
				return err
			}
			count, err := batch(tx, ctx)
			if err != nil || count > 0 {
				return err
			}
			return errors.Join(tx.exec(ctx, finish), tx.exec(ctx, "DELETE FROM unconverted WHERE name = ?1", what))
		})
	}
	if err != nil {
		return false, fmt.Errorf("cannot convert the %s of an earlier release: %w", what, err)
	}
	return due, nil
}

// releasedNode is a row of version 6.
type releasedNode struct {
	Node
	facts []byte
}

func (tx Tx) convertNodes(ctx context.Context) (int, error) {
	nodes, err := all(ctx, tx.conn, func(n *releasedNode) []any {
		return []any{&n.Name, &n.Environment, instant{&n.FactsReceived}, instant{&n.Compiled}, instant{&n.Deactivated}, &n.facts}
	}, `DELETE FROM released_nodes WHERE name IN (SELECT name FROM released_nodes LIMIT ?1)
		RETURNING name, environment, facts_received, compiled, deactivated, facts`, conversionBatch)
	for _, n := range nodes {
		if err := tx.convertNode(ctx, n); err != nil {
			return 0, fmt.Errorf("%s: %w", n.Name, err)
		}
	}
	return len(nodes), err
}

func (tx Tx) convertNode(ctx context.Context, n releasedNode) error {
	id, err := one(ctx, tx.conn, single[int64], "INSERT INTO nodes (name, seen, deactivated) VALUES (?1, ?2, ?3) RETURNING id",
		n.Name, microsOrNull(n.FactsReceived), microsOrNull(n.Deactivated))
	if err != nil {
		return err
	}
	stamp := func(at time.Time) record.Stamp {
		return record.Stamp{Node: n.Name, Environment: n.Environment, Produced: at, Received: at}
	}
	if !n.FactsReceived.IsZero() {
		facts := record.Facts{Stamp: stamp(n.FactsReceived)}
		for name, text := range rawjson.Members(string(n.facts)) {
			// A node could send one of this name, which must not pass for what its certificate says.
			if name != record.TrustedFact {
				facts.Values = append(facts.Values, rawjson.Member{Key: name, Value: text})
			}
		}
		err = tx.saveFacts(ctx, nodeState{id: id}, facts)
	}
	if err == nil && !n.Compiled.IsZero() {
		exports := func() ([]record.Resource, error) { return tx.releasedExports(ctx, n.Name) }
		c := record.Catalog{Stamp: stamp(n.Compiled), Fingerprint: "exports alone", Resources: exports}
		var resources digestedResources
		if resources, err = digestResources(c); err == nil {
			err = tx.replaceCatalog(ctx, id, c, resources)
		}
	}
	if err == nil {
		_, err = tx.convertReports(ctx, "WHERE node = ?1 ORDER BY received DESC LIMIT 1", n.Name)
	}
	return err
}

func microsOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

func (tx Tx) releasedExports(ctx context.Context, node string) ([]record.Resource, error) {
	texts, err := all(ctx, tx.conn, single[string], "SELECT resource FROM released_exports WHERE node = ?1 ORDER BY ordinal", node)
	resources := make([]record.Resource, len(texts))
	for i, text := range texts {
		if resources[i], err = record.ParseExport(text); err != nil {
			return nil, err
		}
		resources[i].Position = int64(i)
	}
	return resources, err
}

func (tx Tx) convertNewestReports(ctx context.Context) (int, error) {
	return tx.convertReports(ctx, "ORDER BY received DESC LIMIT ?1", conversionBatch)
}

// convertReports converts those that the end of a SELECT chooses. They keep their IDs, and their exact timings for good.
func (tx Tx) convertReports(ctx context.Context, choice string, arg any) (int, error) {
	type released struct {
		Report
		packed []byte
	}
	reports, err := all(ctx, tx.conn, func(r *released) []any {
		return []any{&r.ID, &r.Node, instant{&r.Received}, &r.Environment, &r.Status, &r.Noop, &r.Job, &r.packed}
	}, "DELETE FROM released_reports WHERE id IN (SELECT id FROM released_reports "+choice+") RETURNING id, node, received, environment, status, noop, job, body", arg)
	for _, r := range reports {
		body, err := pack.Gunzip(r.packed)
		if err != nil {
			body = r.packed // one damaged report must not keep the server from starting
		}
		// What cannot be read is kept as it is, under what its row said.
		read, _ := record.ReadReport(record.Stamp{Node: r.Node, Environment: r.Environment, Produced: r.Received, Received: r.Received}, string(body))
		read.Status, read.Noop, read.JobID = r.Status, r.Noop, r.Job
		node, err := one(ctx, tx.conn, single[int64], `INSERT INTO nodes (name, seen) VALUES (?1, ?2) ON CONFLICT (name)
			DO UPDATE SET seen = CASE WHEN nodes.seen > ?2 THEN nodes.seen ELSE ?2 END RETURNING id`, r.Node, r.Received.UnixMicro())
		if err == nil {
			err = tx.insertReport(ctx, node, r.ID, read, packReport(read), 0)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", r.ID, err)
		}
	}
	return len(reports), err
}

// expireUnconverted deletes the old reports that still wait for conversion.
func (s *Store) expireUnconverted(ctx context.Context, before time.Time) (int64, error) {
	due, err := s.isUnconverted(ctx, "reports")
	if !due {
		return 0, err
	}
	count, err := s.deleteBefore(ctx, "released_reports", "id", "received", before)
	if err == nil {
		return count, nil
	}
	// The table is gone if the conversion has ended meanwhile.
	due, other := s.isUnconverted(ctx, "reports")
	if other == nil && !due {
		return count, nil
	}
	return count, err
}
