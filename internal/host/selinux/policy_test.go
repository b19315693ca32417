package selinux

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestTheLastRuleWinsAndAPlainPathBeatsAPattern(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	const base = "own/contexts/files/file_contexts"
	write("config", "# SELINUXTYPE=other\nSELINUXTYPE=own\n")
	write(base, `/.* u:r:any_t:s0
/bk/a\.conf -- u:r:exact_t:s0
/bk(/.*)? u:r:tree_t:s0-s0:c0.c9
/bk/logs? -d u:r:log_t:s0
/bk/tmp/.* <<none>>
`)
	write(base+".local", "/bk/a.* u:r:local_t:s0\n")
	write(base+".subs", "/mine /theirs\n")
	write(base+".subs_dist", "/theirs /bk\n")
	policy, err := LoadFrom(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path string
		kind fs.FileMode
		want string
	}{
		{"/bkx", 0, "any_t"}, {"/bk/a.conf", 0, "exact_t"}, {"/bk/a.conf", fs.ModeDir, "local_t"}, {"/bk/log", fs.ModeDir, "log_t"},
		{"/bk/log", 0, "tree_t"}, {"/bk/tmp/x", 0, ""}, {"/mine/a.conf", 0, "exact_t"}, {"/minex/a.conf", 0, "any_t"},
	} {
		if got, err := policy.Lookup(c.path, c.kind); err != nil || got[2] != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.path, got, err, c.want)
		}
	}
	if !policy.IsCurrent() {
		t.Error("the policy is stale at once")
	}
	write(base+".homedirs", "")
	if policy.IsCurrent() {
		t.Error("a new file went unnoticed")
	}
}
