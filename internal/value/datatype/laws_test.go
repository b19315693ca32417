package datatype

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"bunraku/internal/value"
)

// generator makes seeded types and values.
type generator struct{ *rand.Rand }

func (g generator) pick(choices string) string {
	list := strings.Split(choices, "; ")
	return list[g.IntN(len(list))]
}

func (g generator) typeText(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.pick("Any; Undef; Data; Scalar; Numeric; Integer; Integer[0, 1]; Float[default, 2]; String; String[1]; Enum[a, b]; Pattern[/a/]; Boolean")
	}
	shape := g.pick("Array[%[1]s]; Array[%[1]s, 1, 2]; Hash[String, %[1]s]; Optional[%[1]s]; Variant[%s, %s]; Tuple[%s, %s]; " +
		"Struct[{a => %s, Optional[b] => %s}]; Type[%[1]s]; Callable[[%s], %s]")
	return fmt.Sprintf(shape, g.typeText(depth-1), g.typeText(depth-1))
}

func (g generator) value(depth int) value.Value {
	switch n := g.IntN(8); {
	case n == 0 && depth > 0:
		return value.Array{g.value(depth - 1), g.value(depth - 1)}[:g.IntN(3)]
	case n == 1 && depth > 0:
		return value.NewHash(1).SetField(g.pick("a; b"), g.value(depth-1))
	}
	leaves := value.Array{value.Undef, value.Int(1), value.Int(7), value.Float(1.5), value.String("a"), value.String(""), value.Bool(true)}
	return leaves[g.IntN(len(leaves))]
}

func (g generator) typ(t *testing.T) *Type {
	parsed, err := Parse(g.typeText(3), nil)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTypesSurviveTheirTextAndTheWire(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 1))}
	for range 500 {
		original := g.typ(t)
		if again, err := Parse(original.String(), nil); err != nil || !same(original, again) {
			t.Fatalf("%s read back as %v, %v", original, again, err)
		}
		if again := overTheWire(t, original); !value.Equal(original, again) {
			t.Fatalf("%s came off the wire as %s", original, again)
		}
	}
}

// overTheWire takes every rich value in v apart and puts it together again.
func overTheWire(t *testing.T, v value.Value) value.Value {
	switch v := v.(type) {
	case value.Array:
		return value.Array(mapped(v, func(item value.Value) value.Value { return overTheWire(t, item) }))
	case *value.Hash:
		out := value.NewHash(v.Len())
		for key, item := range v.All() {
			out.Set(key, overTheWire(t, item))
		}
		return out
	case value.Rich:
		revived, err := FromRich(overTheWire(t, v.RichData()).(*value.Hash), nil)
		if err != nil {
			t.Fatalf("%s: %v", v, err)
		}
		return revived
	}
	return v
}

func TestRichValuesSurviveTheWire(t *testing.T) {
	for name, text := range map[string]string{
		"Timestamp": "2020-02-29T01:02:03.5", "Timespan": "-1-02:03:04.5", "SemVer": "1.0.0-a+b", "SemVerRange": "1.x || 3",
		"URI": "https://a:1/b?c#d", "Regexp": `a/\b`, "Error": "broken", "Type": "Error['k']",
	} {
		v, err := New(MustParse(name), value.Array{value.String(text)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if again := overTheWire(t, v); !value.Equal(v, again) {
			t.Errorf("%s came off the wire as %s", v, again)
		}
	}
}

func TestAValueIsOfItsInferredTypeAndOfAllThatHoldIt(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(2, 2))}
	for range 5000 {
		v, wider := g.value(2), g.typ(t)
		inferred := InferDetailed(v)
		if !is(inferred, v) {
			t.Fatalf("%s is not a %s", value.Inspect(v), inferred)
		}
		if covers(wider, inferred) && !is(wider, v) {
			t.Fatalf("%s holds %s but not %s", wider, inferred, value.Inspect(v))
		}
		if err := Assert("it", wider, v); (err == nil) != is(wider, v) {
			t.Fatalf("asserting that %s is a %s gave %v", value.Inspect(v), wider, err)
		}
	}
}

func TestKeysOfAStructAreEqualOnlyIfWrittenAlike(t *testing.T) {
	keys := []*Type{Bare(BaseOptional), wrap(BaseOptional, Bare(BaseString)), wrap(BaseNotUndef, stringOf("a"))}
	for _, name := range []string{"a", "a", "A", "b", ""} {
		keys = append(keys, wrap(BaseOptional, stringOf(name)), wrap(BaseOptional, enumOf([]string{name}, false)))
	}
	for _, a := range keys {
		for _, b := range keys {
			if want := a.Identity() == b.Identity(); value.Equal(a, b) != want {
				t.Errorf("%s equals %s: want %v", a, b, want)
			}
		}
	}
}

func TestAliasesThatLoopStillAnswer(t *testing.T) {
	aliases := map[string]*Type{"A": NewAlias("A"), "B": NewAlias("B")}
	for _, definition := range [][2]string{{"B", "Variant[A, String]"}, {"A", "Optional[Variant[B, Integer]]"}} {
		body, err := Parse(definition[1], func(name string) (*Type, error) { return aliases[name], nil })
		if err != nil || aliases[definition[0]].Define(body) != nil {
			t.Fatalf("cannot define %s: %v", definition, err)
		}
	}
	a := aliases["A"]
	if !is(a, value.String("x")) || Assert("it", a, value.Float(1)) == nil || covers(a, Bare(BaseFloat)) || !Equals(a, aliases["B"]) {
		t.Errorf("%s answers wrongly", a)
	}
	if self := NewAlias("C"); self.Define(self) == nil {
		t.Error("an alias of itself was accepted")
	}
}

func TestMismatchesKeepSecrets(t *testing.T) {
	secret := value.Array{value.NewSensitive(value.String("hunter2"))}
	for _, text := range []string{"Array[Enum[a]]", "Array[Sensitive[Integer]]", "Variant[Port, Pattern[/x/]]"} {
		if err := Assert("it", MustParse(text), secret); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`Struct[{a => Optional[Integer[-1, default]], Optional['b'] => Pattern[/\//]}]`, `Callable[[String, 1, 2, Callable], Any]`,
		`Init[Timespan, '%H']`, `SemVer['1.x']`, `URI['a://b/c']`, `Object[{attributes => {a => Data}}]`, `Timestamp['2020-01-01']`,
	} {
		f.Add(text, "1")
	}
	f.Fuzz(func(t *testing.T, text, sample string) {
		parsed, err := Parse(text, nil)
		if err != nil || len(sample) > 20 {
			return
		}
		if !Equals(parsed, parsed) || parsed.String() == "" || parsed.RichData().Len() == 0 {
			t.Errorf("%s is not a sound type", text)
		}
		_ = Assert("it", parsed, value.String(sample))
		_, _ = New(parsed, value.Array{value.String(sample)}, nil)
		_, _ = Format(value.Array{parsed}, value.String(sample))
	})
}

func FuzzConversionsFromText(f *testing.F) {
	for _, text := range []string{
		"-0x1F", "1.5e3", "1.2.3-rc.1+build", ">=1.0 <2.x || ~3.1 || 4 - 5", "2020-02-29T01:02:03.000000004 +05:30", "1-02:03:04.5",
		"https://user@[::1]:80/a%20b?c#d", "YWJj",
	} {
		f.Add(text, "%Y-%m-%d %H:%M:%S.%N %z")
	}
	f.Fuzz(func(t *testing.T, text, format string) {
		for name := range strings.FieldsSeq("Integer Float Numeric SemVer SemVerRange Timestamp Timespan URI Binary") {
			wanted := MustParse(name)
			for _, args := range []value.Array{{value.String(text)}, {value.String(text), value.String(format)}} {
				if made, err := New(wanted, args, nil); err == nil && !is(wanted, made) {
					t.Errorf("%s%s gave %s", name, value.Inspect(args), value.Inspect(made))
				}
			}
		}
	})
}

func BenchmarkInstance(b *testing.B) {
	t := MustParse("Hash[String[1], Optional[Variant[Integer[0], Array[Data]]]]")
	v := value.NewHash(2).SetField("a", value.Int(1)).SetField("b", value.Strings([]string{"x", "y"}))
	for b.Loop() {
		if !is(t, v) {
			b.Fatal("not an instance")
		}
	}
}
