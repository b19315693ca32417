package store

import (
	"strings"

	"bunraku/internal/server/querysql"
)

// fleetTables is the step of the schema that makes what queries read. It sets
// the earlier tables aside, and upgrade.go moves their rows.
//
// A resource is stored once, however many catalogs have it. A node holds two
// bundles of resources: those that were new when it first had them, and the rest,
// which it shares with every node that has the same rest. Reports share the
// details of their events, and chunks of their resources' statuses. Rows that
// reports share have in "used" a time that none of those reports came after.
const fleetTables = `
ALTER TABLE nodes RENAME TO released_nodes;
ALTER TABLE exports RENAME TO released_exports;
ALTER TABLE reports RENAME TO released_reports;
CREATE TABLE unconverted (name TEXT PRIMARY KEY);
INSERT INTO unconverted VALUES ('nodes'), ('reports');

CREATE TABLE uptime (running BIGINT NOT NULL, ticked BIGINT NOT NULL);
INSERT INTO uptime VALUES (0, 0);
CREATE TABLE nodes (
	id {id}, name {text} NOT NULL UNIQUE, deactivated BIGINT, expired BIGINT, seen BIGINT, heard BIGINT NOT NULL DEFAULT 0,
	latest_report BIGINT NOT NULL DEFAULT 0, report_produced BIGINT NOT NULL DEFAULT 0,
	facts_environment {text}, facts_received BIGINT, facts_produced BIGINT, facts_producer {text}, facts_hash {text},
	catalog_environment {text}, catalog_received BIGINT, catalog_produced BIGINT, catalog_producer {text}, catalog_hash {text},
	catalog_version {text}, catalog_uuid {text}, transaction_uuid {text}, code_id {text}, job {text},
	fingerprint TEXT NOT NULL DEFAULT '', failure {text});

CREATE TABLE facts (node BIGINT NOT NULL, name {text} NOT NULL, position INTEGER NOT NULL, value TEXT NOT NULL, original BYTEA);
CREATE UNIQUE INDEX facts_by_node ON facts (node, name);
CREATE TABLE fact_outlines (node {key}, outline BYTEA NOT NULL);

CREATE TABLE resources (
	id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL, type {text} NOT NULL, title {text} NOT NULL, exported BOOLEAN NOT NULL,
	hash {text} NOT NULL, file {text}, line BIGINT, position BIGINT NOT NULL, tags {text} NOT NULL, edges TEXT NOT NULL, parameters TEXT NOT NULL, export BYTEA);
CREATE INDEX resources_by_name ON resources (type, substr(title, 1, ` + querysql.IndexedLength + `));
CREATE TABLE export_terms (term BIGINT NOT NULL, resource BIGINT NOT NULL, PRIMARY KEY (term, resource)) {clustered};
CREATE TABLE bundles (id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL);
CREATE TABLE members (bundle BIGINT NOT NULL, resource BIGINT NOT NULL, PRIMARY KEY (bundle, resource)) {clustered};
CREATE INDEX members_by_resource ON members (resource, bundle);
CREATE TABLE holdings (node BIGINT NOT NULL, bundle BIGINT NOT NULL, PRIMARY KEY (node, bundle)) {clustered};
CREATE INDEX holdings_by_bundle ON holdings (bundle, node);

CREATE TABLE reports (
	seq {id}, id {text} NOT NULL UNIQUE, node BIGINT NOT NULL, received BIGINT NOT NULL, produced BIGINT NOT NULL, started BIGINT NOT NULL, ended BIGINT NOT NULL,
	status {text} NOT NULL, environment {text}, noop BOOLEAN NOT NULL, noop_pending BOOLEAN NOT NULL, corrective BOOLEAN NOT NULL, cached_catalog {text},
	type {text} NOT NULL, format BIGINT, puppet_version {text}, version {text}, producer {text},
	transaction_uuid {text}, catalog_uuid {text}, code_id {text}, job {text}, error {text});
CREATE INDEX reports_of_node ON reports (node, received);
CREATE INDEX reports_by_received ON reports (received);
CREATE INDEX reports_by_produced ON reports (produced);
CREATE INDEX reports_by_end ON reports (ended);
CREATE INDEX reports_of_job ON reports (job) WHERE job IS NOT NULL;
CREATE TABLE report_bodies (report {key}, summary BYTEA NOT NULL, statuses BYTEA);
CREATE TABLE report_timings (report {key}, expires BIGINT, remainders BYTEA NOT NULL);
CREATE INDEX report_timings_by_age ON report_timings (expires);
CREATE TABLE report_chunks (id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL, content BYTEA NOT NULL);
CREATE INDEX report_chunks_by_use ON report_chunks (used);
CREATE TABLE report_labels (id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL, environment {text}, producer {text});
CREATE TABLE events (report BIGINT NOT NULL, position INTEGER NOT NULL, detail BIGINT NOT NULL, happened BIGINT NOT NULL, PRIMARY KEY (report, position)) {clustered};
CREATE TABLE event_details (
	id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL, status {text} NOT NULL, type {text} NOT NULL, title {text} NOT NULL, property {text}, name {text},
	corrective BOOLEAN NOT NULL, class {text}, file {text}, line BIGINT, path {text} NOT NULL, message {text}, old_value TEXT NOT NULL, new_value TEXT NOT NULL);
CREATE INDEX event_details_by_use ON event_details (used)`

// spell writes out the few words of a schema that the databases do not share.
// An id is never used again, and text sorts by its bytes whatever the locale.
func (c conn) spell(step string) string {
	if c.postgres {
		return strings.NewReplacer("{id}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{key}", "BIGINT PRIMARY KEY",
			"{text}", `TEXT COLLATE "C"`, "{clustered}", "").Replace(step)
	}
	return strings.NewReplacer("{id}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{key}", "INTEGER PRIMARY KEY",
		"{text}", "TEXT", "{clustered}", "WITHOUT ROWID").Replace(step)
}
