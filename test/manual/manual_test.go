// Package manual runs the commands that the README and the manual show.
//
// A block fenced as "console run" holds commands, each after "$ ", and their
// output. The blocks of one page share a shell, which starts beside a copy of
// examples/. In the output, "..." stands for any text, or alone for any lines.
package manual

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/cli/server"
	"bunraku/internal/testenv"
)

const (
	root = "../.."
	// nobody runs the commands in place of root, whose state folder is the machine's.
	nobody = 65534
	// separator is printed after each command's output.
	separator = "<end of command>"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"bunraku":        func() { os.Exit(bunraku.Main(os.Args)) },
		"bunraku-server": func() { os.Exit(server.Main(os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

var (
	runBlock = regexp.MustCompile("(?ms)^```console run\n(.*?)^```$")
	prompt   = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	link     = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

func pages(t *testing.T, root string) map[string]string {
	paths, err := filepath.Glob(root + "/docs/*.md")
	check(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, root+"/README.md") {
		content, err := os.ReadFile(path)
		check(t, err)
		texts[path] = string(content)
	}
	return texts
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestLinksLeadSomewhereAndEveryPageIsListed(t *testing.T) {
	all := pages(t, root)
	for path, text := range all {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), m[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if name := strings.TrimPrefix(path, root+"/"); name != "README.md" && !strings.Contains(all[root+"/README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestCommandsGiveWhatThePagesShow(t *testing.T) {
	bin := programs(t)
	for path, text := range pages(t, root) {
		shown := examplesOf(text)
		if len(shown) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			compare(t, shown, play(t, root, bin, scriptOf(shown)))
		})
	}
}

// programs returns a folder with both programs, which any user may run.
func programs(t *testing.T) string {
	bin := publicDir(t)
	self, err := os.ReadFile(testenv.Program(t, "bunraku"))
	check(t, err, os.WriteFile(bin+"/bunraku", self, 0o755), os.Link(bin+"/bunraku", bin+"/bunraku-server"))
	return bin
}

// example is a command of a page, and the output that the page shows for it.
type example struct{ command, output string }

func examplesOf(page string) []example {
	var shown []example
	for _, block := range runBlock.FindAllStringSubmatch(page, -1) {
		outputs := prompt.Split(block[1], -1)[1:]
		for i, m := range prompt.FindAllStringSubmatch(block[1], -1) {
			shown = append(shown, example{m[1], outputs[i]})
		}
	}
	return shown
}

func scriptOf(shown []example) string {
	var script string
	for _, e := range shown {
		script += e.command + "\n(status=$?; echo '" + separator + "'; exit $status)\n"
	}
	return script
}

func compare(t *testing.T, shown []example, output string) {
	t.Helper()
	got := strings.Split(output, separator+"\n")
	for i, e := range shown {
		if i >= len(got)-1 {
			t.Fatalf("$ %s\n%s\nThe shell ended here.", e.command, got[len(got)-1])
		}
		if !matches(got[i], e.output) {
			t.Errorf("$ %s\n%s\nThe page shows:\n%s", e.command, got[i], e.output)
		}
	}
}

// publicDir is t.TempDir, for a folder that another user must reach.
func publicDir(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755))
	return dir
}

func play(t *testing.T, root, bin, script string) string {
	home := publicDir(t)
	check(t, os.CopyFS(home+"/examples", os.DirFS(root+"/examples")), os.Symlink(bin+"/bunraku", home+"/bunraku"))
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = home, []string{"HOME=" + home, "PATH=" + bin + ":/usr/local/bin:/usr/bin:/bin", "LC_ALL=C.UTF-8", "TZ=UTC"}
	if os.Geteuid() == 0 {
		shell.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		check(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, nobody, nobody))
		}))
	}
	output, err := shell.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	return string(output)
}

func matches(got, shown string) bool {
	pattern := ""
	for line := range strings.Lines(strings.TrimRight(shown, "\n") + "\n") {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.TrimRight(got, "\n") + "\n")
}
