package core

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated calls")
	calls = flag.Int("calls", 30, "how many calls to generate of each method")
)

// values splits a list of Ruby expressions that are parted by " ¦ " or by lines.
func values(list string) []string { return interptest.Lines(strings.ReplaceAll(list, " ¦ ", "\n")) }

var (
	someIndexes  = values(`0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 4 ¦ 5 ¦ -3 ¦ -5 ¦ 7 ¦ 8 ¦ 10 ¦ 16 ¦ -12`)
	someIntegers = values(`0 ¦ 1 ¦ -1 ¦ 2 ¦ 3 ¦ 7 ¦ -7 ¦ 10 ¦ 15 ¦ 25 ¦ -25 ¦ 64 ¦ 65 ¦ 127 ¦ 200 ¦ 255 ¦ 256 ¦ 1250 ¦ -1350 ¦ 8364
		4294967296 ¦ 9007199254740993 ¦ 4611686018427387904 ¦ 9223372036854775807 ¦ -9223372036854775808
		9223372036854775808 ¦ 18446744073709551615 ¦ 123456789012345678901234567890 ¦ -98765432109876543210`)
	someFloats = values(`0.0 ¦ -0.0 ¦ 1.0 ¦ -1.0 ¦ 0.5 ¦ 1.5 ¦ 2.5 ¦ -2.5 ¦ 0.1 ¦ 0.3 ¦ 2.675 ¦ 1.005 ¦ -3.14159 ¦ 291.4 ¦ 291.39999999999998
		0.07 ¦ 1.1 ¦ -0.29 ¦ 12345.678 ¦ 25.0 ¦ 1e15 ¦ 1e16 ¦ 1e20 ¦ 1.0e-5 ¦ 1e300 ¦ 0.49999999999999994
		Float::INFINITY ¦ -Float::INFINITY ¦ Float::NAN`)
	someStrings = values(`"" ¦ "a" ¦ "b" ¦ "l" ¦ "z" ¦ " " ¦ "," ¦ "\n" ¦ "lo" ¦ "hello" ¦ "Hello World" ¦ "hello".freeze ¦ "aabbcc  dd" ¦ "a,b,,c,,"
		" a  b\tc\n" ¦ "one\ntwo\r\n\nthree\n\n" ¦ "x\r\n" ¦ "x\r" ¦ "\0 a\0 " ¦ "héllo wörld" ¦ "é" ¦ "Straße" ¦ "日本語" ¦ "ΑΣ ας" ¦ "😀#{}a"
		"\xff" ¦ "a\xe3\x81b" ¦ "é".b ¦ "hello".b ¦ "a\xffb".b ¦ "".b ¦ "Az" ¦ "zz99" ¦ "a9" ¦ "1.9.9" ¦ "a-9" ¦ "Zz-z" ¦ "-" ¦ "<<" ¦ "a-e" ¦ "^l"
		"a-y" ¦ "b-z" ¦ "A-Z" ¦ "^a-k" ¦ "\\" ¦ "a\\-z" ¦ "0" ¦ "9" ¦ "08" ¦ "11" ¦ "42" ¦ " -17 " ¦ "+1_000" ¦ "1__2" ¦ "0x1f" ¦ "0b101" ¦ "0o17" ¦ "017"
		"0_8" ¦ "0x" ¦ "0x_1" ¦ "ff" ¦ "12abc" ¦ "1.5e3" ¦ ".5" ¦ "5." ¦ "1e" ¦ "1_0.0_1" ¦ "-.5e-1x" ¦ "99999999999999999999" ¦ "<\\0>" ¦ "\\1\\2" ¦ "\\k<x>"
		'#{a} #$b' ¦ "\e[0m\a\x7f" ¦ "UTF-8" ¦ "binary" ¦ "US-ASCII"`)
	someFormats = values(`"%s" ¦ "%d" ¦ "%5s|%-5s" ¦ "%05d" ¦ "%x" ¦ "%#o" ¦ "%08b" ¦ "%.2f" ¦ "%10.3e" ¦ "%g" ¦ "%p" ¦ "%c" ¦ "%%" ¦ "%+d %s"
		"%2$s %1$s" ¦ "%{a}" ¦ "%<a>5.1f" ¦ "%<b>s %{a}" ¦ "%*d" ¦ "%.2s" ¦ "é%3s" ¦ "%" ¦ "%.0f" ¦ "%s".b ¦ "% d" ¦ "%X"`)
	someTemplates = values(`"C*" ¦ "c2" ¦ "n" ¦ "N*" ¦ "vV" ¦ "s>l<" ¦ "Q" ¦ "q>*" ¦ "a" ¦ "a3" ¦ "A5" ¦ "A*" ¦ "Z*" ¦ "Z3a*" ¦ "Z*Z*" ¦ "H*" ¦ "H3" ¦ "h*"
		"B*" ¦ "b5C" ¦ "m" ¦ "m0" ¦ "m3" ¦ "U*" ¦ "CU" ¦ "UC" ¦ "xC" ¦ "G" ¦ "e" ¦ "" ¦ "C C" ¦ "H2H2" ¦ "a0" ¦ "x2"`)
	someSymbols  = values(`:a ¦ :b ¦ :x ¦ :+ ¦ :* ¦ :Hello ¦ :a? ¦ :b= ¦ :"a b" ¦ :"" ¦ :é ¦ :"9a" ¦ :[]= ¦ :@a ¦ :@@a ¦ :$a ¦ :"a?b" ¦ :"=" ¦ :"A=" ¦ :ascii ¦ :"a\0"`)
	somePatterns = values(`/l/ ¦ /l+/ ¦ // ¦ /(l)(x)?/ ¦ /(?<x>[a-e])(?<y>.)?/ ¦ /\s+/ ¦ /,/ ¦ /(,)/ ¦ /^/ ¦ /$/ ¦ /\b/ ¦ /H/i ¦ /./m ¦ /é|ö/
		/\d*/ ¦ /x*/ ¦ /(?=l)/ ¦ /\A./ ¦ / / ¦ /a\/b/x ¦ /(?<x>h)|(?<x>l)/ ¦ /ss/i`)
	someArrays = values(`[] ¦ [1] ¦ [1, 2] ¦ [1, 2, 3] ¦ [3, 1, 2, 1, 5, 4] ¦ [1, 2, 3].freeze ¦ [2, 2.0, 1, 1.0] ¦ [0.1, 0.2, 0.3, 3] ¦ [nil, 1, false, nil]
		%w[b a c a] ¦ %w[bb a ccc dd é] ¦ [:b, :a] ¦ [1, "a", :b, nil] ¦ [[1, 2], [3, 4]] ¦ [[:a, 1], [:b, 2], [:a, 3]] ¦ [1, [2, [3, []]], [], 4]
		[[], []] ¦ [{a: 1}, {a: 1}, {}] ¦ ["é".b, "a"] ¦ ["a".b, "é"] ¦ [65, 200, 8364, -1] ¦ ["616263", "ff"] ¦ (1..20).to_a ¦ [2**64, 1, -2**63]`)
	someHashes = values(`{} ¦ {a: 1} ¦ {a: 1, b: 2} ¦ {b: 3, x: nil, a: 1} ¦ {a: :b, b: :a} ¦ {a: 1}.freeze ¦ {"a" => "b", "l" => 1, "hello" => nil}
		{1 => 2, 2 => 1, 1.0 => 3, nil => 2} ¦ {a: {b: [1, 2]}, [1, 2] => 3} ¦ Hash.new(5).merge!(a: 1) ¦ Hash.new { |h, k| [k] }.merge!(b: 2)
		(1..12).to_h { |n| [n, n % 3] }`)
	someRanges = values(`(0..0) ¦ (0..2) ¦ (1..3) ¦ (1...3) ¦ (1...1) ¦ (3..1) ¦ (1..-1) ¦ (0...-1) ¦ (-3..-2) ¦ (-9..2) ¦ (2..10) ¦ (5..6) ¦ (1..) ¦ (..2) ¦ (nil..nil)
		(1.0..2.5) ¦ (1..3.5) ¦ (0.5...2) ¦ (1..Float::INFINITY) ¦ ("a".dup.."e".dup) ¦ ("a".dup..."c".dup) ¦ ("y".dup.."ab".dup) ¦ ("08".dup.."11".dup) ¦ ("9".dup.."11".dup) ¦ ("a8".dup.."b1".dup) ¦ ("b".dup.."a".dup)
		("A".dup.."z".dup) ¦ ("a".dup.."zz".dup) ¦ (:a..:d) ¦ (2**64..2**64 + 2)`)
	someOthers      = values(`nil ¦ true ¦ false ¦ nil ¦ Integer ¦ String`)
	someMatches     = values(`"hello".match(/(l)(x)?(l)/) ¦ "héllo wörld".match(/(?<x>ö)(?<a>z)?/) ¦ "ab".match(//) ¦ "hello".b.match(/(?<x>h)|(?<x>l)/)`)
	someEnumerators = values(`[3, 1, 2].each ¦ [3, 1, 2].map ¦ [3, 1, 2].select ¦ %w[b a].each_with_index ¦ {a: 1, b: 2}.each ¦ {a: 1, b: 2}.map ¦ {a: 1, b: 2}.select
		3.times ¦ "héj".each_char ¦ (1..5).each_slice(2) ¦ 1.step(10, 4) ¦ (1..6).step(2) ¦ [1, 2].each_with_object(:m) ¦ [].each ¦ [1, 2].cycle(2)
		Enumerator.new { |y| y << 2 << 1; y.yield 3, 4; y.yield; :done } ¦ [1, 2, 4].slice_when { |a, b| b > a + 1 } ¦ {a: 1}.each_with_index`)
	someLazies      = values(`(1..).lazy.take(5) ¦ [3, 1, 2].lazy.map { |n| log << n; n * 2 } ¦ {a: 1, b: 2}.lazy ¦ (1..9).lazy.select(&:odd?).drop(1)`)
	someCollections = values(`Class.new { include Enumerable; def each; yield 3; yield 1; yield 2; yield 1; end; def inspect = "it" }.new
		Class.new { include Enumerable; def each; yield 1, 2; yield [3, 4]; yield; yield 5, 6, 7; end; def inspect = "it" }.new
		Class.new { include Enumerable; def each; yield :a, 1; yield :b, 2; end; def inspect = "it" }.new`)
	someStructs = values(`Struct.new(:a, :b).new(1, "x") ¦ Struct.new(:a, :x, :b).new([1, 2]) ¦ Struct.new(:b, :a).new(2, 1)`)

	// Each block logs what it is given.
	someBlocks = values(`{ |a| log << [a]; a } ¦ { |a| log << [a]; a.to_s } ¦ { |a| log << [a]; nil } ¦ { |a| log << [a]; true } ¦ { |a| log << [a]; log.size.odd? }
		{ |a| log << [a]; log.size % 3 } ¦ { |a| log << [a]; [a, log.size] } ¦ { |a| log << [a, $~]; a.to_s.size > 1 } ¦ { |*a| log << a; log.size < 3 }
		{ |*a| log << a; a } ¦ { |*a| log << a; -log.size } ¦ { |a, b| log << [a, b]; b } ¦ { |a, b| log << [a, b]; b <=> a } ¦ { |a, b| log << [a, b]; [b, a] }
		{ |a, b, c| log << [a, b, c]; log.size.even? } ¦ { |(a, b), c| log << [a, b, c]; a } ¦ { |a| log << [a]; break :out if log.size == 2; log.size == 1 }
		{ |a| log << [a]; raise "no" if log.size == 3; log.size == 2 } ¦ { log << r.inspect; log.size == 2 } ¦ { |a| log << [a]; r.clear if log.size == 2; a }
		{ |a| log << [a]; r << 9 if log.size == 1; false } ¦ &:to_s ¦ &:first ¦ &:+ ¦ &->(a) { log << [a]; a } ¦ &->(a, b) { log << [a, b]; b }`)
)

// subject is some receivers, with the kinds of argument that their methods mostly take.
type subject struct {
	class     *interp.Class
	receivers []string
	arguments [][]string
}

func subjects() map[string]subject {
	numbers := [][]string{someIndexes, someIntegers, someFloats}
	elements := [][]string{someIndexes, someIndexes, someArrays, someSymbols, someRanges}
	conversions := [][]string{someStrings, someStrings, someIndexes, someFloats, someFormats, someIntegers}
	return map[string]subject{
		"String":     {interp.StringClass, someStrings, [][]string{someStrings, someStrings, someIndexes, somePatterns, someRanges}},
		"Symbol":     {interp.SymbolClass, someSymbols, [][]string{someSymbols, someStrings, someIndexes, somePatterns}},
		"Integer":    {interp.IntegerClass, someIntegers, numbers},
		"Float":      {interp.FloatClass, someFloats, numbers},
		"Array":      {interp.ArrayClass, someArrays, elements},
		"Hash":       {interp.HashClass, someHashes, [][]string{someSymbols[:3], someHashes, someIndexes[:4]}},
		"Range":      {interp.RangeClass, someRanges, append(elements, someFloats, someStrings[:10])},
		"Regexp":     {interp.RegexpClass, somePatterns, [][]string{someStrings, someStrings, someIndexes, someSymbols}},
		"MatchData":  {interp.MatchDataClass, someMatches, [][]string{someIndexes, someSymbols[:3], someRanges}},
		"nil":        {interp.NilClass, []string{"nil"}, [][]string{someOthers}},
		"true":       {interp.TrueClass, []string{"true", "false"}, [][]string{someOthers}},
		"Enumerator": {enumeratorClass, someEnumerators, elements},
		"Lazy":       {lazyClass, someLazies, elements},
		"Enumerable": {interp.EnumerableModule, someCollections, elements},
		"Struct":     {structClass, someStructs, [][]string{someIndexes, someSymbols[:3]}},
		"Random":     {randomClass, values(`Random.new(7) ¦ Random.new(-2**70) ¦ Random.new(2**64 + 2**40) ¦ Random.new(2**32 + 5)`), append(numbers, someRanges)},
		"Kernel":     {interp.KernelModule.Singleton(), []string{"Kernel"}, conversions},
		"Math":       {mathModule.Singleton(), []string{"Math"}, numbers},
		"String.":    {interp.StringClass.Singleton(), []string{"String"}, conversions},
		"Array.":     {interp.ArrayClass.Singleton(), []string{"Array"}, elements},
		"Hash.":      {interp.HashClass.Singleton(), []string{"Hash"}, append(elements, someHashes)},
		"Range.":     {interp.RangeClass.Singleton(), []string{"Range"}, append(numbers, someOthers)},
		"Regexp.":    {interp.RegexpClass.Singleton(), []string{"Regexp"}, [][]string{someStrings, somePatterns, someIndexes, someArrays}},
	}
}

// coreMethods lists the methods of a class that this package defines, but for those that give what only chance decides.
func coreMethods(class *interp.Class) []string {
	defined := map[*interp.Class][]string{}
	for _, d := range Library().Definitions {
		defined[d.Class] = slices.AppendSeq(defined[d.Class], maps.Keys(d.Methods))
		meta := d.Class.Singleton()
		defined[meta] = slices.AppendSeq(slices.AppendSeq(defined[meta], maps.Keys(d.ClassMethods)), maps.Keys(d.Functions))
	}
	var names []string
	for name, owner := range world.Owners(class) {
		byChance := name == "hash" || owner != randomClass && (name == "rand" || name == "srand")
		if slices.Contains(defined[owner], name) && !byChance {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// caller writes calls.
type caller struct{ *rand.Rand }

func (g caller) pick(list []string) string { return list[g.IntN(len(list))] }

func (g caller) argument(kinds [][]string) string {
	if g.IntN(5) == 0 {
		kinds = [][]string{someIntegers, someFloats, someStrings, someSymbols, somePatterns, someArrays, someHashes, someRanges, someOthers}
	}
	return g.pick(kinds[g.IntN(len(kinds))])
}

// shape is how many arguments a call has, and whether it has a block.
type shape struct {
	count int
	block bool
}

// call returns code whose value shows the result, the receiver, the arguments, what the block was given, and $~.
func (g caller) call(s subject, method string, form shape) string {
	receiver := g.pick(s.receivers)
	var args []string
	for range form.count {
		args = append(args, g.argument(s.arguments))
	}
	switch {
	case form.count > 0 && strings.Contains(method, "pack"):
		args[0] = g.pick(someTemplates)
	case form.count > 0 && (method == "format" || method == "sprintf"):
		args[0] = g.pick(someFormats)
	case method == "%" && s.class == interp.StringClass:
		receiver = g.pick(someFormats)
	}
	passed := fmt.Sprintf(":%q, *args", method)
	if strings.HasPrefix(method, "shuffle") || method == "sample" {
		passed += ", random: Random.new(3)"
	}
	block := ""
	if form.block {
		block = g.pick(someBlocks)
	}
	if strings.HasPrefix(block, "&") {
		passed, block = passed+", "+block, ""
	}
	// Without a rescue the message is compared, and with one the state that the exception leaves.
	call := fmt.Sprintf("r.send(%s) %s", passed, block)
	if g.IntN(2) == 0 {
		call = "(" + call + " rescue $!.class)"
	}
	shown := "r"
	if s.class == randomClass || s.class.DescendsFrom(enumeratorClass) {
		shown = "nil"
	}
	return fmt.Sprintf("log = []; r = %s; args = [%s]; v = %s; %s [v, %s, args, log, $~, facts]",
		receiver, strings.Join(args, ", "), call, inspection, shown)
}

// inspection notes what inspect does not show of a result.
const inspection = `facts = case v when String then [v.encoding == Encoding::BINARY, v.frozen?, v.equal?(r)] ` +
	`when Array then [v.frozen?, v.equal?(r)] when Hash then [v.frozen?, v.equal?(r), v.default, !v.default_proc] end; ` +
	`v = [v.class, v.first(7)] if Enumerator === v;`

// callsOf returns calls of a method, mostly of the shapes that it has been seen to answer.
func (g caller) callsOf(s subject, method string) []string {
	var all []string
	var answered []shape
	for i := range *calls {
		form := shape{count: i / 2 % 4, block: i%2 == 1}
		if len(answered) > 0 && i >= 8 && g.IntN(4) > 0 {
			form = answered[g.IntN(len(answered))]
		}
		code := g.call(s, method, form)
		all = append(all, code)
		if !slices.Contains(answered, form) {
			_, err := interptest.Eval(world, code)
			if err == nil {
				answered = append(answered, form)
			}
		}
	}
	return all
}

// TestGeneratedCalls lets a call decline, but never differ from Ruby.
func TestGeneratedCalls(t *testing.T) {
	// Some calls never end.
	defer limit.Steps.Set(limit.Steps.Value())
	limit.Steps.Set(4000)
	for name, s := range subjects() {
		t.Run(name, func(t *testing.T) {
			g := caller{rand.New(rand.NewPCG(*seed, 0))}
			var snippets []string
			for _, method := range coreMethods(s.class) {
				snippets = append(snippets, g.callsOf(s, method)...)
			}
			requireSomeAnswers(t, interptest.Comparison{World: world}.AgreeOrDecline(t, snippets...))
		})
	}
}

// text returns a string literal of up to some pieces.
func (g caller) text(most int, pieces string) string {
	var out strings.Builder
	for range g.IntN(most + 1) {
		out.WriteString(g.pick(strings.Split(pieces, "¦")))
	}
	return `"` + out.String() + `"`
}

func (g caller) float() string {
	digits := g.IntN(6)
	return fmt.Sprintf("(%de%d)", g.IntN(2_000_001)/[]int{1, 100, 10_000}[g.IntN(3)]*5-50, -digits)
}

// TestGeneratedInput gives random text and numbers to the methods whose rules have the most cases.
func TestGeneratedInput(t *testing.T) {
	g := caller{rand.New(rand.NewPCG(*seed, 0))}
	number := func() string { return g.text(6, `0¦0¦1¦7¦9¦_¦-¦+¦.¦e¦E¦x¦b¦d¦o¦f¦ ¦\n`) }
	word := func() string { return g.text(6, `a¦z¦Z¦9¦0¦-¦.¦ ¦b`) }
	set := func() string { return g.text(4, `a¦c¦z¦-¦^¦\\¦é`) }
	spaced := func() string { return g.text(7, `a¦é¦ ¦,¦\n¦\r¦\0¦\t`) }
	small := func() string { return fmt.Sprint(g.IntN(9) - 3) }
	kinds := map[string]func() string{
		"NUMBER": number, "WORD": word, "SET": set, "SPACED": spaced, "SMALL": small, "FLOAT": g.float,
		"BYTES": func() string { return g.text(6, `a¦\x80¦\xc3¦\xe0¦\xe3¦\xed¦\xa0¦\xf0¦\x90¦\xf4¦\xff`) },
		"LETTERS": func() string {
			return g.text(3, `a¦É¦ß¦ı¦İ¦ŉ¦ſ¦µ¦ÿ¦Σ¦ς¦ΐ¦ж¦Ж¦ǆ¦ª¦1¦ ¦日`)
		},
		"DIRECTIVE": func() string {
			return `"%" + ` + g.text(3, `-¦+¦ ¦0¦#¦8¦.¦.3¦1$`) + " + " + g.text(1, `d¦x¦o¦b¦f¦e¦g¦s¦X¦G`)
		},
		"PATTERN": func() string {
			return g.pick(values(`/a*/ ¦ /\s/ ¦ /(,)|a/ ¦ /^/ ¦ /$/ ¦ /\b/ ¦ /(?<=a)/ ¦ /.?/`))
		},
	}
	var snippets []string
	for _, form := range values(`NUMBER.to_i ¦ NUMBER.to_f ¦ NUMBER.hex ¦ NUMBER.oct ¦ NUMBER.to_i(2) ¦ Integer(NUMBER) ¦ Integer(NUMBER, 16) ¦ Float(NUMBER)
		WORD.succ ¦ WORD.upto(WORD).first(40) ¦ SET.tr(SET, SET) ¦ SET.tr_s(SET, SET) ¦ SET.delete(SET) ¦ SET.squeeze(SET) ¦ SET.count(SET, SET)
		SPACED.split ¦ SPACED.split(" ", SMALL) ¦ SPACED.split(",", SMALL) ¦ SPACED.split("", SMALL) ¦ SPACED.split(PATTERN, SMALL)
		SPACED.strip ¦ SPACED.lstrip ¦ SPACED.rstrip ¦ SPACED.chomp("") ¦ SPACED.chomp("\r") ¦ SPACED.chop ¦ SPACED.lines(chomp: true) ¦ SPACED.lines(",", chomp: true)
		SPACED.gsub(PATTERN, "<>") ¦ SPACED.scan(PATTERN) ¦ SPACED.rindex(PATTERN, SMALL) ¦ SPACED.rpartition(PATTERN) ¦ SPACED.index(PATTERN, SMALL)
		BYTES.scrub ¦ BYTES.inspect ¦ BYTES.lines ¦ BYTES.chomp ¦ BYTES.b.encode("UTF-8", undef: :replace) ¦ BYTES.encode("UTF-8", invalid: :replace)
		LETTERS.upcase ¦ LETTERS.downcase ¦ LETTERS.capitalize ¦ LETTERS.swapcase ¦ LETTERS.casecmp?(LETTERS) ¦ LETTERS.to_sym
		FLOAT.round(SMALL) ¦ FLOAT.floor(SMALL) ¦ FLOAT.ceil(SMALL) ¦ FLOAT.truncate(SMALL) ¦ FLOAT.divmod(FLOAT) ¦ FLOAT ** SMALL ¦ FLOAT ** 0.3
		Math.log(FLOAT) ¦ Math.log2(FLOAT) ¦ Math.exp(FLOAT) ¦ [FLOAT, SMALL, FLOAT, FLOAT].sum ¦ [SMALL, FLOAT, FLOAT].sum(0.0) ¦ (SMALL..SMALL).sum { FLOAT }
		FLOAT.step(FLOAT, FLOAT).take(9) ¦ (DIRECTIVE) % FLOAT ¦ "%.2f %.1e %.3g %.2g" % ([FLOAT / 100] * 4) ¦ "%.2f" % (FLOAT * 0.1 + FLOAT) ¦ (DIRECTIVE) % SMALL ¦ (DIRECTIVE) % (-7**30)`) {
		for range *calls {
			code := form
			for _, kind := range slices.Sorted(maps.Keys(kinds)) {
				for strings.Contains(code, kind) {
					code = strings.Replace(code, kind, "("+kinds[kind]()+")", 1)
				}
			}
			snippets = append(snippets, code)
		}
	}
	requireSomeAnswers(t, interptest.Comparison{World: world}.AgreeOrDecline(t, snippets...))
}

func requireSomeAnswers(t *testing.T, reasons []error) {
	t.Helper()
	answered := 0
	for _, reason := range reasons {
		if reason == nil {
			answered++
		}
	}
	t.Logf("%d of %d calls were answered", answered, len(reasons))
	if answered < len(reasons)/20 {
		t.Error("too few calls were answered to show anything")
	}
}
