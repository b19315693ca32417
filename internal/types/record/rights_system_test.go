//go:build system

package record

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/host"
	"bunraku/internal/testenv"
)

// newAccount makes a user with a home, and removes both after the test.
func newAccount(t *testing.T, name string) host.User {
	testenv.Disposable(t)
	testenv.Root(t)
	must(exec.Command("useradd", "-m", name).Output())
	t.Cleanup(func() { _ = exec.Command("userdel", "-r", name).Run() })
	return must(host.LookupUser(name))
}

func TestSystemAUsersLinkLeadsRootNowhere(t *testing.T) {
	user := newAccount(t, "bklink")
	r := newRig(t, NewAuthorizedKey, "")
	key := []any{"user", user.Name, "type", "rsa", "key", "A"}
	r.MustApply("first", key...)
	keys := user.Home + "/.ssh/authorized_keys"
	if uid, _, mode := host.Ownership(must(os.Stat(keys))); uid != user.UID || mode != 0o600 {
		t.Errorf("the file is %d's, with mode %o", uid, mode)
	}

	const victim = "/etc/bunraku-test-victim"
	defer os.Remove(victim)
	for mode, want := range map[os.FileMode]string{0o600: "cannot read", 0o644: "cannot write"} {
		r.write(victim, "root's\n")
		if os.Chmod(victim, mode) != nil || os.Remove(keys) != nil || os.Symlink(victim, keys) != nil {
			t.Fatal("cannot plant the link")
		}
		r.expectFailure(want, "second", key...)
		r.expect(victim, "root's\n")
	}
	r.expectFailure("not trusted", "second", append(key, "drop_privileges", false, "target", user.Home+"/keys")...)

	if os.Remove(keys) != nil || syscall.Mkfifo(keys, 0o666) != nil {
		t.Fatal("cannot make the pipe")
	}
	r.expectFailure("not a regular file", "second", key...)
}

func TestSystemAUsersFileInRootsFolderIsWritten(t *testing.T) {
	user := newAccount(t, "bkfolder")
	r := newRig(t, NewAuthorizedKey, "")
	const keys = "/etc/bunraku-test-keys"
	defer os.Remove(keys)
	key := []any{"user", user.Name, "type", "rsa", "key", "A", "target", keys}
	r.expectFailure("permission denied", "first", key...)
	r.MustApply("first", append(key, "drop_privileges", false)...)
	r.MustApply("second", key...)
	r.expect(keys, "ssh-rsa A first\nssh-rsa A second\n")
}

func TestSystemAFullDiskLeavesTheFileWhole(t *testing.T) {
	testenv.Disposable(t)
	testenv.Root(t)
	mounts, hosts := newRig(t, NewMount, ""), newRig(t, NewHost, "")
	point := t.TempDir()
	mounts.MustApply(point, "ensure", "mounted", "device", "tmpfs", "fstype", "tmpfs", "options", "size=64k")
	old := strings.Repeat("::1 filler\n", 4000)
	hosts.write(point+"/hosts", old)
	hosts.expectFailure("no space left", "web", "ip", "::2", "comment", strings.Repeat("x", 1<<16), "target", point+"/hosts")
	hosts.expect(point+"/hosts", old)
	mounts.MustApply(point, "ensure", "absent")
	if mounts.expect(mounts.path, emptied); host.IsMountPoint(point) {
		t.Error("it is still mounted")
	}
}

func TestSystemANewUserGetsACrontab(t *testing.T) {
	testenv.Program(t, "crontab")
	r := newRig(t, NewCron, "")
	instance := must(r.Declare("job", "command", "true", "special", "daily", "user", "bkcron"))
	if must(instance.Read()).Exists() {
		t.Fatal("a job exists before its user")
	}
	newAccount(t, "bkcron")
	must(r.Converge(instance))
	r.MustApply("other", "command", "false", "hour", 1, "user", "bkcron")
	const want = "# Puppet Name: job\n@daily true\n# Puppet Name: other\n* 1 * * * false\n"
	if got := string(must(exec.Command("crontab", "-u", "bkcron", "-l").Output())); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.expectFailure("bad hour", "other", "hour", "25-26", "user", "bkcron")
}
