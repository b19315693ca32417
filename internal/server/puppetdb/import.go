package puppetdb

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
	"bunraku/internal/value"
)

// importers is how many nodes are read at once. The PuppetDB is probably in use.
const importers = 4

// Imported is what became of one node.
type Imported struct {
	Node               string
	HasFacts, Inactive bool
	Resources, Exports int
	Err                error
}

// listedNode is a row of nodes. A time that has not come is zero.
type listedNode struct {
	Certname             string
	Deactivated, Expired time.Time
	Facts                time.Time `json:"facts_timestamp"`
	Catalog              time.Time `json:"catalog_timestamp"`
}

// Import copies each node's facts and catalog, with its exports, where they are later than the store's.
// A node that cannot be copied does not stop the others.
func (c *Client) Import(ctx context.Context, db *store.Store) ([]Imported, error) {
	nodes, err := rowsOf[listedNode](ctx, c, value.String(
		`nodes[certname, deactivated, expired, facts_timestamp, catalog_timestamp] { node_state = "any" order by certname }`))
	if err != nil {
		return nil, err
	}
	results := make([]Imported, len(nodes))
	var group errgroup.Group
	group.SetLimit(importers)
	for i, node := range nodes {
		group.Go(func() error {
			results[i].Node = node.Certname
			results[i].Err = c.importNode(ctx, db, node, &results[i])
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

func rowsOf[T any](ctx context.Context, c *Client, q value.Value) ([]T, error) {
	answer, err := c.Query(ctx, q)
	if err != nil {
		return nil, err
	}
	var rows []T
	if err := json.Unmarshal(answer, &rows); err != nil {
		return nil, fmt.Errorf("cannot read PuppetDB's answer: %w", err)
	}
	return rows, nil
}

// rowOf returns a node's row of an entity by its fields, or nil.
func (c *Client) rowOf(ctx context.Context, entity, node string) (fields, error) {
	filter := value.Array{value.String("and"), value.Strings([]string{"=", "certname", node}), value.Strings([]string{"=", "node_state", "any"})}
	rows, err := rowsOf[fields](ctx, c, value.Array{value.String("from"), value.String(entity), filter})
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// fields is a row, which has most of what a command's body has, under the same names.
type fields map[string]json.RawMessage

// children returns the rows within a row.
func children[T any](row fields, name string) ([]T, error) {
	list := struct{ Data []T }{}
	err := json.Unmarshal(row[name], &list)
	return append([]T{}, list.Data...), err
}

// encoded returns the JSON of what was itself read from JSON, and so cannot fail.
func encoded[T any](v T) json.RawMessage {
	text, _ := json.Marshal(v)
	return text
}

func (c *Client) importNode(ctx context.Context, db *store.Store, node listedNode, result *Imported) error {
	if err := c.importFacts(ctx, db, node, result); err != nil {
		return fmt.Errorf("its facts: %w", err)
	}
	if err := c.importCatalog(ctx, db, node, result); err != nil {
		return fmt.Errorf("its catalog: %w", err)
	}
	since := node.Deactivated
	if since.IsZero() {
		since = node.Expired
	}
	result.Inactive = !since.IsZero()
	if !result.Inactive {
		return nil
	}
	return db.SaveDeactivation(ctx, record.Stamp{Node: node.Certname, Produced: since})
}

func (c *Client) importFacts(ctx context.Context, db *store.Store, node listedNode, result *Imported) error {
	row, err := c.rowOf(ctx, "factsets", node.Certname)
	if row == nil {
		return err
	}
	listed, err := children[struct {
		Name  string
		Value json.RawMessage
	}](row, "facts")
	if err != nil {
		return err
	}
	values := fields{}
	for _, fact := range listed {
		values[fact.Name] = fact.Value
	}
	row["values"] = encoded(values)
	facts, err := record.ParseFacts(string(encoded(row)), node.Facts)
	if err != nil {
		return err
	}
	facts.Origin, result.HasFacts = record.Imported, true
	return db.SaveFacts(ctx, facts)
}

func (c *Client) importCatalog(ctx context.Context, db *store.Store, node listedNode, result *Imported) error {
	row, err := c.rowOf(ctx, "catalogs", node.Certname)
	if row == nil {
		return err
	}
	resources, err := children[json.RawMessage](row, "resources")
	if err != nil {
		return err
	}
	listed, err := children[fields](row, "edges")
	if err != nil {
		return err
	}
	for i, e := range listed {
		listed[i] = fields{
			"source":       encoded(fields{"type": e["source_type"], "title": e["source_title"]}),
			"target":       encoded(fields{"type": e["target_type"], "title": e["target_title"]}),
			"relationship": e["relationship"],
		}
	}
	row["resources"], row["edges"] = encoded(resources), encoded(listed)
	catalog, err := record.ParseCatalog(string(encoded(row)), node.Catalog)
	if err != nil {
		return err
	}
	catalog.Origin = record.Imported
	parsed, _ := catalog.Resources() // parsing has checked them
	for _, r := range parsed {
		result.Resources++
		if r.Exported {
			result.Exports++
		}
	}
	return db.SaveCatalog(ctx, catalog)
}
