//go:build linux

// Package sshtest gives tests real hosts: each is Debian's sshd in namespaces
// and a root file system of its own, with no Puppet and no Ruby.
//
//	sshtest.go  Network: the bridge, the keys and the programs under test
//	host.go     Host: starting one, looking inside it, and doing it harm
//	image.go    the root file system, from this machine's Debian packages
//
// It needs a disposable machine, as it adds network devices and mounts.
package sshtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"bunraku/internal/orchestrate/remote"
	"bunraku/internal/testenv"
)

// User can log in to every host with Network.Key, and use sudo without a password.
const User = "deploy"

// Network is some hosts on a bridge that leads nowhere else.
type Network struct {
	t testing.TB
	// Hosts is keyed by name. Each can resolve the others' names.
	Hosts map[string]*Host
	// Gateway is the address at which the hosts reach the test.
	Gateway string
	// Key is the path of a private key that User and root accept.
	Key string
	// KnownHosts is the path of a file with every host's key, by address and by name.
	KnownHosts string

	dir, bridge, etcHosts string
}

// Start starts a host for each name, and stops them when the test ends. The
// hosts know the test's machine as "puppet".
func Start(t testing.TB, names ...string) *Network {
	t.Helper()
	return StartWith(t, nil, names...)
}

// StartWith is Start for hosts that also have some of this machine's Debian packages.
func StartWith(t testing.TB, packages []string, names ...string) *Network {
	t.Helper()
	testenv.Root(t)
	testenv.Disposable(t)
	if _, err := os.Stat("/usr/sbin/sshd"); err != nil {
		testenv.Missing(t, "sshd")
	}
	number, dir := claimBridge(t), t.TempDir()
	subnet := fmt.Sprintf("10.77.%d.", number)
	n := &Network{
		t: t, Hosts: map[string]*Host{}, Gateway: subnet + "1", Key: dir + "/key", KnownHosts: dir + "/known_hosts",
		dir: dir, bridge: fmt.Sprint("sshtest", number), etcHosts: "127.0.0.1 localhost\n" + subnet + "1 puppet\n",
	}
	// An overlay's upper layer cannot be on another overlay, as a disposable machine's folders are.
	n.must(syscall.Mount("sshtest", dir, "tmpfs", 0, "mode=755"))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	n.shell(`ip address add "$2/24" dev "$1"; ip link set "$1" up`, n.bridge, n.Gateway)
	t.Cleanup(func() { n.shell(`ip link delete "$1"`, n.bridge) })
	n.shell(`ssh-keygen -q -t ed25519 -N '' -f "$1"`, n.Key)
	n.buildImage(packages)
	for i, name := range names {
		h := &Host{Name: name, Address: fmt.Sprint(subnet, i+2), network: n, dir: filepath.Join(dir, "hosts", name)}
		n.Hosts[name], n.etcHosts = h, n.etcHosts+h.Address+" "+name+"\n"
		n.shell(`mkdir -p "$1"; for kind in ed25519 ecdsa; do ssh-keygen -q -t $kind -N '' -f "$1/ssh_host_${kind}_key"; done
			echo "$2 $(cat "$1/ssh_host_ed25519_key.pub")" >>"$3"`, h.dir, h.Address+","+name, n.KnownHosts)
		t.Cleanup(h.Stop)
	}
	for _, name := range names {
		n.Hosts[name].Replace()
	}
	return n
}

// claimBridge makes the first bridge that no other test, of any process, has.
func claimBridge(t testing.TB) (number int) {
	var output []byte
	var err error
	for number = 1; number < 255; number++ {
		if output, err = exec.Command("ip", "link", "add", fmt.Sprint("sshtest", number), "type", "bridge").CombinedOutput(); err == nil {
			return number
		}
	}
	t.Fatalf("cannot make a bridge: %v\n%s", err, output)
	return 0
}

// Options returns what a remote.Pool needs to reach the hosts, and to copy a build of bunraku there.
func (n *Network) Options(bunraku string) remote.Options {
	return remote.Options{
		Defaults: remote.Target{User: User, Key: n.Key}, KnownHosts: []string{n.KnownHosts}, Config: "none",
		Builds: map[string]string{remote.OwnPlatform: bunraku},
	}
}

// Flags returns the command line's flags for reaching the hosts.
func (n *Network) Flags() []string {
	return []string{"--ssh-user", User, "--ssh-key", n.Key, "--ssh-known-hosts", n.KnownHosts, "--ssh-config", "none"}
}

// Build builds a program of cmd/, such as "bunraku", and returns its path.
func Build(t testing.TB, program string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), program)
	if output, err := exec.Command("go", "build", "-pgo=off", "-ldflags=-s -w", "-o", path, "bunraku/cmd/"+program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// shell runs a script on the test's machine, and returns what it printed.
func (n *Network) shell(script string, args ...string) string {
	n.t.Helper()
	output, err := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (n *Network) must(errs ...error) {
	n.t.Helper()
	if err := errors.Join(errs...); err != nil {
		n.t.Fatal(err)
	}
}
