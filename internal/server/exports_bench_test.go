package server_test

import (
	"fmt"
	"testing"
	"time"

	"bunraku/internal/catalog"
	stored "bunraku/internal/server/record"
)

// BenchmarkCollecting times the catalog of a node that collects from 10,000 exporters.
func BenchmarkCollecting(b *testing.B) {
	s := start(b, texts{manifest: `if $facts['all'] { Host <<| |>> } else { Host <<| tag == 'rack7' |>> }`}, nil)
	for n := range 10_000 {
		name := fmt.Sprintf("n%d.test", n)
		resource := fmt.Appendf(nil, `{"type":"Host","title":%q,"tags":["host","class","rack%d"],"exported":true,"kind":"compilable_type",`+
			`"parameters":{"ip":"10.0.%d.%d","host_aliases":["n%d"]}}`, name, n%1000, n/256, n%256, n)
		stamp := stored.Stamp{Node: name, Received: time.Now()}
		s.must(s.Store.SaveCatalog(b.Context(), stored.NewCatalog(stamp, new(catalog.Catalog), []byte("{}"), []string{string(resource)})))
	}
	a := s.enrol("collector.test")
	for name, facts := range (texts{"ten": "{}", "all": `{"all":true}`}) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				a.catalog(facts, 200, "n9007.test")
			}
		})
	}
}
