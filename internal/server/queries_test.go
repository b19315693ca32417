package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	command "bunraku/internal/cli/server"
	"bunraku/internal/server"
	"bunraku/internal/server/pack"
	"bunraku/internal/settings/setting"
)

const queried = `
class role::web {
  package { 'nginx': ensure => '1.22', before => Service['web'] }
  service { 'the web': name => 'web' }
  @@notify { $trusted['certname']: message => Sensitive('hunter2'), tag => 'web', withpath => true }
  notify { 'nested': message => ['seen', Sensitive('hunter2')] }
}
if $facts['broken'] { fail('the code is broken') }
if $facts['role'] == 'web' { include role::web }
if $facts['role'] == 'lb' {
  $members = puppetdb_query('nodes[certname] { resources { type = "Class" and title = "Role::Web" } }').map |$row| { $row['certname'] }
  $own = puppetdb_query(['from', 'inventory', ['extract', 'trusted.hostname', ['=', 'facts.role', 'lb']]])
  notify { "members ${members} own ${own}": }
  Notify <<| tag == 'WEB' and withpath == true and title != 'web2.test' |>>
}
if $facts['query'] { puppetdb_query($facts['query']) }
`

func pqlPath(pql string) string { return "GET /pdb/query/v4?query=" + url.QueryEscape(pql) }

// local sends a request to query_address. Each header is a name and then its value.
func (s *site) local(line, body string, status int, header []string, want ...string) {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, "http://"+s.QueryAddress+path, strings.NewReader(body))
	s.must(err)
	if header != nil {
		request.Header.Set(header[0], header[1])
		request.Host = request.Header.Get("Host")
	}
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	s.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	s.must(err)
	s.expect(line, reply.StatusCode, status, string(text), want)
}

// query runs "bunraku-server query", whose text has spaces.
func (s *site) query(pql, flags string, status int, want ...string) {
	s.Helper()
	var out strings.Builder
	got := command.Main(append(s.arguments("query "+flags), pql), &out, &out)
	s.expect(pql, got, status, out.String(), want)
}

func commandPath(name string, version int, node string) string {
	return fmt.Sprintf("POST /pdb/cmd/v1?command=%s&version=%d&certname=%s", name, version, node)
}

func factsCommand(node, values string) string {
	return fmt.Sprintf(`{"certname":%q,"environment":"production","producer_timestamp":%q,"values":%s}`, node, time.Now().Format(time.RFC3339Nano), values)
}

func TestOnlyOperatorsAndTheAllowlistMayQuery(t *testing.T) {
	s := start(t, texts{manifest: ""}, texts{"query_allowlist": "board.test, other.test", "query_address": "127.0.0.1:0"})
	node, board, operator := s.enrol("node.test"), s.enrol("board.test"), s.operator()
	for _, line := range []string{pqlPath("nodes {}"), "GET /pdb/query/v4/nodes", "GET /pdb/meta/v1/version", "GET /metrics/v2/list", commandPath("replace_facts", 5, "node.test")} {
		body := factsCommand("node.test", "{}")
		s.stranger().do(line, body, 403)
		node.do(line, body, 403, "query_allowlist")
		board.do(line, body, 200)
		operator.do(line, body, 200)
		s.local(line, body, 200, nil)
		s.local(line, body, 403, []string{"Host", "rebound.example.com"})
		s.local(line, body, 403, []string{"Origin", "https://example.com"})
	}
	s.local("GET /puppet-ca/v1/certificate/ca", "", 403, nil, "only PuppetDB's API")
	s.local("GET /status/v1/services/puppetdb-status", "", 200, nil, `"state":"running"`)
	s.command("ca revoke board.test", 0)
	board.do(pqlPath("nodes {}"), "", 403)
	for _, address := range []string{":8080", "0.0.0.0:8080", "192.0.2.1:8080", "8080"} {
		config, err := server.Load(newSite(t, nil, texts{"query_address": address}).flags)
		s.must(err)
		if _, err := server.Listen(t.Context(), config, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("query_address = %s gave %v", address, err)
		}
	}
}

func TestCompilesAreStoredAndCanQuery(t *testing.T) {
	s := start(t, texts{manifest: queried}, texts{"query_address": "localhost:0"})
	for _, name := range []string{"web2.test", "web1.test"} {
		s.enrol(name).catalog(`{"role":"web","trusted":{"certname":"forged"}}`, 200)
	}
	lb := s.enrol("lb.test")
	lb.catalog(`{"role":"lb"}`, 200, "members [web1.test, web2.test] own [{trusted.hostname => lb}]", `"title":"web1.test"`, `!"title":"web2.test"`,
		`"message":"hunter2"`, `"sensitive_parameters":["message"]`)
	lb.catalog(`{"query":"nodes { colour = 1 }"}`, 500, `nodes has no field \"colour\"`, "line 1, column 9")
	for _, entity := range []string{"resources", "catalogs", "inventory", "factsets", "nodes"} {
		s.local(pqlPath(entity+" {}"), "", 200, nil, "web1.test", "!hunter2", "!forged")
	}
	s.local(pqlPath(`resources[certname, exported] { title = "web1.test" order by certname }`), "", 200, nil,
		`[{"certname":"lb.test","exported":false},{"certname":"web1.test","exported":true}]`)
	s.local(pqlPath(`edges[source_title, target_title] { relationship = "before" limit 1 }`), "", 200, nil, `[{"source_title":"nginx","target_title":"the web"}]`)
	s.local("GET /metrics/v2/read/puppetlabs.puppetdb.population:name=num-nodes", "", 200, nil, `"value":{"Value":3}`)

	s.write(texts{env + "manifests/own.pp": "function puppetdb_query($query) { [{'certname' => 'own'}] }"})
	s.eventually(func() bool {
		_, text, _ := lb.try("POST /puppet/v3/catalog/lb.test", form("production", factsOf("lb.test", `{"role":"lb"}`)))
		return strings.Contains(text, "members [own]")
	})
}

func TestAMalformedCommandIsRefusedWhole(t *testing.T) {
	s := start(t, texts{manifest: ""}, texts{"query_address": "127.0.0.1:0", "max_request_size": "100000"})
	catalog := func(resources, edges string) string {
		return strings.Replace(factsCommand("a", "{}"), `"values":{}`, `"version":"1","resources":[`+resources+`],"edges":[`+edges+`]`, 1)
	}
	const file = `{"type":"File","title":"/a"}`
	facts, replace := commandPath("replace_facts", 5, "a"), commandPath("replace_catalog", 9, "a")
	for _, bad := range [][3]string{
		{facts, `{"certname":"a"`, "not valid JSON"}, {facts, factsCommand("a", "[]"), "values must be of type object"}, {facts, factsCommand("b", "{}"), `the body's is "b"`},
		{facts, `{"certname":"a","values":{}}`, "no producer_timestamp"}, {facts, strings.Repeat("[", 9000), "max_nesting"},
		{commandPath("replace_facts", 1, "a"), factsCommand("a", "{}"), "from 4 to 5"}, {commandPath("store_report", 8, "a"), factsCommand("a", "{}"), "no status"},
		{replace, catalog(file+","+file, ""), "File[/a] is there twice"}, {replace, catalog(file+`,{"type":"File"}`, ""), "item 2 of its resources: it has no title"},
		{replace, catalog(file, `{"source":`+file+`,"target":{"type":"File","title":"/b"},"relationship":"before"}`), "not in the catalog"},
	} {
		s.local(bad[0], bad[1], 400, nil, bad[2])
	}
	gzipped := []string{"Content-Encoding", "gzip"}
	s.local(facts, string(pack.Gzip([]byte(strings.Repeat(" ", 200_000)))), 413, gzipped)
	s.local(facts, string(pack.Gzip([]byte(factsCommand("a", "{}"))))[:30], 400, gzipped, "cannot decompress")
	s.local(pqlPath(`nodes { node_state = "any" }`), "", 200, nil, "[]")

	s.local(facts, string(pack.Gzip([]byte(factsCommand("a", `{"x":1}`)))), 200, gzipped, "uuid")
	s.local("POST /pdb/query/v4", "query=facts[value]{}", 200, []string{"Content-Type", "application/x-www-form-urlencoded"}, `[{"value":1}]`)
	s.local("POST /pdb/cmd/v1", `{"command":"deactivate node","version":3,"payload":{"certname":"a"}}`, 200, nil, "uuid")
	s.stop()
	s.query(`facts[value] { node_state = "inactive" }`, "", 0, "value\n1\n")
}

func TestListsShowWhatFailedAndWhy(t *testing.T) {
	s := start(t, texts{manifest: queried}, texts{"dns_alt_names": "puppet,IP:127.0.0.1"})
	report := func(name, fields string) {
		a := s.enrol(name)
		a.catalog(`{"role":"`+strings.TrimSuffix(name, ".test")+`","os":{"major":"12"},"cpus":4,"note":"=cmd|' /C calc'!A0"}`, 200)
		a.do("PUT /puppet/v3/report/"+name+inProd, `{"host":"`+name+`","status":"unchanged","configuration_version":"abc123"`+fields+`}`, 200)
		if name == "broken.test" {
			a.catalog(`{"broken":true}`, 500)
		}
	}
	report("web.test", "")
	report("broken.test", "")
	report("noop.test", `,"noop":true,"noop_pending":true`)
	report("cached.test", `,"cached_catalog_status":"on_failure","logs":[{"level":"err","source":"Puppet","message":"timed \u001b[2Jout\nmore"}]`)
	names := func(flags string) string {
		var nodes []struct{ Name string }
		s.must(json.Unmarshal([]byte(s.command("node list --format json "+flags, 0)), &nodes))
		return strings.ReplaceAll(fmt.Sprint(nodes), ".test", "")
	}
	for flags, want := range (texts{
		"--status failed": "[{broken} {cached}]", "--status pending,unchanged": "[{noop} {web}]", "--status silent": "[]",
		"--class role::web": "[{web}]", "--resource package['nginx']": "[{web}]", "--resource Service": "[{web}]", "--resource Notify[web.test]": "[]",
		"--fact os.major=12 --fact cpus=4 --status failed": "[{cached}]", "--fact role=nothing": "[]",
	}) {
		if got := names(flags); got != want {
			t.Errorf("node list %s gives %s, want %s", flags, got, want)
		}
	}
	s.command("node list", 0, "the code is broken", `timed \e[2Jout`, "!more", "pending")
	s.command("node list --fact cpus>=4", 1, "NAME=VALUE")
	s.command("node list --status sad", 1, "must be among")
	s.command("report list --since 2d --status failed", 0, "cached.test", "abc123", "timed", "!web.test")
	s.command("report list --since 2999-01-01", 0, "!cached.test")
	s.command("report list --since yesterday", 1, "takes a span")

	const pql = `inventory[certname, facts.note, facts.cpus, facts.os, facts.none] { facts.role = "web" }`
	s.query(pql, "--format csv", 0, `"certname","facts.note","facts.cpus","facts.os","facts.none"`+"\n"+`"web.test","'=cmd|' /C calc'!A0",4,"{""major"":""12""}",`+"\n")
	s.query(pql, "", 0, `web.test  =cmd|' /C calc'!A0  4           {"major":"12"}  -`)
	s.query(pql, "--format json", 0, `"facts.cpus": 4`)
	s.operator()
	s.bunraku("", "query --server 127.0.0.1 nodes[count()]{}", 0, "count\n4\n")
	s.bunraku("", "query --server 127.0.0.1 nodes{a=1}", 1, `no field "a"`, "^")
	s.query("nodes { = }", "", 1, "expected a field", "nodes { = }\n          ^")
}

func TestASilentNodeIsNoLongerCollected(t *testing.T) {
	s := start(t, texts{manifest: queried}, nil)
	web, lb := s.enrol("web1.test"), s.enrol("lb.test")
	web.catalog(`{"role":"web"}`, 200)
	for day := range 9 {
		_, err := s.Store.ExpireNodes(t.Context(), time.Now().AddDate(0, 0, day+1), 24*time.Hour, s.Settings.Duration(setting.NodeTTL))
		s.must(err)
	}
	lb.catalog(`{"role":"lb"}`, 200, "!web1.test")
	s.command("node list --status expired", 0, "web1.test", "silent,expired")
	web.catalog(`{"role":"web"}`, 200)
	lb.catalog(`{"role":"lb"}`, 200, "hunter2")
}

// The PuppetDB here is a second server of ours. The real one is tried by test/puppetdb/run.
func TestASiteMovesFromItsPuppetDBInSteps(t *testing.T) {
	old := start(t, texts{manifest: queried}, texts{"query_address": "127.0.0.1:0"})
	old.enrol("web0.test").catalog(`{"role":"web"}`, 200)
	old.enrol("gone.test").catalog(`{"role":"web"}`, 200)
	old.command("node deactivate gone.test", 0)
	down := "http://" + start(t, nil, nil).Address // which speaks only TLS
	conf := "# comment\r\n[main]\r\nserver_urls = https://127.0.0.1:0, http://" + old.QueryAddress + "/\r\n"
	s := start(t, texts{manifest: queried, "conf/puppetdb.conf": conf}, texts{"reports": "puppetdb"})
	web, lb := s.enrol("web1.test"), s.enrol("lb.test")
	web.catalog(`{"role":"web"}`, 200)
	// Only this server has web1's secret.
	text := lb.catalog(`{"role":"lb"}`, 200, "members [web0.test, web1.test]", `"title":"web0.test"`, `"title":"web1.test"`, "!gone.test")
	if strings.Count(text, "hunter2") != 1 {
		t.Errorf("the catalog is %s", text)
	}
	web.do("PUT /puppet/v3/report/web1.test"+inProd, reportOf("web1.test", "hello"), 200)
	s.eventually(func() bool { return strings.Contains(old.command("report list", 0), "web1.test") })
	s.operator().do("GET /pdb/query/v4/nodes/web0.test", "", 200, "catalog_timestamp")
	s.stop()

	for range 2 {
		s.command("import", 0, "Imported 4 of 4 nodes (1 inactive)", "(3 exported)")
	}
	s.command("import "+down, 1, "PuppetDB refuses")
	s.command("import http://192.0.2.1:8080", 1, "must be https")
	old.stop()
	s.write(texts{"conf/puppetdb.conf": ""})
	s.start()
	lb.catalog(`{"role":"lb"}`, 200, "members [web0.test, web1.test]", `"title":"web0.test"`, "hunter2", "!gone.test")
	s.query(`inventory[trusted.hostname] { facts.role = "web" order by certname }`, "", 0, "web0\nweb1\n")

	// A compile fails rather than take a PuppetDB that is down for an empty one.
	s.stop()
	s.write(texts{"conf/puppetdb.conf": conf + "soft_write_failure = true\n"})
	s.start()
	web.catalog(`{"role":"web"}`, 200)
	lb.catalog(`{"role":"lb"}`, 500, "the PuppetDB at http://127.0.0.1")
}
