package record

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"bunraku/internal/catalog"
	"bunraku/internal/diag"
	"bunraku/internal/value"
)

func TestACompiledResourceReadsAsItsJSONDoes(t *testing.T) {
	secret := value.NewSensitive(value.String("hunter2"))
	values := []value.Value{
		value.Undef, value.Default, value.Bool(true), value.Int(-3), value.Float(1e300), secret,
		value.String("a\x00\x1b\n\"é/"), value.String("\xff"), value.String(`\u`), value.NewRef("file", "/a"),
		value.Array{secret, value.Undef}, &value.Deferred{Name: "f", Arguments: value.Array{secret}},
		value.NewHash(2).SetField("long", secret).SetField("b", value.Int(1)), value.NewHash(1).SetField("__ptype", value.String("x")),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		from := &catalog.Resource{Type: "File", Title: "a\x00[b]", Tags: []string{"x", "é"}, Pos: diag.Pos{Source: &diag.Source{Name: "a.pp"}, Line: 3}}
		for _, name := range []string{"mode", "b", "content", "a"}[random.IntN(5):] {
			from.Params = append(from.Params, catalog.Param{Name: name, Value: values[random.IntN(len(values))]})
		}
		encoded, err := from.Append(nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := new(compiledReader).read(from)
		want := readResource(newObject(string(encoded)))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s:\n got %+v, %v\nwant %+v", encoded, got, err, want)
		}
	}
}

func TestNoLoginIsOverlooked(t *testing.T) {
	pieces := []string{"http", "://", ":", "/", "@", "a", " ", "?", `\`}
	random := rand.New(rand.NewPCG(3, 4))
	for range 50_000 {
		var text strings.Builder
		for range 8 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if urlLogin.MatchString(text.String()) && !mayHaveLogin(text.String()) {
			t.Fatalf("%q has a login", text.String())
		}
	}
}
