package apply

import (
	"fmt"
	"testing"

	"bunraku/internal/diag"
	"bunraku/internal/settings"
)

// Each run takes the lock, compiles, and saves its state and reports.
func BenchmarkApplyUnchangedFiles(b *testing.B) {
	for _, count := range []int{0, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := b.TempDir()
			s, err := settings.Isolated(dir, nil)
			if err != nil {
				b.Fatal(err)
			}
			code := ""
			for i := range count {
				code += fmt.Sprintf("file { '%s/%d': content => 'file %[2]d', mode => '0644' }\n", dir, i)
			}
			request := Request{
				Settings: s, Code: &diag.Source{Text: code},
				Output: Output{Log: diag.LoggerFunc(func(diag.Entry) {}), Level: diag.Notice},
			}
			apply := func() string {
				applied, err := Apply(b.Context(), request)
				if err != nil {
					b.Fatal(err)
				}
				return applied.Report.Outcome()
			}
			apply()
			for b.Loop() {
				if outcome := apply(); outcome != "unchanged" {
					b.Fatal(outcome)
				}
			}
		})
	}
}
