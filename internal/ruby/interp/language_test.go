package interp_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/core"
	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/ruby/interp/stdlib"
)

var world = sync.OnceValue(func() *interp.World { return interp.NewWorld(append(stdlib.Libraries(), core.Library())...) })

// variables are those that the expressions read.
const variables = `@s = "Hello"; @n = 3; @list = [1, 2, 3]; @hash = {"b" => [1, "x"], "a" => 1, "c" => nil}; `

func readCases(t testing.TB, name, separator string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), separator)
}

func TestExpressionsAgreeWithRuby(t *testing.T) {
	expressions := readCases(t, "expressions.txt", "\n")
	for i := range expressions {
		expressions[i] = variables + expressions[i]
	}
	libraries := strings.Fields("json yaml ipaddr base64 digest shellwords")
	interptest.Comparison{World: world(), Require: libraries}.Agree(t, expressions...)
}

func TestLibrariesPassOverAHashsOwnEachPair(t *testing.T) {
	const hash = `h = {"b" => 1, "a" => 2}; def h.each_pair = raise; `
	interptest.Comparison{World: world(), Require: strings.Fields("json yaml uri set")}.Agree(t,
		hash+"h.to_yaml", hash+"h.to_json", hash+"JSON.pretty_generate(h)", hash+"h.inspect", hash+"h.sort", hash+"h.to_set.size")
}

func TestProgramsAgreeWithRuby(t *testing.T) {
	interptest.Comparison{World: world()}.Agree(t, readCases(t, "programs.txt", "====\n")...)
}

func TestWhatOnlyRubyCanDoIsDeclinedWithItsLine(t *testing.T) {
	for code, reason := range map[string]string{
		"port":                    "the method port of an instance of Object",
		"[].first(1, 2)":          "this form of the method first",
		"Thread.new { }":          "the constant Thread",
		"require 'augeas'":        "the library augeas",
		"$count = 1":              "the global variable $count",
		"1 if (1..2)":             "a flip-flop",
		"<<~A\n   \n  a\nA":       "an indented here document with unusual lines",
		"h = {}; def h.each; end": "a hash with a method each of its own",
		"module M; def [](_); end; end; {}.extend(M)":                         "a hash with a method [] of its own",
		"module M; end; {}.extend(M); module M; def encode_with(_); end; end": "a hash with a method encode_with of its own",
		"3r":                                 "a rational or complex number",
		"1 << 99_999_991":                    "this form of the method <<",
		"'a'.freeze << 'b'":                  "a change to an instance of String that is frozen",
		"class String; def upcase; end; end": "a change to String",
		"class A; def method_missing(*); end; end": "a method method_missing of its own",
		"class A < Hash; end":                      "a class that inherits from Hash",
		"def f(a); end; f":                         "a call with the wrong number of arguments",
		"def f = proc { return }; f.call":          "return where it has nothing to end",
		"throw :x":                                 "a throw that nothing here catches",
		"a = []; a << a; a.inspect":                "a collection that holds itself",
		"h = {1 => 2}; h.each { h[3] = 4 }":        "adding a key to a hash during an iteration",
	} {
		_, err := interptest.Eval(world(), "1\n[].size; "+code)
		declined, ok := errors.AsType[*interp.Declined](err)
		if !ok || !strings.HasPrefix(declined.Reason, reason) || declined.Pos.Line != 2 {
			t.Errorf("%s gave %v, want %q on line 2", code, err, reason)
		}
	}
}

func TestLimitsHoldEvenUnderRescue(t *testing.T) {
	for lowered, most := range map[limit.Limit]int{limit.Steps: 100_000, limit.Size: 8 << 20, limit.Memory: 32 << 20} {
		lowered.Set(most)
		defer lowered.Set(lowered.Definition().Default)
	}
	for code, passed := range map[string]limit.Limit{
		`while true do end`:                        limit.Steps,
		`begin; raise; rescue; retry; end`:         limit.Steps,
		`a = [1]; 60.times { a = [a, a] }; a.to_s`: limit.Steps,
		`def f = f; f`:                             limit.Recursion,
		`(f = -> { [1].each { f.call } }).call`:    limit.Recursion,
		`a = []; loop { a << "x" * 4_000_000 }`:    limit.Memory,
		`"ab" * 2 ** 30`:                           limit.Size,
		`s = "ab"; loop { s << s }`:                limit.Size,
		`[][2 ** 30] = 1`:                          limit.Size,
	} {
		_, err := interptest.Eval(world(), "begin; "+code+"; rescue Exception; end")
		_, stopped := errors.AsType[*interp.Stopped](err)
		if !stopped || !errors.Is(err, passed) {
			t.Errorf("%s gave %v, want %v", code, err, passed)
		}
	}
}

// FuzzEval has only the core, so that no input can read a file or run a command.
func FuzzEval(f *testing.F) {
	for _, code := range append(readCases(f, "expressions.txt", "\n"), readCases(f, "programs.txt", "====\n")...) {
		f.Add(code)
	}
	coreOnly := interp.NewWorld(core.Library())
	f.Fuzz(func(t *testing.T, code string) {
		_, err := interptest.Eval(coreOnly, code)
		if err != nil && strings.Contains(err.Error(), interp.Fault) {
			t.Fatal(err)
		}
	})
}

func BenchmarkCalls(b *testing.B) {
	const code = `def add(a, b) = a + b
		(1..10_000).each_with_object({}) { |i, all| all["key#{i % 100}"] = add(i, 1) }.size`
	for b.Loop() {
		if _, err := interptest.Eval(world(), code); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkBytes is the kind of loop with which modules derive keys by hand.
func BenchmarkBytes(b *testing.B) {
	const code = `class Mixer
		def mix(a, b)
			out = ''.encode('ASCII-8BIT')
			theirs = b.bytes.to_a
			a.bytes.each_with_index { |byte, i| out << (byte ^ theirs[i]) }
			out
		end
		def run(digest)
			sum = last = OpenSSL::HMAC.digest(digest, 'key', 'salt')
			1.upto(10_000) do
				last = OpenSSL::HMAC.digest(digest, 'key', last)
				sum = mix(sum, last)
			end
		end
	end
	Mixer.new.run(OpenSSL::Digest.new('sha1'))`
	b.ReportAllocs()
	for b.Loop() {
		if _, err := interptest.Eval(world(), code); err != nil {
			b.Fatal(err)
		}
	}
}
