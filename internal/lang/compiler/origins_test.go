package compiler_test

import (
	"errors"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/resource"
	"bunraku/internal/value"
)

func TestEachParameterKnowsWhereItCameFrom(t *testing.T) {
	const code = `class base($given, $looked_up, $own = 1) {
  Notify { loglevel => info }
  notify { 'x':
    message  => 1,
    withpath => true,
  }
}
class kid inherits base { Notify['x'] { withpath => false } }
class { 'base': given => 1 }
include kid
Notify <| |> { noop => true }
`
	for _, want := range []struct {
		resource, param, file string
		line                  int32
		origin                catalog.Origin
	}{
		{"Notify[x]", "message", "site.pp", 4, catalog.FromDeclaration},
		{"Notify[x]", "loglevel", "site.pp", 2, catalog.FromDefault},
		{"Notify[x]", "withpath", "site.pp", 8, catalog.FromOverride},
		{"Notify[x]", "noop", "site.pp", 11, catalog.FromCollector},
		{"Class[Base]", "given", "site.pp", 9, catalog.FromDeclaration},
		{"Class[Base]", "own", "site.pp", 1, catalog.FromDefault},
		{"Class[Base]", "looked_up", "common.yaml", 7, catalog.FromData},
	} {
		w := newWorld(t)
		w.data = map[string]value.Value{"base::looked_up": value.Int(2), "base::given": value.Int(3)}
		p := w.resource(t, code, want.resource).Param(want.param)
		if p == nil || p.Origin != want.origin || p.Pos.File() != want.file || p.Pos.Line != want.line {
			t.Errorf("got %+v, want %+v", p, want)
		}
	}
}

func TestCompileHookSeesTheDeclarationsVariablesAndTheFinishedResource(t *testing.T) {
	w := newWorld(t, "m/templates/t.j2", "")
	w.hook = func(c resource.Compiler, r *catalog.Resource) error {
		path, err := c.Template("m/t.j2")
		seen := value.Array{value.Bool(strings.HasSuffix(path, "/m/templates/t.j2"))}
		for _, name := range []string{"item", "local", "kernel"} {
			v, _ := c.Variables().Field(name)
			seen = append(seen, v)
		}
		withpath, _ := r.Get("withpath")
		r.Set("message", append(seen, withpath))
		return err
	}
	const code = `class c { $local = l [a, b].each |$item| { hooked { $item: } } } include c Hooked <| |> { withpath => late }`
	message, _ := w.resource(t, code, "Hooked[a]").Get("message")
	if got, want := message.String(), "[true, a, l, Linux, late]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCompileHookErrorNamesTheResource(t *testing.T) {
	w := newWorld(t)
	w.hook = func(resource.Compiler, *catalog.Resource) error { return errors.New("boom") }
	if got := w.failure(t, "@hooked { 'virtual': }\nhooked { 'a': }"); !strings.HasPrefix(got, "Hooked[a]: boom (file: site.pp, line: 2") {
		t.Errorf("got %s", got)
	}
}

func TestACatalogHasAContainersParametersInLowerCase(t *testing.T) {
	compiled, err := newWorld(t).compile(`define d($listenPort = 1) { notify { "${listenPort}": } } d { a: listenPort => 2 }`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range compiled.Resources[3:] {
		got = append(got, r.Title)
		for _, p := range r.Params {
			got = append(got, p.Name)
		}
	}
	if strings.Join(got, " ") != "a listenport 2" {
		t.Errorf("got %q", got)
	}
}
