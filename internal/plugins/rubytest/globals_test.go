package rubytest

import "testing"

func TestTemplatesShareGlobalVariablesWithoutRuby(t *testing.T) {
	n := interpreted(t, map[string]string{"../templates/inner.erb": `<%= $count += 1 %>`})
	want(t, n.withoutRuby(`notice(inline_template('<%= $unset.inspect %> <% $count ||= 1 %><%= scope.function_template(["m/inner.erb"]) %>'), template('m/inner.erb'))`), "nil 2 3")
}

func TestAGlobalVariableIsUnsetUntilTheChildSetsIt(t *testing.T) {
	n := interpreted(t, function(needsRuby+`; $late = 1`))
	want(t, n.bothWays(`notice(inline_template('<%= [$late, scope.call_function("m::f", []), $late] %>'))`), "[nil, 1, 1]")
}

func TestGlobalVariablesFollowCodeToTheChild(t *testing.T) {
	n := interpreted(t, function(`$seen << 'f'; `+needsRuby), map[string]string{"../templates/inner.erb": `<% $seen << @item %>`})
	const (
		begin = `['a', 'b'].each |$item| { inline_template('<% $seen ||= [] %><%= scope.function_template(["m/inner.erb"]) %>') } `
		end   = ` notice(inline_template('<%= $seen.join %>'))`
	)
	for middle, seen := range map[string]string{
		`m::f()`: "abf",
		`inline_template('<% $seen << "t"; ` + needsRuby + ` %>')`:                                                  "abt",
		`inline_template('<% $seen << "t"; scope.call_function("m::f", []) %>')`:                                    "abtf",
		`inline_template('<% scope.call_function("m::f", []); $seen << "t" %>')`:                                    "abft",
		`inline_template('<% $seen << "t" %><%= rand %>') m::f()`:                                                   "abtf",
		`inline_template('<% $seen << "t" %><%= Time.now.to_f %>') m::f()`:                                          "abtf",
		`$l = [] inline_template('<% $seen << "t"; @l << 1 %>') inline_template('<% @l << 2 %>') m::f() notice($l)`: "abtf",
	} {
		want(t, n.bothWays(begin+middle+end), ": "+seen+"\n")
	}
}

func TestFunctionsShareGlobalVariablesWithoutRuby(t *testing.T) {
	n := interpreted(t, function(`$same = $words = [*$words, *args, :end]; $same.size`))
	want(t, n.withoutRuby(`notice(m::f('a'), m::f('b'), inline_template('<%= $words %>'))`), `2 4 ["a", :end, "b", :end]`)
	want(t, n.bothWays(`notice(m::f('a'), inline_template('<% `+needsRuby+` %><%= $words %>'), m::f('b'))`), `2 ["a", :end] 4`)
}

func TestGlobalVariablesKeepWhatTheyShareOnTheirWayToRuby(t *testing.T) {
	const later = `<% ` + needsRuby + `; $a << "x" %><%= [$a, $b] %>`
	for first, result := range map[string]string{
		`$a = $b = []`:        `[["x"], ["x"]]`,
		`$a = +""; $b = [$a]`: `["x", ["x"]]`,
		`$a = +""; $b = {1 => $a, 3 => [$a, +"", $a]}`: `["x", {1=>"x", 3=>["x", "", "x"]}]`,
		`$a = $b = +""`:                  `["x", "x"]`,
		`$a = []; $b = {1 => $a}`:        `[["x"], {1=>["x"]}]`,
		`$a = []; $b = [:undef, 1..2]`:   `[["x"], [:undef, 1..2]]`,
		`$b = Hash.new([]); $a = $b[:k]`: `[["x"], {}]`,
	} {
		t.Run("", func(t *testing.T) {
			want(t, interpreted(t, function(first+`; nil`)).bothWays(`m::f() notice(inline_template('`+later+`'))`), result)
		})
	}
}

func TestAFunctionWithStateCountsInAGlobalVariableOnce(t *testing.T) {
	n := interpreted(t, function(`@calls = @calls.to_i + 1 if args[0]; $count = $count.to_i + 1 if args[1]; `+needsRuby+` if args[2]; [@calls, $count]`))
	want(t, n.bothWays(`m::f(true, true) notice(m::f(true, true, true))`), "[2, 2]")
	want(t, n.bothWays(`m::f(true) m::f(false, true) notice(m::f(true, true, true))`), "[2, 2]")
	want(t, n.bothWays(`m::f(false, true) m::f(true) notice(m::f(true, true, true))`), "[2, 2]")
}

func TestAFunctionThatDefinesMethodsAsItRunsMayUseGlobalVariables(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/functions/m/f.rb": `module Tally
  def self.next = (def self.step = 1; $count = $count.to_i + step)
end
Puppet::Functions.create_function(:'m::f') { def f(*args) = (` + needsRuby + ` if args[0]; Tally.next) }`})
	const calls = `notice(m::f(), inline_template('<%= $count *= 10 %>'), m::f(), inline_template('<%= $count *= 10 %>'), `
	want(t, n.withoutRuby(calls+`m::f())`), "1 10 11 110 111")
	want(t, n.bothWays(calls+`m::f(true))`), "1 10 11 110 111")
	want(t, n.bothWays(calls+`inline_template('<% `+needsRuby+` %><%= $count %>'), m::f())`), "1 10 11 110 110 111")
}

func TestALambdaThatNeedsRubySeesTheGlobalVariablesOfItsCaller(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/functions/m/f.rb": `Puppet::Functions.create_function(:'m::f') do
  dispatch(:f) { block_param }
  def f = ($mark = 'set'; yield)
end`})
	want(t, n.bothWays(`notice(m::f() || { inline_template('<% `+needsRuby+` %><%= $mark %>') })`), ": set\n")
}
