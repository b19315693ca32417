package applytest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"bunraku/internal/plan"
	"bunraku/internal/testenv"
)

// save saves a plan, and returns its text.
func (n *node) save(status int, code string, flags ...string) string {
	n.t.Helper()
	n.apply(status, "Exec { path => '/usr/bin:/bin', cwd => 'DIR' } "+code, append(flags, "--noop", "--save-plan=DIR/plan")...)
	return n.expect(0, "plan", "show", "DIR/plan")
}

func (n *node) carryOut(status int, flags ...string) string {
	n.t.Helper()
	return n.expect(status, append([]string{"apply", "--plan=DIR/plan", "--detailed-exitcodes"}, flags...)...)
}

// stale checks that the plan is refused, and that its first change, to the file canary, was not made.
func (n *node) stale(wanted ...string) {
	n.t.Helper()
	n.contains(n.carryOut(8), wanted...)
	if n.exists("canary") {
		n.t.Fatal("a stale plan changed the machine")
	}
}

const canary = `file { 'DIR/canary': ensure => file, noop => false } `

func (n *node) shell(script string) {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), "sh", "-ec", script)
	cmd.Dir = n.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func TestAControlRepositoryGoesFromItsPuppetfileToAnAppliedPlan(t *testing.T) {
	testenv.Program(t, "git")
	n := newNode(t)
	n.must(exec.CommandContext(t.Context(), "../../../../examples/control-repo-upstream/setup", n.path("envs")).Run())
	sync := []string{"module", "sync", "DIR/envs/production", "--detailed-exitcodes", "--module_repository=" + closedServer()}
	n.contains(n.expect(2, sync...), "2 installed")
	n.contains(n.expect(0, append(sync, "--locked", "--format=json")...), `"action": "unchanged"`, `"requested": "tag v1.0.0"`)

	// Of two values of a flag the last wins, so this one is given its own certname.
	save := n.command("apply", "DIR/envs/production/manifests", "--environmentpath=DIR/envs", "--noop", "--show_diff", "--save-plan=DIR/plan", "--format=json")
	save.Args = append(save.Args, "--certname=sandbox.example.com")
	output, err := save.Output()
	var saved plan.Plan
	n.must(err)
	n.must(json.Unmarshal(output, &saved))
	if saved.Count(plan.Create) != 4 || saved.Count(plan.Refresh) != 1 || n.exists("var/shop") {
		t.Fatalf("the plan is %s", output)
	}
	n.contains(n.expect(2, "plan", "show", "DIR/plan", "--detailed-exitcodes"),
		"create File[DIR/var/shop/shop.conf] (file: DIR/envs/production/site-modules/profile/manifests/shop.pp, line:",
		"  mode: '0600'\n", "    [diff redacted]\n", "    +++ DIR/var/shop/maintenance.html (new)\n", "4 to create, 1 to refresh")

	n.shell("cd envs/production; echo 'not { code' >manifests/site.pp; echo more >>site-modules/profile/files/maintenance.html")
	n.contains(n.carryOut(8), "File[DIR/var/shop/maintenance.html]: its source has changed")
	n.shell("cd envs/production; git checkout -q site-modules")
	n.contains(n.carryOut(0, "--noop"), "is current")
	output, err = n.command("apply", "--plan=DIR/plan", "--format=json").Output()
	var carried struct {
		Status  string
		Changed []string
	}
	n.must(err)
	n.must(json.Unmarshal(output, &carried))
	if carried.Status != "changed" || len(carried.Changed) != 5 || !n.exists("var/shop/reload") || n.read("var/shop/database.password") == "" {
		t.Errorf("applying gave %s", output)
	}
	n.contains(n.carryOut(8), "ensure was 'absent', and now needs no change")
}

func closedServer() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func TestWhateverAPlanReadMakesItStale(t *testing.T) {
	for name, c := range map[string]struct{ before, code, since, want string }{
		"what is to change": {"echo 1 >f", `file { 'DIR/f': content => '2' }`, "echo 3 >f", "File[DIR/f]: content was '{sha256}4355"},
		"what was right": {"touch f; chmod 600 f", `file { 'DIR/f': mode => '0600' }`, "chmod 640 f",
			"mode needed no change, and now is '0640' but should be '0600'"},
		"what is still right": {"touch f", `file { 'DIR/f': ensure => present }`, "rm f; mkdir f", "ensure has changed"},
		"a source":            {"echo 1 >s; touch f", `file { 'DIR/f': source => 'DIR/s' }`, "echo 2 >s", "content was to become"},
		"a source that is compared by time": {"echo 1 >s; touch -r s t; touch -d 2001-01-01 f",
			`file { 'DIR/f': source => 'DIR/s', checksum => mtime }`, "echo 2 >s; touch -r t s", "its source has changed"},
		"a source's tree": {"mkdir s", `file { 'DIR/d': source => 'DIR/s', recurse => true }`, "touch s/new", "File[DIR/d/new]: it has appeared"},
		"what is purged": {"mkdir d; touch d/a d/b", `file { 'DIR/d': ensure => directory, recurse => true, purge => true }`,
			"rm d/b", "File[DIR/d/b]: it has gone"},
		"what is tidied":     {"mkdir d; touch d/a", `tidy { 'DIR/d': recurse => 1 }`, "echo work >d/a", "what would be removed has changed"},
		"a folder to remove": {"mkdir d", `file { 'DIR/d': ensure => absent, force => true }`, "touch d/work", "what would be removed has changed"},
		"a command's check":  {"touch done", `exec { 'true': unless => 'test -e done' }`, "rm done", "Exec[true]: returns needed no change"},
		"a Deferred":         {"echo 1 >s", `exec { 'e': command => Deferred('join', [['echo', Deferred('file', ['DIR/s'])], ' ']) }`, "echo 2 >s", "the Deferred value of command has changed"},
		"an audited value":   {"echo 1 >f", `file { 'DIR/f': audit => content }`, "echo 2 >f", "content has changed"},
		"a secret":           {"echo 1 >f", `file { 'DIR/f': content => Sensitive('2') }`, "echo 3 >f", "File[DIR/f]: content has changed\n"},
		"a record":           {"touch hosts", `host { 'a': ip => '192.0.2.1', target => 'DIR/hosts' }`, "echo 192.0.2.2 a >hosts", "Host[a]: ensure was 'absent'"},
		"what it failed to":  {"", `file { 'DIR/f': source => 'DIR/s' }`, "touch s", "it was unread, and is now read"},
		"a name in Latin-1":  {`mkdir d; touch "d/$(printf '\351')"`, `tidy { 'DIR/d': recurse => 1 }`, `cd d; mv * "$(printf '\350')"`, "it has appeared"},
	} {
		t.Run(strings.ReplaceAll(name, "'", ""), func(t *testing.T) {
			n := newNode(t)
			n.shell(c.before)
			n.save(2, canary+c.code)
			n.contains(n.carryOut(0, "--noop"), "is current")
			n.shell(c.since)
			n.stale(c.want)
		})
	}
}

func TestWhatAPlanDidNotReadLeavesItCurrent(t *testing.T) {
	n := newNode(t)
	n.shell("echo 1 >log; touch held")
	text := n.save(2, canary+`file { 'DIR/log': content => '', replace => false } file { 'DIR/held': content => 'x', noop => true } ~>
		exec { 'touch ran': refreshonly => true } file { 'DIR/left': ensure => file, tag => left }`, "--skip_tags=left")
	n.shell("echo 2 >>log; echo 2 >held; mkdir left")
	n.contains(text, "\n1 to create, ", "2 skipped")
	n.contains(n.carryOut(1, "--skip_tags=other"), "saved with skip_tags = 'left'")
	if n.carryOut(2); !n.exists("canary") || n.exists("ran") || n.read("held") != "2\n" {
		t.Error("the run was not the plan's")
	}
}

func TestAWebSourceWithoutADigestIsHeldToWhatWasFetched(t *testing.T) {
	n := newNode(t)
	var edition atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, edition.Load()) }))
	defer server.Close()
	n.save(2, canary+`file { 'DIR/f': source => '`+server.URL+`' }`)
	edition.Store(1)
	n.stale("its source has changed")
	edition.Store(0)
	if n.carryOut(2); n.read("f") != "0" {
		t.Error("other content was written")
	}
}

func TestSavingAPlanUsesUpNoScheduleOrAudit(t *testing.T) {
	n := newNode(t)
	const audited = `file { 'DIR/f': audit => content } ~> exec { '/bin/touch DIR/noticed': refreshonly => true } `
	n.shell("echo 1 >f")
	n.apply(0, audited)
	n.shell("echo 2 >f")
	n.contains(n.save(2, audited+`exec { 'touch ran': schedule => daily }`), "run Exec[touch ran]", "refresh Exec[/bin/touch")
	if n.carryOut(2); !n.exists("ran") || !n.exists("noticed") {
		t.Error("a planned command did not run")
	}
}

// install stands for a package, which leaves files that no plan could have read.
const install = `exec { 'install': command => 'sh -c "mkdir -p etc; echo stock >etc/conf; touch etc/default"', creates => 'DIR/etc' } `

func TestAPlannedChangeFollowsAnEarlierOne(t *testing.T) {
	n := newNode(t)
	n.contains(n.save(2, install+`-> file { 'DIR/etc/conf': content => 'ours', mode => '0600' }
		-> exec { 'touch checked': onlyif => 'test -e etc/conf' } ~> exec { 'touch told': refreshonly => true }
		file { 'DIR/copy': source => 'DIR/etc/default' } -> file { 'DIR/after': ensure => directory }
		file { 'DIR/late': content => Deferred('file', ['DIR/etc/conf']) } file { 'DIR/etc/default': ensure => file }`, "--no-preprocess_deferred"),
		"run Exec[install]", "  not known ahead: what the command does\n",
		"  command: touch checked\n  not known ahead: its checks hold it back now, but are made again after File[DIR/etc/conf]\n",
		"refresh Exec[touch told] (line: 2)\n  may be refreshed\n", "unknown File[DIR/copy]", "create File[DIR/after]", "it has a Deferred value")
	n.contains(n.carryOut(2), "File[DIR/etc/default]: The planned change is no longer needed")
	if n.read("etc/conf")+n.read("late") != "oursours" || !n.exists("told") || !n.exists("copy") || !n.exists("after") {
		t.Error("a planned change was not made")
	}
}

func TestAnUnplannedChangeIsHeldBackAndNoRefreshIsLost(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"removal": {`file { 'DIR/etc/default': ensure => absent }`, "File[DIR/etc/default]: The plan has no change of ensure"},
		"purge":   {`file { 'DIR/etc': ensure => directory, recurse => true, purge => true }`, "File[DIR/etc/default]: The plan has no change of ensure"},
		"source":  {`file { 'DIR/f': source => ['DIR/etc/conf', 'DIR/other'] }`, "File[DIR/f]: The source is no longer as the plan read it"},
		"content": {`file { 'DIR/old': source => ['DIR/etc/conf', 'DIR/other'] }`, "File[DIR/old]: The plan changes content to '{sha256}"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.shell("echo 1 >other; touch old")
			code := install + "-> " + c.code + ` -> exec { 'touch restarted': refreshonly => true, subscribe => Exec['install'] }`
			n.save(2, code)
			n.contains(n.expect(4, "apply", "--plan=DIR/plan"), "held back", c.want)
			if !n.exists("etc/default") || n.exists("restarted") || n.exists("f") || n.read("old") != "" {
				t.Fatal("what was not planned was done")
			}
			n.contains(n.save(2, code), "will be refreshed")
			if n.carryOut(2); !n.exists("restarted") {
				t.Error("the refresh was lost")
			}
			n.contains(n.save(0, code), "No changes")

			n.shell("rm -rf etc f restarted; : >old")
			n.save(2, code)
			n.contains(n.carryOut(2, "--allow-unplanned"), "going ahead")
			n.contains(n.save(0, code), "No changes")
		})
	}
}

func TestARunThatKeepsNoRefreshesTriesOnceTheOneThatAPlanOwes(t *testing.T) {
	n := newNode(t)
	const restart = ` exec { '/bin/false': refreshonly => true } `
	n.save(2, canary+"~>"+restart)
	n.carryOut(6)
	n.contains(n.apply(4, restart), "A refresh is still owed")
	n.apply(4, restart, "--no-keep_refreshes")
	n.apply(0, restart)
}

func TestAPlanForeseesARefreshThroughASkippedClass(t *testing.T) {
	n := newNode(t)
	n.contains(n.save(2, `class a { file { 'DIR/f': ensure => file, tag => go } } class b { exec { 'touch ran': refreshonly => true, tag => go } }
		include a, b Class['a'] ~> Class['b']`, "--tags=go"), "will be refreshed")
	if n.carryOut(2); !n.exists("ran") {
		t.Error("the planned refresh was not made")
	}
}

func TestARubyTypeIsPlannedLikeAnyOther(t *testing.T) {
	testenv.Program(t, "ruby")
	n := newNode(t)
	n.write("modules/m/lib/puppet/type/note.rb", `Puppet::Type.newtype(:note) do
		ensurable; newparam(:name)
		newproperty(:text) { def should_to_s(text) = Puppet[:show_diff] ? "'#{text}'" : '(hidden)' }
		newproperty(:pin) { def should_to_s(_) = '(hidden)' }
	end`)
	const provider = "modules/m/lib/puppet/provider/note/plain.rb"
	n.write(provider, strings.ReplaceAll(`Puppet::Type.type(:note).provide(:plain) do
		confine exists: 'DIR/notes'
		mk_resource_methods
		def self.instances = Dir['DIR/notes/*'].map { |f| new(name: File.basename(f), ensure: :present, text: File.read(f), pin: '1234') }
		def self.prefetch(all) = instances.each { |found| all[found.name]&.provider = found }
		def exists? = @property_hash[:ensure] == :present
		def create = File.write("DIR/notes/#{resource[:name]}", resource[:text])
		def destroy = File.delete("DIR/notes/#{resource[:name]}")
		def text=(_); create; end
	end`, "DIR", n.dir))
	const modules = "--modulepath=DIR/modules"
	n.contains(n.save(2, `note { 'a': ensure => present, text => '1' } file { 'DIR/notes': ensure => directory }`, modules),
		"unknown Note[a]", "Could not find a suitable provider")
	n.carryOut(2)

	n.shell("touch notes/stray")
	n.contains(n.save(2, canary+`note { 'a': ensure => present, text => '2'; 'b': ensure => present, text => '3', pin => '1234' }
		resources { 'note': purge => true }`, modules, "--show_diff"),
		"  text: '1' -> '2'\n", "  text: '3'\n  pin: (hidden)\n", "remove Note[stray]\n  added by Resources[note]\n")
	n.shell("printf 9 >notes/a; touch notes/new; cp " + provider + " saved; echo '# edited' >>" + provider)
	n.stale("Note[a]: text was '1', and is now '9'", "Note[new]: it has appeared", "Note: the Ruby")
	n.shell("printf 1 >notes/a; rm notes/new; cp saved " + provider)
	if n.carryOut(2); n.read("notes/a")+n.read("notes/b") != "23" || n.exists("notes/stray") {
		t.Error("a planned change was not made")
	}
}

func TestAFailureThatNothingCanPreventIsMarked(t *testing.T) {
	n := newNode(t)
	n.contains(n.save(6, `file { 'DIR/f': source => 'DIR/missing' } -> file { 'DIR/g': ensure => file }`), "fail File[DIR/f]", "  error: Could not retrieve")
	if n.carryOut(4); n.exists("g") {
		t.Error("a failed dependency was passed over")
	}
}

// resave saves a plan again with the same key, after an edit.
func (n *node) resave(edit func(*plan.Plan, *plan.Private)) {
	n.t.Helper()
	file, err := plan.Open(n.path("plan"))
	n.must(err)
	key, err := plan.OpenKey(n.path("var/state/plan.key"))
	n.must(err)
	private, err := file.Unlock(key)
	n.must(err)
	edit(&file.Plan, private)
	n.must(plan.Save(n.path("plan"), &file.Plan, private, key))
}

func TestAPlanIsForOneUserOfOneMachineAndCannotBeEdited(t *testing.T) {
	n := newNode(t)
	n.save(2, canary+`file { 'DIR/f': content => Sensitive('hunter2') }`)
	saved := n.read("plan")
	for _, name := range []string{"plan", "var/state/plan.key"} {
		if info, err := os.Stat(n.path(name)); err != nil || info.Mode() != 0o600 || strings.Contains(saved, "hunter2") {
			t.Errorf("%s is not private: %v", name, err)
		}
	}
	for want, edit := range map[string]func(*plan.Plan, *plan.Private){
		"saved on elsewhere":      func(p *plan.Plan, _ *plan.Private) { p.Host = "elsewhere" },
		"saved by alice (uid 42)": func(p *plan.Plan, _ *plan.Private) { p.User, p.UID = "alice", 42 },
		"another /etc/machine-id": func(_ *plan.Plan, p *plan.Private) { p.MachineID = "copy" },
	} {
		n.resave(edit)
		n.contains(n.carryOut(1), want)
		n.write("plan", saved)
	}
	n.write("plan", strings.Replace(saved, "canary", "harmless", 1))
	n.contains(n.carryOut(1), "it was edited")
	n.write("plan", "\uFEFF"+strings.ReplaceAll(saved, "\n", "\r\n"))
	n.carryOut(0, "--noop")
	n.must(os.Remove(n.path("var/state/plan.key")))
	if n.contains(n.carryOut(1), "the vardir that it was saved with"); n.exists("canary") {
		t.Error("a refused plan was applied")
	}
}

func TestMistakenPlanFlagsChangeNothing(t *testing.T) {
	n := newNode(t)
	n.write("site.pp", strings.ReplaceAll(canary, "DIR", n.dir))
	for flags, want := range map[string]string{
		"--save-plan=DIR/plan": "needs --noop", "--plan=DIR/plan": "takes no code", "--plan=": "is empty", "--allow-unplanned": "needs --plan",
		"--noop --save-plan=DIR/site.pp": "it is not a plan", "--noop --save-plan=DIR/no/plan": "no such file", "--format=json": "needs --plan or",
	} {
		n.contains(n.expect(1, append([]string{"apply", "DIR/site.pp"}, strings.Fields(flags)...)...), want)
	}
	if n.exists("canary") || !strings.Contains(n.read("site.pp"), "canary") {
		t.Error("something was changed")
	}
}

// The sample must open in every later release, and its digests must still hold.
func TestPlanVersion1IsStillCurrentAndALaterOneIsLeftAlone(t *testing.T) {
	n := newNode(t)
	n.save(0, "")
	var here plan.Plan
	var machine string
	n.resave(func(p *plan.Plan, private *plan.Private) { here, machine = *p, private.MachineID })
	sample := func(name string) string {
		text, err := os.ReadFile("../../../plan/testdata/version-1/" + name)
		n.must(err)
		return string(text)
	}
	n.write("plan", sample("plan"))
	n.write("var/state/plan.key", sample("plan.key"))
	if text := n.expect(0, "plan", "show", "DIR/plan"); text != sample("shown") {
		t.Errorf("the sample shows as\n%s", text)
	}
	n.resave(func(p *plan.Plan, private *plan.Private) {
		p.Host, p.UID, private.MachineID = here.Host, here.UID, machine
	})
	n.contains(n.carryOut(0, "--noop"), "is current")

	for _, name := range []string{"var/state/plan.key", "plan"} {
		later := strings.NewReplacer(`"version":1`, `"version":2`, `"version": 1`, `"version": 2`).Replace(n.read(name))
		n.write(name, later)
		n.contains(n.carryOut(1), "a later release")
		if n.contains(n.apply(1, "", "--noop", "--save-plan=DIR/plan"), "a later release"); n.read(name) != later {
			t.Errorf("%s was overwritten", name)
		}
	}
}
