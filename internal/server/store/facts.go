package store

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"bunraku/internal/server/rawjson"
	"bunraku/internal/server/record"
	"bunraku/internal/value/json"
)

const (
	// maxFactName keeps a fact's name within what PostgreSQL indexes.
	maxFactName = 1000
	// markSize is the length of one hash in an outline.
	markSize = 8
)

// SaveFacts replaces a node's facts.
func (s *Store) SaveFacts(ctx context.Context, facts record.Facts) error {
	return s.update(ctx, func(tx Tx) error {
		node, err := tx.touch(ctx, facts.Stamp, false)
		if err != nil {
			return err
		}
		return tx.saveFacts(ctx, node, facts)
	})
}

// SaveFailure replaces a node's facts, and notes why it got no catalog. Its next catalog clears that.
// Version is that of the code, or empty.
func (s *Store) SaveFailure(ctx context.Context, facts record.Facts, cause, version string) error {
	return s.update(ctx, func(tx Tx) error {
		node, err := tx.touch(ctx, facts.Stamp, false)
		if err == nil {
			err = tx.saveFacts(ctx, node, facts)
		}
		if err != nil {
			return err
		}
		return tx.noteFailedCompile(ctx, node.id, facts.Stamp, cause, version)
	})
}

// outlineOf returns a hash of all the names, and then one of each fact. Two outlines tell which facts to write without reading any.
func outlineOf(values []rawjson.Member) []byte {
	outline, names := make([]byte, markSize, markSize*(1+len(values))), uint64(0)
	for _, fact := range values {
		name := xxhash.Sum64String(fact.Key)
		names += name
		outline = binary.LittleEndian.AppendUint64(outline, name*31+xxhash.Sum64String(fact.Value))
	}
	binary.LittleEndian.PutUint64(outline, names)
	return outline
}

func (tx Tx) saveFacts(ctx context.Context, node nodeState, f record.Facts) error {
	if !replaces(f.Stamp, node.factsProduced) {
		return nil
	}
	outline := outlineOf(f.Values)
	hash := hashOf(f.Node, string(outline))
	if hash != node.factsHash {
		if err := tx.writeChangedFacts(ctx, node.id, f.Values, outline); err != nil {
			return err
		}
	}
	return tx.exec(ctx, "UPDATE nodes SET facts_environment = ?2, facts_received = ?3, facts_produced = ?4, facts_producer = ?5, facts_hash = ?6 WHERE id = ?1",
		node.id, orNull(f.Environment), f.Received.UnixMicro(), f.Produced.UnixMicro(), orNull(f.Producer), hash)
}

func (tx Tx) writeChangedFacts(ctx context.Context, node int64, values []rawjson.Member, outline []byte) error {
	earlier, err := one(ctx, tx.conn, single[[]byte], "SELECT COALESCE((SELECT outline FROM fact_outlines WHERE node = ?1), ?2)", node, []byte{})
	if err != nil {
		return err
	}
	differs := func(mark int) bool {
		start, end := mark*markSize, (mark+1)*markSize
		return end > len(earlier) || !bytes.Equal(earlier[start:end], outline[start:end])
	}
	if len(earlier) > 0 && differs(0) {
		if err := tx.deleteOtherFacts(ctx, node, values); err != nil {
			return err
		}
	}
	for i, fact := range values {
		if !differs(1 + i) {
			continue
		}
		// Queries read what both databases can hold. A compile gets the fact as it came.
		name, text := storedName(fact.Key), string(rawjson.Style{}.Append(nil, fact.Value))
		var original any
		if name != fact.Key || text != fact.Value {
			original = append(append(json.AppendString(nil, fact.Key), ':'), fact.Value...)
		}
		err := tx.exec(ctx, `INSERT INTO facts (node, name, position, value, original) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT (node, name) DO UPDATE SET position = ?3, value = ?4, original = ?5`, node, name, i, text, original)
		if err != nil {
			return err
		}
	}
	return tx.exec(ctx, "INSERT INTO fact_outlines (node, outline) VALUES (?1, ?2) ON CONFLICT (node) DO UPDATE SET outline = ?2", node, outline)
}

func (tx Tx) deleteOtherFacts(ctx context.Context, node int64, kept []rawjson.Member) error {
	names := make([]string, len(kept))
	for i, fact := range kept {
		names[i] = storedName(fact.Key)
	}
	listed, arg := tx.sql().Texts("?2", names)
	return tx.exec(ctx, "DELETE FROM facts WHERE node = ?1 AND name NOT IN "+listed, node, arg)
}

// storedName returns a fact's name or, if a database could not hold that, a name of its own that is like it.
func storedName(name string) string {
	fit := rawjson.Clean(name[:min(len(name), maxFactName)])
	if fit == name {
		return name
	}
	return fit + "~" + hashOf(name)
}

// Facts returns a node's latest facts as a JSON object, in the node's order and without "trusted". It is nil if the node has sent none.
func (s *Store) Facts(ctx context.Context, name string) ([]byte, error) {
	node, err := s.Node(ctx, name)
	if err != nil || node.FactsReceived.IsZero() {
		return nil, err
	}
	type fact struct {
		name, value string
		original    []byte
	}
	facts, err := all(ctx, s.conn, func(f *fact) []any { return []any{&f.name, &f.value, &f.original} },
		"SELECT f.name, f.value, f.original FROM nodes n JOIN facts f ON f.node = n.id WHERE n.name = ?1 AND f.name <> ?2 ORDER BY f.position", name, record.TrustedFact)
	members := make([][]byte, len(facts))
	for i, f := range facts {
		members[i] = f.original
		if len(f.original) == 0 {
			members[i] = append(append(json.AppendString(nil, f.name), ':'), f.value...)
		}
	}
	return append(append([]byte{'{'}, bytes.Join(members, []byte{','})...), '}'), err
}

// Trusted returns the $trusted that came with a node's latest facts as a JSON object, or nil.
func (s *Store) Trusted(ctx context.Context, name string) ([]byte, error) {
	return one(ctx, s.conn, single[[]byte], "SELECT (SELECT value FROM facts WHERE node = n.id AND name = ?2) FROM nodes n WHERE name = ?1", name, record.TrustedFact)
}
