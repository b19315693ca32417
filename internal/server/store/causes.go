package store

import (
	"context"
	"fmt"
	"time"

	"bunraku/internal/server/record"
)

// Scope chooses incidents. Of failures it takes those that last, on nodes that are not deactivated.
type Scope struct {
	// Changes is the kind of the changes that are wanted, or empty for failures.
	Changes record.CauseKind
	// Since is the earliest change.
	Since time.Time
	// Streak, if set, wants the changes of any kind that a node has made in at least so many runs, up to its latest.
	Streak int
	// Environment may be empty, for all.
	Environment string
	// Node, if set, keeps failures to that one's.
	Node string
}

// Group is a cause, with the nodes that met it.
type Group struct {
	record.Cause
	ID    int64
	Nodes int
	// Began is when the first of their streaks did, and Latest the last time that any met it.
	Began, Latest time.Time
	// Streak is the longest.
	Streak int
}

// Incident is one node of a Group.
type Incident struct {
	Node, Environment string
	// Report is the ID of the latest report that has it. It is empty for a failed compile, and once that report has expired.
	Report string
	Line   int64
	Streak int
	// Version is that of the code when the streak Began.
	Version       string
	Began, Latest time.Time
}

// source returns FROM and WHERE for the causes "c" and their incidents "i", with its arguments. SQLite keeps the order of the tables.
func (s Scope) source() (string, []any) {
	const (
		tables    = "FROM causes c CROSS JOIN incidents i "
		withNodes = tables + "CROSS JOIN nodes n "
		linked    = "WHERE i.cause = c.id AND ?1 IN ('', i.environment) "
		active    = "AND n.id = i.node AND n.deactivated IS NULL "
	)
	switch {
	case s.Streak > 0:
		return withNodes + linked + active + "AND c.kind IN ('intended', 'corrective') AND i.streak >= ?2 AND i.report = n.latest_report", []any{s.Environment, s.Streak}
	case s.Changes != "":
		return tables + linked + "AND c.kind = ?2 AND c.used >= ?3 AND i.happened >= ?3", []any{s.Environment, string(s.Changes), s.Since.UnixMicro()}
	}
	ofNode, args := "", []any{s.Environment}
	if s.Node != "" {
		ofNode, args = "AND i.node = (SELECT id FROM nodes WHERE name = ?2) ", append(args, s.Node)
	}
	// While a node does not compile, its report only repeats that.
	return withNodes + linked + active + ofNode + `AND c.kind IN ('compile', 'run', 'resource') AND CASE c.kind
		WHEN 'compile' THEN n.failure IS NOT NULL AND n.failure_cause = c.id
		WHEN 'run' THEN n.failure IS NULL AND i.report = n.latest_report ELSE i.report = n.latest_report END`, args
}

// Groups returns a page of the causes in a scope, those with the most nodes first, and how many there are in all.
func (s *Store) Groups(ctx context.Context, scope Scope, limit, offset int) (groups []Group, total int, err error) {
	source, args := scope.source()
	groups, err = all(ctx, s.asking(), func(g *Group) []any {
		return []any{&g.ID, &g.Kind, &g.Type, &g.Title, &g.Message, &g.File, &g.Nodes, instant{&g.Began}, instant{&g.Latest}, &g.Streak, &total}
	}, fmt.Sprintf(`SELECT c.id, c.kind, c.type, c.title, c.message, c.file, count(*) AS nodes, min(i.began), max(i.happened) AS latest, max(i.streak), count(*) OVER ()
		%s GROUP BY c.id ORDER BY nodes DESC, latest DESC, c.id LIMIT %d OFFSET %d`, source, limit, offset), args...)
	return groups, total, err
}

// Cause returns one by the ID of its Group, without a line.
func (s *Store) Cause(ctx context.Context, id int64) (record.Cause, error) {
	return one(ctx, s.asking(), func(c *record.Cause) []any { return []any{&c.Kind, &c.Type, &c.Title, &c.Message, &c.File} },
		"SELECT kind, type, title, message, file FROM causes WHERE id = ?1", id)
}

// Incidents returns a page of a cause's nodes within a scope, in the order in which their streaks began.
func (s *Store) Incidents(ctx context.Context, scope Scope, cause int64, limit, offset int) ([]Incident, error) {
	source, args := scope.source()
	return all(ctx, s.asking(), func(i *Incident) []any {
		return []any{&i.Node, &i.Environment, &i.Report, &i.Line, &i.Streak, &i.Version, instant{&i.Began}, instant{&i.Latest}}
	}, fmt.Sprintf(`SELECT n.name, p.environment, COALESCE(r.id, ''), p.line, p.streak, p.version, p.began, p.happened
		FROM (SELECT i.* %s AND c.id = ?%d ORDER BY i.began, i.node LIMIT %d OFFSET %d) AS p
		JOIN nodes n ON n.id = p.node LEFT JOIN reports r ON r.seq = p.report ORDER BY p.began, p.node`, source, len(args)+1, limit, offset), append(args, cause)...)
}

// asking returns the connections that no catalog needs.
func (s *Store) asking() conn { return conn{s.askers, s.postgres} }
