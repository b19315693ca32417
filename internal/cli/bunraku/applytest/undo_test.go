package applytest

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bunraku/internal/testenv"
)

func (n *node) holds(name, want string) {
	n.t.Helper()
	if got := n.read(name); got != want {
		n.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (n *node) records() string {
	paths, err := filepath.Glob(n.path("var/state/history/*"))
	n.must(err)
	var all string
	for _, path := range paths {
		all += n.read("var/state/history/" + filepath.Base(path))
	}
	return all
}

func TestUndoReversesAndThenRefreshes(t *testing.T) {
	n := newNode(t)
	n.write("f", "old\n")
	n.apply(0, oneFile, "--noop")
	n.apply(2, `notify { 'only talk': }`)
	n.contains(n.expect(1, "undo"), "There is no run to undo")
	n.apply(2, oneFile+`~> exec { 'cat DIR/f >>DIR/seen': provider => shell, refreshonly => true }
		exec { 'true': provider => shell } ~> exec { 'echo >>DIR/other': provider => shell, refreshonly => true }`)
	n.contains(n.expect(0, "history", "1"), "File[DIR/f]: content: content changed", "Not reversible:")
	n.contains(n.expect(0, "undo", "--noop"), "Warning: Not reversible: Exec[true]", "(noop)", "Would have triggered 'refresh'")
	n.holds("f", "new\n")
	n.contains(n.expect(2, "undo", "--detailed-exitcodes"), "Undid run 1")
	n.holds("seen", "new\nold\n")
	n.holds("other", "\n")
	if n.reported("status") != "changed" || n.exists("var/state/agent_disabled.lock") {
		t.Error("an undo has a report, and disables no agent where there is none")
	}
	n.contains(n.expect(0, "undo", "1"), "Nothing of run 1 was left to undo")
	n.contains(n.expect(0, "undo"), "the undo of run 1")
	n.holds("seen", "new\nold\nnew\n")
	n.contains(n.expect(0, "history"), "undo 1", "undo 2")
	n.contains(n.expect(1, "undo", "9"), "There is no run 9")
}

func TestUndoTouchesNothingIfSomethingHasChanged(t *testing.T) {
	n := newNode(t)
	n.apply(2, oneFile+`file { ['DIR/d', 'DIR/d/e']: ensure => directory } file { ['DIR/g', 'DIR/d/made']: content => 'g' }`)
	n.write("f", "NEW\n")
	n.write("d/e/later", "data")
	n.contains(n.expect(8, "undo"), "DIR/f differs in its content", "DIR/d/e holds later", "DIR/d holds e")
	n.holds("g", "g")
	n.expect(0, "undo", "--skip-changed")
	n.holds("f", "NEW\n")
	n.holds("d/e/later", "data")
	if n.exists("g") || n.exists("d/made") {
		t.Error("the rest was not undone")
	}
}

func TestUndoDoesNotWriteThroughAFolderThatBecameALink(t *testing.T) {
	n := newNode(t)
	n.write("d/f", "old")
	n.apply(2, `file { 'DIR/d/f': ensure => absent }`)
	n.must(os.Rename(n.path("d"), n.path("elsewhere")))
	n.must(os.Symlink("elsewhere", n.path("d")))
	n.contains(n.expect(8, "undo"), "has gone, or is now a link")
}

func TestTheRecordKeepsNoSecret(t *testing.T) {
	n := newNode(t)
	n.apply(2, `file { ['DIR/d']: ensure => directory } file { 'DIR/d/key': content => Sensitive('sesame-1'), mode => '0644' }`)
	n.apply(2, `file { 'DIR/d/key': content => Sensitive('sesame-2'), mode => '0600' }
		~> exec { 'use': command => Sensitive('/bin/true sesame-3'), refreshonly => true }`)
	n.contains(n.expect(0, "undo"), "may hold a Sensitive value", "cannot be refreshed again")
	if info, err := os.Stat(n.path("d/key")); err != nil || info.Mode() != 0o600 {
		t.Errorf("a secret that stays was laid open: %v", err)
	}
	n.apply(2, `file { 'DIR/d': ensure => absent, force => true }`)
	if strings.Contains(n.records(), "sesame") {
		t.Errorf("a secret in %s", n.records())
	}
	if info, err := os.Stat(n.path("var/state/history")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the history is not private: %v", err)
	}
}

func TestTheHistoryIsBoundedAndNeverInTheWay(t *testing.T) {
	n := newNode(t)
	n.write("f", strings.Repeat("large", 300_000))
	n.apply(2, oneFile)
	n.expect(0, "undo")
	n.holds("f", strings.Repeat("large", 300_000))
	n.apply(2, oneFile, "--history_size=100000")
	n.contains(n.expect(0, "history", "3"), "has no room for it")
	n.contains(n.expect(1, "history", "1"), "There is no run 1")
	n.apply(2, `file { 'DIR/g': ensure => file }`, "--history_runs=1")
	n.expect(1, "history", "3")
	n.write("var/state/history/5.run", `{"run":{"version":2}}`+"\n")
	n.contains(n.expect(1, "undo"), "has version 2")
	n.must(os.RemoveAll(n.path("var/state/history")))
	n.write("var/state/history", "not a folder")
	n.contains(n.apply(2, `file { 'DIR/h': ensure => file }`), "Could not record how to undo this run")
}

func TestAKilledRunIsUndoneAsFarAsItGot(t *testing.T) {
	n := newNode(t)
	run, child := n.startStuck()
	defer syscall.Kill(child, syscall.SIGKILL) //nolint:errcheck // only cleaning up
	n.contains(n.expect(1, "undo"), "Another run is already in progress")
	n.must(run.Process.Kill())
	_ = run.Wait()
	n.contains(n.expect(0, "history"), "interrupted")
	n.contains(n.expect(0, "undo"), "Not reversible: Exec[stuck]")
	if n.exists("before") {
		t.Error("the change before the kill was not undone")
	}
}

// A note is a file of some text.
const (
	noteType     = `Puppet::Type.newtype(:note) { ensurable; newparam(:name); newproperty(:text) }`
	noteProvider = `Puppet::Type.type(:note).provide(:plain) do
		def exists?; File.exist?(resource[:name]); end
		def create; self.text = resource[:text]; end
		def destroy; File.delete(resource[:name]); end
		def text; File.read(resource[:name]); end
		def text=(text); File.write(resource[:name], text); end
	end`
)

func TestARubyTypeIsSetBackThroughItsProperties(t *testing.T) {
	testenv.Program(t, "ruby")
	n := newNode(t)
	n.write("modules/m/lib/puppet/type/note.rb", noteType)
	n.write("modules/m/lib/puppet/provider/note/plain.rb", noteProvider)
	n.write("changed", "old")
	n.write("removed", "gone")
	n.apply(2, `note { ['DIR/changed', 'DIR/made']: ensure => present, text => 'new' } note { 'DIR/removed': ensure => absent }`, "--modulepath=DIR/modules")
	n.write("changed", "by hand")
	n.contains(n.expect(8, "undo"), "Note[DIR/changed]: text: current_value 'by hand', and the run left 'new'")
	n.write("changed", "new")
	n.contains(n.expect(0, "undo"), "Note[DIR/made]: removing it could delete data")
	n.holds("changed", "old")
	n.holds("removed", "gone")
	n.holds("made", "new")
	n.expect(0, "undo", "1", "--allow-removal")
	if n.exists("made") {
		t.Error("--allow-removal removed nothing")
	}
}
