package server_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/orchestrate/blueprint"
	"bunraku/internal/orchestrate/deploy"
	"bunraku/internal/orchestrate/remote"
	stored "bunraku/internal/server/record"
)

var growthRows = flag.String("rows", "", "a pattern for the rows of BenchmarkGrowth that are timed")

// task is a row of the table. Prepare is not timed, and returns what is.
type task struct {
	name    string
	prepare func() (work func())
}

// cost is the least that a task took in any round, for the server and its client together.
type cost struct {
	processor time.Duration
	allocated uint64
}

func spent() cost {
	var usage syscall.Rusage
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail for this process.
	return cost{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), memory.TotalAlloc}
}

// measure makes three rounds, or one of a task that is long enough to be timed well.
func (t task) measure() cost {
	least := cost{time.Hour, 1 << 62}
	for range 3 {
		work := t.prepare()
		runtime.GC()
		before := spent()
		work()
		after := spent()
		least = cost{min(least.processor, after.processor-before.processor), min(least.allocated, after.allocated-before.allocated)}
		if least.processor > 200*time.Millisecond {
			break
		}
	}
	return least
}

// BenchmarkGrowth times each route, command and page on a site of the usual size and on one ten times that, and lists the worst growth first.
func BenchmarkGrowth(b *testing.B) {
	wanted := regexp.MustCompile(*growthRows)
	var names []string
	costs := map[string][]cost{}
	for _, times := range []int{1, 10} {
		g := grow(b, times)
		for _, t := range slices.Concat(g.agentTasks(), g.queryTasks(), g.jobTasks(), g.pageTasks(), g.commandTasks(), g.certificateTasks()) {
			if !wanted.MatchString(t.name) {
				continue
			}
			if times == 1 {
				names = append(names, t.name)
			}
			costs[t.name] = append(costs[t.name], t.measure())
			if testing.Verbose() {
				fmt.Println(times, t.name, costs[t.name][len(costs[t.name])-1].processor)
			}
		}
		g.stop()
	}
	growth := func(name string) float64 {
		return float64(costs[name][1].processor) / float64(costs[name][0].processor)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(growth(b), growth(a)) })
	fmt.Println("| Work | Processor time | At ten times the size | Growth | Growth of allocation |\n| --- | --- | --- | --- | --- |")
	for _, name := range names {
		usual, tenfold := costs[name][0], costs[name][1]
		fmt.Printf("| %s | %.1f ms | %.1f ms | %.1f× | %.1f× |\n", name, usual.processor.Seconds()*1000, tenfold.processor.Seconds()*1000,
			growth(name), float64(tenfold.allocated)/float64(usual.allocated))
	}
}

// sending is a request whose path and body are new in each round.
func sending(name string, from *agent, status int, request func() (line, body string)) task {
	return task{name, func() func() {
		line, body := request()
		return func() { from.do(line, body, status) }
	}}
}

// reading returns a task for each of some requests without a body.
func reading(from *agent, lines ...string) (tasks []task) {
	for _, line := range lines {
		tasks = append(tasks, sending(line, from, 200, func() (string, string) { return line, "" }))
	}
	return tasks
}

func (g *grownSite) agentTasks() []task {
	const prefix = "/puppet/v3/"
	compiling := func(name string, node *agent, facts func() string) task {
		return sending(name, node, 200, func() (string, string) {
			return "POST " + prefix + "catalog/" + node.name, form("production", factsOf(node.name, facts()))
		})
	}
	afresh := func(from *agent, line string) task {
		return sending(line+", after new code", from, 200, func() (string, string) {
			g.Environments.Reload()
			return line, ""
		})
	}
	same, none := g.largeFacts(), func() string { return "{}" }
	backup := func() (path, content string) {
		content = strings.Repeat("x", usualBytes*g.times) + fmt.Sprint(g.next())
		return fmt.Sprintf("%sfile_bucket_file/sha256/%x%s", prefix, sha256.Sum256([]byte(content)), inProd), content
	}
	kept, content := backup()
	g.large.do("PUT "+kept, content, 200)
	return append([]task{
		sending("PUT "+prefix+"facts", g.large, 200, func() (string, string) {
			return "PUT " + prefix + "facts/large" + inProd, factsOf("large", g.largeFacts())
		}),
		compiling("A catalog in which all has changed", g.large, g.largeFacts),
		compiling("The same catalog again", g.large, func() string {
			g.large.catalog(same, 200)
			return same
		}),
		compiling("A catalog that collects from every node", g.enrol("collector"), none),
		compiling("A catalog that queries every node", g.enrol("asker"), none),
		sending("PUT "+prefix+"report", g.large, 200, func() (string, string) {
			return "PUT " + prefix + "report/large" + inProd, g.report("large", usualEvents*g.times)
		}),
		sending("PUT "+prefix+"file_bucket_file", g.large, 200, func() (string, string) {
			path, content := backup()
			return "PUT " + path, content
		}),
		sending("GET "+prefix+"file_bucket_file", g.large, 200, func() (string, string) { return "GET " + kept, "" }),
		sending("HEAD "+prefix+"file_bucket_file", g.large, 200, func() (string, string) { return "HEAD " + kept, "" }),
		afresh(g.large, "GET "+prefix+"file_metadatas/plugins"+inProd+"&recurse=true"),
		afresh(g.operator, "GET "+prefix+"environment_classes"+inProd),
	}, reading(g.large,
		"GET "+prefix+"node/large"+inProd, "GET "+prefix+"environments", "GET "+prefix+"status/x", "GET /status/v1/simple", "GET /status/v1/services",
		"GET "+prefix+"file_metadata/modules/m0/large"+inProd, "GET "+prefix+"file_content/modules/m0/large"+inProd,
		"GET "+prefix+"file_metadatas/modules/m0/tree"+inProd+"&recurse=true", "GET "+prefix+"file_metadatas/plugins"+inProd+"&recurse=true",
		"GET "+prefix+"file_content/plugins/facter/m9_1.rb"+inProd)...)
}

func (g *grownSite) queryTasks() []task {
	storing := func(name string, version int, body func() string) task {
		return sending("The command "+name, g.operator, 200, func() (string, string) { return commandPath(name, version, "other"), body() })
	}
	tasks := []task{
		storing("replace_facts", 5, func() string { return factsCommand("other", g.facts(usualFacts*g.times)) }),
		storing("replace_catalog", 9, func() string { return catalogCommand("other", usualResources*g.times, fmt.Sprint(g.next())) }),
		storing("store_report", 8, func() string {
			now := time.Now()
			report, err := stored.ReadReport(stored.Stamp{Environment: "production", Produced: now, Received: now}, g.report("other", usualEvents*g.times))
			g.must(err)
			return string(report.Command().Body)
		}),
		storing("deactivate_node", 3, func() string { return string(stored.Deactivation("other", time.Now()).Body) }),
	}
	for entity := range strings.FieldsSeq("nodes inventory facts factsets fact-contents fact-names fact-paths resources edges catalogs reports " +
		"environments producers packages package-inventory nodes/large/facts nodes/large/resources catalogs/large factsets/large") {
		tasks = append(tasks, reading(g.operator, "GET /pdb/query/v4/"+entity)...)
	}
	for _, pql := range []string{
		`events { latest_report? = true }`, `events[resource_title, count()] { group by resource_title }`, `reports { order by end_time desc limit 25 }`,
		`nodes[certname] { resources { type = "File" and title = "/f1" } }`, `resources[certname] { parameters.content = "none" }`,
		`facts { name = "fact1" and certname in inventory[certname] { facts.fact2.a = 2 } }`, `nodes[certname] { ! certname in resources[certname] { tag = "fleet" } }`,
		`fact_contents[certname] { path ~> ["fact1", "a"] and value > 0 }`, `nodes[certname] { events { status = "success" } }`,
		`resources[title] { certname = "large" and title in resources[title] { certname = "other" and node_state = "any" } }`,
	} {
		tasks = append(tasks, sending(pql, g.operator, 200, func() (string, string) { return pqlPath(pql), "" }))
	}
	const latest = `?query=["=","latest_report?",true]&summarize_by=`
	tasks = append(tasks, sending("A query that lists every node", g.operator, 200, func() (string, string) {
		return "POST /pdb/query/v4/nodes", `{"query":["or",` + joined(usualNodes*g.times, `["=","certname","node#"]`, ",") + "]}"
	}))
	return append(tasks, reading(g.operator,
		"GET /pdb/query/v4/event-counts"+latest+"certname", "GET /pdb/query/v4/aggregate-event-counts"+latest+"resource",
		"GET /pdb/meta/v1/version", "GET /metrics/v2/read/puppetlabs.puppetdb.population:name=num-resources", "GET /status/v1/services/puppetdb-status",
		"GET /bunraku/v1/fleet/nodes", "GET /bunraku/v1/fleet/nodes/large", "GET /bunraku/v1/fleet/exports/Host", "GET /bunraku/v1/fleet/capabilities/production/Sql/s1")...)
}

// order installs a blueprint that has one operation on each of many hosts.
func (g *grownSite) order() string {
	hosts := usualSteps * g.times
	text := fmt.Sprintf(`{tosca_definitions_version: cloudify_dsl_1_3, imports: [cloudify.puppet], node_templates: {
		host: {type: cloudify.nodes.Compute, instances: {deploy: %d}},
		app: {type: cloudify.puppet.nodes.ApplicationModule, properties: {puppet_config: {execute: {create: "notify {'a':}"}}},
			relationships: [{type: cloudify.relationships.contained_in, target: host}]}}}`, hosts)
	order := deploy.Order{
		ID: fmt.Sprint("d", g.next()), Request: deploy.Request{Workflow: "install", Blueprint: "b.yaml"},
		Source: &blueprint.Source{Path: "b.yaml", Files: map[string][]byte{"b.yaml": []byte(strings.ReplaceAll(text, "\t", " "))}},
	}
	for i := range hosts {
		order.Request.Hosts = append(order.Request.Hosts, deploy.Login{Name: "host", Target: remote.Target{Address: fmt.Sprintf("h%d.invalid", i)}})
	}
	encoded, err := json.Marshal(order)
	g.must(err)
	return string(encoded)
}

func (g *grownSite) jobTasks() []task {
	const prefix, job = "/bunraku/v1/", `{"environment":"production"}`
	g.operator.do("PUT "+prefix+"jobs/j", job, 200)
	g.operator.do("PUT "+prefix+"deployments/d", g.order(), 200)
	return append([]task{
		sending("POST "+prefix+"job_plans", g.operator, 200, func() (string, string) { return "POST " + prefix + "job_plans", job }),
		sending("PUT "+prefix+"jobs", g.operator, 200, func() (string, string) { return fmt.Sprint("PUT ", prefix, "jobs/j", g.next()), job }),
		sending("PUT "+prefix+"deployments", g.operator, 200, func() (string, string) { return fmt.Sprint("PUT ", prefix, "deployments/d", g.next()), g.order() }),
	}, reading(g.operator, "GET /puppet/v3/environment/production", "POST "+prefix+"jobs/j", "GET "+prefix+"jobs", "GET "+prefix+"jobs/j",
		"GET "+prefix+"events/j?after=0", "GET "+prefix+"deployments", "GET "+prefix+"deployments/d")...)
}

func (g *grownSite) page(path string) string {
	request, err := http.NewRequest(http.MethodGet, "http://"+g.ConsoleAddress+path, nil)
	g.must(err)
	request.Header.Set("X-User", "bench")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	g.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	g.must(err)
	return g.expect(path, reply.StatusCode, http.StatusOK, string(text), nil)
}

func (g *grownSite) pageTasks() (tasks []task) {
	// Each page may have a name, the start of a link on it that is followed, and a query for where that leads.
	for _, page := range [][4]string{
		{"/"}, {"/failures"}, {"/changes"}, {"/nodes"}, {"/nodes?format=csv&column=fact1.a"}, {"/nodes/large"}, {"/nodes/large/facts"}, {"/nodes/large/catalog"},
		{"/reports"}, {"/facts"}, {"/facts?name=fact1.b"}, {"/requests"}, {"/query?q=resources{}"}, {"/jobs"}, {"/jobs/j"}, {"/deployments/d"},
		{"/nodes/large/catalog?type=Exec", "of a resource that all others need", "/nodes/large/catalog/"}, {"/changes", "of a change", "/changes/"},
		{"/nodes/large", "of a report", "/reports/"}, {"/nodes/large", "of its log", "/reports/", "?show=log"}, {"/nodes/large", "of its time", "/reports/", "?show=time"},
	} {
		tasks = append(tasks, task{"The page " + cmp.Or(page[1], page[0]), func() func() {
			path := page[0]
			if page[2] != "" {
				_, rest, _ := strings.Cut(g.page(path), `href="`+page[2])
				key, _, _ := strings.Cut(rest, `"`)
				path = page[2] + key + page[3]
			}
			return func() { g.page(path) }
		}})
	}
	return tasks
}

// running is a command whose arguments are new in each round.
func (g *grownSite) running(name string, arguments func() string) task {
	return task{"bunraku-server " + name, func() func() {
		line := name + " " + arguments()
		return func() { g.command(line, 0) }
	}}
}

func (g *grownSite) commandTasks() (tasks []task) {
	const link = " --console_url http://localhost"
	for _, line := range []string{
		"node list", "node list --format json", "node list --status changed --fact fact1.a=1 --resource File[/f1]", "node show large",
		"report list", "report list --limit 0 --since 1d", "report list --status failed", "report show large", "report show large --format json",
		"query inventory[certname,facts.fact1]{}", "query resources{} --format csv", "console login ada" + link, "console list", "console revoke --all",
		"ca list", "ca list --all", "ca list node1",
	} {
		tasks = append(tasks, g.running(line, func() string { return "" }))
	}
	return append(tasks,
		task{"bunraku-server serve, until it listens", func() func() { return func() { g.replica().stop() } }},
		g.running("import", func() string { return fmt.Sprintf("http://%s --database DIR/imported%d.db", g.QueryAddress, g.next()) }),
		g.running("report expire", func() string {
			for i := range usualNodes * g.times {
				g.saveReport(fmt.Sprint("node", i), time.Now().AddDate(0, 0, -5))
			}
			return "--before 3d"
		}),
		g.running("node deactivate", func() string { return joined(usualRevoked*g.times, "node#", " ") }))
}

func (g *grownSite) certificateTasks() []task {
	const prefix = "/puppet-ca/v1/"
	batch := func(domain string) func() string {
		return func() string { return strings.Join(g.names(usualRevoked/2, domain), " ") }
	}
	changing := func(name, method, domain, body string) task {
		return sending(method+" "+prefix+"certificate_status, to "+name, g.operator, 204, func() (string, string) {
			node := fmt.Sprintf("n%d.%s", g.next(), domain)
			g.submit(node)
			return method + " " + prefix + "certificate_status/" + node, body
		})
	}
	g.submit("one.waiting")
	return slices.Concat(
		reading(g.large, "GET "+prefix+"certificate/node1", "GET "+prefix+"certificate_request/one.waiting", "GET "+prefix+"certificate_revocation_list/ca",
			"GET "+prefix+"expirations", "POST "+prefix+"certificate_renewal"),
		reading(g.operator, "GET "+prefix+"certificate_status/node1", "GET "+prefix+"certificate_statuses/any"),
		[]task{
			sending("PUT "+prefix+"certificate_request", g.operator, 200, func() (string, string) {
				name := fmt.Sprint("n", g.next())
				_, request := g.request(named(name))
				return "PUT " + prefix + "certificate_request/" + name, request
			}),
			sending("PUT "+prefix+"certificate_revocation_list", g.operator, 200, func() (string, string) {
				return "PUT " + prefix + "certificate_revocation_list", g.large.do("GET "+prefix+"certificate_revocation_list/ca", "", 200)
			}),
			changing("sign", "PUT", "waiting", `{"desired_state":"signed"}`),
			changing("revoke", "PUT", "signed", `{"desired_state":"revoked"}`),
			changing("forget", "DELETE", "signed", ""),
			g.running("ca export", func() string { return fmt.Sprint("DIR/exported", g.next()) }),
			g.running("ca import", func() string {
				folder := fmt.Sprint("DIR/exported", g.next())
				g.command("ca export "+folder, 0)
				return folder + " --database " + folder + ".db"
			}),
			g.running("ca generate", func() string { return joined(5*g.times, fmt.Sprint("g#-", g.next()), " ") }),
			g.running("ca sign", batch("waiting")),
			g.running("ca revoke", batch("signed")),
			g.running("ca clean", batch("signed")),
			sending("PUT "+prefix+"clean", g.operator, 200, func() (string, string) {
				return "PUT " + prefix + "clean", `{"certnames":["` + strings.Join(g.names(usualRevoked/2, "signed"), `","`) + `"]}`
			}),
		})
}
