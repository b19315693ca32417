package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"bunraku/internal/value"
)

func TestASnapshotOfVersion1Opens(t *testing.T) {
	f, _, err := ReadSnapshot("testdata/snapshot-1.json")
	if err != nil {
		t.Fatal(err)
	}
	node, err := f.Node("a.test")
	if err != nil {
		t.Fatal(err)
	}
	exports, _ := f.offers("exports/Host")
	rows, _ := f.query(value.String("nodes[certname] {}"))
	got := fmt.Sprintln(f.Members, node.Facts.All(), node.Trusted, node.Classes, node.Classification.Declared, node.Classification.Parameters, exports[0].Resource.Ref().Label(), rows)
	const want = "[{a.test production}] {z => 1, a => 2} {authenticated => remote, certname => a.test} [base] [{web {port => 81}}] {site => ams} Host[a] [{certname => a.test}]\n"
	if got != want {
		t.Errorf("got %s", got)
	}
	if _, err := f.query(value.String("nodes {}")); err == nil || !strings.Contains(err.Error(), "no answer") {
		t.Errorf("a query that was not saved: %v", err)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for text, says := range map[string]string{`{"version":2,"routes":[]}`: "newer release", `{}`: "is not what", `{"version":1,`: "cannot read", "": "cannot read"} {
		path := t.TempDir() + "/f"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := ReadSnapshot(path); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
