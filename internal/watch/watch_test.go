package watch

import (
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"bunraku/internal/resource"
)

func TestBackoffDoublesAndStartsAgainAfterCalm(t *testing.T) {
	b, now := Backoff{}, time.Unix(0, 0)
	var delays []time.Duration
	for range 7 {
		delay := b.Repaired("k", now)
		if b.Wait("k", now) != delay || b.Wait("other", now) != 0 {
			t.Fatal("only the one key waits")
		}
		delays, now = append(delays, delay/time.Second), now.Add(delay+time.Millisecond)
	}
	delays = append(delays, b.Repaired("k", now.Add(time.Minute)))
	if want := []time.Duration{0, 0, 0, 0, 1, 2, 4, 0}; !slices.Equal(delays, want) {
		t.Errorf("got %d, want %d", delays, want)
	}
}

func TestAFloodOfEventsMakesEverythingSuspect(t *testing.T) {
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if runtime.GOOS != "linux" || len(limit) > len("99999\n") {
		t.Skip("needs inotify, with a queue that can be filled")
	}
	dir := t.TempDir()
	set, err := NewSet()
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	set.Follow([]Target{{Key: "f", Watches: []resource.Watch{{Path: dir + "/f"}}}})
	var suspects Suspects
	for _, err := range []error{os.WriteFile(dir+"/a", nil, 0o600), os.WriteFile(dir+"/b", nil, 0o600), set.Arm(time.Now(), &suspects)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	// The kernel merges an event with the one before it, if they are alike.
	for i := range 110_000 {
		_ = os.Chmod(dir+"/"+"ab"[i%2:i%2+1], 0o600)
	}
	for !suspects.Everything {
		set.Note(<-set.Events(), &suspects)
	}
}
