package adhoc_test

import (
	"os"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/testenv"
)

// TestMain keeps each script's state in its own folder, even for root.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bunraku": func() {
		if slices.Contains([]string{"command", "script", "task", "file"}, os.Args[1]) {
			work := os.Getenv("WORK")
			os.Args = slices.Insert(os.Args, 3, "--vardir="+work+"/var", "--confdir="+work+"/conf", "--codedir="+work+"/code")
		}
		os.Exit(bunraku.Main(os.Args))
	}})
}

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{Dir: dir, Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", env.WorkDir)
		return os.Chmod(env.WorkDir, 0o755)
	}})
}

func TestOnLocalhost(t *testing.T) { runScripts(t, "testdata/scripts") }

func TestRubyTasksOnLocalhost(t *testing.T) {
	testenv.Program(t, "ruby")
	runScripts(t, "testdata/ruby")
}
