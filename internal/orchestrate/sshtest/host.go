//go:build linux

package sshtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bunraku/internal/orchestrate/remote"
)

// Host is one machine. It has Debian's essential programs, Perl among them.
type Host struct {
	Name, Address string

	network *Network
	dir     string
	init    *exec.Cmd
	// power is the input of the host's first process, which ends with it, and
	// so with the test's process however that dies.
	power io.WriteCloser
}

// bootScript takes the host's folder, the image, a name and an address.
const bootScript = `read -r _
mount --make-rprivate /; cd "$1"; hostname "$3"
ip link set lo up; ip address add "$4/24" dev eth0; ip link set eth0 up
mount -t overlay host -o "lowerdir=$2,upperdir=$1/disk,workdir=$1/work" root
mount -t proc proc root/proc; mount --bind -o ro root/proc/sys root/proc/sys; mount -t sysfs -o ro sysfs root/sys
mount -t tmpfs -o mode=755 dev root/dev; cp -a /dev/{null,zero,random,urandom,tty,fd,stdin,stdout,stderr} root/dev
exec env -i PATH=/usr/sbin:/usr/bin chroot root bash -c '/usr/sbin/sshd -E /var/log/sshd.log || exit; echo up; cat >/dev/null; exit'`

// Target returns the host's address alone. See Network.Options.
func (h *Host) Target() remote.Target { return remote.Target{Address: h.Address} }

// Replace gives the host a new disk, with the same host key, and starts it.
func (h *Host) Replace() {
	h.network.t.Helper()
	h.Stop()
	h.network.shell(`cd "$1"; rm -rf disk work; mkdir -p disk/etc/ssh work root; cp ssh_host_* disk/etc/ssh; printf %s "$2" >disk/etc/hosts`,
		h.dir, h.network.etcHosts)
	h.Boot()
}

// Boot starts a host that is stopped, with the files that it had.
func (h *Host) Boot() {
	n := h.network
	n.t.Helper()
	h.init = exec.Command("bash", "-euc", bootScript, "bash", h.dir, n.dir+"/image", h.Name, h.Address)
	h.init.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	h.init.Stderr = os.Stderr
	out, outErr := h.init.StdoutPipe()
	power, inErr := h.init.StdinPipe()
	n.must(outErr, inErr, h.init.Start())
	h.power = power
	// The hardware address stays, so that nobody's ARP table goes stale.
	hardware := "02:00"
	for part := range strings.SplitSeq(h.Address, ".") {
		number, _ := strconv.Atoi(part)
		hardware += fmt.Sprintf(":%02x", number)
	}
	n.shell(`ip link add "host$1" type veth peer name eth0 address "$3" netns "$1"; ip link set "host$1" master "$2" up`, h.pid(), n.bridge, hardware)
	_, err := io.WriteString(power, "\n")
	_, bootErr := bufio.NewReader(out).ReadString('\n')
	n.must(err, bootErr)
	h.Await("grep -q ':0016 00000000:0000 0A' /proc/net/tcp && test -s /run/sshd.pid")
}

// Stop kills every process of the host at once.
func (h *Host) Stop() {
	if h.init != nil {
		// The network outlasts the processes, so that the ends of their connections are heard.
		cable := h.pid()
		keep, _ := os.Open("/proc/" + cable + "/ns/net")
		defer keep.Close()
		h.power.Close()
		_ = h.init.Wait()
		h.init = nil
		h.network.shell(`ip link delete "host$1"`, cable)
	}
}

func (h *Host) pid() string { return strconv.Itoa(h.init.Process.Pid) }

// Try runs a shell script as the host's root, without SSH.
func (h *Host) Try(script string) (string, error) {
	command := exec.Command("nsenter", "--target", h.pid(), "--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd", "/bin/sh", "-ec", script)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin"}
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// Run is Try for a script that must succeed.
func (h *Host) Run(script string) string {
	h.network.t.Helper()
	output, err := h.Try(script)
	if err != nil {
		h.network.t.Fatalf("%s: %s: %v\n%s", h.Name, script, err, output)
	}
	return output
}

// Await runs a script until it succeeds, for a minute at most.
func (h *Host) Await(script string) {
	h.network.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := h.Try(script); err == nil {
			return
		}
	}
	h.Run(script)
}

// Logins counts the SSH connections that the host has accepted on its present disk.
func (h *Host) Logins() int { return strings.Count(h.Run("cat /var/log/sshd.log"), "Accepted ") }

// DropConnections ends the host's SSH connections, and nothing else. A process may end by itself before its signal comes.
func (h *Host) DropConnections() {
	h.Run(`for child in $(pgrep -P "$(cat /run/sshd.pid)"); do kill -KILL $(pgrep -P "$child") "$child" || true; done`)
}
