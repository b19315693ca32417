//go:build fleet

package agenttest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

const fleetSite = `
filebucket { 'main': path => false }
$home = $facts['test_home']
if $trusted['certname'] == 'peer' { @@file { "${home}/exported": content => 'from peer' } }
elsif $settings::storeconfigs { File <<| |>> }
file { "${home}/single": source => 'puppet:///modules/demo/a b+c.txt', backup => 'main' }
file { "${home}/tree": source => 'puppet:///modules/demo/tree', recurse => true, purge => true, ignore => '*.bak' }
file { "${home}/second": source => ['puppet:///modules/demo/none', 'puppet:///modules/demo/tree/top'], checksum => md5 }
file { "${home}/facts": content => "${trusted['certname']} ${trusted['extensions']['pp_role']} ${facts['in_ruby']} ${facts['external']}" }
file { "${home}/deferred": content => Deferred('demo::shout', ['late']) }
file { "${home}/binary": content => Binary('AP8=') }
file { "${home}/secret": content => Sensitive('hush') }
file { "${home}/lines": ensure => file }
-> file_line { 'twin': path => "${home}/lines", line => 'one' }
if $facts['restore'] { file { "${home}/restored": content => $facts['restore'], backup => 'main' } }
`

// deploy writes the environment production into a codedir.
func deploy(t *testing.T, codedir string) {
	code := &node{t: t, dir: filepath.Join(codedir, "environments/production")}
	for name, content := range map[string]string{
		"manifests/site.pp":                               fleetSite,
		"modules/demo/files/a b+c.txt":                    "served",
		"modules/demo/files/tree/top":                     "top",
		"modules/demo/files/tree/old.bak":                 "ignored",
		"modules/demo/files/tree/deep/leaf":               "leaf",
		"modules/demo/facts.d/external.txt":               "external=50% é+\n",
		"modules/demo/lib/facter/in_ruby.rb":              "Facter.add(:in_ruby) { setcode { 'ruby' } }\n",
		"modules/demo/lib/puppet/functions/demo/shout.rb": "Puppet::Functions.create_function(:'demo::shout') do\n def shout(s)\n s.upcase\n end\nend\n",
	} {
		code.write(name, content)
	}
	code.must(os.Symlink("top", code.path("modules/demo/files/tree/link")))
	code.must(os.CopyFS(code.path("modules/stdlib"), os.DirFS(filepath.Join(testenv.Modulepath(t), "stdlib"))))
}

// live takes a node from enrolment through drift, and returns it.
func live(t *testing.T, port string) *node {
	n := newNode(t, port)
	t.Setenv("FACTER_test_home", n.dir)
	n.write("conf/csr_attributes.yaml", "custom_attributes: {challengePassword: sesame}\nextension_requests: {pp_role: front}\n")
	n.write("single", "old")
	output := n.expect(2, "agent --test --profile --key_type rsa --keylength 2048 --resubmit_facts", "Filebucketed", "PROFILE")
	for _, unwanted := range []string{"Error:", "hush", "Ruby ran type"} {
		if strings.Contains(output, unwanted) {
			t.Fatalf("%q in:\n%s", unwanted, output)
		}
	}
	for name, want := range map[string]string{
		"single": "served", "tree/deep/leaf": "leaf", "second": "top", "facts": "web front ruby 50% é+",
		"deferred": "LATE", "binary": "\x00\xff", "secret": "hush", "lines": "one\n",
	} {
		n.holds(name, want)
	}
	n.lacks("tree/old.bak")
	contains(t, must(os.Readlink(n.path("tree/link"))), "top")
	n.expect(0, "ssl show", `pp_role: "front"`)
	n.expect(0, "agent --test --crl_refresh_interval 0 --server_list 127.0.0.1:"+port)

	n.write("single", "drifted")
	t.Setenv("FACTER_restore", fmt.Sprintf("{sha256}%x", sha256.Sum256([]byte("old"))))
	n.expect(2, "agent --test --environment missing", "(corrective)", "environment 'production'")
	n.holds("restored", "old")
	old := fmt.Sprintf("%x", sha256.Sum256([]byte("old")))
	n.expect(0, "filebucket get --remote "+old, "old")
	n.expect(0, "filebucket diff --remote "+old+" "+n.path("single"), "-old", "+served")
	n.expect(0, "filebucket restore --remote "+n.path("back")+" "+old)
	n.holds("back", "old")
	return n
}

// ourServer is bunraku-server as a process.
type ourServer struct {
	*node
	process *exec.Cmd
	port    string
	await   func(text string) string
}

func startOurServer(t *testing.T, flags string) *ourServer {
	s := &ourServer{node: &node{t: t, dir: t.TempDir()}}
	if output, err := exec.Command("go", "build", "-pgo=off", "-o", s.path("program"), "bunraku/cmd/bunraku-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	deploy(t, s.path("code"))
	s.process = s.as(s.path("program"), "serve --certname localhost --dns_alt_names IP:127.0.0.1 --keylength 2048 --autosign true "+
		"--bindaddress 127.0.0.1 --serverport 0 --log_format json "+flags)
	s.await = s.follow(s.process)
	var logged struct{ Address string }
	s.must(json.Unmarshal([]byte(s.await("listening")), &logged))
	s.port = strings.TrimPrefix(logged.Address, "127.0.0.1:")
	return s
}

// as returns a command of another program, with the node's folders.
func (n *node) as(program, line string) *exec.Cmd {
	cmd := n.command(strings.Fields(line)...)
	cmd.Path = program
	return cmd
}

func (n *node) runAs(program, line string) string {
	n.t.Helper()
	output, err := n.as(program, line).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s %s: %v: %s", program, line, err, output)
	}
	return string(output)
}

func (s *ourServer) run(line string) string { return s.runAs(s.path("program"), line) }

func TestFleetWithOurServer(t *testing.T) {
	testenv.Disposable(t)
	s := startOurServer(t, "")
	n := live(t, s.port)
	contains(t, s.run("report show web --format json"), "(corrective)")

	n.expect(0, "agent --test --noop --certname peer")
	n.expect(2, "agent --test --job-id j1")
	n.holds("exported", "from peer")
	contains(t, s.run("report list --job-id j1"), " web ")
	n.expect(0, "agent --test --hostcert_renewal_interval 50y", "Renewed client certificate")

	s.must(s.process.Process.Signal(syscall.SIGHUP))
	s.await("reading all code afresh")
	n.expect(0, "agent --test")
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.await("stopping")
	s.must(s.process.Wait())
	n.write("deferred", "drifted")
	n.expect(0, "agent --onetime --verbose", "Using cached catalog")
	n.holds("deferred", "LATE")
}

// The server signs every request. The variables say where it listens, and where its code, CA and reports are.
func TestFleetWithPuppetServer(t *testing.T) {
	testenv.Disposable(t)
	codedir, theirs := os.Getenv("BUNRAKU_TEST_CODEDIR"), os.Getenv("PUPPET_SERVER_DIR")
	if codedir == "" || theirs == "" {
		testenv.Missing(t, "a Puppet Server, in BUNRAKU_TEST_CODEDIR, PUPPET_SERVER_DIR and PUPPET_SERVERPORT")
	}
	deploy(t, codedir)
	n := live(t, os.Getenv("PUPPET_SERVERPORT"))
	reports := must(filepath.Glob(theirs + "/var/reports/web/*.yaml"))
	if len(reports) == 0 {
		t.Fatal("the server stored no report")
	}
	contains(t, string(must(os.ReadFile(reports[len(reports)-1]))), "\ncorrective_change: true")

	// Puppet's agent can take the node back, and ours can use what that enrols.
	puppet := testenv.Program(t, "puppet")
	n.runAs(puppet, "ssl verify")
	n.runAs(puppet, "ssl bootstrap --certname stock --waitforcert 0 --key_type rsa --keylength 2048")
	n.expect(0, "agent --test --noop --certname stock", "Applied catalog")

	// The fleet moves over with its certificates.
	s := startOurServer(t, "--cadir "+theirs+"/ca")
	over := " --serverport " + s.port
	n.expect(0, "agent --test"+over)
	contains(t, n.runAs(puppet, "agent --test --noop --certname stock --crl_refresh_interval 0"+over), "Refreshing CRL", "Applied catalog")
	n.expect(0, "ssl bootstrap --certname later"+over)
	s.run("ca revoke stock")

	// And back, with what was signed and revoked meanwhile.
	s.run("ca export " + s.path("back"))
	s.must(os.Rename(theirs+"/ca", theirs+"/ca.old"))
	s.must(os.CopyFS(theirs+"/ca", os.DirFS(s.path("back"))))
	n.expect(0, "agent --test --noop --certname later", "Applied catalog")
	n.expect(0, "ssl bootstrap --certname last", "Downloaded certificate")
	n.expect(1, "agent --test --certname stock --crl_refresh_interval 0", "Certificate 'CN=stock' is revoked")
}
