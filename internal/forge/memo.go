package forge

import "sync"

// Memo does each piece of work once, however many ask for it. Its zero value
// is ready, and it is safe for concurrent use.
type Memo[K comparable, V any] struct {
	mutex   sync.Mutex
	results map[K]func() (V, error)
}

// Get returns what the first work that was given for a key returned, and waits for that if need be.
func (m *Memo[K, V]) Get(key K, work func() (V, error)) (V, error) {
	m.mutex.Lock()
	if m.results == nil {
		m.results = map[K]func() (V, error){}
	}
	if m.results[key] == nil {
		m.results[key] = sync.OnceValues(work)
	}
	result := m.results[key]
	m.mutex.Unlock()
	return result()
}
