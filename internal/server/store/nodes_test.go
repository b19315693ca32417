package store

import (
	"fmt"
	"time"

	"bunraku/internal/server/record"
)

func stampOf(node string, at time.Time) record.Stamp {
	return record.Stamp{Node: node, Environment: "production", Produced: at, Received: at}
}

func checkSilence(f fleet) {
	const ttl = 5 * time.Hour
	now := noon
	// pass runs a server for some hours, and returns who expired meanwhile.
	pass := func(hours int) (expired []string) {
		for range hours {
			now = now.Add(time.Hour)
			names, err := f.ExpireNodes(f.Context(), now, time.Hour, ttl)
			must(f.T, err)
			expired = append(expired, names...)
			must(f.T, f.SaveFacts(f.Context(), record.Facts{Stamp: stampOf("b", now)}))
		}
		return expired
	}
	f.sendCatalog("a", now, exported(resource("Host", "a", "{}")))
	expired := pass(3)
	now = now.Add(30 * day) // no server runs
	expired = append(expired, pass(3)...)
	if len(expired) > 0 {
		f.Errorf("an outage expired %v", expired)
	}
	expired = pass(3)
	exports, err := f.Collectable(f.Context(), "Host", "b", nil)
	if fmt.Sprint(expired) != "[a]" || len(exports) > 0 || err != nil {
		f.Errorf("%v expired, and %s can be collected: %v", expired, exports, err)
	}
	f.expectNodes("resources", `node_state = "inactive"`, "a")
	must(f.T, f.SaveFailure(f.Context(), record.Facts{Stamp: stampOf("a", now)}, "syntax error", ""))
	f.expectNodes("resources", `nodes { run_status = "failed" and run_error = "syntax error" }`, "a")
	// Only a catalog undoes an operator's deactivation.
	must(f.T, f.Deactivate(f.Context(), "a", now))
	must(f.T, f.SaveFacts(f.Context(), record.Facts{Stamp: stampOf("a", now.Add(time.Hour))}))
	f.expectNodes("nodes", "", "b")
}
