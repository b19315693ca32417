package transaction

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/plan"
	"bunraku/internal/report"
	"bunraku/internal/resource"
	"bunraku/internal/resource/resourcetest"
	"bunraku/internal/value"
)

// randomRun returns a catalog, and a machine on which only its own changes happen.
func randomRun(t *testing.T, seed uint64) (*world, *catalog.Catalog) {
	random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	cat := &catalog.Catalog{Resources: []*catalog.Resource{class("A"), class("B", "subscribe", value.NewRef("Class", "A"))}}
	const count = 8
	for i := range count {
		name, earlier := fmt.Sprint("t", i), fmt.Sprint("t", random.IntN(max(i, 1)))
		r := thing(name, "color", "red")
		for _, p := range []catalog.Param{
			{Name: "require", Value: ref(earlier)}, {Name: "subscribe", Value: ref(earlier)}, {Name: "tool", Value: value.String(earlier)},
			{Name: "parts", Value: value.String(name + "part")}, {Name: "noop", Value: value.Bool(oneIn(2))},
			{Name: "starts", Value: value.Bool(true)}, {Name: "tag", Value: value.String("skipped")},
		} {
			if i > 0 && oneIn(5) {
				r.Params = append(r.Params, p)
			}
		}
		if !oneIn(4) {
			w.things[name] = map[string]string{"color": map[bool]string{true: "blue", false: "red"}[oneIn(4)]}
		}
		cat.Resources, cat.Edges = append(cat.Resources, r), append(cat.Edges, inside(cat.Resources[2*i/count], r)...)
	}
	if w.options.SkipTags = []string{"skipped"}; oneIn(3) {
		w.things["stray"] = map[string]string{}
		cat.Resources = append(cat.Resources, resourcetest.Decl("resources", "thing", "purge", true))
	}
	w.options.SaveState = func() error { return nil }
	return w, cat
}

func (w *world) deeds() []string {
	return slices.DeleteFunc(slices.Clone(w.steps), func(s string) bool { return !strings.HasPrefix(s, "apply") && !strings.HasPrefix(s, "refresh") })
}

func TestAPlanForeseesWhatAnOrdinaryRunDoes(t *testing.T) {
	seen := map[plan.Action]int{}
	for seed := range uint64(500) {
		ordinary, cat := randomRun(t, seed)
		ordinary.applyCatalog(cat)

		w, cat := randomRun(t, seed)
		steps, evidence := map[string]plan.Step{}, []plan.Evidence(nil)
		w.options.OnPlanStep = func(s plan.Step, e plan.Evidence, _ *resource.Schema) {
			steps[s.Resource], evidence = s, append(evidence, e)
		}
		if w.applyCatalog(cat); len(w.deeds()) > 0 {
			t.Fatalf("seed %d: planning did %q", seed, w.deeds())
		}
		w.options.OnPlanStep, w.options.Enforcer, w.options.State = nil, NewPlanEnforcer(evidence), report.NewState()
		w.applyCatalog(cat)
		if !slices.Equal(w.deeds(), ordinary.deeds()) || len(w.options.Enforcer.Unplanned) > 0 {
			t.Fatalf("seed %d: the plan did %q and held back %v; an ordinary run does %q", seed, w.deeds(), w.options.Enforcer.Unplanned, ordinary.deeds())
		}
		// Unless something fails, what is promised happens.
		for _, s := range w.report.Statuses {
			step := steps[s.Resource.Label()]
			seen[step.Action]++
			if w.report.Outcome() != "failed" && (len(step.Changes) > 0 && !s.Changed() || step.Refresh == plan.Yes && !s.Restarted) {
				t.Fatalf("seed %d: %+v did not happen", seed, step)
			}
		}
	}
	if len(seen) < 7 {
		t.Errorf("only the actions %q came up", slices.Sorted(maps.Keys(seen)))
	}
}
