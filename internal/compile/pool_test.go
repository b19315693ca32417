package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

func poolOf(t *testing.T, flags, files map[string]string) func() *Pool {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, "code/environments/production", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return func() *Pool {
		s, err := settings.Isolated(dir, flags)
		if err != nil {
			t.Fatal(err)
		}
		site, err := NewSite(s, diag.LoggerFunc(func(diag.Entry) {}))
		if err != nil {
			t.Fatal(err)
		}
		pool := NewPool(site)
		t.Cleanup(pool.Close)
		return pool
	}
}

// It links no database, so it is quick to build for the race detector.
func TestAPoolCompilesConcurrentlyAsItDoesAlone(t *testing.T) {
	testenv.Program(t, "ruby")
	newPool := poolOf(t, nil, map[string]string{
		"manifests/site.pp":    `node /^n\d/ { include m }`,
		"hiera.yaml":           "version: 5\nhierarchy: [{name: c, paths: ['%{facts.n}.yaml', common.yaml]}]",
		"data/common.yaml":     "m::h: {a: '%{facts.n}'}\nlookup_options: {'m::h': {merge: deep}}",
		"data/3.yaml":          "m::h: {b: [3]}",
		"modules/m/types/h.pp": `type M::H = Hash[Pattern[/./], Data]`,
		"modules/m/manifests/init.pp": `class m(M::H $h) { Notify { loglevel => info }
			$facts['n'].each |$i| { @notify { "v${i}": message => [m::r($h), template('m/t.erb'), inline_epp('<%= $h %>')] } } Notify <| |> }`,
		"modules/m/templates/t.erb":             `<%= @h.keys.sort.join %> <%= @n %>`,
		"modules/m/lib/puppet/functions/m/r.rb": `Puppet::Functions.create_function(:'m::r') { def r(h) = h.inspect + closure_scope['n'].to_s }`,
	})
	compareCompiles(t, newPool, value.NewHash(1), 6)
}

func TestAPoolCompilesRealModulesConcurrentlyAsItDoesAlone(t *testing.T) {
	testenv.Program(t, "ruby")
	newPool := poolOf(t, map[string]string{"basemodulepath": testenv.Modulepath(t)}, map[string]string{
		"manifests/site.pp": `include apt, ntp, apache, mysql::server
			$facts['n'].each |$i| {
				apache::vhost { "s${i}.example.com": port => 80 + $i, docroot => "/srv/${i}" }
				mysql::db { "d${i}": user => "u${i}", password => $trusted['certname'] }
			}`,
	})
	debian, err := ReadFacts("testdata/debian.json")
	if err != nil {
		t.Fatal(err)
	}
	compareCompiles(t, newPool, debian, 2)
}

// compareCompiles compiles four nodes, which differ in the fact n, each in a new pool and then all at once in one.
func compareCompiles(t *testing.T, newPool func() *Pool, common *value.Hash, rounds int) {
	compile := func(pool *Pool, n int) string {
		node := Node{Name: fmt.Sprint("n", n), Facts: facts.FromHash(common.Clone().SetField("n", value.Int(n+1)))}
		compiled, _, err := pool.Compile(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}))
		if err != nil {
			t.Error(err)
			return ""
		}
		compiled.Version, compiled.UUID = nil, ""
		encoded, err := compiled.Encode()
		if err != nil {
			t.Error(err)
		}
		return string(encoded)
	}
	alone := make([]string, 4)
	for n := range alone {
		alone[n] = compile(newPool(), n)
	}
	shared := newPool()
	var all sync.WaitGroup
	for n := range alone {
		all.Go(func() {
			for i := range rounds {
				if which := (n + i) % len(alone); compile(shared, which) != alone[which] {
					t.Errorf("the catalog of node %d differs from %.2000s", which, alone[which])
				}
			}
		})
	}
	all.Wait()
}

func TestAPoolKeepsRubyOnlyForNodesWithTheFactsThatItRead(t *testing.T) {
	testenv.Program(t, "ruby")
	pool := poolOf(t, nil, map[string]string{
		"manifests/site.pp":                     `notify { m::r(): }`,
		"modules/m/lib/puppet/functions/m/r.rb": `Puppet::Functions.create_function(:'m::r') { def r = "#{Facter.value(:n)} #{$calls = $calls.to_i + 1}" }`,
	})()
	for _, c := range []struct {
		n    int
		want string
	}{{1, "1 1"}, {1, "1 2"}, {2, "2 1"}, {1, "1 1"}} {
		node := Node{Name: "n", Facts: facts.FromHash(value.NewHash(1).SetField("n", value.Int(c.n)))}
		compiled, _, err := pool.Compile(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}))
		if err != nil {
			t.Fatal(err)
		}
		if got := compiled.Resources[len(compiled.Resources)-1].Title; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
