package store

import (
	"context"
	"fmt"
)

// migrations returns the statements that lead from each version of the schema
// to the next. One that has been released never changes: add another. A step should
// only add, so that replicas of the release before can run on. If it cannot, the changelog says to stop them.
func migrations() []string {
	return []string{`
CREATE TABLE authority (
	id INTEGER PRIMARY KEY CHECK (id = 1),
	chain TEXT NOT NULL, private_key TEXT NOT NULL, crl TEXT NOT NULL, upper_crls TEXT NOT NULL,
	crl_changed BIGINT NOT NULL, next_serial TEXT NOT NULL);
CREATE TABLE requests (name TEXT PRIMARY KEY, der BYTEA NOT NULL);
CREATE TABLE issued (serial TEXT PRIMARY KEY, name TEXT NOT NULL, der BYTEA NOT NULL);
CREATE INDEX issued_by_name ON issued (name);
CREATE TABLE holders (name TEXT PRIMARY KEY, serial TEXT NOT NULL);
CREATE TABLE revocations (serial TEXT PRIMARY KEY, revoked BIGINT NOT NULL);
CREATE TABLE server_names (name TEXT PRIMARY KEY)`, `

CREATE TABLE nodes (
	name TEXT PRIMARY KEY, environment TEXT NOT NULL, facts_received BIGINT, compiled BIGINT, deactivated BIGINT,
	exports_digest TEXT NOT NULL DEFAULT '', facts BYTEA);
CREATE TABLE exports (
	node TEXT NOT NULL, ordinal INTEGER NOT NULL, type TEXT NOT NULL, resource BYTEA NOT NULL,
	PRIMARY KEY (node, ordinal));
CREATE INDEX exports_by_type ON exports (type)`, `

CREATE TABLE reports (
	id TEXT PRIMARY KEY, node TEXT NOT NULL, received BIGINT NOT NULL, environment TEXT NOT NULL,
	status TEXT NOT NULL, noop BOOLEAN NOT NULL, body BYTEA NOT NULL);
CREATE INDEX reports_by_node ON reports (node, received);
CREATE INDEX reports_by_age ON reports (received);
CREATE TABLE bucket (digest TEXT PRIMARY KEY, content BYTEA NOT NULL)`, `

ALTER TABLE reports ADD COLUMN job TEXT NOT NULL DEFAULT '';
CREATE INDEX reports_by_job ON reports (job)`, `

CREATE TABLE capabilities (
	node TEXT NOT NULL, environment TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL, resource BYTEA NOT NULL,
	PRIMARY KEY (node, type, title));
CREATE INDEX capabilities_by_name ON capabilities (environment, type, title);
CREATE TABLE workflows (
	id TEXT PRIMARY KEY, kind TEXT NOT NULL, created BIGINT NOT NULL, subject BYTEA NOT NULL, plan BYTEA NOT NULL, steps INTEGER NOT NULL);
CREATE TABLE workflow_feeds (workflow TEXT PRIMARY KEY, last_event BIGINT NOT NULL);
CREATE TABLE workflow_steps (
	workflow TEXT NOT NULL, step TEXT NOT NULL, status TEXT NOT NULL, attempt INTEGER NOT NULL, unanswered BOOLEAN NOT NULL,
	failures INTEGER NOT NULL, detail BYTEA NOT NULL, PRIMARY KEY (workflow, step));
CREATE TABLE workflow_results (
	workflow TEXT NOT NULL, step TEXT NOT NULL, attempt INTEGER NOT NULL, answered BOOLEAN NOT NULL, result BYTEA NOT NULL,
	PRIMARY KEY (workflow, step, attempt));
CREATE TABLE workflow_events (
	workflow TEXT NOT NULL, ordinal BIGINT NOT NULL, written BIGINT NOT NULL, event BYTEA NOT NULL, PRIMARY KEY (workflow, ordinal));
CREATE INDEX workflow_events_by_age ON workflow_events (written)`, `

CREATE TABLE deployments (name TEXT PRIMARY KEY, workflow TEXT NOT NULL, version INTEGER NOT NULL, revision BIGINT NOT NULL, subject BYTEA NOT NULL);
CREATE TABLE deployment_sources (name TEXT PRIMARY KEY, source BYTEA NOT NULL);
ALTER TABLE workflow_feeds ADD COLUMN revision BIGINT NOT NULL DEFAULT 0`, `

CREATE TABLE deliveries (
	id TEXT NOT NULL, processor TEXT NOT NULL, node TEXT NOT NULL, environment TEXT NOT NULL, received BIGINT NOT NULL,
	due BIGINT NOT NULL, attempts INTEGER NOT NULL, body BYTEA NOT NULL, PRIMARY KEY (processor, id));
CREATE INDEX deliveries_by_due ON deliveries (processor, due)`,

		fleetTables + consoleTables,
	}
}

func (c conn) version(ctx context.Context) (int, error) {
	return one(ctx, c, single[int], "SELECT COALESCE(MAX(version), 0) FROM schema_versions")
}

// migrate applies all the steps that are due, or none.
func (s *Store) migrate(ctx context.Context, steps []string) error {
	return s.Exclusively(ctx, func(tx Tx) error {
		if err := tx.exec(ctx, "CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		version, err := tx.version(ctx)
		if err != nil {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("its schema is version %d, and this release knows only up to %d; use a newer release", version, len(steps))
		}
		for ; version < len(steps); version++ {
			if err := tx.exec(ctx, tx.spell(steps[version])); err != nil {
				return fmt.Errorf("cannot migrate to version %d: %w", version+1, err)
			}
			if err := tx.exec(ctx, "INSERT INTO schema_versions VALUES (?1)", version+1); err != nil {
				return err
			}
		}
		return nil
	})
}
