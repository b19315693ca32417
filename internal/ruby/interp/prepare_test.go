package interp_test

import (
	"errors"
	"strings"
	"testing"

	"bunraku/internal/ruby/interp"
	"bunraku/internal/ruby/interp/interptest"
)

// Each loop here runs long enough to be prepared, and then meets what it had not met before.
func TestPreparedCodeNoticesChanges(t *testing.T) {
	interptest.Comparison{World: world()}.Agree(t, interptest.Lines(`
		o = Object.new; def o.f = 1; (1..200).sum { |i| (def o.f = 1000) if i == 150; o.f }
		([1] * 100 + ["a", 2.5, [1], 2**62, 2**31, -2**31]).map { |v| v + v }.last(7)
		([[7]] * 100 + [{0 => 2}, [2.5], 6, [2**40]]).map { |v| i = 0; 1 + v[i] }.last(5)
		a = [1, 2, 3]; ([0] * 100 + [-1, -3, 1.9]).map { |i| 1 + a[i] }.last(4)
		a = "abc".bytes; ([0] * 100 + [-1, 2, 3]).map { |i| (1 + a[i] rescue "none") }.last(4)
		a = "abc".bytes; (0..100).map { |i| a[0] = 5 if i == 99; a[0] ^ 1 }.last(3)
		(["".b] * 100 + [[], 1]).map { |s| n = 200; s << (n + 1) }.last(3)
		s = "".b; (0..255).each { |i| s << i }; s.sum
		def hot_twice(x) = [x].each { |v| return v * 2 }; (1..200).sum { |i| hot_twice(i) }
		(1..200).sum { |i| [1, 2, 3].each { |v| break v + i if v == 2 } }
		(1..200).map { |i| [i].map { |v| -> { v + i } }.first }.sum(&:call)
		(1..200).map { |i| s = +"a"; s << "b" }.uniq
		i = 0; n = 0; while i < 200; i = i + 1; next if i.odd?; n = n + i; break if i == 190; end; n
		(1..200).map { |i| seen = i if i < 100; seen }.last
		class HotA; K = 1; end; class HotB < HotA; def k = K; end; (1..200).sum { |i| HotB.const_set(:K, 9) if i == 150; HotB.new.k }
	`)...)
}

func TestPreparedCodeKeepsItsLimits(t *testing.T) {
	for _, code := range []string{
		"def down(n) = " + strings.Repeat("1 + (", 40) + "down(n + 1)" + strings.Repeat(")", 40) + "; down(0)",
		"def down(n) = down(n + 1); down(0)",
	} {
		_, err := interptest.Eval(world(), code)
		if _, isStop := errors.AsType[*interp.Stopped](err); !isStop {
			t.Errorf("%s gave %v, want a limit", code, err)
		}
	}
	for _, code := range []string{
		`s = "".b; (1..200).each { |i| s.freeze if i == 150; s << i }`,
		`s = "".b; (1..256).each { |i| s << i }`,
		`(["".b] * 100 + [+""]).each { |s| s << 200 }`,
	} {
		_, err := interptest.Eval(world(), code)
		if _, isDecline := errors.AsType[*interp.Declined](err); !isDecline {
			t.Errorf("%s gave %v, want a decline", code, err)
		}
	}
}
