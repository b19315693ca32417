package server_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/testenv"
)

func TestExportedResources(t *testing.T) {
	s := start(t, texts{manifest: `
		define d($v) { notify { "d ${title} ${v}": } }
		if $facts['ip'] and $settings::storeconfigs {
			@@host { $facts['name']: ip => $facts['ip'], tag => 'Web' }
			@@d { $trusted['certname']: v => 1 }
			@@notify { "unwanted ${trusted['certname']}": }
		}
		@host { 'virtual': ip => '10.9.9.9', tag => 'web' }
		if $facts['collect'] { Host <<| tag == 'web' and ip != '10.0.0.9' |>> { comment => 'got' } Host <<| title == 'a' |>> D <<| |>> }`}, nil)
	a, b := s.enrol("a.test"), s.enrol("b.test")
	const collect = `{"collect":true}`
	a.catalog(`{"name":"a","ip":"10.0.0.1"}`, 200, "!10.0.0.1")
	b.catalog(collect, 200, "10.0.0.1", `"comment":"got"`, "d a.test 1", "!unwanted", "!10.9.9.9", `!"exported":true`)
	a.catalog(`{"name":"a","ip":"10.0.0.2","collect":true}`, 200, "10.0.0.2", "!10.0.0.1")
	b.catalog(collect, 200, "10.0.0.2", "!10.0.0.1")
	b.catalog(`{"name":"a","ip":"10.0.0.3","collect":true}`, 500, "A duplicate resource was found", "a.test exports it")
	s.command("node show a.test", 0, "Host[a]", `ip = "10.0.0.2"`)
	s.command("node deactivate a.test", 0)
	s.command("node list --format json", 0, "b.test", `!"a.test"`)
	b.catalog(collect, 200, "!10.0.0.2")
	a.catalog(`{"name":"a","ip":"10.0.0.2"}`, 200)
	b.catalog(collect, 200, "10.0.0.2")
}

func TestAPreviewOfABranchChangesNothingForOtherNodes(t *testing.T) {
	export := func(ip string) string {
		return `if $facts['exports'] { @@host { 'a': ip => '` + ip + `' } } else { Host <<| |>> }`
	}
	s := start(t, texts{manifest: export("10.0.0.1"), "code/environments/branch/manifests/s.pp": export("10.0.0.2")}, nil)
	a, b := s.enrol("a.test"), s.enrol("b.test")
	inBranch := func(noop string) {
		a.do("POST /puppet/v3/catalog/a.test", form("branch", factsOf("a.test", `{"exports":true,"agent_specified_environment":"branch","clientnoop":`+noop+`}`)), 200)
	}
	a.catalog(`{"exports":true,"clientnoop":true}`, 200)
	inBranch("true")
	b.catalog("{}", 200, "10.0.0.1", "!10.0.0.2")
	s.command("node list", 0, "!branch")
	inBranch("false")
	b.catalog("{}", 200, "10.0.0.2")
}

func TestClassifier(t *testing.T) {
	s := start(t, texts{
		"enc":    "#!/bin/sh\ncat DIR/$1\n",
		"a.test": "environment: next\nparameters: {role: db, trusted: x}\nclasses: {one: {x: 1}, two: {y: 2}, three: }",
		"code/environments/next/manifests/site.pp": `class one($x) { include two } class two($y) { notify { "${y} ${role} ${facts[role]} ${trusted[certname]}": } } class three {}`,
	}, texts{"node_terminus": "exec", "external_nodes": "DIR/enc"})
	a := s.enrol("a.test")
	a.do("GET /puppet/v3/node/a.test"+inProd, "", 200, `"environment":"next"`)
	a.do("POST /puppet/v3/catalog/a.test?check_environment=true", form("production", factsOf("a.test", "{}")), 200, `"environment":"next","resources":[]`)
	a.catalog(`{"role":"web"}`, 200, "2 db web a.test", "Three")
	s.enrol("b.test").catalog("{}", 500, "Failed when searching for node b.test")
}

func TestNewCodeIsSeenWhole(t *testing.T) {
	release := func(n string) texts {
		return texts{manifest: `$n = ` + n + ` include m`, env + "modules/m/manifests/init.pp": `class m { notify { "${n} ` + n + ` ${lookup(k)}": } }`, "shared/common.yaml": "k: " + n}
	}
	s := start(t, release("1"), nil)
	s.write(texts{"gate": gate, env + "environment.conf": "config_version = DIR/gate",
		"conf/hiera.yaml": "version: 5\nhierarchy: [{name: c, path: common.yaml, datadir: DIR/shared, data_hash: yaml_data}]"})
	a := s.enrol("a.test")
	// The gate comes after the main manifest is read, and before the class is.
	finish := s.holding(func() { a.catalog("{}", 200, "2 2 2") })
	s.write(release("2"))
	finish()
	s.write(texts{"shared/common.yaml": "k: 3"})
	a.catalog("{}", 200, "2 2 3")
	s.write(texts{"code/.deploying": "", manifest: "$n = 4 include m"})
	a.catalog("{}", 503)
	s.must(os.Remove(s.dir + "/code/.deploying"))
	a.catalog("{}", 200, "4 2 3")

	s.write(texts{"v1/manifests/s.pp": "notify { 'first': }", "v2/manifests/s.pp": "notify { 'second': }"})
	for version, want := range (texts{"/v1": "first", "/v2": "second"}) {
		s.must(os.Symlink(s.dir+version, s.dir+"/link"))
		s.must(os.Rename(s.dir+"/link", s.dir+"/code/environments/linked"))
		a.do("POST /puppet/v3/catalog/a.test", form("linked", factsOf("a.test", "{}")), 200, want)
	}
}

func TestNoCompileSeesWhatRubyKeptInAnother(t *testing.T) {
	testenv.Program(t, "ruby")
	s := start(t, texts{manifest: `notify { inline_template('run <%= $n = ($n || 0) + 1 %> <%= Facter.value(:f) %>'): }`}, texts{"twins": "false"})
	a := s.enrol("a.test")
	for _, fact := range []string{"x", "x", "y"} {
		a.catalog(`{"f":"`+fact+`"}`, 200, "run 1 "+fact)
	}
}

func TestConcurrentCatalogsEqualThoseCompiledAlone(t *testing.T) {
	testenv.Program(t, "ruby")
	s := start(t, texts{
		manifest:                 `include m`,
		env + "hiera.yaml":       "version: 5\nhierarchy: [{name: c, paths: ['%{facts.n}.yaml', common.yaml]}]",
		env + "data/common.yaml": "m::h: {a: '%{trusted.certname}'}\nlookup_options: {'m::h': {merge: deep}}",
		env + "data/3.yaml":      "m::h: {b: [3]}",
		env + "modules/m/manifests/init.pp": `class m(Hash $h) { Notify { loglevel => info }
			$facts['n'].each |$i| { @notify { "v${i}": message => [m::r($h), template('m/t.erb'), inline_epp('<%= $h %>')] } } Notify <| |> }`,
		env + "modules/m/templates/t.erb":             `<%= @h.keys.sort.join %> <%= @n %>`,
		env + "modules/m/lib/puppet/functions/m/r.rb": `Puppet::Functions.create_function(:'m::r') { def r(h) = h.inspect + closure_scope['n'].to_s }`,
	}, texts{"max_compiles": "3"})
	var agents []*agent
	var alone []string
	for n := range 6 {
		agents = append(agents, s.enrol(fmt.Sprint("n", n)))
		alone = append(alone, content(agents[n].catalog(fmt.Sprintf(`{"n":%d}`, n+1), 200, "v0")))
		s.Environments.Close()
	}
	var all sync.WaitGroup
	for n, a := range agents {
		all.Go(func() {
			for range 5 {
				if got := content(a.catalog(fmt.Sprintf(`{"n":%d}`, n+1), 200)); got != alone[n] {
					t.Errorf("together: %s\nalone: %s", got, alone[n])
				}
			}
		})
	}
	all.Wait()
}

func TestPluginsBucketReportsAndMetrics(t *testing.T) {
	s := start(t, texts{env + "modules/a/lib/x.rb": "first", env + "modules/b/lib/x.rb": "second", env + "modules/b/lib/y.rb": ""}, texts{"metrics_address": "127.0.0.1:0"})
	a := s.enrol("a.test")
	const plugins = "GET /puppet/v3/file_metadatas/plugins" + inProd + "&recurse=true"
	if listing := a.do(plugins, "", 200, "y.rb"); strings.Count(listing, "x.rb") != 1 {
		t.Error(listing)
	}
	s.write(texts{env + "modules/b/lib/z.rb": ""})
	a.do(plugins, "", 200, "z.rb")
	a.do("GET /puppet/v3/file_content/plugins/x.rb"+inProd, "", 200, "first")
	a.do("GET /puppet/v3/file_metadatas/pluginfacts"+inProd, "", 200, `"relative_path":"."`)
	a.do("GET /puppet/v3/file_metadatas/plugins?environment=none", "", 404)
	for digest, text := range (texts{"900150983cd24fb0d6963f7d28e17f72": "abc", "d41d8cd98f00b204e9800998ecf8427e": ""}) {
		path := " /puppet/v3/file_bucket_file/md5/" + digest + "//etc/x" + inProd
		a.do("PUT"+path, "other", 400)
		a.do("HEAD"+path, "", 404)
		a.do("PUT"+path, text, 200)
		a.do("GET"+path, "", 200, text)
	}
	a.do("PUT /puppet/v3/report/a.test"+inProd, reportOf("a.test", "hello"), 200)
	s.command("report list --status changed", 0, "a.test")
	s.command("report show a.test", 0, "notice: Puppet: hello")
	a.do("PUT /puppet/v3/report/a.test"+inProd, `{"host":"a.test","status":"changed","logs":[{"message":"\u001b[2J"}]}`, 200)
	s.command("report show a.test", 0, `\e[2J`)
	s.command("node show a.test --format json", 0, `"status": "changed"`)
	s.command("report show none", 1, "Could not find")
	reply, err := http.Get("http://" + s.MetricsAddress + "/metrics")
	s.must(err)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	s.expect("metrics", reply.StatusCode, 200, string(text), []string{`bunraku_reports_total{status="changed"} 2`})
}
