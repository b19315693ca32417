package rubytest

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestThreadsGetTheirOwnAnswers(t *testing.T) {
	n := newNode(t, function(`return Thread.new { call_function('abs', -args[0]) }.value if args.any?
    (1..30).map { |i| Thread.new { [Facter.value(:kernel), call_function('m::f', i), i.to_json.shellescape] } }.map(&:value).each_with_index.all? do |got, i|
      got == [Facter.value(:kernel), i + 1, (i + 1).to_s]
    end`))
	want(t, n.apply(`notice(m::f())`), "Scope(Class[main]): true")
}

func TestAnInterruptWaitsForTheEnginesAnswer(t *testing.T) {
	n := newNode(t, function(`
    asker = Thread.new { Thread.current.report_on_exception = false; loop { call_function('abs', -1) } }
    call_function('abs', -2)
    asker.raise('stop')
    asker.join rescue nil
    call_function('abs', -3)`))
	want(t, n.apply(`notice(m::f())`), "Scope(Class[main]): 3")
}

func TestALargeArgumentIsItselfEachTime(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/functions/m/f.rb": `Puppet::Functions.create_function(:'m::f') do
  dispatch(:texts) { param 'Hash[String, String]', :all }
  dispatch(:numbers) { param 'Hash[String, Integer]', :all }
  def texts(_all) = 'texts'
  def numbers(all)
    whole = call_function('length', all)
    all.shift if (@calls = @calls.to_i + 1) == 4
    [whole, call_function('length', all)]
  end
end`})
	want(t, n.apply(`$h = Hash(Integer[1, 300].map |$i| { ["key${i}", $i] }) notice(Integer[1, 5].map |$i| { m::f($h) }.unique, $h.length)`),
		"[[300, 300], [300, 299], [299, 299]] 299")
}

const largeHash = `$h = Hash(Integer[1, 300].map |$i| { ["key${i}", {list => [$i, "t${i}"], pair => {a => 1, b => 2}}] }) `

// By its twentieth call a function gets the copy that earlier calls had.
func TestAnyChangeToAnArgumentThatIsUsedAgainIsNoticed(t *testing.T) {
	for change, shown := range map[string]string{
		`one['list'][1] << '!'`:                        "{list => [7, t7!], pair => {a => 1, b => 2}}",
		`one['list'][0] = 7.0`:                         "{list => [7.0, t7], pair => {a => 1, b => 2}}",
		`all['key8']['list'].unshift(one['list'].pop)`: "{list => [7], pair => {a => 1, b => 2}}",
		`one['pair']['a'] = one['pair'].delete('a')`:   "{list => [7, t7], pair => {b => 2, a => 1}}",
		`one['pair'] = { 'b' => 2, 'a' => 1 }`:         "{list => [7, t7], pair => {b => 2, a => 1}}",
		`one['list'][1] = ['t7']`:                      "{list => [7, [t7]], pair => {a => 1, b => 2}}",
		`one['list'] = one['list'].dup`:                "{list => [7, t7], pair => {a => 1, b => 2}}",
	} {
		t.Run(change, func(t *testing.T) {
			n := newNode(t, function(`all, round = args; one = all['key7']; same = all.equal?(@last); @last = all
    (`+change+`) if round == 20; same`))
			log := n.apply(largeHash + `notice(Integer[1, 22].map |$i| { m::f($h, $i) }[19], $h[key7])`)
			want(t, log, ": true "+shown+"\n")
		})
	}
}

func TestWhatTheOlderAPIDoesToALargeArgumentStaysWithIt(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/parser/functions/take.rb": `Puppet::Parser::Functions.newfunction(:take, type: :rvalue) do |args|
  all = args[0]
  [all.size, all.shift, all['key7']['pair'].shift, all['key7']['list'].pop].join(' ')
end`})
	want(t, n.apply(largeHash+`notice(Integer[1, 30].map |$i| { take($h) }.unique.map |$text| { $text.regsubst(' [{].*[}]', '') }, $h.length)`),
		": [300 key1 a 1 t7] 300\n")
}

func TestAPatternThatIsBuiltAgainIsTheOneAskedFor(t *testing.T) {
	n := newNode(t, function(`text = +'a'; first = Regexp.new(text); text << 'b'; kind = Class.new(Regexp)
    made = [first, Regexp.new(text), Regexp.new('a'), Regexp.new('a', Regexp::IGNORECASE), Regexp.new(/a/m)]
    [*made.map(&:inspect), kind.new('a').instance_of?(kind), (Regexp.new('(') rescue $!.class.name)]`))
	want(t, n.apply(`notice(m::f())`), "[/a/, /ab/, /a/, /a/i, /a/m, true, RegexpError]")
}

func TestFunctionsMayUseTheirLoaderAndScope(t *testing.T) {
	n := newNode(t, map[string]string{
		"puppet/functions/m/f.rb": `Puppet::Functions.create_function(:'m::f') do
  def initialize(closure_scope, loader)
    super
    @loader = loader
  end

  def f(name) = @loader.load(:function, name)&.call(closure_scope, -1)
end`,
		"puppet/parser/functions/old.rb": `module Puppet::Parser::Functions
  newfunction(:'m::second', type: :rvalue) { |args| "#{args[0]}!" }
  newfunction(:old, type: :rvalue) { |_| [call_function('m::second', [resource.to_hash[:name]]), is_topscope?] }
end`,
	})
	want(t, n.apply(`class c { notice(old()) } include c notice(m::f('abs'), [m::f('none')], old())`), "[C!, false]", "1 [] [main!, true]")
}

func TestAPluginResolvesAnotherResourcesDeferredValue(t *testing.T) {
	for read, content := range map[string]string{"resolve": "late,LATE,late", "to_s": ""} {
		t.Run(read, func(t *testing.T) {
			n := newNode(t, map[string]string{
				"puppet/type/piece.rb": `Puppet::Type.newtype(:piece) do
  newparam(:name)
  newparam(:text)
  validate { raise ArgumentError, 'no text' if self[:name] == 'strict' && !self[:text] }
end`,
				"puppet/type/whole.rb": `Puppet::Type.newtype(:whole) do
  newparam(:name)
  def eval_generate
    texts = catalog.resources.select { |r| r.type == :piece }.map { |r| r[:text] } << catalog.resource(:notify, 'n')[:message]
    [Puppet::Type.type(:file).new(path: self[:name], content: texts.map(&:` + read + `).join(','))]
  end
end`,
			})
			n.flags["preprocess_deferred"] = "false"
			log := n.apply(`whole { 'DIR/out': } piece { 'a': text => Deferred('strip', ['late']); 'strict': text => Deferred('upcase', ['late']) }
				notify { 'n': message => Deferred('strip', ['late']) }`)
			got, _ := os.ReadFile(n.dir + "/out")
			if string(got) != content || strings.Contains(log, "err:") != (content == "") {
				t.Errorf("the file holds %q:\n%s", got, log)
			}
		})
	}
}

func TestAPluginReadsSourcesAsAFileDoes(t *testing.T) {
	n := newNode(t, function(`args.map { |source| Puppet::FileServing::Content.indirection.find(source)&.content }`))
	n.write("../files/a b", "text")
	want(t, n.apply(`notice(m::f('puppet:///modules/m/a b', 'puppet:///modules/m/none', 'DIR/modules/m/files/a b'))`), "[text, , text]")
}

func TestAFlatFileIsWrittenInPlace(t *testing.T) {
	n := newNode(t, function(`File.write('DIR/a', 'the old text'); File.link('DIR/a', 'DIR/b')
    Puppet::Util::FileType.filetype(:flat).new('DIR/a').write('the new')
    first = File.read('DIR/b')
    Puppet::FileSystem.overwrite('DIR/a', 'last', 0o600)
    [first, File.read('DIR/b')]`))
	want(t, n.apply(`notice(m::f())`), "[the new, last]")
}

func TestValuesReachRubyAsPuppetHandsThemOver(t *testing.T) {
	n := newNode(t, function(`[args[0][0].equal?(args[0][1]), args[0][0].equal?(args[0][2]), args[1].class, closure_scope.findresource('Notify[a]')['title']]`))
	n.write("puppet/parser/functions/old.rb", `Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |args| args.map { |arg| arg.class.name } }`)
	want(t, n.apply(`notify { 'a': ; 'b': require => Notify['a'] } $list = [1]
		notice(m::f([$list, $list, [1]], Notify['b']['require']), old(SemVer('1.0.0'), SemVerRange('1.x'), Timestamp(0)))`),
		"[true, false, Puppet::Resource, a] [String, String, String]")
}

const relatingType = `Puppet::Type.newtype(:link) do
  newparam(:name)
  newparam(:after) { def post_compile = resource.notice('compiled') }
  autorequire(:link) do
    notice('relates')
    raise 'no way' if self[:after] == 'fail'
    Process.kill('KILL', $$) if self[:after] == 'crash'
    self[:after]
  end
  def retrieve = super.tap { notice('turn') }
end`

func TestEachOfManyResourcesGetsItsOwnRelationsOnce(t *testing.T) {
	n := newNode(t, map[string]string{"puppet/type/link.rb": relatingType})
	log := n.apply(`Integer[1, 250].each |$i| { link { "l${i}": after => "l${$i + 1}" } }`)
	for _, step := range []string{"compiled", "relates", "turn"} {
		if count := strings.Count(log, ": "+step+"\n"); count != 250 {
			t.Errorf("%q is logged %d times, want 250", step, count)
		}
	}
	for i := 1; i < 250; i++ {
		if strings.Index(log, fmt.Sprintf("[l%d]: turn", i)) < strings.Index(log, fmt.Sprintf("[l%d]: turn", i+1)) {
			t.Fatalf("l%d went before what it requires:\n%s", i, log)
		}
	}
}

func TestAFailureAmongManyRelationsStopsTheRunThere(t *testing.T) {
	for after, phrase := range map[string]string{"fail": "no way", "crash": "Ruby was ended by a signal"} {
		t.Run(after, func(t *testing.T) {
			n := newNode(t, map[string]string{"puppet/type/link.rb": relatingType})
			log := n.apply(`link { a: ; b: after => ` + after + `; c: }`)
			want(t, log, "Link[b]: relates", "Failed to apply catalog: "+phrase)
			if strings.Contains(log, "Link[c]: relates") || strings.Contains(log, ": turn") {
				t.Errorf("the run went on:\n%s", log)
			}
		})
	}
}
