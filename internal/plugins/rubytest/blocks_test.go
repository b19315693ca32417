package rubytest

import "testing"

// wrapper counts its calls, and gives its block the argument.
var wrapper = map[string]string{"puppet/functions/m/wrap.rb": `Puppet::Functions.create_function(:'m::wrap') do
  dispatch :wrap do
    param 'Any', :data
    optional_block_param 'Callable[Any]', :block
  end
  def wrap(data)
    @calls = @calls.to_i + 1
    ` + needsRuby + ` if data == 'ruby'
    "#{@calls}:#{block_given? ? yield(data) : data}"
  end
end`}

func TestOneFunctionGivesAnotherABlockWithoutRuby(t *testing.T) {
	n := interpreted(t, wrapper, function(`call_function('m::wrap', args[0]) { |v| raise ArgumentError, 'empty' if v.empty?; v.upcase }`))
	want(t, n.withoutRuby(`notice(m::f('a'), m::wrap('b'), m::f('c'))`), "1:A 2:b 3:C")
	want(t, n.apply(`m::f('')`), "stopped: ", "empty")
}

func TestAFunctionThatWasGivenABlockTakesItsStateToRuby(t *testing.T) {
	n := interpreted(t, wrapper, function(`call_function('m::wrap', args[0]) { |v| `+needsRuby+` if v == 'block'; v.upcase }`))
	for calls, results := range map[string]string{
		`m::f('a'), m::wrap('ruby'), m::f('c')`:     "1:A 2:ruby 3:C",
		`m::wrap('a'), m::f('ruby'), m::wrap('c')`:  "1:a 2:RUBY 3:c",
		`m::wrap('a'), m::f('block'), m::wrap('c')`: "1:a 2:BLOCK 3:c",
		`m::wrap('ruby'), m::f('b')`:                "1:ruby 2:B",
	} {
		want(t, n.bothWays(`notice(`+calls+`)`), results)
	}
}

func TestATemplateGivesAFunctionWithStateABlock(t *testing.T) {
	n := interpreted(t, wrapper)
	want(t, n.bothWays(`notice(inline_template('<%= scope.call_function("m::wrap", ["a"]) { |v| v.upcase } %>'), m::wrap('ruby'))`), "1:A 2:ruby")
}

func TestABlockOfTheWrongShapeIsRefused(t *testing.T) {
	n := interpreted(t, wrapper, function(`call_function('m::wrap', 1) { 2 }`))
	want(t, n.apply(`m::f()`), "stopped: ", "'m::wrap' block expects")
}
