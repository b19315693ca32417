package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

func checkSharing(f fleet) {
	var common []string
	for i := range 50 {
		common = append(common, resource("Package", fmt.Sprint(i), "{}"))
	}
	for i := range 10 {
		f.sendCatalog(fmt.Sprint(i), noon, append(common, exported(resource("Host", fmt.Sprint(i), `{"ip":"1"}`)))...)
	}
	// The first node had them all when they were new, and the other nine have one bundle of them.
	f.expectRows(map[string]int{"resources": 60, "members": 110, "export_terms": 30})
	f.expect("resources[count()] {}", "[{'count':510}]")
	for i := range 10 {
		f.sendCatalog(fmt.Sprint(i), noon, common[0])
	}
	must(f.T, f.SweepResources(f.Context()))
	f.expectRows(map[string]int{"resources": 1, "members": 2, "export_terms": 0})
}

// checkRandomCatalogs replaces catalogs that overlap, and sweeps, and compares each node with what it last sent.
func checkRandomCatalogs(f fleet) {
	random, sent := rand.New(rand.NewPCG(1, 2)), map[string]string{}
	for step := range 60 {
		node := fmt.Sprint(random.IntN(4))
		var resources, rows []string
		for title := range 8 {
			variant := random.IntN(3)
			if variant > 0 {
				resources = append(resources, resource("File", fmt.Sprint(title), fmt.Sprintf(`{"v":%d}`, variant)))
				rows = append(rows, fmt.Sprintf(`{'title':'%d','parameters.v':%d}`, title, variant))
			}
		}
		f.sendCatalog(node, noon, resources...)
		sent[node] = "[" + strings.Join(rows, ",") + "]"
		if step%5 == 0 {
			must(f.T, f.SweepResources(f.Context()))
		}
		for node, want := range sent {
			f.expect(`resources[title, parameters.v] { certname = "`+node+`" order by title }`, want)
		}
	}
}

// checkRandomFacts adds, drops, changes and reorders facts.
func checkRandomFacts(f fleet) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		var members []string
		for _, name := range random.Perm(4)[:random.IntN(5)] {
			members = append(members, fmt.Sprintf(`"f%d":%d`, name, random.IntN(2)))
		}
		sent := "{" + strings.Join(members, ",") + "}"
		f.sendFacts("a", noon, sent)
		stored, err := f.Facts(f.Context(), "a")
		if string(stored) != sent {
			f.Fatalf("sent %s, and got %s: %v", sent, stored, err)
		}
	}
}

// checkConcurrentWriters has nodes take up the same new resources, in different orders, while others are swept.
func checkConcurrentWriters(f fleet) {
	var writers sync.WaitGroup
	for node := range 4 {
		writers.Go(func() {
			for round := range 10 {
				resources := map[string]bool{}
				for i := range 10 {
					resources[resource("File", fmt.Sprint(i), fmt.Sprintf(`{"round":%d}`, round%3))] = true
				}
				err := f.trySendCatalog(fmt.Sprint(node), noon, "", slices.Collect(maps.Keys(resources))...)
				if err == nil {
					err = f.SweepResources(f.Context())
				}
				if err != nil {
					f.Error(err)
				}
				f.expect(fmt.Sprintf(`resources[count()] { type = "File" and certname = "%d" }`, node), "[{'count':10}]")
			}
		})
	}
	writers.Wait()
}

func checkLateCommands(f fleet) {
	earlier, later := noon.Add(-time.Hour), noon.Add(time.Hour)
	f.sendFacts("a", noon, `{"v":1}`)
	f.sendFacts("a", earlier, `{"v":0}`)
	f.sendCatalog("a", noon, resource("File", "new", "{}"))
	f.sendCatalog("a", earlier, resource("File", "old", "{}"))
	f.sendReport("a", noon, "changed")
	f.sendReport("a", earlier, "failed")
	must(f.T, f.SaveDeactivation(f.Context(), stampOf("a", earlier)))
	f.expectNodes("nodes", `latest_report_status = "changed" and inventory { facts.v = 1 } and resources { title = "new" }`, "a")
	must(f.T, f.SaveDeactivation(f.Context(), stampOf("a", later)))
	f.sendFacts("a", noon, `{"v":2}`)
	f.expectNodes("nodes", "", "")
	f.sendFacts("a", later.Add(time.Second), `{"v":3}`)
	f.expectNodes("resources", "", "a")
}
