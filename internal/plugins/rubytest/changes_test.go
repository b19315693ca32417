package rubytest

import "testing"

// changers has functions of both APIs that change what they are given, or look up.
func changers(t *testing.T, first string) *node {
	t.Helper()
	change := first + `; args.each { |arg| arg.is_a?(Hash) ? arg['new'] = 'x' : arg << 'x' }; nil`
	return interpreted(t, function(change), map[string]string{
		"puppet/parser/functions/old.rb":  `Puppet::Parser::Functions.newfunction(:old) { |args| ` + change + ` }`,
		"puppet/parser/functions/look.rb": `Puppet::Parser::Functions.newfunction(:look) { |args| ` + first + `; lookupvar(args[0]) << 'x' }`,
		"puppet/functions/m/via.rb":       `Puppet::Functions.create_function(:'m::via') { def via(name, arg) = call_function(name, arg) }`,
	})
}

// Each result is Puppet 7.23's.
func TestAFunctionsChangeShowsInLaterCode(t *testing.T) {
	for code, result := range map[string]string{
		`$v = [] m::f($v)`: "[x]",
		`$v = {k => [[1], [2]], j => {}} $k = j m::f($v['k'][-1], $v[$k])`:                         "{k => [[1], [2, x]], j => {new => x}}",
		`$k = j $v = "${k}!" $v.m::f`:                                                              "j!x",
		`$v = [[1], [2]] m::f([], *$v)`:                                                            "[[1, x], [2, x]]",
		`$v = [[1], [2]] m::f($v[0, 1], $v + [])`:                                                  "[[1], [2]]",
		`$s = 'j!' $l = [1] old($l, $s) $v = [$l, $s]`:                                             "[[1], j!]",
		`$a = [] $v = $a m::f($a)`:                                                                 "[x]",
		`$v = [] $a = $v $b = $a m::f($b)`:                                                         "[x]",
		`$v = [] $w = [] $a = true ? { true => $v, default => $w } m::f($a)`:                       "[x]",
		`$v = [] $w = [] $a = false ? { true => $v, default => $w } m::f($a)`:                      "[]",
		`$v = [] $a = if false { [] } elsif true { 1 ? { 1 => ($v) } } m::f($a)`:                   "[x]",
		`$v = [] $a = if true { $b = if true { $v }; [] } m::f($a)`:                                "[]",
		`$w = [] $v = case 1 { 2: { [] } default: { $w } } m::f($w)`:                               "[x]",
		`$v = {k => []} $a = unless false { $v[k] } m::f($a)`:                                      "{k => [x]}",
		`$v = [] $a = $b = $v m::f($a)`:                                                            "[x]",
		`$a = [] $v = [] $b = $a m::f($b)`:                                                         "[]",
		`$h = {k => [1]} $v = $h $a = $h['k'] m::f($a)`:                                            "{k => [1, x]}",
		`$v = [[1]] $v.each |$i| { $j = $i m::f($j) }`:                                             "[[1, x]]",
		`$v = [1] with() || { $v = $v m::f($v) }`:                                                  "[1, x]",
		`$v = [1] class c { $a = $v $v = [2] m::f($v) } include c`:                                 "[1]",
		`class c($p = []) {} include c class e { $l = $c::p m::f($l) } include e $v = Class[c][p]`: "[x]",
		`$v = [1] m::via('old', $v)`:                                                               "[1]",
		`$v = [1] look('v') look('::v')`:                                                           "[1, x, x]",
		`function own($p) { m::f($p) } $v = [1] own($v)`:                                           "[1, x]",
		`$v = [[1]] $v.each |$i| { m::f($i) }`:                                                     "[[1, x]]",
		`$v = [1] with($v) |$i| { m::f($i) }`:                                                      "[1, x]",
		`$v = {a => [1]}.filter |$pair| { m::f($pair[1]) true }`:                                   "{a => [1, x]}",
		`$v = [[1], [2]] $v.each |$i| { m::f($v) m::f($i) break() }`:                               "[[1, x], [2], x]",
		`$v = [1] class c($p) { m::f($p) } class { c: p => $v }`:                                   "[1]",
		`$v = {a => [1]} $v.each |$k, $i| { inline_template('<% @i << @k %>') }`:                   "{a => [1, a]}",
	} {
		t.Run("", func(t *testing.T) { want(t, changers(t, "nil").withoutRuby(code+` notice($v)`), ": "+result+"\n") })
	}
}

func TestAChangeIsMadeOnceIfTheFunctionMovesToRuby(t *testing.T) {
	n := changers(t, `$calls = $calls.to_i + 1; `+needsRuby+` if $calls == 4`)
	want(t, n.bothWays(`$v = [] m::f($v) m::f($v) look('v') m::f($v) notice($v)`), ": [x, x, x, x]\n")
	want(t, n.bothWays(`$v = [] look('v') look('v') m::f($v) look('v') notice($v)`), ": [x, x, x, x]\n")
}

func TestATemplatesChangeToALargeValueShowsAfterManyReadings(t *testing.T) {
	n := interpreted(t)
	want(t, n.bothWays(`$h = Hash(Integer[1, 300].map |$i| { ["key${i}", [$i]] })
notice(Integer[1, 5].map |$i| { inline_template('<% @h["key1"] << @i if @i == 4 %><%= @h["key1"].join %>') }, $h[key1])`), "[1, 1, 1, 14, 14] [1, 4]")
}
