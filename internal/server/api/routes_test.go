package api

import (
	"fmt"
	"strings"
	"testing"

	"bunraku/internal/testenv"
)

func TestRoutesAndWhoMayUseThemStay(t *testing.T) {
	names := map[who]string{admin: "an operator", itself: "the node itself", anyNode: "any node", asker: "those who may query", anyone: "anyone"}
	var lines []string
	for _, r := range new(API).allRoutes() {
		for method := range strings.FieldsSeq(r.methods) {
			lines = append(lines, fmt.Sprintf("%s %s for %s", method, r.path, names[r.who]))
		}
	}
	testenv.Pin(t, "testdata/routes.txt", lines)
}
