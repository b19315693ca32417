package rubytest

import (
	"testing"

	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/value"
)

func TestBackendsMayUseHierasErrorsAndHelper(t *testing.T) {
	n := newNode(t, function(`
    data = Puppet::Pops::Lookup::HieraConfig.symkeys_to_string({ a: [{ b: 1 }], 2 => 3 })
    raise Puppet::DataBinding::LookupError, "cannot read #{data}"`))
	want(t, n.apply(`m::f()`), `stopped: `, `cannot read {"a"=>[{"b"=>1}], 2=>3}`)
}

func TestTypesForOtherSystemsLoad(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/type/grant.rb": `require 'puppet/parameter/value_collection'
Puppet::Type.newtype(:grant) do
  newparam(:name) { validate { |name| Puppet::Parameter::ValueCollection.new.tap { |all| all.newvalues(:read) }.validate(name) } }
end`,
		"puppet/provider/grant/macos.rb": "require 'puppet/util/plist'\nPuppet::Type.type(:grant).provide(:macos)",
	})
	want(t, n.apply(`grant { 'write': }`), `Invalid value "write". Valid values are read.`)
}

func TestABackendsFileIsReadAgainWhenItChanges(t *testing.T) {
	n := newNode(t, map[string]string{
		"data.txt":      "one",
		"../hiera.yaml": "version: 5\nhierarchy: [{name: own, lookup_key: 'm::backend'}]",
		"puppet/functions/m/backend.rb": `Puppet::Functions.create_function(:'m::backend') do
  def backend(key, _options, context)
    context.not_found unless key == 'm::key'
    context.cached_file_data('DIR/modules/m/lib/data.txt') { |text| "#{text} read" }
  end
end`,
		"site.pp": `notify { lookup('m::key'): }`,
	})
	quiet := diag.LoggerFunc(func(diag.Entry) {})
	site, err := compile.NewSite(n.settings(map[string]string{"manifest": n.lib("site.pp")}), quiet)
	if err != nil {
		t.Fatal(err)
	}
	pool := compile.NewPool(site)
	defer pool.Close()
	for i, title := range []string{"one read", "one read", "three read"} {
		if i == 2 {
			n.write("data.txt", "three")
		}
		compiled, _, err := pool.Compile(t.Context(), compile.Node{Facts: facts.FromHash(value.NewHash(0))}, quiet)
		if err != nil {
			t.Fatal(err)
		}
		want(t, compiled.Resources[len(compiled.Resources)-1].Title, title)
	}
}
