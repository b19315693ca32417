package compile

import (
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

// Each compile gets a new Ruby, which loads one function and a library.
func BenchmarkACompileThatNeedsTheChild(b *testing.B) {
	testenv.Program(b, "ruby")
	pool := poolOf(b, map[string]string{"twins": "false"}, map[string]string{
		"manifests/site.pp":                     `notify { m::r(): }`,
		"modules/m/lib/puppet/functions/m/r.rb": `Puppet::Functions.create_function(:'m::r') { def r = [1].to_yaml }`,
	})()
	for b.Loop() {
		node := Node{Name: "n", Facts: facts.FromHash(value.NewHash(0))}
		if _, _, err := pool.Compile(b.Context(), node, diag.LoggerFunc(func(diag.Entry) {})); err != nil {
			b.Fatal(err)
		}
	}
}
