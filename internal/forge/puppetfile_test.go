package forge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/testenv"
)

const everyForm = `# a comment
forge "https://forge.puppet.com"
mod 'me/plain'
mod 'me-exact', '1.2.3' # another
mod "me/newest", :latest; mod 'me/none', nil
mod 'me/typed',
  type:    'forge',
  # within a call
  version: '6.0.0', source: 'ignored'
moduledir 'thirdparty'
mod 'head', :git => 'https://token@git.example.com/head'
mod('tagged', git: 'git@git.example.com:a/b.git',
    tag: 'old', tag: 'v1',
)
mod 'me-standard', type: :git, source: '../standard', version: '2098a17', exclude_spec: false
mod 'data', :git => 'ssh://git:pw@git.example.com/data', :branch => :control_branch, :default_branch => 'main', :install_path => ''
mod 'old', :svn => 'svn://svn.example.com/old', :rev => 154, :username => 'u', :password => 'p'
mod 'packed', type: 'tarball', source: 'https://example.com/p.tar.gz?key=k'
mod 'ours', :local => true`

func puppetfile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "Puppetfile")
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func described(t *testing.T, text string) (lines string) {
	t.Helper()
	file, err := ReadPuppetfile(t.Context(), puppetfile(t, text))
	check(t, err)
	s := syncing{file: file, SyncOptions: SyncOptions{Branch: "test"}}
	for _, e := range file.Modules {
		lines += fmt.Sprintln(e.Pos.Line, s.asked(e))
	}
	return lines
}

func TestEveryFormThatR10kDocumentsIsRead(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // none of them needs Ruby
	same(t, described(t, everyForm), `3 {me-plain modules/plain forge   false}
4 {me-exact modules/exact forge  1.2.3 false}
5 {me-newest modules/newest forge  latest false}
5 {me-none modules/none forge   false}
6 {me-typed modules/typed forge  6.0.0 false}
11 {head thirdparty/head git https://git.example.com/head  false}
12 {tagged thirdparty/tagged git git@git.example.com:a/b.git tag v1 false}
15 {me-standard thirdparty/standard git ../standard version 2098a17 true}
16 {data data git ssh://git@git.example.com/data control branch test, else main true}
17 {old thirdparty/old svn svn://svn.example.com/old 154 false}
18 {packed thirdparty/packed tarball https://example.com/p.tar.gz  false}
19 {ours thirdparty/ours local   false}
`)
}

func TestAPuppetfileMayHaveOtherRuby(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("BRANCH", "next")
	same(t, described(t, "\uFEFFputs 'noise' # caf\xe9\r\nbase = 'https://git.example.com'\r\n%w[a b].each { |name| mod name, git: \"#{base}/#{name}\" }"),
		"3 {a modules/a git https://git.example.com/a  false}\n3 {b modules/b git https://git.example.com/b  false}\n")
	same(t, described(t, "BASE = 'g'\ndef ours(name, **more)\n  mod name, git: BASE, **more\nend\nours 'a', branch: ENV.fetch('BRANCH', 'main')"),
		"3 {a modules/a git g branch next false}\n")
}

func TestAPuppetfileReadsFilesBesideIt(t *testing.T) {
	path := puppetfile(t, `require 'yaml'
YAML.load_file('more.yaml').each { |name, version| mod name, version }
instance_eval(File.read(File.join(__dir__, 'Puppetfile.base'))) if File.exist?('Puppetfile.base')
mod 'me/last'`)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "more.yaml"), []byte("me/a: 1.0.0"), 0o644))
	check(t, os.WriteFile(path+".base", []byte("mod 'me/b'"), 0o644))
	file, err := ReadPuppetfile(t.Context(), path)
	check(t, err)
	found := ""
	for _, e := range file.Modules {
		found += fmt.Sprintln(e.Pos.Line, e.Name, e.version)
	}
	same(t, found, "2 me-a 1.0.0\n3 me-b \n4 me-last \n")
}

func TestWhatTheInterpreterDeclinesRunsInRuby(t *testing.T) {
	testenv.Program(t, "ruby")
	same(t, described(t, "mod 'a', git: 'g', branch: `echo next`.chomp"), "1 {a modules/a git g branch next false}\n")
	same(t, described(t, "tag = 'v1'\neval('tag = \"v2\"')\nmod 'a', git: 'g', tag: tag"), "3 {a modules/a git g tag v2 false}\n")
	for _, text := range []string{"mod 'a',\n  svn: 's', password: 'hunter2'\n  rev: 1", "mod 'a', svn: 's', password: 'hunter2'\n\nmdo 'me/b'"} {
		_, err := ReadPuppetfile(t.Context(), puppetfile(t, text))
		wantError(t, err, "line: 3")
		if strings.Contains(diag.Render(err), "hunter2") {
			t.Errorf("the error shows a password: %v", err)
		}
	}
}

func TestWithoutRubyTheRestIsRefusedAtItsLineWithoutQuotingIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	marker := filepath.Join(t.TempDir(), "marker")
	for text, want := range map[string]string{
		"mod 'b', password: 'hunter2' rev: 1":     "syntax that only Ruby reads",
		"mdo 'me/b', password: 'hunter2'":         "the method mdo",
		"mod 'me/b', `touch " + marker + "`":      "without Ruby: it uses a command",
		"system('touch " + marker + "')":          "without Ruby: it uses a command",
		"File.write('" + marker + "', 'hunter2')": "the method write of File",
		"mod 'caf\xe9', local: true":              "not UTF-8",
		"raise 'not here'":                        "not here (RuntimeError)",
		"nil.strip":                               "NoMethodError",
		"File.read('none')":                       "No such file or directory @ rb_sysopen - none (Errno::ENOENT)",
		"eval(\"\\n\\n\\n\\nmdo\")":               "the method mdo",
		"def again; again; end; again":            "nests too deeply",
		"loop { mod 'me/a' }":                     "too many steps",
	} {
		_, err := ReadPuppetfile(t.Context(), puppetfile(t, "mod 'a', svn: 's', password: 'hunter2'\n\n"+text))
		wantError(t, err, want, "Puppetfile, line: 3")
		if strings.Contains(diag.Render(err), "hunter2") {
			t.Errorf("a password is in %v", err)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a Puppetfile changed the machine")
	}
}

func TestAFaultyPuppetfileIsRefusedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		`mod 'bare'`:                                          "needs a source",
		`mod 'me/../x'`:                                       "not a module's name",
		`mod 'me/a', '>= 1.0'`:                                "neither of the form 1.2.3",
		`mod 'me/a', tag: 'v1'`:                               "no repository",
		`mod 'you/first'`:                                     "already on line 1",
		`mod 'a', git: '--upload-pack=x'`:                     "begin with a dash",
		`mod 'a', git: 'g', install_path: '../out'`:           "is outside",
		`mod 'a', git: 'g', install_path: 'modules/first'`:    "one within the other",
		`mod 'a', type: 'tarball', source: 's', version: 1`:   "SHA-256",
		`mod 'a', type: 'hg', source: 's'`:                    "none of forge",
		`mod 'a', type: 'git'`:                                "has no source",
		`mod 'a', svn: 's', rev: 'trunk'`:                     "must be a number",
		`mod 'me/a', '1.0.0', install_path: 'somewhere/else'`: "either a version or options",
	} {
		_, err := ReadPuppetfile(t.Context(), puppetfile(t, "mod 'me/first'\n"+text))
		wantError(t, err, want, "line: 2")
	}
	file, err := ReadPuppetfile(t.Context(), puppetfile(t, `mod 'a', git: 'g', brnach: 'b'`))
	check(t, err)
	wantError(t, errors.Join(file.Warnings...), `unknown option "brnach"`)
}

func FuzzPuppetfile(f *testing.F) {
	f.Add(everyForm)
	f.Fuzz(func(t *testing.T, text string) {
		calls, err := evaluateCalls(t.Context(), "/control/Puppetfile", text)
		if err != nil {
			return
		}
		file := &Puppetfile{Path: "/control/Puppetfile"}
		if file.interpret(calls) != nil {
			return
		}
		for _, e := range file.Modules {
			if e.hasOwnFolder && !strings.HasPrefix(e.Dir, "/control/") || isWithin(file.Path, e.Dir) {
				t.Errorf("a module would be %s", e.Dir)
			}
		}
	})
}
