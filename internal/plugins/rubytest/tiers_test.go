package rubytest

import (
	"maps"
	"strings"
	"testing"
)

// needsRuby is a statement that the interpreter declines.
const needsRuby = "Thread.current"

// interpreted is newNode with the default settings.
func interpreted(t *testing.T, files ...map[string]string) *node {
	t.Helper()
	all := map[string]string{}
	for _, some := range files {
		maps.Copy(all, some)
	}
	n := newNode(t, all)
	delete(n.flags, "twins")
	return n
}

// notices returns what a log says, without the lines that tell of time.
func notices(log string) string {
	var said []string
	for line := range strings.Lines(log) {
		if !strings.Contains(line, "PROFILE") && !strings.Contains(line, " seconds") {
			said = append(said, line)
		}
	}
	return strings.Join(said, "")
}

// bothWays requires the same log with the interpreter as with Ruby alone, and returns the first.
func (n *node) bothWays(manifest string) string {
	n.t.Helper()
	log := n.apply(manifest)
	n.flags["twins"] = "false"
	inRuby := n.apply(manifest)
	delete(n.flags, "twins")
	if notices(log) != notices(inRuby) {
		n.t.Errorf("with the interpreter:\n%s\nin Ruby alone:\n%s", notices(log), notices(inRuby))
	}
	return log
}

func (n *node) withoutRuby(manifest string) string {
	n.t.Helper()
	log := n.bothWays(manifest)
	if strings.Contains(log, "Ruby ran") {
		n.t.Errorf("Ruby was started:\n%s", log)
	}
	return log
}

func TestDispatchBecomesOurOwnSignatures(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/functions/m/f.rb": `Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do
  local_types { type 'Tree = Variant[Integer, Array[Tree]]' }
  dispatch :tree do
    param 'Array[Tree]', :tree
    optional_block_param 'Callable[1, 1]', :block
    return_type 'Array[Integer]'
  end
  dispatch :variable do
    param 'String', :name
    scope_param
    repeated_param 'Integer', :more
  end
  argument_mismatch(:refuse) { param 'Float', :number }
  def tree(tree, &block) = tree.flatten.map(&(block || :itself))
  def variable(name, scope, *more) = [scope[name], more]
  def refuse(number) = "takes no #{number}"
end`})
	want(t, n.withoutRuby(`$v = 1 notice(m::f([1, [2]]), m::f([1, [2]]) |$x| { $x * 2 }, m::f('v', 2, 3))`), "[1, 2] [2, 4] [1, [2, 3]]")
	want(t, n.withoutRuby(`m::f(1.5)`), "'m::f' takes no 1.5")
	want(t, n.withoutRuby(`m::f(true)`), "expects one of:", "(String name, Integer more*)")
	want(t, n.withoutRuby(`m::f([1]) |$x| { 'a' }`), "value returned from function 'tree' has wrong type")
	want(t, n.withoutRuby(`function g() { m::f([1, 2]) |$x| { return($x) } 0 } notice(g())`), "Scope(Class[main]): 1")
}

func TestPuppetsHelpersNeedNoRuby(t *testing.T) {
	n := interpreted(t, function(`[
      Puppet::Util::Yaml.safe_load(''), Puppet::Util::Yaml.safe_load("- &a 1\n- *a"), Puppet::Util::Json.load('[1]'),
      (Puppet::Util::Yaml.safe_load(':a') rescue $!.class.name), Puppet::FileSystem.read_preserve_line_endings(__FILE__).lines.size,
      Puppet::FileSystem.exist?('/no/such'), Puppet::Pops::Types::PBinaryType::Binary.from_binary_string('a'),
      Puppet::Pops::Lookup::HieraConfig.symkeys_to_string([{ a: { b: 1 } }])[0]['a'].key?('b'),
      Puppet::Util::Package.versioncmp('1.10', '1.9'), Puppet::Util.deterministic_rand(7, 100), Puppet[:strict] == :warning,
      Puppet::Util.absolute_path?('C:/x', :windows), Puppet::Module.find('m').name, Puppet::Parser::Files.find_file('m/none'),
      Puppet::Resource.type_and_title('foo::bar[x]', nil), Facter.value(:kernel) == closure_scope['facts']['kernel']]`))
	want(t, n.withoutRuby(`notice(m::f())`), "[false, [1, 1], [1], Puppet::Util::Yaml::YamlLoadError, 12, false, YQ==, true, 1, 47, true, true, m, , [Foo::Bar, x], true]")
}

func TestAnErrorInTheInterpreterNamesItsPlace(t *testing.T) {
	n := interpreted(t, function(`args[0] ? raise(Puppet::ParseError, 'trouble') : call_function('fail', 'inner')`))
	want(t, n.withoutRuby(`m::f(true)`), "trouble (file: site.pp, line: 1", "Raised at "+n.lib("puppet/functions/m/f.rb")+":3")
	want(t, n.withoutRuby(`m::f(false)`), "inner (file: site.pp, line: 1")
	want(t, n.apply(`inline_template("one\n<% @nothing.each { } %>")`), "undefined method `each' for nil:NilClass (line 2 of the template)")
}

func TestTheLimitsHoldInAFunction(t *testing.T) {
	n := interpreted(t, function(`loop { }`))
	want(t, n.apply(`m::f()`), "takes too many steps: the limit max_steps", "m/f.rb:3")
}

func TestASymbolIsItselfInOtherRubyCode(t *testing.T) {
	n := interpreted(t, function(`return args[0] unless args.empty?
    [call_function('lookup', 'none', nil, nil, :none) == :none, call_function('m::f', :a) == :a, call_function('upcase', :b), :c]`))
	want(t, n.withoutRuby(`notice(String(m::f(), '%p'))`), "[true, true, 'B', 'c']")
}

func TestWhatADeclinedCallAskedIsNotDoneTwice(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/parser/functions/once.rb": `Puppet::Parser::Functions.newfunction(:once, type: :rvalue) do |_|
  seen = [exist?('made'), !findresource('Notify[made]').nil?]
  setvar('made', 1)
  function_create_resources(['notify', { 'made' => {} }])
  Puppet.warning('only once')
  seen << exist?('made')
  ` + needsRuby + `
  seen << !findresource('Notify[made]').nil?
end`})
	log := n.bothWays(`notice(once())`)
	want(t, log, "[false, false, true, true]", "Ruby ran the function once", "because it uses the constant Thread (", "once.rb:7)")
}

func TestABlockIsNotCalledTwice(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/functions/m/f.rb": `Puppet::Functions.create_function(:'m::f') do
  dispatch(:f) { block_param }
  def f = [yield(1), ` + needsRuby + ` && yield(2)]
end`})
	want(t, n.bothWays(`notice(m::f() |$i| { notify { "n${i}": } $i })`), "[1, 2]")
}

func TestADeclinedTemplateRepeatsNothingOfThoseInsideIt(t *testing.T) {
	n := interpreted(t, map[string]string{"../templates/inner.erb": `<% scope.call_function('notice', ['inner']); @list << 2 %><%= @list %>`})
	log := n.bothWays(`$list = [1]
notice(inline_template('<%= [@late] %><% scope.setvar("late", 1) %><%= scope.function_template(["m/inner.erb"]) %><% ` + needsRuby + ` %><%= [@late] %>'), $list)`)
	want(t, log, "[nil][1, 2][nil] [1, 2]")
}

func TestATemplateReachesItsScope(t *testing.T) {
	n := interpreted(t, map[string]string{"../templates/inner.erb": `<%= @n %> <%= scope['v'].inspect %>`})
	for template, text := range map[string]string{
		`<%= [has_variable?("n"), has_variable?(:none), scope.to_hash["n"], scope.to_hash.key?("none")] %>`:   "[true, false, 3, false]",
		`<%= @secret %> <%= @secret.unwrap %> <%= [@secret] %>`:                                               "Sensitive [value redacted] pw [#<Sensitive [value redacted]>]",
		`<% @n = 9; scope.setvar("v", []); scope["v"] << 1 %><%= scope.function_template(["m/inner.erb"]) %>`: "3 [1]",
		`<%= @facts["kernel"] == scope["::kernel"] %> <%= instance_variables.grep(/@sec/) %>`:                 "true [:@secret]",
		`<%= (scope.call_function("fail", ["bad"]) rescue $!.class) %> <%= classes.size %>`:                   "Puppet::PreformattedError",
	} {
		want(t, n.withoutRuby(`$n = 3 $secret = Sensitive('pw') notice(inline_template('`+template+`'))`), text)
	}
}

func TestATemplatesChangeShowsInLaterCode(t *testing.T) {
	n := interpreted(t)
	want(t, n.withoutRuby(`$h = {b => [1], a => 2} $s = 'x' notice(inline_template('<% @h["b"] << 2; @s << "y" %>'), $h, $s)`), "{b => [1, 2], a => 2} xy")
}

func TestAFunctionTakesItsStateToTheChild(t *testing.T) {
	n := interpreted(t, function(`@seen ||= []; @seen << call_function('notice', args[0]).to_s + args[0]; `+needsRuby+` if args[0] == 'c'; @seen.join`))
	want(t, n.bothWays(`notice(['a', 'b', 'c', 'd'].map |$x| { m::f($x) })`), "[a, ab, abc, abcd]", "Ruby ran the function m::f")
}

func TestFunctionsThatShareAFileMoveTogether(t *testing.T) {
	counting := func(name, more string) map[string]string {
		return map[string]string{"puppet/functions/m/" + name + ".rb": `require 'puppet_x/m/counter'
Puppet::Functions.create_function(:'m::` + name + `') { def ` + name + `; ` + more + `; PuppetX::Counter.next; end }`}
	}
	n := interpreted(t, counting("plain", "nil"), counting("odd", needsRuby), function("0"), map[string]string{
		"puppet_x/m/counter.rb": `module PuppetX; module Counter; def self.next = (@n = @n.to_i + 1); end; end`,
	})
	log := n.bothWays(`notice([m::plain(), m::plain(), m::odd(), m::plain(), m::f()])`)
	want(t, log, "[1, 2, 3, 4, 0]")
	if strings.Contains(log, "Ruby ran the function m::f") {
		t.Errorf("a function that shares nothing has moved:\n%s", log)
	}
}

func TestAFunctionAddsADefaultForEveryTypeWithoutRuby(t *testing.T) {
	const method = `lookupdefaults(type)
  given = Puppet::Parser::Resource::Param.new(:name => :loglevel, :value => level, :source => source)
  @defaults[type][:loglevel] = given
  super(type).merge(loglevel: given)
end`
	n := interpreted(t, map[string]string{
		"puppet/functions/m/loud.rb": `Puppet::Functions.create_function(:'m::loud', Puppet::Functions::InternalFunction) do
  dispatch(:loud) { scope_param }
  def loud(scope)
    def scope.level = 'warning'
    def scope.` + method + `
  end
end`,
		"puppet/parser/functions/louder.rb": `Puppet::Parser::Functions.newfunction(:louder) { |_| class << self; def level = 'err'; def ` + method + `; end }`,
	})
	log := n.withoutRuby(`class a { notify { 'before': } m::loud() notify { 'after': } include b }
class b { louder() notify { 'inner': } }
include a
notify { 'outside': }
notice([Notify['before'][loglevel], Notify['after'][loglevel], Notify['inner'][loglevel], Notify['outside'][loglevel]].join(' '))`)
	want(t, log, "warning err \n")
}

func TestTheScopeKeepsNoVariablesOfAFunctionInTheInterpreter(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/parser/functions/keeps.rb": `Puppet::Parser::Functions.newfunction(:keeps, type: :rvalue) { |_| @kept = 1 }`})
	want(t, n.bothWays(`notice(keeps())`), "Ruby ran the function keeps")
}

func TestStateThatRubyCannotRepeatIsAnError(t *testing.T) {
	n := interpreted(t, function(`@secret ||= SecureRandom.hex; `+needsRuby+` if args[0]; @secret`))
	want(t, n.apply(`m::f(false) m::f(true)`), "stopped: ", "m::f has kept state and now needs Ruby", "--no-twins")
}

func TestAPatchOfRubyReachesTheChild(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/functions/m/patch.rb": `class String; def shout = upcase + '!'; end
Puppet::Functions.create_function(:'m::patch') { def patch; end }`})
	want(t, n.withoutRuby(`m::patch() notice(inline_template('<%= "a".shout %>'))`), "A!")
	want(t, n.bothWays(`m::patch() notice(inline_template('<% `+needsRuby+` %><%= "b".shout %>'))`), "B!")
}

func TestOnceRubysOwnMethodIsChangedAllRunsInTheChild(t *testing.T) {
	n := interpreted(t, function(`'a'.swapcase`), map[string]string{"puppet/functions/m/patch.rb": `class String; def swapcase = 'patched'; end
Puppet::Functions.create_function(:'m::patch') { def patch; end }`})
	want(t, n.bothWays(`notice(m::f()) m::patch() notice([m::f()])`), ": A\n", "[patched]", "because other code has made a change to String")
}

func TestABackendTakesItsCacheToTheChild(t *testing.T) {
	n := interpreted(t, map[string]string{
		"../hiera.yaml": "version: 5\nhierarchy:\n  - { name: own, lookup_key: 'm::keys' }\n",
		"puppet/functions/m/keys.rb": `Puppet::Functions.create_function(:'m::keys') do
  def keys(key, _options, context)
    context.not_found if key == 'lookup_options' || key == 'm::none'
    asked = context.cache('asked', context.cached_value('asked').to_a + [key])
    ` + needsRuby + ` if key == 'm::c'
    context.interpolate(asked.join(' ') + '%{suffix}')
  end
end`,
	})
	want(t, n.withoutRuby(`$suffix = '.' notice(lookup('m::a'), lookup('m::none', Any, first, 'default'))`), "m::a. default")
	want(t, n.bothWays(`$suffix = '.' notice(['a', 'b', 'c', 'd'].map |$k| { lookup("m::${k}") }[-1])`), "m::a m::b m::c m::d.")
}

func TestAFactWithPunctuationIsOneVariableInEveryTier(t *testing.T) {
	n := interpreted(t, map[string]string{"../facts.d/net.json": `{"a-b c.d/e_f+g": "found"}`})
	want(t, n.withoutRuby(`notice(inline_template('[<%= @a_b_c_d_e_f_g %>]'))`), "[found]")
}

func TestADeferredInAMessageForDebuggingNeedsNoRuby(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/parser/functions/shown.rb": `Puppet::Parser::Functions.newfunction(:shown, type: :rvalue) { |args| "#{args[0]}" }`})
	log := n.withoutRuby(`notice(shown({ 'password' => Deferred('f', [Sensitive('sesame')]) }))`)
	if !strings.Contains(log, `{"password"=>Deferred(`) || strings.Contains(log, "sesame") {
		t.Error(log)
	}
}

func TestAMessageThatIsNotLoggedStillHasItsEffects(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/parser/functions/f.rb": `class Counter
  attr_reader :count
  def to_s = (@count = (@count || 0) + 1).to_s
  def inspect = to_s
end
Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |args|
  counter, list = Counter.new, []
  Puppet.debug("#{args[0]} #{list << 1} #{counter} #{[counter]}")
  args[0] << counter
  Puppet.debug("#{args[0]}")
  failed = (Puppet.debug("#{nil.size}") rescue 'raised')
  [counter.count, list, failed].inspect
end`})
	if log := n.withoutRuby(`notice(f(['a']))`); !strings.Contains(log, `[3, [1], "raised"]`) {
		t.Error(log)
	}
}

func TestStateThatATemplatesCallHasKeptReachesTheChild(t *testing.T) {
	n := interpreted(t, map[string]string{"puppet/parser/functions/ticket.rb": `module Tickets; TAKEN = []; end
Puppet::Parser::Functions.newfunction(:ticket, type: :rvalue) { |args| ` + needsRuby + ` if args[0]; (Tickets::TAKEN << 1).size }`})
	want(t, n.bothWays(`notice(inline_template('<%= scope.function_ticket([]) %>'), ticket(true))`), ": 1 2\n")
	want(t, n.bothWays(`notice(ticket(), inline_template('<%= scope.function_ticket([]) %>'), ticket())`), ": 1 2 3\n")
	want(t, n.withoutRuby(`notice(inline_template('<%= scope.call_function("ticket", []) %>'), ticket())`), ": 1 2\n")
}
