//go:build system

package reviewtest

import (
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// managedNode has Puppet run on this machine, with a function that keeps passwords in the vardir.
// The folders are mounted afresh, since the machine beneath a disposable one may be in use.
const managedNode = `
for dir in /etc/puppet /var/cache/puppet /var/lib/puppet /var/lib/bunraku; do mkdir -p $dir; mount -t tmpfs none $dir; done
code=/etc/puppet/code/environments/production
mkdir -p $code/manifests $code/modules/site/lib/puppet/functions
cat >$code/modules/site/lib/puppet/functions/kept.rb <<'END'
Puppet::Functions.create_function(:kept) do
  def kept(name)
    path = File.join(Puppet[:vardir], name)
    File.write(path, rand.to_s) unless File.exist?(path)
    File.read(path)
  end
end
END
echo 'file { "/tmp/kept": content => "${kept(first)} ${facts[os][name]}" }' >$code/manifests/site.pp
puppet apply --catalog_cache_terminus json $code/manifests
echo 'notice(kept(second))' >>$code/manifests/site.pp
state() { find /etc/puppet /var/cache/puppet /var/lib/puppet /var/lib/bunraku -printf '%p %C@\n'; }
before=$(state)
cd /
bunraku-with-defaults doctor
test "$(state)" = "$before"
`

func TestSystemDoctorOnANodeThatPuppetManages(t *testing.T) {
	testenv.Disposable(t)
	testenv.Program(t, "puppet")
	cmd := exec.Command("unshare", "--mount", "sh", "-ec", managedNode)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{"Ours is the same", "/var/cache/puppet/first", "copied to /var/lib/bunraku", "Needs Ruby", "Yes: bunraku can take over this node."} {
		if !strings.Contains(string(out), want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}
}
