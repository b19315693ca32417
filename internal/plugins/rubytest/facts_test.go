package rubytest

import (
	"maps"
	"os"
	"strings"
	"testing"
)

// announcing has facts that say when they run. The two of shared.rb depend on their order.
func announcing(more map[string]string) map[string]string {
	files := map[string]string{
		"facter/slow.rb":   "Facter.add(:slow) { setcode { Puppet.notice('slow ran'); 'done' } }",
		"facter/shared.rb": "seen = nil\nFacter.add(:one) { setcode { seen = 1 } }\nFacter.add(:two) { setcode { seen + 1 } }",
		"facter/marker.rb": "Facter.add(:marker) { setcode { File.exist?('DIR/marker') ? 'there' : 'missing' } }",
	}
	maps.Copy(files, more)
	return files
}

func TestOnlyTheRubyFactsThatAreReadRun(t *testing.T) {
	n := newNode(t, announcing(function("Facter.value(args.first)")))
	if log := n.apply(`notice(1)`); strings.Contains(log, "Ruby ran") {
		t.Errorf("a manifest that reads no fact started Ruby:\n%s", log)
	}
	log := n.apply(`$own = 1 notice("got ${facts['two']},${facts['unknown']},${m::f('marker')}")`)
	if want(t, log, "got 2,,missing"); strings.Contains(log, "slow ran") {
		t.Errorf("a fact that nothing reads ran:\n%s", log)
	}
	for _, first := range []string{"", "$own = 1"} {
		log = n.apply(first + ` notice("got ${m::f('slow')},${slow},${facts.keys.filter |$k| { $k in [one, slow] }}")`)
		if want(t, log, "got done,done,[one, slow]"); strings.Count(log, "slow ran") != 1 || strings.Contains(log, "err:") {
			t.Errorf("the fact did not run just once:\n%s", log)
		}
	}
	want(t, n.apply(`$slow = 1`), "Cannot reassign variable '$slow'")
}

func TestAProviderGetsTheFactsFromBeforeTheRunUntilItFlushesThem(t *testing.T) {
	n := newNode(t, announcing(gadget(`Puppet.notice("before: #{Facter.value(:marker)}"); Facter.fact(:marker).flush; Puppet.notice("after: #{Facter.value(:marker)}")`)))
	want(t, n.apply(`file { 'DIR/marker': ensure => file } -> gadget { 'bad': state => on }`), "before: missing", "after: there")
}

func TestAFactThatEndsRubyWithinAFunctionFailsTheCompile(t *testing.T) {
	n := newNode(t, announcing(function("Facter.value(:bad)")))
	n.write("facter/bad.rb", "Facter.add(:bad) { setcode { Process.kill('KILL', Process.pid) } }")
	want(t, n.apply(`notice(m::f())`), "stopped: Could not resolve the fact 'bad'", "Ruby")
}

func TestAFactWithoutAValueIsAskedAgainInTheRun(t *testing.T) {
	n := newNode(t, gadget(`Puppet.notice("saw #{Facter.value(:version)}")`))
	n.write("facter/version.rb", "Facter.add(:version) { setcode { File.read('DIR/version') if File.exist?('DIR/version') } }")
	want(t, n.apply(`notice("had [${facts['version']}]") file { 'DIR/version': content => '1.2' } -> gadget { 'bad': state => on }`), "had []", "saw 1.2")
}

func TestAWeightyFactReplacesACoreOneHoweverItIsSpelt(t *testing.T) {
	n := newNode(t, map[string]string{
		"facter/mine.rb": "%w[kernel].each { |name| Facter.add(name) { has_weight 1; setcode { 'mine' } } }\nFacter.add(:path) { setcode { 'light' } }",
	})
	want(t, n.apply(`notice($facts['kernel'], $facts['path'] == 'light')`), "mine false")
}

func TestWithoutRubyOnlyCodeThatReadsItsFactsStops(t *testing.T) {
	n := newNode(t, map[string]string{"facter/own.rb": "Facter.add(:own) { setcode { ObjectSpace.name } }"})
	n.flags["ruby"] = "no-such-ruby"
	want(t, n.apply(`notify { "ran ${facts['unknown']}": }`), "Applied catalog")
	want(t, n.apply(`if $facts['own'] { }`), "stopped: ", "no-such-ruby")
	want(t, n.apply(`notify { 'x': message => Deferred('getvar', ['facts.own']) }`), "stopped: ", "no-such-ruby")
}

func TestWhatRunsAfterAChangeGetsTheFactsFromBeforeIt(t *testing.T) {
	const change = `file { 'DIR/marker': ensure => file } `
	t.Run("a template on the node", func(t *testing.T) {
		n := newNode(t, announcing(map[string]string{"t.j2": "[a]\nb = {{ facts.marker }}\n"}))
		log := n.apply(change + `-> config_template { 'DIR/out': src => 'DIR/modules/m/lib/t.j2', remote_src => true, config_type => ini }`)
		out, _ := os.ReadFile(n.dir + "/out")
		want(t, log+string(out), "b = missing")
	})
	t.Run("a report processor", func(t *testing.T) {
		n := newNode(t, announcing(map[string]string{
			"puppet/reports/own.rb": `Puppet::Reports.register_report(:own) { def process; Puppet.notice("saw #{Facter.value(:marker)}"); end }`,
		}))
		n.flags["reports"] = "own"
		want(t, n.apply(change), "saw missing")
	})
}
