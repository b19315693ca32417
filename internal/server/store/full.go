package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/ncruces/go-sqlite3"
)

// ErrFull says that a write failed for lack of space.
var ErrFull = errors.New("the database's disk is full")

// reserveSize is the room that SQLite needs to delete anything: to move a whole log into the database, and write a batch to the log.
const reserveSize = 16 << 20

// noteFull returns a write's error, marked with ErrFull if that is the cause.
func (s *Store) noteFull(err error) error {
	const diskFull = "53100"
	postgres, isPostgres := errors.AsType[*pgconn.PgError](err)
	isFull := isPostgres && postgres.Code == diskFull ||
		errors.Is(err, sqlite3.FULL) || errors.Is(err, sqlite3.IOERR_SHMSIZE) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	if !isFull {
		return err
	}
	s.wasFull.Store(true)
	return fmt.Errorf("%w: %w", ErrFull, err)
}

// Ping reports whether the database answers. Once its disk has been full, it must also take a write.
func (s *Store) Ping(ctx context.Context) error {
	if !s.wasFull.Load() {
		_, err := s.version(ctx)
		return err
	}
	// One page may fit where a node's run does not.
	const probe = "probe"
	err := s.update(ctx, func(tx Tx) error {
		return tx.exec(ctx, "INSERT INTO report_chunks (digest, used, content) VALUES (?1, 0, ?2) ON CONFLICT DO NOTHING", probe, make([]byte, 256<<10))
	})
	if err == nil {
		_, err = s.write(ctx, "DELETE FROM report_chunks WHERE digest = ?1", probe)
	}
	if err == nil {
		s.wasFull.Store(false)
	}
	return err
}

// makingRoom runs work that deletes, and returns its count. If the disk is too full for that, it gives up the reserve and runs it again.
func (s *Store) makingRoom(ctx context.Context, work func() (deleted int64, err error)) (int64, error) {
	total, err := work()
	if s.reserve == "" {
		return total, err
	}
	if err == nil && total > 0 {
		// The deletions may have fitted at the end of the log. Other writes fit only once that has moved into the database.
		_, err = s.write(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	if errors.Is(err, ErrFull) {
		_ = os.Remove(s.reserve) // without one, a checkpoint may still help
		// The log keeps its length, and so its room on the disk.
		_, err = s.write(ctx, "PRAGMA wal_checkpoint(RESTART)")
		if err == nil {
			var rest int64
			rest, err = work()
			total += rest
		}
	}
	if err == nil {
		s.keepReserve()
	}
	return total, err
}

// keepReserve grows the reserve to its size or, on a disk with less room than that, by half of the room.
func (s *Store) keepReserve() {
	file, err := os.OpenFile(s.reserve, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return // the next expiry tries again
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() >= reserveSize {
		return
	}
	zeros, size := make([]byte, 64<<10), info.Size()
	for err == nil && size < reserveSize {
		var written int
		// At an offset, so that two who do this at once take the room only once.
		written, err = file.WriteAt(zeros, size)
		size += int64(written)
	}
	if err != nil {
		_ = file.Truncate((info.Size() + size) / 2)
	}
}
