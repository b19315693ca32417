package server_test

import (
	"crypto/tls"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/testenv"
)

// TestBeBunraku is the program, for a test that runs this binary again.
func TestBeBunraku(*testing.T) {
	if line := os.Getenv("BUNRAKU_TEST_COMMAND"); line != "" {
		os.Exit(bunraku.Main(append([]string{"bunraku"}, strings.Fields(line)...)))
	}
}

// operator makes the certificate that bunraku uses.
func (s *site) operator() *agent {
	s.command("ca generate operator --ca-client", 0)
	cert, err := tls.LoadX509KeyPair(s.dir+"/conf/ssl/certs/operator.pem", s.dir+"/conf/ssl/private_keys/operator.pem")
	s.must(err)
	return s.agent("operator", &cert)
}

// bunraku runs a command in a folder of the site.
func (s *site) bunraku(dir, line string, status int, want ...string) {
	s.Helper()
	_, port, _ := net.SplitHostPort(s.address)
	cmd := exec.Command(os.Args[0], "-test.run=^TestBeBunraku$")
	cmd.Dir = s.dir + "/" + dir
	line += " --confdir DIR/conf --codedir DIR/code --vardir DIR/operator --certname operator --serverport " + port
	cmd.Env = append(os.Environ(), "BUNRAKU_TEST_COMMAND="+strings.ReplaceAll(line, "DIR", s.dir))
	output, _ := cmd.CombinedOutput()
	s.expect(line, cmd.ProcessState.ExitCode(), status, string(output), want)
}

func TestReviewsUseTheRealFleetOrItsSnapshot(t *testing.T) {
	testenv.Program(t, "git")
	const web = `define member(Sensitive[String] $password) { notify { "member ${title} one": message => $password } }
		class web($port) {
			@@member { $trusted['certname']: password => Sensitive("hunter2-${facts['id']}") }
			Member <<| |>>
			notify { 'own': message => "one ${port} ${site} ${facts['id']} ${trusted['authenticated']} ${settings::storeconfigs} ${lookup('ntp')}" }
			notify { 'asked': message => "one of ${puppetdb_query('nodes[certname] { order by certname }').map |$row| { $row['certname'] }.join('+')}" }
		}`
	s := start(t, texts{
		"enc":              "#!/bin/sh\n[ ! -e DIR/lost-$1 ] && echo '{classes: {web: {port: 81}}, parameters: {site: ams}}'",
		manifest:           web,
		env + "hiera.yaml": "version: 5\nhierarchy: [{name: c, path: '%{::site}-%{facts.id}.yaml'}]", env + "data/ams-1.yaml": "ntp: first", env + "data/ams-2.yaml": "ntp: second",
		env + "environment.conf": "", "code/environments/other/manifests/site.pp": "class web($port) {}",
	}, texts{"node_terminus": "exec", "external_nodes": "DIR/enc", "dns_alt_names": "puppet,localhost", "query_allowlist": "ci.test"})
	a := s.enrol("a.test")
	a.catalog(`{"id":1}`, 200)
	s.enrol("b.test").catalog(`{"id":2}`, 200)
	s.enrol("gone.test").catalog(`{"id":2}`, 200)
	s.enrol("c.test").do("POST /puppet/v3/catalog/c.test", form("other", factsOf("c.test", "{}")), 200)
	s.command("node deactivate gone.test", 0)
	a.do("GET /bunraku/v1/fleet/nodes/b.test", "", 403)
	s.enrol("ci.test").do("GET /bunraku/v1/fleet/nodes/b.test", "", 200, `"site":"ams"`)
	s.operator().do("GET /bunraku/v1/fleet/exports/Member", "", 200, "a.test", "!hunter2")
	git := exec.Command("sh", "-ec", "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm first")
	git.Dir = s.dir + "/" + env
	s.must(git.Run())

	s.bunraku(env, "snapshot DIR/fleet.json --server localhost", 0, "Saved 3 nodes and 1 query answer", "!Warning")
	saved, err := os.ReadFile(s.dir + "/fleet.json")
	s.must(err)
	s.expect("the snapshot", 0, 0, string(saved), []string{"!hunter2"})
	s.write(texts{manifest: strings.ReplaceAll(web, "one", "two")})
	review := func(from string) {
		s.bunraku(env, "check "+from, 0, "2 catalogs", "Leaving out 1 node in other")
		s.bunraku(env, "diff HEAD "+from, 2, "2 catalogs: a.test, b.test", "+ Notify[member b.test two]", "-> 'two 81 ams 2 remote true second'", "-> 'two of a.test+b.test+c.test'", "!gone.test", "!Not compared", "!hunter2")
		s.bunraku(env, "explain Notify[own] message --node a.test "+from, 0, "two 81 ams 1 remote true first")
		s.bunraku("", "lookup ntp --node b.test "+from, 0, "second")
		s.bunraku("", "lookup ntp --node b.tset "+from, 1, "no active node 'b.tset'", "b.test")
		s.bunraku("", "lookup ntp "+from, 1, "--node")
		s.bunraku(env, "check --environment none "+from, 1, "no node in the environment none")
	}
	review("--server localhost")
	s.write(texts{"lost-b.test": ""})
	s.bunraku(env, "diff HEAD --server localhost", 6, "Failed when searching for node b.test")
	s.stop()
	s.bunraku(env, "diff HEAD --server localhost", 1, "refused")
	review("--snapshot DIR/fleet.json")
}
