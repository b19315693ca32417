package stdlib_test

import (
	"testing"

	"bunraku/internal/ruby/interp/interptest"
)

func TestALoadIsNotChangedByEarlierLoadsOfItsText(t *testing.T) {
	world := newWorld()
	const plain = `text = "a: {b: [1, x]}\nc: 1.5\n"; `
	for _, test := range []struct{ code, want string }{
		{plain + `d = YAML.load(text); d["a"]["b"] << 2; d["a"]["b"][1] << "y"; [d, YAML.load(text)]`,
			`[{"a"=>{"b"=>[1, "xy", 2]}, "c"=>1.5}, {"a"=>{"b"=>[1, "x"]}, "c"=>1.5}]`},
		{plain + `one, two = YAML.load(text), YAML.load(text); one["a"].clear; two`, `{"a"=>{"b"=>[1, "x"]}, "c"=>1.5}`},
		{plain + `YAML.load(text, symbolize_names: true)`, `{:a=>{:b=>[1, "x"]}, :c=>1.5}`},
		{`YAML.load("a: :b")`, `{"a"=>:b}`},
		{`YAML.safe_load("a: :b")`, `Psych::DisallowedClass: Tried to load unspecified class: Symbol`},
		{`d = YAML.load("a: &x [1]\nb: *x", aliases: true); d["a"] << 2; d`, `{"a"=>[1, 2], "b"=>[1, 2]}`},
		{`YAML.load("a: &x [1]\nb: *x")`, `Psych::BadAlias: Unknown alias: x`},
		{`YAML.load("a: !binary /w==")["a"].encoding.to_s`, `"ASCII-8BIT"`},
	} {
		for round := range 4 {
			got, err := interptest.Eval(world, test.code)
			if err != nil || got != test.want {
				t.Errorf("%s, round %d: %s, %v", test.code, round, got, err)
			}
		}
	}
}
