package rubytest

import "testing"

// Each result is Puppet 7.23's.
func TestASymbolPassesThroughPuppetCode(t *testing.T) {
	const begin = `$s = m::f('a') $h = {$s => $s, b => 1} `
	for code, result := range map[string]string{
		`notice("${s} ${h}", $s == 'a', $s == m::f('a'), $h['a'], $h[$s])`:                     "a {a => a, b => 1} false true  a",
		`notice($s =~ String, $s =~ Data, type($s))`:                                           "false false Runtime[ruby, 'Symbol']",
		`notice(String($s), String($h), String($s, '%p'), sprintf('%s %p', $s, $s))`:           "a {'a' => 'a', 'b' => 1} 'a' a :a",
		`notice([m::f('b'), $s].sort)`:                                                         "[a, b]",
		`$all = $h + {c => 2} notice(inline_template('<%= @all.to_yaml.inspect %>'))`:          `"---\n:a: :a\nb: 1\nc: 2\n"`,
		`define d($p) { notice(inline_template('<%= @p[:a].inspect %>')) } d { x: p => $h }`:   ":a",
		`inline_template('<% @h[:c] = :d %>') notice(inline_template('<%= @h.inspect %>'))`:    `{:a=>:a, "b"=>1, :c=>:d}`,
		`create_resources(notify, {x => {m::f('message') => [$s]}})`:                           "a",
		`notify { x: * => {m::f('message') => Deferred('m::f', [Deferred('join', [[$s]])])} }`: "a",
	} {
		t.Run("", func(t *testing.T) {
			want(t, interpreted(t, function(`args[0].to_sym`)).withoutRuby(begin+code), ": "+result+"\n")
		})
	}
}
