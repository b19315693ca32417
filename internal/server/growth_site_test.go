package server_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	stored "bunraku/internal/server/record"
)

// grownSite is a site in which everything is some times its usual size: the fleet, the code, and what one large node sends.
type grownSite struct {
	*site
	times           int
	large, operator *agent
	// fresh makes each name, report and catalog one that the server has not seen.
	fresh int
}

const (
	usualNodes, usualRequests, usualRevoked = 100, 50, 100
	usualResources, usualFacts, usualEvents = 1000, 300, 300
	usualModules, usualFiles, usualSteps    = 20, 200, 50
	usualBytes                              = 1 << 20
)

const grownManifest = `
capability sql(String $host) {}
define db() {}
Db produces Sql { host => 'db' }
define web($host) {}
Web consumes Sql {}
application shop { db { $name: export => Sql[$name] } web { $name: consume => Sql[$name] } }
site { Integer[1, SHOPS].each |$i| { shop { "s${i}": nodes => { Node["db${i}"] => Db["s${i}"], Node["web${i}"] => Web["s${i}"] } } } }
node 'large' {
  exec { 'first': command => '/bin/true' }
  Integer[1, $facts['resources']].each |$i| { file { "/f${i}": content => "${i} ${facts['version']}", require => Exec['first'] } }
  Integer[1, $facts['resources'] / 10].each |$i| { @@notify { "n${i}": message => $facts['version'] } }
}
node 'collector' { Host <<| tag == 'fleet' |>> }
node 'asker' { notify { 'all': message => puppetdb_query('inventory[certname, facts.fact1] {}') } }
node default {}`

// idleEngine takes workflows, and runs none.
type idleEngine struct{}

func (idleEngine) Start(context.Context, string) error           { return nil }
func (idleEngine) Running(context.Context, string) (bool, error) { return false, nil }

// joined returns a pattern once for each number below a count, with that number for each "#".
func joined(count int, pattern, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	return strings.Join(items, separator)
}

func grownCode(times int) texts {
	files := texts{
		manifest:                       strings.Replace(grownManifest, "SHOPS", fmt.Sprint(usualSteps*times/2), 1),
		env + "modules/m0/files/large": strings.Repeat("x", usualBytes*times),
		"conf/autosign.conf":           joined(usualNodes*times, "node#", "\n") + "\nlarge\ncollector\nasker\n*.signed\n",
	}
	for i := range usualModules * times {
		for j := range 5 {
			files[fmt.Sprintf("%smodules/m%d/lib/facter/m%[2]d_%d.rb", env, i, j)] = "# A fact.\n"
			files[fmt.Sprintf("%smodules/m%d/manifests/c%d.pp", env, i, j)] = fmt.Sprintf("class m%d::c%d (String $a = 'b', $c = [1, 2]) {}", i, j)
		}
		files[fmt.Sprintf("code/environments/e%d/manifests/site.pp", i)] = ""
	}
	for i := range usualFiles * times {
		files[fmt.Sprintf("%smodules/m0/files/tree/%d", env, i)] = "text"
	}
	return files
}

func grow(b *testing.B, times int) *grownSite {
	s := start(b, grownCode(times), texts{
		"autosign": "DIR/conf/autosign.conf", "query_address": "127.0.0.1:0",
		"console_address": "127.0.0.1:0", "console_proxy": "127.0.0.1", "console_proxy_header": "X-User",
	})
	s.Jobs.Engine = idleEngine{}
	g := &grownSite{site: s, times: times, large: s.enrol("large"), operator: s.operator()}
	for i := range usualNodes * times {
		name := fmt.Sprint("node", i)
		g.submit(name)
		facts, err := stored.ParseFacts(factsCommand(name, g.facts(20)), time.Now())
		s.must(err)
		s.must(s.Store.SaveFacts(b.Context(), facts))
		catalog, err := stored.ParseCatalog(catalogCommand(name, 20, "shared"), time.Now())
		s.must(err)
		s.must(s.Store.SaveCatalog(b.Context(), catalog))
		g.saveReport(name, time.Now())
	}
	g.names(usualRequests, "waiting")
	s.command("ca revoke "+strings.Join(g.names(usualRevoked, "signed"), " "), 0)
	g.large.catalog(g.largeFacts(), 200)
	g.large.do("PUT /puppet/v3/report/large"+inProd, g.report("large", usualEvents*times), 200)
	return g
}

func (g *grownSite) next() int {
	g.fresh++
	return g.fresh
}

// submit sends a request for a certificate, which autosign.conf may allow.
func (g *grownSite) submit(name string) {
	_, request := g.request(named(name))
	_, err := g.CA.Submit(g.Context(), name, request)
	g.must(err)
}

// names returns new ones, which have a certificate in the domain "signed" and a request in any other.
func (g *grownSite) names(usual int, domain string) []string {
	names := make([]string, usual*g.times)
	for i := range names {
		names[i] = fmt.Sprintf("n%d.%s", g.next(), domain)
		g.submit(names[i])
	}
	return names
}

func (g *grownSite) facts(count int) string {
	return "{" + joined(count, fmt.Sprintf(`"fact#":{"a":#,"b":"%d"}`, g.next()), ",") + "}"
}

func (g *grownSite) largeFacts() string {
	return fmt.Sprintf(`{"resources":%d,"version":"%d",`, usualResources*g.times, g.next()) + g.facts(usualFacts * g.times)[1:]
}

func catalogCommand(node string, resources int, content string) string {
	const host = `{"type":"Host","title":"NODE","exported":true,"tags":["fleet"],"parameters":{"ip":"192.0.2.1"}},{"type":"Class","title":"Main","tags":[],"parameters":{}},`
	files := joined(resources, `{"type":"File","title":"/f#","tags":["file"],"parameters":{"content":"`+content+`"}}`, ",")
	edges := joined(resources, `{"source":{"type":"Class","title":"Main"},"target":{"type":"File","title":"/f#"},"relationship":"contains"}`, ",")
	return strings.Replace(factsCommand(node, "{}"), `"values":{}`, `"version":"1","resources":[`+strings.Replace(host, "NODE", node, 1)+files+`],"edges":[`+edges+"]", 1)
}

// report returns one in which every resource has changed, and has logged that.
func (g *grownSite) report(node string, events int) string {
	statuses := joined(events, `"File[/f#]":{"resource_type":"File","title":"/f#","evaluation_time":0.001,"skipped":false,"events":[`+
		`{"status":"success","property":"content","message":"changed","previous_value":"a","desired_value":"b"}]}`, ",")
	logs := joined(events, `{"level":"notice","source":"/Stage[main]/Main/File[/f#]/content","message":"changed"}`, ",")
	return fmt.Sprintf(`{"host":%q,"status":"changed","configuration_version":"%d","logs":[%s],"resource_statuses":{%s}}`, node, g.next(), logs, statuses)
}

func (g *grownSite) saveReport(node string, at time.Time) {
	report, err := stored.ReadReport(stored.Stamp{Environment: "production", Produced: at, Received: at}, g.report(node, 3))
	g.must(err)
	_, err = g.Store.SaveReport(g.Context(), report)
	g.must(err)
}
