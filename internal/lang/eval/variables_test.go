package eval

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"bunraku/internal/value"
)

func TestVariablesBehaveAsAMapAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := 1; size < 3*fewVariables; size++ {
		var all variables
		all.reserve(random.IntN(size))
		want := map[string]value.Value{}
		for i := range 4 * size {
			name := strconv.Itoa(random.IntN(size))
			if v, found := all.get(name); v != want[name] || found != (v != nil) {
				t.Fatalf("with %d names, $%s is %v, and should be %v", size, name, v, want[name])
			}
			all.set(name, value.Int(i))
			want[name] = value.Int(i)
		}
		got := map[string]value.Value{}
		for _, b := range all.list() {
			got[b.name] = b.value
		}
		if !maps.Equal(got, want) || len(all.list()) != len(want) {
			t.Fatalf("got %v, want %v", all.list(), want)
		}
	}
}
