package rubytest

import "testing"

// copiers has m::f, which counts the anchors in the YAML of its arguments, functions of the older API, and data.
func copiers(t *testing.T) *node {
	t.Helper()
	return interpreted(t, function(`args.to_yaml.count('&')`), map[string]string{
		"puppet/parser/functions/old.rb":   `Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |args| args[0] }`,
		"puppet/parser/functions/twice.rb": `Puppet::Parser::Functions.newfunction(:twice, type: :rvalue) { |args| args * 2 }`,
		"puppet/functions/m/get.rb": `Puppet::Functions.create_function(:'m::get', Puppet::Functions::InternalFunction) do
  dispatch(:get) { scope_param }
  def get(scope) = scope.findresource('Notify[n]')[:message]
end`,
		"../hiera.yaml": "version: 5\nhierarchy: [{name: a, path: a.yaml}, {name: e, lookup_key: eyaml_lookup_key, path: e.yaml}]",
		"../data/a.yaml": `m::list: [1, [2]]
m::anchors: {p: &a [1], q: *a}
m::aliases: ["%{alias('m::list')}", "%{alias('m::list')}"]
m::both: {c: [2]}
m::fresh: "%{v}"`,
		"../data/e.yaml": "m::kept: [1]\nm::both: {b: [1]}\nm::stale: '%{v}'",
	})
}

// Each count is Puppet 7.23's.
func TestYAMLHasAnchorsOnlyWherePuppetHasOneObject(t *testing.T) {
	for code, count := range map[string]string{
		`$n = m::f($h, $h)`:                               "1",
		`$n = m::f(twice($h))`:                            "0",
		`function d($p = [1]) { $p } $n = m::f(d(), d())`: "0",
		`$n = inline_template('<%= [@h, scope.function_old([@h])].to_yaml.count("&") %>')`: "0",
		`$n = m::f($h, $h + {})`:                     "1",
		`$n = m::f($h, old($h))`:                     "0",
		`$n = m::f(old([$h, $h]))`:                   "0",
		`$n = m::f($h[k], $h[k][0, 1], $h[k][0, 1])`: "0",
		`class c($p, $q) {} class { c: p => $h, q => $h } $n = m::f($h, $c::p, $c::q, $c::q)`: "1",
		`class c($p = $::h) {} include c $n = m::f($h, $c::p)`:                                "0",
		`$e = {} class c($p) {} class { c: p => [$e, $e] } $n = m::f($c::p)`:                  "0",
		`notify { n: message => $h } $n = m::f($h, Notify[n][message])`:                       "0",
		`notify { n: message => $h } $n = m::f($h, m::get())`:                                 "0",
		`$n = m::f(lookup('m::list'), lookup('m::list'))`:                                     "0",
		`$n = m::f(lookup('m::anchors'), lookup('m::aliases'))`:                               "0",
		`$n = m::f(lookup('m::kept'), lookup('m::kept'))`:                                     "1",
		`$n = m::f(lookup('m::both', Hash, deep), lookup('m::both', Hash, deep))`:             "0",
	} {
		t.Run("", func(t *testing.T) {
			want(t, copiers(t).bothWays(`$h = {k => [1]} `+code+` notice("${n} anchors")`), ": "+count+" anchors\n")
		})
	}
}

func TestEyamlKeepsItsFirstAnswerAsPuppetDoes(t *testing.T) {
	want(t, copiers(t).apply(`define d { $v = $title notice(lookup('m::fresh'), lookup('m::stale')) } d { [a, b]: }`), ": a a\n", ": b a\n")
}

func TestUndefInTheOlderAPIsResultIsNilForRubyToo(t *testing.T) {
	code := `notice(inline_template('<%= scope.function_old([[:undef, { :undef => :other }]]).inspect %>'))`
	want(t, copiers(t).withoutRuby(code), ": [nil, {nil=>:other}]\n")
}
