package rubytest

import (
	"context"
	"os"
	"strings"
	"testing"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
)

// faults are the ways that a plugin can go wrong. Placed ones have a known line.
var faults = []struct {
	name, code, message string
	placed              bool
}{
	{"raises", `raise 'trouble'`, "trouble", true},
	{"exits", `exit 3`, "the plugin called exit with status 3", true},
	{"exits hard", `exit! 4`, "the plugin called exit with status 4", true},
	{"overflows the stack", `(dive = -> { dive.call }).call`, "stack level too deep", true},
	{"lacks a constant", `Puppet::Util::Windows`, "bunraku's plugin API does not have Puppet::Util::Windows", true},
	{"lacks a method", `Puppet.push_context({})`, "bunraku's plugin API does not have Puppet.push_context", true},
	{"lacks a file", `require 'puppet/face'`, "cannot load such file -- puppet/face", true},
	{"crashes", `Process.setrlimit(:CORE, 0); Process.kill('SEGV', Process.pid); sleep`, "Ruby crashed (Segmentation fault", true},
	{"is killed", `Process.kill('KILL', Process.pid); sleep`, "Ruby was ended by a signal (killed)", false},
}

func wantPlace(t *testing.T, log, file string, placed bool) {
	t.Helper()
	if !placed {
		want(t, log, file)
	} else if !strings.Contains(log, file+":3") {
		want(t, log, file+", line: 3")
	}
}

func TestFaultInAFunctionFailsTheCompile(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			n := newNode(t, function(fault.code))
			log := n.apply("\nm::f()")
			want(t, log, "stopped: ", fault.message, "(file: site.pp, line: 2")
			wantPlace(t, log, n.lib("puppet/functions/m/f.rb"), fault.placed)
		})
	}
}

// gadget is a type whose resource "bad" runs some code, on line 3. A resource
// that was not prefetched by the Ruby that applies it reads as 'unfetched'.
func gadget(code string) map[string]string {
	return map[string]string{
		"puppet/type/gadget.rb": `Puppet::Type.newtype(:gadget) do
  newparam(:name)
  newproperty(:state) { def sync; (` + code + `) if resource[:name] == 'bad'; end }
end`,
		"puppet/provider/gadget/plain.rb": `Puppet::Type.type(:gadget).provide(:plain) do
  def self.prefetch(all); all.each_value { |one| one.provider = new(state: 'fetched') }; end
  def state; @property_hash[:state] || 'unfetched'; end
end`,
	}
}

func TestFaultInATypeFailsOnlyItsResource(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			n := newNode(t, gadget(fault.code))
			log := n.apply(`gadget { 'bad': state => on } -> notify { 'dependent': } gadget { 'good': state => on }`)
			want(t, log, "Gadget[bad]/state: change from 'fetched' to 'on' failed: ", fault.message,
				"Notify[dependent]: Skipping because of failed dependencies", "Gadget[good]/state: state changed 'fetched' to 'on'")
			wantPlace(t, log, n.lib("puppet/type/gadget.rb"), fault.placed)
		})
	}
}

// Facter goes on after a fact's own error. Any other would leave code to run on a fact that is wrongly undefined.
func TestFaultInAFactFailsTheCodeThatReadsIt(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			n := newNode(t, map[string]string{
				"facter/a.rb": "Facter.add(:first) { setcode { 1 } }\nFacter.add(:bad) do\n  setcode { " + fault.code + " }\nend\n",
				"facter/c.rb": "Facter.add(:last) { setcode { Facter.value(:first) + 1 } }",
			})
			const manifest = `notify { "facts: ${facts['first']},${facts['bad']},${facts['last']}": }`
			resolving := n.apply(manifest)
			wantPlace(t, resolving, n.lib("facter/a.rb"), fault.placed)
			n.write("facter/b.rb", "\n\n"+fault.code)
			loading := n.apply(manifest)
			if fault.name == "raises" {
				want(t, loading, "facts: 1,,2", "fact='bad'", "error while loading custom facts in b.rb", fault.message)
				return
			}
			want(t, resolving, "stopped: Could not resolve the fact 'bad'", fault.message)
			want(t, loading, "stopped: Could not load the facts of modules: b.rb", fault.message)
		})
	}
}

// The plugin brings on the signal that its time is up, so a slow machine changes nothing.
func TestOverduePluginIsInterruptedAtItsLine(t *testing.T) {
	n := newNode(t, gadget(`Process.kill('USR2', Process.pid); loop { sleep rescue nil }`))
	want(t, n.apply(`gadget { ['bad', 'good']: state => on }`),
		"did not finish in 10m0s (the setting ruby_timeout) (plugin: "+n.lib("puppet/type/gadget.rb")+", line: 3)",
		"Gadget[good]/state: state changed")
}

func TestHungPluginEndsAtTheTimeout(t *testing.T) {
	for name, code := range map[string]string{"asleep": `sleep`, "deaf": `trap('USR2', 'IGNORE'); sleep`} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, function(code))
			n.flags["ruby_timeout"] = "1"
			want(t, n.apply(`m::f()`), "did not finish in 1s (the setting ruby_timeout)", n.lib("puppet/functions/m/f.rb"))
		})
	}
}

func TestSyntaxErrorNamesItsLine(t *testing.T) {
	n := newNode(t, function(`1 +* 2`))
	want(t, n.apply(`m::f()`), n.lib("puppet/functions/m/f.rb")+":3", "syntax error")
}

func TestValueThatCannotTravelIsAnError(t *testing.T) {
	for code, message := range map[string]string{
		`2**64`:                   "outside the range of Puppet's Integer",
		`[].tap { |a| a << a }`:   "contains itself",
		`call_function('m::f')`:   "nested more than",
		`args[0].unwrap.nonesuch`: "undefined method",
	} {
		t.Run(message, func(t *testing.T) {
			log := newNode(t, function(code)).apply("$s = Sensitive('hunter2')\nm::f($s)")
			want(t, log, "stopped: ", message)
			if strings.Contains(log, "hunter2") {
				t.Errorf("the secret is in the log:\n%s", log)
			}
		})
	}
}

func TestMissingRubyNamesThePlugin(t *testing.T) {
	n := newNode(t, function(`1`))
	n.flags["ruby"] = "no-such-ruby"
	want(t, n.apply(`m::f()`), "the function m::f ("+n.lib("puppet/functions/m/f.rb")+") needs Ruby, because twins are off", "no-such-ruby")
}

func TestAnInterruptLetsAChangeFinish(t *testing.T) {
	n := newNode(t, gadget(`Puppet.notice('started'); system('sleep 0.3 && touch DIR/finished')`))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log := diag.LoggerFunc(func(e diag.Entry) {
		if e.Message == "started" {
			interrupt()
		}
	})
	applied, err := apply.Apply(ctx, apply.Request{
		Settings: n.settings(nil), Output: apply.Output{Log: log, Level: diag.Notice},
		Code: &diag.Source{Text: `gadget { ['bad', 'later']: state => on }`},
	})
	if err != nil || !applied.Aborted {
		t.Fatalf("got %+v, %v", applied, err)
	}
	if _, err := os.Stat(n.dir + "/finished"); err != nil {
		t.Error(err)
	}
}
