package interptest

import (
	"testing"

	"bunraku/internal/ruby/interp"
)

// recorder counts the failures that a comparison reports.
type recorder struct {
	testing.TB
	failures int
}

func (r *recorder) Errorf(string, ...any) { r.failures++ }

// TestComparisonCanFail gives the interpreter methods that are wrong in each way that a comparison must notice.
func TestComparisonCanFail(t *testing.T) {
	world := interp.NewWorld(interp.Library{Definitions: []interp.Definition{{Class: interp.IntegerClass, Methods: interp.Methods{
		"to_i": func(c *interp.Call) (interp.Object, error) { return c.Self, nil },
		"succ": func(c *interp.Call) (interp.Object, error) { return c.Self, nil },
		"pred": func(c *interp.Call) (interp.Object, error) { return nil, c.RaiseUnworded(interp.TypeError) },
		"abs":  func(*interp.Call) (interp.Object, error) { panic("a bug") },
	}}}})
	for snippet, want := range map[string]int{"1.to_i": 0, "1.even?": 0, "1.succ": 1, "1.pred": 1, "1.abs": 1} {
		r := &recorder{TB: t}
		Comparison{World: world}.AgreeOrDecline(r, snippet)
		if r.failures != want {
			t.Errorf("%s gave %d failures, want %d", snippet, r.failures, want)
		}
	}
	r := &recorder{TB: t}
	Comparison{World: world}.Agree(r, "1.even?")
	if r.failures != 1 {
		t.Errorf("a decline gave %d failures, want 1", r.failures)
	}
}
