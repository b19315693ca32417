package applytest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

// Every secret begins with sesame. N stands for the number of the run.
const withSecrets = `
	$secret = Sensitive('sesame-N')
	file { 'DIR/d': ensure => directory }
	file { 'DIR/d/whole': content => $secret }
	file { 'DIR/d/deferred': content => Deferred('inline_epp', ['<%= $s %>', { s => $secret }]) }
	file { 'DIR/d/link': ensure => link, target => Sensitive('/sesame-N') }
	file { 'DIR/d/lines': ensure => file }
	file_line { 'secret': path => 'DIR/d/lines', line => Sensitive('key=sesame-N'), match => '^key=' }
	file_line { 'plain': path => 'DIR/d/lines', line => 'run=N', match => '^run=' }
	ini_setting { 'plain': path => 'DIR/d/ini', section => 'a', setting => 'run', value => 'N' }
	ini_setting { 'secret': path => 'DIR/d/ini', section => 'a', setting => 'key', value => $secret }
	concat { 'DIR/d/joined': } concat_fragment { 'secret': target => 'DIR/d/joined', content => $secret }
	config_template { 'DIR/d/merged': content => "[a]\n", config_type => ini, config_overrides => { a => { key => $secret } } }
	host { 'web': ip => '10.0.0.N', comment => $secret, target => 'DIR/d/hosts' }
	note { 'DIR/note': ensure => present, text => $secret }
	notify { 'told': message => $secret }
	exec { 'use': command => '/bin/true', environment => [Sensitive('KEY=sesame-N')], refreshonly => true, subscribe => File['DIR/d/whole'] }`

func TestAPlantedSecretIsInNoRecord(t *testing.T) {
	testenv.Program(t, "ruby")
	n := newNode(t)
	n.write("modules/m/lib/puppet/type/note.rb", noteType)
	n.write("modules/m/lib/puppet/provider/note/plain.rb", noteProvider)
	for _, name := range []string{"stdlib", "concat", "inifile"} {
		n.must(os.Symlink(filepath.Join(testenv.Modulepath(t), name), n.path("modules/"+name)))
	}
	const modules = "--modulepath=DIR/modules"
	n.apply(2, strings.ReplaceAll(withSecrets, "N", "1"), modules)
	n.apply(2, strings.ReplaceAll(withSecrets, "N", "2"), modules)
	// Later code, which no longer says that anything is a secret, replaces and removes what held one.
	n.apply(2, `
		file { 'DIR/d/whole': content => 'open' }
		file { 'DIR/d/link': ensure => link, target => '/open' }
		ini_setting { 'secret': path => 'DIR/d/ini', section => 'a', setting => 'key', value => 'open' }
		host { 'web': ip => '10.0.0.3', comment => 'open', target => 'DIR/d/hosts' }`, modules)
	n.apply(2, `file { 'DIR/d': ensure => absent, force => true }`)
	shown := n.expect(0, "undo")
	for _, run := range []string{"1", "2", "3", "4", "5"} {
		shown += n.expect(0, "history", run, "--format=json")
	}
	for line := range strings.Lines(n.records() + shown) {
		if strings.Contains(line, "sesame") {
			t.Errorf("a secret in %.400s", line)
		}
	}
}

func TestASecretThatHoldsAnotherIsHiddenWhole(t *testing.T) {
	n := newNode(t)
	n.write("hosts", "10.0.0.1 web # sesame-longer\n")
	n.apply(2, `
		file { 'DIR/short': content => Sensitive('sesame') }
		file { 'DIR/long': content => Sensitive('sesame-longer') }
		host { 'web': ip => '10.0.0.1', comment => 'open', target => 'DIR/hosts' }`)
	if records := n.records(); strings.Contains(records, "longer") || !strings.Contains(records, "changed '[redacted]' to 'open'") {
		t.Errorf("the records are %s", records)
	}
}

func TestALinkToASecretIsRemovedOnlyIfItIsAsTheRunLeftIt(t *testing.T) {
	n := newNode(t)
	relink := func(target string) {
		n.must(os.Remove(n.path("link")))
		n.must(os.Symlink(target, n.path("link")))
	}
	n.apply(2, `file { 'DIR/link': ensure => link, target => Sensitive('/sesame') }`)
	relink("/by-hand")
	n.expect(8, "undo")
	relink("/sesame")
	n.expect(0, "undo")
	_, err := os.Lstat(n.path("link"))
	if err == nil || strings.Contains(n.records(), "sesame") {
		t.Errorf("the link stays, or its target is in %s", n.records())
	}
}
