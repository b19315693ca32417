package rubytest

import (
	"strings"
	"testing"
)

// wholeAPI defines only facts whose names begin with t_.
const wholeAPI = `
require 'facter/util/resolution'
module Facter::Util::Own
  def self.greeting = 'hello'
end
Execution = Facter::Core::Execution

Facter.add('T_Plain') { setcode { { a: [:b, nil, 1.5], 2 => Time.utc(2020, 1, 2), 'c' => Facter::Util::Own.greeting } } }
Facter.add(:t_false) { setcode { false } }
Facter.add(:t_nil) { setcode { next } }
Facter.add(:t_fixed, value: 'fixed', weight: 2)
Facter.add(:t_empty)
Facter.add(:t_helper) do
  @kept = 'kept'
  def helper
    "#{@kept} #{name.inspect}"
  end
  setcode { helper }
end

Facter.add(:t_weight) { setcode { 'light' } }
Facter.add(:t_weight) { confine kernel: %w[Darwin LINUX]; setcode { 'confined' } }
Facter.add(:t_weight) { confine kernel: [:linux, :darwin]; setcode { 'later' } }
Facter.add(:t_weight) { has_weight 5; setcode { nil } }
Facter.add(:t_weight) { has_weight 9; confine kernel: 'windows'; setcode { 'elsewhere' } }
Facter.add(:t_confines) do
  confine 't_plain.c' => /^hel/, t_false: false, 't_plain.a.2' => 1..2
  confine(:kernel) { |kernel| kernel == kernel.downcase }
  confine { Facter.value(:t_nil).nil? }
  confine File.exist?('/')
  confine false
  confine :t_nil
  setcode { 'held' }
end
Facter.add(:t_unsuitable) { confine(:t_nil) { true }; setcode { 'wrong' } }
Facter.add(:t_unsuitable) { confine { nil.size }; setcode { 'wrong' } }
Facter.add(:kernelversion) { setcode { 'too light' } }
Facter.add(:t_reads) do
  setcode do
    [Facter.value(:kernelversion) == 'too light', Facter.fact(:kernel).value == Facter['kernel'].value, Facter.fact(:none),
     Facter.fact(:t_plain).name, Facter.value('os.none.more'), Facter.version, Facter.debugging?, Puppet[:certname],
     Puppet.settings.values(:production, :agent).interpolate(:server), Puppet::Util.get_env('HOME'), $PROGRAM_NAME == __FILE__, $0, Puppet.run_mode.name]
  end
end
Facter.define_fact(:t_named) do
  define_resolution(:first) { setcode { 'replaced' } }
  define_resolution(:first) { setcode { 'second' } }
end

Facter.add(:t_merged, type: :aggregate) do
  chunk(:late, require: :early) { |early| { list: [early[:list].size], deep: { b: 2 } } }
  chunk(:early) { { list: [7], deep: { a: 1 } } }
  chunk(:nothing) { nil }
end
Facter.add(:t_summed, type: :aggregate) do
  chunk(:a) { 1 }
  chunk(:b, require: [:a]) { |a| a + 1 }
  aggregate { |chunks| chunks.values.sum }
end

Facter.add(:t_command) { setcode 'echo " $LC_ALL "' }
Facter.add(:t_silent) { setcode 'true' }
Facter.add(:t_execution) do
  setcode do
    [Execution.exec('no-such-program'), Execution.execute('no-such-program', on_fail: 'instead'),
     Execution.execute('sh -c "echo out; echo err >&2; exit 3"'), $?.exitstatus, Facter::Util::Resolution.exec("'echo' a  b"),
     Execution.execute('if true; then echo shell; fi', expand: false), Execution.which('sh'), Execution.which('/no/such'),
     Execution.with_env('T_A' => 1) { Execution.execute('printenv T_A') }, ENV['T_A'], Execution.expand_command('sh -x'),
     Execution.execute('sleep 30', timeout: 0.01, on_fail: 'late'), Puppet::Util.which('sh'), Execution.search_paths.last]
  end
end
Facter.add(:t_missing) { setcode { Execution.execute('no-such-program') } }
Facter.add(:t_slow, timeout: 0.01) { setcode { Execution.execute('sleep 30') } }
Facter.add(:t_slow) { setcode { Execution.execute('sleep 30', time_limit: 0.01, on_fail: 'the next') } }

Facter.add(:t_raises) { has_weight 1; setcode { raise ArgumentError, 'no good' } }
Facter.add(:t_raises) { setcode { 'not tried' } }
Facter.add(:t_raised) { setcode { Facter.value(:t_raises).inspect } }
Facter.add(:t_circular) { setcode { Facter.value(:t_circular) } }
Facter.add(:t_undefined) { raise 'while defining' }
Facter.add(:t_says) { setcode { 2.times { Facter.warn('twice'); Facter.warnonce('once'); Facter.debug('unseen') } } }
`

const showFacts = `$facts.each |$name, $value| { if $name =~ /^t_/ { notice("${name}: ${String($value, '%p')}") } }`

func wantNoRuby(t *testing.T, log string) {
	t.Helper()
	if strings.Contains(log, "Ruby ran") {
		t.Errorf("Ruby was started:\n%s", log)
	}
}

func TestFactsAreTheSameInTheInterpreterAndInTheChild(t *testing.T) {
	n := newNode(t, map[string]string{"facter/whole.rb": wholeAPI})
	inChild := n.apply(showFacts)
	n.flags["twins"] = "true"
	inGo := n.apply(showFacts)
	wantNoRuby(t, inGo)
	want(t, inGo, "t_weight: 'confined'", "t_confines: 'held'", "t_summed: 3", "t_raised: 'nil'", "t_slow: 'the next'", "no good (plugin: ")
	if notices(inGo) != notices(inChild) {
		t.Errorf("the interpreter gave\n%s\nand the child\n%s", inGo, inChild)
	}
}

// onlyInRuby is an expression that the interpreter declines.
const onlyInRuby = "ObjectSpace.name"

func TestOnlyADeclinedFactStartsRuby(t *testing.T) {
	n := interpreted(t, map[string]string{
		"facter/at_load.rb": "Facter.warn('loading')\nword = " + onlyInRuby + "\nFacter.add(:loaded) { setcode { word } }",
		"facter/plain.rb":   "Facter.add(:plain) { setcode { 'plain' } }",
		"facter/reader.rb":  "Facter.add(:reader) { setcode { Facter.value(:second) } }",
		"facter/shared.rb": "seen = 0\nFacter.add(:first) { setcode { seen += 1 } }\n" +
			"Facter.add(:second) { setcode { Facter.warn('resolving'); " + onlyInRuby + " && seen + 1 } }",
	})
	log := n.apply(`notice("got ${plain},${first},${facts['unknown']}")`)
	want(t, log, "got plain,1,")
	wantNoRuby(t, log)

	log = n.apply(`notice("got ${first},${reader},${second},${loaded}")`)
	want(t, log, "got 1,2,2,ObjectSpace", "because it uses the constant ObjectSpace ("+n.lib("facter/shared.rb")+":3)", n.lib("facter/at_load.rb")+":2)")
	if strings.Count(log, "Facter: loading") != 1 || strings.Count(log, "Facter: resolving") != 1 || strings.Contains(log, "fact plain") {
		t.Errorf("something was said twice, or of the wrong file:\n%s", log)
	}
	want(t, n.apply(`notice($facts.keys.filter |$name| { $name in [loaded, plain] })`), "[loaded, plain]")
}

func TestRubySeesWhatTheInterpretersFactsHaveLeftInVariables(t *testing.T) {
	n := interpreted(t, announcing(map[string]string{
		"facter/reader.rb": "Facter.add(:reader) { setcode { " + onlyInRuby + " && Facter.value(:two) } }",
		"facter/apart.rb":  "seen = nil\nFacter.add(:apart) { setcode { Facter.warn('apart ran'); seen = 1 } }\nFacter.add(:other) { setcode { seen } }",
	}))
	log := n.apply(`notice("got ${one},${apart},${reader}")`)
	want(t, log, "got 1,1,2")
	if strings.Count(log, "apart ran") != 1 {
		t.Errorf("a fact that Ruby did not need ran again:\n%s", log)
	}
}

func TestAResolutionInADeclinedFileStillCounts(t *testing.T) {
	n := interpreted(t, map[string]string{
		"facter/a.rb": "Facter.add(:both) { setcode { 'light' } }",
		"facter/b.rb": onlyInRuby + "\nFacter.add(:both) { has_weight 1; setcode { 'heavy' } }",
	})
	want(t, n.apply(`notice("got ${both}")`), "got heavy")
}

func TestAChangeToRubyItselfLeavesEveryFactToIt(t *testing.T) {
	n := interpreted(t, map[string]string{
		"facter/a.rb": "Facter.add(:shout) { setcode { 'a'.upcase } }",
		"facter/b.rb": "class String; def upcase(*) = 'patched'; end",
	})
	want(t, n.apply(`notice("got ${shout}")`), "got patched")
}

func TestAProviderGetsTheInterpretersFactsThoughRubyHasLoadedTheirFiles(t *testing.T) {
	n := interpreted(t, announcing(gadget(
		`Puppet.notice("before: #{Facter.value(:marker)}"); Facter.clear; Puppet.notice("after: #{Facter.value(:marker)}")`)))
	n.write("facter/exotic.rb", "Facter.add(:exotic) { setcode { "+onlyInRuby+" } }")
	want(t, n.apply(`notice($exotic) file { 'DIR/marker': ensure => file } -> gadget { 'bad': state => on }`), "before: missing", "after: there")
}

func TestAnInterpretedFactThatNeverEndsFailsItsReader(t *testing.T) {
	n := interpreted(t, map[string]string{
		"facter/hangs.rb":   "Facter.add(:hangs) { setcode { Facter::Core::Execution.execute('sleep 600') rescue 'rescued' } }",
		"facter/recurse.rb": "def again = again\nFacter.add(:recurses) { setcode { again } }",
	})
	n.flags["ruby_timeout"] = "1s"
	want(t, n.apply(`notice($hangs)`), "stopped: ", "Could not resolve the fact 'hangs'", "ruby_timeout", "hangs.rb")
	want(t, n.apply(`notice($recurses)`), "stopped: ", "nests too deeply", "recurse.rb")
}
