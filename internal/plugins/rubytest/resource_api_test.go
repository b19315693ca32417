package rubytest

import (
	"strings"
	"testing"
)

// lamps has a type whose provider lists the lines of a file, and logs each time that it does.
func lamps(t *testing.T, features string) *node {
	t.Helper()
	return newNode(t, map[string]string{
		"lamps": "a\nb\nc\n",
		"puppet/type/lamp.rb": `Puppet::ResourceApi.register_type(name: 'lamp', desc: '', features: %w[` + features + `], attributes: {
  ensure: { type: 'Enum[present, absent]', default: 'present' }, name: { type: 'String', behaviour: :namevar } })`,
		"puppet/provider/lamp/lamp.rb": `class Puppet::Provider::Lamp::Lamp
  FILE = 'DIR/modules/m/lib/lamps'
  def get(_context, _names = nil)
    Puppet.notice('listing')
    File.read(FILE).split.map { |name| { name: name, ensure: 'present' } }
  end
  # Each lamp comes with its twin.
  def set(_context, changes) = changes.each_key { |name| File.write(FILE, "#{name}\n#{name}2\n", mode: 'a') }
end`,
		"puppet/type/meddler.rb": `Puppet::Type.newtype(:meddler) do
  newparam(:name)
  def retrieve = File.write('DIR/modules/m/lib/lamps', "new\n", mode: 'a').then { super() }
end`,
	})
}

func TestOneListServesTheResourcesThatAreReadWhileNothingChanges(t *testing.T) {
	const file = "DIR/modules/m/lib/lamps"
	for name, c := range map[string]struct {
		features, manifest string
		lists, made        int
	}{
		"nothing changes":     {"", `lamp { a: } file { 'DIR': ensure => directory } lamp { [b, c]: }`, 1, 0},
		"noop":                {"", `lamp { [x, a, y]: noop => true }`, 1, 0},
		"a filter":            {"simple_get_filter", `lamp { [a, b, c]: }`, 3, 0},
		"its own change":      {"", `lamp { [a, new, new2, b]: }`, 2, 1},
		"a file":              {"", `lamp { a: } file { '` + file + `': content => "new\n" } lamp { new: }`, 2, 0},
		"a command":           {"", `lamp { a: } exec { '/bin/echo new >> ` + file + `': provider => shell } lamp { new: }`, 2, 0},
		"a command's check":   {"", `lamp { a: } exec { '/bin/false': unless => '/bin/echo new >> ` + file + `', provider => shell } lamp { new: }`, 2, 0},
		"a failed command":    {"", `lamp { a: } exec { '/bin/echo new >> ` + file + `; false': provider => shell } lamp { new: }`, 2, 0},
		"another type's read": {"", `lamp { a: } meddler { m: } lamp { new: }`, 2, 0},
		"a refresh": {"", `notify { n: notify => Exec[e] } lamp { a: }
			exec { e: command => '/bin/echo new >> ` + file + `', provider => shell, refreshonly => true } lamp { new: }`, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			log := lamps(t, c.features).apply(c.manifest)
			lists, made := strings.Count(log, ": listing\n"), strings.Count(log, "/ensure: defined 'ensure' as 'present'")
			if lists != c.lists || made != c.made {
				t.Errorf("%d lists and %d lamps were made, want %d and %d:\n%s", lists, made, c.lists, c.made, log)
			}
		})
	}
}
