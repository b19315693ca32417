package rubytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

const pairsLens = `module Pairs =
autoload xfm
let lns = [ key /[a-z]+/ . del "=" "=" . store /[0-9]+/ . del "\n" "\n" ]*
let xfm = transform lns (incl FILES)
`

// augeasNode has a lens of its own, and a function that runs some Ruby with Augeas open.
func augeasNode(t *testing.T, body string) *node {
	t.Helper()
	n := newNode(t, function(`require 'augeas'; ENV['PAIRS'] = args[0]
		Augeas.open('DIR/modules/m/lib/root', 'DIR/modules/m/lib/lenses', Augeas::NO_LOAD) do |aug|
		  Puppet.notice("lazy #{aug.singleton_class.include?(Bunraku::LazyLenses::Handle)}")
		  `+body+`
		end`))
	if exec.Command("ruby", "-raugeas", "-e", "").Run() != nil {
		testenv.Missing(t, "Ruby's library augeas")
	}
	n.write("lenses/pairs.aug", strings.Replace(pairsLens, "FILES", `"/one"`, 1))
	n.write("root/one", "a=1\n")
	n.write("root/two", "a=2\n")
	n.write("root/etc/hosts", "127.0.0.1 localhost\n")
	return n
}

const readPairs = `aug.rm('/augeas/load/*[label() != "Pairs"]'); aug.load!; "read #{aug.match('/files/*/a').join}."`

func TestAugeasHasTheSameTreeWithItsTransformsFromTheCache(t *testing.T) {
	for name, steps := range map[string]string{
		"just opened":     ``,
		"all loaded":      `aug.load!`,
		"some loaded":     `aug.rm('/augeas/load/*[label() != "Hosts"]'); aug.load!`,
		"a file made":     `aug.set('/augeas/save', 'noop'); aug.set('/files/etc/shells/1', '/bin/sh'); aug.save!`,
		"by commands":     `aug.srun("transform Pairs.lns incl /two\nload")`,
		"a text":          `aug.set('/in', "b=3\n"); aug.text_store('@Pairs', '/in', '/out') or raise`,
		"a borrowed lens": `aug.clear_transforms; aug.set('/augeas/load/X/lens', '@Pairs'); aug.set('/augeas/load/X/incl', '/two'); aug.load!`,
	} {
		t.Run(name, func(t *testing.T) {
			n := augeasNode(t, steps+`
				"tree #{aug.match('//*').map { |path| [path, aug.get(path)] }} end"`)
			var trees [2]string
			for i, how := range []string{"lazy false", "lazy true"} {
				log := n.apply("notice(m::f())")
				want(t, log, how, "/augeas/load/", " end\n")
				_, trees[i], _ = strings.Cut(log, "tree ")
				trees[i], _, _ = strings.Cut(trees[i], " end\n")
			}
			if trees[0] != trees[1] {
				t.Errorf("Augeas alone has\n%s\nand with the cache\n%s", trees[0], trees[1])
			}
		})
	}
}

func TestAugeasListsItsTransformsAnewWhenALensOrItsInputChanges(t *testing.T) {
	n := augeasNode(t, readPairs)
	want(t, n.apply("notice(m::f())"), "lazy false", "read /files/one/a.")
	want(t, n.apply("notice(m::f())"), "lazy true", "read /files/one/a.")

	n.write("lenses/pairs.aug", strings.Replace(pairsLens, "FILES", `(Sys.getenv("PAIRS"))`, 1))
	want(t, n.apply("notice(m::f('/two'))"), "lazy false", "read /files/two/a.")
	want(t, n.apply("notice(m::f('/two'))"), "lazy true", "read /files/two/a.")
	want(t, n.apply("notice(m::f('/one'))"), "lazy false", "read /files/one/a.")

	n.write("lenses/pairs.aug", strings.Replace(pairsLens, "FILES", `(Sys.read_file "DIR/modules/m/lib/name")`, 1))
	for _, name := range []string{"/one", "/two"} {
		n.write("name", name)
		want(t, n.apply("notice(m::f())"), "lazy false", "read /files"+name+"/a.")
	}
}

func TestABrokenLensStopsAugeasThoughItIsNotUsed(t *testing.T) {
	n := augeasNode(t, readPairs)
	want(t, n.apply("notice(m::f())"), "read /files/one/a.")
	n.write("lenses/broken.aug", "module Broken = let")
	for range 2 {
		want(t, n.apply("notice(m::f())"), "stopped: ", "Failed to initialize Augeas")
	}
}

func TestCachedTransformsOfAnotherVersionAreMadeAnew(t *testing.T) {
	n := augeasNode(t, readPairs)
	n.flags["vardir"] = filepath.Join(n.dir, "var")
	n.apply("notice(m::f())")
	entries, _ := filepath.Glob(filepath.Join(n.dir, "var/augeas_transforms/*"))
	if len(entries) != 1 {
		t.Fatalf("the cache has %q", entries)
	}
	text, err := os.ReadFile(entries[0])
	if err == nil {
		err = os.WriteFile(entries[0], []byte(strings.Replace(string(text), `"format":1`, `"format":2`, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	want(t, n.apply("notice(m::f(), m::f())"), "lazy false", "lazy true", "read /files/one/a. read /files/one/a.")
}
