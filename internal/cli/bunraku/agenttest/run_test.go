package agenttest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

func TestARunConvergesAndReportsDrift(t *testing.T) {
	s, n := setUp(t)
	s.edit(func() { s.files["modules/m/a b+c%.txt"] = "served" })
	s.manage(n.path("f"), `"source":"puppet:///modules/m/a b+c%.txt"`)
	n.expect(0, "agent --test --noop", "(noop)")
	n.lacks("f")
	n.lacks("var/client_data/catalog/web.json")
	n.expect(2, "agent --test")
	n.holds("f", "served")
	s.reported(t, `"status":"changed"`, `"configuration_version":7`, `"corrective_change":false,"cached_catalog_status":"not_used"`)
	n.expect(0, "agent --test")
	n.write("f", "drifted")
	n.expect(2, "agent --test", "(corrective)")
	s.reported(t, `"corrective_change":true,"cached_catalog_status"`)
	contains(t, n.read("var/state/resources.txt"), strings.ToLower("file["+n.path("f")+"]"))
}

func TestAnOlderServersCatalogHasNoKinds(t *testing.T) {
	s, n := setUp(t)
	s.answer("catalog", 200, fmt.Sprintf(`{"name":"web","catalog_format":1,"environment":"production",
		"resources":[{"type":"Site::Page","title":"a"},{"type":"Empty","title":"b"},{"type":"File","title":%q,"parameters":{"content":"x"}}],
		"edges":[{"source":"Site::Page[a]","target":"File[%s]"}]}`, n.path("f"), n.path("f")))
	n.expect(2, "agent --test", "Site::Page[a]/File[")
	s.answer("catalog", 200, `{"name":"web","catalog_format":2,"resources":[{"type":"Unsynced","title":"b","kind":"compilable_type"}]}`)
	n.expect(1, "agent --test", "Resource type 'Unsynced' was not found")
}

func TestARunWaitsForEitherLockOnlyIfAsked(t *testing.T) {
	_, n := setUp(t)
	for _, name := range []string{"ssl/ssl.lock", "var/state/agent_catalog_run.lock"} {
		n.write(name, "")
		held := must(os.Open(n.path(name)))
		n.must(syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
		n.expect(1, "agent --test", "already in progress", name)
		cmd, await := n.start("agent --test --waitforlock 1")
		await("Will try again")
		n.must(held.Close())
		await("Applied catalog")
		n.must(cmd.Wait())
	}
}

func TestAJobsIDGoesIntoTheReport(t *testing.T) {
	s, n := setUp(t)
	n.expect(1, "agent --job-id j1", "needs --test or --onetime")
	n.expect(0, "agent --test --job-id j1")
	s.reported(t, `"job_id":"j1"`)
}

func TestAWebSourceMayHaveACertificateOfTheFleet(t *testing.T) {
	s, n := setUp(t)
	s.manage(n.path("f"), `"source":"`+s.URL+`/a/b/web"`)
	s.answer("web", 200, "fetched")
	n.expect(2, "agent --test")
	n.holds("f", "fetched")
}

func TestOldContentGoesToTheServersBucket(t *testing.T) {
	s, n := setUp(t)
	n.write("f", "old")
	s.manage(n.path("f"), `"content":"new","backup":"main"`)
	s.edit(func() { s.resources += `,{"type":"Filebucket","title":"main","parameters":{"path":false}}` })
	s.answer("file_bucket_file", 500, "full")
	n.expect(4, "agent --test", "Could not back up")
	n.holds("f", "old")
	s.edit(func() { clear(s.overrides) })
	n.expect(2, "agent --test", "Filebucketed")
	s.edit(func() {
		contains(t, strings.Join(s.bucketted, " "), fmt.Sprintf("sha256/%x//", sha256.Sum256([]byte("old"))), "/f old")
	})
}

func TestPluginsAreMirroredAndGiveFacts(t *testing.T) {
	s, n := setUp(t)
	n.write("outside/keep", "kept")
	n.write("var/lib/stale/old.rb", "")
	n.must(os.Symlink(n.path("outside"), n.path("var/lib/puppet_x")))
	s.edit(func() {
		s.files["plugins/puppet_x/keep"], s.files["pluginfacts/role.sh"] = "helper", "#!/bin/sh\necho 'role=a b+c%'\n"
	})
	n.expect(0, "agent --test")
	n.holds("var/lib/puppet_x/keep", "helper")
	n.holds("outside/keep", "kept")
	n.lacks("var/lib/stale")
	s.edit(func() { contains(t, s.facts, `"role":"a b+c%"`, `"clientcert":"web"`) })
	s.answer("file_content", 200, "damaged")
	n.expect(0, "agent --test")
	s.edit(func() { s.files["plugins/puppet_x/keep"] = "newer" })
	n.expect(1, "agent --test", "Failed to retrieve plugin", "checksum")
	n.holds("var/lib/puppet_x/keep", "helper")
	n.expect(0, "agent --test --ignore_plugin_errors")
}

func TestAPluginGetsPuppetSourcesFromTheServer(t *testing.T) {
	testenv.Program(t, "ruby")
	s, n := setUp(t)
	s.edit(func() {
		s.files["modules/m/greeting"] = "hello"
		s.files["plugins/puppet/type/peek.rb"] = `Puppet::Type.newtype(:peek) do
  newparam(:name)
  def generate = [].tap { Puppet.notice("got #{Puppet::FileServing::Content.indirection.find(self[:name]).content}") }
end`
		s.resources = `{"type":"Peek","title":"puppet:///modules/m/greeting"}`
	})
	n.expect(0, "agent --test", "got hello")
}

func TestNoListedPathLeavesItsFolder(t *testing.T) {
	s, n := setUp(t)
	s.answer("file_content", 200, "x")
	for _, path := range []string{"../escaped", "a/../../escaped", n.path("var/escaped"), "link/escaped", ""} {
		s.answer("file_metadatas", 200, `[{"relative_path":".","type":"directory"},{"relative_path":"link","type":"link","destination":".."},`+fileEntry(path, "x")+"]")
		n.expect(1, "agent --test", "cannot use the server's listing")
		n.lacks("var/escaped")
	}
}

func TestTheServerChoosesTheEnvironment(t *testing.T) {
	s, n := setUp(t)
	s.edit(func() { s.environment = "staging" })
	n.expect(0, "agent --test", "switching agent to 'staging'")
	s.edit(func() { s.asked = nil })
	n.expect(0, "agent --test")
	s.edit(func() {
		if routes := slices.Compact(s.asked); !slices.Equal(routes, []string{"file_metadatas staging", "catalog staging", "report staging"}) {
			t.Errorf("the second run asked for %q", routes)
		}
	})
	n.expect(0, "agent --test --environment mine", "restarting agent run with environment 'staging'")
	s.edit(func() { contains(t, s.facts, `"agent_specified_environment":"mine"`) })
	n.expect(1, "agent --onetime --strict_environment_mode", "does not match agent specified environment 'production'")
}

func TestTheCachedCatalogStandsInForTheServer(t *testing.T) {
	s, n := setUp(t)
	s.manage(n.path("f"), `"content":"one"`)
	n.expect(2, "agent --test")
	s.manage(n.path("f"), `"content":"two","bogus":1`)
	n.expect(1, "agent --test", "Failed to apply catalog", "bogus")
	n.expect(0, "agent --test --use_cached_catalog")
	s.reported(t, `"cached_catalog_status":"explicitly_requested"`)

	s.answer("catalog", 500, `{"message":"Syntax error at line 3"}`)
	n.write("f", "drifted")
	n.expect(1, "agent --test", "Error 500 on SERVER: Syntax error at line 3", "skipping run")
	s.reported(t, `"status":"failed"`, "Syntax error at line 3")
	n.expect(1, "agent --onetime --environment other", "Not using cached catalog because its environment")
	n.holds("f", "drifted")
	n.expect(0, "agent --onetime")
	s.reported(t, `"cached_catalog_status":"on_failure"`)

	s.Close()
	n.write("f", "drifted")
	n.expect(2, "agent --onetime --detailed-exitcodes", "Could not send report")
	n.holds("f", "one")
	n.write("var/client_data/catalog/web.json", "{")
	n.expect(1, "agent --onetime", "Could not retrieve catalog from cache")
}

func TestAReportThatCannotBeSentGoesWithTheNext(t *testing.T) {
	s, n := setUp(t)
	s.answer("report", 500, "down")
	n.expect(0, "agent --test --job-id first", "Could not send report")
	n.expect(0, "agent --test --job-id second", "Could not send report")
	n.write("var/state/unsent_reports/0.json", "{")
	s.edit(func() { clear(s.overrides) })
	n.expect(0, "agent --test --job-id third", "Dropping the unsent report")
	s.reported(t, `"job_id":"third"`)

	// One that the server refuses for what it is would be refused for ever.
	s.answer("report", 413, "too large")
	n.expect(0, "agent --test", "Could not send report")
	s.edit(func() { clear(s.overrides) })
	n.expect(0, "agent --test")
	s.edit(func() {
		if s.reports != 4 {
			t.Errorf("%d reports arrived", s.reports)
		}
	})
}

func TestServerListSkipsAServerThatIsNotRunning(t *testing.T) {
	s, n := setUp(t)
	down := newServer(t)
	down.answer("simple", 503, "starting")
	n.expect(0, "agent --test --serverport "+down.port+" --server_list 127.0.0.1,127.0.0.1:"+s.port, "Unable to connect")
	s.reported(t, `"server_used":"127.0.0.1:`+s.port)
	n.expect(1, "agent --test --server_list 127.0.0.1:"+down.port, "Could not select a functional puppet server")
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	s, n := setUp(t)
	s.edit(func() {
		s.overrides["catalog"] = func(w http.ResponseWriter, _ *http.Request) {
			clear(s.overrides)
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	n.expect(0, "agent --test")
	s.edit(func() { contains(t, s.facts, `"name":"web"`) })
}

func TestADisabledAgentMakesNoRun(t *testing.T) {
	s, n := setUp(t)
	s.manage(n.path("f"), `"content":"x"`)
	n.expect(0, "agent --disable moving house")
	n.holds("var/state/agent_disabled.lock", `{"disabled_message":"moving house"}`)
	n.expect(1, "agent --test", "administratively disabled (Reason: 'moving house')")
	n.lacks("f")
	n.expect(0, "agent --enable")
	n.expect(2, "agent --test")
}

func TestTheDaemonRunsOnTimeAndOnSignal(t *testing.T) {
	s, n := setUp(t)
	s.manage(n.path("f"), `"content":"x"`)
	conf := n.read("conf/puppet.conf")
	n.write("conf/puppet.conf", conf+"runinterval = 1y\n")
	cmd, await := n.start("agent --verbose --splay")
	await("splay is enabled")
	n.expect(1, "agent", "agent.pid")
	n.write("conf/puppet.conf", conf+"runinterval = 1\n")
	n.must(cmd.Process.Signal(syscall.SIGUSR1))
	await("Applied catalog")
	n.holds("f", "x")
	await("Applied catalog")
	n.must(cmd.Process.Signal(syscall.SIGTERM))
	await("Stopping the agent")
	n.must(cmd.Wait())
	n.lacks("run/agent.pid")
}
