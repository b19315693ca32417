package compile

import (
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/value"
)

func TestANameInATypeMeansWhatItDoesInThisCompile(t *testing.T) {
	pool := poolOf(t, nil, map[string]string{
		"manifests/site.pp":           `if $facts['shadow'] { include m::a } class { 'm': p => $facts['p'], q => [$facts['p']] }`,
		"modules/m/manifests/init.pp": `class m (Optional[M::A::T] $p, M::List $q) { }`,
		"modules/m/manifests/a.pp":    "type M::A::T = Integer\nclass m::a { }",
		"modules/m/types/a/t.pp":      `type M::A::T = String`,
		"modules/m/types/list.pp":     `type M::List = Array[Variant[M::A::T, M::List]]`,
	})()
	for round := range 3 {
		for _, c := range []struct {
			shadow value.Bool
			p      value.Value
			fits   bool
		}{
			{false, value.String("a"), true}, {false, value.Int(1), false}, {true, value.Int(1), true}, {true, value.String("a"), false},
		} {
			given := value.NewHash(2).SetField("shadow", c.shadow).SetField("p", c.p)
			_, _, err := pool.Compile(t.Context(), Node{Name: "n", Facts: facts.FromHash(given)}, diag.LoggerFunc(func(diag.Entry) {}))
			if (err == nil) != c.fits {
				t.Errorf("round %d, with %s: got %v", round, given, err)
			}
		}
	}
}
