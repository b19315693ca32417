// Package product holds both programs to the rules that every command must keep.
//
//	secrets_test.go  a secret shows in no output and no stored file
//	fleet_test.go    nor in any answer to a query, or page of the console
//	saved_test.go    files as people really save them
//	text_test.go     text stays text in commands and graphs; text_linux_test.go, on terminals
//	formats_test.go  what a release stored opens in every later one
package product

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/cli/server"
	"bunraku/internal/testenv"
)

// TestMain lets the test binary stand for both programs.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 1 || strings.HasPrefix(os.Args[1], "-test."):
		os.Exit(m.Run())
	case os.Args[1] == "server":
		os.Exit(server.Main(os.Args[2:], os.Stdout, os.Stderr))
	}
	os.Exit(bunraku.Main(os.Args))
}

// site is a folder with a machine's configuration, code and state, in which commands run.
type site struct {
	*testing.T
	dir string
	// web is a server that refuses all, and stands for the Forge.
	web string
}

func newSite(t *testing.T, name string) site {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	web := httptest.NewServer(http.HandlerFunc(refuse))
	t.Cleanup(web.Close)
	s := site{t, filepath.Join(parent, name), web.URL}
	s.must(err, os.MkdirAll(s.path("var"), 0o755))
	return s
}

// refuse tells apart a login to OpenStack with the right password.
func refuse(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(`"password":"right"`)) {
		w.WriteHeader(http.StatusTeapot)
		return
	}
	http.NotFound(w, r)
}

func (s site) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) write(name, content string) {
	s.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(content), mode))
}

func (s site) read(name string) string {
	s.Helper()
	content, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(content)
}

// unpack writes the files of an archive in testdata, after replacing words in
// them, and returns the lines before the first, less comments.
func (s site) unpack(name string, replacements ...string) (lines []string) {
	s.Helper()
	archive, err := txtar.ParseFile("testdata/" + name)
	s.must(err)
	replacer := strings.NewReplacer(append(replacements, "$DIR", s.dir, "$WEB", strings.TrimPrefix(s.web, "http://"))...)
	for _, file := range archive.Files {
		s.write(replacer.Replace(file.Name), replacer.Replace(string(file.Data)))
	}
	for line := range strings.Lines(replacer.Replace(string(archive.Comment))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// command takes words of bunraku's, or "server" and then words of bunraku-server's.
func (s site) command(words ...string) *exec.Cmd {
	common := []string{"--vardir=" + s.path("var"), "--ssldir=" + s.path("var/ssl"), "--certname=node"}
	if words[0] == "server" {
		common = []string{"--vardir=" + s.path("server"), "--ssldir=" + s.path("server/ssl"), "--certname=localhost"}
	}
	common = append(common, "--confdir="+s.path("conf"), "--codedir="+s.path("code"), "--module_repository="+s.web)
	self, err := os.Executable()
	s.must(err)
	cmd := exec.CommandContext(s.Context(), self, append(words[:len(words):len(words)], common...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LC_ALL=C.UTF-8", "TZ=UTC"}
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (o outcome) String() string { return o.stdout + o.stderr }

func (s site) finish(cmd *exec.Cmd) outcome {
	s.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		s.must(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// commit commits all of a folder, in a repository that it makes if need be.
func (s site) commit(dir string) {
	s.Helper()
	testenv.Program(s, "git")
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", "git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm m")
	cmd.Dir, cmd.Env = s.path(dir), []string{"PATH=" + os.Getenv("PATH")}
	if o := s.finish(cmd); o.status != 0 {
		s.Fatal(o)
	}
}

// run splits a line at its spaces.
func (s site) run(line string, more ...string) outcome {
	s.Helper()
	return s.finish(s.command(append(strings.Fields(line), more...)...))
}

// expect returns the output of a command that must exit with a status, and say some things.
func (s site) expect(status int, line string, wanted ...string) string {
	s.Helper()
	o := s.run(line)
	if o.status != status {
		s.Errorf("%s: exit status %d, want %d:\n%s", line, o.status, status, o)
	}
	for _, want := range wanted {
		if !strings.Contains(o.String(), want) {
			s.Errorf("%s: no %q in:\n%s", line, want, o)
		}
	}
	return o.String()
}

// serve starts a server that signs any request, and has agents use it. Stop returns all that it logged.
func (s site) serve(flags ...string) (stop func() string) {
	s.Helper()
	_, stop = s.listen(flags...)
	return stop
}

// addresses are where a server listens.
type addresses struct{ Address, Queries, Console string }

// listen is serve, for a test that needs the addresses.
func (s site) listen(flags ...string) (listening addresses, stop func() string) {
	s.Helper()
	cmd := s.command(append(strings.Fields("server serve --autosign true --key_type ec --keylength 2048 --bindaddress 127.0.0.1 --serverport 0 --log_format json"), flags...)...)
	pipe, err := cmd.StderrPipe()
	s.must(err, cmd.Start())
	var log bytes.Buffer
	reader := bufio.NewReader(io.TeeReader(pipe, &log))
	for listening.Address == "" {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			s.Fatalf("the server did not start: %s", &log)
		}
		_ = json.Unmarshal(line, &listening) // other lines have no address
	}
	var draining sync.WaitGroup
	draining.Go(func() { _, _ = io.Copy(io.Discard, reader) })
	s.expect(0, "config set serverport "+strings.TrimPrefix(listening.Address, "127.0.0.1:"))
	s.expect(0, "config set server localhost")
	s.expect(0, "config set key_type ec")
	return listening, func() string {
		s.must(cmd.Process.Signal(syscall.SIGTERM))
		draining.Wait()
		s.must(cmd.Wait())
		return log.String()
	}
}
