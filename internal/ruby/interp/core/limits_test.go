package core

import (
	"errors"
	"strings"
	"testing"

	"bunraku/internal/limit"
	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
)

// TestLimits requires that code which would take all of a machine's time or memory is stopped.
func TestLimits(t *testing.T) {
	for changed, bound := range map[limit.Limit]int{limit.Steps: 50_000, limit.Size: 1 << 20} {
		defer changed.Set(changed.Value())
		changed.Set(bound)
	}
	for _, code := range interptest.Lines(`
		"ab" * 2**40
		"a".ljust(2**40)
		s = "a"; loop { s += s }
		s = "a" * 1000; s.gsub(/a/, s).gsub(/a/, s)
		s = "a" * 10_000; s.gsub("a", "\\'")
		s = "a" * 500_000; format("%1$s" * 100, s)
		s = "a" * 500_000; ([s] * 1000).join
		s = "\xff" * 10_000; s.scrub("a" * 10_000)
		("a" * 500_000).chars
		("a".."zzzzzzzz").to_a
		["a"].pack("a999999999999")
		"".unpack("C999999999999")
		Array.new(2**40)
		[][2**40] = 1
		[1] * 2**40
		[].fill(0, 0, 2**40)
		[].insert(2**40, 1)
		[].values_at(0..2**40)
		a = (1..1000).to_a; a.product(a, a)
		(1..20).to_a.permutation.count
		(1..60).to_a.combination(59).count
		a = [1]; 60.times { a = [a, a] }; a.flatten
		a = [""]; 60.times { a = [a, a] }; a.join
		a = []; 3000.times { a = [a] }; Marshal.dump(a)
		[1].cycle.to_a
		(1..).each_slice(2_000_000_000).first
		(1..).lazy.select { false }.first
		(1..).sum
		1.0.step(1e18).count
		1 << 2**40
		n = 3; loop { n *= n }
		Random.new(1).bytes(2**40)`) {
		_, err := interptest.Eval(world, code)
		_, stopped := errors.AsType[*interp.Stopped](err)
		if !stopped {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func TestASearchThatEndsEarlyIsNotChargedForTheRest(t *testing.T) {
	got, err := interptest.Eval(world, `a = (1..50_000).to_a; h = a.to_h { |i| [i, i] }; a.sum { h.first[0] + a.find(&:even?) }`)
	if got != "150000" || err != nil {
		t.Errorf("got %s and %v", got, err)
	}
}

// BenchmarkMethods times common work at two sizes. Ten times the size should cost about ten times as much.
func BenchmarkMethods(b *testing.B) {
	for name, code := range map[string]string{
		"map":     `(1..N).map { |n| n * 2 }.select(&:even?).sum`,
		"sort":    `(1..N).map { |n| (n * 7919 % N).to_s }.sort.uniq.join(",")`,
		"hash":    `h = {}; N.times { |n| h["k#{n}"] = n }; h.merge(h).select { |_, v| v.odd? }.map { |k, v| "#{k}=#{v}" }.size`,
		"drain":   `h = (1..N).to_h { |n| [n, n] }; h.shift until h.empty?`,
		"text":    `N.times { " Key_name = value ".strip.downcase.gsub("_", "-").split("=").first.tr("-", "_") }`,
		"pattern": `("word 123 " * N).gsub(/\d+/) { |n| n.to_i + 1 }.scan(/\w+/).size`,
		"index":   `s = +""; N.times { |n| s << "a"; s[n] + s.length.to_s }`,
		"queue":   `a = []; N.times { |n| a.unshift(n) }; a.shift until a.empty?`,
	} {
		for _, size := range []string{"10_000", "100_000"} {
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					_, err := interptest.Eval(world, strings.ReplaceAll(code, "N", size)+"; nil")
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkLibrary(b *testing.B) {
	for b.Loop() {
		Library()
	}
}
