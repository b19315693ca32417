// Package pluginapi checks that the child has all that published modules use of Puppet and Facter.
//
// BUNRAKU_TEST_PLUGIN_API names a folder of modules. Each needs its metadata.json and lib, and
// may have a file REVISION. An installed Puppet says which of the names in their code are its own.
// Every plugin is loaded, so the machine must be a disposable one.
package pluginapi

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// refused are the uses that docs/ruby.md lists as not supported, and that fail with their name.
var refused = []string{"catalog#remove_resource"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheChildHasWhatModulesUse(t *testing.T) {
	folder, err := filepath.Abs(testenv.OptIn(t, "BUNRAKU_TEST_PLUGIN_API"))
	check(t, err)
	testenv.Disposable(t)
	logRevisions(t, folder)
	listed, err := exec.Command(testenv.Program(t, "ruby"), "testdata/puppet.rb", folder).Output()
	check(t, err)
	var users map[string][]string
	check(t, json.Unmarshal(listed, &users))
	if len(users) == 0 {
		t.Fatal("the modules use nothing")
	}
	t.Logf("they use %d files, constants and methods", len(users))
	for _, gap := range gapsOf(t, folder, slices.Sorted(maps.Keys(users))) {
		switch {
		case slices.Contains(refused, gap):
			t.Logf("refused: %s %v", gap, users[gap])
		case strings.Contains(gap, "cannot load such file") && !strings.Contains(gap, "plugin API"):
			t.Logf("needs a gem: %s", gap)
		default:
			t.Errorf("missing: %s %v", gap, users[gap])
		}
	}
}

func logRevisions(t *testing.T, folder string) {
	paths, err := filepath.Glob(filepath.Join(folder, "*", "metadata.json"))
	check(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		var metadata struct{ Name, Version string }
		check(t, json.Unmarshal(text, &metadata))
		revision, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "REVISION")) // a package has none
		t.Logf("%s %s %s", metadata.Name, metadata.Version, strings.TrimSpace(string(revision)))
	}
}

// gapsOf calls the function in testdata/gaps.rb, with the modules on the module path.
func gapsOf(t *testing.T, folder string, uses []string) []string {
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, "own/probe/lib/puppet/functions"), os.DirFS("testdata")))
	s, err := settings.Isolated(dir, map[string]string{"modulepath": dir + "/own:" + folder, "twins": "false"})
	check(t, err)
	log := diag.LoggerFunc(func(diag.Entry) {})
	site, err := compile.NewSite(s, log)
	check(t, err)
	given := value.NewHash(3).SetField("kernel", value.String("Linux")).
		SetField("folder", value.String(folder)).SetField("uses", value.Strings(uses))
	session, err := site.Session(t.Context(), compile.Node{Facts: facts.FromHash(given)}, log)
	check(t, err)
	defer session.Close()
	found, err := session.Values(&diag.Source{Text: "Hash(gaps($folder, $uses).map |$gap| { [$gap, true] })"})
	check(t, err)
	var gaps []string
	for gap := range found.All() {
		gaps = append(gaps, gap.String())
	}
	return gaps
}
