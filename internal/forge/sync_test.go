package forge

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"bunraku/internal/settings"
	"bunraku/internal/settings/setting"
	"bunraku/internal/testenv"
)

// control is a control repository beside a local Forge.
type control struct {
	*site
	base string
	conf *settings.Settings
}

func newControl(t *testing.T, specs ...string) *control {
	t.Parallel()
	c := &control{site: newSite(t, specs...)}
	c.base = filepath.Dir(c.dir)
	c.emptyCache()
	return c
}

func (c *control) emptyCache() {
	var err error
	c.conf, err = settings.Isolated(c.t.TempDir(), map[string]string{"module_repository": c.url})
	check(c.t, err)
}

func (c *control) write(name, text string) {
	path := filepath.Join(c.base, name)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(c.t, os.WriteFile(path, []byte(text), 0o644))
}

func (c *control) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.base, name))
	return string(text)
}

func (c *control) try(opts SyncOptions) (*Synced, error) {
	file, err := ReadPuppetfile(c.t.Context(), c.base)
	check(c.t, err)
	opts.Settings, opts.Log = c.conf, c.Log
	return Sync(c.t.Context(), file, opts)
}

// sync checks what happened to each folder that did not stay as it was.
func (c *control) sync(opts SyncOptions, want string) {
	c.t.Helper()
	synced, err := c.try(opts)
	check(c.t, err)
	var got []string
	for _, m := range synced.Modules {
		if m.Action != Unchanged {
			got = append(got, fmt.Sprint(m.Action, " ", m.Path))
		}
	}
	same(c.t, strings.Join(got, ", "), want)
}

// fails checks that a sync fails, and that it changes nothing.
func (c *control) fails(opts SyncOptions, parts ...string) (message string) {
	c.t.Helper()
	check(c.t, os.MkdirAll(c.dir, 0o755))
	before := snapshot(c.t, c.base)
	_, err := c.try(opts)
	wantError(c.t, err, parts...)
	same(c.t, snapshot(c.t, c.base), before)
	return fmt.Sprint(err)
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -qm m; }; `+script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestTheLockHoldsVersionsUntilAnUpdate(t *testing.T) {
	c := newControl(t, "me-a 1.0.0", "me-a 2.0.0", "me-a 3.0.0-rc1", "me-b 1.0.0", "me-b 2.0.0", "me-c 1.0.0; me/unlisted 1.x", "me-c 2.0.0")
	c.unlisted = map[string]bool{"me-a 2.0.0": true, "me-b 2.0.0": true, "me-c 1.0.0; me/unlisted 1.x": true}
	c.write("Puppetfile", "mod 'me/a', :latest\nmod 'me-b'\nmod 'me/c', '1.0.0'")
	const all = "installed modules/a, installed modules/b, installed modules/c"
	c.fails(SyncOptions{Locked: true}, "does not exist")
	before := snapshot(t, c.base)
	c.sync(SyncOptions{Noop: true}, all)
	same(t, snapshot(t, c.base), before)
	c.sync(SyncOptions{}, all)

	c.unlisted = nil
	c.requests.Store(0)
	c.sync(SyncOptions{}, "")
	check(t, os.RemoveAll(c.dir))
	c.sync(SyncOptions{Locked: true, Offline: true}, all)
	if c.requests.Load() != 0 {
		t.Error("the Forge was asked about what is locked and cached")
	}
	check(t, os.RemoveAll(c.dir))
	c.emptyCache()
	c.fails(SyncOptions{Offline: true}, "--offline")
	c.sync(SyncOptions{Locked: true}, all)
	same(t, c.read("modules/a/manifests/init.pp"), "me-a 1.0.0")

	old := c.read("Puppetfile.lock.json")
	c.fails(SyncOptions{Update: []string{"d"}}, `no module "d"`)
	c.sync(SyncOptions{Update: []string{"a"}}, "updated modules/a")
	c.sync(SyncOptions{UpdateAll: true}, "updated modules/b")
	same(t, Scan(c.ModulePath).List(false), c.dir+"\n├── me-a (v2.0.0)\n├── me-b (v2.0.0)\n└── me-c (v1.0.0)\n")
	c.write("Puppetfile.lock.json", old)
	c.sync(SyncOptions{Locked: true}, "updated modules/a, updated modules/b")

	c.write("Puppetfile", "mod 'me/a', :latest\nmod 'me/c', '2.0.0'")
	c.fails(SyncOptions{Locked: true}, "differs from the Puppetfile in me-c, me-b")
	c.sync(SyncOptions{}, "updated modules/c, removed modules/b")
}

func TestAFailedSyncTellsEveryCauseAndChangesNothing(t *testing.T) {
	c := newControl(t, "me-a 1.0.0", "me-a 2.0.0", "me-b 1.0.0", "me-c 1.0.0")
	c.write("Puppetfile", "mod 'me/a', '1.0.0'")
	c.sync(SyncOptions{}, "installed modules/a")
	c.served["me-c 1.0.0"] = []byte("other")
	c.write("Puppetfile", "mod 'me/a', '2.0.0'\nmod 'me/b', '7.0.0'\nmod 'me/c'\nmod 'me/d'")
	c.fails(SyncOptions{}, "me-b, on line 2: me-b has no release 7.0.0; its newest is 1.0.0", "did not match expected checksum", "no releases of me-d")

	c.write("Puppetfile", "mod 'me/a', '1.0.0'")
	check(t, os.RemoveAll(c.dir))
	cached, _ := filepath.Glob(c.conf.String(setting.ModuleWorkingDir) + "/*/archives/*")
	for _, path := range cached {
		check(t, os.WriteFile(path, []byte("damaged"), 0o600))
	}
	c.announced["me-a 1.0.0"] = tarball(t, file("metadata.json", metadataOf("me-a 1.0.0")))
	c.fails(SyncOptions{}, "the download has the SHA-256 sum")
	delete(c.announced, "me-a 1.0.0")
	c.sync(SyncOptions{}, "installed modules/a")

	var other stage
	check(t, other.lock(c.dir))
	c.fails(SyncOptions{}, "another command")
	check(t, other.close())
}

func TestNothingThatSyncDidNotMakeIsLostUnasked(t *testing.T) {
	c := newControl(t, "me-a 1.0.0", "me-b 1.0.0")
	for _, name := range []string{"a", "ours", "stray"} {
		c.write("modules/"+name+"/work", "mine")
	}
	const kept = "mod 'ours', local: true\nmod 'me/b'\n"
	c.write("Puppetfile", kept+"mod 'me/a'")
	c.fails(SyncOptions{}, "was not installed by")
	c.sync(SyncOptions{Force: true}, "installed modules/b, updated modules/a, unmanaged modules/stray")
	check(t, os.Remove(c.dir+"/b/"+receiptName))
	c.sync(SyncOptions{Purge: true}, "removed modules/stray")
	c.write("modules/a/added", "mine")
	c.fails(SyncOptions{}, "has local changes")
	c.write("Puppetfile", kept)
	c.fails(SyncOptions{Purge: true}, "has local changes")
	c.sync(SyncOptions{Force: true}, "removed modules/a")
	c.write("Puppetfile", "moduledir '.'")
	c.sync(SyncOptions{Purge: true}, "removed modules/b")
	same(t, c.read("modules/ours/work"), "mine")
}

func TestGitModulesFollowTheirRefs(t *testing.T) {
	testenv.Program(t, "git")
	c, upstream := newControl(t), t.TempDir()
	first := shell(t, upstream, `git init -qb main; mkdir spec; echo x >spec/a; echo 'v export-ignore' >.gitattributes
		printf one >v; chmod +x v; ln -s v link; commit; git tag v1; git rev-parse HEAD
		git checkout -qb side; printf side >v; commit; git checkout -q main; printf two >v; commit`)
	shell(t, c.base, "git init -qb side")
	var text string
	refs := [][3]string{
		{"head", "", "two"}, {"tag", ", tag: 'v1'", "one"}, {"branch", ", branch: 'side', exclude_spec: false", "side"},
		{"short", ", ref: '" + first[:8] + "'", "one"}, {"commit", ", commit: '" + first + "'", "one"},
		{"later", ", branch: :control_branch, tag: 'v1'", "one"}, {"last", ", tag: 'v1', branch: 'main'", "two"},
		{"control", ", branch: :control_branch, default_branch: 'main', install_path: 'site'", "side"},
	}
	for _, r := range refs {
		text += fmt.Sprintf("mod '%s', git: '%s'%s\n", r[0], upstream, r[1])
	}
	c.write("Puppetfile", text)
	_, err := c.try(SyncOptions{})
	check(t, err)
	for _, r := range refs {
		same(t, c.read("modules/"+r[0]+"/link")+c.read("site/"+r[0]+"/link"), r[2])
	}
	if info, err := os.Stat(c.dir + "/tag/v"); err != nil || info.Mode() != 0o755 || c.read("modules/tag/spec/a") != "" || c.read("modules/branch/spec/a") == "" {
		t.Errorf("wrong modes or specs: %v\n%s", err, snapshot(t, c.dir))
	}
	shell(t, upstream, "printf three >v; commit; git tag -f v1")
	c.sync(SyncOptions{}, "")
	c.sync(SyncOptions{Branch: "unknown"}, "updated site/control")
	same(t, c.read("site/control/v"), "three")
	c.sync(SyncOptions{Branch: "unknown", Update: []string{"head", "tag"}}, "updated modules/head, updated modules/tag")
	c.write("Puppetfile", fmt.Sprintf("mod 'a', git: '%s', tag: 'v9'\nmod 'b', git: '%[1]s/nothing'", upstream))
	c.fails(SyncOptions{}, `has no branch, tag or commit "v9"`, "git failed")
}

func TestSubversionModulesAreExported(t *testing.T) {
	testenv.Program(t, "svn")
	c, dir := newControl(t), t.TempDir()
	shell(t, dir, `svnadmin create repo; mkdir files; echo one >files/é; ln -s é files/link
		svn import -qm m files file://$PWD/repo/trunk; echo two >two; svn import -qm m two file://$PWD/repo/trunk/two`)
	c.write("Puppetfile", fmt.Sprintf("mod 'old', svn: 'file://%s/repo/trunk', rev: '1'\nmod 'new', svn: 'file://%[1]s/repo/trunk', username: 'u', password: 'hunter2'", dir))
	c.sync(SyncOptions{}, "installed modules/old, installed modules/new")
	check(t, os.RemoveAll(c.dir))
	c.sync(SyncOptions{Offline: true}, "installed modules/old, installed modules/new")
	same(t, c.read("modules/old/link")+c.read("modules/old/two")+c.read("modules/new/two"), "one\ntwo\n")
}

func TestTarballsComeAtOnceAndLeaveNoCredentials(t *testing.T) {
	c := newControl(t)
	archives := map[string][]byte{
		"/wrapped": tarball(t, file("a-1.0/manifests/init.pp", "a")), "/bare": tarball(t, file("manifests/init.pp", "b")),
	}
	var arrived sync.WaitGroup
	arrived.Add(2)
	both := make(chan struct{})
	go func() { arrived.Wait(); close(both) }()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if archives[r.URL.Path] == nil {
			http.NotFound(w, r)
			return
		}
		arrived.Done()
		select {
		case <-both:
			_, _ = w.Write(archives[r.URL.Path])
		case <-time.After(time.Minute):
			t.Error("one download waited for the other")
		}
	}))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//hunter2@", 1)
	c.write("Puppetfile", fmt.Sprintf("mod 'a', type: 'tarball', source: '%s/wrapped?key=hunter2'\nmod 'b', type: 'tarball', source: '%[1]s/bare', version: '%x'",
		address, sha256.Sum256(archives["/bare"])))
	c.sync(SyncOptions{}, "installed modules/a, installed modules/b")
	same(t, c.read("modules/a/manifests/init.pp")+c.read("modules/b/manifests/init.pp"), "ab")
	c.write("Puppetfile", fmt.Sprintf("mod 'a', type: 'tarball', source: '%s/gone'\nmod 'b', git: '%[1]s/gone.git'", address))
	message := c.fails(SyncOptions{}, "404", "git")
	if all := fmt.Sprint(message, c.logs, c.read("Puppetfile.lock.json"), snapshot(t, c.dir), snapshot(t, c.conf.String(setting.VarDir))); strings.Contains(all, "hunter2") {
		t.Errorf("a credential is in %s", all)
	}
}

func TestAPuppetfilesForgeGetsNoKey(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ named, configured, want string }{
		{"http://forge.puppetlabs.com/", "", "https://forgeapi.puppet.com with the key"},
		{"https://forge.example.com", "", "https://forge.example.com"},
		{"https://forge.example.com", "https://mirror.example.com", "https://mirror.example.com with the key"},
	} {
		flags := map[string]string{"forge_authorization": "k"}
		if c.configured != "" {
			flags["module_repository"] = c.configured
		}
		conf, err := settings.Isolated(t.TempDir(), flags)
		check(t, err)
		s, err := newSources(SyncOptions{Settings: conf}, c.named)
		check(t, err)
		got := s.forge.base
		if _, keyed := s.forge.http.HTTP.Transport.(authorizing); keyed {
			got += " with the key"
		}
		same(t, got, c.want)
	}
}

// The sample must open in every later release, and its sum of files must still hold.
func TestLockVersion1IsObeyedAndALaterOneIsLeftAlone(t *testing.T) {
	c := newControl(t)
	check(t, os.CopyFS(c.base, os.DirFS("testdata/lock-1")))
	sample := c.read("Puppetfile.lock.json")
	c.sync(SyncOptions{Locked: true}, "installed modules/a")
	same(t, c.read("modules/a/"+receiptName), sample)
	check(t, os.RemoveAll(c.dir))
	c.write("Puppetfile.lock.json", strings.Replace(sample, "6df01977", "00000000", 1))
	c.fails(SyncOptions{}, "but the lock file has 0000")

	later := strings.Replace(sample, `"version": 1`, `"version": 2`, 1)
	for text, want := range map[string]string{later: "a later release", "<<<<<<< HEAD\n" + sample: "invalid character", `{}`: "lacks a version"} {
		c.write("Puppetfile.lock.json", text)
		c.fails(SyncOptions{UpdateAll: true, Force: true}, want)
	}
	c.write("Puppetfile.lock.json", sample)
	c.write("modules/a/"+receiptName, later)
	c.fails(SyncOptions{Force: true}, "a later release")
}
