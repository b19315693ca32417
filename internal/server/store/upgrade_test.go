package store

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"bunraku/internal/server/pack"
)

// releasedVersion is that of the sample, which the release wrote as Puppet's agent ran against it.
const releasedVersion = 6

// loadReleased makes a database of that version at a location, with the sample's rows. It returns the sample too.
func loadReleased(t *testing.T, location string) conn {
	packed, err := os.ReadFile("testdata/schema-6.db.gz")
	must(t, err)
	content, err := pack.Gunzip(packed)
	must(t, err)
	path := t.TempDir() + "/sample"
	must(t, os.WriteFile(path, content, 0o600))
	sample, err := sql.Open("sqlite3", path)
	must(t, err)
	t.Cleanup(func() { sample.Close() })
	if !IsURL(location) {
		must(t, os.WriteFile(location, content, 0o600))
		return conn{sample, false}
	}
	old, err := open(t.Context(), location, migrations()[:releasedVersion])
	must(t, err)
	defer old.Close()
	for table, width := range map[string]int{"nodes": 7, "exports": 4, "reports": 8} {
		rows, err := all(t.Context(), conn{sample, false}, func(row *[8]any) (columns []any) {
			for i := range width {
				columns = append(columns, &row[i])
			}
			return columns
		}, "SELECT * FROM "+table)
		must(t, err)
		for _, row := range rows {
			must(t, old.exec(t.Context(), "INSERT INTO "+table+" VALUES ("+placeholders(width)+")", row[:width]...))
		}
	}
	return conn{sample, false}
}

func checkUpgrade(t *testing.T, location string) {
	sample, ctx := loadReleased(t, location), t.Context()
	f := openFleet(t, location)
	_, err := f.ExpireReports(ctx, noon.AddDate(-10, 0, 0))
	must(t, err)
	// same checks what the store gives for each key of a query of the sample.
	same := func(what string, count int, text string, stored func(key string, released []byte) (string, []byte, error)) {
		type row struct {
			key     string
			content []byte
		}
		rows, err := all(ctx, sample, func(r *row) []any { return []any{&r.key, &r.content} }, text)
		if len(rows) != count || err != nil {
			t.Fatalf("the sample has %d %s: %v", len(rows), what, err)
		}
		for _, r := range rows {
			got, want, err := stored(r.key, r.content)
			if got != string(want) || err != nil {
				t.Errorf("the %s of %s: got %.300s, want %.300s: %v", what, r.key, got, want, err)
			}
		}
	}
	same("facts", 3, "SELECT name, facts FROM nodes", func(node string, released []byte) (string, []byte, error) {
		facts, err := f.Facts(ctx, node)
		return string(facts), released, err
	})
	same("reports", 4, "SELECT id, body FROM reports", func(id string, released []byte) (string, []byte, error) {
		want, err := pack.Gunzip(released)
		return f.bodyOf(id), want, err
	})
	same("exports", 1, "SELECT node, string_agg(resource, ' ' ORDER BY ordinal) FROM exports GROUP BY node", func(node string, released []byte) (string, []byte, error) {
		exports, err := f.Exports(ctx, node)
		var texts []string
		for _, export := range exports {
			texts = append(texts, string(export.JSON))
		}
		return strings.Join(texts, " "), released, err
	})
	f.expect(`nodes[certname, latest_report_status] { order by certname }`,
		`[{'certname':'db.test','latest_report_status':'failed'},{'certname':'web.test','latest_report_status':'unchanged'}]`)
	f.expectNodes("inventory", `facts.role = "web" and node_state = "inactive"`, "gone.test")
	f.expect(`events[resource_title, status] { certname = "db.test" order by status }`, `[{'resource_title':'/bin/false','status':'failure'},{'resource_title':'after','status':'skipped'}]`)
	f.expect(`resources[parameters] { type = "Notify" }`, `[{'parameters':{'tag':'greeting'}}]`)
	f.expectRows(map[string]int{"unconverted": 0})
}

func TestAnUpgradeGoesOnWhereItStopped(t *testing.T) {
	location, ctx := t.TempDir()+"/db", t.Context()
	loadReleased(t, location)
	s, err := open(ctx, location, migrations())
	must(t, err)
	// The server is stopped once the nodes are converted, which leaves one older report.
	_, err = s.convert(ctx, "nodes", -1, Tx.convertNodes, "DROP TABLE released_nodes; DROP TABLE released_exports")
	must(t, err)
	must(t, s.Close())
	f := openFleet(t, location)
	f.expectRows(map[string]int{"reports": 3, "released_reports": 1})
	if waiting, err := f.HasUnconvertedReports(ctx); !waiting {
		t.Errorf("no report is said to wait: %v", err)
	}
	must(t, f.ConvertReports(ctx))
	f.expectRows(map[string]int{"reports": 4, "unconverted": 0})
	f.expectNodes("reports", `latest_report? = true and status = "unchanged"`, "web.test")
}
