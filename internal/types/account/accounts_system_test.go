//go:build system

package account

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/testenv"
)

func harnesses(t *testing.T) (users, groups *resourcetest.Harness) {
	testenv.Disposable(t)
	testenv.Root(t)
	return resourcetest.New(t, NewUser), resourcetest.New(t, NewGroup)
}

func expectEntry(t *testing.T, database, name, want string) {
	t.Helper()
	if got, _ := exec.Command("getent", database, name).Output(); !strings.HasSuffix(string(got), want+"\n") {
		t.Errorf("%s has %q, want it to end in %q", database, got, want)
	}
}

func TestSystemAPasswordIsNeverAnArgument(t *testing.T) {
	users, _ := harnesses(t)
	users.MustApply("bkpass", "password", "$6$sesame", "password_min_age", "2", "password_max_age", -1, "password_warn_days", 3, "expiry", "1970-01-11")
	expectEntry(t, "shadow", "bkpass", ":2::3::10:")
	users.MustApply("bkpass", "password", "$6$sesame2")
	if logged := strings.Join(users.Logged(), "\n"); strings.Contains(logged, "sesame") || !strings.Contains(logged, "chpasswd") {
		t.Errorf("the log is:\n%s", logged)
	}
	users.MustApply("bkpass", "ensure", "absent")
}

func TestSystemAHomeWithAMountIsNotRemoved(t *testing.T) {
	users, _ := harnesses(t)
	home := t.TempDir() + "/home"
	users.MustApply("bkhome", "home", home, "managehome", true)
	share := home + "/share"
	if os.Mkdir(share, 0o755) != nil || syscall.Mount("tmpfs", share, "tmpfs", 0, "") != nil || os.WriteFile(share+"/data", nil, 0o644) != nil {
		t.Fatal("cannot mount " + share)
	}
	_, err := users.Apply("bkhome", "ensure", "absent", "managehome", true)
	if _, lost := os.Stat(share + "/data"); lost != nil || err == nil || !strings.Contains(err.Error(), "is a mount point") {
		t.Errorf("error %v; the data: %v", err, lost)
	}
	_ = syscall.Unmount(share, 0)
	users.MustApply("bkhome", "ensure", "absent", "managehome", true)
	if _, err := os.Stat(home); err == nil {
		t.Error("the home is still there")
	}
}

func TestSystemMembersNeedNoLibuser(t *testing.T) {
	_, groups := harnesses(t)
	groups.MustApply("bkcrew", "ensure", "present", "members", []string{"root", "bin"})
	_, err := groups.Apply("bkcrew", "members", []string{"bkghost", "daemon", "bin"}, "auth_membership", true)
	if err == nil || !strings.Contains(err.Error(), "bkghost") {
		t.Errorf("got %v", err)
	}
	expectEntry(t, "group", "bkcrew", ":bin,daemon")
}

// The name service's module for systemd stands for a directory: it serves accounts that /etc lacks.
func TestSystemAPasswordIsReadThroughTheNameService(t *testing.T) {
	users, _ := harnesses(t)
	testenv.Unpacked(t, "libnss-systemd", "libnss-systemd")
	const script = `mkdir -p /etc/userdb; cd /etc/userdb; sed -i -E 's/^(passwd|shadow):.*/\1: files systemd/' /etc/nsswitch.conf
		echo '{"userName": "bkremote", "uid": 4800, "passwordChangeMaxUSec": 864000000000}' >bkremote.user
		echo '{"privileged": {"hashedPassword": ["$6$sesame"]}}' >bkremote.user-privileged`
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if changes := users.MustApply("bkremote", "password", "$6$sesame", "password_max_age", 10); len(changes) > 0 {
		t.Errorf("got %q", resourcetest.Messages(changes))
	}
	if changes := users.MustApply("bkremote", "ensure", "absent", "forcelocal", true); len(changes) > 0 {
		t.Errorf("forcelocal saw the directory: %q", resourcetest.Messages(changes))
	}
}

func TestSystemLibuser(t *testing.T) {
	users, groups := harnesses(t)
	if !hasLibuser() {
		// Installed for good, libuser would change what forcelocal does in every other test.
		debs, _ := filepath.Glob(filepath.Join(os.Getenv("BUNRAKU_TEST_LIBUSER_DEBS"), "libuser*.deb"))
		if len(debs) == 0 {
			testenv.Missing(t, "libuser, or its packages in the folder BUNRAKU_TEST_LIBUSER_DEBS")
		}
		if output, err := exec.Command("dpkg", append([]string{"-i"}, debs...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	groups.MustApply("bklocal", "gid", 4700, "forcelocal", true)
	users.MustApply("bkone", "uid", 4701, "gid", 4700, "forcelocal", true, "comment", "One", "home", "/bk", "shell", "/bin/sh", "groups", "bklocal")
	expectEntry(t, "passwd", "bkone", ":4701:4700:One:/bk:/bin/sh")
	if _, err := users.Apply("bktwo", "uid", 4701, "forcelocal", true); err == nil || !strings.Contains(err.Error(), "UID 4701 already exists") {
		t.Errorf("got %v", err)
	}
	groups.MustApply("bklocal", "members", "root")
	expectEntry(t, "group", "bklocal", ":bkone,root")
	groups.MustApply("bklocal", "members", []string{"root", "daemon"}, "auth_membership", true)
	expectEntry(t, "group", "bklocal", ":root,daemon")
	users.MustApply("bkone", "ensure", "absent", "forcelocal", true)
	groups.MustApply("bklocal", "ensure", "absent", "forcelocal", true)
}
