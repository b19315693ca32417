package apply

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bunraku/internal/diag"
	"bunraku/internal/host"
	"bunraku/internal/settings"
	"bunraku/internal/undo"
)

var seeds = flag.Uint64("seeds", 60, "how many machines to generate")

// world is a generated machine: a folder of files, with a vardir beside it.
type world struct {
	t        *testing.T
	root     string
	settings *settings.Settings
	random   *rand.Rand
	log      strings.Builder
}

func newWorld(t *testing.T, seed uint64) *world {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{t: t, root: dir + "/machine", random: rand.New(rand.NewPCG(seed, 0))}
	w.must(err)
	flags := map[string]string{"confdir": dir + "/conf", "codedir": dir + "/code", "vardir": dir + "/var", "certname": "node", "report": "false"}
	w.settings, err = settings.Load(settings.Options{Section: settings.User, Flags: flags})
	w.must(err)
	w.must(os.Mkdir(w.root, 0o755))
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v\n%s", err, &w.log)
	}
}

func (w *world) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w *world) populate(dir string, depth int) {
	for _, name := range []string{"a", "b", "c", "odd \xff\n"} {
		path := dir + "/" + name
		switch kind := w.random.IntN(7); {
		case kind < 3:
			w.must(os.WriteFile(path, []byte(w.pick("", "10.0.0.1\tone\r\n", "# no end", "\x00\xfe\n")), 0o600))
			w.must(host.Chmod(path, []uint32{0o600, 0o644, 0o4755}[w.random.IntN(3)]))
		case kind < 5 && depth > 0:
			w.must(os.Mkdir(path, 0o750))
			w.populate(path, depth-1)
		case kind == 5:
			w.must(os.Symlink(w.pick("a", "b", "nowhere"), path))
			continue
		default:
			continue
		}
		if w.random.IntN(3) == 0 {
			_ = unix.Setxattr(path, "user.note", []byte(name), 0) // Not every file system has them.
		}
		if os.Geteuid() == 0 && w.random.IntN(3) == 0 {
			w.must(os.Lchown(path, 1, 2))
		}
	}
}

// manifest may well have resources that fail, which an undo must also cope with.
func (w *world) manifest() string {
	var code strings.Builder
	paths := []string{"a", "b", "c", "d", "a/a", "a/b", "b/a", "b/d", "d/a", "a/a/a"}
	for _, i := range w.random.Perm(len(paths))[:6] {
		fmt.Fprintf(&code, "file { '%s/%s': %s }\n", w.root, paths[i], w.pick(
			`content => "new\n"`, `content => "new\n", mode => '0640', force => true`, `content => 'x', backup => '.bak'`,
			`ensure => absent`, `ensure => absent, force => true`, `mode => '0711'`, `mode => '0700', links => follow`,
			`ensure => directory`, `ensure => directory, recurse => true, purge => true, force => true`,
			`ensure => directory, recurse => true, mode => '0750'`, `ensure => link, target => 'c', force => true`))
		if w.random.IntN(2) == 0 {
			fmt.Fprintf(&code, "%s, target => '%s/%s' }\n", w.pick(
				fmt.Sprintf("host { 'h%d': ip => '10.0.0.2'", i), fmt.Sprintf("mailalias { 'm%d': recipient => 'root'", i)), w.root, w.pick("a", "b", "e"))
		}
	}
	return code.String()
}

// snapshot describes the machine by other means than the record does.
func (w *world) snapshot() string {
	var out strings.Builder
	w.must(filepath.Walk(w.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		uid, gid, _ := host.Ownership(info)
		target, _ := os.Readlink(path)
		note, _ := host.Attribute(path, "user.note")
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(&out, "%q %v %d:%d %q %q %q\n", path[len(w.root):], info.Mode(), uid, gid, target, note, content)
		return err
	}))
	return out.String()
}

// until does some work, and ends it as a kill would at one of its steps: between
// two resources, or right after a change. A negative step lets it finish.
func (w *world) until(step int, work func(Output) error) (killed bool) {
	count := func() {
		step--
		if step == -1 {
			runtime.Goexit()
		}
	}
	log := diag.LoggerFunc(func(e diag.Entry) {
		fmt.Fprintln(&w.log, e.Source, e.Message)
		if e.Level == diag.Notice && e.Source != "" {
			count()
		}
	})
	var err error
	ended := make(chan struct{})
	killed = true
	go func() {
		defer close(ended)
		err = work(Output{Log: log, Level: diag.Notice, Stdout: io.Discard, Progress: func(int, int, string) { count() }})
		killed = false
	}()
	<-ended
	w.must(err)
	return killed
}

func (w *world) undo(step int) (killed bool) {
	return w.until(step, func(output Output) error {
		undone, err := Undo(w.t.Context(), UndoRequest{Settings: w.settings, Output: output, BeforeChanges: func(*undo.Run) error { return nil }})
		if err == nil && (len(undone.Lost)+len(undone.Changed) > 0 || undone.Report.Outcome() == "failed") {
			err = fmt.Errorf("the undo failed; lost %q, changed %q", undone.Lost, undone.Changed)
		}
		return err
	})
}

func (w *world) expect(want, when string) {
	w.t.Helper()
	if got := w.snapshot(); got != want {
		w.t.Fatalf("%s the machine is\n%s\nand not\n%s\n%s", when, got, want, &w.log)
	}
}

func TestUndoGivesBackTheFirstMachine(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			w.populate(w.root, 2)
			first, code := w.snapshot(), w.manifest()
			w.log.WriteString(first + code)
			step := -1
			if seed%3 == 1 {
				step = w.random.IntN(24)
			}
			w.until(step, func(output Output) error {
				_, err := Apply(t.Context(), Request{Settings: w.settings, Output: output, Code: &diag.Source{Text: code}})
				return err
			})
			second := w.snapshot()
			if second == first {
				return
			}
			if seed%3 == 2 && w.undo(w.random.IntN(5)) {
				w.undo(-1)
				w.expect(first, "after a killed undo and another,")
				return
			}
			if seed%3 != 2 {
				w.undo(-1)
			}
			w.expect(first, "after the undo")
			w.undo(-1)
			w.expect(second, "after the undo was undone")
		})
	}
}
