package store

import (
	"context"
	"math"
	"time"

	"bunraku/internal/server/querysql"
	"bunraku/internal/server/record"
)

// MissedRuns is how many of runinterval may pass before a node is silent.
const MissedRuns = 4

// Node is a machine that has sent facts or a report. A time that has not come is zero.
type Node struct {
	Name          string    `json:"name"`
	Environment   string    `json:"environment"`
	FactsReceived time.Time `json:"facts_received,omitzero"`
	Compiled      time.Time `json:"compiled,omitzero"`
	Deactivated   time.Time `json:"deactivated,omitzero"`
	Expired       time.Time `json:"expired,omitzero"`
	// Seen is when anything last came from it, and Reported when its latest report did.
	Seen     time.Time `json:"last_seen,omitzero"`
	Reported time.Time `json:"reported,omitzero"`
	// Status is its latest report's, or "failed" if its code does not compile or it ran on its cached catalog.
	Status      string `json:"status,omitempty"`
	Error       string `json:"error,omitempty"`
	NoopPending bool   `json:"noop_pending,omitempty"`
}

const selectNodes = `SELECT n.name, COALESCE(n.facts_environment, r.environment, n.catalog_environment, ''),
	n.facts_received, n.catalog_received, n.deactivated, n.expired, n.seen, r.received,
	COALESCE(` + querysql.NodeStatus + `, ''), COALESCE(` + querysql.NodeError + `, ''), COALESCE(r.noop_pending, FALSE)
	FROM nodes n LEFT JOIN reports r ON r.seq = n.latest_report `

func nodeColumns(n *Node) []any {
	return []any{&n.Name, &n.Environment, instant{&n.FactsReceived}, instant{&n.Compiled}, instant{&n.Deactivated}, instant{&n.Expired},
		instant{&n.Seen}, instant{&n.Reported}, &n.Status, &n.Error, &n.NoopPending}
}

// Nodes returns every node, by name.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return all(ctx, s.conn, nodeColumns, selectNodes+"ORDER BY n.name")
}

// Node returns one node.
func (s *Store) Node(ctx context.Context, name string) (Node, error) {
	return one(ctx, s.conn, nodeColumns, selectNodes+"WHERE n.name = ?1", name)
}

// nodeState is what a write needs to know of a node's row.
type nodeState struct {
	id                             int64
	factsProduced, catalogProduced int64
	factsHash, fingerprint         string
}

// touch notes that a node was heard from, and adds it if it is new. It locks the node's row, so that two writes for one node take turns.
//
// A command that was produced after a node became inactive makes it active. Of the server's own
// records, any ends an expiry, but only a catalog undoes an operator's deactivation.
func (tx Tx) touch(ctx context.Context, stamp record.Stamp, hasCatalog bool) (nodeState, error) {
	undoesDeactivation, undoesExpiry := stamp.Produced.UnixMicro(), stamp.Produced.UnixMicro()
	if stamp.Origin == record.Own {
		undoesDeactivation, undoesExpiry = math.MinInt64, math.MaxInt64
		if hasCatalog {
			undoesDeactivation = math.MaxInt64
		}
	}
	return one(ctx, tx.conn, func(n *nodeState) []any {
		return []any{&n.id, &n.factsProduced, &n.catalogProduced, &n.factsHash, &n.fingerprint}
	}, `INSERT INTO nodes (name, seen, heard) VALUES (?1, ?2, (SELECT running FROM uptime)) ON CONFLICT (name) DO UPDATE SET
		heard = excluded.heard, seen = CASE WHEN nodes.seen > ?2 THEN nodes.seen ELSE ?2 END,
		deactivated = CASE WHEN nodes.deactivated >= ?3 THEN nodes.deactivated END, expired = CASE WHEN nodes.expired >= ?4 THEN nodes.expired END
		RETURNING id, COALESCE(facts_produced, 0), COALESCE(catalog_produced, 0), COALESCE(facts_hash, ''), fingerprint`,
		stamp.Node, stamp.Received.UnixMicro(), undoesDeactivation, undoesExpiry)
}

// replaces reports whether a record takes the place of one that was produced at some time.
func replaces(stamp record.Stamp, produced int64) bool {
	switch stamp.Origin {
	case record.Commanded:
		return stamp.Produced.UnixMicro() >= produced
	case record.Imported:
		return stamp.Produced.UnixMicro() > produced
	}
	return true
}

// Deactivate hides a node from queries and collectors, and drops its capabilities. Its next catalog makes it active again.
func (s *Store) Deactivate(ctx context.Context, name string, now time.Time) error {
	return s.update(ctx, func(tx Tx) error {
		_, err := one(ctx, tx.conn, single[int64], "UPDATE nodes SET deactivated = ?2, fingerprint = '' WHERE name = ?1 RETURNING id", name, now.UnixMicro())
		if err != nil {
			return err
		}
		return tx.replaceCapabilities(ctx, name, "", nil)
	})
}

// SaveDeactivation is Deactivate for a command, which may name a node that is unknown, and is void if the node has later data.
func (s *Store) SaveDeactivation(ctx context.Context, stamp record.Stamp) error {
	return s.update(ctx, func(tx Tx) error {
		changed, err := tx.exists(ctx, `INSERT INTO nodes (name, deactivated) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET deactivated = ?2, fingerprint = ''
			WHERE COALESCE(nodes.deactivated, 0) < ?2 AND COALESCE(nodes.facts_produced, 0) <= ?2 AND COALESCE(nodes.catalog_produced, 0) <= ?2
			AND nodes.report_produced <= ?2 RETURNING 1`, stamp.Node, stamp.Produced.UnixMicro())
		if !changed {
			return err
		}
		return tx.replaceCapabilities(ctx, stamp.Node, "", nil)
	})
}

// ExpireNodes marks the nodes that have been silent for ttl, and returns their names. A ttl of 0 is for ever.
//
// Every server calls it once a period. Silence is measured on a clock that only
// those calls advance, so the time for which no server ran does not count.
func (s *Store) ExpireNodes(ctx context.Context, now time.Time, period, ttl time.Duration) (names []string, err error) {
	err = s.update(ctx, func(tx Tx) error {
		// A replica whose own clock is a little behind leaves the shared one alone.
		err := tx.exec(ctx, `UPDATE uptime SET running = running + CASE WHEN ?1 - ticked BETWEEN 0 AND ?2 THEN ?1 - ticked ELSE 0 END, ticked = ?1
			WHERE ticked < ?1 OR ticked - ?1 > ?2`, now.UnixMicro(), 2*period.Microseconds())
		if err != nil || ttl == 0 {
			return err
		}
		// When a node was heard, the clock may have been a period behind.
		names, err = all(ctx, tx.conn, single[string], `UPDATE nodes SET expired = ?1
			WHERE expired IS NULL AND deactivated IS NULL AND heard < (SELECT running FROM uptime) - ?2 RETURNING name`, now.UnixMicro(), ttl.Microseconds()+period.Microseconds())
		return err
	})
	return names, err
}
