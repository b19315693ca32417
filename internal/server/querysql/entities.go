package querysql

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/query"
	"bunraku/internal/server/record"
)

// entity is something that can be queried. A node is always "n" in its tables.
type entity struct {
	name string
	// tables are in the order that leads from a node to a row, and links join them.
	tables, links []string
	// reversed, if set, is a better order for a query that does not name its nodes.
	reversed []string
	fields   []field
}

// field is one of an entity's fields.
type field struct {
	name string
	kind Kind
	sql  string
	traits
	child *Child
}

type traits uint8

const (
	// extra is a field that an answer has only when it is asked for.
	extra traits = 1 << iota
	// filterOnly is a field that no answer has.
	filterOnly
	// dotted is a Document that takes paths.
	dotted
	// caseless is a List that is in lower case, and is searched so.
	caseless
	// long is a Text of which only the first bytes are indexed.
	long
)

const (
	nodeState = "node_state"
	// IndexedLength is how many characters of a title are indexed. PostgreSQL refuses a long entry.
	IndexedLength = "200"
	// RunStatus is the status of the run that the report "r" tells of. One on a cached catalog has failed.
	RunStatus = "CASE WHEN r.cached_catalog = 'on_failure' THEN 'failed' ELSE r.status END"
	// NodeStatus and NodeError are those of the node "n", whose latest report is "r". One whose code does not compile has failed.
	NodeStatus = "CASE WHEN n.failure IS NOT NULL THEN 'failed' ELSE " + RunStatus + " END"
	NodeError  = "COALESCE(n.failure, r.error)"
)

func plain(name string, kind Kind, sql string) field { return field{name: name, kind: kind, sql: sql} }

func (f field) with(t traits) field {
	f.traits |= t
	return f
}

func (f field) is(t traits) bool { return f.traits&t != 0 }

// ofNode reports whether a field comes from the table of nodes alone.
func (f field) ofNode() bool { return strings.HasPrefix(f.sql, "n.") }

func (e *entity) field(name string) *field {
	at := slices.IndexFunc(e.fields, func(f field) bool { return f.name == name })
	if at < 0 {
		return nil
	}
	return &e.fields[at]
}

// shown returns the names of the fields that an answer has unless the query chooses.
func (e *entity) shown() []string {
	var names []string
	for _, f := range e.fields {
		if !f.is(extra | filterOnly) {
			names = append(names, f.name)
		}
	}
	return names
}

// perNode returns the fields of an entity whose rows belong to nodes.
func perNode(fields ...[]field) []field {
	return slices.Concat([]field{plain("certname", Text, "n.name"), plain(nodeState, Text, "n.id").with(filterOnly)}, slices.Concat(fields...))
}

var (
	sqliteEntities   = sync.OnceValue(SQLite.defineEntities)
	postgresEntities = sync.OnceValue(PostgreSQL.defineEntities)
)

func (d Dialect) entities() map[string]*entity {
	if d == PostgreSQL {
		return postgresEntities()
	}
	return sqliteEntities()
}

func (d Dialect) entity(name query.Name) (*entity, error) {
	e, known := d.entities()[name.Text]
	if !known {
		return nil, query.Errorf(name.At, "there is no entity %.100q; there are %s", name.Text, strings.Join(slices.Sorted(maps.Keys(d.entities())), ", "))
	}
	return e, nil
}

// IsEntity reports whether a name is an entity's.
func IsEntity(name string) bool { return SQLite.entities()[name] != nil }

func (d Dialect) defineEntities() map[string]*entity {
	all := map[string]*entity{}
	for _, e := range slices.Concat([]*entity{nodes(), labels("environment"), labels("producer")}, d.factEntities(), d.catalogEntities(), reportEntities()) {
		all[e.name] = e
	}
	return all
}

func nodes() *entity {
	return &entity{name: "nodes", tables: []string{"nodes n LEFT JOIN reports r ON r.seq = n.latest_report"}, fields: perNode([]field{
		plain("deactivated", Instant, "n.deactivated"),
		plain("expired", Instant, "n.expired"),
		plain("facts_environment", Text, "n.facts_environment"),
		plain("facts_timestamp", Instant, "n.facts_received"),
		plain("catalog_environment", Text, "n.catalog_environment"),
		plain("catalog_timestamp", Instant, "n.catalog_received"),
		plain("report_environment", Text, "r.environment"),
		plain("report_timestamp", Instant, "r.ended"),
		plain("cached_catalog_status", Text, "r.cached_catalog"),
		plain("latest_report_hash", Text, "r.id"),
		plain("latest_report_status", Text, "r.status"),
		plain("latest_report_noop", Flag, "r.noop"),
		plain("latest_report_noop_pending", Flag, "r.noop_pending"),
		plain("latest_report_corrective_change", Flag, "r.corrective"),
		plain("latest_report_job_id", Text, "r.job"),
		plain("run_status", Text, NodeStatus).with(extra),
		plain("run_error", Text, NodeError).with(extra),
		plain("last_seen", Instant, "n.seen").with(extra),
	})}
}

// labels returns the entity of all environments, or of all producers.
func labels(column string) *entity {
	union := "(SELECT facts_% AS name FROM nodes UNION SELECT catalog_% FROM nodes UNION SELECT % FROM report_labels) AS l"
	return &entity{name: column + "s", tables: []string{strings.ReplaceAll(union, "%", column)}, links: []string{"l.name IS NOT NULL"},
		fields: []field{plain("name", Text, "l.name")}}
}

// factNamed returns the JSON of one fact of the node. Name is SQL.
func factNamed(name string) string {
	return "(SELECT value FROM facts WHERE node = n.id AND name = " + name + ")"
}

func (d Dialect) factEntities() []*entity {
	environment := plain("environment", Text, "n.facts_environment")
	received, hasFacts := plain("timestamp", Instant, "n.facts_received"), []string{"n.facts_received IS NOT NULL"}
	all := "(SELECT '{' || COALESCE(string_agg(" + d.quoted("name") + " || ':' || value, ',' ORDER BY position), '') || '}' FROM facts WHERE node = n.id)"
	leafType := "CASE WHEN " + d.typeOf("l.value") + " <> 'number' THEN " + d.typeOf("l.value") +
		" WHEN " + d.matches(d.text("l.value"), "'[.e]'") + " THEN 'float' ELSE 'integer' END"
	paths := "(SELECT DISTINCT f.name, l.key AS path, " + leafType + " AS type FROM (SELECT DISTINCT name, value FROM facts) AS f CROSS JOIN " +
		d.leaves("f.name", "f.value", "l") + ") AS p"
	packages := []string{"nodes n", "facts f", d.items("(f.value"+d.choose("", "::jsonb")+" -> 'packages')", "p")}
	packageLinks := []string{"f.node = n.id", "f.name = '" + record.PackagesFact + "'"}
	packageColumns := "p.value ->> 0 AS name, p.value ->> 1 AS version, p.value ->> 2 AS provider"
	return []*entity{
		{name: "facts", tables: []string{"nodes n", "facts f"}, links: []string{"f.node = n.id"}, fields: perNode([]field{
			environment, plain("name", Text, "f.name"), plain("value", Document, "f.value"),
		})},
		{name: "fact_contents", tables: []string{"nodes n", "facts f", d.leaves("f.name", "f.value", "l")}, links: []string{"f.node = n.id"}, fields: perNode([]field{
			environment, plain("name", Text, "f.name"), plain("path", Document, "l.key"), plain("value", Document, "l.value"),
		})},
		{name: "inventory", tables: []string{"nodes n"}, links: hasFacts, fields: perNode([]field{
			environment, received, plain("facts", Document, all).with(dotted), plain("trusted", Document, factNamed("'"+record.TrustedFact+"'")).with(dotted),
		})},
		{name: "factsets", tables: []string{"nodes n"}, links: hasFacts, fields: perNode([]field{
			environment, received, plain("hash", Text, "n.facts_hash"), plain("producer", Text, "n.facts_producer"),
			plain("producer_timestamp", Instant, "n.facts_produced"),
			children("facts", "n.name", Child{Entity: "facts", Key: "certname", Fields: []string{"name", "value"}, Parent: "factsets", Name: "facts"}),
		})},
		{name: "fact_names", tables: []string{"(SELECT DISTINCT name FROM facts) AS f"}, fields: []field{plain("name", Text, "f.name")}},
		{name: "fact_paths", tables: []string{paths}, fields: []field{
			plain("name", Text, "p.name"), plain("path", Document, "p.path"), plain("type", Text, "p.type"),
		}},
		{name: "package_inventory", tables: packages, links: packageLinks, fields: perNode([]field{
			plain("package_name", Text, "(p.value ->> 0)"), plain("version", Text, "(p.value ->> 1)"), plain("provider", Text, "(p.value ->> 2)"),
		})},
		{name: "packages", tables: []string{"(SELECT DISTINCT " + packageColumns + " " + from(packages, packageLinks) + ") AS p"}, fields: []field{
			plain("package_name", Text, "p.name"), plain("version", Text, "p.version"), plain("provider", Text, "p.provider"),
		}},
	}
}

func children(name, key string, child Child) field {
	return field{name: name, kind: Children, sql: key, child: &child}
}

func names(fields []field) []string { return (&entity{fields: fields}).shown() }

func (d Dialect) catalogEntities() []*entity {
	environment := plain("environment", Text, "n.catalog_environment")
	tables, reversed := []string{"nodes n", "holdings h", "members m", "resources r"}, []string{"resources r", "members m", "holdings h", "nodes n"}
	links := []string{"h.node = n.id", "m.bundle = h.bundle", "r.id = m.resource"}
	resource := []field{
		plain("resource", Text, "r.hash"),
		plain("type", Text, "r.type"),
		plain("title", Text, "r.title").with(long),
		plain("exported", Flag, "r.exported"),
		plain("tags", List, "r.tags"),
		plain("tag", List, "r.tags").with(filterOnly | caseless),
		plain("file", Text, "r.file"),
		plain("line", Number, "r.line"),
		plain("parameters", Document, "r.parameters").with(dotted),
	}
	edge := []field{
		plain("relationship", Text, "(e.value ->> 0)"),
		plain("source_type", Text, "(e.value ->> 1)"),
		plain("source_title", Text, "(e.value ->> 2)"),
		plain("target_type", Text, "r.type"),
		plain("target_title", Text, "r.title").with(long),
	}
	edges := []string{d.items("r.edges", "e")}
	return []*entity{
		{name: "resources", tables: tables, reversed: reversed, links: links, fields: perNode([]field{environment}, resource)},
		{name: "edges", tables: slices.Concat(tables, edges), reversed: slices.Concat(reversed[:1], edges, reversed[1:]), links: links, fields: perNode(edge)},
		{name: "catalogs", tables: []string{"nodes n"}, links: []string{"n.catalog_received IS NOT NULL"}, fields: perNode([]field{
			environment,
			plain("version", Text, "n.catalog_version"),
			plain("hash", Text, "n.catalog_hash"),
			plain("catalog_uuid", Text, "n.catalog_uuid"),
			plain("transaction_uuid", Text, "n.transaction_uuid"),
			plain("code_id", Text, "n.code_id"),
			plain("job_id", Text, "n.job"),
			plain("producer", Text, "n.catalog_producer"),
			plain("producer_timestamp", Instant, "n.catalog_produced"),
			children("resources", "n.name", Child{Entity: "resources", Key: "certname", Fields: names(resource), Parent: "catalogs", Name: "resources"}),
			children("edges", "n.name", Child{Entity: "edges", Key: "certname", Fields: names(edge), Parent: "catalogs", Name: "edges"}),
		})},
	}
}

func reportEntities() []*entity {
	run := []field{
		plain("environment", Text, "r.environment"),
		plain("configuration_version", Text, "r.version"),
		plain("latest_report?", Flag, "(r.seq = n.latest_report)").with(filterOnly),
	}
	event := []field{
		plain("status", Text, "d.status"),
		plain("timestamp", Instant, "e.happened"),
		plain("resource_type", Text, "d.type"),
		plain("resource_title", Text, "d.title"),
		plain("property", Text, "d.property"),
		plain("name", Text, "d.name"),
		plain("old_value", Document, "d.old_value"),
		plain("new_value", Document, "d.new_value"),
		plain("message", Text, "d.message"),
		plain("file", Text, "d.file"),
		plain("line", Number, "d.line"),
		plain("containment_path", List, "d.path"),
		plain("containing_class", Text, "d.class"),
		plain("corrective_change", Flag, "d.corrective"),
	}
	return []*entity{
		{name: "reports", tables: []string{"nodes n", "reports r"}, reversed: []string{"reports r", "nodes n"}, links: []string{"r.node = n.id"}, fields: perNode(run, []field{
			plain("hash", Text, "r.id"),
			plain("type", Text, "r.type"),
			plain("status", Text, "r.status"),
			plain("noop", Flag, "r.noop"),
			plain("noop_pending", Flag, "r.noop_pending"),
			plain("corrective_change", Flag, "r.corrective"),
			plain("cached_catalog_status", Text, "r.cached_catalog"),
			plain("puppet_version", Text, "r.puppet_version"),
			plain("report_format", Number, "r.format"),
			plain("start_time", Instant, "r.started"),
			plain("end_time", Instant, "r.ended"),
			plain("receive_time", Instant, "r.received"),
			plain("producer", Text, "r.producer"),
			plain("producer_timestamp", Instant, "r.produced"),
			plain("transaction_uuid", Text, "r.transaction_uuid"),
			plain("catalog_uuid", Text, "r.catalog_uuid"),
			plain("code_id", Text, "r.code_id"),
			plain("job_id", Text, "r.job"),
			children("logs", "r.id", Child{Parent: "reports", Name: "logs"}),
			children("metrics", "r.id", Child{Parent: "reports", Name: "metrics"}),
			children("resource_events", "r.id", Child{Entity: "events", Key: "report", Fields: names(event), Parent: "reports", Name: "events"}),
			plain("run_status", Text, RunStatus).with(extra),
			plain("run_error", Text, "r.error").with(extra),
		})},
		{
			name: "events", tables: []string{"nodes n", "reports r", "events e", "event_details d"}, reversed: []string{"reports r", "events e", "event_details d", "nodes n"},
			links: []string{"r.node = n.id", "e.report = r.seq", "d.id = e.detail"}, fields: perNode(run, event, []field{
				plain("report", Text, "r.id"),
				plain("run_start_time", Instant, "r.started"),
				plain("run_end_time", Instant, "r.ended"),
				plain("report_receive_time", Instant, "r.received"),
			}),
		},
	}
}
