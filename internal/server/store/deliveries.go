package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"bunraku/internal/server/pack"
)

// Delivery is a report that one processor has yet to take.
type Delivery struct {
	ID, Processor     string
	Node, Environment string
	Received          time.Time
	// Attempts counts the times that it has been claimed.
	Attempts int
	// Body is the report as its agent sent it.
	Body []byte
}

// QueueDeliveries makes a report due for each of some processors. One that is sent twice waits once.
func (s *Store) QueueDeliveries(ctx context.Context, d Delivery, processors []string) error {
	packed, sum := pack.Gzip(d.Body), sha256.Sum256(d.Body)
	return s.update(ctx, func(tx Tx) error {
		for _, processor := range processors {
			err := tx.exec(ctx, `INSERT INTO deliveries (id, processor, node, environment, received, due, attempts, body)
				VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0, ?6) ON CONFLICT DO NOTHING`,
				fmt.Sprintf("%x", sum[:12]), processor, d.Node, d.Environment, d.Received.UnixMicro(), packed)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ClaimDelivery returns the report that has been due longest for a processor, or ErrNotFound. No
// one else gets it before until, when it is due again in case whoever claimed it has died.
func (s *Store) ClaimDelivery(ctx context.Context, processor string, now, until time.Time) (d Delivery, err error) {
	columns := func(d *Delivery) []any {
		return []any{&d.ID, &d.Processor, &d.Node, &d.Environment, instant{&d.Received}, &d.Attempts, &d.Body}
	}
	skipLocked := ""
	if s.postgres {
		skipLocked = " FOR UPDATE SKIP LOCKED"
	}
	err = s.update(ctx, func(tx Tx) (err error) {
		d, err = one(ctx, tx.conn, columns, `UPDATE deliveries SET due = ?3, attempts = attempts + 1
			WHERE processor = ?1 AND id = (SELECT id FROM deliveries WHERE processor = ?1 AND due <= ?2 ORDER BY due LIMIT 1`+skipLocked+`)
			RETURNING id, processor, node, environment, received, attempts, body`, processor, now.UnixMicro(), until.UnixMicro())
		return err
	})
	if err == nil {
		d.Body, err = pack.Gunzip(d.Body)
	}
	return d, err
}

// FinishDelivery forgets one that its processor has taken.
func (s *Store) FinishDelivery(ctx context.Context, d Delivery) error {
	_, err := s.write(ctx, "DELETE FROM deliveries WHERE processor = ?1 AND id = ?2", d.Processor, d.ID)
	return err
}

// PostponeDelivery gives up a claim, and says when to try again.
func (s *Store) PostponeDelivery(ctx context.Context, d Delivery, due time.Time) error {
	_, err := s.write(ctx, "UPDATE deliveries SET due = ?3 WHERE processor = ?1 AND id = ?2", d.Processor, d.ID, due.UnixMicro())
	return err
}

// CountDeliveries counts those that wait, for all processors.
func (s *Store) CountDeliveries(ctx context.Context) (int, error) {
	return one(ctx, s.conn, single[int], "SELECT COUNT(*) FROM deliveries")
}

// ExpireDeliveries drops the reports that have waited since before a time, and counts them.
// It works in batches, so that other writers are not held up.
func (s *Store) ExpireDeliveries(ctx context.Context, before time.Time) (int64, error) {
	// Each holds a whole report, and a batch must fit in the reserve.
	const batch = "DELETE FROM deliveries WHERE (processor, id) IN (SELECT processor, id FROM deliveries WHERE received < ?1 LIMIT 20)"
	return s.makingRoom(ctx, func() (total int64, _ error) {
		for {
			count, err := s.write(ctx, batch, before.UnixMicro())
			total += count
			if count == 0 {
				return total, err
			}
		}
	})
}
