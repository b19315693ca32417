package watch

import "time"

const (
	// freeRepairs is how many repairs in a row are made at once.
	freeRepairs = 5
	// calm is how long a resource must stay repaired for the count to start again.
	calm         = 10 * time.Second
	firstDelay   = time.Second
	longestDelay = 5 * time.Minute
)

// Backoff spaces out the repairs of each resource that does not stay repaired.
type Backoff map[string]*streak

type streak struct {
	count int
	// next is the earliest time for another repair.
	next  time.Time
	delay time.Duration
}

// Wait returns how long a key's repair must still wait.
func (b Backoff) Wait(key string, now time.Time) time.Duration {
	if b[key] == nil {
		return 0
	}
	return max(b[key].next.Sub(now), 0)
}

// Repaired counts a repair, and returns how long the next must wait.
func (b Backoff) Repaired(key string, now time.Time) time.Duration {
	s := b[key]
	if s == nil || s.isOver(now) {
		s = &streak{}
		b[key] = s
	}
	s.count++
	if s.count >= freeRepairs {
		s.delay = min(max(2*s.delay, firstDelay), longestDelay)
	}
	s.next = now.Add(s.delay)
	return s.delay
}

func (s *streak) isOver(now time.Time) bool { return now.Sub(s.next) > calm }

// Prune forgets the keys that have stayed repaired.
func (b Backoff) Prune(now time.Time) {
	for key, s := range b {
		if s.isOver(now) {
			delete(b, key)
		}
	}
}
