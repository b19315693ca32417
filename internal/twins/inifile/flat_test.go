package inifile

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"bunraku/internal/twins/textfile"
)

func TestAFlatAdditionIsWhatParsingGives(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	line := func() string {
		return g.pick("[a]", "[b]", "[a] ; c", "k = 1", "j=2", "", "", " ", "# c", "  ; c", "word", `q = "x"`, `end"`,
			g.pick("k = 1", `q = "x`, `k = a \`, `# c \`, "  deeper", "  k = 1"))
	}
	taken := 0
	for range 5000 {
		text, ending := "", g.pick("\n", "\r\n")
		for range g.IntN(8) {
			text += line() + ending
		}
		file, err := textfile.Parse("f", text+g.pick("", "", "k = 1"))
		if err != nil {
			t.Fatal(err)
		}
		doc := parse(file, syntax{mark: g.pick("=", " ", ""), prefix: "[", suffix: "]"})
		sections := doc.sections[g.pick("", "a", "b")]
		if sections == nil {
			continue
		}
		s, added := sections[g.IntN(len(sections))], line()
		got := doc.withFlatSetting(s, s.body+g.IntN(s.end-s.body+1), added)
		if got == nil {
			continue
		}
		taken++
		want := parse(got.File, doc.syntax)
		if len(want.spans) > 0 || !want.isFlat() || !reflect.DeepEqual(got.roles, want.roles) || !reflect.DeepEqual(got.sections, want.sections) {
			t.Fatalf("%q with %q is not read as %q is", doc.Lines, added, got.Lines)
		}
	}
	if taken < 200 {
		t.Errorf("only %d additions were flat", taken)
	}
}
