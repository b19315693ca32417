package console_test

import (
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/server/record"
	"bunraku/internal/server/store"
)

var (
	benchDir       = flag.String("dir", "", "a folder in which the benchmark keeps its fleet, for the next hour's runs")
	benchNodes     = flag.Int("nodes", 10_000, "the nodes of the benchmark's fleet")
	benchRuns      = flag.Int("runs", 48, "the runs of each in a day")
	benchResources = flag.Int("resources", 700, "the resources of each")
)

const benchRoles = 20

func benchNode(n int) string { return fmt.Sprintf("n%05d.example.com", n) }

func benchFacts(n int) string {
	var facts strings.Builder
	fmt.Fprintf(&facts, `{"os":{"name":"Debian","family":"Debian","release":{"full":"12.%d","major":"12"}},"kernelrelease":"6.1.0-%d",`, n%9, n%30)
	fmt.Fprintf(&facts, `"uptime_seconds":%d,"networking":{"ip":"10.0.%d.%d","interfaces":{`, n*977, n/256, n%256)
	for i := range 8 {
		fmt.Fprintf(&facts, `"eth%d":{"mac":"02:00:00:%06x","mtu":1500,"bindings":[{"address":"10.%[1]d.0.1","netmask":"255.255.255.0","network":"10.%[1]d.0.0"}]},`, i, n)
	}
	facts.WriteString(`"lo":{"mtu":65536}}}`)
	for i := range 40 {
		fmt.Fprintf(&facts, `,"fact_%d":"value %d"`, i+n%benchRoles, n%(i+1))
	}
	return facts.String() + "}"
}

// benchCatalog has ten resources of the node's own. Half of the rest are its role's, and half are everyone's.
func benchCatalog(n int, at time.Time) record.Catalog {
	resources := make([]record.Resource, *benchResources)
	for i := range resources {
		owner := "all"
		if i < 10 {
			owner = benchNode(n)
		} else if i%2 == 0 {
			owner = fmt.Sprint("role", n%benchRoles)
		}
		resources[i] = record.Resource{
			Type: "File", Title: fmt.Sprint("/etc/file", i), File: "/code/environments/production/modules/m/manifests/init.pp", Line: int64(i), Tags: `["file","class","m"]`,
			Parameters: `{"mode":"0644","owner":"root","group":"root","ensure":"file","content":"` + strings.Repeat("a line for "+owner+`\n`, 8) + `"}`,
			Edges:      []record.Edge{{Relationship: "contains", SourceType: "Class", SourceTitle: "M"}, {Relationship: "before", SourceType: "File", SourceTitle: fmt.Sprint("/etc/file", i/2)}},
		}
	}
	resources[0].Type, resources[0].Title, resources[0].Edges = "Class", "M", nil
	resources[0].Parameters = fmt.Sprintf(`{"db_password":"secret-of-%d"}`, n)
	stamp := record.Stamp{Node: benchNode(n), Environment: "production", Produced: at, Received: at}
	return record.Catalog{Stamp: stamp, Fingerprint: "1", Resources: func() ([]record.Resource, error) { return resources, nil }}
}

// benchRun fails on 4% of nodes for one cause and on 1% for 50 others, and never settles on 5%. One run changes five resources everywhere.
func benchRun(n, run int) (status, fields string) {
	var statuses, logs []string
	status = "changed"
	switch {
	case run >= *benchRuns/2 && (n%25 == 0 || n%100 == 1):
		title := "/etc/file11"
		if n%25 != 0 {
			title = fmt.Sprint("/etc/file", 12+n/100%50)
		}
		status, statuses = "failed", []string{statusJSON("File", title, "failure", "ensure", "No space left on device")}
		logs = append(logs, logJSON("err", "File["+title+"]", "No space left on device"))
	case run == *benchRuns/3:
		for i := range 5 {
			statuses = append(statuses, statusJSON("File", fmt.Sprint("/etc/file", 20+i), "success", "content", "content changed"))
		}
	case n%20 == 3:
		statuses = append(statuses, statusJSON("Exec", "refresh", "success", "returns", "executed successfully"))
	default:
		status = "unchanged"
	}
	// Only the first node's reports list what is in sync, as Puppet 7's do. No page reads more than one report.
	for i := 0; n == 0 && i < *benchResources; i++ {
		statuses = append(statuses, fmt.Sprintf(`"File[/quiet%d]":{"evaluation_time":0.00%[1]d1,"skipped":false,"events":[]}`, i))
	}
	return status, `"logs":[` + strings.Join(logs, ",") + `],"resource_statuses":{` + strings.Join(statuses, ",") + "}"
}

func fillFleet(b *testing.B, db *store.Store) {
	now := time.Now()
	for run := range *benchRuns {
		for n := range *benchNodes {
			left := (*benchRuns-run)**benchNodes - n
			at := now.Add(-24 * time.Hour / time.Duration(*benchRuns**benchNodes) * time.Duration(left))
			if run == 0 {
				saveFacts(b, db, benchNode(n), at, benchFacts(n))
				must(b, db.SaveCatalog(b.Context(), benchCatalog(n, at)))
			}
			status, fields := benchRun(n, run)
			saveReport(b, db, benchNode(n), at, status, fields)
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail for this process.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkPages fetches each page over HTTP, with a login. The console keeps no answer, so each request does all of its work.
func BenchmarkPages(b *testing.B) {
	dir := *benchDir
	if dir == "" {
		dir = b.TempDir()
	}
	s := start(b, flagsIn(dir, texts{"runinterval": fmt.Sprint(86400 / *benchRuns)}))
	if _, err := s.Store.Node(b.Context(), benchNode(0)); err != nil {
		fillFleet(b, s.Store)
		saveJob(b, s.Store, "j1")
	}
	s.logIn("bench")
	linked := func(page, prefix string) string {
		_, rest, _ := strings.Cut(s.get(page), `href="`+prefix)
		return prefix + rest[:strings.IndexByte(rest, '"')]
	}
	node := "/nodes/" + benchNode(0)
	report := linked(node, "/reports/")
	for _, page := range [][2]string{
		{"overview", "/"}, {"overview_of_environment", "/?env=production&period=14d"},
		{"failures", "/failures"}, {"failure", linked("/failures", "/failures/")},
		{"changes", "/changes"}, {"change", linked("/changes", "/changes/")}, {"every_run", "/changes?kind=every-run"},
		{"nodes", "/nodes"}, {"nodes_failed", "/nodes?status=failed"}, {"nodes_searched", "/nodes?q=n001"}, {"nodes_by_class", "/nodes?class=m"},
		{"nodes_by_fact", "/nodes?fact=os.release.full%3D12.3&column=networking.ip"}, {"nodes_sorted_by_fact", "/nodes?column=kernelrelease&sort=facts.kernelrelease"},
		{"node", node}, {"node_facts", node + "/facts"}, {"catalog", node + "/catalog"}, {"resource", linked(node+"/catalog?type=File", node+"/catalog/")},
		{"reports", "/reports"}, {"reports_failed", "/reports?status=failed"}, {"reports_of_rare_status", "/reports?status=pending"},
		{"report", report}, {"report_log", report + "?show=log"}, {"report_time", report + "?show=time"},
		{"facts", "/facts"}, {"fact", "/facts?name=os.release.full"}, {"fact_unique", "/facts?name=networking.ip"}, {"fact_numeric", "/facts?name=uptime_seconds"},
		{"query", queryPath(`inventory[certname, facts.networking.ip] { facts.os.release.full = "12.3" }`)},
		{"jobs", "/jobs"}, {"job", "/jobs/j1"},
	} {
		b.Run(page[0], func(b *testing.B) {
			own, before := *s, processorTime()
			own.TB = b
			for b.Loop() {
				own.get(page[1])
			}
			b.ReportMetric(float64((processorTime()-before).Microseconds())/1000/float64(b.N), "cpu-ms/op")
		})
	}
}
