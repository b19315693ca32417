package rubyfmt

import (
	"testing"

	"bunraku/internal/value"
)

// TestNearHalvesRoundToEven holds Ruby 3.1's results, most of which differ from the C library's.
func TestNearHalvesRoundToEven(t *testing.T) {
	for _, c := range []struct {
		format string
		x      value.Float
		want   string
	}{
		{"%.2f", 2.675, "2.68"},
		{"%.2f", 5.015, "5.02"},
		{"%.2f", -5.025, "-5.02"},
		{"%.2f", 0.005, "0.01"},
		{"%.2f", 2.6749, "2.67"},
		{"%g", 291.3635, "291.364"},
		{"%G", 9276205, "9.27620E+06"},
	} {
		got, err := Sprintf(c.format, []value.Value{c.x})
		if got != c.want || err != nil {
			t.Errorf("%s of %v is %q (%v), want %q", c.format, c.x, got, err, c.want)
		}
	}
}
