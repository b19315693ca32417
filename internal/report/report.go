// Package report holds what a run found and did, and what it remembers for the next.
//
//	report.go   Report, each resource's Status, and its Events
//	metrics.go  the counts and times, and the outcome that follows from them
//	format.go   Puppet's report format 12, and its JSON
//	yaml.go     its YAML
//	summary.go  last_run_summary.yaml, and the text of --summarize
//	post.go     the processor http
//	state.go    State between runs
//	store.go    the state file
//	journal.go  the refreshes owed since that was saved
package report

import (
	"sync"
	"time"

	"bunraku/internal/diag"
	"bunraku/internal/value"
)

// Report is the account of one run. Log is safe for concurrent use; the rest
// belongs to the goroutine that runs the transaction.
type Report struct {
	// PuppetVersion is that of the release which the run stood in for.
	PuppetVersion string
	Host          string
	Environment   string
	Time          time.Time
	// ConfigurationVersion is the catalog's version; nil before there is a catalog.
	ConfigurationVersion                 value.Value
	TransactionUUID, CatalogUUID, CodeID string
	// InitialEnvironment is set by an agent alone: the one it was configured
	// for, which the server may have overruled.
	InitialEnvironment string
	// CachedCatalog is why an agent applied its cached catalog, if it did:
	// "on_failure" or "explicitly_requested".
	CachedCatalog string
	// JobID is what the agent was given as --job-id.
	JobID string
	// ServerUsed is the HOST:PORT that an agent chose from server_list.
	ServerUsed string
	// Noop is the setting. Single resources may differ.
	Noop bool
	// Completed says that every resource had its turn.
	Completed bool
	// FailedToGenerate says that a resource could not list those that it adds.
	FailedToGenerate bool
	// OmitUnchanged leaves resources that had nothing to do out of the formats.
	OmitUnchanged bool
	Statuses      []*Status

	times []Measure
	mu    sync.Mutex
	logs  []Logged
}

// Successor returns the empty report of another run of the same catalog, which begins now.
func (r *Report) Successor() *Report {
	return &Report{
		PuppetVersion: r.PuppetVersion, Host: r.Host, Environment: r.Environment, Time: time.Now(),
		ConfigurationVersion: r.ConfigurationVersion, CatalogUUID: r.CatalogUUID, CodeID: r.CodeID,
		InitialEnvironment: r.InitialEnvironment, CachedCatalog: r.CachedCatalog, ServerUsed: r.ServerUsed,
		Noop: r.Noop, OmitUnchanged: r.OmitUnchanged,
	}
}

// Logged is a log entry with its time.
type Logged struct {
	diag.Entry
	Time time.Time
}

// Log implements diag.Logger.
func (r *Report) Log(e diag.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs = append(r.logs, Logged{Entry: e, Time: time.Now()})
}

// Logs returns what has been logged.
func (r *Report) Logs() []Logged {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs
}

// AddTime records how long a phase of the run took, under Puppet's name for it.
func (r *Report) AddTime(phase string, d time.Duration) {
	r.times = append(r.times, Measure{Name: phase, Value: value.Float(d.Seconds())})
}

// Status is what happened to one resource.
type Status struct {
	Resource value.Ref
	Pos      diag.Pos
	Provider string
	// Path lists the containers from the stage down, and then the resource.
	Path []string
	Tags []string
	Time time.Time
	// Evaluated says that the resource was read, which took EvaluationTime.
	Evaluated      bool
	EvaluationTime time.Duration

	Skipped, Failed, Restarted, FailedToRestart bool

	Events []*Event
}

// Result is the outcome of an Event.
type Result string

// The results, as reports spell them.
const (
	Success Result = "success"
	Failure Result = "failure"
	Noop    Result = "noop"
	Audit   Result = "audit"
)

// Event is a change that was made, tried, foreseen or noticed.
type Event struct {
	Name string
	// Property is empty for an event of the whole resource.
	Property string
	// The values are nil if there are none, and already redacted if secret.
	Previous, Desired, Historical value.Value
	Message                       string
	Result                        Result
	Time                          time.Time
	Audited, Redacted             bool
	// Corrective marks a change that undoes drift, rather than follows new code.
	Corrective bool
}

// Add records an event.
func (s *Status) Add(e *Event) {
	e.Time = time.Now()
	s.Events = append(s.Events, e)
	s.Failed = s.Failed || e.Result == Failure
}

// Count returns the number of events with a result.
func (s *Status) Count(result Result) int {
	n := 0
	for _, e := range s.Events {
		if e.Result == result {
			n++
		}
	}
	return n
}

// Changed reports whether anything was changed.
func (s *Status) Changed() bool { return s.Count(Success) > 0 }

// OutOfSync returns the number of events that found something not as declared.
func (s *Status) OutOfSync() int { return len(s.Events) - s.Count(Audit) }

// Corrective reports whether any event is.
func (s *Status) Corrective() bool {
	for _, e := range s.Events {
		if e.Corrective {
			return true
		}
	}
	return false
}
