package diag

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLineTextFindsEveryLineOfALongFile(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lines := make([]string, 600)
	for i := range lines {
		lines[i] = strings.Repeat(string(rune('a'+i%26)), []int{0, 1, 80, 4095, 4096, 9000}[random.IntN(6)])
	}
	source := &Source{Text: strings.Join(lines, "\n") + "\n"}
	for i, want := range lines {
		got, found := Pos{Source: source, Line: int32(i + 1)}.LineText()
		if got != want || !found {
			t.Fatalf("line %d has %d bytes, want %d", i+1, len(got), len(want))
		}
	}
	for _, line := range []int32{0, 601} {
		if _, found := (Pos{Source: source, Line: line}).LineText(); found {
			t.Errorf("line %d was found", line)
		}
	}
}
