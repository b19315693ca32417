package store

import (
	"os"
	"strings"
	"testing"
	"time"

	"bunraku/internal/server/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryVersionMigratesAndKeepsItsData(t *testing.T) {
	ctx, steps := t.Context(), migrations()
	for version := 1; version <= len(steps); version++ {
		path := t.TempDir() + "/a b?#/db"
		old, err := open(ctx, path, steps[:version])
		must(t, err)
		must(t, old.AddServerName(ctx, "kept"))
		must(t, old.Close())
		if _, err := open(ctx, path, append(migrations(), "CREATE TABLE half (n INTEGER)", "nonsense")); err == nil {
			t.Fatal("a faulty migration passed")
		}
		s, err := Open(ctx, path)
		must(t, err)
		must(t, s.Backup(ctx, "x", nil))
		if kept, err := s.IsServerName(ctx, "kept"); !kept {
			t.Errorf("version %d lost its data: %v", version, err)
		}
		for _, name := range []string{path, path + "-wal"} {
			if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 {
				t.Errorf("%s is not private: %v", name, err)
			}
		}
		must(t, s.Close())
		if _, err := open(ctx, path, steps[:1]); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("an older release got: %v", err)
		}
	}
}

func TestReportsAreKeptOnceAndExpire(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	s, err := Open(ctx, t.TempDir()+"/db")
	must(t, err)
	defer s.Close()
	for _, age := range []time.Duration{0, 0, time.Hour} {
		_, err := s.SaveReport(ctx, record.Report{Stamp: stampOf("a", now.Add(-age)), Body: age.String()})
		must(t, err)
	}
	expired, err := s.ExpireReports(ctx, now.Add(-time.Minute))
	must(t, err)
	left, err := s.Reports(ctx, ReportFilter{})
	if expired != 1 || len(left) != 1 {
		t.Fatalf("%d expired, leaving %v: %v", expired, left, err)
	}
	if body, err := s.ReportBody(ctx, left[0].ID); string(body) != "0s" {
		t.Errorf("the report is %q: %v", body, err)
	}
}
