//go:build linux && hosts

package adhoc_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/orchestrate/sshtest"
	"bunraku/internal/testenv"
)

// operator runs the real program against real hosts, which have Ruby and no Puppet.
type operator struct {
	*testing.T
	*sshtest.Network
	program, dir string
}

func startHosts(t *testing.T) *operator {
	o := &operator{t, sshtest.StartWith(t, []string{"ruby"}, "web1", "web2"), sshtest.Build(t, "bunraku"), t.TempDir()}
	o.write("inventory.yaml", fmt.Sprintf("groups: [{name: web, targets: [{name: web1, uri: %s}, {name: web2, uri: %s}]}]",
		o.Hosts["web1"].Address, o.Hosts["web2"].Address))
	return o
}

func (o *operator) write(name, content string) {
	o.Helper()
	path := filepath.Join(o.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		o.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		o.Fatal(err)
	}
}

// expect runs a command, and checks its exit status and that it printed something.
func (o *operator) expect(status int, want string, args ...string) {
	o.Helper()
	command := exec.Command(o.program, append(append(args, o.Flags()...), "--project", o.dir)...)
	command.Dir = o.dir
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || !strings.Contains(string(output), want) {
		o.Errorf("%q: %s, and wanted %d with %q:\n%s", args, command.ProcessState, status, want, output)
	}
}

func (o *operator) hostSays(host, script, want string) {
	o.Helper()
	got := o.Hosts[host].Run(script)
	if got != want {
		o.Errorf("%s: %s printed %q, not %q", host, script, got, want)
	}
}

func TestHosts(t *testing.T) {
	o := startHosts(t)
	// Later steps change the hosts' logins, so the order matters.
	o.runsAsTheRightUser()
	o.uploadsWithThatUsersRights()
	o.runsOnceAcrossALostConnection()
	o.runsRubyTasksWithoutPuppet()
	o.runsDebiansTasks()
	o.obeysTheInventorysLogin()
	o.hostSays("web1", "find /tmp /var/lib/bunraku/remote /home/deploy/.local/state/bunraku/remote/queries -type f", "")
}

func (o *operator) runsAsTheRightUser() {
	const who = `echo "$(id -un) $USER $PWD"`
	o.expect(0, "Finished on web1, web2 (2 targets):\n  deploy deploy /home/deploy\n", "command", "run", who, "-t", "web")
	o.expect(0, "  root root /root\n", "command", "run", who, "-t", "web", "--run-as", "root")
	o.write("who.sh", "#!/bin/sh\nid")
	o.expect(0, "uid=65534(nobody) gid=65534(nogroup) groups=65534(nogroup)\n", "script", "run", "who.sh", "-t", "web1", "--run-as", "nobody")
	o.expect(1, "there is no such user", "command", "run", "id", "-t", "web1", "--run-as", "ghost")
	o.expect(1, "Failed on web2:", "command", "run", `test "$(hostname)" = web1`, "-t", "web")
	o.expect(0, "Finished on web2:\n  web2\nRan on 1 target", "command", "run", "hostname", "--rerun", "failure")
}

func (o *operator) uploadsWithThatUsersRights() {
	o.write("motd", "hello")
	o.expect(1, "cannot write /etc/motd: permission denied", "file", "upload", "motd", "/etc/motd", "-t", "web1", "--run-as", "nobody")
	o.expect(0, "Uploaded", "file", "upload", "motd", "/etc/motd", "-t", "web", "--run-as", "root")
	o.expect(0, "Uploaded", "file", "upload", "motd", "~", "-t", "web1")
	o.hostSays("web1", "cat /etc/motd; stat -c ' %U' /etc/motd /home/deploy/motd", "hello root\n deploy")
}

func (o *operator) runsOnceAcrossALostConnection() {
	const line = `echo ran >>count; kill -KILL $(pgrep -f '^sshd.*deploy@'); sleep 1; echo survived`
	o.expect(0, "  survived\n", "command", "run", line, "-t", "web1")
	o.hostSays("web1", "cat /home/deploy/count", "ran")
}

func (o *operator) runsRubyTasksWithoutPuppet() {
	o.write("modules/probe/tasks/init.rb", `#!/opt/puppetlabs/puppet/bin/ruby
require 'puppet'
require 'facter'
user = Puppet::Type.type(:user).new(name: 'deploy').provider
puts [Facter.value('networking.hostname'), %x(facter -p kernel).strip, user.home, Process.uid].join(' ')
`)
	o.hostSays("web1", `ruby -e 'begin; require "puppet"; rescue LoadError; print "no Puppet"; end'`, "no Puppet")
	o.expect(0, "web1 Linux /home/deploy 1000\n", "task", "run", "probe", "-t", "web1")
	o.expect(0, "web1 Linux /home/deploy 65534\n", "task", "run", "probe", "-t", "web1", "--run-as", "nobody")
	o.Hosts["web2"].Run("rm /usr/bin/ruby")
	o.expect(1, "the task needs Ruby, and there is no program 'ruby'", "task", "run", "probe", "-t", "web2")
}

// standIn installs a program that prints its name and arguments, and fails if one is "fail".
func (o *operator) standIn(names ...string) {
	for _, name := range names {
		o.Hosts["web1"].Run(`printf '#!/bin/sh\ncase "$*" in *fail*) echo refused >&2; exit 1; esac\necho "${0##*/} $*"\n' >/usr/bin/` + name + `; chmod +x /usr/bin/` + name)
	}
}

func (o *operator) runsDebiansTasks() {
	o.standIn("psql", "service")
	run := []string{"task", "run", "-t", "web1", "-m", testenv.Modulepath(o.T)}
	o.Hosts["web1"].Run("rm -f /usr/sbin/service")
	o.expect(0, `"status": "reload successful"`, append(run, "apache", "action=reload")...)
	o.expect(0, `"status": "psql -c select 1 --dbname=shop"`, append(run, "postgresql::sql", "sql=select 1", "database=shop", "password=x")...)
	o.expect(1, `refused`, append(run, "postgresql::sql", "sql=fail", "password=x")...)
}

func (o *operator) obeysTheInventorysLogin() {
	web1 := o.Hosts["web1"]
	web1.Run(`echo deploy:open-sesame | chpasswd -c SHA512; echo 'deploy ALL=(ALL) ALL' >/etc/sudoers.d/deploy`)
	login := func(settings string) {
		o.write("inventory.yaml", fmt.Sprintf("targets: [{name: web1, uri: %s, config: {ssh: {%s}}}]", web1.Address, settings))
	}
	login("run-as: root")
	o.expect(1, "a password is required", "command", "run", "id -un", "-t", "web1")
	o.expect(0, "  deploy\n", "command", "run", "id -un", "-t", "web1", "--no-sudo")
	login("run-as: root, sudo-password: open-sesame")
	o.expect(0, "  root\n", "command", "run", "id -un; cat", "-t", "web1")
	login("run-as: root, sudo-password: wrong")
	o.expect(1, "sudo refused", "command", "run", "id -un", "-t", "web1")

	o.KnownHosts = filepath.Join(o.dir, "no-hosts")
	login("")
	o.expect(1, "its host key is unknown", "command", "run", "id -un", "-t", "web1")
	key, err := os.ReadFile(o.Key)
	if err != nil {
		o.Fatal(err)
	}
	o.Key = filepath.Join(o.dir, "no-key")
	login(fmt.Sprintf("host-key-check: false, private-key: {key-data: %q}", key))
	o.expect(0, "  deploy\n", "command", "run", "id -un", "-t", "web1")
}

// TestHostsRunCurrentModulesTasks takes a folder with checkouts of the modules that it names.
// Stand-ins take the place of the programs that would need a running service.
func TestHostsRunCurrentModulesTasks(t *testing.T) {
	modules := testenv.OptIn(t, "BUNRAKU_TEST_TASK_MODULES")
	o := startHosts(t)
	o.standIn("psql", "mysql", "redis-cli", "valkey-cli", "service", "apt-get", "apt-cache")
	o.Hosts["web1"].Run(`printf '#!/bin/sh\necho ActiveState=active\n' >/srv/systemctl; chmod +x /srv/systemctl`)
	o.Hosts["web1"].Run(`mkdir -p /var/lib/dpkg; printf 'Package: tree\nStatus: install ok installed\nVersion: 2.1\nArchitecture: all\nMaintainer: x\nDescription: x\n' >/var/lib/dpkg/status`)
	o.Hosts["web1"].Run(`cp /usr/bin/service /usr/sbin/service; rm -f /usr/bin/systemctl; printf '#!/bin/sh\nexit 0\n' >/etc/init.d/demo; chmod +x /etc/init.d/demo`)
	o.write("inventory.yaml", fmt.Sprintf("targets: [{name: plain, uri: %s}, {name: agent, uri: %[1]s, features: [puppet-agent]}]", o.Hosts["web1"].Address))
	for _, c := range [][]string{
		{"plain", "reload successful", "apache", "action=reload"},
		{"plain", "apt-get update", "apt", "action=update"},
		{"plain", "psql -c select 1", "postgresql::sql", "sql=select 1"},
		{"plain", "mysql -e select 1", "mysql::sql", "sql=select 1"},
		{"plain", "-cli ping", "redis::redis_cli", "command=ping"},
		{"plain", `"ActiveState": "active"`, "systemd::systemctl_show", "unit_name=demo", "bin_path=/srv/systemctl"},
		{"plain", `"family": "Debian"`, "facts"},
		{"agent", `"hostname": "web1"`, "facts"},
		{"plain", "service demo status", "service", "action=status", "name=demo"},
		{"agent", `"status": "running"`, "service", "action=status", "name=demo", "provider=debian"},
		{"plain", "2.1", "package", "action=status", "name=tree"},
		{"agent", "2.1", "package", "action=install", "name=tree", "provider=dpkg"},
	} {
		o.expect(0, c[1], append([]string{"task", "run", "-m", modules, "--run-as", "root", "-t", c[0]}, c[2:]...)...)
	}
}
