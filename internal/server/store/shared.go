package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// sum returns the SHA-256 of some texts, no two lists of which run together into the same bytes.
func sum(texts ...string) [sha256.Size]byte {
	joined := make([]byte, 0, 1024)
	for _, text := range texts {
		joined = append(binary.AppendUvarint(joined, uint64(len(text))), text...)
	}
	return sha256.Sum256(joined)
}

// digestOf names a shared row by its content. No answer has a digest, so it may cover secrets.
func digestOf(texts ...string) string {
	all := sum(texts...)
	return base64.RawStdEncoding.EncodeToString(all[:16])
}

// hashOf returns a hash for an answer, of the length that PuppetDB's have.
func hashOf(texts ...string) string {
	all := sum(texts...)
	return hex.EncodeToString(all[:20])
}

// sharedRow is a row that is stored once, whoever has it.
type sharedRow struct {
	id int64
	// added says that the table lacked the row.
	added bool
}

// share finds the row of each digest in a table, and adds those that it lacks.
// Values gives the columns of one, and is not called for a row that is there and has been used as lately.
func (tx Tx) share(ctx context.Context, table, columns string, digests []string, used int64, values func(i int) []any) ([]sharedRow, error) {
	if len(digests) == 0 {
		return nil, nil
	}
	type storedRow struct {
		digest   string
		id, used int64
	}
	// Where the time of use does not count, the index has all that is asked for.
	usedColumn := "used"
	if used == 0 {
		usedColumn = "0"
	}
	listed, arg := tx.sql().Texts("?1", digests)
	found, err := all(ctx, tx.conn, func(r *storedRow) []any { return []any{&r.digest, &r.id, &r.used} },
		"SELECT digest, id, "+usedColumn+" FROM "+table+" JOIN "+listed+" AS wanted ON digest = wanted.value", arg)
	if err != nil {
		return nil, err
	}
	stored := make(map[string]storedRow, len(digests))
	for _, row := range found {
		stored[row.digest] = row
	}
	rows, missing := make([]sharedRow, len(digests)), []int(nil)
	for i, digest := range digests {
		row, known := stored[digest]
		rows[i] = sharedRow{row.id, !known}
		if !known || row.used < used {
			missing = append(missing, i)
		}
	}
	if tx.postgres {
		// Transactions that lock rows in one order cannot deadlock.
		slices.SortFunc(missing, func(a, b int) int { return cmp.Compare(digests[a], digests[b]) })
	}
	names := strings.TrimSuffix("digest, used, "+columns, ", ")
	insert := fmt.Sprintf(`INSERT INTO %[1]s (%[2]s) VALUES (%[3]s) ON CONFLICT (digest) DO UPDATE
		SET used = CASE WHEN %[1]s.used < excluded.used THEN excluded.used ELSE %[1]s.used END RETURNING id`, table, names, placeholders(strings.Count(names, ",")+1))
	for _, i := range missing {
		if rows[i].id, err = one(ctx, tx.conn, single[int64], insert, append([]any{digests[i], used}, values(i)...)...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// placeholders returns "?1, ?2" and so on.
func placeholders(count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = fmt.Sprint("?", i+1)
	}
	return strings.Join(marks, ", ")
}

// orNull makes the zero value NULL.
func orNull[T string | int64](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// execFor runs a statement in which %s stands for a list of integers. Its other placeholders start at ?2.
func (c conn) execFor(ctx context.Context, statement string, integers []int64, args ...any) error {
	if len(integers) == 0 {
		return nil
	}
	listed, arg := c.sql().Integers("?1", integers)
	return c.exec(ctx, fmt.Sprintf(statement, listed), append([]any{arg}, args...)...)
}
