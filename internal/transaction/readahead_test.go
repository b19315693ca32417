package transaction

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"bunraku/internal/catalog"
)

func TestUnchangedResourcesAreReadAhead(t *testing.T) {
	w := newWorld(t)
	var decls []*catalog.Resource
	for i := range 500 {
		decls = append(decls, thing(strconv.Itoa(i)))
	}
	w.apply(decls...)
	if n := w.probes.Load(); n != 0 {
		t.Errorf("%d probes in a run that changes everything", n)
	}
	w.apply(decls...)
	w.wantSteps("read", "read 0", "read 1", "read 2")
	if n := w.probes.Load(); n != 497 || w.options.State.Find("Thing[499]").Checked.IsZero() {
		t.Errorf("%d probes", n)
	}
	if w.expectedProbes != 497 {
		t.Errorf("the type was told of %d probes", w.expectedProbes)
	}
}

// Each change here disturbs some other thing, as an exec may.
func TestReadingAheadIsInvisible(t *testing.T) {
	play := func(seed uint64, readAhead bool) (*world, []string) {
		r, w := rand.New(rand.NewPCG(seed, 2)), newWorld(t)
		w.options.TrackDrift, w.options.Debug = !readAhead, false
		const size = 60
		var decls []*catalog.Resource
		for i := range size {
			name := strconv.Itoa(i)
			decl := thing(name, "color", "red")
			w.things[name] = map[string]string{"color": "red"}
			if r.IntN(12) == 0 {
				w.things[name]["color"] = "blue"
			}
			if i > 0 && r.IntN(6) == 0 {
				decl.Set("subscribe", ref(strconv.Itoa(r.IntN(i))))
			}
			for _, step := range []string{"apply " + name + " color", "refresh " + name} {
				victim := strconv.Itoa(r.IntN(size))
				w.hooks[step] = func() error { w.things[victim]["color"] = "green"; return nil }
			}
			decls = append(decls, decl)
		}
		r.Shuffle(size, func(i, j int) { decls[i], decls[j] = decls[j], decls[i] })
		w.apply(decls...)
		return w, w.logs
	}
	for seed := range uint64(100) {
		ahead, aheadLogs := play(seed, true)
		inTurn, inTurnLogs := play(seed, false)
		if ahead.probes.Load() == 0 || inTurn.probes.Load() != 0 {
			t.Fatalf("seed %d: %d and %d probes", seed, ahead.probes.Load(), inTurn.probes.Load())
		}
		if !slices.Equal(aheadLogs, inTurnLogs) || !reflect.DeepEqual(ahead.things, inTurn.things) {
			t.Fatalf("seed %d:\n%q\n%q", seed, aheadLogs, inTurnLogs)
		}
	}
}
