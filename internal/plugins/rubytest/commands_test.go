package rubytest

import (
	"strings"
	"testing"
)

// Each command is run twice: started directly, and then through fork, which naming the user's own id brings about.
const bothWays = `
    File.write('DIR/input', 'typed')
    File.write('DIR/script', 'echo no first line', perm: 0o755)
    [
      [['printf', '%s|', 'a b', '', 'é']], ['echo  plain words'], ['echo $0 | tr a-z A-Z'], [['echo one element']], ['exit 3'], ['A=1 env | grep ^A='],
      [['no-such-program', 'x'], { combine: true }], [['DIR/script', 'x']], [['echo', "a\0b"], { combine: true }], ['umask'],
      ['echo out; echo err >&2; exit 2', { combine: true }], ['echo out; echo err >&2'], ['echo out', { squelch: true }],
      [['cat', '-'], { stdinfile: 'DIR/input' }], [['pwd', '-P'], { cwd: 'DIR/modules' }], [['../script', 'x'], { cwd: 'DIR/modules' }],
      [['env', '--'], { custom_environment: { 'OWN' => 'é', 'PATH' => '/usr/bin:/bin' } }], [['script', 'x'], { custom_environment: { PATH: 'DIR' } }],
      ['head -c 300000 /dev/zero'], ['kill -TERM $$'], ['ls /dev/fd'], ['test $(ps -o pgid= -p $$) -eq $$ && echo leads']
    ].each do |command, options|
      results = [{}, { uid: Process.euid }].map do |more|
        output = Puppet::Util::Execution.execute(command, options.to_h.merge(more))
        [output.lines.sort, output.exitstatus, $?.to_i]
      end
      Puppet.err("#{command}: #{results}") if results.uniq.size > 1
    end
    pid = Bunraku::Spawn.start(['true', 'x'], {}, [File.open(File::NULL)] * 3, nil)
    "compared, direct #{RUBY_PLATFORM.include?('linux') == !pid.nil?}"`

func TestACommandRunsAlikeHoweverItIsStarted(t *testing.T) {
	log := newNode(t, function(bothWays)).apply(`notice(m::f())`)
	want(t, log, "compared, direct true")
	if strings.Contains(log, "err:") {
		t.Error(log)
	}
}

func TestEachPropertyIsComparedOnceAndAfterTheChangesBeforeIt(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/type/dial.rb": `Puppet::Type.newtype(:dial) do
  newparam(:name)
  %i[a b c d e].each do |letter|
    newproperty(letter) do
      def retrieve; 'old'; end
      def sync; Puppet.notice("step: set #{name}"); end
      def insync?(found)
        Puppet.notice("step: compare #{name}")
        should == 'bad' ? raise('cannot tell') : super
      end
    end
  end
end`})
	log := n.apply(`dial { 'x': a => old, b => new, c => old, d => bad, e => old }`)
	var steps []string
	for line := range strings.Lines(log) {
		_, step, isStep := strings.Cut(line, "step: ")
		if isStep {
			steps = append(steps, strings.TrimSpace(step))
		}
	}
	want(t, strings.Join(steps, ", ")+".", "compare a, compare b, set b, compare c, compare d, compare e.")
	want(t, log, "Dial[x]/d: change from 'old' to 'bad' failed: cannot tell")
}

func TestACommandInheritsNoTuningOfRubysHeap(t *testing.T) {
	n := newNode(t, function("`env`.scan(/^RUBY_GC_HEAP_INIT.*/)"))
	want(t, n.apply(`notice(m::f())`), ": []\n")
}
