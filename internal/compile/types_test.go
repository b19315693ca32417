package compile

import (
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/value"
)

func TestANameInATypeMeansWhatItDoesInThisCompile(t *testing.T) {
	pool := poolOf(t, nil, map[string]string{
		"modules/m/manifests/init.pp": `class m (Optional[M::T] $p = undef, M::List $q = [], M::Tree $r = []) { }`,
		"modules/m/types/t.pp":        `type M::T = String`,
		"modules/m/types/list.pp":     `type M::List = Array[M::T]`,
		"modules/m/types/tree.pp":     `type M::Tree = Array[Variant[M::T, M::Tree]]`,
	})()
	const shadow = "type M::T = Integer\n"
	for _, c := range []struct {
		code string
		fits bool
	}{
		{`class { m: p => a, q => [a], r => [[a]] }`, true},
		{shadow + `class { m: p => 1, q => [1], r => [[1]] }`, true},
		{`class { m: p => 1 }`, false},
		{`class { m: q => [1] }`, false},
		{`class { m: r => [[1]] }`, false},
		{`class { m: p => a, q => [a], r => [[a]] }`, true},
		{shadow + `class { m: p => a }`, false},
		{shadow + `class { m: q => [a] }`, false},
	} {
		node := Node{Name: "n", Facts: facts.FromHash(value.NewHash(0))}
		err := pool.With(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}), func(session *Session) error {
			_, err := session.Compile(&diag.Source{Text: c.code})
			return err
		})
		if (err == nil) != c.fits {
			t.Errorf("%s: got %v", c.code, err)
		}
	}
}
