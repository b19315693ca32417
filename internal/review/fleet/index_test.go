package fleet

import (
	"fmt"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/lang/compiler"
	"bunraku/internal/value/json"
)

func TestTheIndexRulesOutOnlyWhatCannotMatch(t *testing.T) {
	byKey := newIndex([]compiler.Export{
		{Resource: &catalog.Resource{Title: "a", Tags: []string{"web", "Web", "all"}}},
		{Resource: &catalog.Resource{Title: "B", Tags: []string{"db", "all"}}},
	})
	const byAddress = `["=",["parameter","ip"],"x"]`
	for condition, want := range map[string]string{
		`[]`: "[] false", byAddress: "[] false", `["=","tag","WEB"]`: "[0] true", `["=","title","B"]`: "[1] true", `["=","tag","none"]`: "[] true",
		`["or",["=","tag","db"],["=","tag","all"]]`:                    "[0 1] true",
		`["or",["=","tag","db"],` + byAddress + `]`:                    "[] false",
		`["and",["=","tag","all"],` + byAddress + `,["=","tag","db"]]`: "[1] true",
	} {
		parsed, err := json.ParseString(condition)
		if got := fmt.Sprint(byKey.find(parsed)); err != nil || got != want {
			t.Errorf("%s: %s, %v", condition, got, err)
		}
	}
}
