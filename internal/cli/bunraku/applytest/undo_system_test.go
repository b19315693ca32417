//go:build system

package applytest

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// undoes checks that some code changes what a script prints, and that an undo changes it back.
func (n *node) undoes(script, code string) (output string) {
	n.t.Helper()
	before := n.script(script)
	n.apply(2, code)
	if n.script(script) == before {
		n.t.Fatalf("nothing changed in:\n%s", before)
	}
	output = n.expect(0, "undo")
	if after := n.script(script); after != before {
		n.t.Errorf("was:\n%s\nis:\n%s\n%s", before, after, output)
	}
	return output
}

func TestSystemUndoOfAccountsKeysAndCron(t *testing.T) {
	n := newSystemNode(t)
	n.script(`groupadd bkcrew; groupadd bknew; useradd -m -G bkcrew -c Old bkold; useradd -m bkgone; echo mine >~bkgone/data
		echo '1 1 * * * old' | crontab -u bkold -`)
	const machine = `sort /etc/passwd /etc/group | grep bk; find /home -path '*bk*' -printf '%p %U %G %m\n' | sort; crontab -u bkold -l`
	n.undoes(machine, `
		group { 'bkmade': ensure => present }
		user { 'bknew': ensure => present, managehome => true, groups => ['bkmade'] }
		user { 'bkold': comment => 'New', shell => '/bin/false', groups => ['bkmade'], membership => inclusive }
		user { 'bkgone': ensure => absent, managehome => true }
		group { 'bkcrew': ensure => absent, require => User['bkold'] }
		ssh_authorized_key { 'k': user => 'bknew', type => 'ssh-ed25519', key => 'AAAA' }
		cron { 'job': user => 'bkold', command => 'new', minute => 2 }`)
	n.apply(2, `user { 'bklater': ensure => present, managehome => true }`)
	n.script(`echo work >~bklater/later`)
	n.contains(n.expect(8, "undo"), "/home/bklater holds later")
	n.expect(0, "undo", "--skip-changed")
	n.script(`! id bklater; test -e /home/bklater/later`)
}

func TestSystemUndoOfAMount(t *testing.T) {
	n := newSystemNode(t)
	const machine = `cat /etc/fstab; grep bkmount /proc/mounts || true; ls -d /mnt/*/ || true`
	const mounted = `file { '/mnt/bkmount': ensure => directory }
		-> mount { '/mnt/bkmount': ensure => mounted, device => 'tmpfs', fstype => 'tmpfs', options => 'size=1m' }`
	n.script(`touch /etc/fstab`)
	n.undoes(machine, mounted)
	n.apply(2, mounted)
	n.undoes(machine, `mount { '/mnt/bkmount': ensure => absent }`)
	n.undoes(machine, strings.Replace(mounted, "1m", "2m", 1))
}

func TestSystemUndoAndWatchOfAPackage(t *testing.T) {
	n := newSystemNode(t)
	n.write("apt.conf", "Dir::Etc::SourceList \""+n.path("sources.list")+"\"; Dir::Etc::SourceParts \"/nonexistent\"; Dir::State::Lists \""+n.path("lists")+"\";\n")
	t.Setenv("APT_CONFIG", n.path("apt.conf"))
	const index = `cd DIR/repo; for deb in *.deb; do dpkg-deb -f $deb; echo "Filename: ./$deb"; echo "Size: $(stat -c %s $deb)"
		echo "SHA256: $(sha256sum <$deb | cut -d' ' -f1)"; echo; done >Packages; rm -rf DIR/lists; mkdir -p DIR/lists/partial; apt-get update`
	n.script(`mkdir -p DIR/repo DIR/p/DEBIAN; echo 'deb [trusted=yes] file:DIR/repo ./' >DIR/sources.list; for v in 1 2; do
		printf 'Package: bkundo\nVersion: %s\nArchitecture: all\nMaintainer: nobody\nDescription: a test\n' $v >DIR/p/DEBIAN/control
		dpkg-deb -b DIR/p DIR/repo/bkundo_$v.deb; done;` + index)
	const machine = `dpkg-query -Wf '${Version}' bkundo 2>/dev/null || true`
	n.undoes(machine, `package { 'bkundo': ensure => '1' }`)
	n.expect(0, "undo")
	n.undoes(machine, `package { 'bkundo': ensure => latest }`)
	w := n.watch("-e", `package { 'bkundo': ensure => '1' }`)
	n.script(`dpkg -r bkundo`)
	w.repairs("Package[bkundo]/ensure")
	w.stop()
	n.apply(2, `package { 'bkundo': ensure => absent }`)
	n.script(`rm DIR/repo/bkundo_1.deb;` + index)
	n.contains(n.expect(0, "undo"), "Not reversible: Package[bkundo]: it cannot be set back: no repository has version 1")
}

func TestSystemAFullDiskDoesNotBlockARepair(t *testing.T) {
	n := newSystemNode(t)
	n.must(os.MkdirAll(n.path("var/state/history"), 0o700))
	n.script(`mount -t tmpfs -o size=64k tmpfs DIR/var/state/history; cat /dev/zero >DIR/var/state/history/full || true`)
	defer n.script(`umount DIR/var/state/history`)
	n.contains(n.apply(2, oneFile), "Could not record how to undo this run")
	n.holds("f", "new\n")
	n.contains(n.expect(0, "undo"), "Not reversible: Run 1: its later changes could not be recorded")
}

func TestSystemWatchRepairsAccountsAndCronButNotDuringAnInstall(t *testing.T) {
	n := newSystemNode(t)
	w := n.watch("-e", oneFile+`user { 'bkwatch': ensure => present, shell => '/bin/sh' } cron { 'job': user => 'bkwatch', command => 'true' }`)
	n.script(`usermod -s /bin/false bkwatch`)
	w.repairs("User[bkwatch]/shell")
	n.script(`crontab -u bkwatch -r`)
	w.repairs("Cron[job]/ensure")
	lock, err := os.Create("/var/lib/dpkg/lock-frontend")
	n.must(err)
	n.must(unix.FcntlFlock(lock.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
	n.write("f", "half-way")
	w.await("another program holds /var/lib/dpkg/lock-frontend")
	n.holds("f", "half-way")
	n.must(lock.Close())
	w.repairs("File[DIR/f]/content")
}
