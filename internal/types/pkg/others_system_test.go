//go:build system

package pkg

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bunraku/internal/testenv"
)

func TestSystemAptInstallsWhatIsNamedAndKnowsItAgain(t *testing.T) {
	m := newAptMachine(t)
	for _, name := range []string{"bktes.", "bkt*", "bktest+", "bktest-", "^bktest"} {
		m.expectFailure("Unable to locate package", name)
	}
	m.expectFailure("allow_virtual is false", "bkvirtual", "allow_virtual", false)
	m.expectFailure("holds the package bktest, and not bkother", "bkother", "source", m.dir+"/repo/1.0.deb")
	m.expectOutput("", "dpkg-query -Wf '${Version}' bktest 2>/dev/null || true")

	m.expect("ensure: created", "bkvirtual")
	m.expect("", "bkvirtual", "ensure", "absent")
	m.expect("ensure: ensure changed '2.0' to '1.*'", "bktest", "ensure", "1.*")
	m.expect("ensure: ensure changed '1.5' to '1.0'", "bktest=1.0")
	m.expect("ensure: ensure changed '1.0' to '1.5'", "bktest", "ensure", "latest", "source", m.dir+"/repo/1.5.deb")
	m.expect("ensure: purged", "bktest", "ensure", "purged")
	m.expect("ensure: created", "bktest:"+m.shell("dpkg --print-architecture"))
	m.shell("dpkg --purge bktest")
}

func TestSystemAChangeWaitsForTheLockOfDpkg(t *testing.T) {
	m := newAptMachine(t)
	for _, attributes := range [][]any{m.base, {"provider", "dpkg", "ensure", "purged"}} {
		lock, err := os.Create("/var/lib/dpkg/lock-frontend")
		if err != nil || syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}) != nil {
			t.Fatal("cannot take the lock:", err)
		}
		earlier := len(m.Logged())
		isWaiting := func(line string) bool { return strings.Contains(line, "Waiting for another process") }
		go func() {
			defer lock.Close()
			for t.Context().Err() == nil && !slices.ContainsFunc(m.Logged()[earlier:], isWaiting) {
				time.Sleep(10 * time.Millisecond)
			}
		}()
		if changes := m.MustApply("bktest", attributes...); len(changes) != 1 {
			t.Errorf("%v: %d changes", attributes, len(changes))
		}
	}
}

func TestSystemDnfAcceptsTheKeyOfASignedRepository(t *testing.T) {
	m := newRPMMachine(t, "dnf", "dnf", "gpg")
	m.shell(`rpm -i RPMS/noarch/bktest-1.0-1.noarch.rpm
		export GNUPGHOME=$(mktemp -d)
		gpg -q --batch --passphrase '' --quick-generate-key test@example.com rsa2048
		gpg -a --export >key; gpg -a --detach-sign RPMS/repodata/repomd.xml; gpgconf --kill all
		printf 'repo_gpgcheck=1\ngpgkey=file://%s/key\n' $PWD >>repos/local.repo`)
	m.expect("ensure: ensure changed '3:1.0-1' to '3:2.0-1'", "bktest", "ensure", "latest")
}

func TestSystemDnfGroup(t *testing.T) {
	m := newRPMMachine(t, "dnf", "dnf")
	m.shell(`echo '<comps><group><id>bk</id><name>BK Tools</name><packagelist><packagereq type="mandatory">bktest</packagereq></packagelist></group></comps>' >comps.xml
		createrepo_c -q -g $PWD/comps.xml RPMS`)
	m.expectFailure("is a pattern", "bk*")
	m.expect("ensure: created", "@BK Tools")
	m.expectOutput("bktest-2.0-1.noarch", "rpm -qa")
	m.expect("ensure: removed", "@bk", "ensure", "absent")
}

func TestSystemZypper(t *testing.T) {
	testenv.Unpacked(t, "zypper", "zypper")
	m := newRPMMachine(t, "zypper")
	// libzypp looks for the database where SUSE has it, and cannot read an empty one.
	m.shell(`echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb; zypper -n -q addrepo --no-gpgcheck file://$PWD/RPMS local
		sed '/Provides/d; s/bktest/bkbase/' spec >base; rpmbuild --quiet -bb --define "_topdir $PWD" base; rpm -i RPMS/noarch/bkbase*`)
	m.expectFailure("returned 104", "bkvirtual", "allow_virtual", false)
	m.expect("ensure: created", "bktest", "ensure", ">=3:1.0 <3:2.0")
	m.expectOutput("bktest-1.5-1.noarch", "rpm -q bktest")
	m.expect("", "bkvirtual")
	m.expect("ensure: ensure changed '3:1.5-1' to '3:1.0-1'", "bktest", "ensure", "3:1.0-1")
	m.expect("ensure: ensure changed '3:1.0-1' to '3:2.0-1'", "bktest", "ensure", "latest")
	m.expect("ensure: removed", "bktest", "ensure", "absent")
	m.expect("ensure: created", "bkvirtual")
}

func TestSystemPacman(t *testing.T) {
	testenv.Unpacked(t, "pacman", "pacman-package-manager")
	m := newMachine(t, "pacman")
	const publish = `publish() {
		mkdir -p repo db/$1-$2; rm -rf db/$1-*; mkdir db/$1-$2; file=$1-$2-any.pkg.tar.gz
		printf 'pkgname = %s\npkgver = %s\narch = any\ngroup = bkgroup\nprovides = %s-virtual\n' $1 $2 $1 >.PKGINFO; tar -czf repo/$file .PKGINFO
		printf '%%%s%%\n%s\n\n' FILENAME $file NAME $1 VERSION $2 ARCH any GROUPS bkgroup PROVIDES $1-virtual CSIZE $(stat -c %s repo/$file) >db/$1-$2/desc
		(cd db; tar -czf ../repo/bk.db *); pacman -Syy >/dev/null; }; `
	m.shell(publish + `mkdir -p state cache
		printf '[options]\nDBPath = %s/state\nCacheDir = %s/cache\nSigLevel = Never\n[bk]\nServer = file://%s/repo\n' $PWD $PWD $PWD >/etc/pacman.conf
		publish bkone 1.0-1; publish bktwo 1.0-1`)
	m.expectFailure("target not found", "bkunknown")
	m.expectFailure("was not found", "bkgroup", "allow_virtual", false)
	m.expect("ensure: created", "bkone-virtual")
	m.expect("", "bkone", "ensure", "latest")
	m.shell(publish + "publish bkone 2.0-1")
	m.expect("ensure: ensure changed '1.0-1' to '2.0-1'", "bkone", "ensure", "latest")
	m.expect("ensure: created", "bkgroup")
	m.expect("", "bkgroup", "ensure", "latest")
	m.expect("ensure: purged", "bktwo", "ensure", "purged")
	m.expect("ensure: removed", "bkgroup", "ensure", "absent")
	m.expect("ensure: created", "bkone", "source", m.dir+"/repo/bkone-1.0-1-any.pkg.tar.gz")
	m.expectOutput("bkone 1.0-1", "pacman -Q")
}
