package interp_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"bunraku/internal/ruby/interp/interptest"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

func TestUnreadHashesBehaveAsReadOnes(t *testing.T) {
	steps := []string{
		"X = Y.dup", "X = Y.merge(Z)", "X = {}.merge!(Y)", "X.merge!(Y)", "X = Y.merge(Z, X)", "X = {}", "X.clear", "X.delete('s')",
		"X['s'] &&= X['s'] << '!'", "X['list']&.push(2)", "X['new'] = 1", "seen << X.size", "seen << X.key?('t')", "seen << X.to_s", "X.replace(Y)",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		code := ""
		for range 1 + random.IntN(6) {
			pick := func() string { return string(rune('a' + random.IntN(3))) }
			code += strings.NewReplacer("X", pick(), "Y", pick(), "Z", pick()).Replace(steps[random.IntN(len(steps))]) + "; "
		}
		run := func(first string) string {
			given, err := json.ParseString(`[{"s": "x", "list": [1]}, {"t": null, "s": "y"}]`)
			if err != nil {
				t.Fatal(err)
			}
			call := lambdaIn(t, interptest.NewVM(world()), "->(given) { a, b = given; c = {}; seen = []; "+first+code+"[a, b, c, seen] }")
			result := call(given).(value.Array)
			return value.Inspect(append(result, value.Bool(result[0] == result[1]), value.Bool(result[0] == result[2])))
		}
		if unread, read := run(""), run("a.keys; b.keys; "); unread != read {
			t.Fatalf("%s gave\n%s, and not\n%s", code, unread, read)
		}
	}
}

func TestMergingDoesNotConvertEachEntry(t *testing.T) {
	large := value.NewHash(0)
	for i := range 1000 {
		large.SetField(value.Int(i).String(), value.String("x"))
	}
	call := lambdaIn(t, interptest.NewVM(world()), `->(all) { all.each_with_object({}) { |h, merged| merged.merge!(h) } }`)
	allocations := testing.AllocsPerRun(20, func() { call(value.Array{large, sample(t)}) })
	if allocations > 100 {
		t.Errorf("a call makes %v allocations", allocations)
	}
}
