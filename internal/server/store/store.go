// Package store keeps all of a server's state, in SQLite or PostgreSQL.
//
//	store.go         opening a database, and transactions
//	opening.go       opening an SQLite file that another user owns
//	schema.go        the tables, and migrations between their versions
//	tables.go        the tables that queries read
//	upgrade.go       moving the rows of version 6 into those
//	statements.go    keeping SQLite's prepared statements
//	full.go          noticing a full disk, and making room on it
//	certificates.go  the CA: its key, requests, certificates and revocations
//	nodes.go         nodes: hearing from them, deactivation and expiry
//	facts.go         their facts
//	catalogs.go      their resources and exports
//	shared.go        storing once what many nodes or runs have
//	answers.go       answering a query
//	capabilities.go  what nodes export to applications
//	workflows.go     the plans of jobs and deployments, their progress and events
//	deployments.go   deployments of blueprints
//	reports.go       reports and events, and their expiry
//	bodies.go        the stored form of a report
//	timings.go       cutting the timings out of one
//	deliveries.go    reports that a processor has yet to take
//	console_tables.go  the tables that only the console reads
//	runs.go          runs over time: counted by the hour, and listed by outcome
//	incidents.go     noting which node met which failure or change, and since when
//	causes.go        reading those in groups
//	surveys.go       the facts and resources of many nodes, each read once
//	logins.go        who may see the console
//	bucket.go        backups of files
//
// One set of statements serves both databases. A method that writes returns
// only once the change is durable.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"bunraku/internal/server/querysql"
)

// ErrNotFound says that the store has nothing of that name.
var ErrNotFound = errors.New("not found")

// Store is a database. It is safe for concurrent use, by many processes too.
type Store struct {
	conn
	// With SQLite, writers is one connection, so that writes queue and do not poll a lock.
	readers, writers *sql.DB
	// compilers answer the queries of compiles, and askers all others. So a slow one delays no other catalog.
	compilers, askers *sql.DB
	// path names SQLite's file, and reserve the one that keeps room on its disk.
	path, reserve string
	wasFull       atomic.Bool
}

// Tx is a transaction. It reads its own writes.
type Tx struct{ conn }

// conn runs statements, whose placeholders are ?1, ?2 and so on.
type conn struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	postgres bool
}

// IsURL reports whether a location names PostgreSQL, and not a file.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens a postgres:// URL or an SQLite file, which it makes if need be,
// and brings the schema up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := open(ctx, location, migrations())
	if err != nil {
		return nil, err
	}
	if err := s.convertAtOpening(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func open(ctx context.Context, location string, steps []string) (*Store, error) {
	// A URL may hold a password, and its errors name the host anyway.
	connect, shown := openSQLite, " "+location
	if IsURL(location) {
		connect = openPostgres
	}
	if strings.ContainsAny(location, "=:") {
		shown = ""
	}
	s, err := connect(location)
	if err == nil {
		defer s.takeTurnToOpen()()
		err = s.migrate(ctx, steps)
		// Even to be read, SQLite needs room for the index of its log.
		if errors.Is(err, ErrFull) && os.Remove(s.reserve) == nil {
			err = s.migrate(ctx, steps)
		}
		if err == nil {
			err = s.giveIndexToOwner()
		}
		if err != nil {
			_ = s.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the database%s: %w", shown, err)
	}
	return s, nil
}

func openPostgres(location string) (*Store, error) {
	pool := func(connections int) (*sql.DB, error) {
		db, err := sql.Open("pgx", location)
		if err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
		}
		return db, err
	}
	db, err := pool(16)
	if err != nil {
		return nil, err
	}
	askers, askersErr := pool(4)
	compilers, compilersErr := pool(4)
	return &Store{conn: conn{db, true}, readers: db, writers: db, compilers: compilers, askers: askers}, errors.Join(askersErr, compilersErr)
}

func openSQLite(path string) (*Store, error) {
	if strings.Contains(path, "://") || strings.Contains(path, "=") {
		return nil, errors.New("the setting database must be a postgres:// URL or the path of a file")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	// modeof gives the log the same mode as the database, which holds the CA's key.
	escaped := (&url.URL{Path: path}).EscapedPath()
	name := "file:" + escaped + "?modeof=" + escaped + "&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)"
	// A pool connects only when it is first used.
	writers, writersErr := openKeeping(name+"&_txlock=immediate&_pragma=cache_size(-8192)", 1)
	readers, readersErr := openKeeping(name+"&_pragma=query_only(1)", 4)
	askers, askersErr := openKeeping(name+"&_pragma=query_only(1)&_pragma=cache_size(-8192)", 2)
	compilers, compilersErr := openKeeping(name+"&_pragma=query_only(1)", 4)
	s := &Store{conn: conn{readers, false}, readers: readers, writers: writers, compilers: compilers, askers: askers, path: path, reserve: path + "-reserve"}
	return s, errors.Join(writersErr, readersErr, askersErr, compilersErr)
}

// createPrivate never opens a file that exists: closing it would drop this process's locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Close ends every connection.
func (s *Store) Close() error {
	return errors.Join(s.compilers.Close(), s.askers.Close(), s.readers.Close(), s.writers.Close())
}

func (s *Store) update(ctx context.Context, change func(Tx) error) error {
	tx, err := s.writers.BeginTx(ctx, nil)
	if err != nil {
		return s.noteFull(err)
	}
	defer tx.Rollback() //nolint:errcheck // fails only after Commit
	if err := change(Tx{conn{tx, s.postgres}}); err != nil {
		return s.noteFull(err)
	}
	return s.noteFull(tx.Commit())
}

// Exclusively runs change in a transaction that overlaps no other such, on any replica.
func (s *Store) Exclusively(ctx context.Context, change func(Tx) error) error {
	return s.update(ctx, func(tx Tx) error {
		if s.postgres { // SQLite has one writer anyway
			const lock = 0x62756e72616b75 // "bunraku"
			if err := tx.exec(ctx, "SELECT pg_advisory_xact_lock(?1)", int64(lock)); err != nil {
				return err
			}
		}
		return change(tx)
	})
}

// write runs one statement, and returns how many rows it changed.
func (s *Store) write(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := s.writers.ExecContext(ctx, s.dialect(query), args...)
	if err != nil {
		return 0, s.noteFull(err)
	}
	return result.RowsAffected()
}

// briefly is for work that SQLite ends sooner than anyone could cancel it. Watching for that takes a goroutine for each statement.
func (c conn) briefly(ctx context.Context) context.Context {
	if c.postgres {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

func (c conn) sql() querysql.Dialect { return querysql.Dialect(c.postgres) }

func (c conn) dialect(query string) string {
	if c.postgres {
		return strings.ReplaceAll(query, "?", "$")
	}
	return query
}

func (c conn) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.db.ExecContext(ctx, c.dialect(query), args...)
	return err
}

// all returns a query's rows. Columns says where in a T each column goes.
func all[T any](ctx context.Context, c conn, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := c.db.QueryContext(ctx, c.dialect(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	out := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		out = append(out, row)
	}
	return out, rows.Err()
}

// one returns a query's first row, or ErrNotFound.
func one[T any](ctx context.Context, c conn, columns func(*T) []any, query string, args ...any) (row T, err error) {
	rows, err := all(ctx, c, columns, query, args...)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

func single[T any](v *T) []any { return []any{v} }

func (c conn) exists(ctx context.Context, query string, args ...any) (bool, error) {
	rows, err := all(ctx, c, single[int], query, args...)
	return len(rows) > 0, err
}

// instant scans a column of microseconds since 1970. NULL is the zero time.
type instant struct{ *time.Time }

func (i instant) Scan(column any) error {
	if micros, ok := column.(int64); ok {
		*i.Time = time.UnixMicro(micros).UTC()
	}
	return nil
}
