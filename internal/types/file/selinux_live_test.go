//go:build selinux

package file

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/host/selinux"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/types/record"
)

func labelled(t *testing.T, newType func(*resource.Run) resource.Type) *resourcetest.Harness {
	testenv.Disposable(t)
	if !selinux.IsOn() {
		testenv.Missing(t, "a loaded SELinux policy")
	}
	h := resourcetest.New(t, newType)
	h.Run.Settings, _ = settings.Isolated(t.TempDir(), nil)
	return h
}

func run(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return string(output)
}

func wantType(t *testing.T, path, want string) {
	t.Helper()
	if got, _, err := selinux.Get(path); got[2] != want {
		t.Errorf("%s has the label %s (%v), want the type %s", path, got, err, want)
	}
}

func TestLivePolicyGivesTheLabelsOfMatchpathcon(t *testing.T) {
	labelled(t, New)
	policy, err := selinux.Load()
	if err != nil {
		t.Fatal(err)
	}
	args, ours := []string{"-n"}, []string{}
	for _, root := range []string{"/etc", "/usr/sbin", "/var/log", "/var/lib/dpkg/updates", "/lib/systemd/", "/dev", "/run", "/root/.bashrc"} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			// What a pipe or a terminal is called differs between processes.
			if err == nil && !strings.HasPrefix(path, "/dev/std") {
				label, _ := policy.Lookup(path, entry.Type())
				args, ours = append(args, filepath.Clean(path)), append(ours, label.String())
			}
			return nil
		})
	}
	output, err := exec.Command("matchpathcon", args...).Output()
	theirs := strings.Fields(string(output))
	if err != nil || len(theirs) != len(ours) {
		t.Fatalf("%d answers for %d paths: %v", len(theirs), len(ours), err)
	}
	for i, label := range theirs {
		if selinux.Parse(label).String() != ours[i] {
			t.Errorf("%s: got %s, want %s", args[i+1], ours[i], label)
		}
	}
	t.Logf("compared %d paths", len(ours))
}

func TestLiveWrongLabelIsReset(t *testing.T) {
	h := labelled(t, New)
	run(t, "touch /etc/bk; chcon -t tmp_t /etc/bk")
	h.MustApply("/etc/bk", "ensure", regular, "selinux_ignore_defaults", true)
	wantType(t, "/etc/bk", "tmp_t")
	h.MustApply("/etc/bk", "ensure", regular)
	wantType(t, "/etc/bk", "etc_t")
	h.MustApply("/etc/bk", "content", "new", "seltype", "bin_t")
	wantType(t, "/etc/bk", "bin_t")
	if changes := h.MustApply("/proc/sys/kernel/hostname", "ensure", regular); len(changes) > 0 {
		t.Errorf("got %q", resourcetest.Messages(changes))
	}
}

func TestLiveNewKeyFileHasThePolicysLabel(t *testing.T) {
	h := labelled(t, record.NewAuthorizedKey)
	run(t, "useradd -m bkkeys; restorecon -R /home/bkkeys")
	h.MustApply("k", "user", "bkkeys", "type", "rsa", "key", "K")
	wantType(t, "/home/bkkeys/.ssh", "ssh_home_t")
	wantType(t, "/home/bkkeys/.ssh/authorized_keys", "ssh_home_t")
	if err := os.Remove("/etc/aliases"); err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	labelled(t, record.NewMailalias).MustApply("a", "recipient", "b")
	wantType(t, "/etc/aliases", strings.Split(run(t, "matchpathcon -n /etc/aliases"), ":")[2])
}
