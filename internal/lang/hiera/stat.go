package hiera

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bunraku/internal/host"
	"bunraku/internal/settings"
)

// mostStats bounds the paths that are remembered, since they may differ for every node.
const mostStats = 1 << 14

// stats looks at files. It looks only once at those among an environment's code, which,
// like the manifests beside them, do not change while an Engine lasts. Others may.
type stats struct {
	// folders each end in a slash.
	folders []string

	mutex sync.RWMutex
	known map[string]stat
}

type stat struct {
	info fs.FileInfo
	err  error
}

func newStats(env *settings.Environment) *stats {
	s := &stats{known: map[string]stat{}}
	for _, dir := range append(slices.Clone(env.ModulePath), env.Dir) {
		if dir != "" {
			s.folders = append(s.folders, filepath.Clean(dir)+"/")
		}
	}
	return s
}

func (s *stats) of(path string) (fs.FileInfo, error) {
	s.mutex.RLock()
	known, found := s.known[path]
	s.mutex.RUnlock()
	if found {
		return known.info, known.err
	}
	info, err := os.Stat(path)
	if (err == nil || host.IsAbsent(err)) && s.isAmongCode(path) {
		s.remember(path, stat{info, err})
	}
	return info, err
}

func (s *stats) isAmongCode(path string) bool {
	isAbove := func(folder string) bool { return strings.HasPrefix(path, folder) }
	return slices.ContainsFunc(s.folders, isAbove) && !strings.Contains(path, "/../")
}

func (s *stats) remember(path string, seen stat) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.known) >= mostStats {
		clear(s.known)
	}
	s.known[path] = seen
}
