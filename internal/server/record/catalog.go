package record

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	c.Resources = sync.OnceValues(func() ([]Resource, error) { return readCompiled(string(encoded), exports) })
	return c
}

type reference struct{ typeName, title string }

func parseReference(label string) reference {
	typeName, title, _ := strings.Cut(strings.TrimSuffix(label, "]"), "[")
	return reference{typeName, title}
}

// graph is a catalog's resources, by their references.
type graph struct {
	resources []Resource
	index     map[reference]int
}

// add reports whether the resource is new.
func (g *graph) add(r Resource) bool {
	ref := reference{r.Type, r.Title}
	if _, known := g.index[ref]; known {
		return false
	}
	g.index[ref] = len(g.resources)
	g.resources = append(g.resources, r)
	return true
}

// connect adds an edge, and reports whether both of its ends exist.
func (g *graph) connect(source reference, relationship string, target reference) bool {
	from, hasSource := g.index[source]
	to, hasTarget := g.index[target]
	if hasSource && hasTarget {
		edge := Edge{relationship, g.resources[from].Type, g.resources[from].Title}
		g.resources[to].Edges = append(g.resources[to].Edges, edge)
	}
	return hasSource && hasTarget
}

func readCompiled(encoded string, exports []string) ([]Resource, error) {
	g := graph{index: map[reference]int{}}
	for i, export := range exports {
		r, err := ParseExport(export)
		if err != nil {
			return nil, fmt.Errorf("cannot store an exported resource: %w", err)
		}
		r.Position = int64(i)
		g.add(r)
	}
	o := newObject(encoded)
	var applied []reference
	o.each("resources", o.raw("resources"), func(item *object) {
		r := readResource(item)
		// One that the node exports and collects too is there already, and any other is not this node's export.
		r.Exported = false
		r.hideUnmarkedSecrets()
		g.add(r)
		applied = append(applied, reference{r.Type, r.Title})
	})
	o.each("edges", o.raw("edges"), func(item *object) {
		g.connect(parseReference(item.text("source")), "contains", parseReference(item.text("target")))
	})
	if o.err != nil {
		return nil, fmt.Errorf("cannot store the catalog: %w", o.err)
	}
	g.addAliases()
	for _, ref := range applied {
		g.relate(ref)
	}
	return g.resources, nil
}

// addAliases lets a relationship name a resource by its alias, name or path.
func (g *graph) addAliases() {
	for i, r := range g.resources {
		for name, text := range rawjson.Members(r.Parameters) {
			if name != "alias" && name != "name" && name != "path" {
				continue
			}
			for _, alias := range flatten(nil, text) {
				ref := reference{r.Type, alias}
				if _, taken := g.index[ref]; !taken {
					g.index[ref] = i
				}
			}
		}
	}
}

// relate turns a resource's metaparameters into edges. One that names nothing here is the agent's to report.
func (g *graph) relate(this reference) {
	for name, text := range rawjson.Members(g.resources[g.index[this]].Parameters) {
		relationship := relationships[name]
		if relationship == "" {
			continue
		}
		for _, label := range flatten(nil, text) {
			other := parseReference(label)
			if _, known := g.index[other]; !known {
				other.title = strings.TrimRight(other.title, "/")
			}
			if name == "before" || name == "notify" {
				g.connect(this, relationship, other)
			} else {
				g.connect(other, relationship, this)
			}
		}
	}
}

// relationships has PuppetDB's name for the edge that each metaparameter makes.
var relationships = map[string]string{"before": "before", "notify": "notifies", "require": "required-by", "subscribe": "subscription-of"}

// flatten appends a string, or all the strings within arrays.
func flatten(texts []string, text string) []string {
	if rawjson.IsString(text) {
		return append(texts, rawjson.Text(text))
	}
	for _, item := range rawjson.Members(text) {
		texts = flatten(texts, item)
	}
	return texts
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
