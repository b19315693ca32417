package record

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"bunraku/internal/catalog"
	"bunraku/internal/server/rawjson"
)

// Catalog is a node's catalog, with what it exports.
type Catalog struct {
	Stamp
	Version, UUID, TransactionUUID, CodeID, JobID string
	// Fingerprint is the same for as long as the node's resources and edges are.
	Fingerprint string
	// Resources does its work at the first call, which most catalogs are spared by their fingerprint.
	Resources func() ([]Resource, error)
}

// NewCatalog returns the record of a compile. Encoded is the catalog's wire format, and each export that of a resource.
func NewCatalog(stamp Stamp, compiled *catalog.Catalog, encoded []byte, exports []string) Catalog {
	// What comes before the resources, such as the version, differs on every compile.
	start := max(0, bytes.Index(encoded, []byte(`"resources":[`)))
	digest := xxhash.New()
	_, _ = digest.Write(encoded[start:]) // a hash takes everything
	for _, export := range exports {
		_, _ = digest.WriteString(export)
	}
	c := Catalog{Stamp: stamp, UUID: compiled.UUID, CodeID: compiled.CodeID, Fingerprint: strconv.FormatUint(digest.Sum64(), 36)}
	if compiled.Version != nil {
		c.Version = rawjson.Clean(compiled.Version.String())
	}
	c.Resources = sync.OnceValues(func() ([]Resource, error) { return readCompiled(compiled, exports) })
	return c
}

// ParseCatalog reads the body of replace_catalog.
func ParseCatalog(body string, received time.Time) (Catalog, error) {
	o := parseObject(body)
	c := Catalog{
		Stamp: o.stamp(received), Version: o.text("version"), TransactionUUID: o.text("transaction_uuid"),
		UUID: cmp.Or(o.text("catalog_uuid"), o.text("transaction_uuid")), CodeID: o.text("code_id"), JobID: o.text("job_id"),
	}
	resources, edges := o.typed("resources", "array"), o.typed("edges", "array")
	c.Fingerprint = strconv.FormatUint(xxhash.Sum64String(resources), 36) + "-" + strconv.FormatUint(xxhash.Sum64String(edges), 36)
	c.Resources = sync.OnceValues(func() ([]Resource, error) { return readCommanded(resources, edges) })
	if o.err != nil {
		return c, o.err
	}
	// A command is refused whole, even one that is too old to be stored.
	_, err := c.Resources()
	return c, err
}

func readCommanded(resources, edges string) ([]Resource, error) {
	g, o, exports := graph{index: map[reference]int{}}, new(object), int64(0)
	o.each("resources", resources, func(item *object) {
		r := readResource(item)
		if r.Exported {
			r.Export, r.Position = string(rawjson.Style{}.AppendObject(nil, item.members)), exports
			exports++
		}
		if !g.add(r) {
			item.fail("%s[%.200s] is there twice", r.Type, r.Title)
		}
	})
	o.each("edges", edges, func(item *object) {
		end := func(key string) reference {
			text := item.typed(key, "object")
			return reference{textOf(rawjson.Dig(text, "type")), textOf(rawjson.Dig(text, "title"))}
		}
		source, relationship, target := end("source"), item.name("relationship"), end("target")
		if !slices.Contains([]string{"contains", "before", "notifies", "required-by", "subscription-of"}, relationship) {
			item.fail("%q is not a relationship", relationship)
		}
		if !g.connect(source, relationship, target) {
			item.fail("%.100s[%.200s] or %.100s[%.200s] is not in the catalog", source.typeName, source.title, target.typeName, target.title)
		}
	})
	return g.resources, o.err
}

// Command returns the catalog as replace_catalog, which has no secrets.
func (c Catalog) Command() (Command, error) {
	resources, err := c.Resources()
	if err != nil {
		return Command{}, err
	}
	var items, edges []string
	for _, r := range resources {
		items = append(items, r.publicJSON())
		for _, e := range r.Edges {
			edges = append(edges, edgeJSON(e, r.Type, r.Title))
		}
	}
	slices.Sort(edges)
	body := new(writer).stamp(c.Stamp).text("version", c.Version).optional("transaction_uuid", c.TransactionUUID).optional("catalog_uuid", c.UUID).
		optional("code_id", c.CodeID).optional("job_id", c.JobID).raw("resources", array(items)).raw("edges", array(slices.Compact(edges)))
	return Command{ReplaceCatalog, CatalogVersion, c.Stamp, body.end()}, nil
}

func edgeJSON(e Edge, targetType, targetTitle string) string {
	source := new(writer).text("type", e.SourceType).text("title", e.SourceTitle)
	target := new(writer).text("type", targetType).text("title", targetTitle)
	return new(writer).raw("source", source.String()).raw("target", target.String()).text("relationship", e.Relationship).String()
}
