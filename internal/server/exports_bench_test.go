package server_test

import (
	"fmt"
	"testing"
	"time"

	"bunraku/internal/catalog"
	stored "bunraku/internal/server/record"
)

// BenchmarkCollecting times the catalog of a node that collects from 50,000 exports of 10,000 nodes.
func BenchmarkCollecting(b *testing.B) {
	s := start(b, texts{manifest: `if $facts['tag'] { Host <<| tag == $facts['tag'] |>> } else { Host <<| ip == $facts['ip'] |>> }`}, nil)
	for n := range 10_000 {
		exports := make([]string, 5)
		for i := range exports {
			exports[i] = fmt.Sprintf(`{"type":"Host","title":"n%d-%d","tags":["host","class","rack%d"],"exported":true,"kind":"compilable_type",`+
				`"parameters":{"ip":"10.%[2]d.%[4]d.%[5]d"}}`, n, i, n%1000, n/256, n%256)
		}
		stamp := stored.Stamp{Node: fmt.Sprint("n", n), Received: time.Now()}
		s.must(s.Store.SaveCatalog(b.Context(), stored.NewCatalog(stamp, new(catalog.Catalog), []byte("{}"), exports)))
	}
	a := s.enrol("collector.test")
	for name, c := range map[string][2]string{
		"none": {`{"tag":"nothing"}`, "!Host"}, "one": {`{"ip":"10.0.0.7"}`, "n7-0"}, "fifty": {`{"tag":"rack7"}`, "n9007-4"}, "all": {`{"tag":"host"}`, "n9999-4"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				a.catalog(c[0], 200, c[1])
			}
		})
	}
}
