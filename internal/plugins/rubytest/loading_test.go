package rubytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings/setting"
	"bunraku/internal/value"
)

func TestInstalledPuppetIsNeverLoaded(t *testing.T) {
	n := newNode(t, function(`
    $LOAD_PATH.unshift('DIR/modules/m/lib/installed')
    Gem.name
    %w[puppet puppet.rb facter puppet/type puppet/util/windows facter/framework hiera].map do |name|
      [-> { require name }, -> { Kernel.require name }].map { |way| begin; way.call; 'ours'; rescue LoadError; 'none'; end }.uniq
    end.flatten + $LOADED_FEATURES.grep(%r{/(puppet|facter|hiera)(/|\.rb)}).grep_v(%r{/modules/m/lib/puppet/})`))
	for _, name := range []string{"puppet", "facter", "hiera", "puppet/type", "puppet/util/windows", "facter/framework"} {
		n.write("installed/"+name+".rb", "raise 'the installed copy was loaded'")
	}
	want(t, n.apply(`notice(m::f())`), "[ours, ours, ours, ours, none, none, none]")
}

func TestGemsAreLoadedOnlyWhenNeeded(t *testing.T) {
	n := newNode(t, function(`before = Object.autoload?(:Gem); require 'matrix'; [before, Object.autoload?(:Gem), Matrix[[2]].det]`))
	want(t, n.apply(`notice(m::f())`), "[rubygems, , 2]")
}

// Each part of the library is required in a fork in which nothing else has been, since that is when autoloading can get in its way.
func TestAnyPartOfRubysLibraryMayBeRequiredFirst(t *testing.T) {
	n := newNode(t, function(`args.select do |name|
      pid = fork do
        require name
        [YAML, Psych, JSON, Logger::Severity, Net::HTTP, URI::HTTP].to_s.then { |text| text.to_yaml.to_json }
        Process.kill('KILL', Process.pid)
      end
      !Process.wait2(pid).last.signaled?
    end`))
	want(t, n.apply(`notice(failed, m::f(psych, 'psych/parser', yaml, 'yaml/store', 'logger/severity', 'json/ext', 'net/protocol', 'uri/generic',
		'digest/sha2', 'cgi/escape', rubygems, 'open-uri'))`), ": failed []\n")
}

func TestBytesAndKeysSurvive(t *testing.T) {
	n := newNode(t, function(`[args[0] == { 1 => "é\0", [nil] => -2**63, 'f' => 0.1 }, "\xFF" * 100_000]`))
	log := n.apply(`$r = m::f({ 1 => "é\u{0}", [undef] => -9223372036854775807 - 1, f => 0.1 }) file { 'DIR/out': content => $r[1] } notice($r[0])`)
	want(t, log, "Scope(Class[main]): true")
	if text, err := os.ReadFile(filepath.Join(n.dir, "out")); string(text) != strings.Repeat("\xff", 100_000) {
		t.Errorf("got %d other bytes (%v)\n%s", len(text), err, log)
	}
}

func TestProfileSaysWhatRanInRubyAndWhy(t *testing.T) {
	n := newNode(t, function(`1`))
	want(t, n.apply(`m::f() m::f() inline_template('<%= ObjectSpace.name %>')`),
		"Ruby ran the function m::f ("+n.lib("puppet/functions/m/f.rb")+"), because twins are off: 2 calls",
		"Ruby ran the template at (file: site.pp, line: 1), because ")
}

// compile returns the error of compiling with an interpreter.
func (n *node) compile(ruby, manifest string) error {
	return n.compileWith(value.NewHash(0), ruby, manifest)
}

func (n *node) compileWith(known *value.Hash, ruby, manifest string) error {
	quiet := diag.LoggerFunc(func(diag.Entry) {})
	site, err := compile.NewSite(n.settings(map[string]string{"ruby": ruby}), quiet)
	if err != nil {
		return err
	}
	session, err := site.Session(n.t.Context(), compile.Node{Facts: facts.FromHash(known)}, quiet)
	if err != nil {
		return err
	}
	defer session.Close()
	_, err = session.Compile(&diag.Source{Text: manifest})
	return err
}

func TestCachedSchemaLastsUntilItsFilesChange(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet_x/names.rb": "NAMES = %i[number protocol]",
		"puppet/type/port.rb": `require 'puppet_x/names'
Puppet::Type.newtype(:port) do
  NAMES.each { |name| newparam(name, namevar: true) }
  def self.title_patterns; [[%r{\A(\d+)/(\w+)\z}, [[:number], [:protocol]]]]; end
end`,
	})
	const manifest = `port { '53/udp': }`
	eachEntry := func(change func(path string, text []byte) error) func() {
		return func() {
			paths, _ := filepath.Glob(filepath.Join(n.settings(nil).String(setting.VarDir), "ruby_types", "*.json"))
			for _, path := range paths {
				text, err := os.ReadFile(path)
				if err == nil {
					err = change(path, text)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	for _, change := range []func(){
		func() {},
		func() { n.write("puppet_x/names.rb", "NAMES = %i[protocol number]") },
		func() { n.write("puppet/provider/port/new.rb", "Puppet::Type.type(:port).provide(:new)") },
		eachEntry(func(path string, text []byte) error {
			return os.WriteFile(path, []byte(strings.Replace(string(text), `"format":1`, `"format":99`, 1)), 0o644)
		}),
		eachEntry(func(path string, _ []byte) error { return os.Chmod(path, 0o666) }),
	} {
		change()
		if err := n.compile("no-such-ruby", manifest); err == nil || !strings.Contains(err.Error(), "needs Ruby") {
			t.Fatalf("a stale schema was used: %v", err)
		}
		for _, ruby := range []string{"ruby", "no-such-ruby"} {
			if err := n.compile(ruby, manifest); err != nil {
				t.Fatalf("with %s: %v", ruby, err)
			}
		}
	}
	err := n.compile("no-such-ruby", manifest+` port { '1/x': number => '53', protocol => udp }`)
	if err == nil || !strings.Contains(err.Error(), "Cannot alias") {
		t.Errorf("the cached title pattern found no duplicate: %v", err)
	}
}

func TestATypeGivesRubyItsMembers(t *testing.T) {
	n := newNode(t, function(`args.map { |type| type.each.to_a }`))
	want(t, n.apply(`type Role = Enum[b, a] notice(m::f(Role, Enum[x], Integer[1, 3]))`), "[[a, b], [x], [1, 2, 3]]")
	want(t, n.apply(`type Name = String notice(m::f(Name))`), "stopped: ", "does not have the method each of Name")
}

func TestASchemaThatDependsOnMoreThanItsCodeIsNotCached(t *testing.T) {
	for code, cached := range map[string]bool{
		`File.join(__dir__, 'x') && JSON.parse('[]')`:         true,
		`YAML.load_file('DIR/modules/m/lib/names.yaml')`:      false,
		`File.exist?('DIR/marker')`:                           false,
		`Dir.glob('DIR/*')`:                                   false,
		`ENV['MORE']`:                                         false,
		`Gem::Version.new('1'); require 'ipaddr'`:             true,
		`Facter.to_hash`:                                      false,
		`Facter.add(:a) { setcode { 1 } }; Facter.value(:a)`:  false,
		`Puppet[:certname]`:                                   false,
		`system('true')`:                                      false,
		`require 'puppet_x/reader'`:                           false,
		`begin; require 'no_such_gem'; rescue LoadError; end`: false,
	} {
		t.Run(code, func(t *testing.T) {
			n := newNode(t, map[string]string{
				"names.yaml":                    "[]",
				"puppet_x/reader.rb":            "NAMES = File.read('DIR/modules/m/lib/names.yaml')",
				"puppet/type/knob.rb":           "Puppet::Type.newtype(:knob) do\n  newparam(:name)\n  " + code + "\nend",
				"puppet/provider/knob/plain.rb": "Puppet::Type.type(:knob).provide(:plain) { confine true: File.exist?('/') }",
			})
			if err := n.compile("ruby", `knob { 'x': }`); err != nil {
				t.Fatal(err)
			}
			if err := n.compile("no-such-ruby", `knob { 'x': }`); (err == nil) != cached {
				t.Errorf("without Ruby the second compile gives %v", err)
			}
		})
	}
}

func TestASchemaIsCachedForTheFactsThatItRead(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/type/knob.rb": `Puppet::Type.newtype(:knob) do
  newparam(:name)
  newparam(:zone) if Facter.value(:kernel) == 'SunOS'
end`})
	for _, step := range []struct{ kernel, ruby, problem string }{
		{"Linux", "ruby", "zone"}, {"Darwin", "no-such-ruby", "needs Ruby"}, {"Darwin", "ruby", "zone"},
		{"Linux", "no-such-ruby", "zone"}, {"Darwin", "no-such-ruby", "zone"},
		{"SunOS", "ruby", "<nil>"}, {"SunOS", "no-such-ruby", "<nil>"}, {"Linux", "no-such-ruby", "needs Ruby"},
	} {
		known := value.NewHash(1).SetField("kernel", value.String(step.kernel))
		err := n.compileWith(known, step.ruby, `knob { 'x': zone => 1 }`)
		if !strings.Contains(fmt.Sprint(err), step.problem) {
			t.Fatalf("%v gives %v", step, err)
		}
	}
}

func TestAProvidersHelperCountsOnlyForTypesThatUseIt(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet_x/m/util.rb":            "MORE = ENV['MORE']",
		"puppet/type/knob.rb":           "require 'puppet/util'; Puppet::Type.newtype(:knob) { newparam(:name) }",
		"puppet/provider/knob/plain.rb": "require 'puppet_x/m/util'; Puppet::Type.type(:knob).provide(:plain)",
		"puppet/type/dial.rb":           "require_relative '../../puppet_x/m/util'; Puppet::Type.newtype(:dial) { newparam(:name) }",
	})
	if err := n.compile("ruby", `knob { 'x': } dial { 'x': }`); err != nil {
		t.Fatal(err)
	}
	if err := n.compile("no-such-ruby", `knob { 'x': }`); err != nil {
		t.Error(err)
	}
	if n.compile("no-such-ruby", `dial { 'x': }`) == nil {
		t.Error("a type that reads the environment was cached")
	}
}

func TestVendoredModulesGivePluginsAndNoClasses(t *testing.T) {
	n := newNode(t, map[string]string{
		"vendor/v/lib/puppet/type/flag.rb": "Puppet::Type.newtype(:flag) { newparam(:name) }",
		"vendor/v/lib/puppet/type/host.rb": "raise 'the native type comes first'",
		"vendor/v/lib/facter/v.rb":         "Facter.add(:vendored) { setcode { 'fact' } }",
		"vendor/v/manifests/init.pp":       "class v { }",
	})
	n.flags["vendormoduledir"] = n.lib("vendor")
	want(t, n.apply(`flag { 'x': } host { 'h': ip => '192.0.2.1', target => 'DIR/hosts' } notice($facts['vendored'], defined('v'))`),
		"fact false", "Host[h]/ensure: created")
}

func TestATypeNamesAnotherByItsConstant(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/type/power_line.rb": `Puppet::Type.newtype(:power_line) { newparam(:name) }`,
		"puppet/type/lamp.rb": `Puppet::Type.newtype(:lamp) do
  newparam(:name)
  validate { Puppet.notice("needs a #{Puppet::Type::Power_line.name}") }
end`,
	})
	want(t, n.apply(`lamp { 'a': }`), "needs a power_line")
}

func TestAMissingFolderOnTheLoadPathNeedsNoRuby(t *testing.T) {
	n := interpreted(t, function(`%w[../../.. ../../../../../absent/lib].map do |relative|
      dir = File.expand_path(relative, __dir__)
      $LOAD_PATH.unshift(dir) unless $LOAD_PATH.include?(dir)
      $LOAD_PATH.include?(dir)
    end << $LOAD_PATH.include?('/absent/lib')`))
	want(t, n.withoutRuby(`notice(m::f())`), "[true, true, false]")
}
