package forge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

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
	_, err := ReadPuppetfile(t.Context(), puppetfile(t, "mod 'me/a'\n%w[b c].each { |name| mod name }"))
	wantError(t, err, "literal arguments", "line: 2")
}

func TestRubyReadsTheSameCallsAndWhatElseThereIs(t *testing.T) {
	testenv.Program(t, "ruby")
	path := puppetfile(t, everyForm)
	ours, err := parseCalls(path, everyForm)
	check(t, err)
	rubys, err := evaluateCalls(t.Context(), path, nil)
	check(t, err)
	same(t, fmt.Sprint(ours), fmt.Sprint(rubys))

	same(t, described(t, "\uFEFFputs 'noise'\r\nbase = 'https://git.example.com'\r\n%w[a b].each { |name| mod name, git: \"#{base}/#{name}\" }"),
		"3 {a modules/a git https://git.example.com/a  false}\n3 {b modules/b git https://git.example.com/b  false}\n")
	for _, text := range []string{"mod 'a',\n  svn: 's', password: 'hunter2'\n  rev: 1", "mod 'a', svn: 's', password: 'hunter2'\n\nmdo 'me/b'"} {
		_, err = ReadPuppetfile(t.Context(), puppetfile(t, text))
		if wantError(t, err, "line: 3"); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a password is in %v", err)
		}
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
		calls, err := parseCalls("/control/Puppetfile", text)
		if err != nil {
			return
		}
		if again, err := parseCalls("", text+"\n# more\n"); !strings.HasSuffix(text, "\r") && (err != nil || !reflect.DeepEqual(calls, again)) {
			t.Errorf("a comment changed %v to %v, %v", calls, again, err)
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
