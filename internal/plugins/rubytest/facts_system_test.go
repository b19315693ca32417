//go:build system

package rubytest

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// requireLoopbackOnly keeps whatever a fact may ask of the network on this machine.
func requireLoopbackOnly(t *testing.T) {
	testenv.Disposable(t)
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		testenv.Missing(t, "a machine with no network but loopback")
	}
	const resolver = "/etc/resolv.conf"
	saved, _ := os.ReadFile(resolver) // Without the file, the resolver asks loopback too.
	t.Cleanup(func() { _ = os.WriteFile(resolver, saved, 0o644) })
	if err := os.WriteFile(resolver, []byte("nameserver 127.0.0.1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

var (
	metadataAddress = regexp.MustCompile(`169\.254\.|fd00:ec2|metadata\.google|100\.100\.100\.200`)
	// pluginsFolder matches what links can make differ in the place of an error.
	pluginsFolder = regexp.MustCompile(`\(plugin: .*/lib/`)
	// changingFact matches the facts that differ from one moment to the next, or that tell which way was taken.
	changingFact = regexp.MustCompile(`: (memory|load_averages|system_uptime|uptime|mountpoints|swapfree|processors|puppet_agent_pid|puppet_settings)\w*: `)
)

// factsBothWays requires the same facts and messages with the interpreter as without, and returns the lines of the profile about Ruby.
func factsBothWays(t *testing.T, n *node, files []string) (inRuby []string) {
	for _, path := range files {
		text, err := os.ReadFile(path)
		if err != nil || metadataAddress.Match(text) {
			t.Fatalf("%s cannot be read, or names a metadata address: %v", path, err)
		}
	}
	var logs [2][]string
	for i, twins := range []string{"false", "true"} {
		n.flags["twins"] = twins
		log := n.apply(`$facts.each |$name, $value| { notice("${name}: ${String($value, '%p')}") }`)
		want(t, log, "Applied catalog")
		logs[i] = slices.DeleteFunc(strings.Split(pluginsFolder.ReplaceAllString(notices(log), "("), "\n"), changingFact.MatchString)
		inRuby = slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return !strings.Contains(line, "Ruby ran") })
	}
	for i, tier := range []string{"the child", "the interpreter"} {
		for _, line := range logs[i] {
			if !slices.Contains(logs[1-i], line) {
				t.Errorf("only with %s: %s", tier, line)
			}
		}
	}
	return inRuby
}

func TestSystemEveryFactOfTheModulesIsTheSameBothWays(t *testing.T) {
	requireLoopbackOnly(t)
	modules := testenv.Modulepath(t)
	files, _ := filepath.Glob(filepath.Join(modules, "*/lib/facter/*.rb"))
	if len(files) < 40 {
		t.Fatalf("%s has only %d files of facts", modules, len(files))
	}
	n := newNode(t, nil)
	n.flags["modulepath"] = modules
	inRuby := factsBothWays(t, n, files)
	t.Logf("%d of %d files needed Ruby:\n%s", len(inRuby), len(files), strings.Join(inRuby, "\n"))
	if len(inRuby) > len(files)/10 {
		t.Error("too many files needed Ruby")
	}
}

func TestSystemStdlibsFactsNeedNoRuby(t *testing.T) {
	testenv.Disposable(t)
	modules := testenv.Modulepath(t)
	n := interpreted(t)
	n.flags["modulepath"], n.flags["ruby"] = t.TempDir(), "no-such-ruby"
	if err := os.Symlink(filepath.Join(modules, "stdlib"), filepath.Join(n.flags["modulepath"], "stdlib")); err != nil {
		t.Fatal(err)
	}
	want(t, n.apply(`notice("got ${package_provider},${root_home},${is_pe},${puppet_server},${service_provider =~ String}")`),
		"got apt,/root,false,puppet,true")
}

// The folder holds modules at any depth. Each is run alone, since one that changes Ruby would send all the others there.
func TestSystemFactsOfFetchedModulesAreTheSameBothWays(t *testing.T) {
	root := testenv.OptIn(t, "BUNRAKU_TEST_FACT_MODULES")
	requireLoopbackOnly(t)
	n := newNode(t, nil)
	total, needingRuby := 0, 0
	err := filepath.WalkDir(root, func(dir string, _ os.DirEntry, err error) error {
		files, _ := filepath.Glob(filepath.Join(dir, "lib/facter/*.rb"))
		if err != nil || len(files) == 0 || strings.Contains(dir, "/spec/") {
			return err
		}
		n.flags["modulepath"] = t.TempDir()
		if err := os.Symlink(dir, filepath.Join(n.flags["modulepath"], "m")); err != nil {
			return err
		}
		inRuby := factsBothWays(t, n, files)
		total += len(files)
		needingRuby += len(inRuby)
		for _, line := range inRuby {
			t.Log(line)
		}
		return nil
	})
	if err != nil || total == 0 {
		t.Fatalf("found %d files of facts: %v", total, err)
	}
	t.Logf("%d of %d files needed Ruby", needingRuby, total)
}
