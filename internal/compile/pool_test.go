package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/facts"
	"bunraku/internal/settings"
	"bunraku/internal/testenv"
	"bunraku/internal/value"
)

func poolOf(t testing.TB, flags, files map[string]string) func() *Pool {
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

func TestNoStateOfRubyPassesBetweenCompiles(t *testing.T) {
	testenv.Program(t, "ruby")
	pool := poolOf(t, map[string]string{"twins": "false"}, map[string]string{
		"manifests/site.pp":                          `notify { "${m::r()} ${m::r()}": message => m::parent() }`,
		"modules/m/lib/puppet_x/counter.rb":          `module Counter; LIST = []; end`,
		"modules/m/lib/puppet/functions/m/parent.rb": `Puppet::Functions.create_function(:'m::parent') { def parent = Process.ppid }`,
		"modules/m/lib/puppet/functions/m/r.rb": `require 'puppet_x/counter'
Puppet::Functions.create_function(:'m::r') do
  def r
    Process.kill('KILL', Process.pid) if Facter.value(:n) == 0
    ENV['CALLS'] = "#{ENV['CALLS']}x"
    [Facter.to_hash['n'], @own = @own.to_i + 1, $all = $all.to_i + 1, Counter::LIST.push(1).size, ENV['CALLS'].size].to_json
  end
end`,
	})()
	parents := map[string]bool{}
	for _, n := range []int{1, 1, 2, 0, 3} {
		node := Node{Name: "n", Facts: facts.FromHash(value.NewHash(1).SetField("n", value.Int(n)))}
		compiled, _, err := pool.Compile(t.Context(), node, diag.LoggerFunc(func(diag.Entry) {}))
		if n == 0 && err != nil && strings.Contains(err.Error(), "ended by a signal (killed)") {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		notify := compiled.Resources[len(compiled.Resources)-1]
		if want := fmt.Sprintf("[%d,1,1,1,1] [%[1]d,2,2,2,2]", n); notify.Title != want {
			t.Errorf("got %q, want %q", notify.Title, want)
		}
		parents[notify.Param("message").Value.String()] = true
	}
	if len(parents) != 2 {
		t.Errorf("Ruby was started %d times, want once, and again after the crash", len(parents))
	}
}
