package rubytest

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
)

// node is a temporary folder with one module, m.
type node struct {
	t     *testing.T
	dir   string
	flags map[string]string
}

// newNode writes files, named from the module's lib folder. DIR in a file or
// a manifest stands for the node's folder.
func newNode(t *testing.T, files map[string]string) *node {
	t.Helper()
	t.Parallel()
	testenv.Program(t, "ruby")
	n := &node{t: t, dir: t.TempDir()}
	n.flags = map[string]string{"modulepath": filepath.Join(n.dir, "modules"), "certname": "node.example.com", "twins": "false"}
	for name, text := range files {
		n.write(name, text)
	}
	return n
}

func (n *node) lib(name string) string { return filepath.Join(n.dir, "modules/m/lib", name) }

func (n *node) write(name, text string) {
	n.t.Helper()
	if err := os.MkdirAll(filepath.Dir(n.lib(name)), 0o755); err != nil {
		n.t.Fatal(err)
	}
	if err := os.WriteFile(n.lib(name), []byte(strings.ReplaceAll(text, "DIR", n.dir)), 0o644); err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) settings(more map[string]string) *settings.Settings {
	n.t.Helper()
	flags := maps.Clone(n.flags)
	maps.Copy(flags, more)
	s, err := settings.Isolated(n.dir, flags)
	if err != nil {
		n.t.Fatal(err)
	}
	return s
}

// apply returns the log with the profile, and last any error that stopped the run.
func (n *node) apply(manifest string) string {
	var mu sync.Mutex
	var log strings.Builder
	logger := diag.LoggerFunc(func(e diag.Entry) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(&log, "%s: %s: %s\n", e.Level, e.Source, e.Message)
	})
	_, err := apply.Apply(n.t.Context(), apply.Request{
		Settings: n.settings(nil), Profile: true,
		Code:   &diag.Source{Name: "site.pp", Text: strings.ReplaceAll(manifest, "DIR", n.dir)},
		Output: apply.Output{Log: logger, Level: diag.Notice, Stdout: io.Discard},
	})
	if err != nil {
		log.WriteString("stopped: " + diag.Render(err))
	}
	return log.String()
}

func want(t *testing.T, log string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(log, phrase) {
			t.Errorf("the log lacks %q:\n%s", phrase, log)
		}
	}
}

// function returns the file of m::f, whose body is on line 3.
func function(body string) map[string]string {
	return map[string]string{
		"puppet/functions/m/f.rb": "Puppet::Functions.create_function(:'m::f') do\n  def f(*args)\n    " + body + "\n  end\nend\n",
	}
}
