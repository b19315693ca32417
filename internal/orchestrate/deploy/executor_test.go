package deploy

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"bunraku/internal/orchestrate/blueprint"
	"bunraku/internal/orchestrate/deploy/onhost"
)

func TestAHostGetsNoOtherNodesDownloads(t *testing.T) {
	x := &Executor{
		blueprint: &blueprint.Blueprint{Downloads: []string{"db.tar.gz", "web.tar.gz"}},
		resources: map[string][]byte{"db.tar.gz": nil, "web.tar.gz": nil, "start.sh": nil, "included": nil},
	}
	for want, o := range map[string]*onhost.Operation{
		"web.tar.gz": {Downloads: []string{"web.tar.gz", "https://example.com/x.tar.gz"}}, "included start.sh": {Script: &onhost.Script{Path: "start.sh"}},
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(x.filesFor(o))), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
