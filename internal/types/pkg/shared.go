package pkg

import (
	"slices"
	"strings"
	"sync"

	"bunraku/internal/resource"
	"bunraku/internal/types/provider"
)

// mostCandidates bounds the names that one apt-cache is asked about.
const mostCandidates = 500

// sharedAnswers holds what one command says of many packages, until the run may have changed the
// machine. Such a command takes long to start, and hardly longer for many packages than for one.
type sharedAnswers struct {
	run *resource.Run

	mu   sync.Mutex
	asOf uint64
	// listings are by provider and declared command.
	listings   map[[2]string][]status
	candidates map[string]string
	// awaited are apt's packages that should be the latest, and are yet to ask which that is.
	awaited []string
}

// lock first forgets what may be stale.
func (s *sharedAnswers) lock() {
	s.mu.Lock()
	now := s.run.Epoch()
	if now == 0 || now != s.asOf {
		s.asOf, s.listings, s.candidates = now, map[[2]string][]status{}, map[string]string{}
	}
}

// list is the list of a provider's manager. Without a receiver it shares nothing.
func (s *sharedAnswers) list(name string, m manager, tools provider.Tools, command string) ([]status, error) {
	if s == nil {
		return m.list(tools, command)
	}
	s.lock()
	defer s.mu.Unlock()
	key := [2]string{name, command}
	all, isKnown := s.listings[key]
	if isKnown {
		return all, nil
	}
	all, err := m.list(tools, command)
	if err == nil {
		s.listings[key] = all
	}
	return all, err
}

// candidate returns the version that apt would install, or "" if the package has to ask for itself.
func (s *sharedAnswers) candidate(tools provider.Tools, name string) string {
	if s == nil {
		return ""
	}
	s.lock()
	defer s.mu.Unlock()
	at := slices.Index(s.awaited, name)
	if at < 0 {
		return s.candidates[name]
	}
	s.awaited = slices.Delete(s.awaited, at, at+1)
	if s.candidates[name] != "" {
		return s.candidates[name]
	}
	names := append([]string{name}, s.awaited[:min(len(s.awaited), mostCandidates)]...)
	output, err := tools.Output(append([]string{aptCache, "policy"}, names...)...)
	if err == nil {
		s.candidates = parseCandidates(output)
	}
	return s.candidates[name]
}

// parseCandidates reads what "apt-cache policy" prints. A name has the candidate
// of its first architecture, which is "" if there is none.
func parseCandidates(output string) map[string]string {
	candidates, name := map[string]string{}, ""
	for line := range strings.Lines(output) {
		if line[0] != ' ' {
			name, _, _ = strings.Cut(line, ":")
			continue
		}
		text, isCandidate := strings.CutPrefix(strings.TrimSpace(line), "Candidate: ")
		if _, isKnown := candidates[name]; isCandidate && !isKnown {
			candidates[name] = strings.TrimSuffix(text, "(none)")
		}
	}
	return candidates
}
