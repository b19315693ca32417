package rubytest

import (
	"strings"
	"testing"
)

// meet returns Ruby for a command that leaves one mark and waits for another, and then prints its own.
func meet(own, other string) string {
	return "Facter::Core::Execution.execute('touch DIR/" + own + "; until test -e DIR/" + other + "; do sleep 0.01; done; echo " + own + "', timeout: 60)"
}

func TestTheCommandsOfDifferentFilesRunAtOnce(t *testing.T) {
	n := newNode(t, map[string]string{
		"facter/a.rb": "seen = nil\nFacter.add(:t_a) { setcode { seen = [1, 2].map { |i| [i, " + meet("a", "b") + "].join }; Facter.warn('first'); 'a' } }\n" +
			"Facter.add(:t_after_a) { setcode { seen.join } }",
		"facter/b.rb": "Facter.add(:t_b) { setcode { Facter.warn('second'); %w[x y].map { |s| s + " + meet("b", "a") + " }.join } }",
		// One reads an earlier file's fact while that is waiting, and one a later file's.
		"facter/c.rb": "Facter.add(:t_c) { setcode { Facter.value(:t_after_a) + Facter.value(:t_d) } }",
		"facter/d.rb": "Facter.add(:t_d) { setcode { `exit 3`; Facter.value(:t_b) + $?.exitstatus.to_s } }",
		"facter/e.rb": "Facter.add(:t_e) { setcode { Facter::Core::Execution.with_env('OWN' => 'e') { `sleep 0.1; echo $OWN`.strip } } }",
		"facter/f.rb": "Facter.add(:t_f) { setcode { `echo f$OWN`.strip } }",
		"facter/g.rb": "Facter.add(:t_g) { setcode { `true`; ObjectSpace.name } }",
	})
	n.flags["twins"] = "true"
	log := n.apply(`notice($facts.filter |$name, $v| { $name =~ /^t_/ })`)
	want(t, log, "{t_a => a, t_after_a => 1a2a, t_b => xbyb, t_c => 1a2axbyb3, t_d => xbyb3, t_e => e, t_f => f, t_g => ObjectSpace}")
	if strings.Index(log, "first") > strings.Index(log, "second") || strings.Count(log, "Ruby ran") != 1 {
		t.Errorf("want the warnings in order, and only g.rb in Ruby:\n%s", log)
	}
}
