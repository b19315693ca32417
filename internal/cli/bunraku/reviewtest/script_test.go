package reviewtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bunraku/internal/cli/bunraku"
	"bunraku/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bunraku": func() {
		// Root's own configuration and state are the machine's.
		home := os.Getenv("HOME")
		os.Exit(bunraku.Main(append(os.Args, "--confdir", home+"/conf", "--codedir", home+"/code", "--vardir", home+"/var")))
	}, "bunraku-with-defaults": func() { os.Exit(bunraku.Main(os.Args)) }})
}

func TestScripts(t *testing.T) {
	testenv.Program(t, "git")
	testenv.Program(t, "ruby")
	testenv.Program(t, "rspec")
	testenv.Program(t, "eyaml")
	root, err := filepath.Abs("../../../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("BUNRAKU_TEST_UPDATE") == "1",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("EXAMPLES", root+"/examples")
			env.Setenv("EYAML", root+"/internal/cli/bunraku/testdata/eyaml")
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("FACTERDB_SKIP_DEFAULTDB", "1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace, "commit": commit},
	})
}

// exits STATUS ARG... runs bunraku.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("bunraku", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d", status)
	}
}

// replace FILE OLD NEW edits a file, which must hold OLD. In NEW, \n is a line end.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	edited := strings.ReplaceAll(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(edited), 0o644))
}

// commit commits all of the working folder, which it first makes a repository if it is in none.
func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", `export GIT_CEILING_DIRECTORIES=${WORK%/*}; git rev-parse || git init -q; git add -A
		git -c user.name=t -c user.email=t@example.com commit -qm change`))
}
