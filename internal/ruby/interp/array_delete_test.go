package interp_test

import (
	"testing"

	"bunraku/internal/ruby/interp/interptest"
)

func TestManyDeletionsFromOneArray(t *testing.T) {
	interptest.Comparison{World: world()}.Agree(t, interptest.Lines(`
		a = (1..300).to_a * 2; r = (0..250).map { |i| a.delete(i) }; [a, a.size, r]
		a = (1..300).map { |i| "n#{i}".freeze }; (1..200).map { |i| [a.delete("n#{i % 150}") { :none }, a.size] } << a
		a = (1..300).to_a; (1..200).each { |i| a.delete(i); a << i if i % 70 == 0; a[0] = 199 if i == 150 }; a
		a = (1..300).to_a; (1..200).each { |i| a.delete(i == 100 ? 100.0 : i) }; a
		a = (1..300).to_a << 100.0; (1..200).each { |i| a.delete(i) }; a
		a = (1..300).map(&:to_s); b = a.dup; (1..200).each { |i| b[299].replace("199") if i == 100; a.delete(i.to_s) }; a
		a = (1..300).to_a; a.each { |i| a.delete(i) }; a
		a = (1..300).to_a; (1..100).each { |i| a.delete(i) }; b = a.dup; a.delete(101); [a == b, b.first, a.clear, a.delete(102)]
		a = ("x" * 100 + "abc").bytes; (1..98).each { |i| a.delete(i) }; a.last(2)
	`)...)
}

func TestDeletingEveryItemIsWithinTheLimitOnSteps(t *testing.T) {
	got, err := interptest.Eval(world(), `a = (1..100_000).to_a; a.dup.each { |i| a.delete(i) }; a`)
	if got != "[]" || err != nil {
		t.Errorf("got %.100s and %v", got, err)
	}
}
