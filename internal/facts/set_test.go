package facts

import (
	"testing"

	"bunraku/internal/value"
	"bunraku/internal/value/json"
)

// Puppet makes text of a null in the facts that a node sends, so code takes it for true.
func TestANullInGivenFactsIsAnEmptyString(t *testing.T) {
	parsed, err := json.ParseString(`{"top": null, "nested": {"a": [null, 1]}}`)
	if err != nil {
		t.Fatal(err)
	}
	given := parsed.(*value.Hash)
	const want = `{'nested' => {'a' => ['', 1]}, 'top' => ''}`
	for _, set := range []*Set{FromHash(given).With(nil), FromHash(nil).With(given)} {
		if got := value.Inspect(set.All()); got != want {
			t.Errorf("got %s", got)
		}
	}
	if v, _ := Verbatim(given).Fact("top"); v != value.Undef {
		t.Errorf("a spec's null became %s", value.Inspect(v))
	}
}
