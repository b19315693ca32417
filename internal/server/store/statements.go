package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	sqlite "github.com/ncruces/go-sqlite3/driver"

	"bunraku/internal/server/querysql"
)

// Preparing a statement costs SQLite more than running it, and its driver keeps none. These bound what one connection keeps.
const (
	keptStatements = 100
	keptLength     = 8 << 10
)

// openKeeping returns a pool of SQLite connections that keep their statements, and can answer queries.
func openKeeping(name string, connections int) (*sql.DB, error) {
	connector, err := new(sqlite.SQLite).OpenConnector(name)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(keepingConnector{connector})
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

type keepingConnector struct{ driver.Connector }

// sqliteConn and sqliteStmt are what the driver's own can do.
type (
	sqliteConn interface {
		sqlite.Conn
		driver.ExecerContext
		driver.Validator
		driver.SessionResetter
	}
	sqliteStmt interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
		driver.NamedValueChecker
	}
)

func (k keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &keepingConn{opened.(sqliteConn), map[string]sqliteStmt{}}
	if err := querysql.Extend(c.Raw()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type keepingConn struct {
	sqliteConn
	// idle has the statements that are not running, by their text.
	idle map[string]sqliteStmt
}

func (c *keepingConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	stmt, kept := c.idle[text]
	if kept {
		delete(c.idle, text)
		return keptStmt{stmt, c, text}, nil
	}
	prepared, err := c.sqliteConn.PrepareContext(ctx, text)
	if err != nil || len(text) > keptLength {
		return prepared, err
	}
	return keptStmt{prepared.(sqliteStmt), c, text}, nil
}

func (c *keepingConn) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

func (c *keepingConn) closeIdle() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.idle)
	return err
}

// keptStmt goes back to its connection when it is closed.
type keptStmt struct {
	sqliteStmt
	conn *keepingConn
	text string
}

func (s keptStmt) Close() (err error) {
	if s.conn.idle[s.text] != nil {
		return s.sqliteStmt.Close()
	}
	if len(s.conn.idle) >= keptStatements {
		err = s.conn.closeIdle()
	}
	s.conn.idle[s.text] = s.sqliteStmt
	return err
}
