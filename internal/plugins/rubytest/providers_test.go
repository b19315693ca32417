package rubytest

import (
	"strings"
	"testing"

	"bunraku/internal/apply"
	"bunraku/internal/diag"
)

func TestStepThatTheEngineWouldNotCallIsRefused(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/provider/package/picky.rb":  "Puppet::Type.type(:package).provide(:picky, parent: :apt) do\n  def best_version(_); end\nend",
		"puppet/provider/package/tiny.rb":   "Puppet::Type.type(:package).provide(:tiny, parent: :dnf) { commands cmd: 'tdnf' }",
		"puppet/provider/package/ports2.rb": "Puppet::Type.type(:package).provide(:ports2, parent: :portage)",
	})
	for provider, phrase := range map[string]string{
		"picky":  "a way to override 'best_version' of the package provider 'apt' (plugin: " + n.lib("puppet/provider/package/picky.rb") + ", line: 2)",
		"tiny":   "a way to override 'cmd' of the package provider 'dnf'",
		"ports2": "the package provider 'portage' to inherit from",
	} {
		want(t, n.apply(`package { 'x': noop => true, provider => `+provider+` }`), phrase)
	}
}

func TestProviderThatInheritsFromPipNamesItsProgram(t *testing.T) {
	n := newNode(t, map[string]string{
		"pip": "#!/bin/sh\ncase $1 in --version) echo 'pip 23.0';; install) echo \"$*\" >DIR/asked;; list) [ ! -e DIR/asked ] || echo left==1.0;; esac\n",
		"puppet/provider/package/own.rb": `File.chmod(0o755, 'DIR/modules/m/lib/pip')
Puppet::Type.type(:package).provide(:own, parent: :pip) do
  has_feature :versionable
  def self.cmd; ['DIR/modules/m/lib/pip']; end
  def install; super; notice(File.read('DIR/asked')); end
end`,
	})
	want(t, n.apply(`package { 'left': ensure => '1.0', provider => own }`), "left==1.0")
}

func TestModuleProviderReplacesTheBuiltInOneOfItsName(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/provider/package/gem.rb": `Puppet::Type.type(:package).provide(:gem, parent: Puppet::Provider::Package) do
  def self.instances; []; end
  def query; end
  def install; notice('the module installs'); end
end`,
	})
	want(t, n.apply(`package { 'x': provider => gem }`), "the module installs")
}

func TestPurgeSparesSystemUsersWhateverTheDefaultProvider(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/provider/user/own.rb": "Puppet::Type.type(:user).provide(:own, parent: :useradd) { def exists?; notice('asked'); true; end }",
	})
	n.flags["noop"] = "true"
	log := n.apply(`user { 'someone': ensure => present } resources { 'user': purge => true }`)
	want(t, log, "User[someone](provider=own): asked")
	if strings.Contains(log, "User[daemon]") {
		t.Errorf("a system user would be purged:\n%s", log)
	}
}

func TestReportProcessorThatIsMissingOrRaisesIsLogged(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/reports/sour.rb": "Puppet::Reports.register_report(:sour) { def process; raise status; end }"})
	n.flags["reports"] = "sour,nowhere"
	want(t, n.apply(`notify { 'x': }`), "Report processor sour failed: changed", "no module has lib/puppet/reports/nowhere.rb")
}

func TestAResourceAPITypeIsListedWithoutItsUnsetAttributes(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/type/lamp.rb": `Puppet::ResourceApi.register_type(name: 'lamp', desc: '', attributes: {
  ensure: { type: 'Enum[present, absent]' }, name: { type: 'String', behaviour: :namevar }, colour: { type: 'Optional[String]' } })`,
		"puppet/provider/lamp/lamp.rb": `class Puppet::Provider::Lamp::Lamp; def get(_) = [{ name: 'one', ensure: 'present' }]; end`,
	})
	in, err := apply.NewInspector(t.Context(), n.settings(nil), apply.Output{Log: diag.LoggerFunc(func(diag.Entry) {})})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	found, err := in.List(t.Context(), "lamp")
	if err != nil || len(found) != 1 || found[0].Param("ensure") == nil || found[0].Param("colour") != nil {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAProviderSearchesTheMachine(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/type/survey.rb": `Puppet::Type.newtype(:survey) do
  newparam(:name)
  newproperty(:done) do
    def retrieve
      all = Puppet::Resource.indirection
      Puppet.notice("found #{[all.search('Group', gid: 0), all.search('group/daemon'), all.search('group/daemon', gid: 0)].map { |some| some.map(&:title) }}")
      should
    end
  end
end`})
	want(t, n.apply(`survey { a: done => yes }`), `found [["root"], ["daemon"], []]`)
}

func TestAModuleMayDefineAFeaturesMethodItself(t *testing.T) {
	files := function(`[Puppet.features.lit?, File.write('DIR/lit', ''), Puppet.features.lit?, File.delete('DIR/lit'), Puppet.features.lit?]`)
	files["puppet/feature/lit.rb"] = `Puppet.features.add(:lit) { raise 'replaced' }
Puppet.features.meta_def('lit?') { @results[:lit] ||= File.exist?('DIR/lit') }`
	want(t, newNode(t, files).apply(`notice(m::f())`), "[false, 0, true, 1, true]")
}
