package facts

import "testing"

func TestOnlyPlainCodeRulesANameOut(t *testing.T) {
	for code, mayDefine := range map[string]bool{
		"Facter.add(:other) { }":                              false,
		"# We add a fact.\nFacter.add 'other' do\nend":        false,
		`Facter.add("other_#{n}") { }`:                        false,
		"require 'json'\nYAML.load(x)":                        false,
		"require 'facter/util/harmless'":                      false,
		"chunk(:a, require: :b) { }":                          false,
		"Facter.add(\n  'Kernel',\n) { }":                     true,
		"Facter.define_fact(:kernel)":                         true,
		`Facter.add("ker#{rest}") { }`:                        true,
		`Facter.add("#{name}") { }`:                           true,
		`Facter.add("x#{rest}"[1..]) { }`:                     true,
		`Facter.add('ker' + 'nel') { }`:                       true,
		`Facter.add('ker' 'nel') { }`:                         true,
		"names.each { |name| Facter.add(name) { } }":          true,
		"f = Facter\nf.add(:other)":                           true,
		"Facter[:kernel].add(:weight => 1) { }":               true,
		"Facter.send('ad' + 'd', :kernel)":                    true,
		"require 'facter/util/helper'":                        true,
		"require_relative 'util/helper'":                      true,
		"require 'json' + suffix":                             true,
		"require 'some_gem'":                                  true,
		"load '/etc/more.rb'":                                 true,
		"x = <<~A\n# #{Facter.add(:kernel) { weighty }}\nA\n": true,
	} {
		m := fixture(t, map[string]string{
			"lib/facter/a.rb": code, "lib/facter/util/helper.rb": "Facter.add(:kernel) { }", "lib/facter/util/harmless.rb": "module A; end",
		})
		if reachOf([]string{m.path("lib/facter/a.rb")}, []string{m.path("lib/facter")}).mayDefine("kernel") != mayDefine {
			t.Errorf("want %v for %s", mayDefine, code)
		}
	}
}
