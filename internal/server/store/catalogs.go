package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"bunraku/internal/query"
	"bunraku/internal/server/querysql"
	"bunraku/internal/server/record"
)

// Export is a resource that a node offers to the others.
type Export struct {
	Node, Type string
	// JSON is the resource as a catalog has it. Its values may be secret.
	JSON []byte
}

// SaveCompile replaces a node's facts, catalog and capabilities together, and makes it active.
func (s *Store) SaveCompile(ctx context.Context, facts record.Facts, c record.Catalog, capabilities []Capability) error {
	return s.saveCatalog(ctx, c, capabilities, func(tx Tx, node nodeState) error { return tx.saveFacts(ctx, node, facts) })
}

// SaveCatalog replaces a node's catalog with one that another server compiled.
func (s *Store) SaveCatalog(ctx context.Context, c record.Catalog) error {
	return s.saveCatalog(ctx, c, nil, func(Tx, nodeState) error { return nil })
}

func (s *Store) saveCatalog(ctx context.Context, c record.Catalog, capabilities []Capability, also func(Tx, nodeState) error) error {
	ctx = s.briefly(ctx)
	// A changed catalog is taken apart before the transaction, which other writers wait for.
	digested := sync.OnceValues(func() (digestedResources, error) { return digestResources(c) })
	same, err := s.exists(ctx, "SELECT 1 FROM nodes WHERE name = ?1 AND fingerprint = ?2", c.Node, c.Fingerprint)
	if err == nil && !same {
		_, err = digested()
	}
	if err != nil {
		return err
	}
	return s.update(ctx, func(tx Tx) error {
		node, err := tx.touch(ctx, c.Stamp, true)
		if err == nil {
			err = also(tx, node)
		}
		if err != nil || !replaces(c.Stamp, node.catalogProduced) {
			return err
		}
		if node.fingerprint == c.Fingerprint {
			return tx.stampCatalog(ctx, node.id, c)
		}
		resources, err := digested()
		if err == nil {
			err = tx.replaceCapabilities(ctx, c.Node, c.Environment, capabilities)
		}
		if err != nil {
			return err
		}
		return tx.replaceCatalog(ctx, node.id, c, resources)
	})
}

func (tx Tx) replaceCatalog(ctx context.Context, node int64, c record.Catalog, d digestedResources) error {
	if err := tx.replaceResources(ctx, node, d); err != nil {
		return err
	}
	if err := tx.exec(ctx, "UPDATE nodes SET fingerprint = ?2, catalog_hash = ?3 WHERE id = ?1", node, c.Fingerprint, d.hash); err != nil {
		return err
	}
	return tx.stampCatalog(ctx, node, c)
}

// stampCatalog stores what differs between two catalogs that have the same resources.
func (tx Tx) stampCatalog(ctx context.Context, node int64, c record.Catalog) error {
	return tx.exec(ctx, `UPDATE nodes SET catalog_environment = ?2, catalog_received = ?3, catalog_produced = ?4, catalog_producer = ?5,
		catalog_version = ?6, catalog_uuid = ?7, transaction_uuid = ?8, code_id = ?9, job = ?10, failure = NULL WHERE id = ?1`,
		node, orNull(c.Environment), c.Received.UnixMicro(), c.Produced.UnixMicro(), orNull(c.Producer),
		orNull(c.Version), orNull(c.UUID), orNull(c.TransactionUUID), orNull(c.CodeID), orNull(c.JobID))
}

// sweepLock keeps the sweeping of resources apart from the transactions that may be about to use them.
const sweepLock = int64(0x7377656570) // "sweep"

// digestedResources is a catalog's resources, with all that can be worked out for them without the database.
type digestedResources struct {
	resources []record.Resource
	// edges and digests have an item for each resource.
	edges, digests []string
	// hash is that of the whole catalog. An answer has it, so nothing secret goes into it.
	hash string
}

func digestResources(c record.Catalog) (digestedResources, error) {
	resources, err := c.Resources()
	if err != nil {
		return digestedResources{}, err
	}
	edges, public, digests := make([]string, len(resources)), make([]string, len(resources)), make([]string, len(resources))
	for i, r := range resources {
		edges[i] = r.EdgesJSON()
		public[i] = digestOf(r.Type, r.Title, r.File, strconv.FormatInt(r.Line, 10), strconv.FormatBool(r.Exported), r.Tags, r.Parameters, edges[i])
		digests[i] = public[i]
		if r.Exported {
			digests[i] = digestOf(public[i], r.Export, strconv.FormatInt(r.Position, 10))
		}
	}
	slices.Sort(public)
	return digestedResources{resources, edges, digests, hashOf(append(public, c.Node)...)}, nil
}

func (tx Tx) replaceResources(ctx context.Context, node int64, d digestedResources) error {
	if tx.postgres {
		if err := tx.exec(ctx, "SELECT pg_advisory_xact_lock_shared(?1)", sweepLock); err != nil {
			return err
		}
	}
	rows, err := tx.share(ctx, "resources", "type, title, exported, hash, file, line, position, tags, edges, parameters, export", d.digests, 0, func(i int) []any {
		r := d.resources[i]
		return []any{r.Type, r.Title, r.Exported, hashOf(r.Type, r.Title, r.Parameters), orNull(r.File), orNull(r.Line), r.Position, r.Tags, d.edges[i], r.Parameters, []byte(r.Export)}
	})
	if err != nil {
		return err
	}
	for i, r := range d.resources {
		if r.Exported && rows[i].added {
			const insert = "INSERT INTO export_terms (term, resource) SELECT value, ?2 FROM %s AS terms WHERE TRUE ON CONFLICT DO NOTHING"
			if err := tx.execFor(ctx, insert, querysql.ExportTerms(r.Type, r.Tags, r.Parameters), rows[i].id); err != nil {
				return err
			}
		}
	}
	return tx.hold(ctx, node, rows)
}

// hold makes some resources all that a node has. Its own bundle has the node's id, negated, and is changed in place.
func (tx Tx) hold(ctx context.Context, node int64, rows []sharedRow) error {
	ids, err := all(ctx, tx.conn, single[int64], "SELECT resource FROM members WHERE bundle = ?1", -node)
	if err != nil {
		return err
	}
	wasOwn := make(map[int64]bool, len(ids))
	for _, id := range ids {
		wasOwn[id] = true
	}
	var added, common []int64
	for _, row := range rows {
		switch {
		case wasOwn[row.id]:
			delete(wasOwn, row.id)
		case row.added:
			added = append(added, row.id)
		default:
			common = append(common, row.id)
		}
	}
	dropped := slices.DeleteFunc(ids, func(id int64) bool { return !wasOwn[id] })
	if err := tx.execFor(ctx, "DELETE FROM members WHERE bundle = ?2 AND resource IN %s", dropped, -node); err != nil {
		return err
	}
	if err := tx.addMembers(ctx, -node, added); err != nil {
		return err
	}
	slices.Sort(common)
	bundles, err := tx.share(ctx, "bundles", "", []string{digestOf(fmt.Sprint(common))}, 0, func(int) []any { return nil })
	if err == nil && bundles[0].added {
		err = tx.addMembers(ctx, bundles[0].id, common)
	}
	if err == nil {
		err = tx.exec(ctx, "DELETE FROM holdings WHERE node = ?1 AND bundle > 0 AND bundle <> ?2", node, bundles[0].id)
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, "INSERT INTO holdings (node, bundle) VALUES (?1, ?2), (?1, ?3) ON CONFLICT DO NOTHING", node, -node, bundles[0].id)
}

func (tx Tx) addMembers(ctx context.Context, bundle int64, resources []int64) error {
	return tx.execFor(ctx, "INSERT INTO members (bundle, resource) SELECT ?2, value FROM %s AS added WHERE TRUE ON CONFLICT DO NOTHING", resources, bundle)
}

// Collectable returns the resources of a type that other active nodes export, in a stable order. A filter that is not nil narrows them.
func (s *Store) Collectable(ctx context.Context, typeName, collector string, filter query.Condition) ([]Export, error) {
	return s.exports(ctx, append(query.Conjuncts(filter), query.Is("type", typeName), query.Not{Operand: query.Is("certname", collector)})...)
}

// Exports returns what one node exports, which is nothing while it is inactive.
func (s *Store) Exports(ctx context.Context, node string) ([]Export, error) {
	return s.exports(ctx, query.Is("certname", node))
}

func (s *Store) exports(ctx context.Context, conditions ...query.Condition) ([]Export, error) {
	statement, err := s.sql().Exports(conditions...)
	if err != nil {
		return nil, err
	}
	return all(ctx, s.conn, func(e *Export) []any { return []any{&e.Node, &e.Type, &e.JSON} }, statement.SQL, statement.Args...)
}

// SweepResources deletes the resources that no catalog has any more. It searches without a lock, and deletes in batches.
func (s *Store) SweepResources(ctx context.Context) error {
	const unheld = "NOT EXISTS (SELECT 1 FROM holdings WHERE bundle = bundles.id)"
	const unused = "NOT EXISTS (SELECT 1 FROM members WHERE resource = resources.id)"
	err := s.sweep(ctx, "bundles", unheld, 20, func(tx Tx, ids []int64) error { return tx.execFor(ctx, "DELETE FROM members WHERE bundle IN %s", ids) })
	if err != nil {
		return err
	}
	return s.sweep(ctx, "resources", unused, batchSize, func(tx Tx, ids []int64) error { return tx.deleteExportTerms(ctx, ids) })
}

// sweep deletes a table's rows that meet a condition, after what refers to them.
func (s *Store) sweep(ctx context.Context, table, condition string, batch int, deleteReferrers func(Tx, []int64) error) error {
	candidates, err := all(ctx, s.conn, single[int64], "SELECT id FROM "+table+" WHERE "+condition)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(candidates, batch) {
		err := s.update(ctx, func(tx Tx) error {
			if tx.postgres {
				if err := tx.exec(ctx, "SELECT pg_advisory_xact_lock(?1)", sweepLock); err != nil {
					return err
				}
			}
			listed, arg := tx.sql().Integers("?1", some)
			ids, err := all(ctx, tx.conn, single[int64], "SELECT id FROM "+table+" WHERE id IN "+listed+" AND "+condition, arg)
			if err == nil {
				err = deleteReferrers(tx, ids)
			}
			if err != nil {
				return err
			}
			return tx.execFor(ctx, "DELETE FROM "+table+" WHERE id IN %s", ids)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx Tx) deleteExportTerms(ctx context.Context, resources []int64) error {
	type export struct {
		id                         int64
		typeName, tags, parameters string
	}
	listed, arg := tx.sql().Integers("?1", resources)
	exports, err := all(ctx, tx.conn, func(e *export) []any { return []any{&e.id, &e.typeName, &e.tags, &e.parameters} },
		"SELECT id, type, tags, parameters FROM resources WHERE exported AND id IN "+listed, arg)
	for _, e := range exports {
		if err := tx.execFor(ctx, "DELETE FROM export_terms WHERE resource = ?2 AND term IN %s", querysql.ExportTerms(e.typeName, e.tags, e.parameters), e.id); err != nil {
			return err
		}
	}
	return err
}
