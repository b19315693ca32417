package environments

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// site is a folder with the repositories control and ntp, beside a Forge. It deploys to envs.
type site struct {
	t   *testing.T
	dir string
	// newest is the Forge's latest version of every module.
	newest   atomic.Value
	requests atomic.Int32
	forge    string

	mutex sync.Mutex
	log   string
}

func newSite(t *testing.T) *site {
	testenv.Program(t, "git")
	t.Parallel()
	s := &site{t: t, dir: t.TempDir()}
	t.Cleanup(func() { check(t, unprotect(s.dir)) })
	s.newest.Store("1.0.0")
	server := httptest.NewServer(http.HandlerFunc(s.serveForge))
	t.Cleanup(server.Close)
	s.forge = server.URL
	s.sh(`git init -qb master ntp; cd ntp; put manifests/init.pp 'class ntp {}'; put spec/a_spec.rb spec; commit; git tag -am one v1
		cd ..; git init -qb production control; cd control; put manifests/site.pp 'include ntp'
		put Puppetfile "mod 'ntp', git: '$TOP/ntp', branch: :control_branch, default_branch: 'master'"; commit`)
	s.configure("", "")
	return s
}

func (s *site) serveForge(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	slug := strings.TrimSuffix(filepath.Base(r.URL.Path), ".tar.gz")
	if slug == "releases" {
		slug = r.FormValue("module") + "-" + s.newest.Load().(string)
	}
	cut := strings.LastIndex(slug, "-")
	metadata := fmt.Sprintf(`{"name":%q,"version":%q,"dependencies":[]}`, slug[:cut], slug[cut+1:])
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	check(s.t, entries.AddFS(fstest.MapFS{
		slug:                        {Mode: fs.ModeDir | 0o755},
		slug + "/manifests":         {Mode: fs.ModeDir | 0o755},
		slug + "/metadata.json":     {Data: []byte(metadata), Mode: 0o644},
		slug + "/manifests/init.pp": {Data: []byte("# " + slug), Mode: 0o644},
	}))
	check(s.t, entries.Close())
	check(s.t, zipped.Close())
	release := fmt.Sprintf(`{"slug":%q,"file_uri":"/v3/files/%[1]s.tar.gz","file_sha256":"%x","file_md5":"%x","metadata":%s}`,
		slug, sha256.Sum256(archive.Bytes()), md5.Sum(archive.Bytes()), metadata)
	switch {
	case strings.HasPrefix(r.URL.Path, "/v3/files/"):
		_, _ = w.Write(archive.Bytes())
		return
	case r.URL.Path == "/v3/releases":
		release = `{"pagination":{},"results":[` + release + `]}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, release)
}

// sh runs a script in the site's folder, which is $TOP.
func (s *site) sh(script string) string {
	s.t.Helper()
	const helpers = `commit() { git add -A; git commit -qm change; }; put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; }; `
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", helpers+script)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "TOP="+s.dir, "HOME="+s.dir, "LC_ALL=C.UTF-8", "GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// configure writes r10k.yaml, with more keys for the source and more lines after it.
func (s *site) configure(sourceKeys, rest string) {
	text := fmt.Sprintf(":cachedir: TOP/cache\nforge: {baseurl: '%s'}\n:sources:\n  :main: {remote: TOP/control, basedir: TOP/envs, %s}\n%s\n", s.forge, sourceKeys, rest)
	check(s.t, os.WriteFile(s.dir+"/r10k.yaml", []byte(strings.ReplaceAll(text, "TOP", s.dir)), 0o644))
}

func (s *site) Log(entry diag.Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.log += entry.Message + "\n"
}

func (s *site) try(options Options) ([]Outcome, error) {
	s.t.Helper()
	config, err := ReadConfig(s.dir + "/r10k.yaml")
	check(s.t, err)
	options.Settings, err = settings.Isolated(s.dir, nil)
	check(s.t, err)
	options.Log, s.log = s, ""
	return Deploy(s.t.Context(), config, options)
}

// deploy checks what became of each environment that did not stay as it was, and returns the failures.
func (s *site) deploy(options Options, want string) (failures string) {
	s.t.Helper()
	outcomes, err := s.try(options)
	check(s.t, err)
	var got []string
	for _, o := range outcomes {
		if o.Action != Unchanged {
			got = append(got, fmt.Sprint(o.Action, " ", o.Name))
		}
		failures += o.Error
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("got %q, want %q: %s", got, want, failures)
	}
	return failures
}

// tree lists a basedir as Puppet sees it: each path, what may be run, the content, and links that are not modules.
func (s *site) tree(dir string) string {
	s.t.Helper()
	return s.sh(`cd ` + dir + `; find -L . -mindepth 1 \( -name .git -o -name '.bunraku*' -o -name .r10k-deploy.json \) -prune \
		-o -type f -printf '%p %m ' -exec cat {} \; -printf '\n' -o -printf '%p %y %l\n' | sort`)
}
