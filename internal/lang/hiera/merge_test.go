package hiera

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"bunraku/internal/testenv"
	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(5, 6))} }

func (g generator) word() value.Value { return value.String(string(rune('a' + g.IntN(4)))) }

func (g generator) array(item func() value.Value) value.Array {
	items := make(value.Array, g.IntN(4))
	for i := range items {
		items[i] = item()
	}
	return items
}

func (g generator) hash(item func() value.Value) *value.Hash {
	hash := value.NewHash(0)
	for range g.IntN(4) {
		hash.Set(g.word(), item())
	}
	return hash
}

func (g generator) data(depth int) value.Value {
	inner := func() value.Value { return g.data(depth - 1) }
	switch n := g.IntN(8); {
	case n < 3 && depth > 0:
		return g.hash(inner)
	case n == 3 && depth > 0:
		return g.array(func() value.Value { return g.hash(inner) })
	case n < 6:
		return g.array(g.word)
	}
	return value.Array{value.Undef, value.Bool(false), value.Int(1), g.word(), value.String("--a")}[g.IntN(5)]
}

func merged(t *testing.T, kind strategyKind, levels ...value.Value) value.Value {
	t.Helper()
	found, err := (&search{session: &session{}}).combine(&strategy{kind: kind}, len(levels), func(i int) (Found, error) { return Found{Value: levels[i]}, nil })
	if err != nil {
		t.Fatal(err)
	}
	return found.Value
}

func TestUniqueMergeKeepsEachItemOnceInOrderOfPriority(t *testing.T) {
	g := newGenerator()
	for range 500 {
		a, b, c := g.array(g.word), g.word(), g.array(func() value.Value { return g.array(g.word) })
		want := value.Array{}
		for _, item := range value.Flatten(value.Array{a, b, c}) {
			if !slices.Contains(want, item) {
				want = append(want, item)
			}
		}
		if got := merged(t, uniqueMerge, a, nil, b, c); !value.Equal(got, want) {
			t.Fatalf("%v, %v, %v gave %v", a, b, c, got)
		}
	}
}

func TestHashMergeTakesEachKeyFromItsHighestLevel(t *testing.T) {
	g := newGenerator()
	level := func() *value.Hash { return g.hash(func() value.Value { return g.data(2) }) }
	for range 500 {
		a, b, c := level(), level(), level()
		got := merged(t, hashMerge, a, b, c)
		if !value.Equal(got, c.Merge(b).Merge(a)) || !value.Equal(got, merged(t, hashMerge, a, merged(t, hashMerge, b, c))) {
			t.Fatalf("%v, %v, %v gave %v", a, b, c, got)
		}
	}
}

func TestDeepMergeLosesNoKeyAndChangesNoInput(t *testing.T) {
	g := newGenerator()
	for range 2000 {
		inner := func() value.Value { return g.data(3) }
		over, base := g.hash(inner), g.hash(inner)
		before := value.Inspect(value.Array{over, base})
		got := merged(t, deepMerge, over, base).(*value.Hash)
		if !value.Equal(got.Keys(), base.Merge(over).Keys()) || value.Inspect(value.Array{over, base}) != before {
			t.Fatalf("%s gave %v", before, got)
		}
	}
}

func TestDeepMergeAgreesWithTheGem(t *testing.T) {
	if exec.Command(testenv.Program(t, "ruby"), "-rdeep_merge/core", "-e", "").Run() != nil {
		testenv.Missing(t, "Ruby's deep_merge gem")
	}
	g := newGenerator()
	// Knockouts stay out of nested arrays, where the gem drops their neighbours too.
	entry := func() value.Value {
		if g.IntN(3) > 0 {
			return g.data(2)
		}
		return g.array(func() value.Value {
			return value.Array{g.word(), value.String("--" + g.word().String()), value.String("--")}[g.IntN(5)/2]
		})
	}
	var questions, got []string
	for range 3000 {
		options := value.NewHash(0).SetField("strategy", value.String("unconstrained_deep"))
		for _, name := range []string{"sort_merged_arrays", "merge_hash_arrays", "overwrite_arrays"} {
			options.SetField(name, value.Bool(g.IntN(4) == 0))
		}
		if g.IntN(2) == 0 {
			options.SetField("knockout_prefix", value.String("--"))
		} else {
			options.SetField("preserve_unmergeables", value.Bool(g.IntN(4) == 0))
		}
		over, base := g.hash(entry), g.hash(entry)
		how, err := parseStrategy(options)
		if err != nil {
			t.Fatal(err)
		}
		answer := []byte("error: ArgumentError")
		if v, err := how.merge(over, base); err == nil {
			answer, _ = json.Append(nil, v)
		}
		question, _ := json.Append(nil, value.Array{over, base, options})
		questions, got = append(questions, string(question)), append(got, string(answer))
	}
	const script = `require 'json'; require 'deep_merge/core'
		def answer(text) = JSON.parse(text).then { |over, base, options| DeepMerge.deep_merge!(over, base, options.transform_keys(&:to_sym)).to_json }`
	for i, want := range testenv.AskRuby(t, script, questions) {
		if got[i] != want {
			t.Fatalf("%s\n got %s\nwant %s", questions[i], got[i], want)
		}
	}
}

func FuzzAKeyDigsOutWhatWasBuried(f *testing.F) {
	f.Add(`a."b.c".2. 'd' `)
	f.Fuzz(func(t *testing.T, text string) {
		k, ok := parseKey(text)
		if !ok || len(k.path) > 8 {
			return
		}
		if whole, err := bury(k.path, value.Int(7)); err == nil {
			if got, err := (&search{session: &session{}}).dig(k, whole); err != nil || got != value.Int(7) {
				t.Fatalf("got %v, %v", got, err)
			}
		}
	})
}

func TestMergingAtOnceGivesWhatMergingInTurnDoes(t *testing.T) {
	knockout, err := parseStrategy(value.NewHash(2).SetField("strategy", value.String("deep")).SetField("knockout_prefix", value.String("--")))
	if err != nil {
		t.Fatal(err)
	}
	g := newGenerator()
	for _, how := range []*strategy{{kind: uniqueMerge}, {kind: hashMerge}, {kind: deepMerge}, knockout} {
		compared := 0
		for range 3000 {
			all := make([]Found, 3+g.IntN(4))
			for i := range all {
				all[i].Value = g.data(3)
				if how.kind != uniqueMerge && g.IntN(8) > 0 {
					all[i].Value = g.hash(func() value.Value { return g.data(2) })
				}
			}
			got := how.mergeAtOnce(all)
			if got == nil {
				continue
			}
			compared++
			want, err := how.mergeInTurn(all)
			if err != nil || value.Inspect(got) != value.Inspect(want) {
				t.Fatalf("%s of %v gave %s, not %v (%v)", how.kind, all, value.Inspect(got), want, err)
			}
		}
		if compared < 100 {
			t.Errorf("%s was merged at once only %d times", how.kind, compared)
		}
	}
}
