package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/ncruces/go-sqlite3"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
)

// QueryLimits bound the work of one query. A zero is no limit.
type QueryLimits struct {
	// Timeout includes the wait for a turn.
	Timeout time.Duration
	// MaxSize is the most bytes of an answer.
	MaxSize int
}

// Question is a query to answer.
type Question struct {
	querysql.Request
	QueryLimits
	// WantsTotal asks for the count of all rows, whatever the page.
	WantsTotal bool
	// ForCompile says that a catalog waits for the answer. All others take turns on connections that no catalog needs.
	ForCompile bool
}

// Answer is the rows that a query found.
type Answer struct {
	// JSON is an array of objects.
	JSON  []byte
	Total int64
}

// Ask answers a query from one moment's data. A fault of the query, or a limit that it passes, is a *query.Error.
func (s *Store) Ask(ctx context.Context, q Question) (Answer, error) {
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		tooSlow := query.Errorf(0, "the query took over the query_timeout of %v; narrow it, or ask for a page at a time", q.Timeout)
		ctx, cancel = context.WithTimeoutCause(ctx, q.Timeout, tooSlow)
		defer cancel()
	}
	answer, err := s.ask(ctx, q)
	if err != nil && ctx.Err() != nil {
		return answer, context.Cause(ctx)
	}
	return answer, blameQuery(err)
}

func (s *Store) ask(ctx context.Context, q Question) (answer Answer, err error) {
	statement, err := s.sql().Rows(q.Request)
	if err != nil {
		return answer, err
	}
	db, options := s.askers, sql.TxOptions{ReadOnly: true}
	if q.ForCompile {
		db = s.compilers
	}
	if s.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := db.BeginTx(ctx, &options)
	if err != nil {
		return answer, err
	}
	defer tx.Rollback() //nolint:errcheck // it changed nothing
	w := rowWriter{conn: conn{tx, s.postgres}, maxSize: q.MaxSize}
	if s.postgres {
		// It overrates the cost of reading JSON, and would spend longer on compiling a plan than on running it.
		if err := w.exec(ctx, "SET LOCAL jit = off"); err != nil {
			return answer, err
		}
	}
	answer.JSON, err = w.appendRows(ctx, nil, statement)
	if err != nil || !q.WantsTotal {
		return answer, err
	}
	if statement, err = s.sql().Total(q.Request); err != nil {
		return answer, err
	}
	answer.Total, err = one(ctx, w.conn, single[int64], statement.SQL, statement.Args...)
	return answer, err
}

// blameQuery turns a database's refusal of a pattern, a number or a statement's size into a fault of the query.
func blameQuery(err error) error {
	const invalidPattern, outOfRange, beyondLimits = "2201B", "22003", "54"
	postgres, isPostgres := errors.AsType[*pgconn.PgError](err)
	if isPostgres && (postgres.Code == invalidPattern || postgres.Code == outOfRange || strings.HasPrefix(postgres.Code, beyondLimits)) {
		return query.Errorf(0, "the database refuses the query: %s", postgres.Message)
	}
	// SQLite has one code for all of these.
	for _, words := range []string{"regular expression", "overflow", "too large", "too many", "Recursion limit"} {
		if errors.Is(err, sqlite3.ERROR) && strings.Contains(err.Error(), words) {
			return query.Errorf(0, "the database refuses the query: %v", err)
		}
	}
	return err
}

// rowWriter writes the rows of statements as JSON.
type rowWriter struct {
	conn
	maxSize int
	// summaryOf is the report whose summary was read last, since its logs and its metrics both need it.
	summaryOf, summaryText string
}

// hole is a place in an answer where the rows within a row belong.
type hole struct {
	at    int
	child *querysql.Child
	key   string
}

// cell is a column of a statement. Scanning it writes it to the answer.
type cell struct {
	querysql.Output
	// before is the mark and the key that come before its value.
	before []byte
	out    *[]byte
	holes  *[]hole
}

func (w *rowWriter) checkSize(out []byte) error {
	if w.maxSize > 0 && len(out) > w.maxSize {
		return query.Errorf(0, "the answer is over the max_answer_size of %d bytes; ask for fewer fields, or a page at a time", w.maxSize)
	}
	return nil
}

func (w *rowWriter) appendRows(ctx context.Context, out []byte, statement querysql.Statement) ([]byte, error) {
	rows, err := w.db.QueryContext(ctx, w.dialect(statement.SQL), statement.Args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var holes []hole
	cells, mark := make([]any, len(statement.Outputs)), byte('{')
	for i, output := range statement.Outputs {
		cells[i], mark = &cell{output, append(rawjson.AppendString([]byte{mark}, output.Label), ':'), &out, &holes}, ','
	}
	out = append(out, '[')
	for first := true; rows.Next(); first = false {
		if !first {
			out = append(out, ',')
		}
		if err := errors.Join(rows.Scan(cells...), w.checkSize(out)); err != nil {
			return nil, err
		}
		out = append(out, '}')
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	// PostgreSQL runs one statement at a time, so the rows within rows come afterwards.
	return w.fill(ctx, append(out, ']'), holes)
}

func (c *cell) Scan(column any) error {
	out := append(*c.out, c.before...)
	switch v := column.(type) {
	case nil:
		out = append(out, "null"...)
	case bool:
		out = strconv.AppendBool(out, v)
	case float64:
		if math.IsInf(v, 0) {
			return query.Errorf(0, "%s is too large a number", c.Label)
		}
		out = strconv.AppendFloat(out, v, 'g', -1, 64)
	case int64:
		out = c.appendInteger(out, v)
	case string:
		out = c.appendText(out, v)
	default:
		return fmt.Errorf("the database gave a %T for %s", column, c.Label)
	}
	*c.out = out
	return nil
}

func (c *cell) appendInteger(out []byte, n int64) []byte {
	switch c.Kind {
	case querysql.Instant:
		return append(record.AppendTime(append(out, '"'), time.UnixMicro(n)), '"')
	case querysql.Flag:
		return strconv.AppendBool(out, n != 0)
	}
	return strconv.AppendInt(out, n, 10)
}

func (c *cell) appendText(out []byte, text string) []byte {
	switch c.Kind {
	case querysql.Text:
		return rawjson.AppendString(out, text)
	case querysql.Children:
		*c.holes = append(*c.holes, hole{len(out), c.Child, text})
		return out
	}
	found := rawjson.Dig(text, c.Path...)
	if found == "" {
		found = "null"
	}
	return append(out, found...)
}

func (w *rowWriter) fill(ctx context.Context, rows []byte, holes []hole) (out []byte, err error) {
	if len(holes) == 0 {
		return rows, nil
	}
	done := 0
	for _, h := range holes {
		href := "/pdb/query/v4/" + h.child.Parent + "/" + url.PathEscape(h.key) + "/" + h.child.Name
		out, done = append(out, rows[done:h.at]...), h.at
		out = append(rawjson.AppendString(append(out, `{"href":`...), href), `,"data":`...)
		start := len(out)
		if out, err = w.appendChildren(ctx, out, h); err != nil {
			return nil, err
		}
		if string(out[start:]) == "[]" && h.child.Entity != "" {
			out = append(out[:start], "null"...) // as PuppetDB has it
		}
		out = append(out, '}')
		if err := w.checkSize(out); err != nil {
			return nil, err
		}
	}
	return append(out, rows[done:]...), nil
}

func (w *rowWriter) appendChildren(ctx context.Context, out []byte, h hole) (_ []byte, err error) {
	if h.child.Entity != "" {
		statement, err := w.sql().Rows(querysql.Request{Query: query.From(h.child.Entity, h.child.Fields...).Restrict(query.Is(h.child.Key, h.key))})
		if err != nil {
			return nil, err
		}
		return w.appendRows(ctx, out, statement)
	}
	if w.summaryOf != h.key {
		if w.summaryText, err = w.summary(ctx, h.key); err != nil {
			return nil, err
		}
		if rawjson.Check(w.summaryText) != nil {
			w.summaryText = "{}"
		}
		w.summaryOf = h.key
	}
	if h.child.Name == "logs" {
		return append(out, record.Logs(w.summaryText)...), nil
	}
	return append(out, record.Metrics(w.summaryText)...), nil
}
