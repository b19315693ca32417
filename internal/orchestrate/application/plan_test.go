package application_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bunraku/internal/catalog"
	"bunraku/internal/compile"
	"bunraku/internal/diag"
	"bunraku/internal/orchestrate/application"
	"bunraku/internal/orchestrate/workflow"
	"bunraku/internal/settings"
	"bunraku/internal/value"
)

// Each component consumes only from earlier ones, and is on any node, so some catalogs have cycles.
func TestANodeWaitsForExactlyItsProducers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 5
		var components []catalog.Component
		var waits [size][size]bool
		homes := rapid.SliceOfN(rapid.IntRange(0, size-1), 1, 8).Draw(t, "nodes")
		for i, home := range homes {
			c := catalog.Component{Node: fmt.Sprint(home), Produces: []value.Ref{value.NewRef("sql", fmt.Sprint(i))}}
			for j := range i {
				if rapid.IntRange(0, 3).Draw(t, "consumes") == 0 {
					c.Consumes, waits[home][homes[j]] = append(c.Consumes, components[j].Produces[0]), home != homes[j]
				}
			}
			components = append(components, c)
		}
		reaches, cyclic := waits, false
		for n := range size * size * size {
			via, from, to := n/size/size, n/size%size, n%size
			reaches[from][to] = reaches[from][to] || reaches[from][via] && reaches[via][to]
			cyclic = cyclic || reaches[from][from]
		}
		order, err := application.NewOrder(&catalog.Environment{Instances: []catalog.Instance{{Components: components}}})
		if (err != nil) != cyclic {
			t.Fatalf("cyclic is %v: %v", cyclic, err)
		} else if cyclic {
			return
		}
		plan, err := order.Plan(application.Target{})
		if err != nil || len(plan.Nodes) != len(slices.Compact(slices.Sorted(slices.Values(homes)))) {
			t.Fatalf("%v: %v", plan, err)
		}
		levels := map[string]int{}
		for _, n := range plan.Nodes {
			var want []string
			level := 0
			for other, waited := range waits[n.Name[0]-'0'] {
				if waited {
					want, level = append(want, fmt.Sprint(other)), max(level, levels[fmt.Sprint(other)]+1)
				}
			}
			if levels[n.Name] = n.Level; n.Level != level || !slices.Equal(slices.Sorted(slices.Values(n.After)), want) {
				t.Fatalf("%v, want level %d after %v", n, level, want)
			}
		}
	})
}

// BenchmarkPlan goes from the text of a site with 10,000 nodes to a scheduler of its job.
func BenchmarkPlan(b *testing.B) {
	const nodes = 10_000
	for _, instances := range []int{1, 2500} {
		webs := nodes/instances - 2
		var site strings.Builder
		for i := range instances {
			fmt.Fprintf(&site, "shop { '%d': password => Sensitive('x'), web_servers => %d, nodes => {\n", i, webs)
			for n := 1; n <= webs; n++ {
				fmt.Fprintf(&site, "Node['web%d-%d.example.com'] => Shop::Web['%[1]d-%[2]d'],\n", i, n)
			}
			fmt.Fprintf(&site, "Node['db%d.example.com'] => Shop::Db['%[1]d'], Node['lb%[1]d.example.com'] => Shop::Balancer['%[1]d'] } }\n", i)
		}
		b.Run(fmt.Sprint(instances, "_instances"), func(b *testing.B) {
			s := must(settings.Isolated(b.TempDir(), map[string]string{"code": "site {" + site.String() + "}", "modulepath": "../../../examples/shop/modules"}))
			log, job := diag.LoggerFunc(func(e diag.Entry) { b.Error(e.Message) }), application.Job{}
			for b.Loop() {
				env := must(must(compile.NewSite(s, log)).EnvironmentCatalog(b.Context(), nil, log))
				steps := job.Steps(must(job.Plan(must(application.NewOrder(env)))))
				if must(workflow.NewScheduler(&steps, nil)); len(steps.Steps) != nodes {
					b.Fatal(len(steps.Steps), "steps")
				}
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
