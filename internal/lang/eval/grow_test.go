package eval

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestAGrownStringIsNotChangedByWhatIsMadeOfIt(t *testing.T) {
	random, e := rand.New(rand.NewPCG(1, 2)), &Evaluator{}
	got := []string{strings.Repeat("a", textGrowsFrom)}
	want := []string{strings.Clone(got[0])}
	for i := range 500 {
		// Mostly the last, as reduce has it, and now and then an earlier one.
		from := len(got) - 1
		if random.IntN(4) == 0 {
			from = random.IntN(len(got))
		}
		got = append(got, e.join([]string{got[from], strconv.Itoa(i), "\n"}))
		want = append(want, want[from]+strconv.Itoa(i)+"\n")
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("string %d ends in %q, want %q", i, got[i][textGrowsFrom:], want[i][textGrowsFrom:])
		}
	}
}
