package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"bunraku/internal/client"
	"bunraku/internal/host"
)

const snapshotVersion = 1

// snapshot is a server's answers, as a file has them.
type snapshot struct {
	Version int       `json:"version"`
	Saved   time.Time `json:"saved"`
	// Routes are by their path, and Queries by their JSON.
	Routes  map[string]json.RawMessage `json:"routes"`
	Queries map[string]json.RawMessage `json:"queries"`
}

// ReadSnapshot returns the fleet that a file holds, and when that was saved.
func ReadSnapshot(path string) (*Fleet, time.Time, error) {
	var s snapshot
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	switch {
	case s.Version > snapshotVersion:
		return nil, s.Saved, fmt.Errorf("%s is a snapshot of version %d, and this release knows only up to %d; use a newer release", path, s.Version, snapshotVersion)
	case err != nil:
		return nil, s.Saved, fmt.Errorf("cannot read the snapshot %s: %w", path, err)
	case s.Version < 1 || s.Routes["nodes"] == nil:
		return nil, s.Saved, fmt.Errorf("%s is not what 'bunraku snapshot' saves", path)
	}
	f, err := open(&s)
	return f, s.Saved, err
}

func (s *snapshot) get(route string) ([]byte, error) { return recorded(s.Routes, route) }

func (s *snapshot) query(text []byte) ([]byte, error) { return recorded(s.Queries, string(text)) }

// recorded never stands an empty answer in for a missing one, which would hide a change.
func recorded(answers map[string]json.RawMessage, question string) ([]byte, error) {
	if answers[question] == nil {
		return nil, fmt.Errorf("the snapshot has no answer to %s; use --server, or save a snapshot with this code", question)
	}
	return answers[question], nil
}

// Recorder is a server's fleet that keeps every answer.
type Recorder struct {
	*Fleet
	server source
	mutex  sync.Mutex
	kept   snapshot
}

// Record connects to a server.
func Record(ctx context.Context, c *client.Client) (r *Recorder, err error) {
	r = &Recorder{server: server{ctx, c}}
	r.kept = snapshot{Version: snapshotVersion, Saved: time.Now().UTC(), Routes: map[string]json.RawMessage{}, Queries: map[string]json.RawMessage{}}
	r.Fleet, err = open(r)
	return r, err
}

func (r *Recorder) get(route string) ([]byte, error) {
	return r.keep(r.kept.Routes, route, func() ([]byte, error) { return r.server.get(route) })
}

func (r *Recorder) query(text []byte) ([]byte, error) {
	return r.keep(r.kept.Queries, string(text), func() ([]byte, error) { return r.server.query(text) })
}

func (r *Recorder) keep(answers map[string]json.RawMessage, question string, ask func() ([]byte, error)) ([]byte, error) {
	r.mutex.Lock()
	answer := answers[question]
	r.mutex.Unlock()
	if answer != nil {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		answers[question] = answer
	}
	return answer, err
}

// Queries counts those that have been answered.
func (r *Recorder) Queries() int { return len(r.kept.Queries) }

// Save asks for the nodes and exports that no compile has needed, and writes the file. No compile may be running.
func (r *Recorder) Save(path string) error {
	var routes []string
	for _, member := range r.Members {
		routes = append(routes, "nodes/"+member.Name)
	}
	for _, typeName := range r.exportedTypes {
		routes = append(routes, "exports/"+typeName)
	}
	for _, route := range routes {
		if _, err := r.get(route); err != nil {
			return err
		}
	}
	// Facts and a classifier's parameters are no business of other users.
	return host.Write(path, host.WriteOptions{NewMode: 0o600}, func(w io.Writer) error { return json.NewEncoder(w).Encode(r.kept) })
}
