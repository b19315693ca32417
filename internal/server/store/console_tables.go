package store

// consoleTables follows fleetTables in the same step of the schema.
//
// The console must not read a day of reports for each page, so two summaries are kept as reports
// arrive: the runs of each hour, and for each node and cause the latest time that the node met it.
const consoleTables = `;
CREATE TABLE logins (
	digest TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, created BIGINT NOT NULL, expires BIGINT NOT NULL, started BOOLEAN NOT NULL);
CREATE TABLE run_counts (
	hour BIGINT NOT NULL, environment {text} NOT NULL, outcome {text} NOT NULL, shard INTEGER NOT NULL, runs BIGINT NOT NULL,
	PRIMARY KEY (hour, environment, outcome, shard)) {clustered};
CREATE INDEX reports_by_outcome ON reports ((` + outcome + `), received) WHERE ` + eventful + `;
CREATE TABLE causes (
	id {id}, digest {text} NOT NULL UNIQUE, used BIGINT NOT NULL,
	kind {text} NOT NULL, type {text} NOT NULL, title {text} NOT NULL, message {text} NOT NULL, file {text} NOT NULL);
CREATE TABLE incidents (
	cause BIGINT NOT NULL, node BIGINT NOT NULL, report BIGINT NOT NULL, environment {text} NOT NULL, line BIGINT NOT NULL,
	happened BIGINT NOT NULL, streak BIGINT NOT NULL, began BIGINT NOT NULL, version {text} NOT NULL, PRIMARY KEY (cause, node)) {clustered};
ALTER TABLE nodes ADD COLUMN failure_cause BIGINT`
