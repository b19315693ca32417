package rubytest

import (
	"strings"
	"testing"
)

// lockers is a type whose provider knows only what it prefetched. In the room "hall", every locker has the code "old".
func lockers() map[string]string {
	return map[string]string{
		"puppet/type/locker.rb": `Puppet::Type.newtype(:locker) do
  ensurable
  newparam(:name)
  newparam(:room) { defaultto 'hall' }
  newproperty(:code)
  validate { raise 'it needs a code' if self[:name] == 'strict' && !self[:code] }
end`,
		"puppet/provider/locker/plain.rb": `Puppet::Type.type(:locker).provide(:plain) do
  mk_resource_methods
  def self.prefetch(all)
    Puppet.notice('prefetching')
    all.each_value { |one| one.provider = new(ensure: :present, code: 'old') if one[:room] == 'hall' }
  end
  def exists?; @property_hash[:ensure] == :present; end
  def create; end
  def destroy; end
end`,
	}
}

func TestLateDeferredResourceKeepsWhatWasPrefetched(t *testing.T) {
	for name, c := range map[string]struct {
		declaration, change string
		prefetches          int
	}{
		"in sync":              {`'late': ensure => present, code => Deferred('join', [['old']])`, "", 1},
		"changed":              {`'late': ensure => present, code => Deferred('join', [['new']])`, "code changed 'old' to 'new'", 1},
		"removed":              {`'late': ensure => Deferred('join', [['absent']])`, "ensure: removed", 1},
		"elsewhere":            {`'late': ensure => present, room => Deferred('join', [['cellar']])`, "ensure: created", 2},
		"not valid without it": {`'strict': ensure => present, code => Deferred('join', [['old']])`, "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, lockers())
			n.flags["preprocess_deferred"] = "false"
			log := n.apply(`locker { 'early': ensure => present; ` + c.declaration + `; 'last': ensure => present }`)
			want(t, log, "Applied catalog", c.change)
			changes := strings.Count(log, "/Locker[")
			if changes != min(len(c.change), 1) || strings.Count(log, "prefetching") != c.prefetches {
				t.Errorf("want only the change %q, and %d prefetches:\n%s", c.change, c.prefetches, log)
			}
		})
	}
}
