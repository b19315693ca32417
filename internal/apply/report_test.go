package apply

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyStoredReportsPastTheirTimeAreDeleted(t *testing.T) {
	now := time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC)
	stays := map[string]bool{"203001011158.yaml": false, "202001010000.yaml": false, "203001011200.yaml": true, "202001010000.yaml.keep": true, "notes.yaml": true}
	for _, ttl := range []time.Duration{0, 14 * 24 * time.Hour} {
		dir := t.TempDir()
		for name := range stays {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if err := expireReports(dir, ttl, now); err != nil {
			t.Fatal(err)
		}
		for name, want := range stays {
			if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != (want || ttl == 0) {
				t.Errorf("with a report_ttl of %s, %s: %v", ttl, name, err)
			}
		}
	}
}
