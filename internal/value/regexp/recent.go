package regexp

import "sync"

// The bounds on what is kept, since code may build a new pattern for each call.
const (
	maxRecent       = 2048
	maxRecentSource = 16 << 10
)

// recent lets every file and compile that has the same pattern share one
// matcher, which costs as much to build as a thousand searches. A Regexp is
// immutable, so nothing can tell that it is shared.
var recent recentPatterns

type recentPatterns struct {
	mutex    sync.Mutex
	compiled map[written]*Regexp
}

type written struct {
	source string
	flags  Flags
}

func (r *recentPatterns) find(source string, flags Flags) *Regexp {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.compiled[written{source, flags}]
}

func (r *recentPatterns) keep(re *Regexp) {
	if len(re.source) > maxRecentSource {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.compiled == nil || len(r.compiled) >= maxRecent {
		r.compiled = map[written]*Regexp{}
	}
	r.compiled[written{re.source, re.flags}] = re
}
