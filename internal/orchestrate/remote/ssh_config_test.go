//go:build linux && hosts

package remote_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/orchestrate/sshtest"
)

// Each configuration is the system's, and is tried with the real ssh too.
func TestHostsAreReachedWheneverSSHReachesThem(t *testing.T) {
	n := sshtest.Start(t, "one")
	one, program, dir := n.Hosts["one"], sshtest.Build(t, "bunraku"), t.TempDir()
	const system = "/etc/ssh/ssh_config.d/bunraku-test.conf"
	t.Cleanup(func() { _ = os.Remove(system) })
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", dir+"/agent")
	must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Wait() })
	await(t, dir+"/agent")
	t.Setenv("SSH_AUTH_SOCK", dir+"/agent")
	must(t, os.WriteFile(dir+"/host.pub", []byte(one.Run("cat /etc/ssh/ssh_host_ed25519_key.pub")), 0o644))
	shell(t, dir, fmt.Sprintf(`for i in 1 2 3 4 5 6 user; do ssh-keygen -q -t ed25519 -N '' -f key$i; done; ssh-add -q key? %[1]s
		cp %[1]s right; cp %[1]s.pub right.pub; cp right.pub public.pub; cp right.pub lone.pub
		ssh-keygen -q -t ecdsa -N '' -f ca; ssh-keygen -q -s ca -h -I host -n %[2]s host.pub
		ssh-keygen -q -s ca -I user -n deploy keyuser.pub; mv keyuser-cert.pub apart.pub
		echo "%[2]s $(cat host.pub)" >bare; echo "@cert-authority * $(cat ca.pub)" >authority
		echo "@revoked * $(cat host.pub)" | cat - bare >revoked; echo "%[2]s $(cat key1.pub)" >other`, n.Key, one.Address))
	read := func(name string) []byte {
		text, err := os.ReadFile(dir + "/" + name)
		must(t, err)
		return text
	}
	one.Run(fmt.Sprintf(`cd /etc/ssh; echo '%s' >host-cert.pub; echo '%s' >ca.pub
		/usr/sbin/sshd -p 2222 -o PidFile=none -o HostCertificate=/etc/ssh/host-cert.pub -o TrustedUserCAKeys=/etc/ssh/ca.pub`, read("host-cert.pub"), read("ca.pub")))
	one.Await("grep -q ':08AE ' /proc/net/tcp")
	// One process, since ssh hangs up on no other, and a survivor would hold ssh's output open.
	const relay = `exec perl -MIO::Socket::INET -MIO::Select -e '$s = IO::Socket::INET->new("$ARGV[0]:22");
		$both = IO::Select->new(\*STDIN, $s);
		while (($i) = $both->can_read) { sysread $i, $_, 65536 or exit; syswrite $i == $s ? STDOUT : $s, $_ }' "$1"`
	must(t, os.WriteFile(dir+"/relay", []byte(relay), 0o644))
	for lines, works := range map[string]bool{
		"IdentityFile $D/right":                                      true,
		"IdentityFile $D/lone":                                       true,
		"IdentityFile $D/public.pub\nIdentitiesOnly yes":             true,
		"IdentityFile $D/key1\nIdentitiesOnly yes":                   false,
		"IdentityFile $D/keyuser\nCertificateFile $D/apart.pub":      true,
		"IdentityFile $D/right\nUserKnownHostsFile $D/authority":     true,
		"IdentityFile $D/right\nUserKnownHostsFile $D/revoked":       false,
		"IdentityFile $D/right\nUserKnownHostsFile $D/other":         false,
		"IdentityFile $D/right\nPort 1\nProxyCommand sh $D/relay %h": true,
	} {
		config := fmt.Sprintf("Host alias\n%s\nHostName %s\nPort 2222\nUser deploy\nUserKnownHostsFile $D/bare\nUpdateHostKeys no\n", lines, one.Address)
		must(t, os.WriteFile(system, []byte(strings.ReplaceAll(config, "$D", dir)), 0o644))
		output, theirs := exec.Command("ssh", "-oBatchMode=yes", "alias", "true").CombinedOutput()
		pool := remote.NewPool(remote.Options{Builds: n.Options(program).Builds})
		ours := pool.Connect(t.Context(), remote.Target{Address: "alias"}, func(string) {})
		pool.Close()
		if (ours == nil) != works || (theirs == nil) != works {
			t.Errorf("%s\nwe: %v\nssh: %v %s", lines, ours, theirs, output)
		}
	}
}
