// Package structure checks the shape of the source.
package structure

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// groups lists the folders of internal/. Each may import only those before it.
var groups = strings.Fields(`testenv limit diag graph glob slab host download settings value catalog resource ruby overlay facts
	lang types twins plugins report plan undo transaction watch query pki client forge compile apply agent review orchestrate server cli`)

func goList(t *testing.T, args ...string) []string {
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func groupOf(path string) (name string, ours bool) {
	rest, ours := strings.CutPrefix(path, "bunraku/internal/")
	name, _, _ = strings.Cut(rest, "/")
	return name, ours
}

func TestGroupsImportOnlyThoseAboveThem(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "bunraku/internal/...") {
		paths := strings.Fields(line)
		group, _ := groupOf(paths[0])
		if !slices.Contains(groups, group) {
			t.Errorf("%s is in no known group", paths[0])
		}
		for _, imported := range paths[1:] {
			other, ours := groupOf(imported)
			halves := group == "transaction" && other == "lang"
			if ours && (slices.Index(groups, other) > slices.Index(groups, group) || halves) {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
		}
	}
}

func TestNodeBinaryLeavesOutTheServersLibraries(t *testing.T) {
	for _, path := range goList(t, "-deps", "bunraku/cmd/bunraku") {
		for _, heavy := range []string{"go.temporal.io/", "github.com/jackc/", "github.com/ncruces/", "github.com/prometheus/"} {
			if strings.HasPrefix(path, heavy) {
				t.Errorf("bunraku links %s, which would slow every start", path)
			}
		}
	}
}
